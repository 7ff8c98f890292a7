"""Cut text into words exactly as a base tokenizer does, and count how often and how widely each occurs.

A word is a pre-token in the base's own spelling, such as "Ġstatin".
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer

# About one article or source file. Repeats within a passage say less about new text than repeats across passages.
PASSAGE_CHARACTERS = 8_000
ONE_USE = 16
"""The weight of a word that occurs once. Weights are whole numbers, so that every machine ranks alike."""

_LONE_SPACE = re.compile(r" (?<=\S )(?=\S)")
_PROBE = "It's 1 in 2,000 of the cases (or so), e.g. a  b.\nNext line - 語 é"
_REMEMBERED_CHUNKS = 500_000


class PreTokenizer:
    def __init__(self, base: Tokenizer) -> None:
        self._normalizer = base.library.normalizer
        self._pre_tokenizer = base.library.pre_tokenizer
        added = sorted((token.content for token in base.added_tokens.values()), key=len, reverse=True)
        self.added_token = re.compile("|".join(map(re.escape, added)) or "(?!)")
        self.cuts_at_spaces = len(self.pre_tokens("a b c")) >= 3
        self.space = "Ġ" if base.spelling.byte_level else base.spelling.space_mark or " "
        space = re.escape(self.space)
        self._spaced_word = re.compile(f"{space}*[^{space}]+|{space}+")
        self._lead = self.pre_tokens("a")

    def pre_tokens(self, text: str) -> list[str]:
        """What the model is handed, one at a time. No token can span two of these."""
        if self._normalizer is not None:
            text = self._normalizer.normalize_str(text)
        if self._pre_tokenizer is None:
            return [text] if text else []
        return [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text)]

    def pre_tokens_after_space(self, text: str) -> list[str]:
        """The pre-tokens of ``text`` in the middle of a sentence."""
        words = self.pre_tokens(f"a {text}")[max(len(self._lead) - 1, 0) :]
        if words and self._lead:
            words[0] = words[0].removeprefix(self._lead[-1])
        return [word for word in words if word]

    def words(self, text: str, *, after_space: bool = False) -> list[str]:
        """Llama hands its model whole texts. Those are cut at spaces here, so that a new token stays in one word."""
        words = self.pre_tokens_after_space(text) if after_space else self.pre_tokens(text)
        return words if self.cuts_at_spaces else [part for word in words for part in self._spaced_word.findall(word)]


@dataclass
class WordUses:
    counts: Counter[str] = field(default_factory=Counter)
    passages: Counter[str] = field(default_factory=Counter)
    """In how many passages each word occurs."""

    def weight(self, word: str) -> int:
        """Nine uses in one passage weigh as much as three uses in three."""
        return math.isqrt(self.counts[word] * self.passages[word] * ONE_USE**2)


def count_uses(documents: Iterable[str], cutter: PreTokenizer, progress: Progress = silent) -> WordUses:
    words = WordUses()
    later_words = lru_cache(_REMEMBERED_CHUNKS)(lambda chunk: tuple(cutter.words(chunk, after_space=True)))
    first_words = lru_cache(_REMEMBERED_CHUNKS)(lambda chunk: tuple(cutter.words(chunk)))

    def by_chunks(text: str) -> Iterable[str]:
        """Most stretches between spaces have been seen before, so the library cuts each only once."""
        first, *later = _LONE_SPACE.split(text)
        return chain(first_words(first), chain.from_iterable(map(later_words, later)))

    cut = by_chunks if list(by_chunks(_PROBE)) == cutter.words(_PROBE) else cutter.words
    read = 0
    for number, passage in enumerate(_passages(documents, cutter)):
        found = list(chain.from_iterable(map(cut, passage)))
        words.counts.update(found)
        size = sum(map(len, passage))
        parts = max(size // PASSAGE_CHARACTERS, 1)  # a long document is several passages
        for part in range(parts):
            words.passages.update(set(found[len(found) * part // parts : len(found) * (part + 1) // parts]))
        read += size
        if number % 32 == 0:
            progress(Step("Counting words", read, None, "characters"))
    return words


def _passages(documents: Iterable[str], cutter: PreTokenizer) -> Iterator[list[str]]:
    """Runs of text of about the same size. Added tokens are left out, since the model never sees them."""
    passage: list[str] = []
    size = 0
    for document in documents:
        for text in filter(None, cutter.added_token.split(document)):
            passage.append(text)
            size += len(text)
            if size >= PASSAGE_CHARACTERS:
                yield passage
                passage, size = [], 0
    if passage:
        yield passage
