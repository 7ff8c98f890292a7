"""How well a token foretells the next: the bits that an interpolated Kneser-Ney bigram model spends on held-out text.

A boundary opens and closes each document, and is paid for like a token. With c the count of a pair, and D the discount:

    P(b | a) = (max(c(a, b) - D, 0) + D * (ids seen after a) * P(b)) / c(a), or P(b) if a was never seen
    P(b)     = (max(ids seen before b - D, 0) + D * (ids seen at all) / (entries + 1)) / (different pairs)

The last term is a uniform choice among all entries and the boundary, so that no id is impossible.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds

DISCOUNT = 0.75
"""The textbook value."""


def bigram_bits(training: TokenIds, held_out: TokenIds, entries: int) -> NDArray[np.float64]:
    """The bits of each held-out document. Every id is below ``entries``."""
    symbols = entries + 1
    pairs, counts = np.unique(_pairs(training, entries), return_counts=True)
    firsts, seconds = np.divmod(pairs, symbols)
    totals, followers = np.bincount(firsts, counts, symbols), np.bincount(firsts, minlength=symbols)
    leaders = np.bincount(seconds, minlength=symbols)
    alone = (np.maximum(leaders - DISCOUNT, 0) + DISCOUNT * np.count_nonzero(leaders) / symbols) / len(pairs)

    # Looking pairs up in order, and each only once, is several times as fast.
    asked, places = np.unique(_pairs(held_out, entries), return_inverse=True)
    first, second = np.divmod(asked, symbols)
    nearest = np.minimum(np.searchsorted(pairs, asked), len(pairs) - 1)
    kept = np.where(pairs[nearest] == asked, counts[nearest] - DISCOUNT, 0)
    mixed = (kept + DISCOUNT * followers[first] * alone[second]) / np.maximum(totals[first], 1)
    bits = -np.log2(np.where(totals[first] > 0, mixed, alone[second]))
    starts = held_out.offsets[:-1] + np.arange(len(held_out.offsets) - 1)
    return np.add.reduceat(bits[places], starts)


def with_boundaries(encoded: TokenIds, boundary: int) -> NDArray[np.uint32]:
    """The documents [1, 2] and [3] give [boundary, 1, 2, boundary, 3, boundary]."""
    return np.insert(encoded.ids, encoded.offsets, boundary)


def _pairs(encoded: TokenIds, entries: int) -> NDArray[Any]:
    """Each two neighbours as one number, of 32 bits where that is enough, because those sort twice as fast."""
    ids = with_boundaries(encoded, entries)
    pairs = np.multiply(ids[:-1], entries + 1, dtype=np.uint32 if entries < 2**16 else np.int64)
    pairs += ids[1:]
    return pairs
