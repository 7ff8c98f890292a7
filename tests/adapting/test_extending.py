import functools
import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, models, pre_tokenizers, trainers
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.extension_bases import (
    BASES,
    DRUGS,
    bare_ids,
    new_texts,
    notes,
    pieces,
    prose,
    small_base,
    total_tokens,
)
from tokenizer_lib import ExtensionRequest
from tokenizer_lib.adapting.extension.extending import learn_extension
from tokenizer_lib.tokenizer.saving import folder_files

every_base = pytest.mark.parametrize("kind", BASES)
fragments = st.sampled_from([*DRUGS, " ", "  ", "\n", "the", "s", ".", "<0x41>", "##", "語", "🦩", "profen", "12"])
texts = st.lists(fragments | st.text(max_size=3), max_size=8).map("".join)


@functools.cache
def extended(kind):
    return tl.extend(small_base(kind), notes(), new_tokens=40)


def copy_of(base):
    return LibraryTokenizer.from_str(base.library.to_str())


@every_base
def test_extension_keeps_every_old_id_and_adds_as_many_as_asked(kind):
    base, grown = small_base(kind), extended(kind)
    assert list(grown.get_vocab().items())[: base.vocab_size] == list(base.get_vocab().items())
    assert grown.vocab_size == base.vocab_size + 40
    assert (grown.special_tokens, grown.roles, grown.layout, grown.kind) == (
        base.special_tokens,
        base.roles,
        base.layout,
        base.kind,
    )
    assert grown.added_tokens.keys() == base.added_tokens.keys()


@every_base
def test_unseen_text_of_the_domain_gets_much_shorter(kind):
    unseen = notes(50, seed=1)
    assert total_tokens(extended(kind), unseen) < 0.8 * total_tokens(small_base(kind), unseen)


@every_base
@settings(max_examples=60)
@given(text=texts)
def test_what_round_tripped_still_does(kind, text):
    base, grown = small_base(kind), extended(kind)
    (old,), (new,) = bare_ids(base, [text]), bare_ids(grown, [text])
    if base.decode(old) == text:
        assert grown.decode(new) == text


@pytest.mark.parametrize("kind", [kind for kind in BASES if kind != "wordpiece"])
def test_new_ids_only_ever_join_old_ones(kind):
    base, grown = small_base(kind), extended(kind)
    parts = grown.provenance.new_token_parts
    lines = [*notes(50, seed=1), *prose()]
    spelt_out = [[old for token in row for old in parts.get(token, (token,))] for row in bare_ids(grown, lines)]
    assert spelt_out == bare_ids(base, lines)


@every_base
def test_no_word_that_was_one_token_is_broken_up(kind):
    base = small_base(kind)
    words = [word for word in set(" ".join(prose()).split()) if len(pieces(base, word)) == 1]
    assert len(words) > 20
    assert bare_ids(extended(kind), words) == bare_ids(base, words)


@every_base
def test_the_same_input_gives_the_same_files(kind):
    again = tl.extend(pickle.loads(pickle.dumps(small_base(kind))), iter(notes()), new_tokens=40)
    assert folder_files(again) == folder_files(extended(kind))


@every_base
def test_the_saved_folder_gives_the_same_ids_and_map(kind, tmp_path):
    grown = extended(kind)
    loaded = tl.load(grown.save(tmp_path / "grown"))
    assert loaded.encode_batch(notes()) == grown.encode_batch(notes())
    assert loaded.provenance.new_token_parts == grown.provenance.new_token_parts
    in_json = LibraryTokenizer.from_file(str(tmp_path / "grown" / "tokenizer.json"))
    assert [encoding.ids for encoding in in_json.encode_batch(notes())] == grown.encode_batch(notes())


@pytest.mark.parametrize("kind", ["sentencepiece-bpe", "sentencepiece-unigram"])
def test_a_bare_sentencepiece_model_grows_as_a_model(kind, tmp_path):
    from sentencepiece import SentencePieceProcessor

    (tmp_path / "bare.model").write_bytes(small_base(kind).sentencepiece_model)
    grown = tl.extend(tl.load(tmp_path / "bare.model"), notes(), new_tokens=60, terms=["ibuprofen"])
    processor = SentencePieceProcessor(model_proto=grown.sentencepiece_model)
    assert processor.get_piece_size() == grown.vocab_size
    assert processor.encode("ibuprofen", out_type=str) == ["▁ibuprofen"]


