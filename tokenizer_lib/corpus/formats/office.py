"""Excel workbooks as tables, and Word files as paragraphs. Both are zip archives, whose size the caller has checked."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import ColumnError
from tokenizer_lib.corpus.formats.table import picked_cells
from tokenizer_lib.corpus.formats.table_layout import HEAD_ROWS, is_blank, layout_of_rows
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.streams.stream import Budget
from tokenizer_lib.errors import WorkbenchError

# A text box is saved twice, the second time for programs that cannot draw it.
_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name() = 'Fallback'])]"
_RUNS_THAT_STAND = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"


def workbook_rows(file: IO[bytes], context: FileContext, budget: Budget) -> Iterator[Row]:
    """Each sheet is a table of its own. A formula gives the value that was saved with it."""
    import openpyxl

    with _damage_named(context.name, "an Excel workbook"):
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no text
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            context.reading.skip("hidden sheet", len(book.worksheets) - len(sheets))
            unclear: list[tuple[str, ColumnError]] = []
            found_text = False
            for sheet in sheets:
                name = f"{context.name}, sheet {sheet.title}" if len(sheets) > 1 else context.name
                try:
                    for row in _sheet_rows(sheet, _within(context, name), budget):
                        found_text = True
                        yield row
                except ColumnError as error:
                    unclear.append((name, error))
    if unclear and not found_text:
        raise unclear[0][1]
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


def _sheet_rows(sheet: Any, context: FileContext, budget: Budget) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs save a wrong size, and the rows past it would be left out
    rows = _filled_rows(sheet, budget)
    head = list(islice(rows, HEAD_ROWS))
    width = max((len(row) for _, row in head), default=0)

    def padded(row: list[str]) -> list[str]:
        return row + [""] * (width - len(row))

    if head:
        layout = layout_of_rows([padded(row) for _, row in head], context.options)
        yield from picked_cells(((number, padded(row)[:width]) for number, row in chain(head, rows)), layout, context)


def _filled_rows(sheet: Any, budget: Budget) -> Iterator[tuple[int, list[str]]]:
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
