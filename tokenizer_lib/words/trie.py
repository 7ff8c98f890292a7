"""A hash table from numbers to numbers, and a trie over bytes that is made of one.

A slot is one int64: the key plus one, and then 23 bits with the value plus one. A free slot is 0. In a trie a node is
the place of its slot, its key is its parent and its last byte, and its value is the id that it spells.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tokenizer_lib.kernels.compiled import kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.arrays import zeros
from tokenizer_lib.words.table import Spans

NONE = -1
ROOT = 0
VALUE_BITS = 23
_VALUE_MASK = (1 << VALUE_BITS) - 1
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def spans_of(pieces: Sequence[bytes]) -> Spans:
    offsets = np.append(0, np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces))))
    return Spans(np.frombuffer(b"".join(pieces), np.uint8), offsets[:-1], offsets[1:])


def build_trie(pieces: Spans, ids: Numbers) -> Numbers:
    """Of equal pieces, the last one counts."""
    trie = _empty_table(len(pieces.text) * 5 // 4)
    _insert_pieces(trie, pieces.contiguous(), ids)
    return trie


def build_map(keys: Numbers) -> Numbers:
    """From each key, which must be under 2**40 - 1, to its place in ``keys``."""
    table = _empty_table(3 * len(keys))
    _insert_keys(table, keys)
    return table


def _empty_table(least_slots: int) -> Numbers:
    table: Numbers = zeros(1 << (least_slots + 2).bit_length(), np.int64)
    table[ROOT] = -1 << VALUE_BITS  # taken, by a key that nothing has
    return table


@kernel
def _insert_pieces(trie: Numbers, pieces: Spans, ids: Numbers) -> None:
    for piece in range(len(ids)):
        node = ROOT
        for place in range(pieces.starts[piece], pieces.ends[piece]):
            key = node << 8 | pieces.text[place]
            node = _slot_of(trie, key)
            trie[node] |= (key + 1) << VALUE_BITS
        if node != ROOT:
            trie[node] = trie[node] & ~_VALUE_MASK | ids[piece] + 1


@kernel
def _insert_keys(table: Numbers, keys: Numbers) -> None:
    for place in range(len(keys)):
        table[_slot_of(table, keys[place])] = (keys[place] + 1) << VALUE_BITS | place + 1


@step
def look_up(table: Numbers, key: int) -> int:
    return value_at(table, _slot_of(table, key))


@step
def expect(table: Numbers, key: int) -> None:
    """Start to load the slot of a key that is looked up soon."""
    prefetch(table, _home(table, key))


@step
def value_at(table: Numbers, node: int) -> int:
    return NONE if node == NONE else int(table[np.uint64(node)] & _VALUE_MASK) - 1


@step
def child(trie: Numbers, node: int, byte: Any) -> int:
    slot = _slot_of(trie, node << 8 | byte)
    return slot if trie[np.uint64(slot)] else NONE


@step
def walk(trie: Numbers, node: int, text: Bytes, start: int, end: int) -> int:
    while start < end and node != NONE:
        node = child(trie, node, text[np.uint64(start)])
        start += 1
    return node


@step
def longest_match(trie: Numbers, node: int, text: Bytes, start: int) -> tuple[int, int]:
    """The id of the longest piece that goes on from ``node`` with the text at ``start``, or NONE, and its end."""
    piece, end = NONE, start
    while start < len(text) and node != NONE:
        node = child(trie, node, text[np.uint64(start)])
        start += 1
        if value_at(trie, node) != NONE:
            piece, end = value_at(trie, node), start
    return piece, end


@step
def _slot_of(table: Numbers, key: int) -> Any:
    """The key's slot, or the free one where it belongs."""
    place = _home(table, key)
    while True:
        slot = table[np.uint64(place)]
        if slot == 0 or np.uint64(slot) >> np.uint64(VALUE_BITS) == np.uint64(key + 1):
            return place
        place = (place + 1) & (len(table) - 1)


@step
def _home(table: Numbers, key: int) -> Any:
    return np.int64(np.uint64(key) * _SCRAMBLE >> np.uint64(34)) & (len(table) - 1)
