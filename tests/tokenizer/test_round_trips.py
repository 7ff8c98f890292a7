import pytest
from hypothesis import given, settings

import tokenizer_lib as tl
from tests.support.needs import GPT2, T5, pretrained
from tests.support.small import KEEPING_ALL_TEXT, awkward_text, small
from tokenizer_lib.analysis.scores.changes import round_trip
from tokenizer_lib.recipe import KINDS

ON_METASPACE = [kind for kind in KEEPING_ALL_TEXT if not KINDS[kind].byte_level]


@pytest.mark.parametrize("kind", KEEPING_ALL_TEXT)
@pytest.mark.parametrize("text", ["  the cat", " ", "the cat ", "the\ncat\tsat", "x² ﬁ", "Zebra ☃ naïve", "<0x41>"])
def test_spacing_and_compatibility_characters_come_back(kind, text):
    assert round_trip(small(kind), text) == text


@pytest.mark.parametrize("kind", KEEPING_ALL_TEXT)
def test_any_text_without_a_space_mark_comes_back(kind):
    @settings(max_examples=150)
    @given(awkward_text.map(lambda text: text.replace("▁", "")))
    def holds(text):
        assert round_trip(small(kind), text) == text

    holds()


@pytest.mark.parametrize("kind", ON_METASPACE)
def test_the_space_mark_becomes_a_space_and_counts_as_changed(kind):
    assert round_trip(small(kind), "a▁b") == "a b"
    scores = tl.compare({"mine": small(kind)}, ["a▁b", "a b"], basic=True).loc["mine"]
    assert (scores["fidelity"], scores["round_trip_share"]) == ("changes text", 0.5)


def test_special_token_text_is_a_control_id_unless_asked_otherwise():
    gpt2, text = pretrained(GPT2), "a<|endoftext|>b"
    assert gpt2.encode(text) == [64, 50256, 65]
    assert [segment.status for segment in gpt2.split(text)] == ["plain", "special", "plain"]
    assert 50256 not in gpt2.encode(text, special_as_text=True)
    assert {segment.status for segment in gpt2.split(text, special_as_text=True)} == {"plain"}


@pytest.mark.parametrize("kind", KEEPING_ALL_TEXT)
def test_every_kind_can_spell_out_its_special_tokens(kind):
    tokenizer = small(kind)
    text = f"a{tokenizer.roles.eos}b"
    assert tokenizer.eos_token_id in tokenizer.encode(text, add_special_tokens=False)
    assert tokenizer.eos_token_id not in tokenizer.encode(text, add_special_tokens=False, special_as_text=True)
    assert round_trip(tokenizer, text) == text


def test_scoring_takes_special_token_text_as_ordinary_text():
    gpt2, text = pretrained(GPT2), "a<|endoftext|>b"
    scores = tl.compare({"gpt2": gpt2}, [text], basic=True).loc["gpt2"]
    assert (scores["tokens"], scores["fidelity"]) == (len(gpt2.encode(text, special_as_text=True)), "exact")


def test_where_a_special_token_is_a_piece_too_it_is_counted_and_reported():
    finding = tl.check(pretrained(T5), ["a</s>b", "c</s>"]).loc["special-token text"]
    assert finding["status"] == "warn"
    assert "2 times" in finding["finding"]
