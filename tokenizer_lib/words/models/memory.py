"""The tokens of the words met so far, in one hash table that all threads share.

A slot is four uint64, half a cache line: the two of the word's key (see ``table``), and two that hold its tokens.
Most words have at most three, so finding one touches its slot and nothing else.

    first    token 1 | token 2 << 32                       a token is id | end << 20
    second   token 3 | how many << 32 | safe sum / 2 << 48

The safe sum is that of ``unigram.safe_sum``.

A word with more tokens, or whose key is only a hash, keeps its tokens and its text in two pools. Then ``first`` has
its places there, and ``second`` its length in place of a token.

A slot is written once, and the second half of its key last, so readers need no lock. A writer that finds another at
work does not wait: its word is encoded again the next time.
"""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import (
    eight_bytes,
    kernel,
    prefetch,
    put_eight_bytes,
    read_shared,
    step,
    swap_shared,
)
from tokenizer_lib.kernels.raw_bytes import Bytes, copy_bytes
from tokenizer_lib.locks import ForkSafeLock
from tokenizer_lib.words.arrays import zeros
from tokenizer_lib.words.models.tables import ID_BITS, Tokens, put
from tokenizer_lib.words.table import FREE, HASHED, Spans, home, key_of, same_bytes

# Past any of these, the table starts again. A larger one would make memory grow with the corpus.
MOST_SLOTS, POOLED_TOKENS, POOLED_BYTES = 1 << 20, 1 << 22, 1 << 23
BATCH = 64
SLACK = 4
"""``recall`` may write up to this many tokens past a word's last."""

Keys = NDArray[np.uint64]

_FIRST_SLOTS, _GROWTH = 1 << 16, 4
_HEAD, _TAIL, _FIRST, _SECOND, _SLOT = range(5)
_WRITING, _WORDS, _TOKENS, _BYTES = range(4)
_INLINE = 3
_LONGEST_WORD = 4000
_ID, _HALF = (1 << ID_BITS) - 1, (1 << 32) - 1
_TWO_IDS = np.uint64(_ID | _ID << 32)


class Memory(NamedTuple):
    slots: Keys
    tokens: NDArray[np.uint32]
    text: Bytes
    used: Keys
    """Whether a thread is writing; then how many slots, pooled tokens and pooled bytes are taken."""


class SharedMemory:
    """Replaces a table that is full. Threads that still use the old one come to no harm."""

    _memory: Memory
    _process: int

    def __init__(self) -> None:
        self._lock = ForkSafeLock()
        self._start_again()

    def __len__(self) -> int:
        return int(self._memory.used[_WORDS])

    def with_room(self) -> Memory:
        with self._lock:
            old = self._memory
            _, words, tokens, size = old.used.tolist()
            slots = len(old.slots) // _SLOT
            pool_is_full = min(len(old.tokens) - tokens, len(old.text) - size) < 2 * _LONGEST_WORD
            # A process may have been forked in the middle of a write.
            if pool_is_full or words >= MOST_SLOTS * 3 // 4 or self._process != os.getpid():
                self._start_again()
            elif words >= slots // 2 and slots < MOST_SLOTS:
                larger = zeros(min(_GROWTH * slots, MOST_SLOTS) * _SLOT, np.uint64)
                _move_slots(old.slots, larger)
                self._memory = old._replace(slots=larger)
            return self._memory

    def _start_again(self) -> None:
        slots = zeros(min(_FIRST_SLOTS, MOST_SLOTS) * _SLOT, np.uint64)
        pools = zeros(POOLED_TOKENS, np.uint32), zeros(POOLED_BYTES, np.uint8)
        self._memory, self._process = Memory(slots, *pools, np.zeros(4, np.uint64)), os.getpid()


@kernel
def _move_slots(old: Keys, new: Keys) -> None:
    for source in range(0, len(old), _SLOT):
        tail = read_shared(old, source + _TAIL)
        if tail != FREE:
            target = _home(new, old[source + _HEAD], tail)
            while new[target + _TAIL] != FREE:
                target = _next(new, target)
            for part in range(_SLOT):
                new[target + part] = old[source + part]


@step
def expect_batch(memory: Memory, words: Spans, first: int, keys: Keys) -> None:
    """Work out the keys of the next words, and ask for their slots together, so that the waits for memory overlap."""
    for place in range(min(BATCH, len(words.starts) - first)):
        head, tail = key_of(words.text, words.starts[np.uint64(first + place)], words.ends[np.uint64(first + place)])
        keys[np.uint64(2 * place)], keys[np.uint64(2 * place + 1)] = head, tail
        prefetch(memory.slots, _home(memory.slots, head, tail))


