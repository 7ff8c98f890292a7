"""CSV and TSV. Every cell is text: "NA" and "007" stay what they are."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.columns import text_column
from tokenizer_lib.corpus.formats.table_layout import NO_DELIMITER, TableLayout, find_layout, is_blank
from tokenizer_lib.corpus.formats.text import whole_lines
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.errors import Message, Setting
from tokenizer_lib.wording import counted

_HEAD_CHUNKS = 4
_LONGEST_CELL = 100_000_000
"""Past this a quote is taken to be unclosed, before it swallows the rest of a large file."""


def table_rows(chunks: Iterable[bytes], context: FileContext, usual_delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    texts = (chunk.decode(errors="surrogateescape") for chunk in whole_lines(chunks))
    head = "".join(islice(texts, _HEAD_CHUNKS))
    layout = find_layout(head, context.options, usual_delimiter)
    if layout is None or not layout.sample:
        if any(text.strip() for text in texts):
            raise UnreadableError(f"{context.name} has no table near its start", "Delete what stands above the header")
        context.reading.skip("empty file")
        return
    samples = {
        name: [row[index] for row in layout.sample if index < len(row)] for index, name in enumerate(layout.columns)
    }
    column = text_column(context.name, samples, context.options.column)
    context.found(column, layout.columns)
    if not layout.has_header and context.options.header is None:
        context.reading.note(
            Message(
                f"The first row of {context.name} was read as data. If it names the columns, use ",
                Setting("header", True),
                ".",
            )
        )
    index, width = layout.columns.index(column), len(layout.columns)
    lines = chain.from_iterable(io.StringIO(text, newline="\n") for text in chain([head], texts))
    rows = _parsed(lines, layout, context)
    context.reading.skip("row above the header", len(list(islice(rows, layout.title_rows))))
    if layout.has_header:
        next(rows, None)
    said_short = False
    for line, row in rows:
        if len(row) != width:
            shape = (
                f"{context.place(line)} has {counted(len(row), 'cell')} where the table has {counted(width, 'column')}"
            )
            if len(row) <= index or not is_blank(row[width:]):
                context.reading.bad("broken row", shape, "Put quotes around cells that hold separators or line breaks")
                continue
            if len(row) < width and not said_short:
                context.reading.note(f"{shape}. Such rows were read as far as they go.")
                said_short = True
        yield line, (row[index],)


def _parsed(source: Iterator[str], layout: TableLayout, context: FileContext) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its first line. A stray quote costs only the line that it is on."""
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
                if (row and row[0].strip()) or not is_blank(row):
                    yield line, row
                else:
                    context.reading.skip("empty row")
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            literal = taken[0].removesuffix("\n").split(delimiter)
        if delimiter in ("\t", NO_DELIMITER) and len(literal) == width:  # such files are often written without quoting
            yield line, literal
        else:
            problem = f"{context.place(line)} has a quote that is never closed, or one inside a quoted cell"
            context.reading.bad("broken row", problem, 'Close the quote, write a quote inside a cell as ""')
        again.extendleft(reversed(taken[1:]))
        taken.clear()
        line += 1
