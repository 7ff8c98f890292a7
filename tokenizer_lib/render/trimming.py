"""A trim's report, for the page and for the terminal."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.render.adaptation import Figures, before_and_after, model_help, terminal_adaptation, tokens_title
from tokenizer_lib.render.parts import html
from tokenizer_lib.render.parts.charts import Axis, Line, Point, line_chart, short_number
from tokenizer_lib.render.parts.tables import Column, csv_bytes, csv_links, table_html
from tokenizer_lib.render.parts.terminal import Shown, terminal_table
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import percent
from tokenizer_lib.workflows.trim.run import TrimReport, TrimRun, TrimScores

_CURVE_COLUMNS = (
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("extra", "More tokens", percent),
    Column("general_extra", "On general text", percent, "More tokens on model-written text in the corpus's language."),
    Column("unchanged", "Same split", percent, "The share of the documents that are split as before."),
    Column("parameters_saved", "Parameters saved"),
)
_SCRIPT_COLUMNS = (
    Column("script", "Script"),
    Column("entries_before", "Entries before"),
    Column("entries_after", "Entries after"),
    Column("fate", "Outcome", meaning="Lost text comes out as the unknown token, or as nothing."),
)


@dataclass(frozen=True)
class TrimResultView:
    verdict: Markup
    details: Markup
    table: bytes
    """The map of ids as CSV."""
    example: str
    held_out: bool


def id_table(trimmed: Tokenizer) -> pd.DataFrame:
    old_ids = trimmed.provenance.old_ids
    pieces = list(map(trimmed.id_to_token, range(len(old_ids))))
    return pd.DataFrame({"old_id": old_ids, "piece": pieces}).rename_axis("id")


def trim_view(run: TrimRun) -> TrimResultView:
    report, scores = run.report, run.report.scores
    lead = html.lead(*report.lead)
    tables = {"Size curve": scores.curve} if scores else {}
    details = [
        *(_curve(report, scores) if scores else ()),
        html.folded("What became of each script", table_html(report.scripts, _SCRIPT_COLUMNS, label="Scripts")),
        model_help(report, "The ids have changed, so the model must be trimmed too."),
        csv_links(tables | {"Scripts": report.scripts}),
        html.heading("Repeat this run"),
        html.code_block(report.command),
    ]
    return TrimResultView(
        verdict=html.joined([lead, *map(html.notice, report.warnings), html.figures(_figures(report))]),
        details=html.joined(details),
        table=csv_bytes(id_table(run.tokenizer)),
        example=report.example,
        held_out=scores is not None and scores.held_out,
    )


def terminal_trim(report: TrimReport) -> Shown:
    tables: Shown = [terminal_table(report.scores.curve, _CURVE_COLUMNS)] if report.scores else []
    about_model = "The ids have changed: add --model to trim the model too."
    return terminal_adaptation(report, _figures(report), tables, about_model)


def _figures(report: TrimReport) -> Figures:
    figures = before_and_after(report)
    if report.scores:
        figures.append(("Same split", percent(report.scores.unchanged)))
    for cost in report.general:
        figures.append((f"General {cost.language}", "loses text" if cost.lost else f"{cost.extra:+.1%} tokens"))
    return [*figures, ("Parameters saved", short_number(report.parameters_saved))]


def _curve(report: TrimReport, scores: TrimScores) -> list[Markup]:
    tokens = dict(zip(scores.curve["vocab_size"], scores.curve["tokens"], strict=True))
    marks = {scores.suggested_size: "Suggested", report.size_after: "Yours"}
    chart = line_chart(
        [Line("Trimmed", list(tokens.items()))],
        Axis("Entries kept", log=True),
        Axis(tokens_title(scores)),
        label=f"Tokens needed fall from {max(tokens.values()):,} to {scores.tokens_before:,} as more entries are kept.",
        points=[Point(name, size, tokens[size], chosen=size == report.size_after) for size, name in marks.items()],
    )
    parts = [html.heading("How many are worth keeping?"), chart]
    size, label = scores.suggested_size, f"Trim to {scores.suggested_size:,}"
    if size == report.size_before:
        size, label = scores.narrow_size, f"Trim to {scores.narrow_size:,}, for your text alone"
    if size not in (report.size_after, report.size_before):
        parts.append(html.button_row(html.action(label, "size", size)))
    return [*parts, html.folded("Each size in figures", table_html(scores.curve, _CURVE_COLUMNS, label="Sizes"))]
