import pickle
import random
from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.training import manual, round_trip, same_files
from tokenizer_lib.analysis.scores.formulas import gini
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.training.merges import WALL
from tokenizer_lib.training.merges.parity import Follower, Language, ParityLearner

LINES = {name: tl.aligned_sample()[name] for name in list(tl.aligned_sample())[::3]}
FIRST = next(iter(LINES))
SOURCES = {**LINES, FIRST: [*LINES[FIRST], *manual()]}


def joined(words, pair, symbol):
    for word, count in words:
        result = []
        for one in word:
            if result and (result[-1], one) == pair:
                result[-1] = symbol
            else:
                result.append(one)
        yield result, count


def tokens_in(words):
    return sum(len(word) * count for word, count in words)


def plain_parity(languages, symbols, max_length, least_count, wanted):
    """The learner's twin: before each merge, count all languages' tokens again, and the costliest one's pairs."""
    lengths, refused, left = [1] * symbols, set(), list(range(len(languages)))
    while left:
        worst = max(left, key=lambda place: tokens_in(languages[place][1]))
        counts = Counter()
        for word, count in languages[worst][0]:
            for pair in pairwise(word):
                if (
                    WALL not in pair
                    and (worst, pair) not in refused
                    and sum(lengths[one] for one in pair) <= max_length
                ):
                    counts[pair] += count
        best = min(counts, key=lambda pair: (-counts[pair], pair), default=None)
        if best is None or counts[best] < least_count:
            left.remove(worst)
            continue
        yield (*best, counts[best])
        if wanted(*best):
            languages = [[list(joined(words, best, len(lengths))) for words in both] for both in languages]
            lengths.append(sum(lengths[one] for one in best))
        else:
            refused.add((worst, best))


def follower(words, symbols, max_length):
    spelt = [one for word, _ in words for one in word]
    offsets = [0, *accumulate(len(word) for word, _ in words)]
    return Follower(spelt, offsets, [count for _, count in words], [1] * symbols, max_length=max_length)


def compiled_parity(languages, symbols, max_length, least_count, wanted):
    named = {
        str(place): Language(
            follower(text, symbols, max_length), follower(lines, symbols, max_length), tokens_in(lines)
        )
        for place, (text, lines) in enumerate(languages)
    }
    learner = ParityLearner(named, symbols=symbols, least_count=least_count)
    while (pair := learner.next_pair()) is not None:
        yield pair
        if wanted(pair.left, pair.right):
            assert learner.merge() == symbols
            symbols += 1


WORDS = st.lists(st.tuples(st.lists(st.sampled_from([0, 0, 0, 1, 1, 2, WALL]), max_size=25), st.integers(1, 9)))


@settings(max_examples=100)
@given(
    st.lists(st.tuples(WORDS, WORDS), min_size=2, max_size=4),
    st.integers(2, 25),
    st.sampled_from([0, 5]),
    st.sampled_from([lambda left, right: True, lambda left, right: (left + right) % 4 != 1]),
)
def test_the_learner_equals_its_plain_twin(languages, max_length, least_count, wanted):
    arguments = (languages, 3, max_length, least_count, wanted)
    assert list(compiled_parity(*arguments)) == list(plain_parity(*arguments))


def test_a_follower_keeps_count_while_its_tables_grow():
    chance = random.Random(0)
    words = [([chance.randrange(40) for _ in range(20)], 2) for _ in range(2000)]
    leader, led = follower(words, 40, 20), follower(words, 40, 20)
    room, merges = len(led._state.pairs), []
    while pair := leader.next_pair():
        leader.merge()
        merges.append(pair[:2])
    led.follow(np.array(merges))
    assert len(led._state.pairs) > room
    assert (led.saved, led.next_pair()) == (tokens_in(words) - 2 * len(words), None)


def costs(tokenizer):
    library = LibraryTokenizer.from_str(tokenizer.library.to_str())
    return [sum(map(len, library.encode_batch(lines, add_special_tokens=False))) for lines in LINES.values()]


