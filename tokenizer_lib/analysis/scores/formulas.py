"""The scores that are more than one total divided by another."""

import math
from collections.abc import Sequence

import numpy as np

from tokenizer_lib.analysis.scores.characters import Numbers

EXACT, CHANGES_TEXT, LOSES_TEXT = FIDELITIES = ("exact", "changes text", "loses text")
LOSS_LIMIT = 0.001
RENYI_ALPHA = 2.5


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def fidelity(lost_share: float, round_trip_share: float) -> str:
    if lost_share > LOSS_LIMIT:
        return LOSES_TEXT
    return EXACT if round_trip_share == 1 else CHANGES_TEXT


def renyi_efficiency(id_counts: Numbers, vocab_size: int) -> float:
    """Four ids used equally, in a vocabulary of 16, give log 4 / log 16 = 0.5."""
    if not id_counts.any():
        return math.nan
    shares = id_counts / id_counts.sum()
    return abs(ratio(math.log(np.sum(shares**RENYI_ALPHA)), (1 - RENYI_ALPHA) * math.log(vocab_size)))


def boundary_f1(shared_cuts: int, cuts: int, other_cuts: int) -> float:
    """Two tokenizers that cut no word at all agree in full."""
    return 2 * shared_cuts / (cuts + other_cuts) if cuts + other_cuts else 1.0


def gini(counts: Sequence[int]) -> float:
    """The mean absolute difference over all ordered pairs, divided by twice the mean: 1 and 3 give 0.25."""
    values = np.asarray(counts, float)
    return ratio(float(np.abs(values[:, None] - values).mean()), 2 * float(values.mean()))
