import shlex

import pytest

import tokenizer_lib as tl
from tests.analysis.inspect.test_learning import merges_of, pairs_of
from tests.support.small import prose
from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.errors import WorkbenchError
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.workflows.learning import run_learning
from tokenizer_lib.workflows.requests.learning import LearningRequest


def repeated(cli, learning):
    return [(row["left"], row["right"]) for row in cli(*shlex.split(learning.command)[1:], "--json").json]


def test_the_steps_of_a_run_leave_out_its_held_out_text_and_its_command_repeats_them(cli, tmp_path):
    (file := tmp_path / "my notes.txt").write_text("\n".join(prose()))
    corpus = tl.read_corpus(file)
    run = tl.train_and_score(corpus, tl.Plan(tl.Recipe(kind="char-bpe", vocab_size=400), holdout=0.3))
    learning = run_learning(LearningRequest.of_training(run.request, "-the text"))
    assert pairs_of(learning.table) == merges_of(run.tokenizer)[:50] == repeated(cli, learning)
    assert pairs_of(learning.table) != pairs_of(tl.learning_steps(corpus, kind="char-bpe"))
    assert "holds out" in learning.notes[0]


def test_the_steps_of_a_run_under_parity_are_its_merges():
    lines = {language: aligned_sample()[language] for language in ("English", "Russian")}
    run = tl.train_and_score(tl.mix(lines), tl.Plan(tl.Recipe(vocab_size=320)), parity=lines)
    learning = run_learning(LearningRequest.of_training(run.request))
    assert pairs_of(learning.table) == merges_of(run.tokenizer)[:50]
    assert "--parity Russian=" in learning.command


def test_a_typed_text_is_learnt_from_whole_and_its_command_repeats_it(cli):
    text = " ".join(prose()[:8])
    learning = run_learning(LearningRequest(text=text, merges=30))
    assert pairs_of(learning.table) == merges_of(tl.train([text]))[:30] == repeated(cli, learning)


@pytest.mark.parametrize("plan", [*(tl.Plan(tl.Recipe(kind=kind)) for kind in KINDS), tl.Plan(engine="tokenizers")])
def test_a_request_knows_whether_it_can_be_run(plan):
    request = LearningRequest(text="low lower", plan=plan)
    if request.possible:
        assert len(run_learning(request).table)
    else:
        with pytest.raises(WorkbenchError, match=r"not a BPE|reports no steps"):
            run_learning(request)


def test_the_command_prints_the_merged_text_and_asks_for_text_if_there_is_none(cli):
    shown = cli("inspect", "learning", "--text", "low lower lowest newer wider", "--merges", 3).out
    assert "3 merges take this text from 28 tokens to 19.\nlow│·│low│er│·│low│e│s│t│·│n│e│w│er│" in shown
    assert "No merge is learnt" in cli("inspect", "learning", "--text", "a").out
    assert "Give a few words" in cli("inspect", "learning", "--text", " ").err
    assert "Give a corpus" in cli("inspect", "learning").err
