"""The main job: hold some text out, train on the rest, score the result beside its rivals, and say how it went."""

import copy
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.compare.curve import SizeCurve, Yardstick, curve_around, curve_top
from tokenizer_lib.analysis.compare.model_size import parse_parameters
from tokenizer_lib.analysis.compare.verdicts import is_near_floor
from tokenizer_lib.analysis.scores.formulas import gini
from tokenizer_lib.analysis.scores.inputs import older_reading_notes
from tokenizer_lib.corpus import Corpus, Mix, as_corpus, hold_out
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.export import check_saved, with_scores
from tokenizer_lib.files import new_file
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.long_entries import rarest_long_entries
from tokenizer_lib.tokenizer.naming import distinct_names
from tokenizer_lib.tokenizer.saving import check_save_target
from tokenizer_lib.training.ladder import Ladder
from tokenizer_lib.training.parity import AlignedLines, aligned_corpora, check_kind
from tokenizer_lib.training.settling import read_for, settle_recipe
from tokenizer_lib.training.train import learn_settled
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.languages import open_parity
from tokenizer_lib.workflows.requests.training import Plan, TrainRequest
from tokenizer_lib.workflows.requests.writing import PushRequest
from tokenizer_lib.workflows.scoring_texts import (
    EXAMPLE_CHARACTERS,
    first_documents,
    flattered_rivals,
    rivals_that_saw,
    start_of,
)
from tokenizer_lib.workflows.source_scores import costlier_in_words, score_sources
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer, Place
from tokenizer_lib.workflows.split import SplitRow, split_row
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


@dataclass(frozen=True)
class Learnt:
    """The costly part of a run, which every size shares."""

    corpus: Corpus
    plan: Plan
    ladder: Ladder
    texts: list[str]
    chosen: tuple[str, ...]

    def serves(self, plan: Plan) -> bool:
        # The larger size holds the alphabet and the special tokens of either recipe.
        size = max(plan.recipe.vocab_size, self.plan.recipe.vocab_size)
        ours, theirs = (replace(one, recipe=one.recipe.changed(vocab_size=size)) for one in (self.plan, plan))
        return ours == theirs


def train_and_score(
    corpus: Iterable[str],
    plan: Plan | None = None,
    *,
    against: Mapping[str, Tokenizer] | None = None,
    name: str | None = None,
    parity: AlignedLines | None = None,
    model_parameters: float | str | None = None,
    progress: Progress | bool = silent,
) -> Run:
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


def run_train(request: TrainRequest, progress: Progress = silent) -> Run:
    if out := request.out:
        check_save_target(out.path, overwrite=out.overwrite)
    corpus, opened = request.corpus.open(), [source.open() for source in request.against]
    if (as_recipe_reads := read_for(request.plan.recipe, corpus)) is not corpus:
        corpus, request = as_recipe_reads, replace(request, corpus=GivenCorpus(as_recipe_reads))
    lines, reading_notes = _checked_parity(request, corpus)
    earlier = _recall(request)
    corpus = earlier.corpus if earlier else corpus
    learnt = learn_plan(corpus, request.plan, earlier=earlier, parity=lines, progress=progress)
    mine = learnt.ladder.at(progress=progress)
    request = replace(request, plan=learnt.plan).named_after(mine)
    rivals = _named_rivals(request, opened)
    run = _score(request, learnt, mine.replace(name=request.name), rivals, progress)
    if request.sizes_file:
        sizes = size_range(learnt.ladder, mine.vocab_size, run.curve, run.texts, request.sizes_file, progress)
        run = replace(run, size_range=sizes)
    if isinstance(corpus, Mix):
        run = _with_sources(run, corpus, lines, rivals, progress)
    run = replace(run, notes=(*run.notes, *reading_notes))
    if request.memo:
        with new_file(request.memo, overwrite=True) as draft:
            draft.write_bytes(pickle.dumps((request.corpus, learnt)))
    if out:
        out.save(run.tokenizer)
    return run


def learn_plan(
    corpus: Corpus,
    plan: Plan,
    *,
    earlier: Learnt | None = None,
    parity: AlignedLines | None = None,
    progress: Progress = silent,
) -> Learnt:
    """``earlier`` is a run on the same corpus, whose counts and merges are used again where they fit."""
    if parity or (earlier and earlier.ladder.provenance.parity):
        earlier = None
    # Holding out reads the whole corpus, after which settling reads nothing.
    is_same_split = earlier is not None and earlier.plan.holdout == plan.holdout
    split = None if is_same_split else hold_out(corpus, plan.holdout, progress=progress)
    settled = settle_recipe(plan.recipe, corpus, parity=parity is not None)
    plan = replace(plan, recipe=settled.recipe)
    if earlier and earlier.serves(plan) and earlier.chosen == settled.chosen:
        ladder = copy.copy(earlier.ladder)
        ladder.recipe = replace(plan.recipe)
        return replace(earlier, plan=plan, ladder=ladder)
    counts = earlier.ladder.counts if earlier and is_same_split else None
    largest = curve_top(plan.recipe.vocab_size)
    if earlier and counts is not None and plan.engine is None and counts.fits(plan.recipe):
        ladder = learn_settled(counts, settled, largest=largest, progress=progress)
        rule, texts = earlier.ladder.provenance.holdout, earlier.texts
    else:
        training, held_out, rule = split or hold_out(corpus, plan.holdout, progress=progress)
        ladder = learn_settled(
            training,
            settled,
            largest=largest,
            parity=parity,
            engine=plan.engine,
            scheduler=plan.scheduler,
            progress=progress,
        )
        texts = held_out or first_documents(corpus)
    if rule or plan.scheduler is None:  # otherwise only the cluster has read it all, and has its fingerprint
        ladder.provenance = replace(ladder.provenance, corpus=corpus.fingerprint(progress), holdout=rule)
    return Learnt(corpus, plan, ladder, texts, settled.chosen)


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


def _checked_parity(request: TrainRequest, corpus: Corpus) -> tuple[dict[str, Corpus] | None, list[str]]:
    """With notes on the reading. Mistakes are found now, before the corpus is read."""
    if request.parity is None:
        return None, []
    check_kind(request.plan.recipe, request.plan.engine)
    lines, notes = open_parity(request.parity, corpus)
    return aligned_corpora(corpus, lines), notes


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


def _recall(request: TrainRequest) -> Learnt | None:
    if request.memo is None or not request.memo.exists():
        return None
    corpus, learnt = pickle.loads(request.memo.read_bytes())
    return learnt if corpus == request.corpus else None


def _example(texts: Sequence[str]) -> str:
    """A text that is long enough to show something. Its length alone decides, not who wins on it."""
    return start_of(min(texts, key=lambda text: abs(len(text) - 0.8 * EXAMPLE_CHARACTERS)))


def _why_training_text(holdout: float) -> str:
    cause = "The corpus is too small or too repetitive to hold any out" if holdout else "Nothing was held out"
    return f"{cause}, so these scores come from the training text, which flatters your tokenizer."
