"""The main job: hold some text out, train on the rest, score the result beside its rivals, and say how it went."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.compare.curve import SizeCurve, curve_top, size_curve
from tokenizer_lib.corpus import Corpus, as_corpus, hold_out
from tokenizer_lib.export import check_saved, with_scores
from tokenizer_lib.files import PathLike
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.recipe import Recipe
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.train import learn
from tokenizer_lib.workflows.command import command_line, folder_name
from tokenizer_lib.workflows.corpus_arguments import corpus_arguments
from tokenizer_lib.workflows.recipe_arguments import recipe_arguments
from tokenizer_lib.workflows.scoring_texts import EXAMPLE_CHARACTERS, first_documents, start_of
from tokenizer_lib.workflows.splits import SplitRow, split_row
from tokenizer_lib.workflows.verdict import Scored, Verdict, verdict_against, verdict_alone, why_more_tokens

DEFAULT_HOLDOUT = 0.05


@dataclass(frozen=True)
class Plan:
    """What to train, and how."""

    recipe: Recipe = field(default_factory=Recipe)
    holdout: float = DEFAULT_HOLDOUT
    engine: str | None = None
    scheduler: str | None = None
    like: str | None = None
    """The tokenizer or saved recipe that the recipe's borrowed pipeline came from, since a recipe holds no path."""

    def arguments(self) -> list[str]:
        """A cluster gives the same file as one machine, so the scheduler is left out."""
        words = recipe_arguments(self.recipe, like=self.like)
        words += ["--holdout", str(self.holdout)] * (self.holdout != DEFAULT_HOLDOUT)
        return words + (["--engine", self.engine] if self.engine else [])


@dataclass(frozen=True, kw_only=True)
class Run:
    tokenizer: Tokenizer
    holdout: Mapping[str, Any] | None
    """The rule that chose the held-out text. None if the scores come from training text."""
    scores: pd.DataFrame
    verdict: Verdict
    notes: tuple[str, ...]
    command: str
    texts: list[str]
    """What it was scored on."""
    example: str
    example_splits: list[SplitRow]
    curve: SizeCurve | None

    def to_dict(self) -> dict[str, Any]:
        curve = self.curve and {
            "points": self.curve.points,
            "floor": self.curve.floor,
            "suggested_size": self.curve.suggested_size,
            "reason": self.curve.reason,
        }
        return {
            "name": self.tokenizer.name,
            "vocab_size": self.tokenizer.vocab_size,
            "verdict": self.verdict.sentence,
            "outcome": self.verdict.outcome,
            "notes": self.notes,
            "holdout": self.holdout,
            "scores": self.scores,
            "curve": curve,
            "command": self.command,
        }


@dataclass(frozen=True)
class Learnt:
    """The costly part of a run, which every size shares."""

    corpus: Corpus
    plan: Plan
    ladder: Ladder
    texts: list[str]

    def serves(self, plan: Plan) -> bool:
        return replace(plan, recipe=plan.recipe.changed(vocab_size=self.plan.recipe.vocab_size)) == self.plan


def train_and_score(
    corpus: Iterable[str],
    plan: Plan | None = None,
    *,
    against: Mapping[str, Tokenizer] | None = None,
    name: str | None = None,
    progress: Progress = silent,
) -> Run:
    """``against`` maps each rival's source, such as its Hub id, to the tokenizer. The verdict is about the first."""
    learnt = learn_plan(as_corpus(corpus), plan or Plan(), progress=progress)
    return score_size(learnt, against=against, name=name, progress=progress)


def learn_plan(corpus: Corpus, plan: Plan, *, earlier: Learnt | None = None, progress: Progress = silent) -> Learnt:
    """``earlier`` is a run on the same corpus, whose counts and merges are used again where they fit."""
    if earlier and earlier.serves(plan):
        return replace(earlier, plan=plan, ladder=replace(earlier.ladder, recipe=plan.recipe))
    counts = earlier.ladder.counts if earlier and earlier.plan.holdout == plan.holdout else None
    largest = curve_top(plan.recipe.vocab_size)
    if earlier and counts is not None and plan.engine is None and counts.fits(plan.recipe):
        ladder = learn(counts, plan.recipe, largest=largest, progress=progress)
        rule, texts = earlier.ladder.provenance.holdout, earlier.texts
    else:
        training, held_out, rule = hold_out(corpus, plan.holdout, progress=progress)
        ladder = learn(
            training, plan.recipe, largest=largest, engine=plan.engine, scheduler=plan.scheduler, progress=progress
        )
        texts = held_out or first_documents(corpus)
    if rule or plan.scheduler is None:  # otherwise only the cluster has read it all, and has its fingerprint
        ladder.provenance = replace(ladder.provenance, corpus=corpus.fingerprint(progress), holdout=rule)
    return Learnt(corpus, plan, ladder, texts)


