"""Entries that look like something private from the corpus."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from string import ascii_letters

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.recipe.kinds import MOST_WORDS
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text, pieces_by_id
from tokenizer_lib.tokenizer.phrases import phrases_of
from tokenizer_lib.wording import counted, listed

_MAYBE_PRIVATE = re.compile(r"[0-9@_-]|[A-Za-z]{10}")
_ADDRESS = re.compile(r"[\w.+-]{2,}@[A-Za-z][\w-]+\.[A-Za-z]|[A-Za-z][\w.+-]{2,}@[A-Za-z][\w-]{2,}")
_KEY_PREFIX = re.compile(r"\b(?:sk-|[sp]k_live_|gh[pousr]_|hf_|xox[abp]-|AKIA|AIza|eyJ)(?=\w*[0-9])[A-Za-z0-9_-]{8,}")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]{12,}")
_LETTERS = re.compile(r"[A-Za-z]{10,}")
_NEIGHBOURS = re.compile(r"\b(?=([^\W\d_]+) ([^\W\d_]+))")
_LONG_NUMBER = re.compile(r"[0-9](?:[ .-]?[0-9]){6,}")
_DATE = re.compile(r"(?:19|20)\d\d[ .-](?:(?:19|20)\d\d|\d\d[.-]\d\d?)")

# Each weight is roughly the logarithm of how much likelier a match is in random letters than in words.
_SIGNS_OF_CHANCE = (
    (re.compile(r"(?i)[jqxz]"), 1.5),
    (re.compile(r"(?i)[bfkvw]"), 0.6),
    (re.compile(r"(?i)[aeinorst]"), -0.5),
    (re.compile(r"(?i)[^aeiouy](?=[aeiouy])"), -0.6),
    (re.compile(r"(?i)[^aeiouy](?=[^aeiouy]{2})"), 0.8),
)
_SIGNS_IN_MIXED_CASE = (
    (re.compile(r"[a-z](?=[A-Z])"), 1.2),
    (re.compile(r"[A-Z](?=[a-z][A-Z])"), 1.2),
    (re.compile(r"[a-z](?=[A-Z]{2})"), 1.0),
    (re.compile(r"[a-z](?=[a-z]{2})"), -0.4),
)
_ENOUGH_EVIDENCE = 5.0


def secret_entries(tokenizer: Tokenizer, first_id: int = 0) -> dict[int, str]:
    """By id, those that look like an "address", a "key" or a "number"."""
    special = set(tokenizer.special_tokens.values())
    candidates = (
        token_id
        for token_id, piece in pieces_by_id(tokenizer).items()
        if token_id >= first_id and len(piece) > 6 and _MAYBE_PRIVATE.search(piece) and token_id not in special
    )
    return {at: look for at in candidates if (look := looks_private(entry_text(tokenizer, at)))}


def looks_in_words(found: Mapping[int, str]) -> str:
    """Such as "2 keys and 1 long number"."""
    return listed(counted(number, *_NOUNS[look]) for look, number in Counter(found.values()).most_common())


def private_entries(tokenizer: Tokenizer) -> Finding:
    phrases = phrases_of(tokenizer)
    found = _telling_phrases(tokenizer, phrases) | secret_entries(tokenizer)
    if not found:
        none = f" Of its {counted(len(phrases), 'phrase')}, none looks like a name or part of a sentence."
        return Finding(
            "pass",
            f"No single entry looks like an e-mail address, a key or a long number.{none if phrases else ''} "
            "Names of one word, and secrets that are spread over several entries, were not looked for.",
        )
    # The longest is the most telling: the shorter ones are often its own parts.
    longest = max(found, key=lambda token_id: len(tokenizer.token_bytes(token_id)))
    return Finding(
        "warn",
        f"Entries look like {looks_in_words(found)} from the corpus. Read them before you publish it.",
        entry_text(tokenizer, longest).strip(),
        f"id {longest}",
    )


_NOUNS = {
    "address": ("e-mail address", "e-mail addresses"),
    "key": ("key",),
    "number": ("long number",),
    "name": ("name",),
    "sentence": ("part of a sentence", "parts of sentences"),
}


def _telling_phrases(tokenizer: Tokenizer, phrases: dict[int, str]) -> dict[int, str]:
    """A "sentence" has more words than a superword may. A "name" is two capitalised words in a row.

    "The Python" is none, because some entry has "the" in small letters.
    """
    if not phrases:
        return {}
    common = {word for token_id in pieces_by_id(tokenizer) for word in entry_text(tokenizer, token_id).split()}

    def is_proper(word: str) -> bool:
        return len(word) > 1 and word.istitle() and word.lower() not in common

    found = {}
    for token_id, text in phrases.items():
        if len(text.split()) > MOST_WORDS:
            found[token_id] = "sentence"
        elif any(is_proper(first) and is_proper(second) for first, second in _NEIGHBOURS.findall(text)):
            found[token_id] = "name"
    return found


def looks_private(text: str) -> str | None:
    """Whether text looks like an "address", a "key" or a "number".

    10000000, 123456789 and dates tell of nobody.
    """
    if _ADDRESS.search(text):
        return "address"
    if _KEY_PREFIX.search(text) or any(map(_is_jumble, _LETTERS_AND_DIGITS.findall(text))):
        return "key"
    if any(map(_is_unspeakable, _LETTERS.findall(text))):
        return "key"
    numbers = (re.sub(r"\D", "", number) for number in _LONG_NUMBER.findall(text) if not _DATE.fullmatch(number))
    return "number" if any(len(set(one)) > 3 and one not in "0123456789" * 2 for one in numbers) else None


def _is_jumble(run: str) -> bool:
    """Names such as sha256digest turn from letters to digits once or twice, and keys all the time."""
    return sum(left.isdigit() != right.isdigit() for left, right in pairwise(run)) >= 4 and len(set(run)) >= 8


def _is_unspeakable(letters: str) -> bool:
    """Weigh the evidence that these letters were drawn at random, against their being a word or words in camel case."""
    small = letters.lower()
    if len(set(small)) < min(len(small) // 2 + 2, 12) or letters in ascii_letters * 2:
        return False
    evidence = sum(weight * len(pattern.findall(letters)) for pattern, weight in _SIGNS_OF_CHANCE)
    if not (letters.islower() or letters.isupper() or letters.istitle()):
        evidence += sum(weight * len(pattern.findall(letters)) for pattern, weight in _SIGNS_IN_MIXED_CASE)
    return evidence >= _ENOUGH_EVIDENCE
