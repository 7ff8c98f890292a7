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
    assert printed["curves"]["unigram"]["points"] == expected.curves["unigram"].points.to_dict("records")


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
