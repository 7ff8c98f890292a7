"""The Compare tab's long work."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from tokenizer_lib.analysis.compare.curve import sweep
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.render.curve import sweep_html
from tokenizer_lib.render.differences import explanation_html
from tokenizer_lib.render.languages import languages_html
from tokenizer_lib.render.parts.tables import csv_bytes
from tokenizer_lib.render.report import report_html
from tokenizer_lib.render.scores import comparison_html
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.web.tasks.refs import CorpusRef, TokenizerRef
from tokenizer_lib.workflows.language_files import language_names, study_language_files
from tokenizer_lib.workflows.studies import Study, corpus_command, study_corpus


class Shown(NamedTuple):
    result: Markup
    explanation: Markup
    command: str
    report: bytes
    tables: dict[str, bytes]
    """As CSV, the main one first."""


def score(
    refs: Sequence[TokenizerRef],
    corpus_ref: CorpusRef,
    *,
    baseline: str | None,
    context_length: int,
    held_out: bool,
    progress: Progress,
) -> Shown:
    named, corpus = _opened(refs, progress), corpus_ref.open()
    study = study_corpus(
        named, corpus, baseline=baseline, context_length=context_length, held_out=held_out, progress=progress
    )
    assert study.comparison is not None
    result = comparison_html(study.comparison, named)
    command = corpus_command(study, named, corpus, [ref.source for ref in refs], held_out=held_out)
    return _shown(replace(study, command=command), result, explanation_html(study))


def try_sizes(refs: Sequence[TokenizerRef], corpus_ref: CorpusRef, progress: Progress) -> Markup:
    return sweep_html(sweep(corpus_ref.open(), rivals=_opened(refs, progress), progress=progress))


def cost_languages(
    refs: Sequence[TokenizerRef], files: Sequence[Path], reference: str | None, limits: Limits, progress: Progress
) -> Shown:
    paths = dict(zip(language_names([file.name for file in files]), files, strict=True))
    study = study_language_files(
        _opened(refs, progress),
        paths,
        reference=reference,
        typed=[ref.source for ref in refs],
        upload_limits=limits,
        progress=progress,
    )
    assert study.languages is not None
    return _shown(study, languages_html(study, study.languages), Markup())


def _opened(refs: Sequence[TokenizerRef], progress: Progress) -> dict[str, Tokenizer]:
    progress(Step("Opening the tokenizers"))
    return {ref.name: ref.open() for ref in refs}


def _shown(study: Study, result: Markup, explanation: Markup) -> Shown:
    tables = {title: csv_bytes(table) for title, table in study.tables().items()}
    return Shown(result, explanation, study.command, report_html(study).encode(), tables)
