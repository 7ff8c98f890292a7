import math

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.bigram import plain_bigram_bits
from tests.support.training import manual, trained
from tokenizer_lib.analysis.compare.curve import SizeCurve
from tokenizer_lib.analysis.compare.kind_choice import choose_kind
from tokenizer_lib.analysis.compare.size_advice import SizeAdvice


@pytest.fixture(scope="module")
def swept():
    rivals = {"exact": trained(), "uncased": trained(lowercase=True)}
    return tl.sweep(manual(200_000), kinds=["bpe", "unigram", "wordpiece"], sizes=[500, 1000], rivals=rivals)


def curve(kind, *points):
    """Each point is the size, the tokens, the bigram score and the lower end of its gap."""
    rows = pd.DataFrame(points, columns=["vocab_size", "tokens", "bigram_bits_per_byte", "bigram_gap_low"], dtype=float)
    rows = rows.astype({"vocab_size": int}).assign(kind=kind, fidelity="exact", bytes_per_token=4, bigram_gap_high=0.05)
    return SizeCurve(kind, rows, rows[:0], None, None, SizeAdvice(0, ()), 768)


def chosen(*curves, asked=1000):
    return choose_kind({one.kind: one for one in curves}, asked, "some lines")


def test_the_bigram_column_is_the_twins_held_out_bits_over_the_raw_bytes(swept):
    training, held_out, _ = tl.hold_out(manual(200_000))
    tokenizer = tl.train(training, kind="unigram", vocab_size=500)
    ids = (tokenizer.encode_batch(list(texts), special_as_text=True) for texts in (training, held_out))
    expected = sum(plain_bigram_bits(*ids, 500)) / len("".join(held_out).encode())
    assert swept.curves["unigram"].points["bigram_bits_per_byte"].iloc[0] == pytest.approx(expected)


def test_only_an_exact_tokenizer_on_held_out_text_has_a_bigram_score(swept):
    assert set(swept.table.dropna(subset="bigram_bits_per_byte").index) == {"bpe", "unigram", "exact"}
    unheld = tl.sweep(manual(), kinds=["bpe", "unigram"], sizes=[500], holdout=0)
    assert unheld.points["bigram_bits_per_byte"].isna().all()
    assert unheld.headline.endswith("on tokens alone.")


def test_the_interval_holds_the_gap_to_the_lowest_kind_of_the_same_size(swept):
    for _, points in swept.points.dropna(subset="bigram_bits_per_byte").groupby("vocab_size"):
        lowest, other = points.sort_values("bigram_bits_per_byte").itertuples()
        assert math.isnan(lowest.bigram_gap_low)
        assert (
            other.bigram_gap_low < 1 - lowest.bigram_bits_per_byte / other.bigram_bits_per_byte < other.bigram_gap_high
        )


def test_the_lowest_bigram_score_beats_fewer_tokens():
    choice = chosen(curve("superword-bpe", (1000, 80, 2.0, 0.01)), curve("bpe", (1000, 100, 1.94, None)))
    assert (choice.rows[0].kind, choice.ground) == ("bpe", "on the bigram score")
    assert "3.0% fewer than superword-bpe (95% interval 1.0% to 5.0%)" in choice.summary
    assert "superword-bpe needs fewer tokens, but more bits" in choice.summary


def test_a_gap_within_its_interval_is_a_tie_which_tokens_break():
    choice = chosen(
        curve("bpe", (1000, 100, 1.94, None)),
        curve("unigram", (1000, 90, 1.95, -0.01)),
        curve("superword-bpe", (1000, 80, 2.0, 0.01)),
    )
    assert (choice.rows[0].kind, choice.ground) == ("unigram", "on tokens, after a tie with bpe on the bigram score")
    assert "bpe and unigram at 1,000 entries tie on the bigram score" in choice.summary


def test_bigram_scores_are_never_compared_across_sizes():
    runs_out = curve("bpe", (500, 120, 2.2, None), (700, 110, 2.1, None))
    choice = chosen(runs_out, curve("unigram", (500, 115, 2.3, 0.02), (1000, 90, 1.9, None)))
    assert "bpe at 500 entries wins on the bigram score" in choice.summary
    choice = chosen(runs_out, curve("unigram", (1000, 90, 2.5, None)))
    assert (choice.rows[0].kind, choice.ground) == ("unigram", "on tokens alone")


def test_kinds_are_compared_at_the_models_size_unless_one_was_asked_for():
    options = {"kinds": ["bpe", "char-bpe"], "model_parameters": "1M"}
    assert set(tl.sweep(manual(200_000), **options).ranked_sizes.values()) == {tl.size_for_model("1M").entries}
    assert set(tl.sweep(manual(200_000), **options, vocab_size=600).ranked_sizes.values()) == {600}
