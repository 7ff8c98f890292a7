"""The size curve: as a chart, as a table, and as bars for the terminal."""

import pandas as pd
from markupsafe import Markup
from rich.table import Table

from tokenizer_lib.analysis.curve import SizeCurve
from tokenizer_lib.analysis.scoring.formulas import EXACT
from tokenizer_lib.render.charts import Axis, Level, Line, Point, line_chart
from tokenizer_lib.render.html import hint
from tokenizer_lib.render.scores import columns
from tokenizer_lib.render.tables import Column, table_html
from tokenizer_lib.render.terminal import terminal_table

_BAR_CELLS = 16
_TERMINAL_COLUMNS = (
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("bytes_per_token", "Bytes/token"),
    Column("bar", ""),
    Column("embedding_parameters", "Parameters"),
    Column("fidelity", "Text"),
)


def curve_chart(curve: SizeCurve, size: int) -> Markup:
    """``size`` is the one to ring."""
    line = list(zip(curve.points["vocab_size"], curve.points["bytes_per_token"], strict=True))
    points = [Point("yours", x, y, chosen=True) for x, y in line if x == size]
    for name, rival in curve.rivals.iterrows():
        label = name if rival["fidelity"] == EXACT else f"{name} ({rival['fidelity']})"
        points.append(Point(label, rival["vocab_size"], rival["bytes_per_token"]))
    floor = curve.floor_bytes_per_token
    return line_chart(
        [Line(curve.kind, line)],
        Axis("Vocabulary size", log=True),
        Axis("Bytes per token on held-out text (higher is better)", format=lambda value: f"{value:.3g}"),
        label=f"Bytes per token against vocabulary size. {curve.reason}",
        points=points,
        levels=[Level("The floor: one token a word", floor)] if floor else [],
    )


def curve_table(curve: SizeCurve) -> Markup:
    shown = columns("tokenizer", "vocab_size", "tokens", "bytes_per_token", "embedding_parameters", "fidelity")
    width = hint(f"Embedding parameters are the entries times a width of {curve.width:,}.")
    return table_html(curve.table, shown, label="Sizes") + width


def terminal_curve(rows: pd.DataFrame, longest: float) -> Table:
    """A curve's points or its rivals. ``longest`` is the bytes per token that fill a bar."""
    bars = rows["bytes_per_token"].fillna(0).map(lambda value: "█" * round(_BAR_CELLS * value / longest))
    names = [Column("tokenizer", "Against")] if rows.index.name else []
    return terminal_table(rows.assign(bar=bars), [*names, *_TERMINAL_COLUMNS])
