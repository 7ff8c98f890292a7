import json

import pytest

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, pretrained
from tests.support.training import manual, round_trip, trained
from tokenizer_lib.recipe.pipeline import build_pipeline
from tokenizer_lib.recipe.presets import DESCRIPTIONS, PRESETS
from tokenizer_lib.tokenizer.probes import probe_texts


def tokens(tokenizer, *texts):
    return tokenizer.library.encode(*texts).tokens


def test_every_preset_is_described():
    assert set(DESCRIPTIONS) == set(PRESETS)


@pytest.mark.parametrize(("preset", "repo"), [("gpt2", GPT2), ("bert", BERT)])
def test_a_preset_around_the_real_vocabulary_gives_the_real_ids(preset, repo):
    real = pretrained(repo)
    ours = build_pipeline(PRESETS[preset], real.library.model)
    texts = [*probe_texts(), *manual(3000)]
    assert [row.ids for row in ours.encode_batch(texts)] == real.encode_batch(
        texts, add_special_tokens=False, special_as_text=True
    )
    assert PRESETS[preset].vocab_size == real.vocab_size


@pytest.mark.parametrize("preset", ["gpt2", "bert"])
def test_the_models_own_class_gives_the_ids_of_its_preset(preset):
    from transformers import BertTokenizer, GPT2Tokenizer

    mine = trained(preset=preset)
    if preset == "bert":
        theirs = BertTokenizer(vocab=mine.get_vocab())
    else:
        merges = json.loads(mine.library.to_str())["model"]["merges"]
        theirs = GPT2Tokenizer(vocab=mine.get_vocab(), merges=list(map(tuple, merges)))
    texts = [*probe_texts(mine), "Hello Paris café"]
    assert theirs(texts)["input_ids"] == mine.encode_batch(texts)


def test_albert_turns_doubled_marks_into_quotes_and_types_the_second_text():
    albert = trained(preset="albert")
    assert list(albert.special_tokens) == ["[CLS]", "[SEP]", "<unk>", "<pad>", "[MASK]"]
    assert round_trip(albert, "``Hi''") == '"Hi"'
    assert tokens(albert, "the", "the") == ["[CLS]", "▁the", "[SEP]", "▁the", "[SEP]"]
    assert albert.library.encode("the", "the").type_ids == [0, 0, 0, 1, 1]


def test_translation_lowercases_and_cuts_at_punctuation():
    translation = trained(preset="translation")
    assert list(translation.special_tokens) == ["[PAD]", "[BOS]", "[EOS]", "[UNK]"]
    assert tokens(translation, "The,the") == ["[BOS]", "the", ",", "the", "[EOS]"]


@pytest.mark.parametrize("kind", ["bpe", "wordpiece"])
def test_domain_works_as_both_kinds_with_robertas_template(kind):
    domain = trained(preset="domain", kind=kind)
    assert list(domain.special_tokens) == ["<unk>", "<pad>", "<mask>", "<s>", "</s>"]
    assert tokens(domain, "À", "a") == ["<s>", "a", "</s>", "</s>", "a", "</s>"]
    assert set(domain.library.encode("a", "a").type_ids) == {0}


def test_llama_keeps_spacing_and_cuts_digits():
    llama = trained(preset="llama")
    assert round_trip(llama, "  ﬁ\n\n☃ ") == "  fi\n\n☃ "
    assert tokens(llama, "100") == ["▁", "1", "0", "0", "</s>"]
    assert (llama.roles.pad, llama.roles.bos, llama.roles.eos) == ("<pad>", "<s>", "</s>")


def test_gpt4_cuts_numbers_in_threes():
    gpt4 = tl.train(["1234567"] * 5, preset="gpt4")
    assert tokens(gpt4, "1234567") == ["123", "456", "7"]