@pytest.mark.parametrize("kind", [kind for kind in BASES if kind != "wordpiece"])
def test_extending_twice_maps_every_new_id_to_ids_of_the_first_base(kind, tmp_path):
    base = small_base(kind)
    first = tl.load(tl.extend(base, notes(), new_tokens=10).save(tmp_path / "first"))
    second = tl.extend(first, notes(), new_tokens=25)
    parts = second.provenance.new_token_parts
    assert list(parts) == list(range(base.vocab_size, base.vocab_size + 35))
    for new_id, old_ids in parts.items():
        assert max(old_ids) < base.vocab_size
        assert b"".join(map(base.token_bytes, old_ids)) == second.token_bytes(new_id)


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_added_tokens_past_the_vocabulary_keep_their_ids(kind):
    library = copy_of(small_base(kind))
    library.add_special_tokens(["<|tool|>"])
    library.add_tokens([AddedToken("zzyzx", normalized=False)])
    base = tl.Tokenizer(library)
    grown = tl.extend(base, notes(), new_tokens=20)
    reloaded = LibraryTokenizer.from_str(grown.library.to_str())
    assert [reloaded.token_to_id(token) for token in ("<|tool|>", "zzyzx")] == [
        base.vocab_size - 2,
        base.vocab_size - 1,
    ]
    assert min(grown.provenance.new_token_parts) == base.vocab_size
    assert grown.encode("a<|tool|>zzyzx") == base.encode("a<|tool|>zzyzx")


@every_base
def test_fewer_tokens_are_the_first_of_more(kind):
    extension = learn_extension(small_base(kind), notes(), ExtensionRequest(new_tokens=40))
    assert extension.at(15).library.to_str() == tl.extend(small_base(kind), notes(), 15).library.to_str()


def test_merges_only_adds_one_merge_for_each_token():
    base = small_base("bpe")
    model, old = (
        json.loads(tokenizer.library.to_str())["model"]
        for tokenizer in (tl.extend(base, notes(), 40, merges_only=True), base)
    )
    assert not model["ignore_merges"]
    assert model["merges"][: len(old["merges"])] == old["merges"]
    assert ["".join(merge) for merge in model["merges"][len(old["merges"]) :]] == list(model["vocab"])[-40:]


def test_frequent_merges_are_those_that_bpe_training_would_go_on_with():
    corpus = notes() * 3
    smaller, larger = (tl.train(corpus, kind="bpe", vocab_size=size) for size in (290, 330))
    grown = tl.extend(smaller, corpus, 40, merges_only=True)
    assert grown.get_vocab() == larger.get_vocab()


def test_whole_words_save_more_than_merges_alone():
    base, unseen = small_base("bpe"), notes(50, seed=1)
    mixed, merges = (tl.extend(base, notes(), 12, merges_only=only) for only in (False, True))
    assert total_tokens(mixed, unseen) < total_tokens(merges, unseen)


def test_a_bpe_gets_merges_unless_it_has_whole_words_and_those_come_with_who_will_disagree():
    base = small_base("bpe").with_roles()
    base.config["tokenizer_class"] = "RobertaTokenizer"
    mixed, merges = (tl.extend(base, notes(), 12, merges_only=only) for only in (False, None))
    (note,) = mixed.provenance.notes
    assert "RobertaTokenizer, llama.cpp and" in note
    assert (mixed.library.model.ignore_merges, merges.library.model.ignore_merges) == (True, False)
    assert "Only merges" in merges.provenance.notes[0]
    assert new_texts(tl.extend(mixed, terms=["zolpidem"]))[-2:] == [" zolpidem", "zolpidem"]


def test_whole_words_are_left_out_where_they_would_wake_an_unreachable_entry():
    content = json.loads(small_base("bpe").library.to_str())
    content["model"]["vocab"]["Ġzebra"] = len(content["model"]["vocab"])
    base = tl.Tokenizer(LibraryTokenizer.from_str(json.dumps(content)))
    grown = tl.extend(base, notes(), 20)
    assert pieces(grown, "a zebra") == pieces(base, "a zebra") != ["a", "Ġzebra"]
    assert "Only merges were added" in grown.provenance.notes[0]


@every_base
@pytest.mark.parametrize("spelling", [" warfarin", "warfarin"])
def test_a_struck_token_gives_its_place_to_the_next_best(kind, spelling):
    base = small_base(kind)
    assert " warfarin" in new_texts(tl.extend(base, notes(), 70))
    grown = tl.extend(base, notes(), 70, without=[spelling])
    assert " warfarin" not in new_texts(grown)
    assert len(new_texts(grown)) == 70


