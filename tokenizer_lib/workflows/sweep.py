"""Which size, which kind? A size curve for each of several kinds, all scored on the same held-out text."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tokenizer_lib.analysis.compare.curve import (
    BIGRAM,
    COLUMNS,
    SizeCurve,
    Yardstick,
    measured_curve,
    rival_points,
    sizes_to_try,
    with_rivals,
)
from tokenizer_lib.analysis.compare.kind_choice import KindChoice, choose_kind, largest_shared
from tokenizer_lib.analysis.compare.model_size import parse_parameters
from tokenizer_lib.analysis.scores.bigram import bits_saved, fitting_sample
from tokenizer_lib.analysis.scores.inputs import Tokenizers, by_name, older_reading_notes
from tokenizer_lib.corpus import Mix, as_corpus, hold_out
from tokenizer_lib.corpus.mixing import sources_of
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.options import keywords_from
from tokenizer_lib.progress import Progress, naming, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.recipe import KINDS, Recipe
from tokenizer_lib.recipe.presets import Start, has_start
from tokenizer_lib.settings import DEFAULT_HOLDOUT
from tokenizer_lib.training.counts import WordCounts
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.settling import Settled, read_for, settle_recipe
from tokenizer_lib.training.starting_recipe import choose_recipe
from tokenizer_lib.training.train import start_ladder
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.requests.training import SweepRequest
from tokenizer_lib.workflows.scoring_texts import flattered_rivals, rivals_that_saw
from tokenizer_lib.workflows.source_scores import score_sources
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, open_by_name

DEFAULT_KINDS = tuple(kind.name for kind in KINDS.values() if kind.learns_from_counts and not kind.baseline)
EVERY_KIND_TRIED = (*DEFAULT_KINDS, *(kind.name for kind in KINDS.values() if kind.phrases))
"""What the page tries. ``sweep`` leaves superwords out unless asked, because each of their sizes is learnt anew."""
_SWEEP_SIZE = 16_000
GAP = ["bigram_gap_low", "bigram_gap_high"]
_COLUMNS = [*COLUMNS, BIGRAM, *GAP]


@dataclass(frozen=True)
class Sweep(Displayed):
    curves: dict[str, SizeCurve]
    rivals: pd.DataFrame
    scope: str
    """Such as "412 held-out lines"."""
    held_out: bool
    """False if the corpus was too small, so that the scores come from the training text."""
    request: SweepRequest
    recipes: dict[str, Recipe]
    """What each kind was trained with, at the size that was asked for."""
    notes: tuple[str, ...] = ()
    sources: pd.DataFrame | None = None
    """For a mix: the scores on each source's own held-out part, with each kind at the size that it is ranked at."""

    def __repr__(self) -> str:
        return short_repr(self, self.summary)

    @property
    def command(self) -> str:
        return self.request.command

    def to_dict(self) -> dict[str, Any]:
        return {
            "summary": self.summary,
            "held_out": self.held_out,
            "curves": {kind: curve.to_dict() for kind, curve in self.curves.items()},
            "rivals": self.rivals,
            "sources": self.sources,
            "command": self.command,
        }

    @property
    def points(self) -> pd.DataFrame:
        return pd.concat([curve.points for curve in self.curves.values()], ignore_index=True)

    @property
    def table(self) -> pd.DataFrame:
        """The points under the names of their kinds, and then the rivals."""
        return with_rivals(self.points, self.rivals)

    @property
    def best_recipe(self) -> Recipe:
        """That of the kind which the summary names, at the size that was asked for."""
        return self.recipes[self._choice().rows[0].kind]

    @property
    def ranked_sizes(self) -> dict[str, int]:
        """The size at which the summary compares each kind, best first."""
        return {row.kind: int(row.vocab_size) for row in self._choice().rows}

    @property
    def headline(self) -> str:
        (best, *_), ground, _ = self._choice()
        return f"The best kind here is {best.kind}, {ground}." if ground else f"Only {best.kind} was tried."

    @property
    def summary(self) -> str:
        flattered = [] if self.held_out else ["No text could be held out, which flatters the larger sizes."]
        return " ".join([self._choice().summary, *flattered, *self.notes])

    def _choice(self) -> KindChoice:
        """At the largest of the given sizes that all reach, or else at the size asked for, the model's or the usual."""
        request, curves = self.request, self.curves.values()
        size = max(recipe.vocab_size for recipe in self.recipes.values())
        if request.sizes:
            most = max(request.sizes)
            size = largest_shared([curve.points for curve in curves], most) or most
        elif not request.recipe_options.get("vocab_size"):
            size = next((curve.for_model.entries for curve in curves if curve.for_model), size)
        return choose_kind(self.curves, size, self.scope)


