"""Compiled twins of the common pre-tokenizers.

They read a block: UTF-8 texts, each followed by the byte 0xFF, which UTF-8 never uses. They know nothing of Unicode
themselves; ``kinds[code_point]`` tells them what each character is.
"""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tokenizer_lib.words.compiled import eight_bytes, kernel, step
from tokenizer_lib.words.table import Bytes, Numbers, Spans

END_BYTE = 0xFF

# Kinds of character. Under BY_KIND, a DROPPED one is in no word, an ALONE one is a word, and an OPENER starts one.
OTHER, LETTER, NUMBER, SPACE, DROPPED, ALONE, OPENER, _END = range(8)

# Rules. SPACED is GPT-2's without the contractions, and QWEN is GPT-4's with single digits.
BY_KIND, SPACED, GPT2, GPT4, QWEN = range(5)

_WORDS_AT_ONCE = 1 << 15
_HIGH_BITS = np.uint64(0x8080808080808080)
_PAGE = 256
_SURROGATE_PAGES = slice(0xD800 // _PAGE, 0xE000 // _PAGE)
_BLANK, _APOSTROPHE, _RETURN, _NEWLINE = b" '\r\n"
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"
_LONG_S = ord("ſ")


class Scanner:
    """A rule, and the kinds of the characters met so far. Threads may share one.

    ``classify`` gives the kind of each character of a string. It is asked for a page of code points at a time, since
    a corpus uses few pages and all of Unicode would take seconds.
    """

    def __init__(self, rule: int, classify: Callable[[str], list[int]]) -> None:
        self._rule, self._classify = rule, classify
        self._kinds = np.zeros(1 << 21, np.uint8)
        self._known = np.ones(len(self._kinds) // _PAGE, np.bool_)
        self._known[: 0x110000 // _PAGE] = False
        self._known[_SURROGATE_PAGES] = True
        self._lock = threading.Lock()

    def spans(self, block: bytes) -> Iterator[Spans]:
        """The words, as many at a time as stay in the processor's cache."""
        text = np.frombuffer(block, np.uint8)
        self._learn_kinds(text)
        start = 0
        while True:
            starts, ends = np.empty((2, min(len(text), _WORDS_AT_ONCE)), np.int64)
            found = _find_words(text, start, self._kinds, self._rule, starts, ends)
            if not found:
                return
            start = int(ends[found - 1])
            yield Spans(text, starts[:found], ends[:found])

    def __call__(self, block: bytes) -> bytes:
        """The block with each word as a text of its own, for the next stage."""
        pieces = []
        for spans in self.spans(block):
            words = np.empty(spans.ends[-1] - spans.starts[0] + len(spans.starts), np.uint8)
            pieces.append(words[: _join(spans, words)].data)
        return b"".join(pieces)

    def _learn_kinds(self, text: Bytes) -> None:
        used = np.zeros_like(self._known)
        if not _mark_pages(text, used):
            raise ValueError("A block must hold UTF-8 texts, each followed by the byte 0xFF.")
        with self._lock:
            for page in np.flatnonzero(used & ~self._known).tolist():
                codes = range(page * _PAGE, (page + 1) * _PAGE)
                self._kinds[codes.start : codes.stop] = self._classify("".join(map(chr, codes)))
                self._known[page] = True


@kernel
def _mark_pages(text: Bytes, used: Any) -> bool:
    """Also say whether reading by characters arrives at a final 0xFF, which keeps the rules inside the block."""
    used[0] = True
    place = 0
    while place < len(text) - 1:
        if place + 8 < len(text) and not eight_bytes(text, place) & _HIGH_BITS:
            place += 8
        elif text[place] < 0x80 or text[place] == END_BYTE:
            place += 1
        elif place + _width(text[place]) < len(text):
            used[_code_point(text, place) // _PAGE] = True
            place += _width(text[place])
        else:
            return False
    return len(text) == 0 or bool(text[place] == END_BYTE)


@kernel
def _find_words(text: Bytes, start: int, kinds: Bytes, rule: int, starts: Numbers, ends: Numbers) -> int:
    found = 0
    while start < len(text) and found < len(starts):
        kind, second = _read(text, kinds, start)
        if kind == _END or kind == DROPPED:  # noqa: SIM109
            start = second
            continue
        if rule == BY_KIND:
            end = second if kind == ALONE else _run_end(text, kinds, second, OTHER if kind == OPENER else kind)
        elif rule <= GPT2:
            end = _gpt2_end(text, kinds, start, kind, second, rule)
        else:
            end = _gpt4_end(text, kinds, start, kind, second, rule)
        starts[found], ends[found] = start, end
        found, start = found + 1, end
    return found


@kernel
def _join(spans: Spans, words: Bytes) -> int:
    size = 0
    for word in range(len(spans.starts)):
        for place in range(spans.starts[word], spans.ends[word]):
            words[size] = spans.text[place]
            size += 1
        words[size] = END_BYTE
        size += 1
    return size


@step
def _gpt2_end(text: Bytes, kinds: Bytes, start: int, kind: int, second: int, rule: int) -> int:
    """A contraction, or a run of one kind with at most a blank before it, or spaces."""
    end = _contraction_end(text, second, rule) if text[start] == _APOSTROPHE and rule == GPT2 else 0
    if end:
        return end
    if kind == SPACE:
        kind, third = _read(text, kinds, second)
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
    next_kind, third = _read(text, kinds, second)
    if kind == NUMBER:
        if rule == QWEN or next_kind != NUMBER:
            return second
        last_kind, fourth = _read(text, kinds, third)
        return fourth if last_kind == NUMBER else third
    if kind == LETTER or (next_kind == LETTER and not _ends_line(text[start])):
        return _run_end(text, kinds, second, LETTER)
    if kind == OTHER or (text[start] == _BLANK and next_kind == OTHER):
        end = _run_end(text, kinds, second, OTHER)
        while _ends_line(text[end]):
            end += 1
        return end
    return _spaces_end(text, kinds, start, rule)


@step
def _contraction_end(text: Bytes, place: int, rule: int) -> int:
    """The end of the s, t, m, d, re, ve or ll at ``place``, or 0. GPT-4 ignores case, and then ſ is an s."""
    if text[place] == END_BYTE:
        return 0
    lower = 0 if rule == GPT2 else 0x20
    first, second = text[place] | lower, text[place + 1] | lower
    if first == _S or first == _T or first == _M or first == _D:  # noqa: SIM109
        return place + 1
    if ((first == _R or first == _V) and second == _E) or (first == _L and second == _L):  # noqa: SIM109
        return place + 2
    return place + 2 if lower and text[place] >= 0x80 and _code_point(text, place) == _LONG_S else 0


@step
def _spaces_end(text: Bytes, kinds: Bytes, start: int, rule: int) -> int:
    """Spaces leave their last one to the word that follows. Under GPT-4 they stop at their last line end."""
    last = end = start
    line_end = 0
    kind, after = _read(text, kinds, end)
    while kind == SPACE:
        if _ends_line(text[end]):
            line_end = after
        last, end = end, after
        kind, after = _read(text, kinds, end)
    if line_end and rule >= GPT4:
        return line_end
    return end if kind == _END or last == start else last


@step
def _run_end(text: Bytes, kinds: Bytes, place: int, run_kind: int) -> int:
    while True:
        kind, after = _read(text, kinds, place)
        if kind != run_kind:
            return place
        place = after


@step
def _read(text: Bytes, kinds: Bytes, place: int) -> tuple[Any, int]:
    """The kind of the character at ``place``, and where the next one starts."""
    lead = text[np.uint64(place)]  # unsigned, which saves the test for a negative index
    if lead < 0x80:
        return np.int64(kinds[lead]), place + 1
    if lead == END_BYTE:
        return _END, place + 1
    return np.int64(kinds[_code_point(text, place)]), place + _width(lead)


@step
def _width(lead: Any) -> int:
    return 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


@step
def _code_point(text: Bytes, place: int) -> Any:
    """Of a character past ASCII."""
    width = _width(text[place])
    code = (text[place] & (0x7F >> width)) << 6 | text[place + 1] & 0x3F
    if width > 2:
        code = code << 6 | text[place + 2] & 0x3F
    return code << 6 | text[place + 3] & 0x3F if width > 3 else code


@step
def _ends_line(byte: Any) -> Any:
    return (byte == _NEWLINE) | (byte == _RETURN)
