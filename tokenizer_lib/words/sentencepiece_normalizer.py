"""The twin of SentencePiece's own normalizer: the longest rule at each place, and then its treatment of spaces.

A model's rules are a blob: the size of a trie, that trie as a Darts double array, and the results, each ending in NUL.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.words.block import END_BYTE, Block, width
from tokenizer_lib.words.trie import NONE, ROOT, build_trie, longest_match, spans_of

_BLANK = ord(" ")
_MARK = tuple(SPACE_MARK.encode())
_LEAF_BIT = 1 << 31


class _Rules(NamedTuple):
    units: NDArray[np.uint32]
    results: Bytes
    protected: Numbers
    """A trie of the user-defined pieces, which no rule touches."""
    plain: Bytes
    """For each byte, 2 if it is always copied as it is, and 1 if it is before an ASCII character."""
    adds_prefix: bool
    squeezes: bool


class SentencePieceNormalizer:
    def __init__(self, blob: bytes, user_defined: Sequence[str], adds_prefix: bool, squeezes: bool) -> None:
        """Raises ValueError if the blob is damaged."""
        size = int.from_bytes(blob[:4], "little")
        blob[4 + size :].decode()
        pieces = [piece.encode() for piece in user_defined]
        units, results = np.frombuffer(blob[4 : 4 + size], "<u4"), np.frombuffer(blob[4 + size :] + b"\0", np.uint8)
        plain = np.full(256, 0 if blob else 2, np.uint8)
        _mark_plain_ascii(units, plain)
        plain[[_BLANK, END_BYTE, *(piece[0] for piece in pieces)]] = 0
        protected = build_trie(spans_of(pieces), np.arange(len(pieces)))
        self._rules = _Rules(units, results, protected, plain, adds_prefix, squeezes)

    def __call__(self, block: Block) -> Block:
        capacity = 2 * len(block.text)
        while (size := _normalize(block, self._rules, room := block.room(capacity), capacity)) == NONE:
            capacity *= 4
        return room.cut_to(size)


@kernel
def _mark_plain_ascii(units: NDArray[np.uint32], plain: Bytes) -> None:
    """Under NFKC every letter starts a rule, but only with an accent after it."""
    for byte in range(128 if len(units) else 0):
        node, ends_rule = _child(units, _offset(units[0]), byte)
        plain[byte] = not ends_rule
        for second in range(128 if node != NONE else 0):
            plain[byte] &= _child(units, node, second)[0] == NONE


@kernel
def _normalize(block: Block, rules: _Rules, room: Block, capacity: int) -> int:
    """Return the size, or NONE if there is too little room."""
    text = block.text
    place = size = 0
    while place < len(text):
        first, started, after_space = size, False, rules.squeezes
        while text[np.uint64(place)] != END_BYTE:
            if started and rules.plain[text[np.uint64(place)]] > text[np.uint64(place + 1)] >> 7 and size < capacity:
                size = _put(block, place, text[np.uint64(place)], room, size)
                place, after_space = place + 1, False
                continue
            source, start, end, after = _replacement(text, place, rules)
            if size + len(_MARK) * (end - start + 1) > capacity:
                return NONE
            if not started and not (rules.squeezes and end - start == 1 and source[start] == _BLANK):
                started = True
                if rules.adds_prefix:
                    size = _put(block, place, _BLANK, room, size)
            while after_space and start < end and source[start] == _BLANK:
                start += 1
            for byte in range(start, end):
                size = _put(block, place, source[byte], room, size)
                after_space = rules.squeezes and source[byte] == _BLANK
            place = after
        if size == capacity:
            return NONE
        size = _close_document(block, place, rules, room, first, size)
        place += 1
    return size


@step
def _replacement(text: Bytes, place: int, rules: _Rules) -> tuple[Bytes, int, int, int]:
    """An array, the range in it that stands for the text at ``place``, and where the text goes on."""
    piece, after = longest_match(rules.protected, ROOT, text, place)
    if piece != NONE:
        return text, place, after, after
    start, after = _longest_rule(text, place, rules.units)
    # A rule that tore a character apart would send the later kernels out of bounds.
    if not 0 <= start < len(rules.results) - 1 or rules.results[start] >> 6 == 2 or text[after] >> 6 == 2:
        after = place + width(text[place])
        return text, place, after, after
    end = start
    while rules.results[end]:
        end += 1
    return rules.results, start, end, after


@step
def _longest_rule(text: Bytes, place: int, units: NDArray[np.uint32]) -> tuple[int, int]:
    result, end = NONE, place
    node = _offset(units[0]) if len(units) else NONE
    while node != NONE and text[place] != END_BYTE:
        node, ends_rule = _child(units, node, np.int64(text[place]))
        place += 1
        if ends_rule:
            result, end = units[node] & ~_LEAF_BIT, place
    return result, end


@step
def _child(units: NDArray[np.uint32], node: int, byte: Any) -> tuple[int, bool]:
    """The node after this byte or NONE, and whether a rule ends there."""
    if node ^ byte >= len(units) or units[node ^ byte] & (_LEAF_BIT | 0xFF) != byte:
        return NONE, False
    unit = units[node ^ byte]
    node ^= byte ^ _offset(unit)
    return node, node < len(units) and unit & 0x100 != 0


@step
def _offset(unit: Any) -> Any:
    return np.int64(unit) >> 10 << (8 if unit & 0x200 else 0)


@step
def _close_document(block: Block, place: int, rules: _Rules, room: Block, first: int, size: int) -> int:
    """Squeezing also takes the marks off the end, and the document then ends where they began."""
    text, full = room.text, size
    while rules.squeezes and size - first >= 3 and (text[size - 3], text[size - 2], text[size - 1]) == _MARK:
        size -= 3
    if size == full:
        return _put(block, place, END_BYTE, room, size)
    text[size] = END_BYTE
    return size + 1


@step
def _put(block: Block, place: int, byte: Any, room: Block, size: int) -> int:
    """Write a byte that came from ``place``. A blank is written as the space mark."""
    after = size + (len(_MARK) if byte == _BLANK else 1)
    if byte == _BLANK:
        room.text[size], room.text[size + 1], room.text[size + 2] = _MARK
    else:
        room.text[np.uint64(size)] = byte
    if len(block.origins):
        room.origins[size:after] = block.origins[place]
    return after
