import pytest

from tokenizer_lib.recipe import Recipe
from tokenizer_lib.training.counts import WordCounts, count_words

LINES = ["The cat sat on the mat", "the \x1b[31m end"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES))
    return tmp_path / "text.txt", "--out", tmp_path / "counts.parquet"


def test_count_saves_the_words_of_the_recipe(cli, files):
    outcome = cli("count-words", *files, "--kind", "wordpiece", "--lowercase")
    assert outcome.out.startswith("Counted 11 words, 9 of them distinct, in 2 lines")
    assert "\x1b" not in outcome.out
    assert WordCounts.load(files[-1]) == count_words(LINES, Recipe(kind="wordpiece", lowercase=True))


def test_count_reports_as_json_and_leaves_out_rare_words(cli, files):
    report = cli("count-words", *files, "--kind", "wordpiece", "--min-count", 2, "--json").json
    assert (report["common"], report["corpus"]["documents"]) == ([{"word": "the", "count": 2}], 2)


def test_count_replaces_a_file_only_when_asked(cli, files):
    files[-1].write_text("mine")
    refused = cli("count-words", *files)
    assert (refused.code, files[-1].read_text()) == (2, "mine")
    assert cli("count-words", *files, "--overwrite").code == 0


def test_count_refuses_sentencepiece_and_writes_nothing(cli, files):
    outcome = cli("count-words", *files, "--kind", "sentencepiece-bpe")
    assert (outcome.code, files[-1].exists()) == (2, False)
    assert "Pick char-bpe" in outcome.err
