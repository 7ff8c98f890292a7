import csv
import json

import pytest

from tests.support.small import small
from tokenizer_lib.recipe.kinds import KINDS


@pytest.fixture
def folder(tmp_path):
    return small("bpe").save(tmp_path / "mine")


def test_the_vocabulary_is_counted_filtered_and_written(cli, folder, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text("the the the = =\n")
    arguments = ["inspect", "vocabulary", folder, "--corpus", corpus, "--use", "used", "--order", "frequent"]
    rows = cli(*arguments, "--json", "--csv", tmp_path / "used.csv").json
    assert {row["text"]: row["count"] for row in rows}[" the"] == 2
    assert sum(row["count"] for row in rows) == len(small("bpe").encode("the the the = ="))
    written = list(csv.DictReader((tmp_path / "used.csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["id"]) for row in written] == [row["id"] for row in rows]
    assert not any(row["text"].strip().startswith("=") for row in written)
    assert f"mine has 600 entries. The corpus uses {len(rows)}" in cli(*arguments).out
    assert "already exists" in cli(*arguments, "--csv", tmp_path / "used.csv").err


def test_a_long_table_is_cut_for_the_terminal_but_not_for_json(cli, folder):
    assert "The first 50 of 600 rows." in cli("inspect", "vocabulary", folder).out
    assert len(cli("inspect", "vocabulary", folder, "--json").json) == 600
    assert "No entry matches" in cli("inspect", "vocabulary", folder, "--search", "zzzz").out


@pytest.mark.parametrize("kind", KINDS)
def test_stages_merges_and_ids_agree_with_encode(cli, tmp_path, kind):
    folder, ids = small(kind).save(tmp_path / "mine"), small(kind).encode("The objects", add_special_tokens=False)
    stages = cli("inspect", "stages", folder, "--text", "The objects", "--json", "--csv", tmp_path / "stages.csv").json
    assert {row["stage"]: row["ids"] for row in stages}["model"] == ids
    assert json.dumps(ids) in (tmp_path / "stages.csv").read_text("utf-8-sig")
    steps = cli("inspect", "merges", folder, "--text", "The objects", "--json").json
    of_words = {step["word_number"]: step["ids"] for step in (steps[::-1] if "unigram" in kind else steps)}
    assert [token_id for word in sorted(of_words) for token_id in of_words[word]] == ids
    assert cli("inspect", "ids", folder, str(ids), "--json").json["text"] == "The objects"


@pytest.mark.parametrize("part", ["stages", "merges"])
def test_text_stays_text_in_the_terminal(cli, folder, part):
    out = cli("inspect", part, folder, "--text", "\x1b[31m [bold]").out
    assert "\x1b" not in out
    assert "␛" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ids", "5", "-100"], "label to ignore"),
        (["ids", "600"], "no id 600"),
        (["vocabulary", "--use", "unused"], "Only a corpus"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(cli, folder, arguments, message):
    outcome = cli("inspect", arguments[0], folder, *arguments[1:])
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
