"""What an earlier version saved still opens, whole."""

import dataclasses
import json
import shlex
import shutil

import numpy as np
import pytest
from tokenizers import Tokenizer as Library

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tokenizer_lib.corpus import held_out_again

SAVED = ROOT / "tests" / "fixtures" / "saved" / "v1"
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())
KINDS = ("bpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "sentencepiece-unigram")


@pytest.mark.parametrize("name", [*KINDS, "extended"])
def test_a_tokenizer_gives_the_same_ids_here_and_in_transformers(name):
    from transformers import AutoTokenizer

    expected, tokenizer = EXPECTED["tokenizers"][name], tl.load(SAVED / name)
    assert (tokenizer.vocab_size, tokenizer.encode_batch(EXPECTED["probes"])) == (
        expected["vocab_size"],
        expected["ids"],
    )
    assert AutoTokenizer.from_pretrained(SAVED / name)(EXPECTED["probes"])["input_ids"] == expected["ids"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_tokenizer_keeps_its_recipe_and_finds_its_held_out_text_again(kind):
    tokenizer, corpus = tl.load(SAVED / kind), tl.read_corpus(SAVED / "corpus.txt")
    assert (tokenizer.kind, tokenizer.provenance.recipe.kind, tokenizer.provenance.recipe.vocab_size) == (
        kind,
        kind,
        400,
    )
    assert tokenizer.provenance.corpus == corpus.fingerprint()
    assert held_out_again(corpus, tokenizer.provenance.holdout) == EXPECTED["held_out"]


def test_an_extension_keeps_the_old_ids_that_spell_each_new_one():
    extended = tl.load(SAVED / "extended")
    assert list(extended.provenance.new_token_parts) == list(range(400, 410))
    for new_id, parts in extended.provenance.new_token_parts.items():
        assert b"".join(map(extended.token_bytes, parts)) == extended.token_bytes(new_id)


def test_a_recipe_opens():
    recipe = tl.Recipe.load(SAVED / "recipe.json")
    assert (recipe.kind, recipe.vocab_size, recipe.template) == ("unigram", 10_048, "[CLS] A [SEP]")
    assert recipe.replacements == (("``", '"'), ("''", '"'))


def test_a_recipe_for_chat_opens():
    recipe = tl.Recipe.load(SAVED.with_name("v2") / "recipe.json")
    assert (recipe.reserved, recipe.whole_tokens[0], recipe.pattern, recipe.splitting) == (
        8,
        "<think>",
        "Br|Cl|.",
        "pattern",
    )
    assert "<|im_start|>assistant" in recipe.chat_template


def test_counts_open_and_can_be_learnt_from():
    counts = tl.WordCounts.load(SAVED / "counts.parquet")
    assert dict(counts.items()) == {"the": 1, " cat": 1, " and": 1, " the": 1, " hat": 1}
    assert len(tl.train(counts, vocab_size=300).encode(" cat")) == 1


def test_shards_give_their_pairs_back():
    tokenizer = tl.load(SAVED / "char-bpe")
    pairs = [
        [tokenizer.decode(row, skip_special_tokens=True) for row in rows]
        for batch in tl.read_batches(SAVED / "shards")
        for rows in zip(batch["src"], batch["tgt"], strict=True)
    ]
    assert sorted(pairs) == EXPECTED["pairs"]


def test_a_model_that_is_only_a_copy_is_kept_but_does_not_encode():
    folder = SAVED.with_name("v2") / "converted"
    tokenizer = tl.load(folder)
    assert tokenizer.encode(" the") == tokenizer.encode("the")  # the model itself keeps the first space
    assert tokenizer.copied_files == {"tokenizer.model": (folder / "tokenizer.model").read_bytes()}


def test_token_files_give_their_documents_back_and_are_written_alike_today(tmp_path):
    saved = SAVED.with_name("token-files-v1")
    manifest, tokenizer = json.loads((saved / "manifest.json").read_bytes()), tl.load(saved)
    corpus = tl.read_corpus(SAVED / "corpus.txt")
    text = tokenizer.decode(np.fromfile(saved / "val.bin", manifest["dtype"]))
    assert text.split(tokenizer.eos_token)[:-1] == held_out_again(corpus, manifest["holdout"])

    again = shutil.copytree(saved, tmp_path / "again")
    tl.write_tokens(
        tokenizer,
        tl.read_corpus(SAVED / "corpus.txt", unit="line"),
        again,
        format="megatron",
        validation=0.1,
        overwrite=True,
    )
    for name in ("train.bin", "train.idx", "val.bin", "val.idx"):
        assert (again / name).read_bytes() == (saved / name).read_bytes()
    today = json.loads((again / "manifest.json").read_bytes())
    del manifest["tokenizer"]  # another release of `tokenizers` may lay the same tokenizer out otherwise
    assert {key: today[key] for key in manifest} == manifest


def test_token_files_of_conversations_keep_their_mask_and_can_be_written_again(tmp_path):
    saved = SAVED.with_name("token-files-v2")
    manifest, tokenizer = json.loads((saved / "manifest.json").read_bytes()), tl.load(saved)
    ids, mask = np.fromfile(saved / "train.bin", manifest["dtype"]), np.fromfile(saved / "train_mask.bin", np.uint8)
    assert (manifest["format_version"], tokenizer.decode(ids[mask == 1])) == (2, "Hello<|im_end|>")
    again = shutil.copytree(saved, tmp_path / "again")
    row = {"id": "a", "prompt": "Hi", "completion": "Hello"}
    tl.write_tokens(tokenizer, [row], again, validation=0, overwrite=True)
    for name in ("train.bin", "train_mask.bin"):
        assert (again / name).read_bytes() == (saved / name).read_bytes()


LATER = SAVED.with_name("kinds-v1")
LATER_EXPECTED = json.loads((LATER / "expected.json").read_bytes())


@pytest.mark.parametrize("name", LATER_EXPECTED["tokenizers"])
def test_a_later_kind_keeps_its_kind_its_roles_and_its_ids(name):
    from transformers import AutoTokenizer

    expected, probes, tokenizer = LATER_EXPECTED["tokenizers"][name], LATER_EXPECTED["probes"], tl.load(LATER / name)
    assert (tokenizer.kind, len(tokenizer)) == (expected["kind"], expected["vocab_size"])
    assert dataclasses.asdict(tokenizer.roles) == expected["roles"]
    assert tokenizer.encode_batch(probes) == expected["ids"]
    assert AutoTokenizer.from_pretrained(LATER / name)(probes)["input_ids"] == expected["ids"]


def test_an_older_superword_unigram_is_saved_in_the_new_layout_which_opens_with_the_same_ids(tmp_path):
    newer = SAVED.with_name("superword-unigram-v2")
    saved = tl.load(LATER / "superword-unigram").save(tmp_path / "again")
    assert json.loads((saved / "tokenizer.json").read_bytes()) == json.loads((newer / "tokenizer.json").read_bytes())
    probes, expected = LATER_EXPECTED["probes"], LATER_EXPECTED["tokenizers"]["superword-unigram"]["ids"]
    assert tl.load(newer).encode_batch(probes) == expected
    assert [row.ids for row in Library.from_file(str(newer / "tokenizer.json")).encode_batch(probes)] == expected


def test_a_chat_tokenizer_keeps_its_template_and_its_spare_tokens():
    tokenizer = tl.load(LATER / "chat")
    assert tokenizer.encode_chat(LATER_EXPECTED["chat"]) == LATER_EXPECTED["chat_ids"]
    renamed = tl.load(LATER / "special-tokens")
    assert renamed.token_to_id("<|tool|>") == tokenizer.token_to_id("<|reserved_0|>") == 3


def test_vocabulary_files_open_with_the_pipeline_that_was_saved_beside_them():
    expected = LATER_EXPECTED["exports"]
    for name, ids in expected.items():
        assert tl.load(LATER / name).encode_batch(LATER_EXPECTED["probes"], add_special_tokens=False) == ids
    assert set(expected) == {"vocab", "merges", "tiktoken"}


READINGS = SAVED.with_name("readings-v2")
"""Made when line ends were always dropped, separator lines were text, and the splitting never followed the text."""
HELD_OUT = json.loads((READINGS / "held_out.json").read_bytes())


@pytest.mark.parametrize("name", HELD_OUT)
def test_a_tokenizer_from_before_the_reading_changed_is_scored_on_its_held_out_text_alone(cli, name):
    tokenizer, file = tl.load(READINGS / name), READINGS / f"{name}.txt"
    assert held_out_again(tl.read_corpus(file), tokenizer.provenance.holdout) == HELD_OUT[name]
    tokens = len(tokenizer.encode_corpus(HELD_OUT[name]).ids)
    assert tl.compare([tokenizer], tl.read_corpus(file))["tokens"].tolist() == [tokens]
    shown = cli("compare", READINGS / name, "--corpus", file)
    assert f"On {len(HELD_OUT[name])} held-out lines, {name} needs {tokens:,} tokens" in shown.out
    assert "Line ends were kept" not in shown.err


@pytest.mark.parametrize("name", HELD_OUT)
@pytest.mark.parametrize("reading", [{"unit": "line"}, {"keep_line_ends": False}, {"separator": "none"}], ids=str)
def test_training_text_is_known_again_when_it_is_read_with_other_options(name, reading):
    run = tl.train_and_score(tl.read_corpus(READINGS / f"{name}.txt"), tl.Plan(tl.Recipe(vocab_size=400), 0.2))
    scores = tl.compare([run.tokenizer], tl.read_corpus(READINGS / f"{name}.txt", **reading))
    assert scores["tokens"].tolist() == run.scores["tokens"].tolist()


@pytest.mark.parametrize("name", HELD_OUT)
def test_a_recipe_from_before_the_defaults_changed_gives_its_old_ids(cli, tmp_path, name):
    file, old = READINGS / f"{name}.txt", tl.load(READINGS / name)
    run = cli("train", file, "--recipe", READINGS / name, "--holdout", 0.2, "--out", tmp_path / "again", "--json").json
    assert tl.load(tmp_path / "again").get_vocab() == old.get_vocab()
    assert cli(*shlex.split(run["command"])[1:], "--overwrite").code == 0
    assert tl.load(tmp_path / "again").get_vocab() == old.get_vocab()
    assert tl.Recipe.load(tmp_path / "again") == old.provenance.recipe

    lines = [line for line in file.read_text("utf-8").splitlines() if line]
    from_lines, from_file = (tl.train(text, recipe=READINGS / name) for text in (lines, tl.read_corpus(file)))
    assert from_file.get_vocab() == from_lines.get_vocab()


V3 = SAVED.with_name("v3")


def test_a_folder_and_a_recipe_of_version_3_open():
    tokenizer, recipe = tl.load(V3 / "running-text"), tl.Recipe.load(V3 / "recipe.json")
    assert (tokenizer.provenance.recipe, recipe.min_documents) == (recipe, 2)
    assert tokenizer.sentencepiece_model == (V3 / "running-text" / "tokenizer.model").read_bytes()


def test_counts_of_version_2_keep_their_documents():
    counts, today = tl.WordCounts.load(V3 / "counts.parquet"), tl.count_words(["the cat", "the hat", "the cat sat"])
    assert (counts, counts.witnesses.tolist()) == (today, today.witnesses.tolist())
    assert np.count_nonzero(counts.witnesses, axis=1).tolist() == [2, 1, 1, 3]


def test_token_files_of_running_text_find_their_validation_text_again():
    saved = V3 / "running-text"
    manifest = json.loads((saved / "manifest.json").read_bytes())
    text = tl.load(saved).decode(np.fromfile(saved / "val.bin", manifest["dtype"])[:-1])
    assert [text] == held_out_again(tl.read_corpus(SAVED / "corpus.txt"), manifest["holdout"])
