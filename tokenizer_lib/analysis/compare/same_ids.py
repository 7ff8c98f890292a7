"""Texts to try two encoders on, and the shortest one on which they give other ids."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from tokenizer_lib.corpus import SAMPLES, sample_corpus
from tokenizer_lib.tokenizer.probes import spread

_MOST_SAMPLE_TEXTS, _LONGEST_SAMPLE_TEXT = 200, 300
_SHOWN_IDS, _SHOWN_CHARACTERS = 6, 80
_MOST_PARTS, _LONG_TEXT = 32, 2_000

Encoder = Callable[[list[str]], list[list[int]]]


@dataclass(frozen=True)
class Difference:
    text: str
    """A short part of a text that differs."""
    position: int
    expected: list[int]
    found: list[int]
    """A few ids of each side, from the first that differs."""

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= _SHOWN_CHARACTERS else self.text[:_SHOWN_CHARACTERS] + "…"
        start = f", from token {self.position + 1} on" if self.position else ""
        return f"{shown!r} gives {self.found} instead of {self.expected}{start}"


@functools.cache
def sample_texts() -> tuple[str, ...]:
    paragraphs = ([part for document in sample_corpus(name) for part in document.split("\n\n")] for name in SAMPLES)
    return tuple(text[:_LONGEST_SAMPLE_TEXT] for texts in paragraphs for text in spread(texts, _MOST_SAMPLE_TEXTS))


def shortest_difference(text: str, expected: Encoder, found: Encoder) -> Difference:
    """Take ever smaller parts out of ``text`` for as long as the rest still differs, so that it shows its cause.

    Each round asks about many texts at once, because an encoder may be a program that starts anew for each call.
    """
    ours, theirs = expected([text])[0], found([text])[0]
    while len(text) > 1:
        shorter = _shortenings(text)
        rows = zip(shorter, expected(shorter), found(shorter), strict=True)
        if (best := next((row for row in rows if row[1] != row[2]), None)) is None:
            break
        text, ours, theirs = best
    start = next((place for place, pair in enumerate(zip_longest(ours, theirs)) if pair[0] != pair[1]), 0)
    return Difference(text, start, ours[start : start + _SHOWN_IDS], theirs[start : start + _SHOWN_IDS])


def _shortenings(text: str) -> list[str]:
    """Its halves, quarters and so on, and a short text also without each of them. The shortest come first."""
    found, width = [], len(text)
    while width > 1 and width * _MOST_PARTS > len(text):
        width = (width + 1) // 2
        for start in range(0, len(text), width):
            found.append(text[start : start + width])
            found += [text[:start] + text[start + width :]] if len(text) <= _LONG_TEXT else []
    return sorted(dict.fromkeys(filter(None, found)), key=len)
