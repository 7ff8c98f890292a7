"""Compiled twins of the common pre-tokenizers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import WINDOW, Bytes, Numbers
from tokenizer_lib.words.ascii_words import Style, find_ascii_words
from tokenizer_lib.words.block import BREAK, END, END_BYTE, FIRST_MARKER, Block, Kinds, code_point, copy, read
from tokenizer_lib.words.table import Spans

# Kinds of character. Under BY_KIND, a DROPPED one is in no word, an ALONE one is a word, and an OPENER starts one.
# END comes next, and then the letters of o200k.
OTHER, LETTER, NUMBER, SPACE, DROPPED, ALONE, OPENER = range(END)
UPPER, LOWER, CASELESS, MARK = range(END + 1, END + 5)

# Rules. OPENER_RUNS is BY_KIND with a run of openers kept together. SPACED is GPT-2's without the contractions, and
# QWEN is GPT-4's with single digits. TEKKEN is o200k's with single digits and without the contractions.
# Under STRETCHES, only a line end is a SPACE.
BY_KIND, OPENER_RUNS, SPACED, GPT2, GPT4, QWEN, O200K, TEKKEN, STRETCHES = range(9)

_WORDS_AT_ONCE = 1 << 16
_BLANK, _APOSTROPHE, _SLASH, _RETURN, _NEWLINE = b" '/\r\n"
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"
_LONG_S = ord("ſ")


class Scanner:
    """A rule, and the kinds of character that it goes by. Threads may share one."""

    def __init__(self, rule: int, kinds: Kinds) -> None:
        self._rule, self._kinds = rule, kinds

    def spans(self, text: Bytes, at_once: int = _WORDS_AT_ONCE) -> Iterator[Spans]:
        """The code of an id is a word too."""
        kinds = self._kinds.covering(text)
        return found_in_turn(text, lambda *room: _find_words(text, kinds, self._rule, *room), at_once)

    def __call__(self, block: Block) -> Block:
        """The block with each word as a text of its own, for the next stage."""
        nothing = np.empty(0, np.int64)
        _, starts, ends = next(self.spans(block.text, len(block.text)), (block.text, nothing, nothing))
        room = block.room(len(block.text) + len(starts))
        return room.cut_to(_join(block, starts, ends, room))


def found_in_turn(text: Bytes, find: Callable[..., int], at_once: int = _WORDS_AT_ONCE) -> Iterator[Spans]:
    """The words that ``find(start, starts, ends)`` finds, as many at a time as stay in the processor's cache."""
    start = 0
    while True:
        starts, ends = np.empty((2, min(len(text), at_once)), np.int64)
        if not (found := find(start, starts, ends)):
            return
        start = int(ends[found - 1])
        yield Spans(text, starts[:found], ends[:found])


def whole_texts(text: Bytes) -> Iterator[Spans]:
    """Each text as one word."""
    ends = np.flatnonzero(text >= BREAK)
    starts = np.append(0, ends + 1)[:-1]
    filled = starts < ends
    yield Spans(text, starts[filled], ends[filled])


@kernel
def _find_words(text: Bytes, kinds: Bytes, rule: int, start: int, starts: Numbers, ends: Numbers) -> int:
    found = 0
    style = Style(rule == GPT2, rule in (QWEN, TEKKEN), rule >= O200K)
    while start < len(text) and found < len(starts):
        if GPT2 <= rule <= TEKKEN and start + WINDOW <= len(text) and found + WINDOW <= len(starts):
            before, found = found, find_ascii_words(text, start, style, starts, ends, found)
            if found > before:
                start = ends[np.uint64(found - 1)]
                continue
        kind, second = read(text, kinds, start)
        if kind == DROPPED or (kind == END and text[start] >= BREAK):
            start = second
            continue
        if kind == END:
            end = second
            while text[end] < BREAK:
                end += 1
        elif rule == BY_KIND:
            end = second if kind == ALONE else _run_end(text, kinds, second, OTHER if kind == OPENER else kind)
        elif rule == OPENER_RUNS:
            end = _run_end(text, kinds, _run_end(text, kinds, start, OPENER), OTHER)
        elif rule <= GPT2:
            end = _gpt2_end(text, kinds, start, kind, second, rule)
        elif rule <= QWEN:
            end = _gpt4_end(text, kinds, start, kind, second, rule)
        elif rule <= TEKKEN:
            end = _o200k_end(text, kinds, start, kind, second, rule)
        elif kind == NUMBER:
            next_kind, third = read(text, kinds, second)
            end = _digits_end(text, kinds, second, next_kind, third)
        else:
            end = _run_end(text, kinds, _run_end(text, kinds, start, OTHER), SPACE)
        starts[np.uint64(found)], ends[np.uint64(found)] = start, end
        found, start = found + 1, end
    return found


@kernel
def _join(block: Block, starts: Numbers, ends: Numbers, room: Block) -> int:
    """Write each word and a break. Of what lies between words, only the ends of documents are kept."""
    size = done = 0
    for word in range(len(starts) + 1):
        for place in range(done, starts[word] if word < len(starts) else len(block.text)):
            if block.text[np.uint64(place)] == END_BYTE:
                size = copy(block, place, place + 1, room, size)
        if word < len(starts):
            done = ends[word]
            size = copy(block, starts[word], done + 1, room, size)
            room.text[size - 1] = BREAK
    return size


