"""Lines and tables for the terminal. Everything is ``Text``, so Rich never reads a token as markup."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from tokenizer_lib.render.parts.setting_names import with_flags
from tokenizer_lib.render.parts.tables import Column, records
from tokenizer_lib.visible import terminal_safe

if TYPE_CHECKING:
    from pandas import DataFrame

Shown = list[RenderableType]
"""What a command prints, from top to bottom."""

LINE_MARKS = str.maketrans({"\t": "→", "\n": "↵"})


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
        drawn.add_row(*(Text(terminal_safe(column.text(row)).translate(LINE_MARKS)) for column in columns))
    return drawn
