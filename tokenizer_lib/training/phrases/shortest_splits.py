"""What each candidate piece is worth to the shortest splits of the stretches.

``longest[place]`` is the longest candidate that starts at a byte of the stretches, and ``shorter[piece]`` the longest
one that a piece starts with. So the candidates at a place are a chain, which ends in a single byte.

For one stretch, ``before[i]`` is the fewest tokens that spell its first ``i`` bytes and ``after[i]`` the fewest for the
rest. The shortest split that uses a piece from ``i`` to ``j`` then has ``before[i] + 1 + after[j]`` tokens.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.words.arrays import Flags, Rows
from tokenizer_lib.words.compiled import kernel, prefetch, step
from tokenizer_lib.words.table import Bytes, Numbers, Spans
from tokenizer_lib.words.trie import NONE, ROOT, longest_match

_NEVER = 1 << 30
_AHEAD = 8
_CHOSEN, _SPARE = 0, 1
_LENGTH_BITS, _PIECE_BITS = 14, 24
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1

Links = Rows
"""Row ``piece + 1`` has the longest chosen piece, and the longest spare one, that ``piece`` is or starts with.

Each is one number: that piece, the row of the next shorter one, and its length. Row 0 is zeros, and ends a chain.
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
    taken: Numbers
    """The length of the first piece of a shortest split of the rest."""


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
def link(shorter: NDArray[np.int32], lengths: NDArray[np.int32], chosen: Flags, links: Links) -> None:
    """A piece's prefixes need not come before it, so each chain is walked."""
    for piece in range(len(chosen)):
        first_chosen, first_spare = np.int64(piece), np.int64(piece)
        while not chosen[first_chosen]:
            first_chosen = shorter[first_chosen]
        while first_spare != NONE and chosen[first_spare]:
            first_spare = shorter[first_spare]
        links[piece + 1, _CHOSEN] = _packed(first_chosen, lengths[first_chosen], shorter[first_chosen])
        links[piece + 1, _SPARE] = 0
        if first_spare != NONE:
            links[piece + 1, _SPARE] = _packed(first_spare, lengths[first_spare], shorter[first_spare])


@kernel
def weigh(matches: Matches, links: Links, room: Room, worth: Worth) -> None:
    """Add these stretches' part to ``worth``. That of a single byte means nothing, since no split does without."""
    for stretch in range(len(matches.counts)):
        longest = matches.longest[matches.offsets[stretch] : matches.offsets[stretch + 1]]
        _split_backwards(longest, links, room)
        _try_every_piece(longest, links, room, worth, matches.counts[stretch])


@step
def _split_backwards(longest: Any, links: Links, room: Room) -> None:
    size = len(longest)
    room.after[size], room.before[size] = 0, _NEVER
    for place in range(size - 1, -1, -1):
        prefetch(links, 2 * longest[np.uint64(max(place - _AHEAD, 0))] + 2)
        # Of the splits with the fewest tokens, the one whose first piece is longest.
        entry, best = links[np.uint64(longest[np.uint64(place)] + 1), _CHOSEN], _NEVER << _LENGTH_BITS
        while entry:
            length = entry & _LENGTH_MASK
            best = min(best, room.after[np.uint64(place + length)] << _LENGTH_BITS | _LENGTH_MASK - length)
            entry = links[_next_row(entry), _CHOSEN]
        here = np.uint64(place)
        room.after[here], room.taken[here] = (best >> _LENGTH_BITS) + 1, _LENGTH_MASK - (best & _LENGTH_MASK)
        room.before[here] = _NEVER


@step
def _try_every_piece(longest: Any, links: Links, room: Room, worth: Worth, count: int) -> None:
    """A split without some token has another piece over that token's first byte."""
    before, after = room.before, room.after
    before[0], fewest, cut, reach = 0, after[0], 0, 0
    for place in range(len(longest)):
        row, tokens = np.uint64(longest[np.uint64(place)] + 1), before[np.uint64(place)] + 1
        entry = links[row, _SPARE]
        while entry:
            _credit(worth, _piece(entry), fewest - tokens - after[np.uint64(place + (entry & _LENGTH_MASK))], count)
            entry = links[_next_row(entry), _SPARE]
        entry, taken = links[row, _CHOSEN], 0
        reach, taken_length = max(reach, place + (entry & _LENGTH_MASK)), room.taken[place] if place == cut else 0
        while entry:
            end = np.uint64(place + (entry & _LENGTH_MASK))
            if entry & _LENGTH_MASK == taken_length:
                taken = entry
            else:
                before[end] = min(before[end], tokens)
            entry = links[_next_row(entry), _CHOSEN]
        if taken:
            # So far ``before`` holds, past this place, exactly the other pieces that lie over it.
            detour = _NEVER
            for later in range(place + 1, reach + 1):
                detour = min(detour, before[np.uint64(later)] + after[np.uint64(later)])
            _credit(worth, _piece(taken), min(detour - fewest, len(longest)), count)
            cut = place + taken_length
            before[cut] = min(before[cut], tokens)


@step
def _packed(piece: Any, length: Any, shorter: Any) -> Any:
    return np.int64(piece) << (_LENGTH_BITS + _PIECE_BITS) | np.int64(shorter + 1) << _LENGTH_BITS | length


@step
def _piece(entry: Any) -> Any:
    return entry >> (_LENGTH_BITS + _PIECE_BITS)


@step
def _next_row(entry: Any) -> Any:
    return np.uint64(entry >> _LENGTH_BITS & ((1 << _PIECE_BITS) - 1))


@step
def _credit(worth: Worth, piece: Any, tokens: Any, count: int) -> None:
    if tokens > 0:
        worth.tokens[np.uint64(piece)] += tokens * count
        worth.places[np.uint64(piece)] += 1
