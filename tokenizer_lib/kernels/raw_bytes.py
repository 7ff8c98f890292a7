"""Find, count and copy bytes in a kernel, many at a time."""

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import (
    bytes_between,
    eight_bytes,
    kernel,
    put_eight_bytes,
    set_bits,
    step,
    trailing_zeros,
)

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int64]

WINDOW = 64
"""How many bytes ``bytes_between`` looks at."""
COPY_SLACK = 8
"""``copy_bytes`` needs so much room past the last byte."""


def as_array(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)


@kernel
def count_between(text: Bytes, least: int, most: int) -> int:
    count, whole = 0, len(text) // WINDOW * WINDOW
    for start in range(0, whole, WINDOW):
        count += set_bits(bytes_between(text, start, least, most))
    for place in range(whole, len(text)):
        count += least <= text[place] <= most
    return count


@kernel
def has_part(text: Bytes, part: Bytes) -> bool:
    """Only where its first and last byte stand is the rest compared."""
    last, start = len(part) - 1, 0
    while start + last + WINDOW <= len(text):
        found = bytes_between(text, start, part[0], part[0]) & bytes_between(text, start + last, part[last], part[last])
        while found:
            if _stands_at(text, start + trailing_zeros(found), part):
                return True
            found &= found - np.uint64(1)
        start += WINDOW
    while start + last < len(text) and not _stands_at(text, start, part):
        start += 1
    return start + last < len(text)


@step
def _stands_at(text: Bytes, start: int, part: Bytes) -> bool:
    same = 0
    while same < len(part) and text[start + same] == part[same]:
        same += 1
    return same == len(part)


@step
def place_of(byte: int, text: Bytes, start: int) -> int:
    """The first from ``start`` on, or the length of the text."""
    while start + WINDOW <= len(text):
        found = bytes_between(text, start, byte, byte)
        if found:
            return int(start + trailing_zeros(found))
        start += WINDOW
    while start < len(text) and text[start] != byte:
        start += 1
    return start


@step
def copy_bytes(source: Bytes, start: int, end: int, target: Bytes, size: int) -> int:
    """Append to the ``size`` bytes in ``target``, and return the new size. The next copy overwrites any too many."""
    if end + 8 <= len(source):
        put_eight_bytes(target, size, eight_bytes(source, start))
        for place in range(8, end - start, 8):
            put_eight_bytes(target, size + place, eight_bytes(source, start + place))
    else:
        for place in range(end - start):
            target[size + place] = source[start + place]
    return size + end - start
