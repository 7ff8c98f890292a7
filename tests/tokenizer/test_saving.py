import json
import pickle

import pytest
from tokenizers import Tokenizer

import tokenizer_lib as tl
from tests.support.needs import BERT, ROBERTA, SMOLLM2, pretrained
from tests.support.small import prose, small, tokenizer_named
from tokenizer_lib.recipe.kinds import KINDS
from tokenizer_lib.tokenizer.probes import probe_texts


@pytest.mark.parametrize("name", [*KINDS, BERT, ROBERTA])
def test_a_saved_folder_gives_the_same_ids_in_load_and_in_autotokenizer(name, tmp_path):
    from transformers import AutoTokenizer

    tokenizer = tokenizer_named(name)
    folder = tokenizer.save(tmp_path / "saved")
    loaded, texts = tl.load(folder), [*probe_texts(tokenizer), "Hello Paris café"]
    assert (loaded.kind, loaded.roles, loaded.provenance) == (tokenizer.kind, tokenizer.roles, tokenizer.provenance)
    assert loaded.encode_batch(texts) == tokenizer.encode_batch(texts)
    if tokenizer.sentencepiece_model is not None:
        texts = [text for text in texts if "****" not in text and "aaaa" not in text]  # ties, which the twin may break
    assert AutoTokenizer.from_pretrained(folder)(texts)["input_ids"] == tokenizer.encode_batch(texts)


@pytest.mark.parametrize("kind", KINDS)
def test_the_folder_holds_its_few_files_and_no_text_or_path(kind, tmp_path):
    folder = small(kind).save(tmp_path / "saved")
    model = {"tokenizer.model"} if kind.startswith("sentencepiece") else set()
    assert {file.name for file in folder.iterdir()} == {
        "tokenizer.json",
        "tokenizer_config.json",
        "workbench.json",
    } | model
    everything = b"".join(file.read_bytes() for file in folder.iterdir())
    assert b"/tmp" not in everything
    assert str(tmp_path).encode() not in everything
    assert max(prose(), key=len)[:40].encode() not in everything
    assert json.loads((folder / "workbench.json").read_bytes())["format_version"] == 3


def test_the_class_is_the_generic_one_that_transformers_4_and_5_both_know(tmp_path):
    config = json.loads((small("wordpiece").save(tmp_path / "saved") / "tokenizer_config.json").read_bytes())
    assert (config["tokenizer_class"], config["cls_token"]) == ("PreTrainedTokenizerFast", "[CLS]")


def test_a_folder_that_transformers_saved_opens_and_is_saved_under_the_generic_class(tmp_path):
    from transformers import AutoTokenizer

    AutoTokenizer.from_pretrained(small("bpe").save(tmp_path / "ours")).save_pretrained(tmp_path / "theirs")
    loaded = tl.load(tmp_path / "theirs")
    assert (loaded.encode("the café"), loaded.roles) == (small("bpe").encode("the café"), small("bpe").roles)
    config = json.loads((loaded.save(tmp_path / "again") / "tokenizer_config.json").read_bytes())
    assert config["tokenizer_class"] == "PreTrainedTokenizerFast"


def test_padding_and_truncation_are_never_saved(tmp_path):
    library = Tokenizer.from_str(small("wordpiece").library.to_str())
    library.enable_padding(length=128)
    library.enable_truncation(128)
    saved = json.loads((tl.Tokenizer(library).save(tmp_path / "saved") / "tokenizer.json").read_bytes())
    assert (saved["padding"], saved["truncation"]) == (None, None)


def test_a_chat_template_survives_saving(tmp_path):
    tokenizer = pretrained(SMOLLM2)
    assert "<|im_start|>" in tl.load(tokenizer.save(tmp_path / "saved")).config["chat_template"]


def test_nothing_is_overwritten_unasked_and_no_old_model_is_left_behind(tmp_path):
    folder = small("sentencepiece-bpe").save(tmp_path / "saved")
    with pytest.raises(tl.OutputError, match="already exists"):
        small("bpe").save(folder)
    assert tl.load(folder).kind == "sentencepiece-bpe"
    assert tl.load(small("bpe").save(folder, overwrite=True)).kind == "bpe"


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickled_tokenizer_still_spells_out_special_tokens(kind):
    tokenizer, text = small(kind), "a</s><|endoftext|>[SEP]b"
    ids = tokenizer.encode(text, special_as_text=True)
    assert pickle.loads(pickle.dumps(tokenizer)).encode(text, special_as_text=True) == ids != tokenizer.encode(text)
