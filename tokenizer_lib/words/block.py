"""The form in which text passes from stage to stage, and how kernels read it.

A block is UTF-8 with markers, which are bytes that UTF-8 never uses. 0xFF follows each document. A break (0xFE) parts
two texts of one document, such as its words. A text that has its id already, as an added token does, is replaced by
that id's code between two breaks: its digits in base four, written as 0xF8 to 0xFB.

Kernels know nothing of Unicode themselves; ``kinds[code_point]`` tells them what each character is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tokenizer_lib.kernels.compiled import bytes_between, kernel, step, trailing_zeros
from tokenizer_lib.kernels.raw_bytes import WINDOW, Bytes, Numbers, copy_bytes
from tokenizer_lib.locks import ForkSafeLock
from tokenizer_lib.words.arrays import Flags

FIRST_MARKER, BREAK, END_BYTE = 0xF8, 0xFE, 0xFF
END = 7
"""The kind of every marker."""

_PAGE = 256
_SURROGATE_PAGES = slice(0xD800 // _PAGE, 0xE000 // _PAGE)
_SLACK = 16


class Block(NamedTuple):
    text: Bytes
    origins: Numbers
    """For each byte, the character of the documents that it came from. Empty where nobody asks."""

    @staticmethod
    def of(documents: bytes, *, traced: bool = False) -> "Block":
        text = np.frombuffer(documents, np.uint8)
        origins = np.empty(len(text) if traced else 0, np.int64)
        if traced:
            _number_characters(text, origins)
        return Block(text, origins)

    def room(self, size: int) -> "Block":
        """Where a stage can write ``size`` bytes. ``copy`` may write a few more."""
        return Block(np.empty(size + _SLACK, np.uint8), np.empty(size if len(self.origins) else 0, np.int64))

    def cut_to(self, size: int) -> "Block":
        return Block(self.text[:size], self.origins[:size])


class Kinds:
    """The kinds of the characters met so far. Threads may share one.

    ``classify`` gives the kind of each character of a string. It is asked for a page of code points at a time, since
    a corpus uses few pages and all of Unicode would take seconds.
    """

    def __init__(self, classify: Callable[[str], list[int]]) -> None:
        self._classify = classify
        self._kinds = np.zeros(1 << 21, np.uint8)
        self._known = np.ones(len(self._kinds) // _PAGE, np.bool_)
        self._known[: 0x110000 // _PAGE] = False
        self._known[_SURROGATE_PAGES] = True
        self._lock = ForkSafeLock()

    def covering(self, text: Bytes) -> Bytes:
        """The table by code point, with every character of ``text`` filled in."""
        used = np.zeros_like(self._known)
        if not _mark_pages(text, used):
            raise ValueError("A block must hold UTF-8 texts, each followed by the byte 0xFF.")
        with self._lock:
            for page in np.flatnonzero(used & ~self._known).tolist():
                codes = range(page * _PAGE, (page + 1) * _PAGE)
                self._kinds[codes.start : codes.stop] = self._classify("".join(map(chr, codes)))
                self._known[page] = True
        return self._kinds


def id_code(token_id: int) -> bytes:
    """6 is ``b"\\xfe\\xf9\\xfa\\xfe"``. There are at least two digits."""
    return bytes([BREAK, *(FIRST_MARKER + int(digit) for digit in np.base_repr(token_id, 4).zfill(2)), BREAK])


@step
def coded_id(code: Bytes) -> int:
    token_id = 0
    for digit in code:
        token_id = token_id << 2 | digit & 3
    return token_id


@kernel
def _number_characters(text: Bytes, origins: Numbers) -> None:
    """A document's end is no character, and gets the number of the next one."""
    seen = 0
    for place in range(len(origins)):
        is_end = text[place] == END_BYTE
        seen += (text[place] & 0xC0 != 0x80) & ~is_end
        origins[place] = seen - 1 + is_end


@kernel
def _mark_pages(text: Bytes, used: Flags) -> bool:
    """Also say whether reading by characters arrives at a final 0xFF, which keeps the rules inside the block."""
    used[0] = True
    place = 0
    while place < len(text) - 1:
        if text[place] < 0x80 and place + WINDOW < len(text):
            foreign = bytes_between(text, place, 0x80, FIRST_MARKER - 1)
            place += trailing_zeros(foreign) if foreign else WINDOW
            continue
        if text[place] < 0x80 or text[place] >= FIRST_MARKER:
            place += 1
        elif place + width(text[place]) < len(text):
            used[code_point(text, place) // _PAGE] = True
            place += width(text[place])
        else:
            return False
    return len(text) == 0 or bool(text[place] == END_BYTE)


@step
def read(text: Bytes, kinds: Bytes, place: int) -> tuple[Any, int]:
    """The kind of the character at ``place``, and where the next one starts."""
    lead = text[np.uint64(place)]  # unsigned, which saves the test for a negative index
    if lead < 0x80:
        return np.int64(kinds[lead]), place + 1
    if lead >= FIRST_MARKER:
        return END, place + 1
    return np.int64(kinds[code_point(text, place)]), place + width(lead)


@step
def read_back(text: Bytes, kinds: Bytes, end: int) -> tuple[Any, int]:
    """The kind of the character before ``end``, and where it starts."""
    if end == 0:
        return END, 0
    start = end - 1
    while start and text[start] & 0xC0 == 0x80:
        start -= 1
    return read(text, kinds, start)[0], start


@step
def width(lead: Any) -> int:
    return 1 if lead < 0x80 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


@step
def code_point(text: Bytes, place: int) -> Any:
    """Of a character past ASCII."""
    size = width(text[place])
    code = (text[place] & (0x7F >> size)) << 6 | text[place + 1] & 0x3F
    if size > 2:
        code = code << 6 | text[place + 2] & 0x3F
    return code << 6 | text[place + 3] & 0x3F if size > 3 else code


@step
def copy(block: Block, start: int, end: int, room: Block, size: int) -> int:
    """Append a part of ``block`` to the ``size`` bytes in ``room``, and return the new size."""
    copy_bytes(block.text, start, end, room.text, size)
    if len(block.origins):
        for place in range(end - start):
            room.origins[np.uint64(size + place)] = block.origins[np.uint64(start + place)]
    return size + end - start
