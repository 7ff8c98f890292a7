"""The compiled steps of the Unigram learner.

The distinct words lie end to end in ``symbols``, with a WALL around each; ``weights[place]`` is the count of the word
at that place. A piece is a number: first the characters, as their symbols, and then longer pieces, each after its
prefixes. No edges are stored. ``longest[place]`` is the longest piece that starts at a place, and ``shorter[piece]`` is
the longest piece that is a prefix of it, so that chain lists every piece that starts there. Both end in NONE.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, prefetch, step
from tokenizer_lib.words.witnesses import Witnesses, add_witness

WALL = NONE = -1
LONGEST_WORD = 512
"""Longer words get walls inside, which bounds the scratch space."""

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]

_TINY, _HUGE = 1e-100, 1e200
_AHEAD = 4
_NEGLIGIBLE = 1e-9  # of a word's count


class Pieces(NamedTuple):
    shorter: Ints
    lengths: Ints
    starts: Ints
    """One place where each piece occurs."""


class Groups(NamedTuple):
    """Scratch space for sorting places by the text that follows them."""

    places: Ints
    spare: Ints
    following: Ints
    """The next symbol of each of ``places``, plus one so that a wall is 0."""
    sizes: Ints
    """By symbol, as is ``seen``, which lists those whose size is not 0."""
    seen: Ints
    stack: Annotated[NDArray[np.int32], 2]
    """Rows of (first, after, length, prefix): ``places[first:after]`` all start the same text of that length."""


class Edges(NamedTuple):
    """Scratch space for one word. Its places count from its end."""

    onward: Floats
    """The summed probability of all ways to spell the rest, in a scale that shifts to stay in range."""
    totals: Floats
    flow: Floats
    firsts: Ints
    pieces: Ints
    shares: Floats


@kernel
def find_seeds(
    symbols: Ints,
    weights: NDArray[np.float32],
    limits: tuple[int, int, float],
    groups: Groups,
    seeds: Pieces,
    counts: Floats,
    longest: Ints,
) -> int:
    """Add every frequent substring that cannot grow at either end without losing an occurrence. Return how many.

    ``limits`` is (the number of characters, the longest piece, the least count).
    """
    found, most_length, least_count = limits
    waiting = _split(symbols, groups, 0, len(groups.places), 0, NONE, 0)
    while waiting:
        waiting -= 1
        first, after = groups.stack[waiting, 0], groups.stack[waiting, 1]
        length, prefix = groups.stack[waiting, 2], groups.stack[waiting, 3]
        start = groups.places[first]
        count, grows_left = _weigh(symbols, weights, groups.places, first, after)
        piece = symbols[start] if length == 1 else prefix
        if count >= least_count:
            shared = _shared_length(symbols, groups.places, first, after, length, most_length)
            if shared > 1 and (shared == most_length or not grows_left):
                seeds.shorter[found], seeds.lengths[found], seeds.starts[found] = piece, shared, start
                counts[found] = count
                piece = found
                found += 1
            if shared < most_length and after - first > 1:
                for index in range(first, after):
                    longest[groups.places[index]] = piece
                waiting = _split(symbols, groups, first, after, shared, piece, waiting)
                continue
        for index in range(first, after):
            longest[groups.places[index]] = piece
    return found


@step
def _weigh(symbols: Ints, weights: Any, places: Ints, first: int, after: int) -> tuple[float, bool]:
    """A group's count, and whether the same character comes before every one of its places."""
    before = symbols[places[first] - 1]
    count, same = 0.0, before != WALL
    for index in range(first, after):
        count += weights[places[index]]
        same = same and symbols[places[index] - 1] == before
    return count, same


@step
def _shared_length(symbols: Ints, places: Ints, first: int, after: int, length: int, most_length: int) -> int:
    while length < most_length and symbols[places[first] + length] != WALL:
        for index in range(first + 1, after):
            if symbols[places[index] + length] != symbols[places[first] + length]:
                return length
        length += 1
    return length


@step
def _split(symbols: Ints, groups: Groups, first: int, after: int, length: int, prefix: int, waiting: int) -> int:
    """Counting-sort a group by its next symbol, and put each part that goes on onto the stack."""
    places, sizes, following, kinds = groups.places, groups.sizes, groups.following, 0
    for index in range(first, after):
        symbol = following[index] = symbols[places[index] + length] + 1
        groups.spare[index] = places[index]
        if sizes[symbol] == 0:
            groups.seen[kinds] = symbol
            kinds += 1
        sizes[symbol] += 1
    cursor = first
    for kind in range(kinds):
        symbol = groups.seen[kind]
        end = cursor + sizes[symbol]
        if symbol:
            groups.stack[waiting, 0], groups.stack[waiting, 1] = cursor, end
            groups.stack[waiting, 2], groups.stack[waiting, 3] = length + 1, prefix
            waiting += 1
        sizes[symbol], cursor = cursor, end
    for index in range(first, after):
        places[sizes[following[index]]] = groups.spare[index]
        sizes[following[index]] += 1
    for kind in range(kinds):
        sizes[groups.seen[kind]] = 0
    return waiting


