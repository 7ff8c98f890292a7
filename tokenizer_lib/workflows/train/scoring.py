"""Score what was learnt beside its rivals, and say how it went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.compare.curve import SizeCurve, Yardstick, curve_around
from tokenizer_lib.analysis.compare.verdicts import is_near_floor
from tokenizer_lib.analysis.scores.formulas import gini
from tokenizer_lib.analysis.scores.inputs import older_reading_notes
from tokenizer_lib.corpus import Corpus, Mix, as_corpus
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.export import check_saved, with_scores
from tokenizer_lib.progress import Progress
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.long_entries import rarest_long_entries
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.requests.training import Plan, TrainRequest
from tokenizer_lib.workflows.requests.writing import PushRequest
from tokenizer_lib.workflows.scoring_texts import EXAMPLE_CHARACTERS, flattered_rivals, rivals_that_saw, start_of
from tokenizer_lib.workflows.source_scores import costlier_in_words, score_sources
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, Place
from tokenizer_lib.workflows.split import SplitRow, split_row
from tokenizer_lib.workflows.train.learnt import Learnt
from tokenizer_lib.workflows.train.sizes import SizeRange, size_range
from tokenizer_lib.workflows.train.verdict import (
    Scored,
    Verdict,
    verdict_against,
    verdict_alone,
    why_more_tokens,
    with_phrases,
)


@dataclass(frozen=True, kw_only=True)
class Run(Displayed):
    """What ``train_and_score`` returns: the tokenizer, its scores, a verdict, and the command that repeats it."""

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
    request: TrainRequest | None = None
    sources: pd.DataFrame | None = None
    """For a mix: the scores on each source's own held-out part, indexed by source and tokenizer."""
    size_range: SizeRange | None = None

    def __repr__(self) -> str:
        return short_repr(self, self.verdict.sentence)

    @property
    def rarest_entries(self) -> list[str]:
        """Its rarest long entries, where a name from the corpus would show."""
        return rarest_long_entries(self.tokenizer)

    def push_request(self, out: Place, repo: str) -> PushRequest:
        """Its card gets the run's scores, and it is read back on the run's text."""
        texts = GivenCorpus(as_corpus(self.texts))
        return PushRequest(GivenTokenizer(self.tokenizer, out.argument), repo, corpus=texts, scores=self.scores)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.tokenizer.name,
            "vocab_size": self.tokenizer.vocab_size,
            "verdict": self.verdict.sentence,
            "outcome": self.verdict.outcome,
            "notes": self.notes,
            "holdout": self.holdout,
            "scores": self.scores,
            "sources": self.sources,
            "curve": self.curve and self.curve.to_dict(),
            "rarest_entries": self.rarest_entries,
            "command": self.command,
        }


def scored_run(
    request: TrainRequest,
    learnt: Learnt,
    opened: Sequence[Tokenizer],
    lines: Mapping[str, Corpus] | None,
    progress: Progress,
) -> Run:
    """``opened`` has the request's rivals, and ``lines`` its aligned lines."""
    mine = learnt.ladder.at(progress=progress)
    request = replace(request, plan=learnt.plan).named_after(mine)
    rivals = _named_rivals(request, opened)
    run = _score(request, learnt, mine.replace(name=request.name), rivals, progress)
    if request.sizes_file:
        sizes = size_range(learnt.ladder, mine.vocab_size, run.curve, run.texts, request.sizes_file, progress)
        run = replace(run, size_range=sizes)
    if isinstance(learnt.corpus, Mix):
        run = _with_sources(run, learnt.corpus, lines, rivals, progress)
    return run


