"""Every way to spell the distinct words with a set of pieces. ``kernels`` explains the layout."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib import settings
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.kernels.raw_bytes import Numbers
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.recipe.pipeline import SPACE_MARK
from tokenizer_lib.tokenizer.long_entries import MOST_CHARACTERS, is_long
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.unigram import kernels
from tokenizer_lib.training.unigram.kernels import LONGEST_WORD, NONE, WALL, Floats, Ints, Pieces

# Sums are taken shard by shard, and the shards follow from the text alone, so any number of cores gives the same sums.
_SHARD_SYMBOLS = 100_000
_MOST_SHARDS = 8
_PART_PIECES = 10_000


@dataclass(frozen=True)
class Lattice:
    alphabet: tuple[str, ...]
    symbols: Ints
    weights: NDArray[np.float32]
    longest: Ints
    pieces: Pieces
    seeds: Ints
    """The number that each piece had among the seeds."""

    def __len__(self) -> int:
        return len(self.seeds)

    def keeping(self, kept: NDArray[np.bool_]) -> "Lattice":
        """The lattice of some of the pieces. The characters must be among them."""
        numbers = np.full(len(self) + 1, NONE, np.int32)  # the last one takes NONE to NONE
        kernels.renumber(self.pieces.shorter, kept, numbers)
        shorter, lengths, starts = (column[kept] for column in self.pieces)
        pieces = Pieces(numbers[shorter], lengths, starts)
        return replace(self, longest=numbers.take(self.longest), pieces=pieces, seeds=self.seeds[kept])

    def expected_counts(self, chances: Floats) -> Floats:
        most_edges = LONGEST_WORD * int(self.pieces.lengths.max())

        def count(shard: slice) -> Floats:
            counts, by_place = np.zeros(len(self)), np.zeros((3, LONGEST_WORD + 2))
            firsts, pieces = np.empty(LONGEST_WORD + 2, np.int32), np.empty(most_edges, np.int32)
            edges = kernels.Edges(by_place[0], by_place[1], by_place[2], firsts, pieces, np.empty(most_edges))
            kernels.add_expected_counts(self.longest[shard], self.weights[shard], self.pieces, chances, edges, counts)
            return counts

        return sum(_on_all_cores(count, self._shards()), np.zeros(len(self)))

    def next_best(self, scores: Floats) -> Floats:
        """The score of each piece's best split. A character has none."""
        found = np.full(len(self), -np.inf)

        def score(part: slice) -> Floats:
            best = np.empty(LONGEST_WORD + 1)
            kernels.score_next_best(self.longest, self.pieces, scores, part.start, best, found[part])
            return found[part]

        parts = [slice(first, first + _PART_PIECES) for first in range(0, len(self), _PART_PIECES)]
        return np.concatenate(_on_all_cores(score, parts))

    def spelt(self, pieces: NDArray[np.intp]) -> list[str]:
        """The text of pieces that are longer than a character."""
        lengths = self.pieces.lengths[pieces]
        ends = np.cumsum(lengths)
        places = np.repeat(self.pieces.starts[pieces] - (ends - lengths), lengths) + np.arange(lengths.sum())
        text = _code_points(self.alphabet)[self.symbols[places]].tobytes().decode("utf-32-le")
        return [text[start:end] for start, end in pairwise([0, *ends.tolist()])]

    def _shards(self) -> list[slice]:
        last = len(self.symbols) - 1
        shards = min(1 + last // _SHARD_SYMBOLS, _MOST_SHARDS)
        near = [last * shard // shards for shard in range(shards + 1)]
        walls = [place + int(np.argmax(self.symbols[place : place + LONGEST_WORD + 1] == WALL)) for place in near]
        return [slice(start, end + 1) for start, end in pairwise(walls)]


def seeded(counts: WordCounts, alphabet: Sequence[str], recipe: Recipe) -> tuple[Lattice, Floats]:
    """The lattice of the characters and the seeds, and how often each seed occurs."""
    most_length, least_count = recipe.max_token_length, max(recipe.min_frequency, 2)
    symbols, word_at = _walled(counts, alphabet)
    weights = _by_place(counts.counts, word_at)
    places = np.flatnonzero(symbols != WALL).astype(np.int32)
    characters = len(alphabet)
    most = characters + 2 * len(places)  # the size of a suffix tree; pages that stay untouched cost nothing
    pieces, occurrences = Pieces(*np.empty((3, most), np.int32)), np.empty(most)
    pieces.shorter[:characters], pieces.lengths[:characters], pieces.starts[:characters] = NONE, 1, 0
    occurrences[:characters] = np.bincount(symbols + 1, weights, characters + 1)[1:]
    by_symbol = np.zeros((2, characters + 1), np.int32)
    stack = np.empty((min(characters * most_length, len(places)) + 1, 4), np.int32)
    groups = kernels.Groups(places, np.empty_like(places), np.empty_like(places), by_symbol[0], by_symbol[1], stack)
    longest = np.full(len(symbols), NONE, np.int32)
    limits = (characters, most_length, float(least_count))
    found = kernels.find_seeds(symbols, weights, limits, groups, pieces, occurrences, longest)
    pieces = Pieces(*(column[:found] for column in pieces))
    seeds = np.arange(found, dtype=np.int32)
    lattice, occurrences = Lattice(tuple(alphabet), symbols, weights, longest, pieces, seeds), occurrences[:found]
    kept = np.ones(found, np.bool_)
    if counts.unweighted is not None:
        kept &= _repeated(lattice, _by_place(counts.unweighted, word_at))
    if (witnesses := counts.witnesses_for(recipe.documents_for_words)) is not None:
        of_seeds = np.zeros((found, witnesses.shape[1]), np.uint32)
        kernels.gather_witnesses(longest, word_at, pieces.shorter, np.ascontiguousarray(witnesses), of_seeds)
        kept &= (of_seeds[:, -1] > 0) | ~_are_long(lattice)
    if kept.all():
        return lattice, occurrences
    return replace(lattice.keeping(kept), seeds=seeds[: np.count_nonzero(kept)]), occurrences[kept]


def _are_long(lattice: Lattice) -> NDArray[np.bool_]:
    """``is_long`` for every piece at once."""
    starts, lengths = lattice.pieces.starts, lattice.pieces.lengths
    is_space = np.array([character in (" ", SPACE_MARK) for character in lattice.alphabet] + [False])
    is_dense = np.array([is_long(f"a{character}".encode()) for character in lattice.alphabet] + [False])
    dense_before = np.append(0, np.cumsum(is_dense[lattice.symbols], dtype=np.int32))
    most = np.where(dense_before[starts + lengths] > dense_before[starts], 1, MOST_CHARACTERS)
    long: NDArray[np.bool_] = lengths - is_space[lattice.symbols[starts]] > most
    return long


def _repeated(lattice: Lattice, unweighted: NDArray[np.float32]) -> NDArray[np.bool_]:
    """All but the seeds that the text has once. Weights make those look frequent, yet new text has none.

    A seed that is the prefix of another occurs in two places. Any other is the longest wherever it occurs.
    """
    repeated: NDArray[np.bool_] = np.bincount(lattice.longest + 1, unweighted, len(lattice) + 1)[1:] >= 2
    repeated[lattice.pieces.shorter[lattice.pieces.shorter != NONE]] = True
    repeated[: len(lattice.alphabet)] = True
    return repeated


def _walled(counts: WordCounts, alphabet: Sequence[str]) -> tuple[Ints, Ints]:
    """The symbols, and the word at each place. Walls go around words, into long ones, and for missing characters."""
    codes, offsets = counts.characters()
    if len(codes) + len(offsets) > 2**30:
        raise CorpusError("Unigram cannot hold over a billion characters of distinct words. Train on a sample.")
    symbol_of = np.full(0x110000, WALL, np.int32)
    symbol_of[_code_points(alphabet)] = np.arange(len(alphabet))
    long_words = np.flatnonzero(np.diff(offsets) > LONGEST_WORD)
    inner = [np.arange(offsets[word] + LONGEST_WORD, offsets[word + 1], LONGEST_WORD) for word in long_words]
    walls = np.sort(np.concatenate([offsets, *inner]))
    symbols = np.insert(symbol_of[codes], walls, WALL)
    words = np.searchsorted(offsets, walls, "right").astype(np.int32) - 1
    return symbols, np.repeat(words, np.append(np.diff(walls) + 1, 1))


def _by_place(counts: Numbers, word_at: Ints) -> NDArray[np.float32]:
    """The last wall belongs to no word."""
    return np.append(counts, 0).astype(np.float32)[word_at]


def _on_all_cores(work: Callable[[slice], Floats], parts: list[slice]) -> list[Floats]:
    if len(parts) == 1:
        return [work(parts[0])]
    with ThreadPoolExecutor(settings.current().cores, "unigram") as pool:
        return list(pool.map(work, parts))


def _code_points(alphabet: Sequence[str]) -> Ints:
    return np.array([ord(character) for character in alphabet], np.int32)
