"""How far a difference in tokens could move with another draw of documents."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tokenizer_lib.errors import WorkbenchError

RESAMPLES = 1000
MIN_DOCUMENTS = 10
"""With fewer, a bootstrap interval is far too narrow to trust, so none is given."""

_DRAWS_AT_ONCE = 1_000_000


class Saving(NamedTuple):
    """The share of a baseline's tokens that is saved (negative if more are needed), with its 95% interval."""

    share: float
    low: float
    high: float


def saving_interval(lengths: ArrayLike, baseline: ArrayLike) -> Saving:
    """From the tokens that each document costs under two tokenizers. What cannot be known is NaN.

    Documents with the same two counts are interchangeable, so a resample is one multinomial draw over the distinct
    pairs. That is the usual paired bootstrap, at a cost that hardly grows with the corpus.
    """
    ours, theirs = np.asarray(lengths, np.int64), np.asarray(baseline, np.int64)
    if ours.shape != theirs.shape:
        raise WorkbenchError(f"One list has {len(ours)} documents and the other {len(theirs)}. Score the same ones.")
    if not theirs.any():
        return Saving(np.nan, np.nan, np.nan)
    share = 1 - int(ours.sum()) / int(theirs.sum())
    if len(ours) < MIN_DOCUMENTS:
        return Saving(share, np.nan, np.nan)
    base = int(theirs.max()) + 1
    keys, documents = np.unique(ours * base + theirs, return_counts=True)
    pairs = np.stack(np.divmod(keys, base), axis=1)
    random = np.random.default_rng(0)  # the same interval in every run
    at_once = max(1, _DRAWS_AT_ONCE // len(keys))
    sizes = [min(at_once, RESAMPLES - done) for done in range(0, RESAMPLES, at_once)]
    totals = np.concatenate([random.multinomial(len(ours), documents / len(ours), size) @ pairs for size in sizes])
    totals = totals[totals[:, 1] > 0]
    low, high = np.quantile(1 - totals[:, 0] / totals[:, 1], [0.025, 0.975])
    return Saving(share, float(low), float(high))
