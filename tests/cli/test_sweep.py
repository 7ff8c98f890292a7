import math

import pytest

import tokenizer_lib as tl
from tests.support.training import manual, trained


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(manual(60_000)))
    return tmp_path / "corpus.txt"


def test_the_json_holds_what_the_library_gives(cli, corpus):
    printed = cli("sweep", corpus, "--kinds", "bpe,unigram", "--sizes", "500,1000", "--lowercase", "--json").json
    expected = tl.sweep(tl.read_corpus(corpus), kinds=["bpe", "unigram"], sizes=[500, 1000], lowercase=True)
    assert printed["summary"] == expected.summary
    points = expected.curves["unigram"].points.replace(math.nan, None)
    assert printed["curves"]["unigram"]["points"] == points.to_dict("records")


def test_the_table_shows_the_rival_and_the_reason_and_goes_to_csv(cli, corpus, tmp_path):
    rival = trained(kind="wordpiece").save(tmp_path / "rival")
    outcome = cli(
        "sweep", corpus, "--kind", "bpe", "--vocab-size", 500, "--against", rival, "--csv", tmp_path / "c.csv"
    )
    assert outcome.code == 0
    assert all(words in outcome.out for words in ("rival", "No size can beat one token a word", "2,000 entries", "█"))
    names = [line.split(",")[0] for line in (tmp_path / "c.csv").read_text("utf-8-sig").splitlines()]
    assert names == ["tokenizer", "bpe", "bpe", "bpe", "rival"]


def test_sizes_that_are_not_numbers_are_one_message(cli, corpus):
    outcome = cli("sweep", corpus, "--sizes", "8k")
    assert (outcome.code, outcome.out) == (2, "")
    assert "4000,8000" in outcome.err


@pytest.mark.parametrize("command", ["sweep", "train"])
def test_a_models_size_is_marked_on_the_curve_and_repeated_in_the_command(cli, corpus, tmp_path, command):
    words = [command, corpus, "--kind", "bpe", "--vocab-size", 500]
    words += ["--out", tmp_path / "mine", "--overwrite"] if command == "train" else []
    plain, for_model = cli(*words).out, cli(*words, "--model-parameters", "1 million").out
    assert "about compression only" in plain and "add --model-parameters 1B" in plain
    assert "about compression only" not in for_model and "outside what was fitted" in for_model
    (marked,) = (line for line in for_model.splitlines() if "← 1M" in line)
    assert marked.split()[0] == f"{tl.size_for_model(1e6).entries:,}"
    assert "--model-parameters 1M" in cli(*words, "--model-parameters", "1e6", "--json").json["command"]
    assert "--model-parameters is '7'. Give" in cli(*words, "--model-parameters", "7").err
