"""The size curve: as a chart, as a table, and as bars for the terminal."""

import pandas as pd
from markupsafe import Markup
from rich.table import Table

from tokenizer_lib.analysis.compare.curve import SizeCurve
from tokenizer_lib.analysis.scores.formulas import EXACT
from tokenizer_lib.render.parts.charts import Axis, Level, Line, Point, line_chart
from tokenizer_lib.render.parts.html import code_block, folded, heading, hint, joined, lead
from tokenizer_lib.render.parts.tables import Column, csv_links, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.scores import columns
from tokenizer_lib.render.sources import sources_html, terminal_sources
from tokenizer_lib.workflows.sweep import Sweep

_BAR_CELLS = 16
_TERMINAL_COLUMNS = (
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("bytes_per_token", "Bytes/token"),
    Column("bar", ""),
    Column("embedding_parameters", "Parameters"),
    Column("fidelity", "Text"),
)


def curve_html(curve: SizeCurve, size: int | None = None) -> Markup:
    """``size`` is the one to ring."""
    return joined(
        [
            heading("Which size?"),
            Markup("<p>{}</p>").format(curve.reason),
            _chart(curve, size),
            folded("What each size gives and costs", _sizes_html(curve.table, curve.width)),
        ]
    )


def _chart(curve: SizeCurve, size: int | None) -> Markup:
    drawn, floor = _line(curve), curve.floor_bytes_per_token
    return line_chart(
        [drawn],
        *_axes(held_out=True),
        label=f"Bytes per token against vocabulary size. {curve.reason}",
        points=[*(Point("yours", x, y, chosen=True) for x, y in drawn.points if x == size), *_points(curve.rivals)],
        levels=[Level("The limit at any size: one token a word", floor)] if floor else [],
    )


def sweep_html(sweep: Sweep) -> Markup:
    return sweep_verdict(sweep) + kinds_html(sweep)


def sweep_verdict(sweep: Sweep) -> Markup:
    return lead(f"The best kind here is {sweep.best_recipe.kind}.", sweep.summary)


def kinds_html(sweep: Sweep) -> Markup:
    curves = list(sweep.curves.values())
    chart = line_chart(
        list(map(_line, curves)), *_axes(held_out=sweep.held_out), label=sweep.summary, points=_points(sweep.rivals)
    )
    details = [
        heading("Which kind?"),
        chart,
        folded(
            "What each kind and size gives and costs",
            *(hint(f"{curve.kind}: {curve.reason}") for curve in curves),
            _sizes_html(sweep.table, curves[0].width),
        ),
        csv_links({"Kinds and sizes": sweep.table}),
        folded("Each kind on each source", sources_html(sweep.sources)) if sweep.sources is not None else "",
        folded("The command that tries every kind", code_block(sweep.command)),
    ]
    return joined(details)


def terminal_sweep(sweep: Sweep) -> Shown:
    longest = sweep.table["bytes_per_token"].max()
    shown: Shown = [line(sweep.summary, "bold")]
    for kind, curve in sweep.curves.items():
        shown += [line(), line(kind, "bold"), terminal_curve(curve.points, longest)]
        if curve.floor is not None:
            floor = f"{curve.floor:,} tokens, or {curve.floor_bytes_per_token:.2f} bytes per token"
            shown.append(line(f"No size can beat one token a word, which is {floor}.", "dim"))
        shown.append(line(curve.reason))
    if len(sweep.rivals):
        shown += [line(), terminal_curve(sweep.rivals, longest)]
    return [*shown, *terminal_sources(sweep.sources)]


def terminal_curve(rows: pd.DataFrame, longest: float) -> Table:
    """A curve's points or its rivals. ``longest`` is the bytes per token that fill a bar."""
    bars = rows["bytes_per_token"].fillna(0).map(lambda value: "█" * round(_BAR_CELLS * value / longest))
    names = [Column("tokenizer", "Against")] if rows.index.name else []
    return terminal_table(rows.assign(bar=bars), [*names, *_TERMINAL_COLUMNS])


def _sizes_html(table: pd.DataFrame, width: int) -> Markup:
    shown = columns("tokenizer", "vocab_size", "tokens", "bytes_per_token", "embedding_parameters", "fidelity")
    meaning = hint(f"Embedding parameters are the entries times a width of {width:,}.")
    return table_html(table, shown, label="Sizes") + meaning


def _axes(*, held_out: bool) -> tuple[Axis, Axis]:
    title = f"Bytes per token on {'held-out' if held_out else 'training'} text (higher is better)"
    return Axis("Vocabulary size", log=True), Axis(title)


def _line(curve: SizeCurve) -> Line:
    points = list(zip(curve.points["vocab_size"], curve.points["bytes_per_token"], strict=True))
    return Line(_label(curve.kind, curve.points["fidelity"].iloc[-1]), points)


def _points(rivals: pd.DataFrame) -> list[Point]:
    """A rival that gives no tokens has no place on the chart."""
    rows = rivals.dropna(subset="bytes_per_token").iterrows()
    return [Point(_label(name, row["fidelity"]), row["vocab_size"], row["bytes_per_token"]) for name, row in rows]


def _label(name: str, fidelity: str) -> str:
    return name if fidelity == EXACT else f"{name} ({fidelity})"
