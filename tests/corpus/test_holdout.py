import json
import pickle
import random
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenizer_lib.corpus import Corpus, as_corpus, held_out_again, hold_out, holdout, memory
from tokenizer_lib.corpus.blocks import joined, of_about
from tokenizer_lib.errors import CorpusError

NUMBERED = [f"{number} is the number of this line" for number in range(10_000)]


class Chopped(Corpus):
    """The same documents in blocks of another size."""

    def __init__(self, documents, size):
        super().__init__(as_corpus(documents).source, name="chopped")
        self.blocks = list(of_about(size, [joined(document.encode() for document in documents)]))

    def utf8_blocks(self, progress, least_bytes):
        return iter(self.blocks)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(1, 900),
    share=st.sampled_from([0.05, 0.2, 0.5]),
    limit=st.sampled_from([600, 3000, 10**6]),
    size=st.integers(1, 500),
)
def test_the_sides_share_nothing_lose_nothing_and_depend_only_on_the_text(monkeypatch, seed, count, share, limit, size):
    monkeypatch.setattr(holdout, "_SMALL_CORPUS_BYTES", 4000)
    generator = random.Random(seed)
    lengths = generator.choices([0, 3, 12, 400], [1, 20, 20, 1], k=count)
    documents = [f"{generator.randrange(count)}é" * length for length in lengths]
    training, held_out, rule = hold_out(documents, share, limit_bytes=limit)
    assert not set(training) & set(held_out)
    assert Counter(training) + Counter(held_out) == Counter(documents)
    assert len("".join(held_out).encode()) <= limit
    assert (rule is None) == (not held_out)
    assert [document for part in training.parts(size) for document in part] == list(training) != []
    assert hold_out(Chopped(documents, size), share, limit_bytes=limit)[1:] == (held_out, rule)


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3, 0.5])
def test_about_the_share_is_held_out_in_runs_from_all_over(share):
    numbers = [int(line.split()[0]) for line in hold_out(NUMBERED, share).held_out]
    assert len(numbers) / len(NUMBERED) == pytest.approx(share, rel=0.1)
    assert 15 <= sum(after != before + 1 for before, after in pairwise(numbers)) <= 20
    assert numbers[0] < 1000 < 9000 < numbers[-1]


def test_under_a_limit_the_runs_still_reach_the_end():
    numbers = [int(line.split()[0]) for line in hold_out(NUMBERED, 0.5, limit_bytes=8000).held_out]
    assert 110 < len(numbers) < 270
    assert all(count >= 20 for count in Counter(number // 2500 for number in numbers).values())
    assert numbers[-1] > 9000


@pytest.mark.parametrize("documents", [["one line"], NUMBERED[:20], ["the same"] * 5000, ["x" * 10**5]])
def test_a_corpus_too_small_is_trained_on_whole(documents):
    training, held_out, rule = hold_out(documents)
    assert (list(training), held_out, rule) == (documents, [], None)


def test_a_share_of_zero_holds_nothing_out_and_a_wild_one_is_refused():
    assert hold_out(NUMBERED, 0).rule is None
    for share in (-0.1, 5, float("nan")):
        with pytest.raises(CorpusError, match="from 0"):
            hold_out(NUMBERED, share)


def test_a_saved_rule_gives_the_held_out_part_back_from_the_same_text_only(read):
    split = hold_out(iter(NUMBERED))
    rule = json.loads(json.dumps(split.rule))
    assert held_out_again(read("a.csv", "\r\n".join(["text", *NUMBERED])), rule) == split.held_out
    with pytest.raises(CorpusError, match="another corpus"):
        held_out_again(NUMBERED[:5000], rule)
    with pytest.raises(CorpusError, match="newer version"):
        held_out_again(NUMBERED, {**rule, "version": 4})


def test_the_training_side_of_a_file_is_still_cut_by_byte_range(read):
    training = hold_out(read("a.txt", "\n".join(NUMBERED))).training
    parts = [pickle.dumps(part) for part in training.parts(100_000)]
    assert len(parts) == 4
    assert max(map(len, parts)) < 30_000
    assert [document for part in parts for document in pickle.loads(part)] == list(training)


@pytest.mark.parametrize("room", [10**9, 1000])
def test_the_file_is_read_once_if_there_is_room_for_a_copy_and_again_if_not(read, tmp_path, monkeypatch, room):
    monkeypatch.setattr(memory, "_LARGEST_COPY_BYTES", room)
    training, held_out, _ = hold_out(read("a.txt", "\n".join(NUMBERED)))
    expected = list(pickle.loads(pickle.dumps(training)))
    assert sorted([*expected, *held_out]) == sorted(NUMBERED)
    assert list(training) == expected
    (tmp_path / "a.txt").unlink()
    with nullcontext() if room > 1000 else pytest.raises(CorpusError, match="no file"):
        assert list(training) == expected
