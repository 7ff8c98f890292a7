"""Sort words by their bytes, so that nothing learnt from them depends on how the counting was shared out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.kernels.compiled import kernel, step
from tokenizer_lib.kernels.raw_bytes import Bytes, Numbers
from tokenizer_lib.words.table import Words


def byte_order(words: Words) -> Numbers:
    """NumPy sorts by the first eight bytes, and a heapsort settles each run of words that share them."""
    text, offsets = words.text, words.offsets
    heads = np.empty(len(words.counts), np.uint64)
    _read_heads(text, offsets, heads)
    order = np.argsort(heads)
    _sort_ties(text, offsets, heads[order], order)
    return order


def selected(words: Words, chosen: Numbers) -> Words:
    offsets = np.zeros(len(chosen) + 1, np.int64)
    np.cumsum(np.diff(words.offsets)[chosen], out=offsets[1:])
    text = np.empty(offsets[-1], np.uint8)
    _gather(words.text, words.offsets[chosen], text, offsets)
    return Words(text, offsets, words.counts[chosen])


@kernel
def _read_heads(text: Bytes, offsets: Numbers, heads: NDArray[np.uint64]) -> None:
    for word in range(len(heads)):
        head = 0
        for place in range(offsets[word], offsets[word] + 8):
            head = head << 8 | (text[place] if place < offsets[word + 1] else 0)
        heads[word] = head


@kernel
def _sort_ties(text: Bytes, offsets: Numbers, heads: NDArray[np.uint64], order: Numbers) -> None:
    first = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or heads[end] != heads[first]:
            _heapsort(text, offsets, order[first:end])
            first = end


@step
def _heapsort(text: Bytes, offsets: Numbers, run: Numbers) -> None:
    size, unheaped = len(run), len(run) // 2
    while size > 1:
        if unheaped:
            unheaped -= 1
        else:
            size -= 1
            run[0], run[size] = run[size], run[0]
        parent = unheaped
        while 2 * parent + 1 < size:
            child = 2 * parent + 1
            if child + 1 < size and _comes_before(text, offsets, run[child], run[child + 1]):
                child += 1
            if not _comes_before(text, offsets, run[parent], run[child]):
                break
            run[parent], run[child] = run[child], run[parent]
            parent = child


@step
def _comes_before(text: Bytes, offsets: Numbers, first: int, second: int) -> Any:
    one, other = offsets[first], offsets[second]
    while one < offsets[first + 1] and other < offsets[second + 1]:
        if text[one] != text[other]:
            return text[one] < text[other]
        one, other = one + 1, other + 1
    return other < offsets[second + 1]


@kernel
def _gather(source: Bytes, starts: Numbers, text: Bytes, offsets: Numbers) -> None:
    for word in range(len(starts)):
        for place in range(offsets[word + 1] - offsets[word]):
            text[offsets[word] + place] = source[starts[word] + place]
