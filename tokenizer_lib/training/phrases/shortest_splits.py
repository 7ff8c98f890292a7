"""What each candidate piece is worth to the shortest splits of the stretches.

``longest[place]`` is the longest candidate that starts at a byte of the stretches, and ``shorter[piece]`` the longest
one that a piece starts with. So the candidates at a place are a chain, which ends in a single byte.

For one stretch, ``before[i]`` is the fewest tokens that spell its first ``i`` bytes and ``after[i]`` the fewest for the
rest. The shortest split that uses a piece from ``i`` to ``j`` then has ``before[i] + 1 + after[j]`` tokens.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, prefetch, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.arrays import Flags
from tokenizer_lib.words.table import Spans
from tokenizer_lib.words.trie import NONE, ROOT, longest_match

NEAR = 8

_NEAR_SPARE = 2  # few places have more
_NEVER = 1 << 30
_AHEAD = 16
_CHOSEN, _SPARE = 0, 1
_PLACE_BITS = 14
_LAST_PLACE = (1 << _PLACE_BITS) - 1
_NO_SPLIT = _NEVER << _PLACE_BITS
_LONGEST_NEAR = 255


class Chains(NamedTuple):
    shorter: NDArray[np.int32]
    lengths: NDArray[np.int32]
    chosen: Flags
    near: Annotated[NDArray[np.uint8], 3]
    """For each piece, the lengths of the chosen pieces in its chain, and of the spare ones, each followed by zeros.

    Trying all of them takes no branch, whereas the end of a chain is mispredicted. If the last is not 0, they did not
    fit, and the chain must be walked.
    """


class Matches(NamedTuple):
    longest: NDArray[np.int32]
    offsets: Numbers
    counts: Numbers


class Worth(NamedTuple):
    """For each candidate."""

    tokens: Numbers
    """How many more the text would need without a chosen piece, or how many fewer with another."""
    places: Numbers
    """In how many places of the distinct stretches it makes a difference."""


class Room(NamedTuple):
    """For one stretch, an item a byte."""

    before: Numbers
    after: Numbers
    """Shifted up, over ``_LAST_PLACE`` less the place. So of equal counts, the furthest is the least."""
    first_end: Numbers
    """Of the first piece of a shortest split of the rest."""
    after_spare: Numbers
    """The fewest tokens after any spare piece that starts here, or 0 if their lengths did not fit in ``near``."""


@kernel
def find_longest(trie: Numbers, text: Bytes, offsets: Numbers, longest: NDArray[np.int32]) -> None:
    for stretch in range(len(offsets) - 1):
        up_to_its_end = text[: offsets[stretch + 1]]
        for place in range(offsets[stretch], offsets[stretch + 1]):
            longest[place] = longest_match(trie, ROOT, up_to_its_end, place)[0]


@kernel
def find_shorter(trie: Numbers, pieces: Spans, shorter: NDArray[np.int32]) -> None:
    for piece in range(len(shorter)):
        shorter[piece] = longest_match(trie, ROOT, pieces.text[: pieces.ends[piece] - 1], pieces.starts[piece])[0]


@kernel
def note_lengths(chains: Chains) -> None:
    for longest in range(len(chains.chosen)):
        piece, chosen, spare = np.int64(longest), 0, 0
        while piece != NONE:
            kind, place = (_CHOSEN, chosen) if chains.chosen[piece] else (_SPARE, spare)
            length = chains.lengths[piece]
            place = min(place, NEAR - 1) if length <= _LONGEST_NEAR else NEAR - 1
            chains.near[longest, kind, place] = min(length, _LONGEST_NEAR)
            chosen, spare, piece = chosen + (kind == _CHOSEN), spare + (kind == _SPARE), np.int64(chains.shorter[piece])


@kernel
def weigh(matches: Matches, chains: Chains, room: Room, worth: Worth) -> None:
    """Add these stretches' part to ``worth``. That of a single byte means nothing, since no split does without."""
    for stretch in range(len(matches.counts)):
        longest = matches.longest[matches.offsets[stretch] : matches.offsets[stretch + 1]]
        for place in range(min(len(longest), _AHEAD)):
            prefetch(chains.near, 2 * NEAR * longest[len(longest) - 1 - place])
        _split_backwards(longest, chains, room)
        _try_every_piece(longest, chains, room, worth, matches.counts[stretch])


