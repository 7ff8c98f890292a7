import io
from collections import Counter

import pytest
import sentencepiece

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, T5, pretrained
from tests.support.parallel_text import decoded_pairs, encoded_pairs, packed_pairs, sample_pairs, small_tokenizer
from tokenizer_lib.errors import PackError
from tokenizer_lib.recipe import KINDS


def saved(packed):
    return [tl.load(packed.folder / side.tokenizer) for side in (packed.src, packed.tgt)]


def test_by_default_each_side_gets_sentencepiece_bpe_trained_on_its_own_text(pack):
    packed = pack(tokenizer=None, dropout=None)
    english, french = saved(packed)
    recipe = english.provenance.recipe
    assert (recipe.kind, recipe.vocab_size, recipe.character_coverage) == ("sentencepiece-bpe", 32000, 1)
    assert (packed.src.dropout, packed.tgt.dropout, recipe.byte_fallback) == (0, 0, True)
    assert english.token_to_id("▁the")
    assert not french.token_to_id("▁the")
    assert (packed.folder / "tokenizer.decoder.32000.BPE.model").read_bytes() == french.sentencepiece_model


def test_a_shared_tokenizer_learns_from_both_sides(pack):
    switches = {"byte_fallback": True, "split_digits": True, "merge_across_spaces": True}
    packed = pack(tokenizer=None, shared_tokenizer=True, src_vocab_size=900, tgt_vocab_size=800, **switches)
    shared, _ = saved(packed)
    assert shared.provenance.corpus["documents"] == 2 * len(sample_pairs())
    assert all(getattr(shared.provenance.recipe, name) for name in switches)
    assert [path.name for path in packed.folder.glob("*.model")] == ["shared_tokenizer.900.BPE.model"]
    assert any("900, and not 800" in note for note in packed.notes)


def test_each_side_takes_its_own_size_coverage_dropout_and_direction(pack):
    packed = pack(
        tokenizer=None,
        vocab_size=200,
        tgt_vocab_size=300,
        tgt_coverage=0.9,
        byte_fallback=False,
        src_dropout=0.5,
        tgt_right_to_left=True,
    )
    english, french = saved(packed)
    assert (english.vocab_size, french.vocab_size) == (200, 300)
    assert packed.tgt.unknown_share > 0.05 > packed.src.unknown_share
    plain, found = encoded_pairs(sample_pairs(), english, french), packed_pairs(packed)
    assert sorted(tgt for _, tgt in found) == sorted(tgt[::-1] for _, tgt in plain)
    assert sum(len(src) for src, _ in found) > sum(len(src) for src, _ in plain)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_can_be_trained_on_the_spot(pack, kind):
    packed = pack(tokenizer=None, shared_tokenizer=True, kind=kind, vocab_size=400)
    assert packed.src.kind == kind
    assert packed_pairs(packed) == encoded_pairs(sample_pairs(), *saved(packed))


def test_a_pretrained_encoder_lends_cls_and_sep_and_the_other_side_is_trained(pack):
    bert = pretrained(BERT)
    packed = pack(tokenizer=None, src_tokenizer=BERT, dropout=None, vocab_size=300)
    assert (packed.src.bos_id, packed.src.eos_id, packed.src.pad_id) == (101, 102, 0)
    assert [(side.trained, side.dropout) for side in (packed.src, packed.tgt)] == [(False, 0), (True, 0)]
    assert {(101, *src, 102) for src, _ in packed_pairs(packed)} == {
        tuple(bert.encode(src)) for src, _ in sample_pairs()
    }


def test_one_given_tokenizer_serves_both_sides_when_shared(pack, tmp_path):
    folder = small_tokenizer().save(tmp_path / "mine")
    packed = pack(tokenizer=None, tgt_tokenizer=folder / "tokenizer.model", shared_tokenizer=True, byte_fallback=True)
    assert packed_pairs(packed) == encoded_pairs(sample_pairs(), small_tokenizer(), small_tokenizer())
    assert "byte_fallback had no effect" in packed.notes[0]


def test_two_different_tokenizers_cannot_be_shared(pack):
    with pytest.raises(PackError, match="two were given"):
        pack(src_tokenizer=tl.train(["some text"], vocab_size=300), shared_tokenizer=True)


def test_a_tokenizer_without_a_pad_of_its_own_is_refused_or_given_one(pack):
    gpt2 = pretrained(GPT2).with_roles(pad="<|endoftext|>")
    with pytest.raises(PackError, match=r"no pad token of its own.*add_missing_tokens=True"):
        pack(tokenizer=gpt2, add_missing_tokens=False)
    pairs = [*sample_pairs(), ("a<|endoftext|>b", "<pad>")]
    packed = pack(pairs, tokenizer=gpt2, dropout=0.1)
    assert (packed.src.pad_id, packed.src.eos_id, packed.src.vocab_size, gpt2.vocab_size) == (
        50257,
        50256,
        50258,
        50257,
    )
    assert decoded_pairs(packed) == Counter(pairs)
    assert packed.src.special_ids_in_text == packed.tgt.special_ids_in_text == 0
    assert any("source has no dropout" in note for note in packed.notes)


def test_a_plain_sentencepiece_model_gets_its_missing_tokens_after_its_last_id(pack, tmp_path):
    model = io.BytesIO()
    texts = iter([text for pair in sample_pairs() for text in pair])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_writer=model, model_type="bpe", vocab_size=200, bos_id=-1, minloglevel=2
    )
    (tmp_path / "old.model").write_bytes(model.getvalue())
    packed = pack(tokenizer=tmp_path / "old.model", add_missing_tokens=True)
    old = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    new = sentencepiece.SentencePieceProcessor(model_file=str(packed.folder / packed.src.sentencepiece_model))
    assert (packed.src.pad_id, packed.src.bos_id, packed.src.eos_id) == (new.pad_id(), new.bos_id(), 2) == (200, 201, 2)
    assert packed_pairs(packed) == Counter((tuple(old.encode(a)), tuple(old.encode(b))) for a, b in sample_pairs())


def test_special_text_that_unigram_cannot_spell_is_counted_and_said(pack):
    packed = pack([("a </s> b", "c")], tokenizer=pretrained(T5), add_missing_tokens=True)
    assert (packed.src.special_ids_in_text, packed.tgt.special_ids_in_text) == (1, 0)
    assert any("spells a special token" in note for note in packed.notes)


def test_a_space_mark_in_the_text_is_counted_and_said(pack):
    packed = pack([("a▁b▁c", "d"), ("▁", "")], clean=True)
    assert decoded_pairs(packed) == {("a b c", "d"): 1}
    assert (packed.src.lines_with_space_mark, packed.tgt.lines_with_space_mark) == (1, 0)
    assert "In 1 line the source holds ▁" in " ".join(packed.notes)
