"""Each result as a notebook shows it: the page's views, without the buttons that need a server."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from tokenizer_lib.analysis.compare.comparison import Comparison
from tokenizer_lib.analysis.compare.curve import SizeCurve
from tokenizer_lib.analysis.compare.diff import Diff
from tokenizer_lib.analysis.compare.differences import Differences
from tokenizer_lib.analysis.result_table import ResultTable, View
from tokenizer_lib.corpus import Summary
from tokenizer_lib.export import Export, Pushed
from tokenizer_lib.packing.report import Packed
from tokenizer_lib.packing.token_files.manifest import TokenFiles
from tokenizer_lib.render import (
    differences,
    export,
    extension,
    inspection,
    learning,
    packing,
    report,
    run,
    scores,
    size_curve,
)
from tokenizer_lib.render.diff import diff_html
from tokenizer_lib.render.parts.html import bundle, folded, joined, plain
from tokenizer_lib.render.parts.token_view import SHOWN_CHARACTERS, splits_view, token_view
from tokenizer_lib.render.preview import preview_html
from tokenizer_lib.render.runtimes import runtimes_html
from tokenizer_lib.render.token_files import token_files_html
from tokenizer_lib.tokenizer.segments import Segments
from tokenizer_lib.visible import terminal_safe
from tokenizer_lib.workflows.compare import Study
from tokenizer_lib.workflows.extend.run import ExtensionRun
from tokenizer_lib.workflows.split import Splits, row_of
from tokenizer_lib.workflows.sweep import Sweep
from tokenizer_lib.workflows.train.scoring import Run

# Each output brings its own styles, since any other may be cleared. The scripts listen on the document, so they run
# once. The last two classes stop MathJax from reading a user's dollar signs as a formula.
_OUTPUT = Markup(
    '<div class="tw tw-notebook tex2jax_ignore mathjax_ignore">{content}</div>'
    "<style>{style}</style>"
    "<script>if (!window.tokenizerWorkbench) {{ window.tokenizerWorkbench = true;\n{script}\n}}</script>"
)
_MOST_TABLE_ROWS = 60


def notebook_html(result: object) -> str:
    view = next(VIEWS[kind] for kind in type(result).__mro__ if kind in VIEWS)
    return str(_OUTPUT.format(content=view(result), style=Markup(bundle(".css")), script=Markup(bundle(".js"))))


def _segments_html(segments: Segments) -> Markup:
    if segments.tokenizer is None:
        return plain(repr(segments))
    return token_view([row_of(segments.tokenizer, segments).shortened(SHOWN_CHARACTERS)])


def _splits_html(splits: Splits) -> Markup:
    return splits_view(replace(splits, rows=[row.shortened(SHOWN_CHARACTERS) for row in splits.rows]))


def _table_html(table: ResultTable) -> Markup:
    """The picture, and under it the columns by the names that code uses."""
    escaped = terminal_safe(table.to_html(max_rows=_MOST_TABLE_ROWS, border=0))
    frame = Markup('<div class="tw-table">{}</div>').format(Markup(escaped))
    return joined([_TABLE_VIEWS[table.view](table), folded("As a DataFrame", frame)])


_TABLE_VIEWS: dict[View, Callable[[ResultTable], Markup]] = {
    "scores": lambda table: scores.scores_html(table, table.verdict),
    "health": lambda table: inspection.health_view(table.verdict[0], table),
    "runtimes": runtimes_html,
    "stages": inspection.stages_html,
    "merges": inspection.merges_view,
    "learning": learning.learning_html,
    "next best": inspection.next_best_view,
    "ids": inspection.ids_html,
}

VIEWS: dict[type, Callable[[Any], Markup]] = {
    Summary: preview_html,
    Segments: _segments_html,
    Splits: _splits_html,
    ResultTable: _table_html,
    Run: run.run_html,
    SizeCurve: size_curve.curve_html,
    Sweep: size_curve.sweep_html,
    Comparison: lambda comparison: report.compared_html(comparison, comparison.scores.index),
    Differences: differences.differences_html,
    Diff: diff_html,
    Study: report.study_html,
    ExtensionRun: extension.extension_html,
    Export: export.export_html,
    Pushed: export.pushed_html,
    TokenFiles: token_files_html,
    Packed: packing.packed_html,
}
