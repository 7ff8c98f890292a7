"""One description of a table's columns serves the page, the report, the terminal and CSV."""

import base64
import csv
import io
import json
import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from tokenizer_lib.render.parts.html import button_row, hint, joined, plain

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def usual_format(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return f"{value:,.2f}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Column:
    key: str
    """A column of the table, or the name of its index."""
    title: str
    format: Callable[[Any], str] = usual_format
    meaning: str = ""
    html: Callable[[dict[str, Any]], str] | None = None
    """Draws the cell from the whole record, where plain text is not enough."""

    def text(self, record: dict[str, Any]) -> str:
        value = record[self.key]
        return "–" if is_missing(value) else self.format(value)

    def is_numeric(self, rows: Sequence[dict[str, Any]]) -> bool:
        return any(isinstance(row[self.key], numbers.Real) and not isinstance(row[self.key], bool) for row in rows)


def records(table: "DataFrame") -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = _flat(table).to_dict("records")
    return rows


def table_html(table: "DataFrame", columns: Sequence[Column], *, label: str, most: int | None = None) -> Markup:
    """``label`` names the table for a screen reader. Columns that have a meaning are explained on hover."""
    rows = records(table.iloc[:most])
    classes = ["tw-number" if column.is_numeric(rows) else "" for column in columns]
    head = (
        Markup('<th scope="col" class="{}" title="{}">{}</th>').format(kind, column.meaning, plain(column.title))
        for column, kind in zip(columns, classes, strict=True)
    )

    def cells(row: dict[str, Any]) -> Iterator[Markup]:
        for column, kind in zip(columns, classes, strict=True):
            content = column.html(row) if column.html else column.text(row)
            yield Markup('<td class="{}"><bdi>{}</bdi></td>').format(kind, plain(content))

    return Markup(
        '<div class="tw-table" tabindex="0" role="group" aria-label="{}">'
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>{}"
    ).format(
        label,
        joined(head),
        joined(Markup("<tr>{}</tr>").format(joined(cells(row))) for row in rows),
        hint(f"These are the first {len(rows):,} of {len(table):,} rows.") if len(rows) < len(table) else "",
    )


def meanings_html(columns: Sequence[Column]) -> Markup:
    """Each column explained in plain words."""
    items = (Markup("<dt>{}</dt><dd>{}</dd>").format(one.title, one.meaning) for one in columns if one.meaning)
    return Markup('<dl class="tw-meanings">{}</dl>').format(joined(items))


def csv_bytes(table: "DataFrame") -> bytes:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run as a formula gets a leading '.

    A list goes in as JSON, since its parts can hold any separator.
    """
    flat = _flat(table)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(_csv_cell, flat.columns))
    writer.writerows(map(_csv_cell, row) for row in flat.itertuples(index=False))
    return output.getvalue().encode("utf-8-sig", "backslashreplace")


def csv_links(tables: Mapping[str, "DataFrame"]) -> Markup:
    """A button for each small table, by title. The link holds the file, so nothing has to be kept for it."""
    links = (
        Markup('<a class="tw-download" download="{}.csv" href="data:text/csv;base64,{}">{} as CSV</a>').format(
            title.lower().replace(" ", "-"), base64.b64encode(csv_bytes(table)).decode(), title
        )
        for title, table in tables.items()
    )
    return button_row(*links)


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"


def _flat(table: "DataFrame") -> "DataFrame":
    """An index that has a name is a column like any other."""
    return table.reset_index() if any(table.index.names) else table


def _csv_cell(value: object) -> object:
    if is_missing(value):
        return ""
    if isinstance(value, list | tuple):
        return json.dumps(value, ensure_ascii=False)
    runs = isinstance(value, str) and (value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS))
    return f"'{value}" if runs else value
