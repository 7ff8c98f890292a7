"""Watch a BPE learn, from the very text that Train would give it."""

from dataclasses import dataclass, replace

from tokenizer_lib.analysis.inspect.learning import check_watchable, watch_learning
from tokenizer_lib.analysis.result_table import ResultTable
from tokenizer_lib.corpus import as_corpus, hold_out
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.training.settling import read_for, settle_recipe
from tokenizer_lib.workflows.languages import open_parity
from tokenizer_lib.workflows.requests.learning import LearningRequest
from tokenizer_lib.workflows.result import Result


@dataclass(frozen=True)
class Learning(Result[LearningRequest]):
    table: ResultTable


def run_learning(request: LearningRequest, progress: Progress = silent) -> Learning:
    plan = request.plan
    check_watchable(plan.recipe, plan.engine, request.merges, parity=request.parity is not None)
    if request.corpus:
        corpus = read_for(plan.recipe, request.corpus.open())
    elif request.text and request.text.strip():
        corpus = as_corpus([request.text])
    else:
        raise CorpusError("There is no text to learn from. Give a few words, such as: low lower lowest newer wider")
    lines, notes = (None, []) if request.parity is None else open_parity(request.parity, corpus)
    training, held_out, _ = hold_out(corpus, plan.holdout if request.corpus else 0, progress=progress)
    if held_out:
        notes.append("The counts leave out the text that training holds out for scoring.")
    settled = settle_recipe(plan.recipe, corpus, parity=lines is not None)
    table = watch_learning(
        training, settled, request.merges, text=request.text, parity=lines, scheduler=plan.scheduler, progress=progress
    )
    request = replace(request, plan=replace(plan, recipe=settled.recipe))
    return Learning(request, table, notes=(*notes, *corpus.notes))
