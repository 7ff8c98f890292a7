import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, pretrained
from tests.support.small import KEEPING_ALL_TEXT, KINDS_AND_PRETRAINED, awkward_text, numbered, opened, tokenizer_named
from tokenizer_lib.tokenizer.probes import probe_texts


def assert_partition(tokenizer, text, special_as_text):
    segments = tokenizer.split(text, special_as_text=special_as_text)
    ids = tokenizer.encode(text, add_special_tokens=False, special_as_text=special_as_text)
    assert "".join(segment.text for segment in segments) == text
    assert [token_id for segment in segments for token_id in segment.ids] == ids
    for segment in segments:
        assert segment.text == text[segment.start : segment.end] != ""
        assert segment.pieces == tuple(map(tokenizer.id_to_token, segment.ids))
        assert (segment.status == "dropped") == (not segment.ids)


def described(segments):
    return [(segment.text, len(segment.ids), segment.status) for segment in segments]


@pytest.mark.parametrize("name", [*KINDS_AND_PRETRAINED, SMOLLM2])
def test_segments_join_to_the_input_and_hold_every_id_once_in_order(name):
    tokenizer = tokenizer_named(name)

    @settings(max_examples=150)
    @given(awkward_text, st.booleans())
    def holds(text, special_as_text):
        assert_partition(tokenizer, text, special_as_text)

    holds()
    for text in probe_texts(tokenizer):
        assert_partition(tokenizer, text, False)


@given(st.text(st.characters(codec="ascii"), max_size=40))
def test_ascii_has_one_id_a_segment_under_gpt2(text):
    assert all(len(segment.ids) == 1 for segment in pretrained(GPT2).split(text))


def test_a_character_split_over_tokens_stays_whole():
    segments = pretrained(GPT2).split("a 🦩 語")
    assert [segment.text for segment in segments] == ["a", " 🦩", " 語"]
    assert [pretrained(GPT2).decode(segment.ids) for segment in segments] == ["a", " 🦩", " 語"]


@pytest.mark.parametrize("kind", KEEPING_ALL_TEXT)
def test_a_run_of_characters_in_bytes_is_a_segment_each(kind):
    segments = tokenizer_named(kind).split("今天é好")
    assert [segment.text for segment in segments] == list("今天é好")
    assert [len(segment.ids) for segment in segments[1:]] == [3, 2, 3]


def test_a_stripped_accent_stays_with_its_letter():
    assert described(pretrained(BERT).split("cafe\u0301 au")) == [
        ("cafe\u0301", 1, "plain"),
        (" ", 0, "dropped"),
        ("au", 1, "plain"),
    ]


def test_robertas_spaces_belong_to_their_tokens():
    assert described(pretrained(ROBERTA).split("a  b")) == [("a", 1, "plain"), (" ", 1, "plain"), (" b", 1, "plain")]


@pytest.mark.parametrize(("text", "lost"), [("a" * 101, 101), ("hello🦩", 6), ("a" * 100, 0), ("[UNK]", 0)])
def test_every_character_behind_an_unknown_id_is_lost(text, lost):
    assert sum(segment.lost_characters for segment in pretrained(BERT).split(text)) == lost


def test_unigram_cannot_hide_its_unknowns():
    segments = pretrained(T5).split("a 語語")
    assert (segments[-1].text[-2:], segments[-1].status, segments[-1].lost_characters) == ("語語", "unknown", 2)


def test_dropped_spacing_is_no_loss_but_a_dropped_character_is():
    segments = pretrained(BERT).split("a \u200b b")
    assert [(segment.text, segment.lost_characters) for segment in segments if not segment.ids] == [
        (" ", 0),
        ("\u200b", 1),
        (" ", 0),
    ]


@pytest.fixture
def without_unknown(tmp_path):
    library = Tokenizer(models.BPE(numbered("a", "b", "e", "r", "ra"), [("r", "a")]))
    library.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return opened(library, tmp_path)


def test_the_character_that_vanishes_is_the_one_marked_as_dropped(without_unknown):
    assert [(segment.text, segment.pieces) for segment in without_unknown.split("Zebra bZe")] == [
        ("Z", ()),
        ("e", ("e",)),
        ("b", ("b",)),
        ("ra", ("ra",)),
        (" ", ()),
        ("b", ("b",)),
        ("Z", ()),
        ("e", ("e",)),
    ]


def test_a_merge_across_a_vanished_character_does_not_hide_the_loss(without_unknown):
    @given(st.text("aberZ☃ ", max_size=12))
    def holds(text):
        assert_partition(without_unknown, text, False)
        assert sum(segment.lost_characters for segment in without_unknown.split(text)) == sum(map(text.count, "Z☃"))

    holds()


def test_a_byte_that_smollm2_lacks_is_marked_where_it_stands():
    assert [segment.text for segment in pretrained(SMOLLM2).split("\x04!?") if segment.lost_characters] == ["\x04"]
