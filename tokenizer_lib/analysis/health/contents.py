"""What the file itself holds: dead entries, entries that look private, and settings that were baked in."""

import re
from collections import Counter
from itertools import pairwise

from tokenizer_lib.analysis.health.finding import Finding
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids, why_unreachable
from tokenizer_lib.recipe.kinds import MOST_WORDS
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.entries import entry_text, pieces_by_id
from tokenizer_lib.tokenizer.phrases import phrases_of
from tokenizer_lib.wording import counted, listed, percent

_MAYBE_PRIVATE = re.compile(r"[0-9@_-]")
_ADDRESS = re.compile(r"[\w.+-]{2,}@[A-Za-z][\w-]+\.[A-Za-z]|[A-Za-z][\w.+-]{2,}@[A-Za-z][\w-]{2,}")
_KEY_PREFIX = re.compile(r"\b(?:sk-|[sp]k_live_|gh[pousr]_|hf_|xox[abp]-|AKIA|AIza|eyJ)(?=\w*[0-9])[A-Za-z0-9_-]{8,}")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]{12,}")
_NEIGHBOURS = re.compile(r"\b(?=([^\W\d_]+) ([^\W\d_]+))")
_LONG_NUMBER = re.compile(r"[0-9](?:[ .-]?[0-9]){6,}")


def reachable_entries(tokenizer: Tokenizer) -> Finding:
    ids = unreachable_ids(tokenizer)
    if not ids:
        return Finding("pass", "Every entry can be reached.")
    reasons = Counter(why_unreachable(tokenizer, token_id) for token_id in ids)
    shortest = min(ids, key=lambda token_id: len(tokenizer.token_bytes(token_id)))
    return Finding(
        "warn",
        f"No text encodes to {counted(len(ids), 'entry', 'entries')} ({percent(len(ids) / tokenizer.vocab_size)}): "
        + "; ".join(f"for {number:,}, {reason}" for reason, number in reasons.most_common())
        + ".",
        tokenizer.id_to_token(shortest),
        f"id {shortest}: {why_unreachable(tokenizer, shortest)}",
    )


def numbering(tokenizer: Tokenizer) -> Finding:
    vocabulary, highest = tokenizer.get_vocab(), tokenizer.highest_id
    shared = [(one, other) for one, other in pairwise(vocabulary) if vocabulary[one] == vocabulary[other]]
    used = pieces_by_id(tokenizer)
    gaps = (
        f"{counted(highest + 1 - len(used), 'id')} below the highest, {highest:,}, "
        f"{'has' if len(used) == highest else 'have'} no entry, so a model needs {highest + 1:,} embedding rows."
    )
    if shared:
        one, other = sorted(shared[0])
        finding = f"{one} and {other} share the id {vocabulary[one]:,}, so one decodes as the other. Number them anew."
        return Finding("fail", finding if len(used) > highest else f"{finding} {gaps}", one, f"id {vocabulary[one]}")
    if len(used) <= highest:
        return Finding("warn", gaps)
    return Finding("pass", f"The ids run from 0 to {highest:,}.")


def baked_settings(tokenizer: Tokenizer) -> Finding:
    """Loading switches them off, but whoever opens the file with `tokenizers` gets them."""
    library, provenance = tokenizer.library, tokenizer.provenance
    baked = [name for name in ("padding", "truncation") if name in provenance.baked_lengths or getattr(library, name)]
    if provenance.baked_dropout or getattr(library.model, "dropout", None):
        baked.append("dropout")
    if not baked:
        return Finding("pass", "The file has no padding, truncation or dropout.")
    return Finding(
        "fail",
        f"The file has {listed(baked)} switched on, so other programs that open it get other ids. "
        "Save or export it from here to clear that.",
    )


def private_entries(tokenizer: Tokenizer) -> Finding:
    candidates = (
        token_id
        for token_id, piece in pieces_by_id(tokenizer).items()
        if len(piece) > 6 and _MAYBE_PRIVATE.search(piece) and token_id not in tokenizer.special_tokens.values()
    )
    found = {at: look for at in candidates if (look := looks_private(entry_text(tokenizer, at)))}
    phrases = phrases_of(tokenizer)
    found = _telling_phrases(tokenizer, phrases) | found
    if not found:
        none = f" Of its {counted(len(phrases), 'phrase')}, none looks like a name or part of a sentence."
        return Finding(
            "pass", f"No entry looks like an e-mail address, a key or a long number.{none if phrases else ''}"
        )
    looks = listed(counted(number, *_NOUNS[look]) for look, number in Counter(found.values()).most_common())
    # The longest is the most telling: the shorter ones are often its own parts.
    longest = max(found, key=lambda token_id: len(tokenizer.token_bytes(token_id)))
    return Finding(
        "warn",
        f"Entries look like {looks} from the corpus. Read them before you publish it.",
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
    """Whether text looks like an "address", a "key" or a "number". 10000000 and 123456789 tell of nobody."""
    if _ADDRESS.search(text):
        return "address"
    if _KEY_PREFIX.search(text) or any(map(_is_jumble, _LETTERS_AND_DIGITS.findall(text))):
        return "key"
    numbers = (re.sub(r"\D", "", number) for number in _LONG_NUMBER.findall(text))
    return "number" if any(len(set(one)) > 3 and one not in "0123456789" * 2 for one in numbers) else None


def _is_jumble(run: str) -> bool:
    """Names such as sha256digest turn from letters to digits once or twice, and keys all the time."""
    return sum(left.isdigit() != right.isdigit() for left, right in pairwise(run)) >= 4 and len(set(run)) >= 8