@pytest.mark.parametrize(
    "fields",
    [
        {"vocab_size": 900},
        {"kind": "char-bpe", "vocab_size": 1100},
        {"kind": "char-bpe", "vocab_size": 1100, "character_coverage": 0.998},
    ],
    ids=str,
)
def test_languages_end_up_costing_the_same_and_text_is_kept(fields):
    fair = tl.train(tl.mix(SOURCES), parity=LINES, **fields)
    plain = tl.train(tl.mix(SOURCES), splitting="o200k", **fields)
    assert (fair.vocab_size, fair.provenance.recipe.splitting) == (fields["vocab_size"], "o200k")
    assert max(costs(fair)) < 0.9 * max(costs(plain))
    # In characters, one of them is cheaper from the start than the others ever get.
    assert gini(sorted(costs(fair))[1:]) < 0.002 < 0.05 < gini(costs(plain))
    assert all(round_trip(fair, line) == line for lines in LINES.values() for line in lines)


def test_a_ladder_gives_the_very_file_of_each_size_whatever_the_order_of_the_lines():
    ladder = tl.learn(tl.mix(SOURCES), tl.Recipe(vocab_size=600, splitting="o200k"), parity=LINES)
    ladder = pickle.loads(pickle.dumps(ladder))
    for size in (400, 800):
        backwards = {name: iter(LINES[name]) for name in reversed(LINES)}
        assert same_files(ladder.at(size), tl.train(tl.mix(SOURCES), parity=backwards, vocab_size=size))


def test_nothing_is_learnt_from_the_aligned_lines_and_a_language_that_runs_out_is_named():
    sources = {"long": manual(), "short": ["ab ab"]}
    tokenizer = tl.train(tl.mix(sources), parity={"long": ["the"], "short": ["zqzq " * 50]}, vocab_size=400)
    assert (tokenizer.vocab_size, "zq" in tokenizer.get_vocab()) == (400, False)
    note = tokenizer.provenance.notes[-1]
    assert "Nothing was left to merge in short" in note
    assert "259 entries at most" in note


@pytest.mark.parametrize(
    ("choice", "splitting"), [({"splitting": "gpt2"}, "gpt2"), ({"recipe": tl.Recipe(splitting="gpt4")}, "gpt4")]
)
def test_a_splitting_that_is_given_stands(choice, splitting):
    assert tl.train(tl.mix(LINES), parity=LINES, vocab_size=300, **choice).provenance.recipe.splitting == splitting


def test_a_later_comparison_on_the_lines_that_steered_it_says_so(tmp_path):
    sources = {name: lines[:20] for name, lines in LINES.items()}
    saved = tl.load(tl.train(tl.mix(sources), parity=LINES, vocab_size=400).save(tmp_path / "fair"))
    assert any("steered the training of fair" in note for note in tl.compare_languages(saved, LINES).attrs["notes"])
    assert tl.compare_languages(saved, {name: lines[20:] for name, lines in LINES.items()}).attrs["notes"] == []


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"bpe", "char-bpe"}))
def test_the_other_kinds_are_refused(kind):
    with pytest.raises(tl.RecipeError, match=f"cannot train {kind}. Pick bpe or char-bpe"):
        tl.train(tl.mix(LINES), parity=LINES, kind=kind)


@pytest.mark.parametrize(
    ("corpus", "arguments", "message"),
    [
        (manual(), {"parity": LINES}, "Give a mix"),
        (tl.mix({"a": ["a"]}), {"parity": {"a": ["a"]}}, "Give a mix"),
        (tl.mix(LINES), {"parity": {FIRST: ["a"]}}, "has nothing for"),
        (tl.mix(LINES), {"parity": {**LINES, "other": ["a"]}}, "names other"),
        (tl.mix(LINES), {"parity": list(LINES.values())}, "goes by source"),
        (tl.mix(LINES), {"parity": {**LINES, FIRST: ["a"]}}, f"not aligned: {FIRST} has 1 sentence and"),
        (tl.mix(LINES), {"parity": {**LINES, FIRST: "lines.txt"}}, f"aligned lines of {FIRST}: Expected documents"),
        (tl.mix(LINES), {"parity": LINES, "engine": "tokenizers"}, "workbench engine"),
    ],
)
def test_parity_that_cannot_work_is_refused(corpus, arguments, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        tl.train(corpus, **arguments)
