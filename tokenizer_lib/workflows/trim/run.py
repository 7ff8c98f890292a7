"""Hold text out, trim, score, and read the result back."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tokenizer_lib.adapting.trimming.general_cost import GeneralCost, more_tokens
from tokenizer_lib.adapting.trimming.trimming import ScriptFate, Trimming, learn_trimming
from tokenizer_lib.analysis.compare.comparison import full_comparison
from tokenizer_lib.analysis.compare.model_size import check_width
from tokenizer_lib.analysis.compare.verdicts import treatment
from tokenizer_lib.corpus import aligned_sample, hold_out
from tokenizer_lib.export import with_scores
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.scripts import script_of
from tokenizer_lib.wording import counted, listed, percent
from tokenizer_lib.workflows import model_writing
from tokenizer_lib.workflows.adaptation import AdaptationReport, AdaptationScores
from tokenizer_lib.workflows.auto_tokenizer import read_back
from tokenizer_lib.workflows.requests.adapting import TrimRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.scoring_texts import first_documents, start_of
from tokenizer_lib.workflows.split import split_row
from tokenizer_lib.workflows.trim import measures

_NAMED_SCRIPTS = 5


@dataclass(frozen=True, kw_only=True)
class TrimScores(AdaptationScores):
    unchanged: float
    """The share of the documents whose split is the same."""
    suggested_size: int
    narrow_size: int
    """What would do for the corpus alone, at any cost on general text."""
    suggestion: str


@dataclass(frozen=True, kw_only=True, repr=False)
class TrimReport(AdaptationReport[TrimScores]):
    parameters_saved: int
    width: int
    scripts: pd.DataFrame
    general: list[GeneralCost]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"general": [cost._asdict() for cost in self.general]}


@dataclass(frozen=True)
class TrimRun(Result[TrimRequest]):
    tokenizer: Tokenizer
    report: TrimReport


def run_trim(request: TrimRequest, progress: Progress = silent) -> TrimRun:
    model_writing.check_out(request.out, with_model=request.model)
    if request.width is not None:
        check_width(request.width)
    base = request.base.open()
    whole = request.corpus.open() if request.corpus else None
    split = None if whole is None else hold_out(whole, request.holdout, progress=progress)
    training, held_out = (split.training, split.held_out) if split else (None, [])
    trimming = learn_trimming(base, training, request.options, held_out=held_out, progress=progress)
    opened = model_writing.open_base_model(base, request.base.argument, progress) if request.model else None
    history = {"corpus": whole.fingerprint(), "holdout": split.rule} if whole is not None and split else {}
    trimmed, general = trimming.delivered(**history)
    trimmed = trimmed.replace(name=request.name)
    entry_cost = measures.cost_of_an_entry(base, request.base, request.width)

    general_cost, *notes = trimmed.provenance.notes
    scores = None
    if whole is None:
        texts, noun = _sample_sentences(trimming), "model-written sentence"
    elif held_out:
        texts, noun = held_out, f"held-out {whole.unit}"
    else:
        texts, noun = first_documents(whole), f"training {whole.unit}"
        why = "The corpus is too small to hold text out" if request.holdout else "No text was held out"
        notes.append(f"{why}, so the scores are flattering: expect more tokens on new text.")
    if whole is not None:
        twin = trimming.without_held_out()
        scored = trimmed if twin is trimming else twin.at(trimming.size).replace(name=trimmed.name)
        scores = _scores(
            twin, scored, trimming.smallest, texts, counted(len(texts), noun), bool(held_out), entry_cost, progress
        )
    if scores and held_out:
        trimmed = with_scores(trimmed, scores.table.loc[trimmed.name])

    progress(Step("Reading it back"))
    readings = read_back(trimmed, texts)
    if opened:
        model = model_writing.save_with_model(opened, base, trimmed, request.out, texts, noun, progress)
        saved = model.parameters_before - model.parameters_after
    else:
        notes += model_writing.save_alone(trimmed, request.out)
        model, saved = None, (base.vocab_size - trimmed.vocab_size) * entry_cost.parameters
    scripts = pd.DataFrame(trimming.scripts(trimmed.provenance.old_ids), columns=list(ScriptFate._fields))
    example = _example(base, trimmed, texts)
    report = TrimReport(
        base=base.name,
        name=trimmed.name,
        folder=request.out.argument,
        verdict=f"{_verdict(base, trimmed, scores)} {general_cost}",
        details=[
            model.summary if model else _about_parameters(saved, entry_cost),
            *([scores.suggestion] if scores else []),
            *_about_scripts(trimming, scripts),
            *_about_twin(trimming),
        ],
        notes=notes,
        size_before=base.vocab_size,
        size_after=trimmed.vocab_size,
        parameters_saved=saved,
        width=entry_cost.width,
        scores=scores,
        scripts=scripts.set_index("script"),
        general=general,
        example=example,
        splits=[split_row(tokenizer, example, special_as_text=True) for tokenizer in (base, trimmed)],
        readings=readings,
        model=model,
        command=request.command,
        model_command=replace(request, model=True).command,
    )
    return TrimRun(request, trimmed, report, notes=tuple(report.warnings))


def _scores(
    trimming: Trimming,
    trimmed: Tokenizer,
    smallest: int,
    texts: list[str],
    scope: str,
    held_out: bool,
    entry_cost: measures.EntryCost,
    progress: Progress,
) -> TrimScores:
    base = trimming.base
    comparison = full_comparison([base, trimmed], texts, basic=True, held_out=False, progress=progress)
    curve = measures.size_curve(trimming, trimmed, smallest, texts, base.encode_corpus(texts), entry_cost, progress)
    by_size = curve.set_index("vocab_size")
    suggested_size, narrow_size, suggestion = measures.suggestion(curve, trimming.usage.language)
    return TrimScores(
        scope=scope,
        held_out=held_out,
        tokens_before=int(by_size["tokens"][base.vocab_size]),
        tokens_after=int(by_size["tokens"][trimmed.vocab_size]),
        unchanged=float(by_size["unchanged"][trimmed.vocab_size]),
        table=comparison.scores.loc[[base.name, trimmed.name]],
        curve=curve,
        suggested_size=suggested_size,
        narrow_size=narrow_size,
        suggestion=suggestion,
    )


def _sample_sentences(trimming: Trimming) -> list[str]:
    kept = {"", *trimming.ranking.scripts}
    sentences = (sentence for language in aligned_sample().values() for sentence in language)
    return [sentence for sentence in sentences if kept.issuperset(map(script_of, sentence))]


def _example(base: Tokenizer, trimmed: Tokenizer, texts: list[str]) -> str:
    """A text that shows a changed split, if one of the first ones does."""
    starts = [start_of(text) for text in texts[:200] if text.strip()] or [""]
    _, same = measures.same_splits(base.encode_corpus(starts), trimmed, starts)
    return starts[same.index(False) if False in same else 0]


def _verdict(base: Tokenizer, trimmed: Tokenizer, scores: TrimScores | None) -> str:
    cut = f"{trimmed.vocab_size:,} of its {base.vocab_size:,} entries"
    if scores is None:
        return f"{base.name} keeps {cut}; give a corpus to see what that costs on your text."
    cost = more_tokens(scores.tokens_after / max(scores.tokens_before, 1) - 1)
    before, after = (treatment(scores.table.loc[tokenizer.name]) for tokenizer in (base, trimmed))
    return (
        f"With {cut}, {base.name} needs {cost} on {scores.scope}, splits {percent(scores.unchanged)} of those "
        f"texts as before, and {'still ' if before == after else ''}{after}."
    )


def _about_parameters(saved: int, entry_cost: measures.EntryCost) -> str:
    if entry_cost.is_guess:
        return f"A model of width {entry_cost.width:,} would need {saved:,} fewer parameters."
    both = ", in its input and its output layer" if entry_cost.tables == 2 else ""
    return f"Its model, of width {entry_cost.width:,}, needs {saved:,} fewer parameters{both}."


def _about_twin(trimming: Trimming) -> list[str]:
    if not (spared := int(trimming.ranking.kept_for_spelling.sum())):
        return []
    return [
        f"It keeps {counted(spared, 'entry', 'entries')} for characters that only the held-out text has. "
        "The scores are those of a twin without them, to show what new text will meet."
    ]


def _about_scripts(trimming: Trimming, scripts: pd.DataFrame) -> list[str]:
    sentences = [f"It is made for text in {listed(kept)} script."] if (kept := trimming.ranking.scripts) else []
    if dearer := list(scripts["script"][scripts["fate"] == "costs more tokens"]):
        others = ["others"] if len(dearer) > _NAMED_SCRIPTS else []
        sentences.append(f"Text in {listed(dearer[:_NAMED_SCRIPTS] + others)} can still be spelt, with more tokens.")
    return [" ".join(sentences)] if sentences else []