def _score(
    request: TrainRequest, learnt: Learnt, mine: Tokenizer, rivals: Mapping[str, Tokenizer], progress: Progress
) -> Run:
    corpus, plan, ladder, texts = learnt.corpus, learnt.plan, learnt.ladder, learnt.texts
    comparison = full_comparison({mine.name: mine, **rivals}, texts, basic=True, held_out=False, progress=progress)
    scores, rule = comparison.scores, mine.provenance.holdout
    seen_by = rivals_that_saw(rivals, corpus, rule)
    scored = Scored(len(texts), corpus.unit, rule is not None, seen_by_rival=bool(seen_by))
    notes = [] if scored.held_out else [_why_training_text(plan.holdout)]
    notes += [flattered_rivals(seen_by)] if seen_by else []
    notes += older_reading_notes(rivals, corpus)
    yardstick = replace(Yardstick.settled(request.model_parameters), documents=texts)
    drawn = scored.held_out and (ladder.instant or request.slow_curve or yardstick.model)
    curve = curve_around(ladder, mine, rivals, scores, yardstick, progress) if drawn else None
    if (model := yardstick.model) and not curve:
        notes.append(" ".join([model.sentence, *model.notes, "Without held-out text there is no curve to mark."]))
    if rival := next(iter(rivals), None):
        saving = comparison.saving(mine.name, rival)
        verdict = verdict_against(scored, scores.loc[mine.name], rival, scores.loc[rival], saving)
        if verdict.needs_more_tokens and not mine.traits.baseline:  # neither text nor entries would help it
            corpus_bytes = (mine.provenance.corpus or corpus.fingerprint())["bytes"]
            grow = _more_entries_pay(mine, plan, scores.loc[mine.name], curve)
            notes.append(why_more_tokens(rival, rivals[rival].vocab_size, mine.vocab_size, corpus_bytes, grow=grow))
    else:
        verdict = verdict_alone(scored, scores.loc[mine.name])
    verdict = with_phrases(verdict, ladder, mine, rival, scores, texts)
    notes += [*mine.provenance.notes, *comparison.notes, *corpus.notes]
    if mine.sentencepiece_model is not None and not (read_back := check_saved(mine, texts)).agrees:
        notes.append(read_back.summary)
    if scored.held_out:
        mine = with_scores(mine, scores.loc[mine.name])
    example = _example(texts)
    return Run(
        tokenizer=mine,
        holdout=rule,
        scores=scores,
        verdict=verdict,
        notes=tuple(dict.fromkeys(notes)),
        command=request.command,
        texts=texts,
        example=example,
        example_splits=[split_row(one, example, name=label) for label, one in {mine.name: mine, **rivals}.items()],
        curve=curve,
        request=request,
    )


def _with_sources(
    run: Run, mixed: Mix, lines: Mapping[str, Corpus] | None, rivals: Mapping[str, Tokenizer], progress: Progress
) -> Run:
    """A win over all the text is no plain win if one source pays for it."""
    tokenizers = {run.tokenizer.name: run.tokenizer, **rivals}
    fingerprint = run.tokenizer.provenance.corpus or mixed.fingerprint()
    sources = score_sources(tokenizers, mixed, fingerprint, run.texts, run.holdout, progress, parity=lines is not None)
    verdict = run.verdict
    if sources.costlier and not verdict.needs_more_tokens:
        catch = costlier_in_words(sources.costlier, next(iter(rivals)))
        verdict = verdict._replace(sentence=f"{verdict.sentence} {catch}", outcome="mixed")
    balance = _parity_notes(run.tokenizer, mixed, lines) if lines else []
    return replace(run, verdict=verdict, notes=(*balance, *run.notes, *sources.notes), sources=sources.table)


def _parity_notes(mine: Tokenizer, mixed: Mix, lines: Mapping[str, Corpus]) -> list[str]:
    tokens = {name: len(mine.encode_corpus(own).ids) for name, own in lines.items()}
    cheapest, *_, costliest = sorted(tokens, key=tokens.__getitem__)
    scope = counted(lines[cheapest].fingerprint()["documents"], "aligned line")
    notes = [
        f"Its {scope} take from {tokens[cheapest]:,} tokens in {cheapest} to {tokens[costliest]:,} in {costliest}, "
        f"a Gini of {gini(list(tokens.values())):.3f} (0 if all cost the same). They steered the training, so "
        "compare languages on other lines."
    ]
    if not mixed.balance.keeps_sizes:
        notes.append("Under parity the aligned lines decide which source gets a merge, and the shares do not.")
    return notes


def _more_entries_pay(mine: Tokenizer, plan: Plan, scores: Mapping[str, Any], curve: SizeCurve | None) -> bool:
    """Not where the corpus has run out, the floor is near, or the curve says that this size is enough."""
    if mine.vocab_size < plan.recipe.vocab_size or is_near_floor(scores["tokens"], scores["floor"]):
        return False
    return curve is None or curve.suggested_size > mine.vocab_size


def _named_rivals(request: TrainRequest, rivals: Sequence[Tokenizer]) -> dict[str, Tokenizer]:
    mine = request.tokenizer_name
    longer = [f"{source.argument} (rival)" for source in request.against]
    _, *names = distinct_names([mine, *(rival.name for rival in rivals)], [mine, *longer])
    return dict(zip(names, rivals, strict=True))


def _example(texts: Sequence[str]) -> str:
    """A text that is long enough to show something. Its length alone decides, not who wins on it."""
    return start_of(min(texts, key=lambda text: abs(len(text) - 0.8 * EXAMPLE_CHARACTERS)))


def _why_training_text(holdout: float) -> str:
    cause = "The corpus is too small or too repetitive to hold any out" if holdout else "Nothing was held out"
    return f"{cause}, so these scores come from the training text, which flatters your tokenizer."
