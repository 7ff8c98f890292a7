"""A mix through training, scoring and the command line."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.needs import ROOT
from tests.support.stand_in_hub import Repo
from tests.support.training import manual, same_files, trained, ways
from tokenizer_lib.corpus import held_out_again, hold_out
from tokenizer_lib.workflows.repeat import corpus_arguments

_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")

LARGE = list(manual(60_000))
SMALL = [line.lower().translate(_CYRILLIC) for line in manual(12_000, skip=60_000)]
NEW_SMALL = [line.lower().translate(_CYRILLIC) for line in manual(12_000, skip=150_000)]
SOURCES = {"large": LARGE, "small": SMALL}
SHARES = {"large": 0.3, "small": 0.7}
MIX = ("--source", "large=large.txt", "--source", "small=small.txt")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in SOURCES.items():
        Path(f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
        Path(f"aligned.{name}").write_text("\n".join(lines[:30]), encoding="utf-8")


def tokens(tokenizer, texts):
    return len(tokenizer.encode_corpus(texts).ids)


@ways(without=["char", "word"])
def test_a_larger_share_makes_new_text_of_that_source_cheaper(way):
    as_it_is, shared = (tl.train(tl.mix(SOURCES, shares=shares), vocab_size=900, **way) for shares in (None, SHARES))
    assert tokens(shared, NEW_SMALL) < 0.95 * tokens(as_it_is, NEW_SMALL)


@pytest.mark.parametrize("kind", ["char", "word"])
def test_a_larger_share_gives_a_source_more_of_a_baselines_entries(kind):
    both = (tl.train(tl.mix(SOURCES, shares=shares), vocab_size=30, kind=kind) for shares in (None, SHARES))
    as_it_is, shared = (sum(max(entry) in "абцдефгхийклмнопярстувшжыз" for entry in one.get_vocab()) for one in both)
    assert shared > as_it_is


def test_a_share_is_as_good_as_so_many_copies():
    sizes = tl.mix(SOURCES).sizes()
    mixed = tl.mix(SOURCES, shares={"large": sizes["large"], "small": 3 * sizes["small"]})
    assert tl.count_words(mixed) == tl.count_words(LARGE + 3 * SMALL) == tl.count_words(list(mixed))


def test_unigram_takes_no_word_for_frequent_that_only_its_weight_repeats(tmp_path):
    mixed = tl.mix({"large": LARGE, "small": ["чудовище", "дом", "дом"]}, shares={"large": 1, "small": 1})
    tl.count_words(mixed, tl.Recipe(kind="unigram")).save(tmp_path / "counts.parquet")
    ladder = tl.learn(tl.WordCounts.load(tmp_path / "counts.parquet"), tl.Recipe(kind="unigram", vocab_size=1000))
    vocabulary = ladder.at(600).get_vocab()
    assert vocabulary == tl.train(mixed, kind="unigram", vocab_size=600).get_vocab()
    assert ("▁дом" in vocabulary, "▁чудовище" in vocabulary) == (True, False)


def test_each_source_is_scored_on_its_own_held_out_part_beside_the_rival():
    plan, rival = tl.Plan(tl.Recipe(vocab_size=600)), trained()
    run = tl.train_and_score(tl.mix(SOURCES, shares=SHARES), plan, against={"rival": rival}, name="mine")
    for source, lines in SOURCES.items():
        for name, tokenizer in {"mine": run.tokenizer, rival.name: rival}.items():
            row = run.sources.loc[source, name]
            assert row["tokens"] == tokens(tokenizer, hold_out(lines).held_out)
            assert (row["share"], row["held_out"]) == (pytest.approx(SHARES[source]), True)
    assert run.sources.xs("mine", level="tokenizer")["tokens"].sum() == run.scores.loc["mine", "tokens"]


def test_a_win_that_one_source_pays_for_is_no_plain_win():
    mixed = tl.mix({"large": LARGE, "small": [line.lower().translate(_CYRILLIC) for line in LARGE]})
    run = tl.train_and_score(mixed, tl.Plan(tl.Recipe(vocab_size=600)), against={"rival": trained()})
    assert run.verdict.outcome == "mixed"
    assert "fewer tokens than" in run.verdict.sentence
    assert "But on large yours needs" in run.verdict.sentence


def test_a_source_that_is_too_small_to_hold_out_is_marked_and_left_out_of_the_verdict():
    run = tl.train_and_score(tl.mix({"tiny": ["one line"], **SOURCES}), tl.Plan(tl.Recipe(vocab_size=300)))
    assert run.sources["held_out"].tolist() == [False, True, True]
    assert run.texts == hold_out(LARGE).held_out + hold_out(SMALL).held_out
    assert any(note.startswith("Nothing could be held out of tiny") for note in run.notes)


def test_a_source_is_known_again_alone_in_another_mix_and_joined_to_the_rest(tmp_path):
    run = tl.train_and_score(tl.mix(SOURCES, temperature=3), tl.Plan(tl.Recipe(vocab_size=300)))
    mine, held = tl.load(run.tokenizer.save(tmp_path / "mine")), hold_out(SMALL).held_out
    alone = tl.full_comparison(mine, SMALL)
    assert (alone.scope, alone.scores["tokens"].item()) == (f"{len(held)} held-out documents", tokens(mine, held))
    other = tl.full_comparison(mine, tl.mix({"new": NEW_SMALL, "old": SMALL}, shares={"new": 1, "old": 9}))
    assert other.scores["tokens"].item() == tokens(mine, NEW_SMALL + held)
    assert other.notes[0].startswith("mine trained on old, so only")
    assert "flatters" in tl.compare(mine, SMALL + LARGE).attrs["notes"][0]
    assert tl.compare(mine, NEW_SMALL).attrs["notes"] == []


def test_an_extension_learns_from_a_mix_and_knows_its_sources_again():
    extended = tl.run_extension(trained(), tl.mix(SOURCES, shares=SHARES), tl.ExtensionRequest(new_tokens=50)).tokenizer
    assert tokens(extended, NEW_SMALL) < 0.7 * tokens(trained(), NEW_SMALL)
    assert tl.full_comparison(extended, SMALL).unit == "held-out document"


def test_what_was_saved_of_a_mix_still_opens_whole():
    saved = ROOT / "tests" / "fixtures" / "saved" / "mix-v1"
    expected = json.loads((saved / "expected.json").read_bytes())
    sources = {name: tl.read_corpus(saved / f"{name}.txt") for name in ("en", "fr")}
    tokenizer, counts = tl.load(saved / "parity"), tl.WordCounts.load(saved / "counts.parquet")
    assert tokenizer.encode_batch(expected["held_out"]) == expected["ids"]
    assert held_out_again(tl.mix(sources), tokenizer.provenance.holdout) == expected["held_out"]
    assert tokenizer.provenance.corpus == tokenizer.provenance.parity == tl.mix(sources).fingerprint()
    assert counts == tl.count_words(tl.mix(sources, shares={"en": 1, "fr": 3}))
    assert counts.unweighted.tolist() == tl.count_words(tl.mix(sources)).counts.tolist()


def test_a_rival_is_called_flattered_only_if_it_saw_what_is_held_out():
    plan = tl.Plan(tl.Recipe(vocab_size=300))
    rivals = {"saw": tl.train(SMALL, vocab_size=300).replace(name="saw")}
    rivals["fair"] = tl.train_and_score(LARGE, plan, name="fair").tokenizer
    notes = tl.train_and_score(tl.mix(SOURCES), plan, against=rivals).notes
    assert "The text that is scored here was not held out from saw, whose scores it flatters." in notes


@pytest.mark.usefixtures("files")
def test_text_is_known_again_through_saved_counts(cli):
    for name in SOURCES:
        assert cli("count-words", f"{name}.txt", "--out", f"{name}.parquet").code == 0
    assert cli("count-words", *MIX, "--temperature", 2, "--out", "mix.parquet").code == 0
    for name, counts in {
        "added": ("--counts", "large.parquet", "--weight", 1, "--counts", "small.parquet", "--weight", 4),
        "mixed": ("--counts", "mix.parquet"),
    }.items():
        assert cli("train", *counts, "--vocab-size", 300, "--out", name).code == 0
        assert f"{name} trained on text that is scored here" in cli("compare", name, "--corpus", "small.txt").err
        assert "trained on" not in cli("compare", name, "--corpus", "aligned.small").err


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "flags",
    [
        (*MIX, "--share", "large=30", "--share", "small=70", "--drop-duplicates"),
        (*MIX, "--source", "rows=my rows.csv", "--source-flags", "rows=--column 'the text'", "--temperature", "2.5"),
        (*MIX, "--source", "other=sample:multilingual"),
        (*MIX, "--parity", "aligned.*"),
        (*MIX, "--parity", "small=aligned.small", "--parity", "large=aligned.large", "--splitting", "gpt2"),
    ],
    ids=["shares", "flags of one source", "sample", "parity", "parity with the usual splitting"],
)
def test_the_printed_command_gives_the_same_files(cli, flags):
    Path("my rows.csv").write_text("id,the text\n1,some words\n2,more words\n")
    first = cli("train", *flags, "--vocab-size", 400, "--out", "first", "--json").json
    assert cli(*shlex.split(first["command"])[1:-1], "second").code == 0
    assert same_files(tl.load("first"), tl.load("second"))
    assert [row["source"] for row in first["sources"]][:2] == ["large", "small"]


@pytest.mark.usefixtures("files")
def test_the_arguments_of_a_mix_read_it_again(cli, hub):
    hub.repos["datasets/some/data"] = Repo({"x/test.csv": b"a,b\n1,one\n2,two\n3,three\n"})
    Path("sample:odd name.txt").write_text("a\na\nb\n")
    sources = {
        "hub": tl.read_dataset("some/data", config="x", split="test", column="b", rows=2),
        "-two files": tl.read_corpus(["sample:odd name.txt", "small.txt"], drop_duplicates=True),
        "sample": tl.sample_corpus("multilingual", sample_size=5),
    }
    mixed = tl.mix(sources, shares=dict.fromkeys(sources, 1 / 3))
    assert cli("corpus", *corpus_arguments(mixed.origin), "--json").json["fingerprint"] == mixed.fingerprint()


@pytest.mark.usefixtures("files")
def test_the_command_line_gives_what_the_library_gives_and_shows_each_source(cli):
    shown = cli(
        "train",
        *MIX,
        "--parity",
        "aligned.*",
        "--vocab-size",
        400,
        "--out",
        "cli",
        "--table",
        "sources",
        "--csv",
        "s.csv",
    )
    corpora = {name: tl.read_corpus(f"{name}.txt") for name in SOURCES}
    lines = {name: own[:30] for name, own in SOURCES.items()}
    run = tl.train_and_score(tl.mix(corpora), tl.Plan(tl.Recipe(vocab_size=400, splitting="o200k")), parity=lines)
    assert same_files(tl.load("cli"), tl.load(run.tokenizer.save("library")))
    assert all(f"{cost:,} · " in shown.out for cost in run.sources["tokens"])
    assert "Its 30 aligned lines take from" in shown.out
    assert Path("s.csv").read_text("utf-8-sig").startswith("source,tokenizer,")


@pytest.mark.usefixtures("files")
def test_a_sweep_scores_each_kind_on_each_source(cli):
    rival = trained().save("rival")
    printed = cli(
        "sweep",
        *MIX,
        "--temperature",
        3,
        "--kinds",
        "bpe,wordpiece",
        "--sizes",
        "400,500",
        "--against",
        rival,
        "--json",
    ).json
    totals = dict.fromkeys((row["tokenizer"] for row in printed["sources"]), 0)
    for row in printed["sources"]:
        totals[row["tokenizer"]] += row["tokens"]
    expected = {f"{kind} at 500": curve["points"][-1]["tokens"] for kind, curve in printed["curves"].items()}
    assert totals == {**expected, "rival": printed["rivals"][0]["tokens"]}
    assert "Documents scored" in cli(*shlex.split(printed["command"])[1:]).out


def test_a_sweep_keeps_vowel_signs_only_in_the_kinds_that_would_cut_at_them():
    hindi = tl.aligned_sample()["Hindi"]
    kept = tl.sweep(hindi, kinds=["bpe", "wordpiece"], sizes=[400])
    cut = tl.sweep(hindi, kinds=["bpe"], sizes=[400], splitting="gpt2")
    assert kept.curves["bpe"].floor < cut.curves["bpe"].floor / 2
    assert [recipe.splitting for recipe in kept.recipes.values()] == ["o200k", "bert"]
    assert "vowel sign" in kept.summary and "vowel sign" not in cut.summary


@pytest.mark.usefixtures("files")
def test_languages_trains_for_parity_and_scores_on_lines_that_it_held_out(cli):
    rival = trained().save("rival")
    printed = cli("languages", rival, "--train-parity", "fair", "--vocab-size", 1200, "--json").json
    ginis = {row["tokenizer"]: row["gini"] for row in printed["summary"]}
    assert ginis["fair"] < ginis["plain BPE"] < ginis["rival"]
    assert printed["parity"]["verdict"].startswith("On 6 held-out lines, the costliest language needs")
    held = [lines[2::5] for lines in tl.aligned_sample().values()]
    assert sum(tokens(tl.load("fair"), lines) for lines in held) in [row["tokens"] for row in printed["summary"]]
    assert tl.load("fair").provenance.parity["documents"] == 16 * (32 - 6)
    assert "Saved 1,200 entries in fair" in cli(*shlex.split(printed["command"])[1:], "--overwrite").out
    assert "fair trained on the English text" in cli("languages", "fair").err


@pytest.mark.usefixtures("files")
def test_token_files_of_a_mix_hold_its_shares(cli):
    tokenizer = trained().save("tokenizer")
    assert cli("tokenize", tokenizer, *MIX, "--share", "large=1", "--share", "small=1", "--out", "tokens").code == 0
    text = trained().decode(np.fromfile("tokens/train.bin", np.uint16).tolist())
    assert (text.count(LARGE[5]), text.count(SMALL[5])) in [(1, 2), (1, 3)]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("train", "--source", "sample:code"), "--source has 'sample:code'. Give a name, = and a value"),
        (("train", "--source", "a=gone.txt"), "a: There is no file"),
        (("train", "large.txt", *MIX), "A mix takes every corpus as --source"),
        (("train", "large.txt", "--temperature", "2"), "belong to a mix"),
        (("train", "large.txt", "--parity", "aligned.*"), "--parity belongs to a mix"),
        (("train", *MIX, "--share", "large=1"), "--share has nothing for small"),
        (("train", *MIX, "--share", "large=most"), "The share of large is 'most'"),
        (("train", *MIX, "--share", "large=1", "--share", "large=2"), "large twice"),
        (("train", *MIX, "--source-flags", "other=--skip-bad"), "names other"),
        (("train", *MIX, "--source-flags", "small=--colour red"), "No such option"),
        (("train", *MIX, "--source-flags", "small=--column 'open"), "No closing quotation"),
        (("train", *MIX, "--source", "small=sample:code"), "a source by itself"),
        (("train", *MIX, "--languages", "en"), "Give one"),
        (("train", *MIX, "--counts", "a.parquet"), "Give --counts alone"),
        (("train", *MIX, "--parity", "large=aligned.large"), "--parity has nothing for small"),
        (("train", *MIX, "--parity", "large=aligned.large", "--parity", "small=small.txt"), "not aligned"),
        (("train", *MIX, "--parity", "aligned.*", "--kind", "unigram"), "--parity cannot train unigram"),
        (("sweep", "large.txt", "--table", "sources"), "belongs to a mix"),
        (("languages", "any", "--vocab-size", "500"), "belongs to --train-parity"),
    ],
)
def test_a_mistake_is_one_message_with_the_fix(cli, words, message):
    outcome = cli(*words, *(["--out", "out"] if words[0] == "train" else []))
    assert (outcome.code, outcome.out, Path("out").exists()) == (2, "", False)
    assert message in outcome.err


@pytest.mark.usefixtures("files")
def test_a_glob_gives_a_source_for_each_file(cli):
    by_glob = cli("train", "--source", "*.txt", "--parity", "aligned.*", "--vocab-size", 400, "--out", "a", "--json")
    parity = ("--parity", "large=aligned.large", "--parity", "small=aligned.small")
    assert shlex.join(MIX) in by_glob.json["command"]
    assert cli("train", *MIX, *parity, "--vocab-size", 400, "--out", "b").code == 0
    assert same_files(tl.load("a"), tl.load("b"))
    assert "*.missing" in cli("train", "--source", "*.missing").err
