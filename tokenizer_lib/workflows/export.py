"""Take a tokenizer along: in another library's format, or to the Hub."""

from dataclasses import dataclass, replace
from pathlib import Path

from tokenizer_lib.corpus import Corpus
from tokenizer_lib.corpus.recognition import learnt_sources
from tokenizer_lib.export import Export, FormatChoice, Pushed, export_tokenizer, format_choices, push
from tokenizer_lib.export.formats import settle_format
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.model_tables import once_per_tokenizer
from tokenizer_lib.workflows.requests.writing import ExportRequest, PushRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import TokenizerSource

_format_choices = once_per_tokenizer(format_choices)


@dataclass(frozen=True)
class ExportRun(Result[ExportRequest]):
    export: Export
    snippet: str
    """Loads it from where the command writes it."""
    javascript: str | None


@dataclass(frozen=True)
class PushRun(Result[PushRequest]):
    pushed: Pushed


def formats_for(source: TokenizerSource) -> list[FormatChoice]:
    """Every format, with the reason if it cannot hold the tokenizer."""
    return _format_choices(source.open())


def run_export(request: ExportRequest, progress: Progress = silent) -> ExportRun:
    tokenizer, form, out = request.tokenizer.open(), settle_format(request.to, request.out.path), request.out
    export = export_tokenizer(
        tokenizer,
        form.name,
        out.path,
        texts=_texts(tokenizer, request),
        weights=request.weights,
        model=None if request.weights is None else request.tokenizer.argument,
        overwrite=out.overwrite,
        progress=progress,
    )
    place = form.place_in(Path(out.argument)) if export.path.is_dir() else Path(out.argument)
    snippets = form.snippet(tokenizer, place.as_posix()), form.javascript(tokenizer, place.as_posix())
    return ExportRun(replace(request, to=form.name), export, *snippets, notes=export.notes)


def run_push(request: PushRequest, progress: Progress = silent) -> PushRun:
    tokenizer = request.tokenizer.open()
    pushed = push(
        tokenizer,
        request.repo,
        private=not request.public,
        token=request.token,
        overwrite=request.overwrite,
        reviewed=request.reviewed,
        format=request.to,
        texts=_texts(tokenizer, request),
        scores=request.scores,
        progress=progress,
    )
    return PushRun(request, pushed, notes=pushed.notes)


def _texts(tokenizer: Tokenizer, request: ExportRequest | PushRequest) -> Corpus | None:
    if request.corpus:
        return request.corpus.open()
    history = tokenizer.provenance
    opened = (source.open() for source in request.at_hand if history.holdout)
    return next((corpus for corpus in opened if learnt_sources(corpus, history.corpus, history.holdout)), None)
