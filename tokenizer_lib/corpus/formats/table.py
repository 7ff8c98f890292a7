"""CSV and TSV. Every cell is text: "NA" and "007" stay what they are."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import text_columns
from tokenizer_lib.corpus.formats.table_layout import NO_DELIMITER, TableLayout, find_layout, is_blank
from tokenizer_lib.corpus.formats.text import whole_lines
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, TooLargeError
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.wording import byte_size, counted

_ADD_QUOTES = "Put quotes around cells that hold separators or line breaks"
_HEAD_CHUNKS = 4
_LONGEST_ID = 20


def table_rows(chunks: Iterable[bytes], context: FileContext, usual_delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_RECORD)
    texts = (chunk.decode(errors="surrogateescape") for chunk in whole_lines(chunks))
    head = "".join(islice(texts, _HEAD_CHUNKS))
    layout = find_layout(head, context.options, usual_delimiter)
    if layout is None or not layout.sample:
        if any(text.strip() for text in texts):
            raise UnreadableError(f"{context.name} has no table near its start", "Delete what stands above the header")
        context.reading.skip("empty file")
        return
    lines = chain.from_iterable(io.StringIO(text, newline="\n") for text in chain([head], texts))
    yield from picked_cells(_parsed(lines, layout, context), layout, context)


def picked_cells(rows: Iterator[tuple[int, list[str]]], layout: TableLayout, context: FileContext) -> Iterator[Row]:
    """The text cells of the rows below the header. ``rows`` start at the top, and only aligned ones may be blank."""
    samples = {
        name: [row[index] for row in layout.sample if index < len(row)] for index, name in enumerate(layout.columns)
    }
    columns = text_columns(context.name, samples, context.options.column)
    context.found(", ".join(columns), layout.columns)
    _note_guessed_header(layout, context)
    indexes, width = [layout.columns.index(column) for column in columns], len(layout.columns)
    last, delimiter = max(indexes), layout.dialect.delimiter
    filled = (row for _, row in rows if not is_blank(row))
    context.reading.skip("row above the header", len(list(islice(filled, layout.title_rows))))
    if layout.has_header:
        next(filled, None)
    said_short = False
    may_be_cut = [index for index in layout.tight_columns if index <= last + 1]
    for line, row in rows:
        if (len(row) > width or layout.ragged) and any(
            cell[:1] == " " and cell.strip() for index in may_be_cut for cell in row[index : index + 1]
        ):
            problem = f"{context.place(line)} seems to have a {delimiter!r} inside a cell that has no quotes"
            context.reading.bad("broken row", problem, _ADD_QUOTES)
            continue
        if len(row) != width:
            shape = (
                f"{context.place(line)} has {counted(len(row), 'cell')} where the table has {counted(width, 'column')}"
            )
            if len(row) <= last or not is_blank(row[width:]):
                context.reading.bad("broken row", shape, _ADD_QUOTES)
                continue
            if len(row) < width and not said_short:
                context.reading.note(f"{shape}. Such rows were read as far as they go.")
                said_short = True
        yield line, (row[last],) if len(indexes) == 1 else [row[index] for index in indexes]


def _note_guessed_header(layout: TableLayout, context: FileContext) -> None:
    if context.options.header is not None:
        return
    if not layout.has_header:
        guess = Message("was read as data. If it names the columns, use ", Setting("header", True))
    elif layout.header_is_like_data:
        guess = Message("was taken as the header. If it is data, use ", Setting("header", False))
    else:
        return
    context.reading.note(Message(f"The first row of {context.name} ", guess, "."))


def _parsed(source: Iterator[str], layout: TableLayout, context: FileContext) -> Iterator[tuple[int, list[str]]]:
    """The rows, each with its first line. A stray quote costs only the line that it is on."""
    taken: list[str] = []
    again: deque[str] = deque()

    def lines() -> Iterator[str]:
        while text := again.popleft() if again else next(source, ""):
            taken.append(text)
            yield text

    delimiter, width = layout.dialect.delimiter, len(layout.columns)
    line = 1
    while True:
        try:
            for row in csv.reader(lines(), strict=True, **layout.dialect.arguments()):
                if len(taken) > 1 and _has_swallowed_rows(taken, row, delimiter):
                    raise csv.Error
                if (row and row[0].strip()) or not is_blank(row):
                    yield line, row
                elif context.reading.aligned and max(len(row), 1) >= width:  # in one column, that is an empty line
                    yield line, [""] * width
                else:
                    context.reading.skip("empty row")
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise TooLargeError(
                    f"a cell over the limit of {byte_size(LONGEST_RECORD)} at line {line:,}",
                    "Close its quote, or cut it into smaller ones",
                ) from error
            literal = taken[0].removesuffix("\n").split(delimiter)
        # TSV and single columns are often written without quoting.
        if len(literal) == width and (delimiter in ("\t", NO_DELIMITER) or all(map(_has_only_inner_quotes, literal))):
            yield line, literal
        else:
            problem = f"{context.place(line)} has a quote that is never closed, or one inside a quoted cell"
            context.reading.bad("broken row", problem, 'Close the quote, write a quote inside a cell as ""')
        again.extendleft(reversed(taken[1:]))
        taken.clear()
        line += 1


def _has_swallowed_rows(lines: list[str], row: list[str], delimiter: str) -> bool:
    """Two stray quotes make one cell of the rows between them. It shows where that cell goes on with the next id."""
    return row[0].isdecimal() and len(row[0]) < _LONGEST_ID and lines[1].startswith(f"{int(row[0]) + 1}{delimiter}")


def _has_only_inner_quotes(cell: str) -> bool:
    """Such as ``"Best buy" they call it``, which no writer would have saved as a quoted cell."""
    return not cell.startswith('"') or (cell.count('"') % 2 == 0 and not cell.rstrip().endswith('"'))
