"""Many texts as one array of code points, so that NumPy can ask a question of every character at once."""

import sys
import unicodedata
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.blocks import END

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class CharacterTable:
    """A function of one character, with values from 0 to 254, asked once for each character that turns up."""

    _UNASKED = 255

    def __init__(self, ask: Callable[[str], int]) -> None:
        self._ask = ask
        self._answers = np.full(sys.maxunicode + 1, self._UNASKED, np.uint8)

    def __getitem__(self, codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
        answers = self._answers.take(codes)
        if answers.max(initial=0) != self._UNASKED:
            return answers
        unasked = np.unique(codes[answers == self._UNASKED])
        self._answers[unasked] = [self._ask(chr(code)) for code in unasked.tolist()]
        return self._answers[codes]


_SPACES = CharacterTable(str.isspace)
MARKS = CharacterTable(lambda character: unicodedata.category(character)[0] == "M")
_SCRIPTS_WITHOUT_SPACES = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
WITHOUT_SPACES = CharacterTable(lambda character: unicodedata.name(character, "").startswith(_SCRIPTS_WITHOUT_SPACES))


class Texts:
    """Text ``i`` is ``codes[edges[i]:edges[i + 1]]``. A word is a run of visible characters within one text.

    A passage of a long document is the only text of its block, and has the text ``before`` and ``after`` it.
    """

    def __init__(self, block: bytes, before: str = "", after: str = "") -> None:
        self.block, self.before, self.after = block, before, after
        raw = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(raw == END[0])
        continuing = np.searchsorted(np.flatnonzero(raw & 0xC0 == 0x80), ends)
        self.edges = np.append(0, ends - continuing - np.arange(len(ends)))
        self.joined = block.replace(END, b"").decode()
        self.codes = np.frombuffer(self.joined.encode("utf-32-le"), "<u4")

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, number: int) -> str:
        return self.joined[self.edges[number] : self.edges[number + 1]]

    def in_context(self) -> "Texts":
        """What to encode, so that a passage is split as it is within its document."""
        return Texts(f"{self.before}{self.joined}{self.after}".encode() + END) if self.before or self.after else self

    @cached_property
    def past_ascii(self) -> NDArray[np.uint32]:
        codes: NDArray[np.uint32] = self.codes[self.codes >= 0x80]
        return codes

    @cached_property
    def visible(self) -> Flags:
        visible: Flags = _SPACES[self.codes] == 0
        return visible

    @cached_property
    def inside_word(self) -> Flags:
        """Whether each character goes on with the word of the character before it."""
        inside = np.zeros(len(self.codes) + 1, bool)
        inside[1:-1] = self.visible[1:] & self.visible[:-1]
        inside[self.edges] = False
        return inside[:-1]

    @cached_property
    def word_starts(self) -> Numbers:
        return np.flatnonzero(self.visible & ~self.inside_word)

    @cached_property
    def word_ends(self) -> Numbers:
        return np.flatnonzero(self.visible & ~np.append(self.inside_word[1:], False)) + 1

    @cached_property
    def words_before(self) -> Numbers:
        """For each place, how many words start before it."""
        counts = np.zeros(len(self.codes) + 1, np.int64)
        np.cumsum(self.visible & ~self.inside_word, out=counts[1:])
        return counts

    def text_at(self, places: Numbers) -> Numbers:
        """The number of the text that holds each of these characters."""
        return np.searchsorted(self.edges, places, "right") - 1


def edges_of(lengths: Numbers) -> Numbers:
    """``[2, 0, 3]`` gives ``[0, 2, 2, 5]``."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def times_covered(starts: Numbers, ends: Numbers, length: int) -> Numbers:
    """How many of the ranges hold each of ``length`` places."""
    return np.cumsum(np.bincount(starts, minlength=length + 1) - np.bincount(ends, minlength=length + 1))[:length]
