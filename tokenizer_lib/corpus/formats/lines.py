"""Compiled loops over the lines of plain text. A blank line has nothing but spaces and tabs."""

from typing import Any

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, copy_bytes, place_of

NO_TEXT_YET, AFTER_TEXT, AFTER_BLANK = range(3)

_NEWLINE, _SPACE, _TAB, _OPENING_BRACE, _CLOSING_BRACE, _SEMICOLON = b"\n \t{};"


@kernel
def count_lines(text: Bytes) -> tuple[int, int]:
    """How many are not blank, and how many of those are indented or end as code does. Each must end in a newline."""
    lines = code_lines = start = 0
    while start < len(text):
        end = place_of(_NEWLINE, text, start)
        if not _is_blank(text, start, end):
            first, second, last = text[np.uint64(start)], text[np.uint64(start + 1)], text[np.uint64(end - 1)]
            # One space is no indentation: some corpora of prose start every line with it.
            indented = (first == _TAB) | (first == _SPACE) & _is_space(second)
            lines += 1
            code_lines += indented | (last == _OPENING_BRACE) | (last == _CLOSING_BRACE) | (last == _SEMICOLON)
        start = end + 1
    return lines, code_lines


@kernel
def write_bare_lines(text: Bytes, mark: int, room: Bytes) -> tuple[int, int]:
    """Each line that is not blank, with ``mark`` for its newline. Return their size, and how many were blank."""
    size = blank_lines = start = 0
    while start < len(text):
        end = place_of(_NEWLINE, text, start)
        if _is_blank(text, start, end):
            blank_lines += 1
        else:
            size = copy_bytes(text, start, end, room, size) + 1
            room[np.uint64(size - 1)] = mark
        start = end + 1
    return size, blank_lines


@kernel
def write_ended(text: Bytes, marks: Bytes, by_paragraph: bool, state: int, room: Bytes) -> tuple[int, int, int]:
    """Copy the text as far as its last document starts, with ``marks`` before each start but the file's first.

    ``state`` says what came before. Return the size written, how much of the text that was, and the new state.
    """
    size = done = start = 0
    while start < len(text):
        end = place_of(_NEWLINE, text, start)
        if not _is_blank(text, start, end):
            if state == AFTER_BLANK or (state == AFTER_TEXT and not by_paragraph):
                size, done = copy_bytes(text, done, start, room, size), start
                for mark in marks:
                    room[np.uint64(size)], size = mark, size + 1
            state = AFTER_TEXT
        elif state == AFTER_TEXT:
            state = AFTER_BLANK
        start = end + 1
    return size, done, state


@step
def _is_blank(text: Bytes, start: int, end: int) -> bool:
    """From the end, because an indented line seldom ends in a space."""
    while end > start and _is_space(text[np.uint64(end - 1)]):
        end -= 1
    return end == start


@step
def _is_space(byte: Any) -> Any:
    return (byte == _SPACE) | (byte == _TAB)
