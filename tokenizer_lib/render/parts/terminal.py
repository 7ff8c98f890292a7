"""Splits and tables for the terminal. Everything is ``Text``, so Rich never reads a token as markup."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from tokenizer_lib.render.parts.setting_names import with_flags
from tokenizer_lib.render.parts.tables import Column, records
from tokenizer_lib.render.parts.visible import terminal_safe
from tokenizer_lib.tokenizer import Segment
from tokenizer_lib.wording import counted
from tokenizer_lib.workflows.split import SplitRow, disagreements, whole_characters

if TYPE_CHECKING:
    from pandas import DataFrame

Shown = list[RenderableType]
"""What a command prints, from top to bottom."""

_BACKGROUNDS = ("light_steel_blue", "dark_sea_green2", "navajo_white1", "pink1", "pale_turquoise1", "thistle1")
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LINE_MARKS = str.maketrans({"\t": "→", "\n": "↵"})
_BRACKETS = {"unknown": "⟦{}⟧", "dropped": "⟪{}⟫"}


def line(text: str = "", style: str = "") -> Text:
    """Text as it is: no markup, no control characters, and settings named by their flags."""
    return Text(terminal_safe(with_flags(text)), style)


def terminal_table(table: "DataFrame", columns: Sequence[Column], *, most: int | None = None) -> Table:
    rows = records(table.iloc[:most])
    caption = f"The first {len(rows):,} of {len(table):,} rows." if len(rows) < len(table) else None
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption=caption, caption_justify="left")
    for column in columns:
        justify = "right" if column.is_numeric(rows) else "left"
        drawn.add_column(Text(terminal_safe(column.title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        drawn.add_row(*(Text(terminal_safe(column.text(row)).translate(_LINE_MARKS)) for column in columns))
    return drawn


def terminal_splits(rows: Sequence[SplitRow], *, ids: bool = False) -> Shown:
    """Bars part the tokens, so that a split also reads without colour."""
    slices = [whole_characters(row.segments) for row in rows]
    lines: Shown = []
    for row, segments, differs in zip(rows, slices, disagreements(slices), strict=True):
        title = (terminal_safe(row.name), "bold")
        lines.append(Text.assemble(title, f"  {counted(row.tokens, 'token')}, {row.fidelity}"))
        lines.append(Group(_tokens(segments, differs)))  # in a group it is folded at the terminal's edge
        if ids:
            lines.append(Text(" ".join(str(token_id) for segment in segments for token_id in segment.ids), "dim"))
        lines.append(Text())
    everything = [segment for segments in slices for segment in segments]
    legend = {
        "x² costs 2 tokens": any(len(segment.ids) > 1 for segment in everything),
        "⟦x⟧ is unknown": any(segment.status == "unknown" for segment in everything),
        "⟪x⟫ is dropped": any(not segment.ids and segment.lost_characters for segment in everything),
    }
    if keys := [key for key, used in legend.items() if used]:
        return [*lines, Text("; ".join(keys) + ".", "dim")]
    return lines[:-1]


def _tokens(segments: Sequence[Segment], differs: Sequence[bool]) -> Text:
    drawn = Text(overflow="fold")
    colour = 0
    for place, (segment, different) in enumerate(zip(segments, differs, strict=True)):
        shown = terminal_safe(segment.text).translate(_LINE_MARKS)
        if segment.lost_characters:
            drawn.append(_BRACKETS[segment.status].format(shown), "bold red")
        elif segment.ids:
            if place and segments[place - 1].ids:
                drawn.append("│", "dim")
            drawn.append(shown, f"{'underline ' * different}black on {_BACKGROUNDS[colour % len(_BACKGROUNDS)]}")
            colour += 1
        else:
            drawn.append(shown)
        if len(segment.ids) > 1:
            drawn.append(str(len(segment.ids)).translate(_SUPERSCRIPT))
        if "\n" in segment.text:
            drawn.append("\n")
    return drawn
