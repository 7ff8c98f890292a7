"""The merge learner's compiled half.

The words lie end to end, and the learner looks at the *gaps* between their symbols:

- ``gaps`` has an item before every symbol and one after the last: the number of the pair of symbols around it, or
  NO_PAIR at the edge of a word. A merge closes the gap. Both ends of a run of closed gaps hold minus the run's length,
  so the next open gap on either side is one jump away.
- Equally frequent words lie together. ``bands`` holds where each such stretch of gaps ends, and its words' count.
- ``pairs`` holds each pair's symbols and count, and where its list starts in ``places``.
- ``places`` lists, for each pair, the gaps that held it when it was made, left to right. Some hold another by now.
- ``queue`` is a heap of pairs by count, with ties to the smaller symbols. A count there may be too high; it is put
  right when it comes to the top.

A merge only makes pairs that hold its new symbol. So no count rises after the merge that made the pair, a list never
grows, and a new pair is found by its other symbol in ``made``, with no hash table. Only ``follow``, which is told what
to join, keeps one.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Numbers
from tokenizer_lib.words.arrays import Flags, Rows
from tokenizer_lib.words.witnesses import Witnesses, add_witness

WALL = -1
NO_PAIR = 0
INDEX_STEP = 32

BAND = np.dtype([("end", np.int64), ("weight", np.int64)])
PAIR = np.dtype([("count", np.int64), ("first", np.int64), ("size", np.int64), ("left", np.int32), ("right", np.int32)])
QUEUED = np.dtype([("count", np.int64), ("symbols", np.int64), ("pair", np.int64)])
USED = np.dtype([(name, np.int64) for name in ("pairs", "places", "queue", "symbols")])

_AHEAD = 16  # how many places ahead a gap is fetched from memory


class State(NamedTuple):
    gaps: NDArray[np.int32]
    bands: Annotated[NDArray[Any], BAND]
    pairs: Annotated[NDArray[Any], PAIR]
    places: NDArray[np.int32]
    queue: Annotated[NDArray[Any], QUEUED]
    lengths: NDArray[np.int32]
    made: NDArray[np.int32]
    """The newest pair with symbol ``s`` on its left is ``made[2 * s]``; with it on its right, ``made[2 * s + 1]``."""
    used: Annotated[NDArray[Any], USED]
    """One record: how much of each array is in use."""
    max_length: int
    word_ends: NDArray[np.int64]
    witnesses: Witnesses
    """For each word as they are laid out, its last gap and its documents. Both are empty if any pair will do."""
    first_words: Numbers
    """The word of every ``INDEX_STEP``-th gap, which spares a search through all words."""
    gathered: NDArray[np.uint32]
    """Room for one row of witnesses."""


@kernel
def lay_out(
    state: State, symbols: NDArray[np.int32], offsets: Numbers, order: Numbers, table: NDArray[np.int32]
) -> bool:
    """Fill in the gaps of the words in this order and count the first pairs, or return False if they are too many.

    ``table`` is a hash table of pair numbers: empty, and with at least twice as many slots as ``pairs``.
    """
    pairs, used = state.pairs, state.used[0]
    used.pairs = NO_PAIR + 1
    word_start = band = 0
    for word in order:
        band = _band_of(state, word_start, band)
        weight, start, end = state.bands[band].weight, offsets[word], offsets[word + 1]
        for place in range(start + 1, end):
            left, right = np.int64(symbols[place - 1]), np.int64(symbols[place])
            if left == WALL or right == WALL or _too_long(state, left, right):
                continue
            slot = _slot(pairs, table, left, right)
            if table[slot] == NO_PAIR:
                if used.pairs == len(pairs):
                    return False
                table[slot] = _new_pair(state, left, right)
            _put_pair(state, word_start + place - start, table[slot], weight)
        word_start += end - start
    _queue_new_pairs(state, NO_PAIR + 1)
    for gap in range(len(state.gaps)):
        _list_place(state, gap)
    return True


@step
def _slot(pairs: Any, table: Any, left: Any, right: Any) -> Any:
    """Where the hash table has this pair's number, or else the empty slot for it."""
    slot = ((left * 0x9E3779B1 + right) * 0x2545F491 >> 20) & (len(table) - 1)
    while table[slot] != NO_PAIR and (pairs[table[slot]].left != left or pairs[table[slot]].right != right):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def follow(state: State, table: NDArray[np.int32], indexed: int, merges: Rows) -> tuple[int, int, int]:
    """Make these merges, and stop before one that is short of room. ``table`` has the pairs below ``indexed``.

    Returns how many were made, how many tokens they saved, and the new ``indexed``.
    """
    pairs, used, saved = state.pairs, state.used[0], 0
    for done in range(len(merges)):
        while indexed < used.pairs:
            table[_slot(pairs, table, np.int64(pairs[indexed].left), np.int64(pairs[indexed].right))] = indexed
            indexed += 1
        left, right = merges[done, 0], merges[done, 1]
        number = np.int64(table[_slot(pairs, table, left, right)])
        if number == NO_PAIR or not pairs[number].count:
            state.lengths[used.symbols] = state.lengths[left] + state.lengths[right]
            used.symbols += 1
            continue
        if not _has_room(state, pairs[number]):
            return done, saved, indexed
        merge(state, number)  # type: ignore[arg-type]
        # The merge has taken overlaps, as in "aaa", off the count, and left the joins. At 0 it leaves the queue.
        saved += pairs[number].count
        pairs[number].count = 0
    return len(merges), saved, indexed


