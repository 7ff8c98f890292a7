"""Try every kind, and train the best. Nobody named the kinds, so none of them may keep a visitor waiting for long."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.errors import RecipeError
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.wording import byte_size, listed
from tokenizer_lib.workflows.requests.training import EveryKindRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sweep import EVERY_KIND_TRIED, Sweep, run_sweep
from tokenizer_lib.workflows.train.from_text import run_train
from tokenizer_lib.workflows.train.scoring import Run

MOST_BYTES_FOR_SLOW_KINDS = 3_000_000


@dataclass(frozen=True)
class EveryKind(Result[EveryKindRequest]):
    sweep: Sweep
    run: Run
    """That of the best kind."""


def kinds_that_fit(fields: Mapping[str, Any]) -> tuple[list[Recipe], list[str]]:
    """A recipe for each kind that can take these fields, and a note that names the others."""
    recipes, refusals = [], {}
    for kind in EVERY_KIND_TRIED:
        try:
            recipes.append(Recipe(**fields, kind=kind))
        except RecipeError as error:
            refusals[kind] = error
    if not recipes:
        raise next(iter(refusals.values()))
    return recipes, [f"Left out, because your options do not fit: {listed(refusals)}."] if refusals else []


def run_every_kind(request: EveryKindRequest, progress: Progress = silent) -> EveryKind:
    tried = request.sweep
    large = tried.corpus.open().streamed_bytes() > MOST_BYTES_FOR_SLOW_KINDS
    left_out = [kind for kind in tried.kinds if large and KINDS[kind].slow]
    found = run_sweep(replace(tried, kinds=tuple(kind for kind in tried.kinds if kind not in left_out)), progress)
    notes = (
        f"{kind} was left out, because trying its sizes on over {byte_size(MOST_BYTES_FOR_SLOW_KINDS)} takes minutes. "
        "Pick it as the kind to train it at one size."
        for kind in left_out
    )
    run = run_train(request.trainings[found.best_recipe.kind], progress)
    return EveryKind(request, replace(found, notes=(*found.notes, *notes)), run)
