import re
import shlex
from contextlib import nullcontext

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, pretrained
from tests.support.small import prose, small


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


def assert_repeats(cli, folder, *arguments):
    out = cli("train", *arguments, "--out", folder).out
    first = files_of(folder.rename(folder.with_name("first")))
    (shown,) = re.findall("To repeat this: (.*)", out)
    assert cli(*shlex.split(shown)[1:]).code == 0
    assert files_of(folder) == first


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--preset", "translation"],
        ["--special-tokens", "<|endoftext|>"],
        ["--preset", "gpt2", "--role", "unk=", "--drop-duplicates"],
        ["--pair-template", "A <|endoftext|> B"],
    ],
)
@pytest.mark.slow
def test_the_command_shown_for_languages_gives_the_same_files(cli, corpus, tmp_path, options):
    for name, lines in (("a.en", prose()[:40]), ("b.en", prose()[:9] * 9), ("a.fr", ["la maison verte"])):
        (tmp_path / name).write_text("\n".join(lines))
    assert_repeats(cli, tmp_path / "deep" / "my vocabs", ".", "--languages", "en,fr", "--vocab-size", 400, *options)


def test_the_command_shown_for_counts_gives_the_same_files(cli, corpus, tmp_path):
    for name, texts in (("a", prose()), ("b", ["tere hommikust"])):
        tl.count_words(texts).save(f"{name}.parquet")
    counts = ["--counts", "a.parquet", "--counts", "b.parquet", "--weight", 1, "--weight", 500]
    assert_repeats(cli, tmp_path / "mine", *counts, "--vocab-size", 400)


@pytest.mark.parametrize("flag", ["--like", "--recipe"])
def test_the_command_finds_a_pipeline_that_was_borrowed_twice(cli, corpus, tmp_path, flag):
    small("bpe").library.save("bare.json")
    tl.train(prose(), like="bare.json", vocab_size=400, lowercase=True).save("earlier")
    assert_repeats(cli, tmp_path / "mine", corpus, flag, "earlier", "--no-lowercase")


@pytest.mark.parametrize("out", ["my notes.txt/below", "new/" + "long" * 100, "loop/below"])
@pytest.mark.parametrize(
    "words",
    [
        ["train", "a.en", "--out"],
        ["train", ".", "--languages", "en", "--out"],
        ["extend", "sample-code-bpe", "a.en", "--out"],
        ["count-words", "a.en", "--out"],
        ["sweep", "a.en", "--csv"],
    ],
)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(cli, corpus, tmp_path, monkeypatch, words, out):
    (tmp_path / "a.en").write_text("the green house")
    (tmp_path / "loop").symlink_to("loop")
    steps, before = [], set(tmp_path.iterdir())
    monkeypatch.setattr(
        f"tokenizer_lib.cli.commands.{words[0].replace('-', '_')}.progress_bar", lambda: nullcontext(steps.append)
    )
    outcome = cli(*words, out)
    assert (outcome.code, "Cannot write" in outcome.err, steps) == (2, True, [])
    assert set(tmp_path.iterdir()) == before


def test_roles_that_a_bare_file_cannot_hold_are_named(cli, corpus, tmp_path):
    (tmp_path / "a.en").write_text("the green house")
    own = cli("train", ".", "--languages", "en", "--special-tokens", "<p> </s>", "--role", "pad=<p>", "--out", "own")
    assert "with_roles(pad='<p>')" in own.out
    assert "with_roles" not in cli("train", ".", "--languages", "en").out


def test_the_curve_is_drawn_and_each_table_goes_to_csv(cli, corpus):
    words = ["train", "--sample", "manual", "--vocab-size", 500, "--csv", "table.csv", "--overwrite"]
    scores = cli(*words, "--json").json["scores"]
    assert pd.read_csv("table.csv")["tokens"].tolist() == [scores[0]["tokens"]]
    assert "█" in cli(*words, "--table", "curve").out
    assert pd.read_csv("table.csv")["vocab_size"].tolist() == [500, 1000, 2000]
    assert "no size curve" in cli(*words, "--table", "curve", "--holdout", 0).err


def test_nothing_is_overwritten_unasked(cli, corpus, tmp_path):
    saved = cli("train", corpus, "--vocab-size", 300, "--json").json["saved"]
    assert saved == str(tmp_path / "saved" / "my-notes-bpe-300")

    refused = cli("train", corpus, "--vocab-size", 400, "--out", saved)
    assert (refused.code, "--overwrite" in refused.err, tl.load(saved).vocab_size) == (2, True, 300)
    assert cli("train", corpus, "--vocab-size", 400, "--out", saved, "--overwrite").code == 0
    assert tl.load(saved).vocab_size == 400
    assert "holds other files" in cli("train", corpus, "--out", ".", "--overwrite").err


def test_a_weight_keeps_a_small_language_from_being_drowned(cli, corpus, tmp_path):
    (tmp_path / "small.txt").write_text("tere hommikust\nhead hommikust\nilusat hommikust")
    for name, source in (("large", corpus), ("small", "small.txt")):
        assert cli("count-words", source, "--out", f"{name}.parquet").code == 0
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
        ([".", "--languages", "txt,de"], "no *.de file"),
        (["my notes.txt", "--public"], "belongs to --push"),
        (["--counts", "a.parquet", "--scheduler", "unused"], "counted already"),
        (["*.nothing"], "No file matches"),
        ([], "Give a corpus"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(cli, corpus, tmp_path, arguments, cause):
    outcome = cli("train", *arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert not (tmp_path / "saved").exists()
