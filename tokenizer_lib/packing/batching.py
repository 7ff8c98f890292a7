"""Group a fragment's pairs into batches that keep to the budget and need little padding."""

from collections.abc import Iterator

import numpy as np

from tokenizer_lib.packing.rows import Numbers

ROW_MULTIPLE = 8  # what tensor cores are fastest at


def batches_of(src_lengths: Numbers, tgt_lengths: Numbers, budget: int) -> Iterator[Numbers]:
    """The rows of each batch, sorted by source and then target length.

    A batch costs rows × (source width + target width). Only a batch of one pair can cost more than ``budget``.
    """
    order = np.lexsort((tgt_lengths, src_lengths))
    src, tgt = src_lengths[order], tgt_lengths[order]
    start = 0
    while start < len(order):
        window = slice(start, start + budget // int(src[start] + tgt[start]))
        widths = src[window] + np.maximum.accumulate(tgt[window])
        size = int(np.searchsorted(widths * np.arange(1, len(widths) + 1), budget, side="right"))
        if start + size < len(order):
            size = size - size % ROW_MULTIPLE if size > ROW_MULTIPLE else max(size, 1)
        yield order[start : start + size]
        start += size
