"""How a table was written, from its first rows: separator, quoting, and which row names the columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from tokenizer_lib.corpus.formats.columns import TEXT_NAMES, folded
from tokenizer_lib.corpus.options import ReadOptions

NO_DELIMITER = "\udcff"
"""Never in decoded text. In a table of one column, a comma is part of the text."""

_DELIMITERS = (",", "\t", ";", "|")
_HEAD_ROWS = 200
_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[-+$€£]?\d[\d\s.,:/TZeE+%-]*")

Cells = Sequence[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True
    backslashes: bool = False
    spaced: bool = False

    def arguments(self) -> dict[str, Any]:
        return {
            "delimiter": self.delimiter,
            "quoting": csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            "escapechar": "\\" if self.backslashes else None,
            "skipinitialspace": self.spaced,
        }


@dataclass(frozen=True)
class TableLayout:
    dialect: Dialect
    title_rows: int
    """Rows that are not blank, above the header."""
    has_header: bool
    columns: tuple[str, ...]
    sample: tuple[Cells, ...]


def find_layout(head: str, options: ReadOptions, usual_delimiter: str) -> TableLayout | None:
    """None if every row is blank."""
    names = {*TEXT_NAMES, *([folded(options.column)] if options.column and not options.column.isdigit() else [])}
    told = re.match(r'"?sep=(.)"?\n', head)  # Excel reads and writes this
    delimiter = options.delimiter or (told and told[1].strip('"')) or _delimiter(head, usual_delimiter, names)
    dialect = _quoting(head, Dialect(delimiter))
    rows = _rows(head, dialect)
    if not rows:
        return None
    start = 0 if options.header is False else _header_row(rows, names)
    has_header = options.header if options.header is not None else _is_header(rows[start], rows[start + 1 :], names)
    if not has_header:
        start = 1 if told else 0
    sample = rows[start + has_header :]
    header = _trimmed(rows[start]) if has_header else []
    width = max(len(rows[start]) if has_header else _usual([len(row) for row in sample]), 1)
    return TableLayout(dialect, start, has_header, _column_names(header, width), tuple(sample))


def is_blank(row: Cells) -> bool:
    return not "".join(row).strip()


def _rows(head: str, dialect: Dialect, *, strict: bool = False) -> list[Cells]:
    reader = csv.reader(io.StringIO(head, newline="\n"), strict=strict, **dialect.arguments())
    rows: list[Cells] = []
    try:
        rows.extend(islice((row for row in reader if not is_blank(row)), _HEAD_ROWS))
    except csv.Error as error:
        if strict and "unexpected end" not in str(error):  # the head may stop inside a cell
            return []
    return rows


def _delimiter(head: str, usual: str, names: set[str]) -> str:
    merits = {mark: (*_merit(head, mark, names), mark == usual) for mark in _DELIMITERS if mark in head}
    best = max(merits, key=merits.__getitem__, default=NO_DELIMITER)
    named, tidiness, _ = merits.get(best, (False, 0, False))
    lines = _rows(head, Dialect(NO_DELIMITER))
    if not named and lines and _has_name(lines[0], names):
        return NO_DELIMITER
    return best if named or tidiness >= (0.5 if best == "\t" else 0.9) else NO_DELIMITER


def _merit(head: str, delimiter: str, names: set[str]) -> tuple[bool, float]:
    """Whether this separator brings out the text column's name, and how much like a table the rows then look."""
    rows = _rows(head, Dialect(delimiter, spaced=True))
    if delimiter == "\t":
        rows = max(rows, _rows(head, Dialect(delimiter, quoted=False)), key=_regularity)
    if not rows:
        return False, 0
    start = _header_row(rows, names)
    first, below = rows[start], rows[start + 1 :]
    headed = len(first) > 1 and _is_header(first, below, names)
    named = headed and _has_name(first, names)
    like_prose = delimiter in ",;" and head.count(delimiter + " ") > 0.8 * head.count(delimiter)
    if like_prose and not _heads_numbers(first, below) and (start or not headed) and not _NUMERIC.fullmatch(first[0]):
        return named, 0
    tidy = _regularity(rows[start:] if headed else rows) + headed + (len(rows[0]) == len(first) > 1) / 4
    return named, round(tidy, 1)


