import re

import pytest
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.training import BASELINES, learnt_pieces, manual, round_trip, trained
from tokenizer_lib.recipe import KINDS

CATS = ["the cat sat on the mat.", "the cat ate the rat.", "a cat"]


def test_word_keeps_the_most_frequent_words_with_ties_in_byte_order():
    tokenizer = tl.train(CATS, kind="word", vocab_size=9)
    assert learnt_pieces(tokenizer) == [" cat", " the", ".", "the", " ate"]
    assert round_trip(tokenizer, "the cat ate the dog.") == "the cat ate the<unk>."


def test_char_gives_every_character_one_token_and_adds_none():
    tokenizer = tl.train(CATS, kind="char")
    assert set(learnt_pieces(tokenizer)) == set("".join(CATS))
    assert [segment.text for segment in tokenizer.split("  a  hat ")] == list("  a  hat ")
    assert len(tokenizer.encode("  a  h☃☃t ")) == 10
    assert tokenizer.provenance.notes == (
        "The vocabulary has 16 entries, not the 8,000 asked for: the corpus has no other characters.",
    )


@pytest.mark.parametrize(("kind", "lost"), [("word", len("dog")), ("char", len("dg"))])
def test_what_is_unknown_is_counted_as_lost(kind, lost):
    scores = tl.compare({"mine": tl.train(CATS, kind=kind)}, ["the cat ate the dog."]).loc["mine"]
    assert (scores["fidelity"], scores["lost_share"]) == ("loses text", lost / len("thecatatethedog."))


def test_word_does_not_win_a_sweep_by_losing_text():
    result = tl.sweep(manual(200_000), kinds=["word", "bpe"], sizes=[500])
    assert result.best_recipe.kind == "bpe"
    assert "word needs fewer tokens, but loses text" in result.summary


@pytest.mark.parametrize(("kind", "kept"), [("word", ["abc"]), ("char", ["a", "b", "c"])])
def test_nothing_rarer_than_the_minimum_frequency_gets_an_entry(kind, kept):
    assert learnt_pieces(tl.train(["abc"] * 5 + ["xyz"] * 4, kind=kind, min_frequency=5)) == kept


def test_an_endless_word_gets_no_entry():
    assert learnt_pieces(tl.train(["a" * 200_000, "b"], kind="word")) == ["b"]


@pytest.mark.parametrize("kind", BASELINES)
def test_every_splitting_brings_known_text_back(kind):
    text = "  It's 12345 ☃\n\n\tx "
    for splitting in KINDS[kind].splittings:
        assert round_trip(tl.train([text], kind=kind, splitting=splitting), text) == text


@pytest.mark.parametrize(("kind", "unrecorded"), [("word", "wordlevel"), ("char", "char-bpe")])
def test_only_its_record_makes_a_file_a_baseline(kind, unrecorded, tmp_path):
    folder = trained(kind=kind).save(tmp_path / "saved")
    assert tl.load(folder).kind == kind
    assert tl.Tokenizer(LibraryTokenizer.from_file(str(folder / "tokenizer.json"))).kind == unrecorded


def test_the_curve_of_word_suggests_the_size_that_loses_least():
    curve = tl.sweep(manual(200_000), kinds=["word"], sizes=[200, 800]).curves["word"]
    assert (curve.points["tokens"].nunique(), curve.suggested_size, curve.floor) == (1, 800, None)
    less, more = map(
        int, re.fullmatch(r".* At 800 it loses (\d+)% of the text, against (\d+)% at 200.", curve.reason).groups()
    )
    assert 0 < less < more
