import math

import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, T5, XLMR, pretrained
from tests.support.paper import merging
from tokenizer_lib.analysis.compare.languages import full_language_comparison
from tokenizer_lib.tokenizer import Provenance

LETTERS = merging(name="letters")
TEXTS = {"short": ["a", "a"], "English": ["ab", "ab"], "long": ["abc", "abcabca"]}


def test_premium_and_gini_on_paper():
    costs = tl.compare_languages([LETTERS], TEXTS).xs("letters", level="tokenizer")
    assert costs["tokens"].to_dict() == {"short": 2, "English": 4, "long": 10}
    assert costs["premium"].tolist() == [0.5, 1, 2.5]
    # The nine ordered pairs differ by 2, 8 and 6, twice each, and the mean is 16 / 3.
    assert costs["gini"].tolist() == pytest.approx([(32 / 9) / (2 * 16 / 3)] * 3)


def test_the_reference_can_be_chosen_and_the_verdict_names_the_costliest():
    found = full_language_comparison([LETTERS], TEXTS, reference="Short")
    assert found.costs["premium"].tolist() == [1, 2, 5]
    assert "long costs most, 5.0 times as much as short" in found.verdict


def test_a_premium_is_left_out_above_a_tenth_lost_and_the_gini_with_it():
    texts = {"en": ["aaaaa"], "tenth": ["aaaaaaaaax"], "more": ["aaaaaaaax"]}
    found = full_language_comparison([LETTERS], texts)
    assert found.costs["premium"].isna().tolist() == [False, False, True]
    assert math.isnan(found.summary.loc["letters", "gini"]) and found.summary.loc["letters", "languages_lost"] == "more"
    assert tl.compare_languages([LETTERS], texts, reference="more")["premium"].isna().all()


def test_the_bundled_sample_is_labelled_and_tells_real_tokenizers_apart():
    found = full_language_comparison(map(pretrained, (T5, XLMR, GPT2)))
    assert len(found.costs) == 16 * 3 and "model-written" in found.notes[0]
    assert list(found.summary.index) == ["gpt2", "xlm-roberta-base", "t5-small"]
    assert (
        found.costs.loc[("Hindi", "gpt2"), "premium"]
        > 4
        > 2
        > found.costs.loc[("Hindi", "xlm-roberta-base"), "premium"]
    )
    assert "xlm-roberta-base comes closest to charging all languages alike, but changes text" in found.verdict
    assert any(note.startswith("Hindi: The pattern of gpt2") for note in found.notes)


def test_a_language_that_was_trained_on_is_said_to_flatter():
    learnt = LETTERS.replace(provenance=Provenance(corpus=tl.Corpus.from_text("ab\nab").fingerprint()))
    assert full_language_comparison([learnt], TEXTS).notes == (
        "letters trained on the English text, which flatters the scores.",
    )


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ({"en": ["a"]}, {}, "two or more"),
        (["a", "b"], {}, "two or more"),
        ({"en": ["a"], "fr": ["a", "b"]}, {}, "en has 1 sentence and fr has 2"),
        (TEXTS, {"reference": "Welsh"}, "Pick short, English or long"),
    ],
)
def test_bad_input_is_explained(texts, options, message):
    with pytest.raises(tl.CorpusError, match=message):
        tl.compare_languages([LETTERS], texts, **options)