@step
def find(memory: Memory, words: Spans, word: int, keys: Keys) -> tuple[bool, int]:
    """Whether the word is known; and its slot, or the free one where it belongs."""
    slots, place = memory.slots, 2 * (word & (BATCH - 1))
    head, tail = keys[np.uint64(place)], keys[np.uint64(place + 1)]
    slot = _home(slots, head, tail)
    while True:
        found = read_shared(slots, slot + _TAIL)
        same_key = found == tail and slots[np.uint64(slot + _HEAD)] == head
        if same_key and (tail != HASHED or _has_text(memory, slot, words.text, words.starts[word], words.ends[word])):
            return True, slot
        if found == FREE:
            return False, slot
        slot = _next(slots, slot)


@step
def recall(memory: Memory, slot: int, tokens: Tokens, count: int) -> int:
    """Append a known word's tokens to the ``count`` that there are. Their ends too, unless that array is empty."""
    first, second = memory.slots[np.uint64(slot + _FIRST)], memory.slots[np.uint64(slot + _SECOND)]
    size = np.int64(second) >> 32 & 0xFFFF
    if size <= _INLINE and memory.slots[np.uint64(slot + _TAIL)] != HASHED:
        # Four are written whatever the word has, because a branch on its length would be mispredicted.
        _put_two(tokens, count, first)
        _put_two(tokens, count + 2, second)
    else:
        for token in range(0, size, 2):
            _put_two(tokens, count + token, eight_bytes(memory.tokens, (np.int64(first) & _HALF) + token))
    return int(count + size)


@step
def recalled_safe_sum(memory: Memory, slot: int) -> Any:
    return 2.0 * (memory.slots[np.uint64(slot + _SECOND)] >> np.uint64(48))


@step
def remember(memory: Memory, slot: int, word: Bytes, tokens: Tokens, size: int, safe_sum: float) -> None:
    """Put a word and its ``size`` tokens into a slot that was free, if there is room."""
    fits = max(len(word), size) <= _LONGEST_WORD
    for token in range(size):
        fits &= 0 <= tokens.ids[token] <= _ID
    if not fits or swap_shared(memory.used, _WRITING, np.uint64(1)):
        return
    slots, used = memory.slots, memory.used
    at, text_at = np.int64(used[_TOKENS]), np.int64(used[_BYTES])
    has_room = at + size + SLACK <= len(memory.tokens) and text_at + len(word) + 8 <= len(memory.text)
    if has_room and slots[slot + _TAIL] == FREE and np.int64(used[_WORDS]) < len(slots) // _SLOT * 3 // 4:
        head, tail = key_of(word, 0, len(word))
        for token in range(size):
            memory.tokens[at + token] = tokens.ids[token] | np.int64(tokens.ends[token]) << ID_BITS
        first, low = eight_bytes(memory.tokens, at), np.int64(memory.tokens[at + 2])
        if tail == HASHED:
            copy_bytes(word, 0, len(word), memory.text, int(text_at))
            used[_BYTES] = text_at + len(word)
        if tail == HASHED or size > _INLINE:
            first, low, used[_TOKENS] = np.uint64(at | text_at << 32), np.int64(len(word)), at + size
        slots[slot + _HEAD], slots[slot + _FIRST] = head, first
        slots[slot + _SECOND] = np.uint64(low | size << 32 | int(max(safe_sum, 0.0) / 2) << 48)
        used[_WORDS] += np.uint64(1)
        swap_shared(slots, slot + _TAIL, tail)
    swap_shared(used, _WRITING, np.uint64(0))


@step
def append(source: Tokens, size: int, tokens: Tokens, count: int) -> int:
    """Append the first ``size`` tokens of ``source``, as ``recall`` appends those of a known word."""
    for token in range(size):
        if len(tokens.ends):
            put(tokens, count + token, source.ids[token], source.ends[token])
        else:
            tokens.ids[count + token] = source.ids[token]
    return count + size


@step
def _put_two(tokens: Tokens, count: int, packed: Any) -> None:
    put_eight_bytes(tokens.ids, count, packed & _TWO_IDS)
    if len(tokens.ends):
        put_eight_bytes(tokens.ends, count, (packed & ~_TWO_IDS) >> np.uint64(ID_BITS))


@step
def _has_text(memory: Memory, slot: int, text: Bytes, start: int, end: int) -> Any:
    length, place = np.int64(memory.slots[slot + _SECOND]) & _HALF, np.int64(memory.slots[slot + _FIRST]) >> 32
    return length == end - start and same_bytes(memory.text, int(place), text, start, end)


@step
def _home(slots: Keys, head: Any, tail: Any) -> Any:
    return home(head, tail) & (len(slots) - _SLOT)


@step
def _next(slots: Keys, slot: int) -> int:
    return (slot + _SLOT) & (len(slots) - 1)
