import json
import pickle
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokenizer_lib as tl
from tests.support.small import prose
from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.errors import RecipeError

CLASSROOM = ["low lower lowest newer wider"]
# The name is frequent, but only in one of the 26 documents.
ONE_NAME = ["Zebulon " * 60, *(f"the cat {number} sat" for number in range(25))]


def merges_of(tokenizer):
    return [tuple(pair) for pair in json.loads(tokenizer.library.to_str())["model"]["merges"]]


def pairs_of(steps):
    return list(zip(steps["left"], steps["right"], strict=True))


def test_five_words_give_the_steps_worked_out_on_paper():
    steps = tl.learning_steps(CLASSROOM)
    assert steps[["step", "left", "right", "count", "text", "tie"]].to_numpy().tolist()[:6] == [
        [1, "e", "r", 3, "er", "lower left id"],
        [2, "l", "o", 3, "lo", "lower left id"],
        [3, "lo", "w", 3, "low", ""],
        [4, "Ġ", "low", 2, " low", ""],
        [5, "d", "er", 1, "der", "lower left id"],
        [6, "e", "s", 1, "es", "lower right id"],
    ]
    assert steps["runners_up"][0] == [("l", "o", 3), ("o", "w", 3), ("w", "e", 3), ("Ġ", "l", 2)]
    assert steps["runners_up"].iloc[-1] == []
    assert "nothing is left to merge" in steps.backdrop.notes[0]


def ranked_pairs(words):
    """A slow twin, which counts afresh at each step. It yields the pairs from the best to the worst."""
    ids = {letter: number for number, letter in enumerate("abc")}
    words = [list(word) for word in words]
    while counts := Counter(pair for word in words for pair in pairwise(word)):
        ranked = sorted(counts, key=lambda pair: (-counts[pair], ids[pair[0]], ids[pair[1]]))
        yield [(*pair, counts[pair]) for pair in ranked]
        ids["".join(ranked[0])] = len(ids)
        for word in words:
            for at in range(len(word)):
                if tuple(word[at : at + 2]) == ranked[0]:
                    word[at : at + 2] = ["".join(ranked[0])]


@settings(max_examples=25)
@given(st.lists(st.text("abc", min_size=1, max_size=9), min_size=1, max_size=15))
def test_counts_and_runners_up_are_those_of_counting_afresh(words):
    steps = tl.learning_steps(words, 500).to_dict("records")
    found = [[(step["left"], step["right"], step["count"]), *step["runners_up"]] for step in steps]
    assert found == [ranked[:5] for ranked in ranked_pairs(words)]


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"kind": "char-bpe", "lowercase": True},
        {"preset": "gpt4", "max_token_length": 4},
        {"min_frequency": 30},
    ],
    ids=str,
)
def test_the_steps_are_all_the_merges_of_the_trained_file(recipe):
    steps = tl.learning_steps(prose()[:60], 5000, vocab_size=800, **recipe)
    trained = tl.train(prose()[:60], vocab_size=800, **recipe)
    assert pairs_of(steps) == merges_of(trained)
    assert [trained.token_to_id(left + right) for left, right in pairs_of(steps)] == steps["id"].tolist()


def test_the_steps_are_those_of_the_librarys_own_trainer():
    theirs = tl.train(prose(), vocab_size=357, min_documents=1, engine="tokenizers")
    assert pairs_of(tl.learning_steps(prose(), 100, min_documents=1)) == merges_of(theirs)


def test_an_open_splitting_is_settled_as_in_training():
    hindi = aligned_sample()["Hindi"]
    steps = tl.learning_steps(hindi)
    assert pairs_of(steps) == merges_of(tl.train(hindi))[:50] != pairs_of(tl.learning_steps(hindi, splitting="gpt2"))
    assert "o200k" in steps.backdrop.notes[0]


def test_saved_counts_give_the_same_steps():
    counts = tl.count_words(prose()[:60], tl.Recipe())
    assert tl.learning_steps(counts, 20).equals(tl.learning_steps(prose()[:60], 20))


def test_superwords_are_followed_up_to_their_first_phrase():
    recipe = {"kind": "superword-bpe", "vocab_size": 357}
    steps = tl.learning_steps(prose()[:100], 100, **recipe)
    assert pairs_of(steps) == merges_of(tl.train(prose()[:100], **recipe))[:70]
    assert "phrases" in steps.backdrop.notes[0]


def test_under_parity_each_step_names_the_language_whose_turn_it_was():
    lines = {language: aligned_sample()[language] for language in ("English", "Russian")}
    steps = tl.learning_steps(tl.mix(lines), 200, parity=lines)
    assert pairs_of(steps) == merges_of(tl.train(tl.mix(lines), parity=lines))[:200]
    assert steps["language"][0] == "Russian" and set(steps["language"]) == set(lines)


def test_a_pair_from_too_few_documents_is_counted_but_never_spelt():
    steps = tl.learning_steps(ONE_NAME, 500)
    assert pairs_of(steps) == merges_of(tl.train(ONE_NAME))
    assert next(filter(None, steps["passed_over"])) == [(60, "too few documents")]
    spelt = [left + right for pairs in steps["runners_up"] for left, right, _ in pairs] + steps["text"].tolist()
    assert "Zebu" in spelt and not [text for text in spelt if "Zebul" in text or "bulon" in text]
    assert "in under 3 documents" in steps.backdrop.notes[0]
    assert "Zebulon" in tl.learning_steps(ONE_NAME, min_documents=1)["text"].tolist()


def test_a_pair_that_would_spell_a_special_token_is_passed_over():
    steps = tl.learning_steps(["ab ab cd"], special_tokens=["<s>", "AB"], replacements={"ab": "AB"})
    assert pairs_of(steps)[0] == ("c", "d") and steps["passed_over"][0] == [(2, "reserved spelling")]


def test_the_shown_text_survives_a_pickle_but_goes_into_no_file(tmp_path):
    steps = pickle.loads(pickle.dumps(tl.learning_steps(CLASSROOM, 3, text="a secret")))
    assert "".join(letter.text for letter in steps.backdrop.letters) == "a secret"
    steps[["step", "left"]].to_parquet(tmp_path / "steps.parquet")
    assert b"secret" not in (tmp_path / "steps.parquet").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "unigram"}, "unigram is not a BPE. Pick bpe, char-bpe or superword-bpe."),
        ({"kind": "sentencepiece-bpe"}, "SentencePiece, which reports no steps"),
        ({"merges": 0}, "is 0. Ask for a whole number"),
        ({"merges": 2.5}, "is 2.5"),
    ],
)
def test_what_has_no_steps_is_refused_before_any_text_is_read(options, message):
    with pytest.raises(RecipeError, match=message):
        tl.learning_steps(iter(pytest.fail, None), **options)