@kernel
def pop_best(state: State) -> tuple[int, int, int, int, bool]:
    """Take the best pair off the queue: its number (or NO_PAIR), symbols and count, and if its merge has room."""
    number = _best(state)
    if number == NO_PAIR:
        return NO_PAIR, 0, 0, 0, True
    _drop_top(state)
    pair = state.pairs[number]
    return number, pair.left, pair.right, pair.count, _has_room(state, pair)


@kernel
def merge_best(state: State, least_count: int, watched: Flags, merged: Rows) -> int:
    """Fill ``merged`` with the pairs that are joined. Stop before one that needs a look, or more room."""
    for done in range(len(merged)):
        number = _best(state)
        pair = state.pairs[number]
        if number == NO_PAIR or pair.count < least_count or (pair.left < len(watched) and watched[pair.left]):
            return done
        if not _has_room(state, pair) or state.used[0].symbols == len(state.lengths):
            return done
        if not is_widespread(state, number):
            return done
        _drop_top(state)
        merged[done, 0], merged[done, 1] = pair.left, pair.right
        merge(state, number)
    return len(merged)


@kernel
def is_widespread(state: State, number: int) -> bool:
    """Whether the words that still hold the pair are in as many documents as a row of witnesses has."""
    pair, gathered = state.pairs[number], state.gathered
    for place in range(len(gathered)):
        gathered[place] = 0
    # The most frequent words lie last, and settle it soonest.
    for place in range(pair.first + pair.size - 1, pair.first - 1, -1):
        if not len(gathered) or gathered[-1]:
            break
        if state.gaps[state.places[place]] == number:
            for document in state.witnesses[_word_of(state, state.places[place])]:
                add_witness(gathered, document)
    return not len(gathered) or bool(gathered[-1])


