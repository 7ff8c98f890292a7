import functools
import random

import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.training import manual, trained
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.phrases.choosing import Choice
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET, to_byte_alphabet


def shortest_split(text, pieces, barred=None):
    """Of equally short ones, that with the longest pieces first. ``barred`` is a start and an end."""

    @functools.cache
    def rest(start):
        ends = [end for end in range(len(text), start, -1) if text[start:end] in pieces and (start, end) != barred]
        return min((((start, end), *rest(end)) for end in ends), key=len) if ends else ()

    for start in range(len(text), 0, -1):  # from the end, which keeps the recursion shallow
        rest(start)
    return rest(0)


def slow_worth(counts, candidates, chosen):
    """The twin of ``weigh``: split the text again without each of its tokens, and with each piece that is left out."""
    worth = {piece: [0, 0] for piece in candidates if len(piece) > 1}
    for text, count in counts.items():
        best = shortest_split(text, chosen)
        for start in range(len(text)):
            for end in range(start + 2, len(text) + 1):
                piece, tokens = text[start:end], 0
                if (start, end) in best:
                    tokens = len(shortest_split(text, chosen, (start, end))) - len(best)
                elif piece in worth and piece not in chosen:
                    tokens = (
                        len(best) - 1 - sum(len(shortest_split(part, chosen)) for part in (text[:start], text[end:]))
                    )
                if tokens > 0:
                    worth[piece] = [worth[piece][0] + tokens * count, worth[piece][1] + 1]
    return list(worth.values())


def choice_among(candidates, counts):
    entries = [to_byte_alphabet(piece.encode()) for piece in candidates]
    return Choice([*BYTE_ALPHABET, *entries], WordCounts.from_items(counts, "").words)


@pytest.mark.parametrize("seed", range(10))
def test_what_each_piece_is_worth_is_what_a_slow_twin_finds(seed):
    chance = random.Random(seed)

    def texts(number, shortest, longest):
        return sorted({"".join(chance.choices("ab ", k=chance.randint(shortest, longest))) for _ in range(number)})

    counts, candidates = {text: chance.randint(1, 9) for text in texts(30, 1, 20)}, texts(50, 2, 5)
    choice = choice_among(candidates, counts)
    choice.chosen[256:] = [chance.random() < 0.6 for _ in candidates]
    chosen = {*"ab ", *(piece for piece, taken in zip(candidates, choice.chosen[256:], strict=True) if taken)}
    assert np.transpose(choice.worth(choice.chosen))[256:].tolist() == slow_worth(counts, candidates, chosen)


@pytest.mark.parametrize("seed", range(4))
def test_long_chains_and_long_pieces_are_weighed_as_the_slow_twin_does(seed):
    chance, long = random.Random(seed), "".join(random.Random(0).choices("ab", k=270))
    counts = {"a" * 45: 2, "a" * 23 + "b" + "a" * 19: 3, long: 1}
    candidates = [*("a" * length for length in range(2, 22)), long[:255], long[:256], long[4:], long[3:269]]
    choice = choice_among(candidates, counts)
    choice.chosen[256:] = [chance.random() < 0.5 for _ in candidates]
    chosen = {*"ab", *(piece for piece, taken in zip(candidates, choice.chosen[256:], strict=True) if taken)}
    assert np.transpose(choice.worth(choice.chosen))[256:].tolist() == slow_worth(counts, candidates, chosen)


def test_a_piece_that_was_dropped_comes_back_when_it_is_worth_more():
    choice = choice_among(["abc", "xy"], {"abc1": 5, "abc2": 5, "xy1": 2, "xy2": 2})
    choice.chosen[256] = False
    choice.exchange(lambda step: None)
    assert choice.chosen[256:].tolist() == [True, False]


def test_the_file_gives_the_shortest_split():
    tokenizer = trained(kind="superword-unigram")
    pieces = set(tokenizer.get_vocab())
    for line in manual(3000, skip=30_000):
        stretches = [text for text, _ in tokenizer.library.pre_tokenizer.pre_tokenize_str(line)]
        assert len(tokenizer.encode(line)) == sum(len(shortest_split(text, pieces)) for text in stretches)


def test_it_needs_fewer_tokens_on_unseen_text_than_merges_do():
    merges, shortest = (
        len(tl.train(manual(150_000), kind=kind, vocab_size=2000).encode_corpus(manual(20_000, 150_000)).ids)
        for kind in ("superword-bpe", "superword-unigram")
    )
    assert shortest < 0.99 * merges


def test_word_parts_stay_where_there_is_room_for_nearly_every_word_of_the_corpus():
    unseen = manual(20_000, 60_000)
    merges, shortest = (
        len(tl.train(manual(60_000), kind=kind, vocab_size=2500).encode_corpus(unseen).ids)
        for kind in ("superword-bpe", "superword-unigram")
    )
    assert shortest < merges
