import json
import shlex

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import bare_ids, prose, total_tokens
from tests.support.trimming_bases import many_scripts


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    many_scripts("wordpiece").save("base")
    (tmp_path / "my notes.txt").write_text("\n".join(" ".join(text.split()) for text in prose()), encoding="utf-8")
    return tmp_path


def test_the_report_is_true_of_the_saved_tokenizer(cli, folder):
    (folder / "base" / "config.json").write_text(json.dumps({"hidden_size": 64, "tie_word_embeddings": False}))
    report = cli("trim", "base", "my notes.txt", "--vocab-size", 700, "--out", "small", "--json", "--csv", "a.csv").json
    base, small, split = tl.load("base"), tl.load("small"), tl.hold_out(tl.read_corpus("my notes.txt"))
    scores, texts, old_ids = report["scores"], split.held_out, small.provenance.old_ids
    assert (report["size_after"], report["parameters_saved"]) == (700, (base.vocab_size - 700) * 64 * 2)
    assert (scores["tokens_before"], scores["tokens_after"]) == (total_tokens(base, texts), total_tokens(small, texts))
    pairs = zip(bare_ids(base, texts), bare_ids(small, texts), strict=True)
    assert scores["unchanged"] == sum(old == [old_ids[one] for one in new] for old, new in pairs) / len(texts)
    assert 0 < scores["unchanged"] < 1

    curve = {point["vocab_size"]: point for point in scores["curve"]}
    assert curve[500]["tokens"] == total_tokens(tl.trim(base, split.training, 500), texts)
    assert scores["suggested_size"] == min(size for size, point in curve.items() if point["extra"] <= 0.02)
    assert {row["script"]: row["fate"] for row in report["scripts"]}.items() >= {
        ("Latin", "kept"),
        ("Cyrillic", "lost"),
    }
    assert pd.read_csv("a.csv")["old_id"].tolist() == list(old_ids)


def test_the_printed_command_makes_the_same_files(cli, folder):
    options = ["--vocab-size", 700, "--script", "Cyrillic", "--holdout", 0.1]
    first = cli("trim", "base", "my notes.txt", *options, "--out", "small")
    assert "1 script is lost, since base has no bytes to fall back on: Devanagari" in first.err
    assert "(--script)" in first.err
    (folder / "small").rename("first")
    assert cli(*shlex.split(first.out.splitlines()[-1])[1:]).code == 0
    for file in (folder / "first").iterdir():
        assert (folder / "small" / file.name).read_bytes() == file.read_bytes()


def test_a_character_that_only_the_held_out_text_has_stays(cli, folder):
    lines = (folder / "my notes.txt").read_text(encoding="utf-8").splitlines()
    place = lines.index(max(tl.hold_out(lines).held_out, key=len))
    lines[place] = "я " + lines[place][3:]  # as many bytes, so that the same lines are held out
    assert any("я" in line for line in tl.hold_out(lines).held_out)
    (folder / "stray.txt").write_text("\n".join(lines), encoding="utf-8")
    assert cli("trim", "base", "stray.txt", "--vocab-size", 700, "--out", "small").code == 0
    assert tl.load("small").token_to_id("я") is not None


def test_scripts_need_no_corpus_and_a_tiny_corpus_is_warned_of(cli, folder):
    assert "give a corpus to see what that costs" in cli("trim", "base", "--script", "Latin", "--out", "latin").out
    (folder / "tiny.txt").write_text("the \x1b[31m statement", encoding="utf-8")
    outcome = cli("trim", "base", "tiny.txt", "--vocab-size", 700, "--out", "small")
    assert "too small to tell what is needed" in outcome.err
    assert "flattering" in outcome.err
    assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["my notes.txt", "--out", "small"], "Give --vocab-size"),
        (["my notes.txt", "--vocab-size", 20, "--out", "small"], "Set --vocab-size to at least that"),
        (["my notes.txt", "--vocab-size", 700, "--out", "base"], "already exists"),
        (["--script", "Latin", "--table", "curve", "--out", "small"], "drawn on a corpus"),
        (["--script", "Latin", "--width", 0, "--out", "small"], "The width is 0"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, folder, words, message):
    outcome = cli("trim", "base", *words)
    assert (outcome.code, message in outcome.err, (folder / "small").exists()) == (2, True, False)
