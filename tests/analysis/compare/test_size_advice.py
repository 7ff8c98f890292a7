import pytest

import tokenizer_lib as tl
from tokenizer_lib.analysis.compare.size_advice import Evidence, advise_for_model, advise_on_compression

AMPLE = Evidence(documents=5000, held_out_bytes=2_000_000, corpus_bytes=100_000_000, exhausted=False)
FLATTENS = {1000: 2000, 2000: 1000, 4000: 950, 8000: 940}
THREE_BILLION = tl.size_for_model(3e9, 3200)


def said(advice):
    return " ".join(advice.sentences)


def test_the_suggestion_is_the_size_after_which_doubling_saves_little():
    advice = advise_on_compression(FLATTENS, 1000, AMPLE)
    assert (advice.size, advice.firm) == (2000, True)
    assert "2,000 entries are enough" in said(advice)
    assert "4,000 saves 5.0% of the tokens, and costs 2.0 million more" in said(advice)
    assert "about compression only" in said(advice)


def test_a_small_step_does_not_pass_for_the_end_of_the_gains():
    assert advise_on_compression({1000: 2000, 1010: 2000, 2000: 1000, 4000: 990}, 768, AMPLE).size == 2000


@pytest.mark.parametrize(("exhausted", "words"), [(False, "may pay too"), (True, "no more to give")])
def test_a_curve_that_still_rises_suggests_its_last_size(exhausted, words):
    advice = advise_on_compression({1000: 2000, 2000: 1000}, 768, AMPLE._replace(exhausted=exhausted))
    assert advice.size == 2000
    assert words in said(advice)
    assert "about compression only" in said(advice)


@pytest.mark.parametrize(
    ("weakness", "words"),
    [
        ({"documents": 2}, "too little text was held out (2 documents, 2 MB)"),
        ({"held_out_bytes": 5000}, "too little text was held out (5,000 documents, 5 kB)"),
        ({"held_out_bytes": 0}, "no text was held out"),
        ({"corpus_bytes": 300_000}, "a corpus of 300 kB is too small"),
        ({"exhausted": True}, "the corpus runs out at 3,000 entries"),
    ],
    ids=str,
)
def test_on_thin_evidence_no_size_is_called_enough(weakness, words):
    advice = advise_on_compression({1000: 2000, 2000: 1000, 3000: 990}, 768, AMPLE._replace(**weakness))
    assert (advice.size, advice.firm) == (2000, False)
    assert words in said(advice)
    assert "enough" not in said(advice)


@pytest.mark.parametrize(
    ("largest", "exhausted", "size", "words"),
    [
        (64_000, False, 42_500, "Take 42,500, which this corpus fills."),
        (40_000, True, 40_000, "Take 40,000, which is all that this corpus fills."),
        (9000, True, 9000, "This corpus fills only 9,000"),
        (9000, False, 42_500, "train at 42,500 to see whether this corpus fills it"),
    ],
)
def test_the_advice_for_a_model_joins_its_range_with_what_the_corpus_fills(largest, exhausted, size, words):
    advice = advise_for_model({**FLATTENS, largest: 930}, THREE_BILLION, AMPLE._replace(exhausted=exhausted))
    assert (advice.size, advice.firm) == (size, size > 9000)
    assert all(part in said(advice) for part in ("39,400 to 42,500 entries", words))
    assert not any(part in said(advice) for part in ("enough", "compression only", "rarer entries"))


def test_the_advice_for_a_model_names_its_limits():
    advice = advise_for_model({100_000: 1}, tl.size_for_model("7B"), AMPLE._replace(corpus_bytes=3_000_000))
    assert all(part in said(advice) for part in ("outside what was fitted", "rest on only 3 MB"))
