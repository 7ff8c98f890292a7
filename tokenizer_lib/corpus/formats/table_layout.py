"""How a table was written, from its first rows: separator, quoting, and which row names the columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from tokenizer_lib.corpus.formats.columns import TEXT_NAMES, folded
from tokenizer_lib.corpus.options import ReadOptions

NO_DELIMITER = "\udcff"
"""Never in decoded text. In a table of one column, a comma is part of the text."""

_DELIMITERS = (",", "\t", ";", "|")
_IN_SENTENCES = ",;"
HEAD_ROWS = 200
_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[-+$€£]?\d[\d\s.,:/TZeE+%-]*")
_PERIOD = re.compile(r"(19|20)\d\d([-/.]\d\d?){0,2}|(\d\d?[-/.]){1,2}(19|20)\d\d")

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
    header_is_like_data: bool = False
    """Nothing but its place says that the first row is a header."""

    @cached_property
    def ragged(self) -> bool:
        """Rows leave out their empty last cells, so one cell too many does not show in a row's length."""
        return any(len(row) < len(self.columns) for row in self.sample)

    @property
    def tight_columns(self) -> list[int]:
        """Those whose cells do not all start with a space. There, one that does is the rest of a sentence."""
        if self.dialect.delimiter not in _IN_SENTENCES or self.dialect.spaced:
            return []
        starts = [[cell[:1] for cell in row] + [""] * len(self.columns) for row in self.sample]
        return [index for index in range(1, len(self.columns)) if any(row[index] != " " for row in starts)]


def find_layout(head: str, options: ReadOptions, usual_delimiter: str) -> TableLayout | None:
    """None if every row is blank."""
    told = re.match(r'"?sep=(.)"?\n', head)  # Excel reads and writes this
    given = options.delimiter or (told and told[1].strip('"'))
    unquoted = next((mark for mark in given or _IN_SENTENCES if _lacks_quotes(head, mark)), None)
    dialect = _quoting(head, Dialect(given or unquoted or _delimiter(head, usual_delimiter, _names(options))))
    rows = _rows(head, dialect)
    if not rows:
        return None
    if unquoted and options.header is not False:
        return TableLayout(dialect, 0, True, _column_names(rows[0], len(rows[0])), tuple(rows[1:]))
    return layout_of_rows(rows, options, dialect, least_title_rows=1 if told else 0)


def layout_of_rows(
    rows: Sequence[Cells], options: ReadOptions, dialect: Dialect | None = None, *, least_title_rows: int = 0
) -> TableLayout:
    """From the first rows that are not blank. A spreadsheet's have no dialect."""
    names = _names(options)
    start = 0 if options.header is False else _header_row(rows, names)
    has_header = options.header if options.header is not None else _is_header(rows[start], rows[start + 1 :], names)
    if not has_header:
        start = least_title_rows
    sample = rows[start + has_header :]
    header = _trimmed(rows[start]) if has_header else []
    width = max(len(rows[start]) if has_header else _usual([len(row) for row in sample]), 1)
    is_sure = _has_name(header, names) or _heads_numbers(header, sample)
    like_data = has_header and not is_sure and 2 * sum(all(map(_is_name, row)) for row in sample) >= len(sample)
    columns = _column_names(header, width)
    return TableLayout(dialect or Dialect(NO_DELIMITER), start, has_header, columns, tuple(sample), like_data)


def is_blank(row: Cells) -> bool:
    return not "".join(row).strip()


def _names(options: ReadOptions) -> set[str]:
    """What the text column may be called."""
    return {*TEXT_NAMES, *(folded(name) for name in options.column_names if not name.isdigit())}


def _lacks_quotes(head: str, delimiter: str) -> bool:
    """Whether the rows fit the header only once each sentence that was cut at ", " is put together again."""
    header, *below = _rows(head, Dialect(delimiter)) or [[]]
    if len(header) < 2 or not all(cell.strip() and _is_name(cell) and cell[0] != " " for cell in header):
        return False
    widths = [1 + sum(not cell.startswith(" ") for cell in row[1:]) for row in below]
    return _usual(widths) == len(header) < _usual([len(row) for row in below])


def _rows(head: str, dialect: Dialect, *, strict: bool = False) -> list[Cells]:
    reader = csv.reader(io.StringIO(head, newline="\n"), strict=strict, **dialect.arguments())
    rows: list[Cells] = []
    try:
        rows.extend(islice((row for row in reader if not is_blank(row)), HEAD_ROWS))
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
    like_prose = delimiter in _IN_SENTENCES and head.count(delimiter + " ") > 0.8 * head.count(delimiter)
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

    def merit(choice: Dialect) -> tuple[float, bool, bool]:
        rows = _rows(head, choice, strict=True)
        return _regularity(rows), bool(rows), not any(map(_holds_whole_rows, rows))

    return max(choices, key=merit)


def _holds_whole_rows(row: Cells) -> bool:
    """Whether a cell goes on with lines that each look like a row of TSV. Its quotes are then part of the text."""
    later = [line.split("\t") for cell in row for line in cell.split("\n")[1:]]
    return bool(later) and all(len(cells) == len(row) > 1 and all(map(str.strip, cells)) for cells in later)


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
    if _has_name(row, names) or _heads_numbers(row, below) or _names_periods(row, below):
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


def _names_periods(row: Cells, below: Sequence[Cells]) -> bool:
    """As in ``Name, 2023, 2024``: years or dates above columns that hold none. pandas numbers its columns 0, 1, 2."""
    cells = [cell.strip() for cell in row]
    if len(cells) > 1 and cells == [str(number) for number in range(len(cells))]:
        return bool(below) and not all(map(_NUMERIC.fullmatch, below[0]))
    periods = [index for index, cell in enumerate(cells) if _PERIOD.fullmatch(cell)]
    under = [other[index].strip() for other in below for index in periods if index < len(other)]
    others = (cell for index, cell in enumerate(cells) if index not in periods)
    return any(under) and not any(map(_PERIOD.fullmatch, under)) and all(map(_is_name, others))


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
