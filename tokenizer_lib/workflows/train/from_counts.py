"""Count a corpus's words once, and later train from those counts. Counts hold no text, so nothing is scored."""

from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.errors import CorpusError, Setting
from tokenizer_lib.files import check_file_target, new_file
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.saving import check_save_target
from tokenizer_lib.training.counts import WordCounts, add_counts, count_words
from tokenizer_lib.training.settling import read_for, settle_recipe
from tokenizer_lib.training.train import start_ladder
from tokenizer_lib.workflows.requests.training import CountRequest, TrainFromCountsRequest
from tokenizer_lib.workflows.requests.writing import PushRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, Place


@dataclass(frozen=True)
class CountRun(Result[CountRequest]):
    counts: WordCounts
    unit: str


@dataclass(frozen=True)
class UnscoredRun(Result[TrainFromCountsRequest]):
    tokenizer: Tokenizer

    def push_request(self, out: Place, repo: str) -> PushRequest:
        return PushRequest(GivenTokenizer(self.tokenizer, out.argument), repo)

    def to_dict(self) -> dict[str, Any]:
        tokenizer = self.tokenizer
        return {
            "name": tokenizer.name,
            "vocab_size": tokenizer.vocab_size,
            "notes": self.notes,
            "command": self.command,
        }


def run_count(request: CountRequest, progress: Progress = silent) -> CountRun:
    out, plan = request.out, request.plan
    if request.min_count < 1:
        raise CorpusError(Setting("min_count"), f" is {request.min_count}. Give 1 or more.")
    check_file_target(out.path, overwrite=out.overwrite)
    corpus = read_for(plan.recipe, request.corpus.open())
    recipe, chosen = settle_recipe(plan.recipe, corpus)
    counts = count_words(corpus, replace(recipe), progress=progress, scheduler=plan.scheduler)
    counts = counts.at_least(request.min_count)
    with new_file(out.path, overwrite=out.overwrite, checked=True) as draft:
        counts.save(draft)
    request = replace(request, corpus=GivenCorpus(corpus), plan=replace(plan, recipe=recipe))
    return CountRun(request, counts, corpus.unit, notes=chosen + counts.notes)


def run_train_from_counts(request: TrainFromCountsRequest, progress: Progress = silent) -> UnscoredRun:
    out, plan = request.out, request.plan
    if plan.scheduler:
        raise CorpusError("A cluster only counts, and these are counted already. Leave out ", Setting("scheduler"), ".")
    check_save_target(out.path, overwrite=out.overwrite)
    counts = add_counts([WordCounts.load(path) for path in request.counts], request.weight or None)
    settled = settle_recipe(plan.recipe, counts)
    tokenizer = start_ladder(counts, settled, engine=plan.engine, progress=progress).at(progress=progress)
    request = replace(request, plan=replace(plan, recipe=settled.recipe))
    out.save(tokenizer)
    return UnscoredRun(request, tokenizer.replace(name=out.path.resolve().name), notes=tokenizer.provenance.notes)
