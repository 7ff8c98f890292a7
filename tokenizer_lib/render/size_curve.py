"""The size curve: as a chart, as a table, and as bars for the terminal."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from markupsafe import Markup
from rich.table import Table

from tokenizer_lib.analysis.compare.curve import BIGRAM, SizeCurve
from tokenizer_lib.analysis.compare.model_size import SizeForModel, spell_parameters
from tokenizer_lib.analysis.compare.size_advice import COMPRESSION_ONLY
from tokenizer_lib.analysis.scores.formulas import EXACT
from tokenizer_lib.analysis.scores.glossary import SCORES
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.render.parts.charts import Axis, Band, Level, Line, Point, line_chart
from tokenizer_lib.render.parts.html import code_block, folded, heading, hint, joined, lead
from tokenizer_lib.render.parts.tables import Column, csv_links, meanings_html, table_html
from tokenizer_lib.render.parts.terminal import Shown, line, terminal_table
from tokenizer_lib.render.scores import columns
from tokenizer_lib.render.sources import sources_html, terminal_sources
from tokenizer_lib.workflows.sweep import GAP, Sweep

_BAR_CELLS = 14
_TERMINAL_COLUMNS = [
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens"),
    Column("bytes_per_token", "Bytes/token"),
    Column("bar", ""),
    Column("embedding_parameters", "Parameters"),
    Column("fidelity", "Text"),
]


def curve_html(curve: SizeCurve, size: int | None = None, controls: str = "") -> Markup:
    """``size`` is the one to ring. ``controls`` stand under the chart."""
    return joined(
        [
            heading("Which size?"),
            Markup("<p>{}</p>").format(curve.reason),
            _chart(curve, size),
            controls,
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
        bands=_bands([curve]),
    )


def sweep_html(sweep: Sweep) -> Markup:
    return sweep_verdict(sweep) + kinds_html(sweep)


def sweep_verdict(sweep: Sweep) -> Markup:
    return lead(sweep.headline, sweep.summary)


def kinds_html(sweep: Sweep) -> Markup:
    curves, (own, shared) = list(sweep.curves.values()), _advice_by_kind(sweep)
    chart = line_chart(
        list(map(_line, curves)),
        *_axes(held_out=sweep.held_out),
        label=sweep.summary,
        points=_points(sweep.rivals),
        bands=_bands(curves),
    )
    details = [
        heading("Which kind?"),
        _ranking_html(sweep),
        chart,
        folded(
            "What each kind and size gives and costs",
            *(hint(f"{kind}: {advice}") for kind, advice in own.items() if advice),
            hint(shared) if shared else "",
            _sizes_html(sweep.table, curves[0].width),
        ),
        csv_links({"Kinds and sizes": sweep.table}),
        folded("Each kind on each source", sources_html(sweep.sources)) if sweep.sources is not None else "",
        folded("The command that tries every kind", code_block(sweep.command)),
    ]
    return joined(details)


def terminal_sweep(sweep: Sweep) -> Shown:
    longest, (own, shared) = sweep.table["bytes_per_token"].max(), _advice_by_kind(sweep)
    shown: Shown = [line(sweep.summary, "bold")]
    for kind, curve in sweep.curves.items():
        shown += [line(), line(kind, "bold"), _terminal_points(curve.points, longest, curve.for_model)]
        if curve.floor is not None:
            floor = f"{curve.floor:,} tokens, or {curve.floor_bytes_per_token:.2f} bytes per token"
            shown.append(line(f"No size can beat one token a word, which is {floor}.", "dim"))
        shown += [line(own[kind])] if own[kind] else []
    if len(sweep.rivals):
        shown += [line(), _terminal_points(sweep.rivals, longest)]
    if sweep.table[BIGRAM].notna().any():
        shown += [line(), line(f"Bigram, in bits per byte: {SCORES[BIGRAM].meaning}", "dim")]
    shown += [line(), line(shared)] if shared else []
    shown += _terminal_offer(list(sweep.curves.values()))
    return [*shown, *terminal_sources(sweep.sources)]


def terminal_curve(curve: SizeCurve) -> Shown:
    table = _terminal_points(curve.points, curve.points["bytes_per_token"].max(), curve.for_model)
    return [table, line(), line(curve.reason), *_terminal_offer([curve])]


def _terminal_points(rows: pd.DataFrame, longest: float, model: SizeForModel | None = None) -> Table:
    """A curve's points or its rivals. ``longest`` is the bytes per token that fill a bar."""
    bars = rows["bytes_per_token"].fillna(0).map(lambda value: "█" * round(_BAR_CELLS * value / longest))
    shown = [Column("tokenizer", "Against")] * bool(rows.index.name) + _TERMINAL_COLUMNS
    if BIGRAM in rows and rows[BIGRAM].notna().any():
        shown += [replace(*columns(BIGRAM), title="Bigram")]
    if model and (suited := rows["vocab_size"].between(model.low, model.high)).any():
        rows = rows.assign(suited=suited.map({True: f"← {spell_parameters(model.parameters, figures=3)}", False: ""}))
        shown.append(Column("suited", ""))
    return terminal_table(rows.assign(bar=bars), shown)


def _terminal_offer(curves: Sequence[SizeCurve]) -> Shown:
    offer = Message("For the size that suits your model, add ", Setting("model_parameters", 10**9), " or the like.")
    return [line(offer, "dim")] if any(COMPRESSION_ONLY in curve.advice.sentences for curve in curves) else []


def _advice_by_kind(sweep: Sweep) -> tuple[dict[str, str], str]:
    """What only some kinds' advice says, by kind, and then what all of it says."""
    every = {kind: curve.advice.sentences for kind, curve in sweep.curves.items()}
    shared = [one for one in next(iter(every.values())) if all(one in others for others in every.values())]
    own = {kind: " ".join(one for one in sentences if one not in shared) for kind, sentences in every.items()}
    return own, " ".join(shared)


def _ranking_html(sweep: Sweep) -> Markup:
    """The chart shows only tokens, so this gives what else the kinds were chosen on."""
    rows = sweep.points.set_index(["kind", "vocab_size"]).loc[list(sweep.ranked_sizes.items())].reset_index()
    if len(rows) < 2 or rows[BIGRAM].isna().all():
        return Markup()
    return table_html(rows, columns("kind", "vocab_size", BIGRAM, "bytes_per_token", "fidelity"), label="Kinds")


def _sizes_html(table: pd.DataFrame, width: int) -> Markup:
    shown = columns("tokenizer", "vocab_size", "tokens", "bytes_per_token", "embedding_parameters", "fidelity")
    bigram = columns(*(key for key in (BIGRAM, *GAP) if key in table and table[key].notna().any()))
    meaning = hint(f"Embedding parameters are the entries times a width of {width:,}.")
    return joined(
        [table_html(table, [*shown, *bigram], label="Sizes"), meaning, meanings_html(bigram) if bigram else ""]
    )


def _bands(curves: Sequence[SizeCurve]) -> list[Band]:
    models = {curve.for_model for curve in curves if curve.for_model}
    return [Band(f"The range for {model.model}", model.low, model.high) for model in models]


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
