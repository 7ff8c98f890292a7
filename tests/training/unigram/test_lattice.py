"""The compiled steps against slow, obvious twins."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenizer_lib as tl
from tokenizer_lib.training.unigram.lattice import seeded
from tokenizer_lib.words.cutting import word_cutting

ALPHABET = "ab語"  # x has no entry
CUTTING = word_cutting(tl.Recipe(kind="unigram"))

words = st.dictionaries(st.text(ALPHABET + "x", min_size=1, max_size=9), st.integers(1, 4), min_size=1, max_size=8)


def lattice_of(counts, most_length=4, least_count=2):
    recipe = tl.Recipe(kind="unigram", max_token_length=most_length, min_frequency=least_count, min_documents=1)
    return seeded(tl.WordCounts.from_items(counts, CUTTING), ALPHABET, recipe)


def pieces_of(lattice):
    return [*ALPHABET, *lattice.spelt(np.arange(len(ALPHABET), len(lattice)))]


def parts(counts):
    return [(part, count) for word, count in counts.items() for part in word.split("x") if part]


def plain_seeds(counts, most_length, least_count):
    totals, before, after = Counter(), defaultdict(set), defaultdict(set)
    for word, count in parts(counts):
        for start in range(len(word)):
            for end in range(start + 2, min(start + most_length, len(word)) + 1):
                totals[word[start:end]] += count
                before[word[start:end]].add(word[start - 1 : start] if start else "")
                after[word[start:end]].add(word[end : end + 1])

    def grows(neighbours):
        return len(neighbours) == 1 and neighbours != {""}

    return {
        piece: total
        for piece, total in totals.items()
        if total >= least_count and (len(piece) == most_length or not (grows(before[piece]) or grows(after[piece])))
    }


def splits(text, pieces):
    if not text:
        yield []
    for piece in pieces:
        if text.startswith(piece):
            yield from ([piece, *rest] for rest in splits(text[len(piece) :], pieces))


def plain_expected_counts(counts, chances):
    expected = dict.fromkeys(chances, 0.0)
    for word, count in parts(counts):
        weighed = [(split, math.prod(map(chances.get, split))) for split in splits(word, chances)]
        total = sum(chance for _, chance in weighed)
        for split, chance in weighed:
            for piece in split:
                expected[piece] += count * chance / total
    return expected


def thinned(counts, seed):
    lattice, _ = lattice_of(counts)
    generator = np.random.default_rng(seed)
    lattice = lattice.keeping((generator.random(len(lattice)) < 0.7) | (lattice.pieces.lengths == 1))
    return lattice, generator.uniform(0.01, 1, len(lattice))


@given(words, st.integers(2, 6), st.integers(2, 4))
def test_the_seeds_are_the_frequent_substrings_that_cannot_grow(counts, most_length, least_count):
    lattice, occurrences = lattice_of(counts, most_length, least_count)
    found = list(zip(pieces_of(lattice), occurrences.tolist(), strict=True))[len(ALPHABET) :]
    assert sorted(found) == sorted(plain_seeds(counts, most_length, least_count).items())


@given(words, st.integers(0, 99))
def test_expected_counts_are_those_over_every_split(counts, seed):
    lattice, chances = thinned(counts, seed)
    plain = plain_expected_counts(counts, dict(zip(pieces_of(lattice), chances, strict=True)))
    assert lattice.expected_counts(chances).tolist() == pytest.approx(list(plain.values()), abs=1e-6)


@given(words, st.integers(0, 99))
def test_the_next_best_split_is_the_best_of_all_others(counts, seed):
    lattice, chances = thinned(counts, seed)
    scores = dict(zip(pieces_of(lattice), np.log(chances), strict=True))
    plain = [
        max((sum(map(scores.get, split)) for split in splits(piece, scores) if len(split) > 1), default=-math.inf)
        for piece in scores
    ]
    assert lattice.next_best(np.log(chances)).tolist() == pytest.approx(plain)


@pytest.mark.parametrize("most_length", [4, 512])
def test_long_improbable_words_lose_no_count_to_underflow_or_to_shards(most_length, monkeypatch):
    word = "".join(random.Random(0).choices(ALPHABET, k=210_000))
    lattice, _ = lattice_of({word: 3}, most_length)
    results = []
    for cores in ("1", "3"):
        monkeypatch.setenv("TOKENIZER_WORKBENCH_CORES", cores)
        results.append(lattice.expected_counts(np.full(len(lattice), 1e-12)))
    assert results[0] @ lattice.pieces.lengths == pytest.approx(3 * len(word))
    assert results[0].tobytes() == results[1].tobytes()
