"""Excel and OpenDocument workbooks as tables. The library holds one sheet at a time."""

import datetime
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import TEXT_NAMES, ColumnError, folded
from tokenizer_lib.corpus.formats.table import picked_cells
from tokenizer_lib.corpus.formats.table_layout import HEAD_ROWS, is_blank, layout_of_rows
from tokenizer_lib.corpus.formats.zipped_document import zipped_document
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.size_limits import TooLargeError, check_size
from tokenizer_lib.corpus.streams.file_types import container_of
from tokenizer_lib.settings import GB, MB

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_MOST_REMARKS = 10
_MOST_SHEET_BYTES = 1 * GB
_MOST_CELL_BYTES = 10 * MB
"""Excel itself allows 32,767 characters."""
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED_TEXT_USE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")

NumberedCells = tuple[int, list[str]]


def workbook_rows(file: IO[bytes], context: FileContext) -> Iterator[Row]:
    """Each sheet is a table of its own. A formula gives the value that was saved with it."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if container_of(file.read(4)) == "zip":
        _check_shared_texts(file, context)
    file.seek(0)
    with _damage_named(context.name):
        book = CalamineWorkbook.from_filelike(file)
    every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = [sheet.name for sheet in every if sheet.visible == SheetVisibleEnum.Visible]
    context.reading.skip("hidden sheet", len(every) - len(sheets))
    remarks = _sheets_of_remarks(book, sheets, context) if len(sheets) > 1 and not context.options.column else set()
    unclear: list[tuple[str, ColumnError]] = []
    found_text = found_table = False
    for sheet in sorted(sheets, key=remarks.__contains__):
        name = f"{context.name}, sheet {sheet}" if len(sheets) > 1 else context.name
        if found_table and sheet in remarks:
            context.reading.passed_over("sheet of remarks", f"{name} has only a few lines, and no table")
            continue
        try:
            for row in _table_rows(_rows(book, sheet, context), _within(context, name)):
                found_text, found_table = True, sheet not in remarks
                yield row
        except ColumnError as error:
            unclear.append((name, error))
            found_table |= error.has_words
    if unclear and not found_text:
        raise max((error for _, error in unclear), key=lambda error: (error.has_words, len(error.columns)))
    for name, _ in unclear:
        context.reading.passed_over("sheet without a text column", f"{name} has no clear text column")


def _check_shared_texts(file: IO[bytes], context: FileContext) -> None:
    """A text is saved once, but the library copies it into every cell that shows it. This estimates their size."""
    with zipped_document(file, context.name, "a workbook") as archive:
        sizes, rest = list[int](), b""
        for part in filter(re.compile(r"(?i)xl.sharedStrings\.xml").fullmatch, archive.namelist()):
            for chunk in archive.chunks(part):
                *texts, rest = _SHARED_TEXT_END.split(rest + chunk)
                sizes += map(len, texts)
                check_size(len(rest), _MOST_CELL_BYTES, "a cell")
        for part in filter(re.compile(r"xl.worksheets.[^/\\]*\.xml").fullmatch, archive.namelist()):
            uses = (int(index) for chunk in archive.chunks(part) for index in _SHARED_TEXT_USE.findall(chunk))
            size = sum(sizes[index] for index in uses if index < len(sizes))
            check_size(size, _MOST_SHEET_BYTES, "a sheet")


def _within(context: FileContext, name: str) -> FileContext:
    return replace(context, name=name, place=lambda number: f"{name}, row {number:,}")


def _sheets_of_remarks(book: "CalamineWorkbook", sheets: list[str], context: FileContext) -> set[str]:
    """Those with a few cells under each other, as "Read me" has, and no heading that another sheet's table has."""
    first_cells, headings = {}, set(TEXT_NAMES)
    for sheet in sheets:
        head = list(islice((row for _, row in _rows(book, sheet, context) if not is_blank(row)), HEAD_ROWS))
        if 0 < len(head) <= _MOST_REMARKS and all(len(row) - row.count("") == 1 for row in head):
            first_cells[sheet] = folded("".join(head[0]))
        elif head:
            headings.update(map(folded, layout_of_rows(_as_wide(head), context.options).columns))
    return {sheet for sheet, first in first_cells.items() if first not in headings}


def _table_rows(rows: Iterator[NumberedCells], context: FileContext) -> Iterator[Row]:
    head: list[NumberedCells] = []
    filled: list[list[str]] = []
    for number, row in rows:
        head.append((number, row))
        filled += [] if is_blank(row) else [row]
        if len(filled) == HEAD_ROWS:
            break
    if filled:
        layout = layout_of_rows(_as_wide(filled), context.options)
        width = len(layout.columns)
        fitted = ((number, (row + [""] * width)[:width]) for number, row in chain(head, rows))
        yield from picked_cells(
            (one for one in fitted if context.reading.aligned or not is_blank(one[1])), layout, context
        )


def _as_wide(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _rows(book: "CalamineWorkbook", name: str, context: FileContext) -> Iterator[NumberedCells]:
    """Each row from column A to its last filled cell."""
    with _damage_named(context.name):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for number, values in enumerate(sheet.iter_rows(), 1):
        filled = len(values) - values.count("")
        row = margin.copy() if filled else []
        for value in values if filled else ():
            row.append(_as_text(value))
            if not (filled := filled - (value != "")):
                break
        context.budget.spend(sum(map(len, row)))  # a text is saved once, however many cells show it
        yield number, row


def _as_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).replace("\r\n", "\n")


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        if "Cell limit" in str(error):
            raise TooLargeError(
                "a sheet over the limit of 100,000,000 cells, empty ones included",
                "Delete stray cells far from the table, or save it as CSV",
            ) from error
        raise UnreadableError(
            f"{name} is a workbook that is damaged, or locked with a password", "Open it and save it again, unlocked"
        ) from error
