"""What one check reports, with the smallest text that still shows the fault."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

Status = Literal["pass", "warn", "fail"]
# Most faults show in this many neighbouring characters, and all such runs can be tried.
_SHORT = 3
# Longer runs are searched for in this many of the texts.
_TEXTS_SHRUNK = 8


class Finding(NamedTuple):
    status: Status
    finding: str
    example: str | None = None
    """The smallest text that shows it."""
    result: str | None = None
    """What the tokenizer makes of that text."""


def smallest_failing(texts: Sequence[str], fails: Callable[[str], bool]) -> str:
    """The shortest run of up to three characters that fails, else a text from which no character can be taken.

    Each of ``texts`` must fail. Among equals, one that can be seen is chosen.
    """
    if fails(""):
        return ""
    shrunk = [_without_spare_characters(text, fails) for text in sorted(texts, key=len)[:_TEXTS_SHRUNK]]
    best = min(shrunk, key=_awkwardness)
    for length in range(1, min(len(best), _SHORT) + 1):
        runs = dict.fromkeys(text[at : at + length] for text in [*texts, best] for at in range(len(text) - length + 1))
        if found := next(filter(fails, sorted(runs, key=_awkwardness)), None):
            return found
    return best


def _without_spare_characters(text: str, fails: Callable[[str], bool]) -> str:
    """Take out ever smaller stretches, and start again whenever that helped."""
    while True:
        before = text
        for width in _halvings(len(text)):
            at = 0
            while at < len(text):
                if fails(shorter := text[:at] + text[at + width :]):
                    text = shorter
                else:
                    at += width
        if text == before:
            return text


def _halvings(length: int) -> Iterator[int]:
    while length > 1:
        length = (length + 1) // 2
        yield length


def _awkwardness(text: str) -> tuple[int, int]:
    return len(text), sum(character.isspace() or not character.isprintable() for character in text)
