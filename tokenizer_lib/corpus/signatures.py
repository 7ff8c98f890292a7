"""Find out which of some documents occur in a corpus, without cutting all of it into documents."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.corpus.blocks import END, joined, occurrences
from tokenizer_lib.kernels.compiled import eight_bytes, kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers, as_array, place_of

_SIGNATURE_BITS = 20
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def absent_from(blocks: Iterable[bytes], documents: set[bytes]) -> set[bytes]:
    """Only the few documents whose signature is that of one still sought are cut out and compared."""
    listed = list(documents)
    sought = dict(zip(listed, _signed(joined(listed))[0].tolist(), strict=True))
    seekers = np.zeros(1 << _SIGNATURE_BITS, np.int32)
    np.add.at(seekers, list(sought.values()), 1)
    for block in blocks:
        signatures, edges = _signed(block)
        suspects = np.flatnonzero(seekers.take(signatures))
        for start, after in zip(edges[suspects].tolist(), edges[suspects + 1].tolist(), strict=True):
            if (signature := sought.pop(block[start : after - 1], None)) is not None:
                seekers[signature] -= 1
    return set(sought)


def _signed(block: bytes) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each document's signature; and where each starts, with one more for the end."""
    count = occurrences(END, block)
    signatures, edges = np.empty(count, np.int64), np.zeros(count + 1, np.int64)
    _sign(as_array(block), END[0], signatures, edges)
    return signatures, edges


@kernel
def _sign(block: Bytes, mark: int, signatures: Numbers, edges: Numbers) -> None:
    start = 0
    for document in range(len(signatures)):
        end = place_of(mark, block, start)
        signatures[document] = _signature(block, start, end)
        edges[document + 1] = start = end + 1


@step
def _signature(block: Bytes, start: int, end: int) -> Any:
    """A hash of the length, and of the first, middle and last eight bytes."""
    mixed = np.uint64(end - start)
    if end - start < 8:
        for place in range(start, end):
            mixed = mixed << np.uint64(8) | np.uint64(block[place])
    else:
        for place in (start, (start + end - 8) >> 1, end - 8):
            mixed = (mixed ^ eight_bytes(block, place)) * _SCRAMBLE
            mixed ^= mixed >> np.uint64(32)
    return mixed * _SCRAMBLE >> np.uint64(64 - _SIGNATURE_BITS)