def _quoting(head: str, dialect: Dialect) -> Dialect:
    """Most tab-separated corpora have no quoting at all, and Spark and MySQL escape quotes with a backslash."""
    wide = [row for row in _rows(head, dialect)[:_TITLE_ROWS] if len(row) > 1]
    if wide and all(row[1].startswith(" ") or not row[1] for row in wide):  # as in: id, text
        dialect = replace(dialect, spaced=all(cell.startswith(" ") and _is_name(cell) for cell in wide[0][1:]))
    choices = [dialect]
    if '\\"' in head:
        choices.append(replace(dialect, backslashes=True))
    if dialect.delimiter == "\t":
        choices.append(replace(dialect, quoted=False))

    def merit(choice: Dialect) -> tuple[float, bool]:
        rows = _rows(head, choice, strict=True)
        return _regularity(rows), bool(rows)

    return max(choices, key=merit)


def _regularity(rows: Sequence[Cells]) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    widths = [len(row) for row in rows]
    return widths.count(_usual(widths)) / len(widths) if _usual(widths) > 1 else 0


def _header_row(rows: Sequence[Cells], names: set[str]) -> int:
    """The first row that is about as full as the rows of data. Titles and export details above it are less so."""
    usual = _usual([_filled(row) for row in rows[len(rows) // 3 :]])
    for number, row in enumerate(rows[:_TITLE_ROWS]):
        if _has_name(row, names) and (len(row) > 1 or usual == 1):
            return number
        nameless_index = not row[0].strip()
        if _filled(row) + nameless_index >= usual and not row[0].rstrip().endswith(":") and not row[0].startswith("#"):
            below = rows[number + 1 : number + 4]
            # Export details, or names of column groups, can be as full as the header that follows them.
            for step, later in enumerate(below, 1):
                if _has_name(later, names) and _is_lone_name_row(later, rows[number + step + 1 :]):
                    return number + step
            return number
    return 0


def _is_lone_name_row(row: Cells, below: Sequence[Cells]) -> bool:
    """Unlike a row of data that happens to say "text", it has no numbers, and the cells under it are different."""
    if not below or not all(map(_is_name, row)):
        return False
    repeated = any(cell.strip() and cell in other for other in below for cell in row)
    return not repeated and _heads_numbers(row, below)


def _is_header(row: Cells, below: Sequence[Cells], names: set[str]) -> bool:
    if _has_name(row, names) or _heads_numbers(row, below):
        return True
    repeated = any(
        cell.strip() and other[index : index + 1] == [cell] for other in below for index, cell in enumerate(row)
    )
    return all(map(_is_name, row)) and not repeated


def _heads_numbers(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    for index, cell in enumerate(row):
        values = [other[index].strip() for other in below if index < len(other) and other[index].strip()]
        if values and cell.strip() and not _NUMERIC.fullmatch(cell.strip()) and all(map(_NUMERIC.fullmatch, values)):
            return True
    return False


def _is_name(cell: str) -> bool:
    name = cell.strip()
    sentence = (
        len(name.split()) > 3
        or name.endswith((".", "!", "?", "。", "！", "？"))
        or len(name.encode(errors="replace")) > 40
    )
    return not sentence and not _NUMERIC.fullmatch(name)


def _has_name(row: Cells, names: set[str]) -> bool:
    return any(folded(cell) in names for cell in row)


def _column_names(header: Cells, width: int) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for index in range(width):
        name = (header[index].strip() if index < len(header) else "") or f"column {index + 1}"
        name = name.encode(errors="replace").decode()
        while name in names:
            name += f" ({index + 1})"
        names[name] = None
    return tuple(names)


def _trimmed(row: Cells) -> Cells:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)]


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual(numbers: Sequence[int]) -> int:
    """The most frequent, and of those the largest."""
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)
