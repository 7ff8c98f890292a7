import random
from collections import Counter
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokenizer_lib.training.merges import WALL, MergeLearner


def plain_merges(words, lengths, max_length, wanted):
    """The learner's twin: count every pair again before each merge."""
    lengths, offered = list(lengths), set()
    while True:
        counts = Counter()
        for word, count in words:
            for pair in pairwise(word):
                if WALL not in pair and pair not in offered and lengths[pair[0]] + lengths[pair[1]] <= max_length:
                    counts[pair] += count
        if not counts:
            return
        best = min(counts, key=lambda pair: (-counts[pair], pair))
        offered.add(best)
        yield (*best, counts[best])
        if wanted(*best):
            words = [(joined(word, best, len(lengths)), count) for word, count in words]
            lengths.append(lengths[best[0]] + lengths[best[1]])


def joined(word, pair, symbol):
    result = []
    for one in word:
        if result and (result[-1], one) == pair:
            result[-1] = symbol
        else:
            result.append(one)
    return result


def compiled_merges(words, lengths, max_length, wanted):
    symbols = [one for word, _ in words for one in word]
    offsets = [0, *accumulate(len(word) for word, _ in words)]
    learner = MergeLearner(symbols, offsets, [count for _, count in words], lengths, max_length=max_length)
    next_symbol = len(lengths)
    while (pair := learner.next_pair()) is not None:
        yield pair
        if wanted(pair.left, pair.right):
            assert learner.merge() == next_symbol
            next_symbol += 1


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.lists(st.sampled_from([0, 0, 0, 1, 1, 2, WALL]), max_size=40), st.integers(1, 2**40))),
    st.lists(st.integers(1, 3), min_size=3, max_size=3),
    st.integers(2, 40),
    st.sampled_from([lambda left, right: True, lambda left, right: (left + right) % 4 != 1]),
)
def test_the_learner_equals_its_plain_twin(words, lengths, max_length, wanted):
    arguments = (words, lengths, max_length, wanted)
    assert list(compiled_merges(*arguments)) == list(plain_merges(*arguments))


def test_a_large_starting_vocabulary_outgrows_the_first_tables():
    chance = random.Random(0)
    words = [([chance.randrange(50_000), 7, chance.randrange(50_000), 7, 8], 1) for _ in range(30_000)]
    arguments = (words, [1] * 50_000, 16, lambda left, right: True)
    twins = zip(range(4), compiled_merges(*arguments), plain_merges(*arguments), strict=False)
    assert [compiled == plain for _, compiled, plain in twins] == [True] * 4


def test_merging_without_asking_stops_before_a_watched_or_a_rare_pair():
    learner = MergeLearner([2, 2, 0, 1, 2, 0, 1, 2, 1], [0, 2, 5, 7, 9], [9, 5, 2, 1], [1, 1, 1], max_length=8)
    assert (learner.next_pair(), learner.merge()) == ((2, 2, 9), 3)
    assert learner.merge_best(9, 1, watched=[4]) == [[0, 1]]
    assert learner.merge_best(9, 2, watched=[]) == [[4, 2]]
    assert (learner.next_pair(), learner.merge()) == ((2, 1, 1), 6)


def test_a_pair_is_merged_only_once():
    learner = MergeLearner([0, 0], [0, 2], [1], [1], max_length=2)
    learner.next_pair()
    learner.merge()
    with pytest.raises(ValueError, match="No pair is on offer"):
        learner.merge()


@pytest.mark.parametrize(
    "words", [([0, 1], [0, 2], [1]), ([0, -2], [0, 2], [1]), ([0, 0], [0, 3], [1]), ([0, 0], [0, 2], [1, 1])]
)
def test_words_that_would_lead_a_kernel_astray_are_refused(words):
    with pytest.raises(ValueError, match="must"):
        MergeLearner(*words, [1], max_length=2)
