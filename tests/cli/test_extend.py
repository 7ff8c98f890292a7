import json
import shlex

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import new_texts, notes, small_base, total_tokens
from tokenizer_lib import ExtensionRequest
from tokenizer_lib.workflows.extend.run import run_extension


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_base("bpe").save("base")
    (tmp_path / "my notes.txt").write_text("\n".join(notes()), encoding="utf-8")
    return tmp_path


def test_the_report_is_true_of_the_saved_tokenizer(cli):
    report = cli("extend", "base", "my notes.txt", "--new-tokens", 32, "--out", "grown", "--json").json
    base, grown, split = tl.load("base"), tl.load("grown"), tl.hold_out(tl.read_corpus("my notes.txt"))
    scores, training = report["scores"], list(split.training)
    assert (report["size_before"], report["size_after"]) == (base.vocab_size, base.vocab_size + 32)
    assert scores["tokens_before"] == total_tokens(base, split.held_out)
    assert scores["floor"] <= scores["tokens_after"] == total_tokens(grown, split.held_out)
    assert scores["curve"] == sorted(scores["curve"], key=lambda point: -point["tokens"])
    halfway = next(point for point in scores["curve"] if point["added"] == 16)
    assert halfway["tokens"] == total_tokens(tl.extend(base, training, 16), split.held_out)
    savings = [token["saving"] for token in report["tokens"]]
    assert savings == sorted(savings, reverse=True)
    assert sum(savings) == total_tokens(base, training) - total_tokens(grown, training)
    assert [row["longer"] for row in report["general"]] == [0, 0]
    assert f"on {len(split.held_out)} held-out lines, and still loses nothing." in report["verdict"]
    assert grown.provenance.holdout == split.rule
    assert grown.provenance.scores["tokens"] == scores["tokens_after"]


def test_the_new_tokens_go_to_csv_with_their_old_splits(cli):
    report = cli("extend", "base", "my notes.txt", "--new-tokens", 8, "--out", "grown", "--csv", "t.csv", "--json").json
    written = pd.read_csv("t.csv")["old_split"].map(json.loads).tolist()
    assert written == [token["old_split"] for token in report["tokens"]]


def test_the_printed_command_makes_the_same_files(cli, folder):
    tl.train(notes(), vocab_size=400).save("lender")
    (folder / "terms.txt").write_text("zolpidem\r\nIL-6\r\n", encoding="utf-8-sig")
    options = ["--new-tokens", 9, "--terms", "terms.txt", "--from", "lender", "--merges-only", "--holdout", 0.1]
    first = cli("extend", "base", "my notes.txt", *options, "--without", " was", "--without=--", "--out", "grown")
    assert "'IL-6' cannot be one token: base first splits it into 'IL', '-' and '6'." in first.err
    assert "entries of lender, base already has" in first.out
    assert " zolpidem" in new_texts(tl.load("grown"))
    (folder / "grown").rename("first")
    assert cli(*shlex.split(first.out.splitlines()[-1])[1:]).code == 0
    for file in (folder / "first").iterdir():
        assert (folder / "grown" / file.name).read_bytes() == file.read_bytes()


def test_terms_need_no_corpus(cli):
    report = cli("extend", "base", "--term", "zolpidem", "--out", "grown", "--json").json
    assert (report["scores"], "--merges-only" in report["command"]) == (None, True)
    assert report["splits"][1]["tokens"] == 1


def test_when_nothing_needs_adding_the_verdict_says_so(cli):
    outcome = cli("extend", "base", "my notes.txt", "--new-tokens", 0, "--term", "a", "--out", "grown")
    assert outcome.out.startswith("No token was added to base.")


def test_special_tokens_are_added_renamed_and_repeated_by_the_command(cli, folder):
    tl.train(notes(), vocab_size=300, reserved=2).save("spare")
    words = ["--special-tokens", "<|a|> <|b|>", "--role", "pad=<|b|>", "--rename", "<|reserved_0|>=<|c|>"]
    first = cli("extend", "spare", *words, "--out", "grown")
    assert "<|a|> (id 300), <|b|> (id 301, role pad) and <|c|> (id 1, was <|reserved_0|>)" in first.out
    assert "--rename <|reserved_1|>=<|a|>" in first.err
    assert cli(*shlex.split(first.out.splitlines()[-1])[1:-1], "again").code == 0
    assert tl.load("again").special_tokens == tl.load("grown").special_tokens
    assert tl.load("again").pad_token_id == 301


def test_tokens_from_another_tokenizer_are_counted_once(cli):
    tl.train(notes(), kind="wordpiece", vocab_size=400).save("lender")
    report = cli("extend", "base", "--from", "lender", "--new-tokens", 30, "--out", "grown", "--json").json
    assert report["borrowed"]["added"] == report["size_after"] - report["size_before"] == 30
    assert "added" not in report["details"][0]


def test_a_score_on_the_learning_text_is_called_flattering(cli, folder):
    (folder / "tiny.txt").write_text("warfarin \x1b[31m warfarin", encoding="utf-8")
    outcome = cli("extend", "base", "tiny.txt", "--out", "grown")
    assert "1 line of the text that it learnt from" in outcome.out
    assert "too small to hold text out" in outcome.err
    assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "grown"], "Give a corpus, terms or another tokenizer"),
        (["my notes.txt", "--out", "base"], "already exists"),
        (["my notes.txt", "--new-tokens", "-5", "--out", "grown"], "whole number"),
        (["my notes.txt", "--term", "<|tool_call|>", "--out", "grown"], "special token instead (--special-tokens)"),
        (["--term", "a b", "--out", "grown"], "no token could be added"),
        (["--role", "pad", "--out", "grown"], "Give ROLE=TOKEN"),
        (["--terms", "absent.txt", "--out", "grown"], "absent.txt"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, folder, words, message):
    outcome = cli("extend", "base", *words)
    assert (outcome.code, message in outcome.err, (folder / "grown").exists()) == (2, True, False)


def test_a_model_type_whose_class_drops_whole_words_gets_a_warning(cli, folder):
    (folder / "base" / "config.json").write_text(json.dumps({"model_type": "qwen2"}))
    outcome = cli("extend", "base", "--term", "zolpidem", "--no-merges-only", "--out", "grown")
    assert "beside a qwen2 config.json gives other ids" in outcome.err
    assert "merges only" in outcome.err
    outcome = cli("extend", "base", "--term", "zolpidem", "--out", "merged")
    assert "beside a qwen2 config.json: the same ids" in outcome.out


def test_text_that_was_lost_and_now_comes_back_is_in_the_verdict():
    lines = [f"привет мир {'да ' * (number % 7)}{number}" for number in range(600)]
    verdict = run_extension(small_base("wordpiece"), lines).report.verdict
    assert "loses 0% of the text instead of" in verdict


def test_the_floor_of_a_base_that_never_cuts_is_its_words():
    scores = run_extension(small_base("llama-like"), notes(), holdout=0).report.scores
    assert scores.floor == len(" ".join(notes()).split())


def test_sentencepiece_and_its_twin_agree_where_two_new_pieces_overlap():
    run = run_extension(small_base("sentencepiece-unigram"), notes(), ExtensionRequest(new_tokens=100))
    assert [reading.agrees for reading in run.report.readings] == [True]


def test_a_sample_that_was_learnt_from_does_not_count_as_general_text():
    run = run_extension(small_base("bpe"), tl.sample_corpus("manual"), ExtensionRequest(new_tokens=5))
    assert list(run.report.general.index) == ["Everyday sentences in 16 languages (model-written)"]