def score_size(
    learnt: Learnt,
    *,
    against: Mapping[str, Tokenizer] | None = None,
    name: str | None = None,
    slow_curve: bool = False,
    progress: Progress = silent,
) -> Run:
    """``slow_curve`` also draws the curve for the kinds that must be trained again at each size."""
    corpus, plan, ladder, texts = learnt.corpus, learnt.plan, learnt.ladder, learnt.texts
    mine = ladder.at(progress=progress).replace(name=name or default_name(corpus.name, plan.recipe))
    rivals = _by_name(against or {}, taken=mine.name)
    comparison = full_comparison({mine.name: mine, **rivals}, texts, basic=True, held_out=False, progress=progress)
    scores, rule = comparison.scores, mine.provenance.holdout
    scored = Scored(len(texts), corpus.unit, rule is not None)
    notes = [] if scored.held_out else [_why_training_text(plan.holdout)]
    if rival := next(iter(rivals), None):
        saving = comparison.saving(mine.name, rival)
        verdict = verdict_against(scored, scores.loc[mine.name], rival, scores.loc[rival], saving)
        if verdict.needs_more_tokens:
            corpus_bytes = (mine.provenance.corpus or corpus.fingerprint())["bytes"]
            notes.append(why_more_tokens(rival, rivals[rival].vocab_size, mine.vocab_size, corpus_bytes))
    else:
        verdict = verdict_alone(scored, scores.loc[mine.name])
    notes += [*mine.provenance.notes, *comparison.notes]
    if mine.sentencepiece_model is not None and not (read_back := check_saved(mine, texts)).agrees:
        notes.append(read_back.summary)
    if scored.held_out:
        mine = with_scores(mine, scores.loc[mine.name])
    example = _example(texts)
    drawn = scored.held_out and (ladder.instant or slow_curve)
    return Run(
        tokenizer=mine,
        holdout=rule,
        scores=scores,
        verdict=verdict,
        notes=tuple(notes),
        command=train_command(corpus_arguments(corpus), plan, list(against or ()), folder_name(mine.name)),
        texts=texts,
        example=example,
        example_splits=[split_row(one, example, name=label) for label, one in {mine.name: mine, **rivals}.items()],
        curve=size_curve(ladder, texts, rivals=rivals, progress=progress) if drawn else None,
    )


def train_command(corpus_words: Sequence[str], plan: Plan, against: Sequence[str], out: PathLike | None) -> str:
    rivals = [word for source in against for word in ("--against", source)]
    return command_line("train", *corpus_words, *plan.arguments(), *rivals, *(() if out is None else ("--out", out)))


def default_name(corpus_name: str, recipe: Recipe) -> str:
    """Such as "notes-bpe-8000"."""
    stem = corpus_name.rpartition("/")[2].partition(".")[0].removeprefix("the ").removeprefix("The ")
    return f"{folder_name(stem[:24]).lower()}-{recipe.kind}-{recipe.vocab_size}"


def _example(texts: Sequence[str]) -> str:
    """A text that is long enough to show something. Its length alone decides, not who wins on it."""
    return start_of(min(texts, key=lambda text: abs(len(text) - 0.8 * EXAMPLE_CHARACTERS)))


def _by_name(against: Mapping[str, Tokenizer], *, taken: str) -> dict[str, Tokenizer]:
    names = [taken, *(rival.name for rival in against.values())]
    return {
        rival.name if names.count(rival.name) == 1 else f"{source} (rival)": rival for source, rival in against.items()
    }


def _why_training_text(holdout: float) -> str:
    cause = "The corpus is too small or too repetitive to hold any out" if holdout else "Nothing was held out"
    return f"{cause}, so these scores come from the training text, which flatters your tokenizer."