@step
def _gpt2_end(text: Bytes, kinds: Bytes, start: int, kind: int, second: int, rule: int) -> int:
    """A contraction, or a run of one kind with at most a blank before it, or spaces."""
    end = _contraction_end(text, second, rule) if text[start] == _APOSTROPHE and rule == GPT2 else 0
    if end:
        return end
    if kind == SPACE:
        kind, third = read(text, kinds, second)
        if text[start] != _BLANK or kind > NUMBER:
            return _spaces_end(text, kinds, start, rule)
        second = third
    return _run_end(text, kinds, second, kind)


@step
def _gpt4_end(text: Bytes, kinds: Bytes, start: int, kind: int, second: int, rule: int) -> int:
    """A contraction, or a few digits, or letters after at most one sign, or signs and line ends, or spaces."""
    end = _contraction_end(text, second, rule) if text[start] == _APOSTROPHE else 0
    if end:
        return end
    next_kind, third = read(text, kinds, second)
    if kind == NUMBER:
        return second if rule == QWEN else _digits_end(text, kinds, second, next_kind, third)
    if kind == LETTER or (next_kind == LETTER and not _ends_line(text[start])):
        return _run_end(text, kinds, second, LETTER)
    if kind == OTHER or (text[start] == _BLANK and next_kind == OTHER):
        end = _run_end(text, kinds, second, OTHER)
        while _ends_line(text[end]):
            end += 1
        return end
    return _spaces_end(text, kinds, start, rule)


@step
def _o200k_end(text: Bytes, kinds: Bytes, start: int, kind: int, second: int, rule: int) -> int:
    """A few digits, or letters after at most one sign and with their contraction, or signs, or spaces."""
    next_kind, third = read(text, kinds, second)
    if kind == NUMBER:
        return second if rule == TEKKEN else _digits_end(text, kinds, second, next_kind, third)
    if kind >= UPPER or (next_kind >= UPPER and not _ends_line(text[start])):
        end = _cased_end(text, kinds, start if kind >= UPPER else second)
        if rule == O200K and text[end] == _APOSTROPHE:
            return max(end, _contraction_end(text, end + 1, rule))
        return end
    if kind == OTHER or (text[start] == _BLANK and next_kind == OTHER):
        end = second
        while next_kind == OTHER or next_kind == MARK:  # noqa: SIM109
            end = third
            next_kind, third = read(text, kinds, end)
        while _ends_line(text[end]) or text[end] == _SLASH:
            end += 1
        return end
    return _spaces_end(text, kinds, start, rule)


@step
def _cased_end(text: Bytes, kinds: Bytes, place: int) -> int:
    """Capitals and then small letters, where a caseless one counts as either. "語AB" ends after the 語."""
    caseless_end = 0
    kind, after = read(text, kinds, place)
    while kind >= UPPER and kind != LOWER:
        if kind != UPPER:
            caseless_end = after
        place = after
        kind, after = read(text, kinds, place)
    if kind != LOWER:
        return caseless_end if caseless_end else place
    while kind > UPPER:
        place = after
        kind, after = read(text, kinds, place)
    return place


@step
def _digits_end(text: Bytes, kinds: Bytes, second: int, next_kind: int, third: int) -> int:
    """Up to three."""
    if next_kind != NUMBER:
        return second
    last_kind, fourth = read(text, kinds, third)
    return fourth if last_kind == NUMBER else third


@step
def _contraction_end(text: Bytes, place: int, rule: int) -> int:
    """The end of the s, t, m, d, re, ve or ll at ``place``, or 0. GPT-4 ignores case, and then ſ is an s."""
    if text[place] >= FIRST_MARKER:
        return 0
    lower = 0 if rule == GPT2 else 0x20
    first, second = text[place] | lower, text[place + 1] | lower
    if first == _S or first == _T or first == _M or first == _D:  # noqa: SIM109
        return place + 1
    if ((first == _R or first == _V) and second == _E) or (first == _L and second == _L):  # noqa: SIM109
        return place + 2
    return place + 2 if lower and text[place] >= 0x80 and code_point(text, place) == _LONG_S else 0


@step
def _spaces_end(text: Bytes, kinds: Bytes, start: int, rule: int) -> int:
    """Spaces leave their last one to the word that follows. Under GPT-4 they stop at their last line end."""
    last = end = start
    line_end = 0
    kind, after = read(text, kinds, end)
    while kind == SPACE:
        if _ends_line(text[end]):
            line_end = after
        last, end = end, after
        kind, after = read(text, kinds, end)
    if line_end and rule >= GPT4:
        return line_end
    return end if kind == END or last == start else last


@step
def _run_end(text: Bytes, kinds: Bytes, place: int, run_kind: int) -> int:
    while True:
        kind, after = read(text, kinds, place)
        if kind != run_kind:
            return place
        place = after


@step
def _ends_line(byte: Any) -> Any:
    return (byte == _NEWLINE) | (byte == _RETURN)
