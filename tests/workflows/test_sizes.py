import random

import pytest

import tokenizer_lib as tl
from tests.support.small import prose
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.workflows.requests.training import TrainRequest
from tokenizer_lib.workflows.sources import GivenCorpus
from tokenizer_lib.workflows.split import typed_row
from tokenizer_lib.workflows.train.from_text import run_train
from tokenizer_lib.workflows.train.learnt import learn_plan
from tokenizer_lib.workflows.train.sizes import split_at

ONE_RUN = [name for name, kind in KINDS.items() if kind.learns_from_counts]
TEXT = "The object's attributes <s>are [CLS] unbelievably  naïve:\n\t語 🦩 1234 ##ing <0x41> <|endoftext|>then"


def trained(tmp_path, **fields):
    plan, corpus = tl.Plan(tl.Recipe(**{"vocab_size": 500, **fields})), tl.corpus.as_corpus(prose())
    run = run_train(TrainRequest(GivenCorpus(corpus), plan, sizes_file=tmp_path / "sizes"))
    return run, learn_plan(corpus, plan).ladder


@pytest.mark.parametrize(
    "fields",
    [
        *({"kind": kind} for kind in ONE_RUN),
        {"kind": "char-bpe", "byte_fallback": False, "lowercase": True},
        {"kind": "unigram", "byte_fallback": False, "split_digits": True},
        {"kind": "bpe", "whole_tokens": ["ing"], "splitting": "o200k"},
    ],
    ids=str,
)
def test_a_text_is_split_at_any_size_as_the_tokenizer_of_that_size_splits_it(tmp_path, fields):
    run, ladder = trained(tmp_path, **fields)
    sizes = run.size_range.sizes
    assert run.size_range.instant and run.tokenizer.vocab_size in sizes
    for size in (sizes[0], sizes[-1], *random.Random(0).sample(sizes, 3)):
        real = ladder.at(size)
        for text in (TEXT, prose()[3]):
            assert split_at(tmp_path / "sizes", size, text, "it") == typed_row(real, text, "it")


def test_the_range_runs_from_the_bare_alphabet_to_the_largest_size_learnt(tmp_path):
    run, _ = trained(tmp_path)
    sizes, measured = run.size_range.sizes, run.size_range.bytes_per_token
    assert (sizes[0], sizes[-1]) == (257, 2000)
    assert measured[257] == 1 and list(measured)[-1] == 2000
    assert measured[500] == run.scores["bytes_per_token"].iloc[0]


def test_a_kind_that_trains_again_offers_the_sizes_of_its_curve(tmp_path):
    run, _ = trained(tmp_path, kind="superword-bpe")
    assert not run.size_range.instant and run.size_range.sizes == run.curve.points["vocab_size"].tolist()


def test_a_name_gives_the_size_that_was_made():
    run = tl.train_and_score(["ab ab"])
    assert run.tokenizer.name.endswith("-bpe-259") and run.command.endswith("-bpe-259")
