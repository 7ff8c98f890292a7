import pytest

import tokenizer_lib as tl
from tests.support.training import PHRASE_KINDS, manual, trained
from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.compare.phrases import phrases_measured
from tokenizer_lib.corpus import as_corpus
from tokenizer_lib.wording import percent
from tokenizer_lib.workflows import every_kind
from tokenizer_lib.workflows.requests.training import EveryKindRequest, Plan, SweepRequest, TrainRequest
from tokenizer_lib.workflows.sources import GivenCorpus

NO_PROOF = "Fewer tokens alone do not prove a better model."


@pytest.mark.parametrize(
    ("rival", "start"),
    [
        (110, "The saving comes from phrases"),
        (130, "Part of the saving comes from phrases"),
        (90, "Its saving over plain BPE comes from phrases"),
        (None, "Its saving over plain BPE comes from phrases"),
    ],
)
def test_phrases_get_the_credit_only_for_what_plain_bpe_would_not_save(rival, start):
    assert phrases_measured(100, 120, rival) == f"{start}: plain BPE of this size needs 20% more tokens. {NO_PROOF}"


def test_phrases_that_save_nothing_get_no_credit():
    assert phrases_measured(100, 99, 130).startswith("Phrases save nothing here")


@pytest.mark.parametrize("kind", PHRASE_KINDS)
def test_a_runs_verdict_measures_what_its_phrases_save(kind):
    corpus = manual(200_000)
    run = tl.train_and_score(corpus, tl.Plan(tl.Recipe(kind=kind, vocab_size=600)), against={"rival": trained()})
    plain = tl.train(tl.hold_out(corpus).training, splitting="gpt4", vocab_size=600)
    more = len(plain.encode_corpus(run.texts).ids) / run.scores.loc[run.tokenizer.name, "tokens"] - 1
    assert run.verdict.sentence.endswith(f"plain BPE of this size needs {percent(more)} more tokens. {NO_PROOF}")


def test_a_sweep_and_a_comparison_that_phrases_win_say_so():
    summary = tl.sweep(manual(200_000), kinds=["bpe", "superword-bpe"], sizes=[1000], holdout=0).summary
    assert f"ahead of bpe. The saving comes from phrases. {NO_PROOF}" in summary
    named = {"plain": trained(), "mine": trained(kind="superword-bpe")}
    assert full_comparison(named, manual(), basic=True).verdict.endswith(f"saving comes from them. {NO_PROOF}")
    assert "phrases" not in full_comparison(named | {"large": trained(vocab_size=2000)}, manual(), basic=True).verdict


@pytest.mark.parametrize("kind", PHRASE_KINDS)
def test_a_superword_file_without_its_recipe_is_no_pipeline_to_train_like(kind):
    assert tl.train(manual(), like=trained(kind=kind)).get_vocab() == trained(kind=kind).get_vocab()
    with pytest.raises(tl.RecipeError, match="Pick superword-bpe or superword-unigram instead"):
        tl.train(manual(), like=tl.Tokenizer(trained(kind=kind).library))


@pytest.mark.parametrize(("limit", "tried"), [(100_000, ["bpe", "superword-unigram"]), (10_000, ["bpe"])])
def test_trying_every_kind_leaves_a_slow_one_out_on_a_large_corpus_and_says_so(limit, tried, monkeypatch):
    monkeypatch.setattr(every_kind, "MOST_BYTES_FOR_SLOW_KINDS", limit)
    request = SweepRequest(GivenCorpus(as_corpus(manual())), {}, kinds=("bpe", "superword-unigram"), sizes=(400,))
    plans = {kind: Plan(tl.Recipe(kind=kind, vocab_size=400)) for kind in request.kinds}
    trainings = {kind: TrainRequest(request.corpus, plan) for kind, plan in plans.items()}
    result = every_kind.run_every_kind(EveryKindRequest(request, trainings))
    found = result.sweep
    assert result.run.tokenizer.kind == found.best_recipe.kind
    assert list(found.curves) == list(found.request.kinds) == tried
    assert ("superword-unigram was left out" in found.summary) == (len(tried) == 1)
