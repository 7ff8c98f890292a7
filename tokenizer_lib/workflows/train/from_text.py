"""The main job: hold some text out, train on the rest, score the result beside its rivals, and say how it went."""

import pickle
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tokenizer_lib.analysis.compare.model_size import parse_parameters
from tokenizer_lib.corpus import Corpus, as_corpus
from tokenizer_lib.files import new_file
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import check_save_target
from tokenizer_lib.training.parity import AlignedLines, aligned_corpora, check_kind
from tokenizer_lib.training.settling import read_for
from tokenizer_lib.workflows.requests.training import Plan, TrainRequest
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer
from tokenizer_lib.workflows.train.learnt import Learnt, learn_plan

if TYPE_CHECKING:
    from tokenizer_lib.workflows.train.scoring import Run


def train_and_score(
    corpus: Iterable[str],
    plan: Plan | None = None,
    *,
    against: Mapping[str, Tokenizer] | None = None,
    name: str | None = None,
    parity: AlignedLines | None = None,
    model_parameters: float | str | None = None,
    progress: Progress | bool = silent,
) -> "Run":
    """Train a tokenizer as ``plan`` says, and score it on text that was held out from training.

    ``against`` has tokenizers to score beside it, such as ``{"gpt2": load("gpt2")}``. The verdict is about the first.
    With ``model_parameters``, such as 1e9 or "1B", the curve's advice on size is for such a model.
    """
    parameters = None if model_parameters is None else parse_parameters(model_parameters)
    rivals = tuple(GivenTokenizer(rival, source) for source, rival in (against or {}).items())
    whole = as_corpus(corpus)
    lines = None if parity is None else aligned_corpora(whole, parity)
    request = TrainRequest(GivenCorpus(whole), plan or Plan(), rivals, name, parity=lines, model_parameters=parameters)
    with reporting(progress) as report:
        return run_train(request, report)


def run_train(request: TrainRequest, progress: Progress = silent) -> "Run":
    if out := request.out:
        check_save_target(out.path, overwrite=out.overwrite)
    corpus, opened = request.corpus.open(), [source.open() for source in request.against]
    if (as_recipe_reads := read_for(request.plan.recipe, corpus)) is not corpus:
        corpus, request = as_recipe_reads, replace(request, corpus=GivenCorpus(as_recipe_reads))
    lines, reading_notes = _checked_parity(request, corpus)
    earlier = _recall(request)
    corpus = earlier.corpus if earlier else corpus
    learnt = learn_plan(corpus, request.plan, earlier=earlier, parity=lines, progress=progress)

    from tokenizer_lib.workflows.train.scoring import scored_run  # late: it needs pandas, which learning has loaded

    run = scored_run(request, learnt, opened, lines, progress)
    run = replace(run, notes=(*run.notes, *reading_notes))
    if request.memo:
        with new_file(request.memo, overwrite=True) as draft:
            draft.write_bytes(pickle.dumps((request.corpus, learnt)))
    if out:
        out.save(run.tokenizer)
    return run


def _checked_parity(request: TrainRequest, corpus: Corpus) -> tuple[dict[str, Corpus] | None, list[str]]:
    """With notes on the reading. Mistakes are found now, before the corpus is read."""
    if request.parity is None:
        return None, []
    from tokenizer_lib.workflows.languages import open_parity

    check_kind(request.plan.recipe, request.plan.engine)
    lines, notes = open_parity(request.parity, corpus)
    return aligned_corpora(corpus, lines), notes


def _recall(request: TrainRequest) -> Learnt | None:
    if request.memo is None or not request.memo.exists():
        return None
    corpus, learnt = pickle.loads(request.memo.read_bytes())
    return learnt if corpus == request.corpus else None
