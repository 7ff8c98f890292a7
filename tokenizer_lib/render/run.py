"""The result of a training run: its verdict, its table and its size curve."""

from markupsafe import Markup

from tokenizer_lib.analysis.curve import SizeCurve
from tokenizer_lib.analysis.scoring.formulas import EXACT
from tokenizer_lib.render.charts import Axis, Level, Line, Point, line_chart, short_number
from tokenizer_lib.render.html import Tone, lead
from tokenizer_lib.render.scores import columns
from tokenizer_lib.render.tables import Column
from tokenizer_lib.workflows.training import Run
from tokenizer_lib.workflows.verdict import Outcome

_TONES: dict[Outcome, Tone] = {"better": "good", "worse": "warn", "mixed": "plain"}

CURVE_COLUMNS = (
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("bytes_per_token", "Bytes per token"),
    Column("embedding_parameters", "Embedding parameters", short_number),
)


def run_columns() -> list[Column]:
    return columns("tokenizer", "tokens", "bytes_per_token", "fidelity", "vocab_size")


def verdict_html(run: Run) -> Markup:
    return lead(run.verdict.sentence, *run.notes, tone=_TONES[run.verdict.outcome])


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