@kernel
def gather_witnesses(longest: Ints, word_at: Ints, shorter: Ints, of_words: Witnesses, of_pieces: Witnesses) -> None:
    """A piece occurs where it is the longest, and wherever a piece that starts with it does."""
    for place in range(len(longest)):
        if longest[place] != NONE and not of_pieces[longest[place], -1]:
            for document in of_words[word_at[place]]:
                add_witness(of_pieces[longest[place]], document)
    for piece in range(len(shorter) - 1, -1, -1):
        if shorter[piece] != NONE:
            for document in of_pieces[piece]:
                add_witness(of_pieces[shorter[piece]], document)


@kernel
def renumber(shorter: Ints, kept: NDArray[np.bool_], numbers: Ints) -> None:
    """Give each piece its number among the kept ones, or else that of its longest kept prefix."""
    count = 0
    for piece in range(len(kept)):
        numbers[piece] = count if kept[piece] else numbers[shorter[piece]]
        count += kept[piece]


@kernel
def add_expected_counts(
    longest: Ints, weights: NDArray[np.float32], pieces: Pieces, chances: Floats, edges: Edges, counts: Floats
) -> None:
    """How often each piece is used, over all ways to spell each word. ``longest`` starts and ends at a wall."""
    end = len(longest) - 1
    while end > 0:
        length = _sum_backwards(longest, end, pieces, chances, edges)
        _pour_forwards(length, weights[end - 1], pieces.lengths, edges, counts)
        end -= length + 1


@step
def _sum_backwards(longest: Ints, end: int, pieces: Pieces, chances: Floats, edges: Edges) -> int:
    """List the edges of the word before ``end``, each with its share of its place's total. Return the word's length."""
    onward, used, left = edges.onward, 0, 1
    onward[0] = 1.0
    reach = len(edges.pieces) // LONGEST_WORD  # the length of the longest piece
    while longest[end - left] != NONE:
        piece, total = longest[end - left], 0.0
        _prefetch_piece(longest[max(end - left - _AHEAD, 0)], pieces, chances)
        edges.firsts[left] = used
        while piece != NONE:
            share = chances[piece] * onward[left - pieces.lengths[piece]]
            edges.pieces[used], edges.shares[used] = piece, share
            total += share
            used += 1
            piece = pieces.shorter[piece]
        onward[left] = edges.totals[left] = total
        edges.flow[left] = 0.0
        if total < _TINY:
            for place in range(max(left - reach, 0), left + 1):
                onward[place] = min(onward[place] / total, _HUGE)
        left += 1
    edges.firsts[left] = used
    return left - 1


@step
def _prefetch_piece(piece: int, pieces: Pieces, values: Floats) -> None:
    """While there are many pieces, waiting for memory takes longer than all else."""
    prefetch(pieces.shorter, piece)
    prefetch(pieces.lengths, piece)
    prefetch(values, piece)


@step
def _pour_forwards(length: int, weight: float, lengths: Ints, edges: Edges, counts: Floats) -> None:
    """The word's count flows in at its start, and divides at each place by the shares of the edges."""
    edges.flow[length] = weight
    for left in range(length, 0, -1):
        if edges.flow[left] > _NEGLIGIBLE * weight:
            scale = edges.flow[left] / edges.totals[left]
            for edge in range(edges.firsts[left], edges.firsts[left + 1]):
                piece, flow = edges.pieces[edge], edges.shares[edge] * scale
                counts[piece] += flow
                edges.flow[left - lengths[piece]] += flow


@kernel
def score_next_best(longest: Ints, pieces: Pieces, scores: Floats, first: int, best: Floats, found: Floats) -> None:
    """For the pieces from ``first`` on, the score of the best way to spell it without itself."""
    for whole in range(first, first + len(found)):
        length = pieces.lengths[whole]
        if length == 1:
            continue
        prefetch(longest, pieces.starts[min(whole + _AHEAD, len(scores) - 1)])
        for place in range(pieces.starts[whole], pieces.starts[whole] + length):
            _prefetch_piece(longest[place], pieces, scores)
        best[0] = 0.0
        for left in range(1, length + 1):
            piece, top = longest[pieces.starts[whole] + length - left], -np.inf
            while piece != NONE:
                if pieces.lengths[piece] <= left and piece != whole:
                    top = max(top, scores[piece] + best[left - pieces.lengths[piece]])
                piece = pieces.shorter[piece]
            best[left] = top
        found[whole - first] = best[length]
