"""How a table was written, from its first rows: separator, quoting, and which row names the columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from tokenizer_lib.corpus.columns import TEXT_NAMES, folded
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
class Layout:
    dialect: Dialect
    title_rows: int
    """Rows that are not blank, above the header."""
    has_header: bool
    columns: tuple[str, ...]
    sample: tuple[Cells, ...]


def find_layout(head: str, options: ReadOptions, usual_delimiter: str) -> Layout | None:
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
    return Layout(dialect, start, has_header, _column_names(header, width), tuple(sample))


def is_blank(row: Cells) -> bool:
    return not "".join(row).strip()


def _rows(head: str, dialect: Dialect, *, strict: bool = False) -> list[Cells]:
    reader = csv.reader(io.StringIO(head, newline="\n"), strict=strict, **dialect.arguments())
    rows: list[Cells] = []
    try:
        rows.extend(islice((row for row in reader if not is_blank(row)), _HEAD_ROWS))
    except csv.Error as error:
        if "unexpected end" not in str(error):  # the head may stop inside a cell
            return []
    return rows


def _delimiter(head: str, usual: str, names: set[str]) -> str:
    def merit(delimiter: str) -> tuple[bool, float, bool]:
        rows = _rows(head, Dialect(delimiter, spaced=True))
        if delimiter == "\t":
            rows = max(rows, _rows(head, Dialect(delimiter, quoted=False)), key=_regularity)
        named = any(len(row) > 1 and _has_name(row, names) for row in rows[:_TITLE_ROWS])
        tidy_header = bool(rows) and len(rows[0]) > 1 and len(rows[0]) == _usual([len(row) for row in rows])
        return named, round(_regularity(rows) + tidy_header, 1), delimiter == usual

    lines = _rows(head, Dialect(NO_DELIMITER))
    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS if delimiter in head}
    best = max(merits, key=merits.__getitem__, default=NO_DELIMITER)
    named, regularity, _ = merits.get(best, (False, 0, False))
    if not named and lines and _has_name(lines[0], names):
        return NO_DELIMITER
    if named or regularity >= 1:
        return best
    # Rows of one width under a title, or sentences that happen to have commas?
    rows = _rows(head, Dialect(best))
    start = _header_row(rows, names) if rows else 0
    below_title = _regularity(rows[start:]) >= 0.8 and _is_header(rows[start], rows[start + 1 :], names)
    several_names = bool(rows) and len(rows[0]) > 1 and all(map(_is_name, rows[0]))
    return best if below_title or several_names or (best == "\t" and regularity >= 0.5) else NO_DELIMITER


def _quoting(head: str, dialect: Dialect) -> Dialect:
    """Most tab-separated corpora have no quoting at all, and Spark and MySQL escape quotes with a backslash."""
    loose = _rows(head, dialect)
    wide = [row for row in loose[:_TITLE_ROWS] if len(row) > 1]
    if wide and all(cell.startswith(" ") for row in wide[: len(wide) // 2 + 1][:1] for cell in row[1:]):
        spaced = all(row[1].startswith(" ") or not row[1] for row in wide) and all(map(_is_name, wide[0]))
        dialect = replace(dialect, spaced=spaced)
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
