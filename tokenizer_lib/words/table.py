"""A compiled hash table that adds up words.

The distinct words lie end to end in ``text``; word ``i`` runs from ``offsets[i]`` to ``offsets[i + 1]``. A slot of
the table holds a word's key, count and number. Most words have under 16 bytes and are their own key, so counting
one touches its slot and nothing else. A longer word's key is a hash, and its bytes are compared.
"""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import eight_bytes, kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.arrays import grown, zeros

_SLOT = np.dtype([("head", np.uint64), ("tail", np.uint64), ("count", np.int64), ("word", np.int64)])
Slots = Annotated[NDArray[Any], _SLOT]
FREE = np.uint64(0)
HASHED = np.uint64(1 << 63)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**number - 1 for number in range(9)], np.uint64)  # masks
_BATCH = 64
_FEW = 4


class Spans(NamedTuple):
    """Words as places in a text, from left to right."""

    text: Bytes
    starts: Numbers
    ends: Numbers

    def contiguous(self) -> "Spans":
        return Spans(*map(np.ascontiguousarray, self))

    def each(self) -> Iterator[bytes]:
        text = self.text.data
        return (bytes(text[start:end]) for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True))


class Words(NamedTuple):
    """Distinct words end to end, with their counts."""

    text: Bytes
    offsets: Numbers
    counts: Numbers


class _Table(NamedTuple):
    slots: Slots
    text: Bytes
    offsets: Numbers


