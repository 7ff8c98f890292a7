import pytest

import tokenizer_lib as tl
from tests.support.small import prose, small
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.tokenizer.saving import folder_files
from tokenizer_lib.workflows.requests.training import TrainRequest
from tokenizer_lib.workflows.sources import GivenCorpus
from tokenizer_lib.workflows.train.from_text import run_train


class CountingPasses:
    """The class keeps the count, so that it includes passes over a copy that was read from a memo."""

    passes = 0

    def __iter__(self):
        CountingPasses.passes += 1
        return iter(prose())


class NamedCorpus(GivenCorpus):
    """Like the page's sources, it is still the same after it has been pickled."""

    def __eq__(self, other):
        return self.name == other.name


def run_with_memo(documents, plan, folder):
    return run_train(TrainRequest(NamedCorpus(as_corpus(documents)), plan, memo=folder / "memo"))


def plan(**recipe):
    return tl.Plan(tl.Recipe(**{"vocab_size": 500, **recipe}), holdout=0.2)


def test_scores_come_from_text_that_the_tokenizer_did_not_learn_from():
    run = tl.train_and_score(prose(), plan(), against={"rival": small("wordpiece")})

    on_the_rest = tl.train([text for text in prose() if text not in run.texts], vocab_size=500)
    assert run.tokenizer.get_vocab() == on_the_rest.get_vocab()
    assert run.scores.loc[run.tokenizer.name, "tokens"] == sum(map(len, on_the_rest.encode_batch(run.texts)))
    assert run.tokenizer.provenance.holdout["documents"] == len(run.texts) > 20
    assert any(text.startswith(run.example) for text in run.texts)


def test_a_corpus_too_small_to_hold_any_out_is_scored_on_itself_and_says_so():
    run = tl.train_and_score(["the cat sat on the mat"] * 3, plan())
    assert "3 documents of its own training text" in run.verdict.sentence
    assert "too small" in run.notes[0]
    assert (run.holdout, run.curve, run.tokenizer.provenance.scores) == (None, None, None)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (plan(), plan(vocab_size=900)),
        (plan(), plan(vocab_size=9000)),
        (plan(kind="unigram"), plan(kind="unigram", vocab_size=400)),
        (plan(kind="char-bpe"), plan(kind="unigram")),
    ],
)
def test_another_size_or_kind_reads_nothing_again_and_gives_the_files_of_a_fresh_run(first, second, tmp_path):
    corpus = as_corpus(CountingPasses())
    run_with_memo(corpus, first, tmp_path)
    passes = CountingPasses.passes

    again = run_with_memo(corpus, second, tmp_path)
    assert CountingPasses.passes == passes
    assert folder_files(again.tokenizer) == folder_files(tl.train_and_score(prose(), second).tokenizer)


def test_an_earlier_run_at_a_size_too_small_for_the_next_recipe_does_not_stop_it(tmp_path):
    run_with_memo(prose(), plan(kind="word", vocab_size=100), tmp_path)
    assert run_with_memo(prose(), plan(), tmp_path).tokenizer.vocab_size == 500
    assert run_with_memo(prose(), plan(kind="word", vocab_size=100), tmp_path).tokenizer.vocab_size == 100


@pytest.mark.parametrize("other", [plan(lowercase=True), tl.Plan(tl.Recipe(vocab_size=500), holdout=0.1)])
def test_counts_are_not_reused_for_other_words(other, tmp_path):
    run_with_memo(prose(), plan(), tmp_path)
    again = run_with_memo(prose(), other, tmp_path)
    assert folder_files(again.tokenizer) == folder_files(tl.train_and_score(prose(), other).tokenizer)