@step
def _word_of(state: State, gap: Any) -> Any:
    word = state.first_words[gap // INDEX_STEP]
    while state.word_ends[word] <= gap:
        word += 1
    return word


@step
def _best(state: State) -> int:
    """Put the top of the queue right, and return its pair or NO_PAIR."""
    queue, used = state.queue, state.used[0]
    while used.queue:
        count = state.pairs[queue[0].pair].count
        if not count:
            _drop_top(state)
        elif count < queue[0].count:
            _sink(queue, used.queue, count, queue[0].symbols, queue[0].pair)
        else:
            return int(queue[0].pair)
    return NO_PAIR


@step
def _drop_top(state: State) -> None:
    used = state.used[0]
    used.queue -= 1
    last = state.queue[used.queue]
    _sink(state.queue, used.queue, last.count, last.symbols, last.pair)


@step
def _has_room(state: State, pair: Any) -> bool:
    used = state.used[0]
    return bool(used.pairs + 2 * min(pair.size, used.symbols + 1) <= len(state.pairs))


@kernel
def merge(state: State, number: int) -> int:
    """Join a pair wherever it stands, left to right, and return the new symbol."""
    gaps, places, used, pair = state.gaps, state.places, state.used[0], state.pairs[number]
    symbol, first_new = used.symbols, used.pairs
    used.symbols += 1
    state.lengths[symbol] = state.lengths[pair.left] + state.lengths[pair.right]

    # The pair's own list is no longer needed, so it is reused for the gap on the left of each join.
    end, joins_end, band = pair.first + pair.size, pair.first, 0
    for place in range(pair.first, min(pair.first + _AHEAD, end)):
        prefetch(gaps, places[place])
    for place in range(pair.first, end):
        prefetch(gaps, places[min(place + _AHEAD, end - 1)])
        _prefetch_neighbours(state, places[min(place + _AHEAD // 2, end - 1)])
        gap = np.int64(places[place])
        if gaps[gap] == number:
            band = _band_of(state, gap, band)
            before, after = _open_gap_before(gaps, gap), _open_gap_after(gaps, gap)
            gaps[gap] = gaps[before + 1] = gaps[after - 1] = before + 1 - after
            for side in range(2):
                _rename(state, after if side else before, side, state.bands[band].weight, first_new)
            places[joins_end] = before
            joins_end += 1

    _queue_new_pairs(state, first_new)
    after = -1
    for place in range(pair.first, joins_end):
        prefetch(gaps, places[min(place + _AHEAD, end - 1)])
        before = np.int64(places[place])
        if before != after:
            _list_place(state, before)
        after = _open_gap_after(gaps, before)
        _list_place(state, after)
    return int(symbol)


@step
def _open_gap_before(gaps: Any, gap: Any) -> Any:
    return gap - 1 + min(gaps[gap - 1], 0)


@step
def _open_gap_after(gaps: Any, gap: Any) -> Any:
    return gap + 1 - min(gaps[gap + 1], 0)


@step
def _prefetch_neighbours(state: State, gap: Any) -> None:
    if state.gaps[gap] > NO_PAIR:
        prefetch(state.pairs, state.gaps[_open_gap_before(state.gaps, np.int64(gap))])
        prefetch(state.pairs, state.gaps[_open_gap_after(state.gaps, np.int64(gap))])


@step
def _band_of(state: State, gap: Any, band: Any) -> Any:
    """Search from ``band`` on. It is mostly that one still."""
    last = band if gap < state.bands[band].end else len(state.bands) - 1
    while band < last:
        middle = (band + last) // 2
        band, last = (band, middle) if gap < state.bands[middle].end else (middle + 1, last)
    return band


@step
def _rename(state: State, gap: Any, side: Any, weight: Any, first_new: Any) -> None:
    """Move the gap before a join (side 0) or after it (side 1) to the pair that holds the newest symbol."""
    if state.gaps[gap] == NO_PAIR:
        return
    old, symbol = state.pairs[state.gaps[gap]], state.used[0].symbols - 1
    old.count -= weight
    other = np.int64(old.right if side else old.left)
    left, right = (symbol, other) if side else (other, symbol)
    if _too_long(state, left, right):
        state.gaps[gap] = NO_PAIR
        return
    if state.made[2 * other + side] < first_new:
        state.made[2 * other + side] = _new_pair(state, left, right)
    _put_pair(state, gap, state.made[2 * other + side], weight)


@step
def _too_long(state: State, left: Any, right: Any) -> Any:
    return state.lengths[left] + state.lengths[right] > state.max_length


@step
def _new_pair(state: State, left: Any, right: Any) -> Any:
    number = state.used[0].pairs
    state.used[0].pairs += 1
    pair = state.pairs[number]
    pair.left, pair.right, pair.count, pair.size = left, right, 0, 0
    return number


@step
def _put_pair(state: State, gap: Any, number: Any, weight: Any) -> None:
    state.gaps[gap] = number
    state.pairs[number].count += weight
    state.pairs[number].size += 1


@step
def _queue_new_pairs(state: State, first_new: Any) -> None:
    """Also give each an empty list, with room for the gaps that it was put in."""
    used = state.used[0]
    for number in range(first_new, used.pairs):
        pair = state.pairs[number]
        if pair.count:
            pair.first = used.places
            used.places += pair.size
            pair.size = 0
            _rise(state.queue, used.queue, pair.count, np.int64(pair.left) << 32 | pair.right, number)
            used.queue += 1


@step
def _list_place(state: State, gap: Any) -> None:
    if state.gaps[gap] != NO_PAIR:
        pair = state.pairs[state.gaps[gap]]
        state.places[pair.first + pair.size] = gap
        pair.size += 1


@step
def _rise(queue: Any, place: Any, count: Any, symbols: Any, pair: Any) -> None:
    while place and not _beats(queue[(place - 1) // 2], count, symbols):
        queue[place] = queue[(place - 1) // 2]
        place = (place - 1) // 2
    queue[place].count, queue[place].symbols, queue[place].pair = count, symbols, pair


@step
def _sink(queue: Any, size: Any, count: Any, symbols: Any, pair: Any) -> None:
    """Put an entry in the place of the top one."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _beats(queue[child + 1], queue[child].count, queue[child].symbols):
            child += 1
        if not _beats(queue[child], count, symbols):
            break
        queue[place] = queue[child]
        place = child
    queue[place].count, queue[place].symbols, queue[place].pair = count, symbols, pair


@step
def _beats(entry: Any, count: Any, symbols: Any) -> Any:
    return entry.count > count or (entry.count == count and entry.symbols < symbols)
