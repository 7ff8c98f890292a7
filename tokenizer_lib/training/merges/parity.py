"""Give each next merge to the language that is worst off, after Foroutan et al., "Parity-Aware BPE" (2025).

Worst off is the language whose aligned lines take the most tokens. Its own most frequent pair is merged, in all
languages. Each has two learners, one for its text and one for its lines, which catch up only when they are asked.
"""

import heapq
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.training.merges import kernels
from tokenizer_lib.training.merges.kernels import NO_PAIR
from tokenizer_lib.training.merges.learner import MergeLearner, Pair
from tokenizer_lib.words.arrays import grown


class Follower(MergeLearner):
    """A learner that is told what to join, whether or not it would have picked that pair, or even has it."""

    followed = 0
    """How many merges it has made."""
    saved = 0
    """How many tokens those have saved."""
    _indexed = NO_PAIR + 1
    _table: NDArray[np.int32] = np.zeros(0, np.int32)

    def follow(self, merges: NDArray[np.int64]) -> None:
        """``merges`` has the two symbols of every merge so far, one to a row."""
        while self.followed < len(merges):
            self._make_room(symbols=self._symbols + len(merges) - self.followed)
            done, saved, self._indexed = kernels.follow(
                self._state, self._table, self._indexed, merges[self.followed :]
            )
            self.followed, self.saved, self._symbols = self.followed + done, self.saved + saved, self._symbols + done
            if self.followed < len(merges):
                self._grow_pairs(at_least=2 * (self._symbols + 1))

    def _make_room(self, symbols: int) -> None:
        state = self._state
        if symbols > len(state.lengths):
            self._state = state._replace(lengths=grown(state.lengths, 2 * symbols), made=grown(state.made, 4 * symbols))
        if len(self._table) < 2 * len(state.pairs):
            self._table = np.zeros(1 << (2 * len(state.pairs) - 1).bit_length(), np.int32)
            self._indexed = NO_PAIR + 1


class Language(NamedTuple):
    text: Follower
    lines: Follower
    tokens: int
    """Of its aligned lines, before any merge."""


class ParityLearner:
    """Offers and joins pairs as ``MergeLearner`` does. Of languages that are equally badly off, the first goes first.

    One with no pair left that occurs ``least_count`` times drops out, and the others go on.
    """

    def __init__(self, languages: Mapping[str, Language], *, symbols: int, least_count: int) -> None:
        self.ran_out: dict[str, int] = {}
        """For each language that dropped out, after how many merges."""
        self._languages, self._first_symbol, self._least_count = languages, symbols, least_count
        self._merges = np.zeros((1024, 2), np.int64)
        self._made = 0
        # Merges only save tokens, so a figure here may be too high but never too low. It is put right at the top.
        self._costliest = sorted((-one.tokens, place, name) for place, (name, one) in enumerate(languages.items()))

    def next_pair(self) -> Pair | None:
        merges = self._merges[: self._made]
        while self._costliest:
            _, place, name = self._costliest[0]
            text, lines, tokens = self._languages[name]
            if lines.followed < len(merges):
                lines.follow(merges)
                heapq.heapreplace(self._costliest, (lines.saved - tokens, place, name))
                continue
            text.follow(merges)
            if (pair := text.next_pair()) and pair.count >= self._least_count:
                self._merges[self._made] = pair.left, pair.right
                return pair
            heapq.heappop(self._costliest)
            self.ran_out[name] = self._made
        return None

    @property
    def turn(self) -> str:
        """The language whose pair was just offered."""
        return self._costliest[0][2]

    def offer_is_widespread(self) -> bool:
        return self._languages[self.turn].text.offer_is_widespread()

    def waiting(self) -> Iterator[tuple[Pair, bool]]:
        return self._languages[self.turn].text.waiting()

    def merge(self) -> int:
        self._made += 1
        if self._made == len(self._merges):
            self._merges = np.concatenate((self._merges, np.zeros_like(self._merges)))
        return self._first_symbol + self._made - 1

    def merge_best(self, most: int, least_count: int, watched: Collection[int]) -> list[list[int]]:
        """None, because the turn can pass to another language after any merge."""
        return []
