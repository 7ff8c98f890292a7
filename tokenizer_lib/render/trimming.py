"""A trim's report, for the page and for the terminal."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from tokenizer_lib.render.extension import model_help
from tokenizer_lib.render.parts import html
from tokenizer_lib.render.parts.charts import Axis, Line, Point, line_chart, short_number
from tokenizer_lib.render.parts.tables import Column, csv_bytes, csv_links, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.parts.terminal_splits import terminal_splits
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.wording import percent
from tokenizer_lib.workflows.trim.run import TrimReport, TrimRun, TrimScores

_CURVE_COLUMNS = (
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("extra", "More tokens", percent),
    Column("unchanged", "Same split", percent, "The share of the documents that are split as before."),
    Column("parameters_saved", "Parameters saved"),
)
_SCRIPT_COLUMNS = (
    Column("script", "Script"),
    Column("entries_before", "Entries before"),
    Column("entries_after", "Entries after"),
    Column("fate", "Its text", meaning="Lost text comes out as the unknown token, or as nothing."),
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
    lead = html.lead(report.verdict, *report.details)
    tables = {"Size curve": scores.curve} if scores else {}
    details = [
        *(_curve(report, scores) if scores else ()),
        html.folded("What became of each script", table_html(report.scripts, _SCRIPT_COLUMNS, label="Scripts")),
        model_help("The ids have changed, so the model must be trimmed too.", report.model_command, report.readings),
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
    width = max(len(label) for label, _ in _figures(report))
    parts: list[Shown] = [[line(f"{label:{width}}  {value}") for label, value in _figures(report)]]
    if report.splits[0].segments:
        parts.append(terminal_splits(report.splits))
    if report.scores:
        parts.append([terminal_table(report.scores.curve, _CURVE_COLUMNS)])
    parts.append([line(reading.summary) for reading in report.readings if reading.agrees])
    advice = "" if report.model else " The ids have changed: add --model to trim the model too."
    saved = f"Saved in {report.folder}{', with the model' if report.model else ''}.{advice} To repeat this:"
    parts.append([line(saved), line(f"  {report.command}")])
    return [
        line(report.verdict, "bold"),
        *map(line, report.details),
        *(one for part in parts for one in (line(), *part)),
    ]


def _figures(report: TrimReport) -> list[tuple[str, str]]:
    figures = [("Vocabulary", f"{report.size_before:,} → {report.size_after:,}")]
    if scores := report.scores:
        label = "Held-out tokens" if scores.held_out else "Tokens"
        figures.append((label, f"{scores.tokens_before:,} → {scores.tokens_after:,}"))
        figures.append(("Same split", percent(scores.unchanged)))
    return [*figures, ("Parameters saved", short_number(report.parameters_saved))]


def _curve(report: TrimReport, scores: TrimScores) -> list[Markup]:
    tokens = dict(zip(scores.curve["vocab_size"], scores.curve["tokens"], strict=True))
    marks = {scores.suggested_size: "Suggested", report.size_after: "Yours"}
    chart = line_chart(
        [Line("Trimmed", list(tokens.items()))],
        Axis("Entries kept", log=True),
        Axis("Held-out tokens" if scores.held_out else "Tokens"),
        label=f"Tokens needed fall from {max(tokens.values()):,} to {scores.tokens_before:,} as more entries are kept.",
        points=[Point(name, size, tokens[size], chosen=size == report.size_after) for size, name in marks.items()],
    )
    parts = [html.heading("How many are worth keeping?"), chart]
    if scores.suggested_size not in (report.size_after, report.size_before):
        parts.append(html.button_row(html.action(f"Trim to {scores.suggested_size:,}", "size", scores.suggested_size)))
    return [*parts, html.folded("Each size in figures", table_html(scores.curve, _CURVE_COLUMNS, label="Sizes"))]
