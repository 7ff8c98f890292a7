"""What each candidate piece is worth to the shortest splits of the stretches.

``longest[place]`` is the longest candidate that starts at a byte of the stretches, and ``shorter[piece]`` the longest
one that a piece starts with. So the candidates at a place are a chain, which ends in a single byte.

For one stretch, ``before[i]`` is the fewest tokens that spell its first ``i`` bytes and ``after[i]`` the fewest for the
rest. The shortest split that uses a piece from ``i`` to ``j`` then has ``before[i] + 1 + after[j]`` tokens.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.words.arrays import Flags
from tokenizer_lib.words.compiled import kernel, step
from tokenizer_lib.words.table import Bytes, Numbers
from tokenizer_lib.words.trie import NONE, ROOT, longest_match

_NEVER = 1 << 30


class Matches(NamedTuple):
    longest: NDArray[np.int32]
    offsets: Numbers
    counts: Numbers
    shorter: NDArray[np.int32]
    lengths: NDArray[np.int32]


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
    """The first piece of a shortest split of the rest."""
    next_cut: Numbers
    """Where the next token of the shortest split starts: here or later."""
    detour: Numbers
    """At the start of such a token, the tokens of the shortest split without it."""


@kernel
def find_longest(trie: Numbers, text: Bytes, offsets: Numbers, longest: NDArray[np.int32]) -> None:
    for stretch in range(len(offsets) - 1):
        up_to_its_end = text[: offsets[stretch + 1]]
        for place in range(offsets[stretch], offsets[stretch + 1]):
            longest[place] = longest_match(trie, ROOT, up_to_its_end, place)[0]


@kernel
def weigh(matches: Matches, chosen: Flags, room: Room, worth: Worth) -> None:
    """Add these stretches' part to ``worth``. That of a single byte means nothing, since no split does without."""
    for stretch in range(len(matches.counts)):
        longest = matches.longest[matches.offsets[stretch] : matches.offsets[stretch + 1]]
        count = matches.counts[stretch]
        _split_backwards(matches, longest, chosen, room)
        _try_every_piece(matches, longest, chosen, room, worth, count)
        place = 0
        while place < len(longest):
            piece = room.taken[place]
            _credit(worth, piece, min(room.detour[place] - room.after[0], len(longest)), count)
            place += matches.lengths[piece]


@step
def _split_backwards(matches: Matches, longest: Any, chosen: Any, room: Room) -> None:
    size = len(longest)
    room.after[size] = 0
    for place in range(size - 1, -1, -1):
        piece, fewest, taken = longest[place], _NEVER, 0
        while piece != NONE:
            rest = room.after[np.uint64(place + matches.lengths[np.uint64(piece)])]
            if chosen[np.uint64(piece)] and rest < fewest:
                fewest, taken = rest, piece
            piece = matches.shorter[np.uint64(piece)]
        room.after[place], room.taken[place] = fewest + 1, taken
    cut = 0
    for place in range(size + 1):
        if place > cut:
            cut += matches.lengths[room.taken[cut]]
        room.next_cut[place], room.before[place], room.detour[place] = cut, _NEVER, _NEVER


@step
def _try_every_piece(matches: Matches, longest: Any, chosen: Any, room: Room, worth: Worth, count: int) -> None:
    """A split without some token has another piece over that token's first byte."""
    room.before[0] = 0
    for place in range(len(longest)):
        piece = longest[place]
        while piece != NONE:
            end = place + matches.lengths[np.uint64(piece)]
            tokens = room.before[place] + 1 + room.after[np.uint64(end)]
            if chosen[np.uint64(piece)]:
                room.before[np.uint64(end)] = min(room.before[np.uint64(end)], room.before[place] + 1)
                cut = room.next_cut[place]
                while cut < end and (cut > place or room.taken[place] != piece):
                    room.detour[np.uint64(cut)] = min(room.detour[np.uint64(cut)], tokens)
                    cut = room.next_cut[np.uint64(cut + 1)]
            else:
                _credit(worth, piece, room.after[0] - tokens, count)
            piece = matches.shorter[np.uint64(piece)]


@step
def _credit(worth: Worth, piece: Any, tokens: Any, count: int) -> None:
    if tokens > 0:
        worth.tokens[np.uint64(piece)] += tokens * count
        worth.places[np.uint64(piece)] += 1
