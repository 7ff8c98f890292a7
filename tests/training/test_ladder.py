import pickle

import pytest

import tokenizer_lib as tl
from tests.support.training import FROM_COUNTS, OWN_KINDS, manual, same_files
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.training.train import learn


@pytest.mark.parametrize(
    ("kind", "largest"),
    [*((kind, None) for kind in OWN_KINDS if not KINDS[kind].slow), *((kind, 2000) for kind in OWN_KINDS)],
)
@pytest.mark.slow
def test_every_size_of_a_ladder_is_the_file_that_training_gives(kind, largest):
    ladder = pickle.loads(pickle.dumps(learn(manual(), tl.Recipe(kind=kind, vocab_size=900), largest=largest)))
    assert ladder.instant == (not KINDS[kind].slow)
    for size in (900, 777, 500, 270, 1000, 1500, 901, 50_000, 3000, *[40] * (kind == "wordpiece")):
        assert same_files(ladder.at(size), tl.train(manual(), kind=kind, vocab_size=size)), size


@pytest.mark.parametrize("kind", [kind for kind in FROM_COUNTS if not KINDS[kind].baseline])
def test_the_sizes_of_a_curve_need_no_more_learning(kind):
    ladder, steps = learn(manual(), tl.Recipe(kind=kind, vocab_size=900, min_documents=1), largest=2000), []
    assert [ladder.at(size, progress=steps.append).vocab_size for size in (900, 1000, 2000)] == [900, 1000, 2000]
    assert steps == []


@pytest.mark.parametrize(
    "options",
    [{}, {"splitting": "o200k", "lowercase": True}, {"split_digits": True, "max_token_length": 4}, {"preset": "gpt2"}],
    ids=str,
)
def test_tokens_counted_along_the_merges_are_those_of_each_size_in_the_library(options):
    unseen = [*manual(8000, skip=30_000), "", "aaaaaaa     ======= <|endoftext|> é語"]
    ladder = learn(manual(), tl.train(manual(), vocab_size=900, **options).provenance.recipe)
    tokenizers = [ladder.at(size) for size in (900, 300, 777, 50_000, 60_000)]
    assert ladder.tokens_by_size(unseen, [900, 300, 777, 50_000, 60_000]) == {
        one.vocab_size: sum(map(len, one.encode_batch(unseen, add_special_tokens=False, special_as_text=True)))
        for one in tokenizers
    }


def test_text_that_the_normalizer_empties_is_left_to_the_tokenizers_themselves():
    assert learn(manual(), tl.Recipe(vocab_size=400, replacements=[("~", "")])).tokens_by_size(["~"], [400]) is None


def test_a_sentencepiece_ladder_trains_again_for_each_size():
    ladder = pickle.loads(pickle.dumps(learn(iter(manual()), tl.Recipe(kind="sentencepiece-bpe"))))
    assert not ladder.instant
    assert same_files(ladder.at(500), tl.train(manual(), kind="sentencepiece-bpe", vocab_size=500))


def test_a_size_under_the_minimum_is_refused():
    with pytest.raises(tl.RecipeError, match="at least 257"):
        learn(["a b"], tl.Recipe()).at(100)
