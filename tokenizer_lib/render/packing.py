"""A packed result: its sentence, its lengths, its drops and a decoded batch."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from tokenizer_lib.packing import Packed, PackedSide
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.render.parts.charts import Axis, Bar, Line, bar_chart, line_chart
from tokenizer_lib.render.parts.html import code_block, heading, hint, joined, lead, notice, plain
from tokenizer_lib.render.parts.tables import Column, csv_links, table_html
from tokenizer_lib.render.parts.terminal import Shown, line
from tokenizer_lib.render.parts.token_view import COLOURS
from tokenizer_lib.wording import counted, listed, percent
from tokenizer_lib.workflows.pack import (
    DecodedBatch,
    DecodedRow,
    PackRun,
    decoded_batch,
    drops,
    explanations,
    headline,
    losses,
)

if TYPE_CHECKING:
    from pandas import DataFrame


_MOST_BINS = 30
_SHOWN_CHARACTERS = 600
_SIDE_COLUMNS = (
    Column("side", "Side"),
    Column("tokenizer", "Tokenizer"),
    Column("vocab_size", "Entries"),
    Column("tokens", "Tokens", meaning="With BOS and EOS, without padding."),
    Column("longest", "Longest row"),
    Column("unknown_share", "Unknown", percent, "The share of the ids that stand for text the tokenizer cannot spell."),
    Column("lines_losing_text", "Lose text", meaning="Lines of which some characters do not come back."),
    Column("changed_lines", "Changed", meaning="The other lines that decode to other text, such as lower case."),
    Column("dropout", "Dropout", "{:g}".format, "The chance that a merge was skipped."),
)


@dataclass(frozen=True)
class PackView:
    lead: Markup
    details: Markup
    packed: Packed


def pack_view(run: PackRun) -> PackView:
    packed = run.packed
    details = [
        *(notice(note, "plain") for note in further_notes(packed, run.notes)),
        packed_details(packed, decoded_batch(packed)),
        heading("Repeat this run"),
        code_block(run.command),
    ]
    return PackView(_opening(packed), joined(details), packed)


def packed_html(packed: Packed) -> Markup:
    """From the result alone, since its shards may have been moved by now."""
    notes = (notice(note, "plain") for note in further_notes(packed, packed.notes))
    return joined([_opening(packed), *notes, _figures_html(packed)])


def _opening(packed: Packed) -> Markup:
    return lead(headline(packed), *explanations(packed), tone="warn" if any(losses(packed)) else "good")


def further_notes(packed: Packed, notes: Iterable[str]) -> list[str]:
    """Those that do not stand under the headline already."""
    said = set(losses(packed))
    return [note for note in notes if note not in said]


def terminal_pack(packed: Packed) -> Shown:
    shown: Shown = [line(headline(packed), "bold"), *map(line, explanations(packed)), line()]
    for title, side in (("Source", packed.src), ("Target", packed.tgt)):
        facts = [
            f"{side.tokenizer} ({side.kind}, {side.vocab_size:,} entries)",
            counted(side.tokens, "token"),
            f"{percent(side.unknown_share)} unknown",
            *(
                [f"{counted(side.lines_losing_text, 'line loses', 'lines lose')} text"]
                if side.lines_losing_text
                else []
            ),
            *([f"{counted(side.changed_lines, 'line')} changed"] if side.changed_lines else []),
            f"longest row {max(side.lengths):,}",
            *([f"dropout {side.dropout:g}"] if side.dropout else []),
            *(["right to left"] if side.right_to_left else []),
        ]
        shown.append(line(f"  {title:<9}{', '.join(facts)}"))
    shown += [line(f"  Dropped  {counted(count, 'pair')}: {reason}") for reason, count in drops(packed)]
    files = listed(filter(None, [packed.metadata_file, packed.dropped_file]))
    return [*shown, line(), line(f"Saved in {packed.folder}, with {files}.")]


def packed_details(packed: Packed, batch: DecodedBatch) -> Markup:
    return joined([_figures_html(packed), heading("A batch, read back from the shards"), _batch(batch, packed)])


def _figures_html(packed: Packed) -> Markup:
    tables = _tables(packed)
    return joined(
        [
            heading("Lengths"),
            lengths_chart(packed),
            table_html(tables["Sides"], _SIDE_COLUMNS, label="The two sides"),
            _drops(packed),
            csv_links(tables),
        ]
    )


def lengths_chart(packed: Packed) -> Markup:
    longest = max(*packed.src.lengths, *packed.tgt.lengths)
    width = math.ceil(longest / min(_MOST_BINS, max(8, math.isqrt(packed.kept))))
    lines = []
    for title, side in (("Source", packed.src), ("Target", packed.tgt)):
        bins: Counter[int] = Counter()
        for length, count in side.lengths.items():
            bins[length // width] += count
        places = range(max(min(bins) - 1, 0), max(bins) + 2)
        lines.append(Line(title, [(place * width + width // 2, bins[place]) for place in places]))
    return line_chart(
        lines,
        Axis("Tokens in a row, with BOS and EOS" + (f", in steps of {width:,}" if width > 1 else "")),
        Axis("Pairs", from_zero=True),
        label=f"How many pairs have each length. The longest row has {longest:,} tokens.",
    )


def _tables(packed: Packed) -> dict[str, "DataFrame"]:
    import pandas as pd  # late, because it takes 60 MB that the command does not need

    rows = [
        vars(side)
        | {
            "side": title,
            "tokenizer": KINDS[side.kind].title if side.trained else side.name,
            "longest": max(side.lengths),
        }
        for title, side in (("Source", packed.src), ("Target", packed.tgt))
    ]
    lengths = pd.DataFrame({"source": packed.src.lengths, "target": packed.tgt.lengths})
    tables = {
        "Lengths": lengths.fillna(0).astype(int).sort_index().rename_axis("length"),
        "Sides": pd.DataFrame(rows, columns=[column.key for column in _SIDE_COLUMNS]),
        "Drops": pd.DataFrame(list(packed.dropped.items()), columns=["reason", "pairs"]),
    }
    return {title: table for title, table in tables.items() if len(table)}


def _drops(packed: Packed) -> Markup:
    if not packed.dropped:
        return Markup()
    bars = [Bar(reason.capitalize(), count, counted(count, "pair")) for reason, count in drops(packed)]
    where = hint(f"{packed.dropped_file} lists each with its line number.") if packed.dropped_file else ""
    return joined([heading("Dropped"), bar_chart([("", bars)]), where])


def _batch(batch: DecodedBatch, packed: Packed) -> Markup:
    shape = (
        f"{counted(batch.rows, 'row')}, {batch.src_width:,} tokens wide for the source and {batch.tgt_width:,} for "
        "the target." + (f" Here are {len(batch.pairs)} of them." if len(batch.pairs) < batch.rows else "")
    )
    pairs = (
        Markup('<dl class="tw-row tw-pair">{}{}</dl>').format(
            _row("Source", source, packed.src), _row("Target", target, packed.tgt)
        )
        for source, target in batch.pairs
    )
    return joined([hint(shape), *pairs])


def _row(title: str, row: DecodedRow, side: PackedSide) -> Markup:
    tokens = (
        Markup('<span class="{}" title="id {}">{}</span>').format(
            "tw-pair-mark" if token_id in (side.bos_id, side.eos_id) else f"tw-key tw-c{place % COLOURS}",
            token_id,
            plain(piece),
        )
        for place, (token_id, piece) in enumerate(zip(row.ids, row.pieces, strict=True))
    )
    rest = ([f"{row.left_out:,} more"] if row.left_out else []) + ([f"{row.padding:,} × pad"] if row.padding else [])
    # Reversed ids, and characters spelt in bytes, cannot be read from their pieces.
    readable = "".join(row.text.split()) in "".join("".join(row.pieces).split())
    text = row.text[:_SHOWN_CHARACTERS] + ("…" if len(row.text) > _SHOWN_CHARACTERS else "")
    return Markup('<dt>{}</dt><dd><p class="tw-pair-ids">{}{}</p>{}</dd>').format(
        title,
        joined(tokens),
        joined(Markup('<span class="tw-pair-mark">{}</span>').format(mark) for mark in rest),
        "" if readable else Markup('<p class="tw-hint">Decodes to: <bdi>{}</bdi></p>').format(plain(text)),
    )