class WordTable:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._table = _Table(np.zeros(1 << 10, _SLOT), np.empty(0, np.uint8), np.zeros((1 << 9) + 1, np.int64))
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def text_bytes(self) -> int:
        return int(self._table.offsets[self._size])

    def add(self, spans: Spans, counts: Numbers | None = None) -> Numbers:
        """Count each span once, or as often as ``counts`` says. Return its word's number, by order of arrival."""
        spans = spans.contiguous()
        counts = np.empty(0, np.int64) if counts is None else np.ascontiguousarray(counts)
        keys, numbers = np.empty(_BATCH, _SLOT), np.empty(len(spans.starts), np.int64)
        self._reserve_text(int(spans.ends[-1] - spans.starts[0]) if len(spans.starts) else 0)
        done = 0
        while True:
            done, self._size = _add_spans(self._table, self._size, spans, counts, done, keys, numbers)
            if done == len(spans.starts):
                return numbers
            self._grow()

    def words(self) -> Words:
        """In no fixed order."""
        slots, text, offsets = self._table
        counts = np.empty(self._size, np.int64)
        _read_counts(slots, counts)
        return Words(text[: offsets[self._size]], offsets[: self._size + 1], counts)

    def since(self, first: int) -> Spans:
        """The words from number ``first`` on."""
        offsets = self._table.offsets[first : self._size + 1]
        return Spans(self._table.text, offsets[:-1], offsets[1:])

    def _reserve_text(self, more: int) -> None:
        used = self.text_bytes
        if used + more > len(self._table.text):
            self._table = self._table._replace(text=grown(self._table.text[:used], 2 * (used + more)))

    def _grow(self) -> None:
        old = self._table
        slots = zeros(2 * len(old.slots), _SLOT)
        _move_slots(old.slots, slots)
        self._table = _Table(slots, old.text, grown(old.offsets, len(slots) * 3 // 4))


@kernel
def _add_spans(
    table: _Table, size: int, spans: Spans, counts: Numbers, done: int, keys: Slots, numbers: Numbers
) -> tuple[int, int]:
    """Go on from span ``done`` until the table is full. Return how many spans are done, and the table's size."""
    text, starts, ends = spans
    while done < len(starts) and size + _BATCH < len(table.offsets):
        batch = min(_BATCH, len(starts) - done)
        # The slots of a batch are asked for together, so that the waits for memory overlap.
        for place in range(batch):
            key = keys[place]
            key.head, key.tail = key_of(text, starts[np.uint64(done + place)], ends[np.uint64(done + place)])
            prefetch(table.slots, _home(key, table.slots))
        for place in range(batch):
            key, start, end = keys[place], starts[np.uint64(done)], ends[np.uint64(done)]
            slot = table.slots[np.uint64(_find(table, key, text, start, end))]
            if slot.tail == FREE:
                slot.head, slot.tail, slot.word = key.head, key.tail, size
                _append(table, size, text, start, end)
                size += 1
            slot.count += counts[done] if len(counts) else 1
            numbers[np.uint64(done)] = slot.word
            done += 1
    return done, size


@kernel
def _read_counts(slots: Slots, counts: Numbers) -> None:
    for place in range(len(slots)):
        if slots[place].tail != FREE:
            counts[slots[place].word] = slots[place].count


@kernel
def _move_slots(old: Slots, new: Slots) -> None:
    """Frequent words go first, which puts them where a search looks first."""
    for frequent in (True, False):
        for source in range(len(old)):
            if old[source].tail != FREE and (old[source].count > _FEW) == frequent:
                target = _home(old[source], new)
                while new[target].tail != FREE:
                    target = (target + 1) & (len(new) - 1)
                new[target] = old[source]


@step
def key_of(text: Bytes, start: int, end: int) -> tuple[Any, Any]:
    """Sixteen bytes: a short word with its length in the last one, or a long word's hash."""
    length = end - start
    if length > 15:
        head = eight_bytes(text, end - 8) + np.uint64(length)
        for place in range(start, end - 8, 8):
            head *= _SCRAMBLE
            head = (head ^ (head >> np.uint64(32))) + eight_bytes(text, place)
        return head, HASHED
    if start + 16 <= len(text):
        head = eight_bytes(text, start) & _FIRST_BYTES[np.uint64(min(length, 8))]
        tail = eight_bytes(text, start + 8) & _FIRST_BYTES[np.uint64(max(length - 8, 0))]
    else:
        head = tail = np.uint64(0)
        for place in range(end - 1, start - 1, -1):
            head, tail = head << np.uint64(8) | np.uint64(text[place]), tail << np.uint64(8) | head >> np.uint64(56)
    return head, tail | np.uint64(length << 56)


@step
def home(head: Any, tail: Any) -> Any:
    """A key's place in a table, once the high bits are masked off."""
    mixed = head * _SCRAMBLE + tail
    mixed = (mixed ^ (mixed >> np.uint64(32))) * _SCRAMBLE
    return np.int64(mixed >> np.uint64(30))


@step
def _home(key: Any, slots: Any) -> Any:
    return home(key.head, key.tail) & (len(slots) - 1)


@step
def _find(table: _Table, key: Any, text: Bytes, start: int, end: int) -> Any:
    """The word's slot, or the free one where it belongs."""
    place = _home(key, table.slots)
    while True:
        slot = table.slots[np.uint64(place)]
        same_key = slot.head == key.head and slot.tail == key.tail
        if same_key and (key.tail != HASHED or _is_long_word(table, slot.word, text, start, end)):
            return place
        if slot.tail == FREE:
            return place
        place = (place + 1) & (len(table.slots) - 1)


@step
def _is_long_word(table: _Table, word: int, text: Bytes, start: int, end: int) -> Any:
    first = table.offsets[word]
    return table.offsets[word + 1] - first == end - start and same_bytes(table.text, first, text, start, end)


@step
def same_bytes(kept: Bytes, first: int, text: Bytes, start: int, end: int) -> Any:
    """Whether ``kept`` goes on from ``first`` with these bytes, which are at least eight."""
    shift = first - start
    for place in range(start, end - 8, 8):
        if eight_bytes(kept, place + shift) != eight_bytes(text, place):
            return False
    return eight_bytes(kept, end - 8 + shift) == eight_bytes(text, end - 8)


@step
def _append(table: _Table, word: int, text: Bytes, start: int, end: int) -> None:
    shift = table.offsets[word] - start
    for place in range(start, end):
        table.text[place + shift] = text[place]
    table.offsets[word + 1] = end + shift
