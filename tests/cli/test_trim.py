import json
import re
import shlex

import pandas as pd
import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import bare_ids, notes, prose, total_tokens
from tests.support.trimming_bases import SENTENCES, many_scripts
from tokenizer_lib.corpus.samples.general import general_text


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
    cheap = (size for size, point in curve.items() if max(point["extra"], point["general_extra"]) <= 0.02)
    assert scores["suggested_size"] == min(cheap)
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


def test_a_character_that_only_the_held_out_text_has_stays_but_is_scored_as_lost(cli, folder):
    lines = (folder / "my notes.txt").read_text(encoding="utf-8").splitlines()
    place = lines.index(max(tl.hold_out(lines).held_out, key=len))
    lines[place] = "я " + lines[place][3:]  # as many bytes, so that the same lines are held out
    assert any("я" in line for line in tl.hold_out(lines).held_out)
    (folder / "stray.txt").write_text("\n".join(lines), encoding="utf-8")
    report = cli("trim", "base", "stray.txt", "--vocab-size", 700, "--out", "small", "--json").json
    split = tl.hold_out(tl.read_corpus("stray.txt"))
    twin = tl.trim(tl.load("base"), split.training, 700)
    assert (twin.token_to_id("я"), report["scores"]["tokens_after"]) == (None, total_tokens(twin, split.held_out))
    before, after = (row["lost_share"] for row in report["scores"]["table"])
    assert after > before
    assert "twin without them" in report["details"][-1]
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


def test_the_cost_on_general_text_is_shown_and_decides_the_suggested_size(cli, folder):
    (folder / "narrow.txt").write_text("\n".join(notes()), encoding="utf-8")
    report = cli("trim", "base", "narrow.txt", "--vocab-size", 500, "--out", "small", "--json").json
    before, after = (total_tokens(tl.load(name), general_text()) for name in ("base", "small"))
    assert report["general"] == [{"language": "English", "tokens_before": before, "tokens_after": after, "lost": 0}]
    assert f"general English takes {after / before - 1:.0%} more tokens" in report["verdict"]
    curve = {point["vocab_size"]: point for point in report["scores"]["curve"]}
    assert curve[500]["extra"] == 0
    assert curve[500]["general_extra"] == pytest.approx(after / before - 1)
    suggested = report["scores"]["suggested_size"]
    assert suggested == min(size for size, point in curve.items() if point["general_extra"] <= 0.02) > 500
    assert "For text like yours alone, 500 would do." in report["scores"]["suggestion"]


def test_general_text_is_in_the_corpuss_language_too_and_lost_text_is_not_called_cheap(cli, folder):
    russian = [text for text in SENTENCES["Russian"] if not re.search("[a-zA-Z]", text)]
    (folder / "russian.txt").write_text("\n".join(russian), encoding="utf-8")
    outcome = cli("trim", "base", "russian.txt", "--vocab-size", 200, "--out", "small")
    assert re.search(r"general Russian .* and general English loses characters in 100%", outcome.out)
    assert re.search("General English +loses text", outcome.out)
