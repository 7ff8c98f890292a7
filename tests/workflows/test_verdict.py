import math

import pytest

from tokenizer_lib.analysis.scores.bootstrap import Saving
from tokenizer_lib.workflows.train.verdict import Scored, verdict_against, verdict_alone, why_more_tokens

HELD_OUT = Scored(412, "line", held_out=True)
CLEAR_WIN, CLEAR_LOSS = Saving(0.23, 0.2, 0.26), Saving(-0.12, -0.15, -0.1)


def row(size=8000, fidelity="exact", changes="", lost_share=0.0):
    scores = {"tokens": 1000, "bytes_per_token": 4.0, "round_trip_share": float(fidelity == "exact")}
    return {**scores, "vocab_size": size, "fidelity": fidelity, "changes": changes, "lost_share": lost_share}


GPT2 = row(50_257)


def test_an_exact_win_on_held_out_text_is_called_better():
    verdict = verdict_against(HELD_OUT, row(), "gpt2", GPT2, CLEAR_WIN)
    assert verdict.sentence == (
        "On 412 held-out lines your tokenizer needs 23% fewer tokens than gpt2, "
        "with a sixth of its vocabulary, and loses nothing."
    )
    assert verdict.outcome == "better"


@pytest.mark.parametrize(
    ("mine", "ending"),
    [
        (row(fidelity="changes text", changes="case"), "but changes text (case)."),
        (row(fidelity="loses text", lost_share=0.14), "but loses 14% of the text."),
    ],
)
def test_fewer_tokens_bought_with_text_are_no_plain_win(mine, ending):
    verdict = verdict_against(HELD_OUT, mine, "gpt2", GPT2, CLEAR_WIN)
    assert (verdict.sentence.endswith(ending), verdict.outcome) == (True, "mixed")
    assert verdict_alone(HELD_OUT, mine).sentence.endswith(ending)


def test_a_win_on_training_text_is_no_plain_win():
    verdict = verdict_against(Scored(3, "line", False), row(), "gpt2", GPT2, Saving(0.5, math.nan, math.nan))
    assert verdict.sentence.startswith("On 3 lines of its own training text your tokenizer needs 50% fewer")
    assert verdict.outcome == "mixed"


def test_a_loss_is_said_as_plainly_unless_the_rival_bought_its_win_with_text():
    verdict = verdict_against(HELD_OUT, row(), "gpt2", GPT2, CLEAR_LOSS)
    assert ("12% more tokens than gpt2" in verdict.sentence, verdict.outcome) == (True, "worse")

    verdict = verdict_against(HELD_OUT, row(), "t5", row(32_100, "loses text", lost_share=0.9), CLEAR_LOSS)
    assert (verdict.sentence.endswith("t5 loses most of the text (90%)."), verdict.outcome) == (True, "mixed")


def test_a_difference_within_its_interval_is_a_draw():
    verdict = verdict_against(HELD_OUT, row(), "gpt2", GPT2, Saving(0.01, -0.02, 0.04))
    assert ("about as many tokens as gpt2" in verdict.sentence, verdict.outcome) == (True, "mixed")


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (25_000, "half its vocabulary"),
        (20_000, "40% of its vocabulary"),
        (50_000, "a vocabulary of about the same size"),
        (60_000, "a vocabulary 19% larger"),
        (150_000, "3 times its vocabulary"),
    ],
)
def test_sizes_are_compared_in_words_that_are_true(size, words):
    assert f"with {words}," in verdict_against(HELD_OUT, row(size), "gpt2", GPT2, CLEAR_WIN).sentence


def test_only_causes_that_hold_are_given_for_a_loss():
    assert "only 90 kB of text, and gpt2 has 50,257 entries to your 800" in why_more_tokens("gpt2", 50_257, 800, 90_000)
    assert why_more_tokens("gpt2", 50_257, 64_000, 10**9).startswith("Train on more text")
