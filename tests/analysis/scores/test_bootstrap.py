import math

import numpy as np
import pytest

from tokenizer_lib.analysis.scores.bootstrap import saving_interval
from tokenizer_lib.errors import WorkbenchError


def test_the_interval_is_that_of_a_coin_where_half_the_documents_save_half():
    # The saving is half the share of heads in 400 tosses: 25%, give or take 1.96 * 0.5 * sqrt(0.25 / 400).
    saving = saving_interval([1, 2] * 200, [2, 2] * 200)
    assert saving.share == 0.25
    assert saving[1:] == pytest.approx((0.25 - 0.0245, 0.25 + 0.0245), abs=0.003)


def test_it_agrees_with_drawing_documents_one_by_one_and_repeats():
    random = np.random.default_rng(1)
    baseline = random.integers(5, 3000, 1500)
    lengths = (baseline * random.uniform(0.5, 1.2, 1500)).astype(int)
    draws = random.integers(0, 1500, (2000, 1500))
    expected = np.quantile(1 - lengths[draws].sum(1) / baseline[draws].sum(1), [0.025, 0.975])
    assert saving_interval(lengths, baseline)[1:] == pytest.approx(expected, abs=0.002)
    assert saving_interval(lengths, baseline) == saving_interval(lengths, baseline)


def test_too_few_documents_give_no_interval():
    share, low, high = saving_interval([1] * 9, [2] * 9)
    assert share == 0.5 and math.isnan(low) and math.isnan(high)


def test_lists_of_different_lengths_are_refused():
    with pytest.raises(WorkbenchError, match="Score the same ones"):
        saving_interval([1], [1, 2])