@keywords_from(Start, Recipe)
def sweep(
    corpus: Iterable[str],
    *,
    kinds: Sequence[str] | None = None,
    sizes: Sequence[int] | None = None,
    rivals: Tokenizers | None = None,
    holdout: float = DEFAULT_HOLDOUT,
    width: int | None = None,
    model_parameters: float | str | None = None,
    progress: Progress | bool = silent,
    **recipe_options: Any,
) -> Sweep:
    """A size curve for each of several kinds, all scored on the same held-out part of ``corpus``.

    With ``model_parameters``, such as 1e9 or "1B", the advice on size is for such a model, whose embeddings have
    ``width``. The other keywords are those of ``train``. If they name a kind or a whole recipe, ``kinds`` defaults to
    that one.
    """
    request = SweepRequest(
        GivenCorpus(as_corpus(corpus)),
        recipe_options,
        kinds=(kinds,) if isinstance(kinds, str) else tuple(kinds or ()),
        sizes=None if sizes is None else tuple(sizes),
        against=tuple(GivenTokenizer.of(rival, name) for name, rival in by_name(rivals).items()) if rivals else (),
        holdout=holdout,
        width=width,
        model_parameters=None if model_parameters is None else parse_parameters(model_parameters),
    )
    with reporting(progress) as report:
        return run_sweep(request, report)


def run_sweep(request: SweepRequest, progress: Progress = silent) -> Sweep:
    yardstick = Yardstick.settled(request.model_parameters, request.width)
    plans = [(recipe, sizes_to_try(request.sizes, recipe, model=yardstick.model)) for recipe in _recipes(request)]
    rivals = open_by_name(request.against)
    corpus = read_for(plans[0][0], request.corpus.open())
    split = hold_out(corpus, request.holdout, progress=progress)
    documents = split.held_out or [document for source in sources_of(corpus).values() for document in source]
    sample = fitting_sample(split.training) if split.held_out else None
    yardstick = replace(yardstick, documents=documents, held_out=bool(split.held_out), bigram_sample=sample)
    ladders: dict[str, Ladder] = {}
    counts: list[WordCounts] = []
    curves: dict[str, SizeCurve] = {}
    settled = {recipe.kind: settle_recipe(recipe, corpus) for recipe, _ in plans}
    recipes = {kind: one.recipe for kind, one in settled.items()}
    for recipe, (_, wanted) in zip(recipes.values(), plans, strict=True):
        report = naming(progress, recipe.kind)
        source = next((counted_words for counted_words in counts if counted_words.fits(recipe)), split.training)
        ladder = start_ladder(source, Settled(recipe.changed(vocab_size=max(wanted))), progress=report)
        if ladder.counts is not None:
            counts.append(ladder.counts)
        if isinstance(corpus, Mix):  # each source is scored once the size is known
            ladders[recipe.kind] = ladder
        curves[recipe.kind] = measured_curve(ladder, wanted, yardstick, report)
    seen_by = rivals_that_saw(rivals, corpus, split.rule)
    scope = counted(len(documents), f"{'held-out' if split.held_out else 'training'} {corpus.unit}")
    if seen_by and split.held_out:
        scope = f"{counted(len(documents), corpus.unit)} that the new tokenizers have not seen"
    marked = {f"{name} (trained on this text)" if name in seen_by else name: rival for name, rival in rivals.items()}
    chosen = dict.fromkeys(note for one in settled.values() for note in one.chosen)
    notes = (*chosen, *([flattered_rivals(seen_by)] if seen_by else []), *older_reading_notes(marked, corpus))
    points = rival_points(marked, yardstick, progress).reindex(columns=_COLUMNS)
    curves = {kind: _with_gaps(curve, curves.values()) for kind, curve in curves.items()}
    found = Sweep(curves, points, scope, bool(split.held_out), request, recipes, notes)
    if not isinstance(corpus, Mix):
        return found
    ranked = {f"{kind} at {size:,}": ladders[kind].at(size) for kind, size in found.ranked_sizes.items()}
    sources = score_sources({**ranked, **marked}, corpus, corpus.fingerprint(), split.held_out, split.rule, progress)
    return replace(found, notes=notes + sources.notes, sources=sources.table)


def _with_gaps(curve: SizeCurve, every: Collection[SizeCurve]) -> SizeCurve:
    """At each size, the interval of the bigram bits that the lowest kind of that size saves over this one."""
    gaps = {}
    for size, bits in curve.bits.items():
        lowest = min((other.bits[size] for other in every if size in other.bits), key=np.sum)
        if lowest is not bits:
            gaps[size] = bits_saved(lowest, bits)[1:]
    intervals = pd.DataFrame(list(gaps.values()), list(gaps), GAP, dtype=float)
    return replace(curve, points=curve.points.join(intervals, on="vocab_size").reindex(columns=_COLUMNS))


def _recipes(request: SweepRequest) -> list[Recipe]:
    kinds, options = request.kinds, request.recipe_options
    whole = has_start(options)
    options = options if whole else {"vocab_size": _SWEEP_SIZE, **options}
    if not kinds and (whole or "kind" in options):
        choices = [options]
    else:
        choices = [{**options, "kind": kind} for kind in dict.fromkeys(kinds or DEFAULT_KINDS)]
    return [choose_recipe(**one) for one in choices]
