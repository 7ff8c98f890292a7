"""Hold text out, extend, score, and read the result back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from tokenizer_lib.adapting.checks import check_is_tokenizer
from tokenizer_lib.adapting.extension.borrowing import Borrowed
from tokenizer_lib.adapting.extension.extending import Extension, learn_extension
from tokenizer_lib.adapting.extension.terms import Term
from tokenizer_lib.analysis.compare.comparison import Comparison, full_comparison
from tokenizer_lib.corpus import as_corpus, hold_out
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.errors import Message, RecipeError, Setting
from tokenizer_lib.export import with_scores
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.long_entries import rarest_long_entries
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows import model_writing
from tokenizer_lib.workflows.adaptation import AdaptationReport, AdaptationScores
from tokenizer_lib.workflows.auto_tokenizer import read_back
from tokenizer_lib.workflows.extend import measures, verdict
from tokenizer_lib.workflows.requests.adapting import ExtensionRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.scoring_texts import first_documents
from tokenizer_lib.workflows.sources import GivenCorpus, GivenTokenizer
from tokenizer_lib.workflows.split import split_row

_EXAMPLE_WORDS = 12
_TERM_FRAMES = (
    "The meaning of {} is explained in the second chapter.",
    "She asked about {0}, so I told her what {0} is.",
)


@dataclass(frozen=True, kw_only=True)
class ExtensionScores(AdaptationScores):
    floor: int


@dataclass(frozen=True, kw_only=True, repr=False)
class ExtensionReport(AdaptationReport[ExtensionScores]):
    base_repo: str | None
    general: pd.DataFrame
    tokens: pd.DataFrame
    rarest_entries: list[str]
    """The rarest long ones of the new tokens, where a name from the corpus would show."""
    terms: list[Term]
    borrowed: Borrowed | None


@dataclass(frozen=True)
class ExtensionRun(Result[ExtensionRequest], Displayed):
    tokenizer: Tokenizer
    report: ExtensionReport

    def __repr__(self) -> str:
        return short_repr(self, self.report.lead[0])


def run_extension(
    base: Tokenizer,
    corpus: Iterable[str] | None = None,
    request: ExtensionRequest | None = None,
    *,
    holdout: float | None = None,
    progress: Progress | bool = silent,
) -> ExtensionRun:
    """``extend``, scored on a held-out share of the corpus."""
    check_is_tokenizer(base, "The base")
    request = request or ExtensionRequest()
    if lender := request.from_tokenizer:
        check_is_tokenizer(lender, "from_tokenizer")
    request = replace(
        request,
        base=GivenTokenizer.of(base),
        corpus=None if corpus is None else GivenCorpus(as_corpus(corpus)),
        lender=GivenTokenizer.of(lender) if lender else request.lender,
        holdout=request.holdout if holdout is None else holdout,
        name=request.name or f"{base.name}-extended",
    )
    with reporting(progress) as report:
        return run_extend(request, report)


def run_extend(request: ExtensionRequest, progress: Progress = silent) -> ExtensionRun:
    out, holdout = request.out, request.holdout
    assert request.base is not None
    model_writing.check_out(out, with_model=request.model)
    base, argument = request.base.open(), request.base.argument
    options = replace(request, from_tokenizer=request.lender.open() if request.lender else None)
    whole = request.corpus.open() if request.corpus else None
    split = None if whole is None else hold_out(whole, holdout, progress=progress)
    learnt_from = split.training if split else None
    extension = learn_extension(base, learnt_from, options, progress=progress)
    request = replace(request, merges_only=extension.options.merges_only)
    if out:
        _check_worth_saving(extension)
    opened = model_writing.open_base_model(base, argument, progress) if request.model else None
    history = {"corpus": whole.fingerprint(), "holdout": split.rule} if whole is not None and split else {}
    extended = extension.at(None, **history).replace(name=request.name)

    notes = list(extension.notes)
    scores, comparison, texts = None, None, []
    if whole is not None and split:
        texts = split.held_out or first_documents(whole)
        comparison = full_comparison([base, extended], texts, basic=True, held_out=False, progress=progress)
        scope = counted(len(texts), f"held-out {whole.unit}" if split.rule else whole.unit)
        scope += "" if split.rule else " of the text that it learnt from"
        scores = _scores(extension, extended.name, comparison, texts, scope, bool(split.rule), progress)
        notes += [*comparison.notes, *whole.notes]
        if split.rule:
            extended = with_scores(extended, comparison.scores.loc[extended.name])
        else:
            why = "The corpus is too small to hold text out" if holdout else "No text was held out"
            notes.append(f"{why}, so the saving is flattering: expect less on new text.")

    progress(Step("Trying general text"))
    general = measures.general_effect(base, extended, learnt_sample=None if whole is None else whole.origin.sample)
    tokens = measures.token_table(extension, extended)
    example = measures.typical_text(base, extended, texts) if texts else _from_vocabulary(extension, tokens)
    progress(Step("Reading it back"))
    readings, model = read_back(extended, texts), None
    if out and opened:
        noun = f"{'held-out' if scores and scores.held_out else 'training'} {whole.unit}" if whole is not None else ""
        tried = (texts, noun) if texts else (_sentences_with(extension.terms), "model-written sentence")
        model = model_writing.save_with_model(
            opened, base, extended, out, *tried, progress, corpus=learnt_from, steps=request.train_steps
        )
        request = replace(request, train_steps=model.train_steps or request.train_steps)
    elif out:
        notes += model_writing.save_alone(extended, out)
    report = ExtensionReport(
        base=base.name,
        base_repo=base.provenance.hub_repo,
        name=extended.name,
        folder=request.folder,
        verdict=verdict.verdict(extension, extended.name, comparison, scores.scope if scores else ""),
        details=[*_details(extension, extended, general), *extension.chosen, *([model.summary] if model else [])],
        notes=notes,
        size_before=base.vocab_size,
        size_after=extended.vocab_size,
        scores=scores,
        general=general,
        tokens=tokens,
        rarest_entries=rarest_long_entries(extended) if whole is not None and extension.tokens else [],
        terms=extension.terms,
        borrowed=extension.borrowed,
        example=example,
        splits=[split_row(tokenizer, example, special_as_text=bool(texts)) for tokenizer in (base, extended)],
        readings=readings,
        command=request.command,
        model=model,
        model_command=replace(request, model=True).command,
    )
    return ExtensionRun(request, extended, report, notes=tuple(report.warnings))


def _check_worth_saving(extension: Extension) -> None:
    refused = [term for term in extension.terms if term.outcome == "refused"]
    if special := [term for term in refused if term.should_be_special]:
        raise RecipeError(
            f"Nothing was saved: as a term, {special[0].term!r} cannot be one token, since {special[0].reason}. "
            "Give it as a special token instead (",
            Setting("special_tokens"),
            ").",
        )
    if refused and not extension.tokens and not extension.options.all_special_tokens:
        raise RecipeError("Nothing was saved, since no token could be added.\n", Message.joined("\n", extension.notes))


def _scores(
    extension: Extension,
    name: str,
    comparison: Comparison,
    texts: list[str],
    scope: str,
    held_out: bool,
    progress: Progress,
) -> ExtensionScores:
    table = comparison.scores.loc[[extension.base.name, name]]
    before, after = map(int, table["tokens"])
    return ExtensionScores(
        scope=scope,
        held_out=held_out,
        tokens_before=before,
        tokens_after=after,
        floor=measures.floor(extension.base, texts, int(table.loc[name, "floor"]), after),
        table=table,
        curve=measures.saving_curve(extension, texts, (before, after), progress),
    )


def _details(extension: Extension, extended: Tokenizer, general: pd.DataFrame) -> list[str]:
    details = [verdict.about_terms(extension.terms)] if extension.terms else []
    if extension.options.all_special_tokens:
        details.append(verdict.about_special_tokens(extension.options, extended))
    if extension.borrowed:
        details.append(verdict.about_borrowed(extension.borrowed, extension.base.name))
    if not all(token.special for token in extension.tokens):
        details.append(verdict.about_general_text(general))
    return details


def _sentences_with(terms: list[Term]) -> list[str]:
    """Without a corpus, the model is tried on these. Nothing like them is trained on."""
    return [frame.format(term.term) for term in terms if term.outcome == "added" for frame in _TERM_FRAMES]


def _from_vocabulary(extension: Extension, tokens: pd.DataFrame) -> str:
    words = [term.term for term in extension.terms] or [text.strip() for text in tokens["token"] if text[:1] == " "]
    return " ".join([*words, *extension.options.all_special_tokens][:_EXAMPLE_WORDS])
