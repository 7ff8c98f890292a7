import json
import os
from collections import Counter

import pytest

import tokenizer_lib as tl
from tests.support.parallel_text import decoded_pairs, small_tokenizer
from tokenizer_lib.errors import PackError


def tokens(count):
    """A text of this many tokens with BOS and EOS: a space mark, then one byte piece for each character."""
    text = "~" * (count - 3)
    assert len(small_tokenizer().encode(text, add_special_tokens=False)) + 2 == count
    return text


@pytest.fixture
def lines():
    return [
        (None, tokens(10), tokens(11)),
        ("empty", "", tokens(10)),
        ("empty", tokens(10), " \t"),
        ("too_short", tokens(4), tokens(5)),
        (None, tokens(5), tokens(10)),
        ("too_long", tokens(31), tokens(30)),
        (None, tokens(30), tokens(22)),
        ("gap", tokens(21), tokens(30)),
        ("ratio", tokens(11), tokens(5)),
        ("identical", tokens(9), tokens(9)),
        ("duplicate", tokens(10), tokens(11)),
        (None, tokens(11), tokens(10)),
    ]


LIMITS = {
    "min_length": 5,
    "max_length": 30,
    "max_gap": 8,
    "max_ratio": 2,
    "drop_identical": True,
    "drop_duplicates": True,
}


@pytest.mark.parametrize("fragment", [1, 5, 100])
def test_each_dropped_pair_is_counted_and_saved_with_its_line_and_reason(pack, lines, fragment):
    packed = pack([line[1:] for line in lines], clean=True, save_dropped=True, lines_per_fragment=fragment, **LIMITS)
    assert decoded_pairs(packed) == Counter(line[1:] for line in lines if line[0] is None)
    assert packed.dropped == Counter(reason for reason, _, _ in lines if reason)
    assert [json.loads(line) for line in (packed.folder / packed.dropped_file).read_text().splitlines()] == [
        {"line": number, "reason": reason, "src": src, "tgt": tgt}
        for number, (reason, src, tgt) in enumerate(lines, 1)
        if reason
    ]
    assert packed.src.lengths == {5: 1, 10: 1, 11: 1, 30: 1}


def test_a_limit_switches_cleaning_on(pack, lines):
    pairs = [line[1:] for line in lines]
    packed = pack(pairs, **LIMITS)
    assert packed.dropped == pack(pairs, out="said", clean=True, **LIMITS).dropped != {}
    assert "cleaned, because of" in packed.notes[0]
    assert (packed.folder / "dropped.jsonl").read_text().count("\n") == packed.pairs - packed.kept


def test_without_clean_nothing_is_dropped_and_the_idle_limits_are_named(pack, lines):
    pairs = [line[1:] for line in lines]
    packed = pack(pairs, clean=False, **LIMITS)
    assert decoded_pairs(packed) == Counter(pairs)
    assert "max_gap" in packed.notes[0]
    assert "Kept 1 pair with an empty source. Cleaning drops those." in packed.notes


def test_clean_alone_drops_only_empty_sides_and_rows_over_512(pack, lines):
    pairs = [line[1:] for line in lines] + [(tokens(512), "a"), (tokens(513), "a")]
    assert pack(pairs, clean=True).dropped == {"empty": 2, "too_long": 1}


def test_dropping_everything_is_refused_with_the_reasons(pack, tmp_path):
    with pytest.raises(PackError, match=r"dropped every pair \(a side is too long: 1\)"):
        pack([("some words", "des mots")], clean=True, max_length=3)
    assert not (tmp_path / "out").exists()


def test_files_of_different_length_are_refused_before_anything_is_written(tmp_path):
    (tmp_path / "a").write_text("one\n\nthree\n")
    (tmp_path / "b").write_text("un\ntrois\n")
    with pytest.raises(PackError, match=r"a has 3 lines, but .*b has 2 lines"):
        tl.pack(tmp_path / "a", tmp_path / "b", tmp_path / "new" / "out")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens_per_batch": 0}, "tokens_per_batch is 0"),
        ({"lines_per_fragment": 2.5}, "whole number"),
        ({"src_dropout": float("nan")}, "chance from 0 to 1"),
        ({"coverage": 99.9}, "up to 1"),
        ({"max_ratio": 0.5}, "1 or more"),
        ({"jobs": 0}, "every core"),
        ({"prefix": "../up"}, "file name"),
        ({"clean": "yes"}, "true or false"),
        ({"clean": True, "min_length": 600}, "no pair could be kept"),
        ({"tokens_in_batch": 10}, "Did you mean tokens_per_batch"),
        ({"tokenizer": 5}, "no tokenizer"),
        ({"pairs": []}, "are empty"),
        ({"pairs": [("", "a")], "tokenizer": None}, "no text in .*train.en"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(pack, tmp_path, options, message):
    with pytest.raises(PackError, match=message):
        pack(**options)
    assert not (tmp_path / "out").exists()


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(PackError, match="is a pipe"):
        tl.pack(tmp_path / "pipe", tmp_path / "pipe", tmp_path / "out")
