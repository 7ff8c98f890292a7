"""The rounds of the Unigram learner.

The vocabulary shrinks through the same round sizes whatever size was asked for, and leaves that path only for its last
step. So one run passes every smaller round size, and any size is one step from a rung that the run kept.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.checks import LARGEST_VOCABULARY
from tokenizer_lib.training.alphabet import choose_alphabet, is_reserved
from tokenizer_lib.training.assembly import Scored, reserved_pieces, spelling_characters
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.unigram.kernels import Floats, Ints
from tokenizer_lib.training.unigram.lattice import Lattice, seeded

MOST_SEEDS = 1_000_000
ROUND_SIZES = tuple(size * 2**power for power in range(14) for size in (125, 156, 197))
"""Three to each doubling, among them 1,000, 2,000, 4,000 and so on."""
KEPT_SHARE = 0.75
"""No round keeps less of the learnt pieces, since pieces that stand in for each other would go together."""
LEAST_COUNT = 0.5
"""Keeps a piece that the corpus hardly uses within reach, since new text may need it."""
TOKEN_PRIOR = 0.01
"""Each token of a split costs this factor beside its probability, which steers the counts to short splits."""
TOKEN_COST = 100.0
"""What a further token weighs in pruning, in nats: so much that likelihood mostly breaks ties."""

_STAGE = "Pruning pieces"


class Rung(NamedTuple):
    """The vocabulary at one size, without its lattice."""

    seeds: Ints
    counts: Floats
    scores: Floats
    longer: str
    lengths: Ints
    """``longer`` is the text of the pieces past the characters, end to end."""


class _Round(NamedTuple):
    lattice: Lattice
    counts: Floats


@dataclass
class UnigramLearner:
    """Learns when it is first asked for a size, and keeps the rungs that it passes. The recipe's size plays no part."""

    counts: WordCounts
    recipe: Recipe
    _rungs: dict[int, Rung] = field(default_factory=dict)

    def __post_init__(self) -> None:
        alphabet = choose_alphabet(self.counts, replace(self.recipe, vocab_size=LARGEST_VOCABULARY))
        self._frequencies = dict(zip(alphabet.characters, alphabet.frequencies, strict=True))
        self._characters = tuple(self._ranked_characters(LARGEST_VOCABULARY))
        self.base_size = len(alphabet.reserved) + len(self._characters)
        """The size at which every character has an entry and nothing longer does."""

    def pieces_at(self, size: int, progress: Progress = silent) -> Scored:
        """The entries after the reserved ones, with their log probabilities, best first."""
        if size <= self.base_size:
            pieces = self._ranked_characters(size)[: size - len(reserved_pieces(self.recipe))]
            scores = np.log(_chances(np.array([self._frequencies.get(piece, 0) for piece in pieces], np.float64)))
        else:
            self.reach([size], progress)
            rung = self._rungs[size]
            ends = np.cumsum(rung.lengths).tolist()
            pieces = [*self._characters, *map(rung.longer.__getitem__, map(slice, [0, *ends], ends))]
            scores = rung.scores
        # Rounded, so that the last bit of a logarithm, which differs between processors, does not reach the file.
        return sorted(zip(pieces, np.round(scores, 6).tolist(), strict=True), key=lambda entry: (-entry[1], entry[0]))

    def reach(self, sizes: Iterable[int], progress: Progress = silent) -> None:
        """Prune down through all of ``sizes``, from the nearest rung above them if there is one."""
        wanted = {size for size in sizes if size > self.base_size} - self._rungs.keys()
        if not wanted:
            return
        progress(Step("Finding repeated pieces"))
        above = min((size for size in self._rungs if size > max(wanted) and size in ROUND_SIZES), default=math.inf)
        state = self._seeds() if above == math.inf else self._resumed(self._rungs[int(above)])
        stops = sorted(wanted.union(size for size in ROUND_SIZES if min(wanted) < size < above), reverse=True)
        rounds = [stop for stop in stops if stop < self._size(state)]
        for stop in stops:
            if stop in rounds:
                progress(Step(_STAGE, rounds.index(stop), len(rounds), "rounds"))
            pruned = self._pruned(state, stop)
            if stop in ROUND_SIZES:
                state = pruned
            if stop <= max(wanted) / KEPT_SHARE:  # rungs far above are not worth their memory
                self._rungs[stop] = _rung(pruned)
        progress(Step(_STAGE, len(rounds), len(rounds), "rounds"))

    def _ranked_characters(self, size: int) -> list[str]:
        corpus = list(self._frequencies)
        return list(dict.fromkeys([*corpus[:1], *spelling_characters(self.recipe, size), *corpus]))

    def _size(self, state: _Round) -> int:
        return self.base_size + len(state.lattice) - len(self._characters)

    def _seeds(self) -> _Round:
        lattice, occurrences = seeded(self.counts, self._characters, self.recipe)
        covered = occurrences * lattice.pieces.lengths
        covered[list(self._reserved_seeds(lattice))] = 0
        kept = self._best(covered, MOST_SEEDS)
        return _estimated(lattice.keeping(kept), covered[kept])

    def _reserved_seeds(self, lattice: Lattice) -> Iterator[int]:
        openings = {(piece[0], len(piece)) for piece in (*self.recipe.added_tokens, "<0x00>")}
        first_symbols = lattice.symbols[lattice.pieces.starts]
        for character, length in openings:
            if character in self._characters:
                alike = (first_symbols == self._characters.index(character)) & (lattice.pieces.lengths == length)
                seeds = np.flatnonzero(alike)
                texts = zip(seeds.tolist(), lattice.spelt(seeds), strict=True)
                yield from (seed for seed, text in texts if is_reserved(text, self.recipe))

    def _resumed(self, rung: Rung) -> _Round:
        lattice, _ = seeded(self.counts, self._characters, self.recipe)
        kept = np.zeros(len(lattice), bool)
        kept[rung.seeds] = True
        return _Round(lattice.keeping(kept), rung.counts)

    def _pruned(self, state: _Round, size: int) -> _Round:
        while (learnt := self._size(state) - self.base_size) > size - self.base_size:
            kept = self._best(_losses(state), max(size - self.base_size, int(KEPT_SHARE * learnt)))
            state = _estimated(state.lattice.keeping(kept), state.counts[kept])
        return state

    def _best(self, worth: Floats, most: int) -> NDArray[np.bool_]:
        """The characters, and at most so many other pieces that are worth anything. Ties go to the earlier piece."""
        longer = worth[len(self._characters) :]
        kept = longer > 0
        if np.count_nonzero(kept) > most:
            bar = np.partition(longer, -most)[-most]
            kept = longer > bar
            kept[np.flatnonzero(longer == bar)[: most - np.count_nonzero(kept)]] = True
        return np.concatenate([np.ones(len(self._characters), bool), kept])


