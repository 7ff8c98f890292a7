"""The compiled loops that go over every byte or id on the way to a token file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers, copy_bytes, place_of
from tokenizer_lib.words.arrays import Flags

Ids = NDArray[np.uint32]


class IdSpans(NamedTuple):
    """Row ``i`` is ``ids[starts[i] : ends[i]]``."""

    ids: Ids
    starts: Numbers
    ends: Numbers


@kernel
def join_lines(block: Bytes, end_mark: int, runs_on: int, room: Bytes) -> int:
    """Copy the block without the two marks after each line of running text, and return the size."""
    size = start = 0
    while start < len(block):
        end = place_of(end_mark, block, start)
        is_line = end > start and block[np.uint64(end - 1)] == runs_on
        size, start = copy_bytes(block, start, end - 1 if is_line else end + 1, room, size), end + 1
    return size


@kernel
def copy_rows(rows: IdSpans, places: Numbers, room: Ids) -> None:
    """Each row to its place."""
    for row in range(len(places)):
        start, place = np.uint64(rows.starts[row]), np.uint64(places[row])
        for offset in range(np.uint64(rows.ends[row]) - start):
            room[place + offset] = rows.ids[start + offset]


@kernel
def find_cuts(ids: Ids, ends_a_line: Flags, edges: Numbers, size: int, cuts: Numbers) -> int:
    """Where to cut between ``edges``, at line ends, for rows of at most ``size`` ids. Return how many cuts."""
    found = 0
    for document in range(len(edges) - 1):
        start, stop = edges[document], edges[document + 1]
        while stop - start > size:
            start = _row_end(ids, ends_a_line, start, start + size, stop - 2)  # EOS stays with the line before it
            if not start:
                break
            cuts[found], found = start, found + 1
    return found


@step
def _row_end(ids: Ids, ends_a_line: Flags, start: int, limit: int, usable: int) -> int:
    """After the last line that ends before ``limit``, or else after the first. 0 if none ends before ``usable``."""
    for place in range(min(limit, usable) - 1, start - 1, -1):
        if ends_a_line[ids[place]]:
            return place + 1
    for place in range(limit, usable):
        if ends_a_line[ids[place]]:
            return place + 1
    return 0
