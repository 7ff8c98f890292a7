"""A study as HTML: for the page, and as one file that opens offline."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.files import PathLike, new_file
from tokenizer_lib.render.conversations import conversations_html
from tokenizer_lib.render.differences import explanation_html
from tokenizer_lib.render.languages import languages_html
from tokenizer_lib.render.parts.html import block, bundle, code_block, heading, hint, joined, lead, plain
from tokenizer_lib.render.parts.tables import csv_bytes, table_html
from tokenizer_lib.render.scores import columns, comparison_html
from tokenizer_lib.version import __version__
from tokenizer_lib.wording import listed
from tokenizer_lib.workflows.compare import Study
from tokenizer_lib.workflows.train.from_languages import ParityRun

FORMAT_VERSION = 1

_FOLLOW_DARK_MODE = (
    'document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);'
)
_DOCUMENT = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; \
script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Tokenizer Workbench {version}, report format {format_version}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body class="tw-report">
<main><h1>{title}</h1>{content}</main>
<script>{script}</script>
</body>
</html>
""")


@dataclass(frozen=True)
class StudyView:
    result: Markup
    explanation: Markup
    command: str
    report: bytes
    tables: dict[str, bytes]
    """As CSV, the main one first."""


def study_view(study: Study) -> StudyView:
    tables = {title: csv_bytes(table) for title, table in study.tables().items()}
    return StudyView(_result_html(study), _explanation_html(study), study.command, report_html(study).encode(), tables)


def study_html(study: Study) -> Markup:
    return joined([_result_html(study), _explanation_html(study)])


def compared_html(comparison: Comparison, order: Iterable[str]) -> Markup:
    chat = conversations_html(comparison, comparison.chat) if comparison.chat else ""
    return comparison_html(comparison, order, chat)


def _result_html(study: Study) -> Markup:
    parts = []
    if study.comparison is not None:
        parts.append(compared_html(study.comparison, study.sources.index))
    if study.languages is not None:
        parts.append(languages_html(study, study.languages))
    return joined(parts)


def _explanation_html(study: Study) -> Markup:
    return explanation_html(study) if study.costly_words else Markup()


def report_html(study: Study) -> str:
    """Its styles and script are inside it, and its policy lets the browser fetch nothing."""
    script = _FOLLOW_DARK_MODE + bundle(".js")
    sources = columns("tokenizer", *study.sources.columns)
    subject = f"Scores on {study.corpus_name}" if study.comparison is not None else "What each language costs"
    content = block(
        Markup("<h2>{}</h2>").format(plain(subject)),
        study_html(study),
        heading("The tokenizers"),
        table_html(study.sources, sources, label="The tokenizers and their Hub revisions"),
        heading("To repeat this") + code_block(study.command) if study.command else "",
        hint(f"Made with Tokenizer Workbench {__version__}."),
    )
    document = _DOCUMENT.format(
        title=plain(f"Tokenizer report: {listed(study.sources.index)}"),
        style=Markup(bundle(".css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        content=content,
        version=__version__,
        format_version=FORMAT_VERSION,
    )
    return str(document)


def save_report(study: Study, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write the result of ``study_corpus`` or ``study_languages`` as one HTML file. It quotes parts of the text."""
    with new_file(path, overwrite=overwrite) as draft:
        draft.write_bytes(report_html(study).encode())
    return Path(path)


def parity_view(run: ParityRun) -> tuple[Markup, StudyView]:
    return lead(run.verdict, *run.notes), study_view(run.study)
