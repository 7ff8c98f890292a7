import shlex

import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained
from tests.support.small import prose


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_SAVED_FOLDER", str(tmp_path / "saved"))
    (tmp_path / "my notes.txt").write_text("\n".join(prose()))
    return "my notes.txt"


def files_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_it_gives_the_verdict_both_splits_and_the_table(cli, corpus):
    pretrained(GPT2)
    outcome = cli("train", corpus, "--vocab-size", 600, "--against", GPT2, "--out", "mine")
    assert "held-out lines your tokenizer needs" in outcome.out
    assert "more tokens than gpt2" in outcome.out
    assert outcome.out.count("tokens, exact") == 2
    assert "50,257" in outcome.out
    assert tl.load("mine").vocab_size == 600


@pytest.mark.parametrize("options", [["--kind", "unigram", "--holdout", "0.1"], ["--preset", "llama", "--lowercase"]])
def test_the_command_that_it_shows_gives_the_same_files(cli, corpus, tmp_path, options):
    result = cli("train", corpus, "--vocab-size", 600, *options, "--out", "mine", "--json").json
    first = files_of((tmp_path / "mine").rename(tmp_path / "first"))

    assert cli(*shlex.split(result["command"])[1:]).code == 0
    assert files_of(tmp_path / "mine") == first
    assert not any(str(tmp_path).encode() in content or b"my notes" in content for content in first.values())


def test_nothing_is_overwritten_unasked(cli, corpus, tmp_path):
    saved = cli("train", corpus, "--vocab-size", 300, "--json").json["saved"]
    assert saved == str(tmp_path / "saved" / "my-notes-bpe-300")

    refused = cli("train", corpus, "--vocab-size", 400, "--out", saved)
    assert (refused.code, "--overwrite" in refused.err, tl.load(saved).vocab_size) == (2, True, 300)
    assert cli("train", corpus, "--vocab-size", 400, "--out", saved, "--overwrite").code == 0
    assert tl.load(saved).vocab_size == 400
    assert "holds other files" in cli("train", corpus, "--out", ".", "--overwrite").err


def test_a_weight_keeps_a_small_language_from_being_drowned(cli, corpus, tmp_path):
    (tmp_path / "small.txt").write_text("tere hommikust\nhead aega")
    for name, source in (("large", corpus), ("small", "small.txt")):
        assert cli("count", source, "--out", f"{name}.parquet").code == 0
    both = ["train", "--counts", "large.parquet", "--counts", "small.parquet", "--vocab-size", 400]

    assert cli(*both, "--out", "even").code == 0
    assert cli(*both, "--weight", 1, "--weight", 500, "--out", "weighted").code == 0
    assert len(tl.load("weighted").encode(" hommikust")) == 1 < len(tl.load("even").encode(" hommikust"))


@pytest.mark.parametrize("options", [[], ["--preset", "translation"]])
def test_each_language_gets_a_file_that_opens_with_its_special_tokens(cli, corpus, tmp_path, options):
    (tmp_path / "data" / "deep").mkdir(parents=True)
    (tmp_path / "data" / "a.en").write_text("the green house\n" * 9)
    (tmp_path / "data" / "deep" / "b.fr").write_text("la maison verte\n" * 9)
    assert cli("train", "data", "--languages", "en,fr", *options).code == 0

    english, french = (tl.load(tmp_path / "saved" / f"vocab_{language}.json") for language in ("en", "fr"))
    assert [french.id_to_token(token_id) for token_id in french.encode("la")] == ["[BOS]", "la", "[EOS]"]
    assert (english.token_to_id("la"), english.pad_token) == (None, "[PAD]")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "missing.txt"),
        (["my notes.txt", "--kind", "bbpe"], "no kind 'bbpe'"),
        (["my notes.txt", "--holdout", "2"], "held-out share"),
        (["my notes.txt", "--weight", "2"], "belongs to --counts"),
        (["my notes.txt", "--against", "./nothing"], "no file or folder"),
        (["my notes.txt", "--counts", "a.parquet"], "--counts alone"),
        ([".", "--languages", "en,../x"], "not a list of languages"),
        ([], "Give a corpus"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(cli, corpus, tmp_path, arguments, cause):
    outcome = cli("train", *arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert not (tmp_path / "saved").exists()
