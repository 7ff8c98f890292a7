"""Learn merges over sequences of integers. What the integers spell is the caller's business."""

import heapq
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokenizer_lib.errors import CorpusError
from tokenizer_lib.training.merges import kernels
from tokenizer_lib.training.merges.kernels import BAND, INDEX_STEP, NO_PAIR, PAIR, QUEUED, USED, WALL, State
from tokenizer_lib.words.arrays import grown, zeros
from tokenizer_lib.words.witnesses import Witnesses

__all__ = ["WALL", "MergeLearner", "Pair"]

_MOST_SYMBOLS = 2**31 - 2  # gaps are numbered in 32 bits


class Pair(NamedTuple):
    left: int
    right: int
    count: int  # type: ignore[assignment]


class MergeLearner:
    """Offers the most frequent pair of neighbours, with ties to the smaller symbols, and joins it if asked.

    Word ``i`` is ``symbols[offsets[i]:offsets[i + 1]]`` and occurs ``counts[i]`` times. Nothing joins a WALL.
    ``lengths[s]`` is the length of symbol ``s``, and no pair longer than ``max_length`` is offered.

    >>> learner = MergeLearner([0, 1, 0, 1, 2], [0, 5], [10], [1, 1, 1], max_length=8)
    >>> learner.next_pair(), learner.merge(), learner.next_pair()
    (Pair(left=0, right=1, count=20), 3, Pair(left=3, right=2, count=10))
    """

    def __init__(
        self,
        symbols: ArrayLike,
        offsets: ArrayLike,
        counts: ArrayLike,
        lengths: ArrayLike,
        *,
        max_length: int,
        witnesses: Witnesses | None = None,
    ) -> None:
        symbols, offsets = np.ascontiguousarray(symbols, np.int32), np.ascontiguousarray(offsets, np.int64)
        counts, lengths = np.asarray(counts, np.int64), np.array(lengths, np.int32)
        _check_words(symbols, offsets, counts, len(lengths))
        order = np.argsort(counts, kind="stable")
        sizes = np.diff(offsets)[order]
        word_ends = np.zeros(0, np.int64) if witnesses is None else np.cumsum(sizes)
        self._offered, self._symbols = NO_PAIR, len(lengths)
        self._state = State(
            gaps=np.zeros(len(symbols) + 1, np.int32),
            bands=_bands(counts[order], sizes),
            pairs=np.empty(1 << 14, PAIR),
            # A gap is listed at the start, and closing it lists two.
            places=zeros(3 * len(symbols), np.int32),
            queue=np.empty(1 << 14, QUEUED),
            lengths=lengths,
            made=np.zeros(2 * len(lengths), np.int32),
            used=np.array([(0, 0, 0, len(lengths))], USED),
            max_length=int(max_length),
            word_ends=word_ends,
            witnesses=np.zeros((0, 0), np.uint32) if witnesses is None else witnesses.take(order, axis=0),
            first_words=np.searchsorted(word_ends, np.arange(0, len(symbols) + 1, INDEX_STEP), "right"),
            gathered=np.zeros(0 if witnesses is None else witnesses.shape[1], np.uint32),
        )
        while not kernels.lay_out(self._state, symbols, offsets, order, self._empty_table()):
            self._grow_pairs()

    def next_pair(self) -> Pair | None:
        """The best pair that has not been offered yet, or None when there are no more."""
        self._offered, left, right, count, has_room = kernels.pop_best(self._state)
        if not has_room:
            # Mostly enough for good, and room that is not written takes no memory.
            self._grow_pairs(at_least=max(2 * (self._symbols + 1), len(self._state.gaps) // 4))
        return None if self._offered == NO_PAIR else Pair(left, right, count)

    def offer_is_widespread(self) -> bool:
        """Whether the pair just offered stands in enough documents. Without ``witnesses``, every pair does."""
        return kernels.is_widespread(self._state, self._offered)

    def waiting(self) -> Iterator[tuple[Pair, bool]]:
        """The pairs not offered yet, best first, and whether each is widespread. It leaves the queue as it is."""
        state = self._state
        queue = state.queue[: state.used[0]["queue"]]
        # A count in the queue may be too high. So a place is opened by that count, and its pair waits by the true one.
        ahead = [(0, 0, True, 0)] if len(queue) else []
        while ahead:
            *_, is_closed, place = heapq.heappop(ahead)
            number = int(queue[place]["pair"])
            pair = Pair(*(int(state.pairs[number][name]) for name in Pair._fields))
            if not is_closed:
                yield pair, kernels.is_widespread(state, number)
                continue
            if pair.count:
                heapq.heappush(ahead, (-pair.count, int(queue[place]["symbols"]), False, place))
            for child in range(2 * place + 1, min(2 * place + 3, len(queue))):
                heapq.heappush(ahead, (-int(queue[child]["count"]), int(queue[child]["symbols"]), True, child))

    def merge(self) -> int:
        """Join the pair just offered, and return its symbol. New symbols count up from ``len(lengths)``."""
        if self._offered == NO_PAIR:
            raise ValueError("No pair is on offer. Call next_pair before each merge.")
        state = self._state
        if self._symbols == len(state.lengths):
            self._state = state._replace(
                lengths=grown(state.lengths, 2 * self._symbols), made=grown(state.made, 4 * self._symbols)
            )
        number, self._offered = self._offered, NO_PAIR
        self._symbols += 1
        return kernels.merge(self._state, number)

    def merge_best(self, most: int, least_count: int, watched: Collection[int]) -> list[list[int]]:
        """Join up to ``most`` pairs without asking, and return their symbols.

        It may stop sooner, and does before a pair that is not widespread, or whose left symbol is ``watched``.
        ``next_pair`` goes on from there.
        """
        flags = np.zeros(max(watched, default=0) + 1, np.bool_)
        flags[list(watched)] = True
        merged = np.empty((most, 2), np.int64)
        pairs: list[list[int]] = merged[: kernels.merge_best(self._state, least_count, flags, merged)].tolist()
        self._offered, self._symbols = NO_PAIR, self._symbols + len(pairs)
        return pairs

    def _empty_table(self) -> NDArray[np.int32]:
        return np.zeros(2 * len(self._state.pairs), np.int32)

    def _grow_pairs(self, at_least: int = 0) -> None:
        state = self._state
        length = 4 * len(state.pairs) + at_least
        self._state = state._replace(pairs=grown(state.pairs, length), queue=grown(state.queue, length))


def _bands(counts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[Any]:
    last_words = np.flatnonzero(np.diff(counts, append=0))
    bands = np.empty(len(last_words), BAND)
    bands["end"], bands["weight"] = np.cumsum(sizes)[last_words], counts[last_words]
    return bands


def _check_words(symbols: NDArray[Any], offsets: NDArray[Any], counts: NDArray[Any], known: int) -> None:
    """The kernels check no bounds."""
    if len(symbols) > _MOST_SYMBOLS:
        raise CorpusError(
            f"The corpus's distinct words hold {len(symbols):,} symbols, and merges can be learnt from "
            f"{_MOST_SYMBOLS:,} at most. Learn from a sample of it, or drop the rare words from its counts."
        )
    if len(offsets) != len(counts) + 1 or (np.diff(offsets, prepend=0, append=len(symbols)) < 0).any():
        raise ValueError("offsets must rise within symbols, and be one longer than counts.")
    if symbols.min(initial=0) < WALL or symbols.max(initial=WALL) >= known or counts.min(initial=1) < 1:
        raise ValueError("Every symbol must be WALL or have a length, and every count must be 1 or more.")