def _chances(counts: Floats) -> Floats:
    floored = np.maximum(counts, LEAST_COUNT)
    chances: Floats = floored / floored.sum()
    return chances


def _estimated(lattice: Lattice, counts: Floats) -> _Round:
    """One step of expectation maximisation. A second one each round makes held-out text no shorter."""
    return _Round(lattice, lattice.expected_counts(TOKEN_PRIOR * _chances(counts)))


def _losses(state: _Round) -> Floats:
    """What the corpus loses without each piece: its count times its lead over its best split."""
    scores = np.log(_chances(state.counts)) - TOKEN_COST
    losses: Floats = np.maximum(state.counts, LEAST_COUNT) * (scores - state.lattice.next_best(scores))
    return losses


def _rung(state: _Round) -> Rung:
    lattice, lengths = state.lattice, state.lattice.pieces.lengths
    scores = np.log(_chances(state.counts))
    # No text would encode to a piece that scores under its own split, so it is lifted just above. The margin grows
    # faster than the length, which keeps it ahead of a split whose parts were lifted too.
    scores = np.maximum(scores, lattice.next_best(scores) + 1e-5 * lengths**2)
    longer = np.arange(len(lattice.alphabet), len(lattice))
    return Rung(lattice.seeds, state.counts, scores, "".join(lattice.spelt(longer)), lengths[longer])
