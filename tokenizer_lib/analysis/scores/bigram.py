"""How well a token foretells the next: the bits that an interpolated Kneser-Ney bigram model spends on held-out text.

A boundary opens and closes each document, and is paid for like a token. With c the count of a pair, and D the discount:

    P(b | a) = (max(c(a, b) - D, 0) + D * (ids seen after a) * P(b)) / c(a), or P(b) if a was never seen
    P(b)     = (max(ids seen before b - D, 0) + D * (ids seen at all) / (entries + 1)) / (different pairs)

The last term is a uniform choice among all entries and the boundary, so that no id is impossible.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.analysis.scores.bootstrap import Saving, saving_interval
from tokenizer_lib.corpus import Corpus, blocks
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds

DISCOUNT = 0.75
"""The textbook value."""
SAMPLE_BYTES = 4_000_000
"""The model is fitted on an even sample of this size, where the training text is larger."""

_PIECE_BYTES = 8_000
_MOST_RUNS = 100

Bits = NDArray[np.float64]


def bigram_bits(training: TokenIds, held_out: TokenIds, entries: int) -> Bits:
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


def bits_saved(bits: Bits, baseline: Bits) -> Saving:
    """The share of the bits of ``baseline`` that is saved on the same documents, with its paired 95% interval.

    Neighbouring documents are alike, so the interval resamples runs of them.
    """
    runs = min(len(bits), _MOST_RUNS)
    starts = np.arange(runs) * len(bits) // runs
    return saving_interval(*(np.add.reduceat(one, starts).round() for one in (bits, baseline)))


def fitting_sample(training: Corpus, most_bytes: int = SAMPLE_BYTES) -> list[str]:
    """All documents, or about ``most_bytes`` taken evenly. A mix gives each once, as its held-out part does."""
    sources = sources_of(training).values()
    share = most_bytes / max(sum(source.streamed_bytes() for source in sources), 1)
    if share >= 1:
        return [document for source in sources for document in source]
    sample: list[str] = []
    owed = 0.0
    for piece in (piece for source in sources for piece in _pieces(source)):
        if owed >= 0:
            # A long document may have been cut inside a character.
            sample += (part.decode(errors="ignore") for part in piece.removesuffix(blocks.END).split(blocks.END))
            owed -= len(piece)
        owed += share * len(piece)
    return sample


def _pieces(corpus: Corpus) -> Iterator[bytes]:
    """Runs of short documents, and parts of long ones."""
    for run in blocks.of_about(_PIECE_BYTES, corpus.utf8_blocks()):
        for start in range(0, len(run), 2 * _PIECE_BYTES):
            yield run[start : start + 2 * _PIECE_BYTES]


def with_boundaries(encoded: TokenIds, boundary: int) -> NDArray[np.uint32]:
    """The documents [1, 2] and [3] give [boundary, 1, 2, boundary, 3, boundary]."""
    return np.insert(encoded.ids, encoded.offsets, boundary)


def _pairs(encoded: TokenIds, entries: int) -> NDArray[Any]:
    """Each two neighbours as one number, of 32 bits where that is enough, because those sort twice as fast."""
    ids = with_boundaries(encoded, entries)
    pairs = np.multiply(ids[:-1], entries + 1, dtype=np.uint32 if entries < 2**16 else np.int64)
    pairs += ids[1:]
    return pairs
