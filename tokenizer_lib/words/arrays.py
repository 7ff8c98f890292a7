"""Arrays as the kernels want them."""

import mmap
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Flags = NDArray[np.bool_]
Rows = Annotated[NDArray[np.int64], 2]

_LARGE_BYTES = 1 << 20


def zeros(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """For tables that grow. Memory is taken where it is written, and goes back to the system when it is dropped.

    ``malloc`` would keep the outgrown tables of every thread, which came to a quarter of training's peak.
    """
    size = length * np.dtype(dtype).itemsize
    if size < _LARGE_BYTES:
        return np.zeros(length, dtype)
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"No room for a table of {size:,} bytes.") from error
    with suppress(AttributeError, OSError):  # only Linux has these, which make jumps through a table cheaper
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The items of ``array``, and then zeros."""
    larger = zeros(length, array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger
