"""Excel workbooks as tables, and Word files as paragraphs. Both are zip archives, whose size the caller has checked."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import TEXT_NAMES, ColumnError, folded
from tokenizer_lib.corpus.formats.table import picked_cells
from tokenizer_lib.corpus.formats.table_layout import HEAD_ROWS, is_blank, layout_of_rows
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.streams.stream import Budget
from tokenizer_lib.errors import WorkbenchError

# A text box is saved twice, the second time for programs that cannot draw it.
_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name() = 'Fallback'])]"
_RUNS_THAT_STAND = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"
_MOST_REMARKS = 10


def workbook_rows(file: IO[bytes], context: FileContext, budget: Budget) -> Iterator[Row]:
    """Each sheet is a table of its own. A formula gives the value that was saved with it."""
    import openpyxl

    with _damage_named(context.name, "an Excel workbook"):
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no text
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            context.reading.skip("hidden sheet", len(book.worksheets) - len(sheets))
            remarks = [sheet for sheet in sheets if not context.options.column and _holds_remarks(sheet, budget)]
            unclear: list[tuple[str, ColumnError]] = []
            found_text = found_table = False
            for sheet in sorted(sheets, key=remarks.__contains__):
                name = f"{context.name}, sheet {sheet.title}" if len(sheets) > 1 else context.name
                if found_table and sheet in remarks:
                    context.reading.passed_over("sheet of remarks", f"{name} has only a few lines, and no table")
                    continue
                try:
                    for row in _sheet_rows(sheet, _within(context, name), budget):
                        found_text, found_table = True, sheet not in remarks
                        yield row
                except ColumnError as error:
                    unclear.append((name, error))
                    found_table |= error.has_words
    if unclear and not found_text:
        raise max((error for _, error in unclear), key=lambda error: error.has_words)
    for name, _ in unclear:
        context.reading.passed_over("sheet without a text column", f"{name} has no clear text column")


def word_paragraphs(file: IO[bytes], context: FileContext) -> Iterator[Row]:
    """Those of the body, with its tables and text boxes, as it reads once tracked changes are accepted."""
    import docx

    with _damage_named(context.name, "a Word file"):
        for number, paragraph in enumerate(docx.Document(file).element.body.xpath(_PARAGRAPHS), 1):
            runs = (run for run in paragraph.xpath(_RUNS_THAT_STAND) if run.xpath("ancestor::w:p[1]")[0] is paragraph)
            if (text := "".join(run.text for run in runs)).strip():
                yield number, (text,)


def _within(context: FileContext, name: str) -> FileContext:
    return replace(context, name=name, place=lambda number: f"{name}, row {number:,}")


def _holds_remarks(sheet: Any, budget: Budget) -> bool:
    """A few cells under each other, such as a sheet called "Read me" has."""
    rows = [list(filter(None, row)) for _, row in islice(_filled_rows(sheet, budget), _MOST_REMARKS + 1)]
    return 0 < len(rows) <= _MOST_REMARKS and max(map(len, rows)) == 1 and folded(rows[0][0]) not in TEXT_NAMES


def _sheet_rows(sheet: Any, context: FileContext, budget: Budget) -> Iterator[Row]:
    rows = _filled_rows(sheet, budget)
    head = list(islice(rows, HEAD_ROWS))
    width = max((len(row) for _, row in head), default=0)

    def padded(row: list[str]) -> list[str]:
        return row + [""] * (width - len(row))

    if head:
        layout = layout_of_rows([padded(row) for _, row in head], context.options)
        yield from picked_cells(((number, padded(row)[:width]) for number, row in chain(head, rows)), layout, context)


def _filled_rows(sheet: Any, budget: Budget) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs save a wrong size, and the rows past it would be left out
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = list(map(_as_text, values))
        budget.spend(sum(map(len, row)))  # a text is saved once, however many cells show it
        if not is_blank(row):
            yield number, row


def _as_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else unescape(str(value)).replace("\r\n", "\n")


@contextmanager
def _damage_named(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (WorkbenchError, UnreadableError, MemoryError):
        raise
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        raise UnreadableError(f"{name} is {kind} that is damaged", "Open it and save it again") from error