def test_a_word_that_is_spread_widely_beats_a_burst_of_the_same_size():
    filler = ["a " * 4000]
    corpus = [line for _ in range(10) for line in ("a qqqzzzq", *filler)] + ["a" + " zzqzqzq" * 11]
    base = tl.train(["a a a q z"], kind="bpe", vocab_size=300)
    assert new_texts(tl.extend(base, corpus, 1, merges_only=False)) == [" qqqzzzq"]


@pytest.mark.parametrize("kind", ["char-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "sentencepiece-unigram"])
def test_characters_that_the_base_lacks_become_tokens(kind):
    grown = tl.extend(small_base(kind), ["привет мир"] * 50, 30)
    (ids,) = bare_ids(grown, ["привет мир"])
    assert len(ids) == 2
    assert grown.decode(ids) == "привет мир"


def test_digits_that_the_vocabulary_keeps_apart_stay_apart():
    grown = tl.extend(small_base("llama-like"), ["in 2024 and 2024 we took ibuprofen"] * 50, 30)
    assert pieces(grown, "2024") == ["▁", "2", "0", "2", "4"]
    assert pieces(grown, "took ibuprofen") == ["▁took", "▁ibuprofen"]


@pytest.mark.parametrize("kind", ["char-bpe", "llama-like"])
def test_no_new_piece_is_spelt_like_a_fallback_byte(kind):
    corpus = [f"{letter}<0xab>" for letter in "abcdefghijklmnopqrstuvwxyz"] * 5
    grown = tl.extend(small_base(kind), corpus, 12, merges_only=True)
    assert grown.decode(bare_ids(grown, ["é<0xab>"])[0]) == "é<0xab>"


def test_a_base_that_marks_the_ends_of_words_is_extended_by_merges():
    library = LibraryTokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"))
    library.pre_tokenizer = pre_tokenizers.Whitespace()
    options = {"special_tokens": ["<unk>"], "end_of_word_suffix": "</w>", "show_progress": False}
    library.train_from_iterator(prose(), trainers.BpeTrainer(vocab_size=500, **options))
    assert pieces(tl.extend(tl.Tokenizer(library), notes(), 80), "took warfarin") == ["took</w>", "warfarin</w>"]


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_endless_words_give_tokens_of_sane_length(kind):
    grown = tl.extend(small_base(kind), ["=" * 50_000, "ab" * 100_000, *notes(20)], 30)
    assert max(map(len, new_texts(grown))) <= 64


def test_a_corpus_that_runs_out_of_tokens_says_so():
    grown = tl.extend(small_base("bpe"), ["a warfarin"], 500, merges_only=False)
    assert new_texts(grown) == [" warfarin"]
    assert grown.provenance.notes[0] == (
        "1 of the 500 tokens asked for could be added: no other token would shorten this corpus."
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a corpus, terms or another tokenizer"),
        ({"corpus": []}, "no documents"),
        ({"corpus": "notes.txt"}, "read_corpus"),
        ({"corpus": ["<|endoftext|>"]}, "finds no words"),
        ({"corpus": ["a"], "new_tokens": 0}, "Ask for some"),
        ({"corpus": ["a"], "new_tokens": -1}, "whole number"),
        ({"corpus": ["a"], "new_tokens": 2.5}, "whole number"),
        ({"terms": "statin"}, "Give a list"),
        ({"terms": ["a\ud800"]}, "not Unicode"),
        ({"from_tokenizer": "gpt2"}, "load"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_with_the_fix(arguments, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        tl.extend(small_base("bpe"), **arguments)


def test_a_word_level_base_is_refused():
    base = tl.Tokenizer(LibraryTokenizer(models.WordLevel({"a": 0}, "a")))
    with pytest.raises(tl.TokenizerError, match="Extend a BPE, WordPiece or Unigram"):
        tl.extend(base, ["b"])


@pytest.mark.parametrize("kind", ["sentencepiece-bpe", "sentencepiece-unigram"])
def test_a_null_character_does_not_spoil_a_sentencepiece_model(kind):
    grown = tl.extend(small_base(kind), ["zolpidem\0\0 zolpidem"] * 9, 5, terms=["a\0b"])
    assert grown.decode(grown.encode("zolpidem\0\0", add_special_tokens=False)) == "zolpidem\0\0"
    assert "cannot be one token" in grown.provenance.notes[0]
