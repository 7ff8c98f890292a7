import math
from collections import Counter

import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.bigram import plain_bigram_bits
from tokenizer_lib.analysis.scores.bigram import bigram_bits, bits_saved, fitting_sample
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.tokenizer.encoders.corpus_encoder import TokenIds


def encoded(documents):
    ids = np.array([one for document in documents for one in document], np.uint32)
    return TokenIds(ids, np.cumsum([0, *map(len, documents)]))


def test_the_score_and_its_twin_equal_what_was_worked_out_on_paper():
    # With | for the boundary, there are five different pairs: |0 three times, 01 and 1| twice, 02 and 2| once.
    # Four ids end a pair, so each of the five symbols gets 0.75 * 4 / 5 = 0.6 from the uniform choice. Alone, 0, 1 and
    # 2 then have (0.25 + 0.6) / 5 = 0.17, the boundary has (1.25 + 0.6) / 5 = 0.37, and the unseen 3 has 0.12.
    training, held_out = [[0, 1], [0, 1], [0, 2]], [[0, 1], [3], []]
    chances = [
        (2.25 + 0.75 * 0.17) / 3 * (1.25 + 0.75 * 2 * 0.17) / 3 * (1.25 + 0.75 * 0.37) / 2,
        0.75 * 0.12 / 3 * 0.37,
        0.75 * 0.37 / 3,
    ]
    on_paper = pytest.approx([-math.log2(chance) for chance in chances])
    assert bigram_bits(encoded(training), encoded(held_out), 4).tolist() == on_paper
    assert plain_bigram_bits(training, held_out, 4) == on_paper


@pytest.mark.parametrize("entries", [7, 2**16 - 1, 2**16, 200_000])
def test_it_equals_its_twin_up_to_the_last_id_of_any_vocabulary(entries):
    random = np.random.default_rng(entries)
    documents = [(entries - 1 - (random.zipf(1.5, random.integers(12)) - 1) % entries).tolist() for _ in range(300)]
    training, held_out = documents[:250], documents[250:]
    bits = bigram_bits(encoded(training), encoded(held_out), entries)
    assert bits.tolist() == pytest.approx(plain_bigram_bits(training, held_out, entries))


def test_the_interval_is_paired_so_a_small_steady_gain_is_no_tie():
    random = np.random.default_rng(0)
    bits = random.uniform(100, 10_000, 5000)
    assert bits_saved(0.99 * bits, bits) == pytest.approx((0.01, 0.01, 0.01), abs=1e-4)
    shuffled = bits_saved(random.permutation(bits), bits)
    assert shuffled.low < 0 < shuffled.high
    assert math.isnan(bits_saved(0.99 * bits[:9], bits[:9]).low)


@pytest.mark.parametrize("joint", [None, " "], ids=["lines", "one document"])
def test_a_large_corpus_gives_an_even_sample(joint):
    lines = [f"{tenth} {'é' * 50}" for tenth in range(10) for _ in range(4000)]
    sample = fitting_sample(as_corpus([joint.join(lines)] if joint else lines), 1_000_000)
    assert len("".join(sample).encode()) == pytest.approx(1_000_000, rel=0.03)
    tenths = Counter(filter(str.isdigit, "".join(sample)))
    assert list(tenths.values()) == pytest.approx([1_000_000 / 102 / 10] * 10, rel=0.2)


def test_a_small_corpus_is_taken_whole_and_a_mix_repeats_nothing():
    mixed = tl.mix({"a": ["one two"] * 9, "b": ["kolm"]}, shares={"a": 0.5, "b": 0.5})
    assert fitting_sample(mixed) == [*["one two"] * 9, "kolm"]