@step
def _split_backwards(longest: Any, chains: Chains, room: Room) -> None:
    size = len(longest)
    room.after[size], room.before[size] = _LAST_PLACE - size, _NEVER
    for place in range(size - 1, -1, -1):
        prefetch(chains.near, 2 * NEAR * longest[np.uint64(max(place - _AHEAD, 0))])
        here, piece = np.uint64(place), np.int64(longest[np.uint64(place)])
        near = chains.near[np.uint64(piece)]
        room.after[here] = best = spare = _NO_SPLIT
        for one in range(NEAR - 1):
            best = min(best, room.after[here + near[_CHOSEN, one]])
        for one in range(_NEAR_SPARE):
            spare = min(spare, room.after[here + near[_SPARE, one]])
        while near[_CHOSEN, NEAR - 1] and piece != NONE:
            if chains.chosen[piece]:
                best = min(best, room.after[place + chains.lengths[piece]])
            piece = np.int64(chains.shorter[piece])
        room.after[here] = ((best >> _PLACE_BITS) + 1) << _PLACE_BITS | _LAST_PLACE - place
        room.first_end[here], room.before[here] = _LAST_PLACE - (best & _LAST_PLACE), _NEVER
        room.after_spare[here] = 0 if near[_SPARE, _NEAR_SPARE] | near[_SPARE, NEAR - 1] else spare >> _PLACE_BITS


@step
def _try_every_piece(longest: Any, chains: Chains, room: Room, worth: Worth, count: int) -> None:
    """A split without some token has another piece over that token's first byte."""
    before, after = room.before, room.after
    before[0], fewest, cut, reach = 0, after[0] >> _PLACE_BITS, 0, 0
    while cut < len(longest):
        start, cut = cut, room.first_end[np.uint64(cut)]
        prefetch(chains.lengths, longest[np.uint64(start)])
        prefetch(worth.tokens, longest[np.uint64(start)])
        prefetch(worth.places, longest[np.uint64(start)])
        reach = max(reach, _try_pieces_at(start, cut - start, longest, chains, room, worth, count))
        # So far ``before`` holds, past this place, exactly the other pieces that lie over it.
        detour = _NEVER
        for later in range(start + 1, reach + 1):
            detour = min(detour, before[np.uint64(later)] + (after[np.uint64(later)] >> _PLACE_BITS))
        before[np.uint64(cut)], reach = min(before[np.uint64(cut)], before[np.uint64(start)] + 1), max(reach, cut)
        for place in range(start + 1, cut):
            reach = max(reach, _try_pieces_at(place, 0, longest, chains, room, worth, count))
        if detour > fewest:
            taken = longest[np.uint64(start)]
            while chains.lengths[np.uint64(taken)] > cut - start:
                taken = chains.shorter[np.uint64(taken)]
            _credit(worth, taken, min(detour - fewest, len(longest)), count)


@step
def _try_pieces_at(place: int, barred: int, longest: Any, chains: Chains, room: Room, worth: Worth, count: int) -> int:
    """Credit the spare ones, and go on with each chosen one whose length is not ``barred``. Return their reach."""
    here, piece, before = np.uint64(place), np.int64(longest[np.uint64(place)]), room.before
    near, tokens, fewest = chains.near[np.uint64(piece)], before[here] + 1, room.after[0] >> _PLACE_BITS
    if not near[_CHOSEN, NEAR - 1] and tokens + room.after_spare[here] >= fewest:
        for one in range(NEAR - 1):
            length = np.int64(near[_CHOSEN, one])
            end = np.uint64(place + length if length != barred else place)
            before[end] = min(before[end], tokens)
        return place + int(near[_CHOSEN, 0])
    reach = 0
    while piece != NONE:
        end = place + chains.lengths[np.uint64(piece)]
        if not chains.chosen[np.uint64(piece)]:
            _credit(worth, piece, fewest - tokens - (room.after[np.uint64(end)] >> _PLACE_BITS), count)
        elif end != place + barred:
            before[np.uint64(end)], reach = min(before[np.uint64(end)], tokens), max(reach, end)
        piece = np.int64(chains.shorter[np.uint64(piece)])
    return reach


@step
def _credit(worth: Worth, piece: Any, tokens: Any, count: int) -> None:
    if tokens > 0:
        worth.tokens[np.uint64(piece)] += tokens * count
        worth.places[np.uint64(piece)] += 1
