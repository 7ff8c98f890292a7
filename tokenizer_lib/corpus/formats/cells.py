"""From the cells of a text column to documents, the same for tables, JSON and Parquet."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tokenizer_lib.corpus.blocks import BAD_CHARACTER, CHUNK_BYTES, at_least, in_blocks
from tokenizer_lib.corpus.formats.text import paragraphs, with_line_ends
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.reading import Reading
from tokenizer_lib.corpus.size_limits import LONGEST_TEXT, held_whole
from tokenizer_lib.corpus.streams.stream import Budget

Row = tuple[int, Sequence[object]]
"""A row's line or number, and the values that it has in the text column: a nested field can have several, or none."""


@dataclass(frozen=True)
class FileContext:
    """One file that is being read."""

    name: str
    options: ReadOptions
    reading: Reading
    place: Callable[[int], str]
    """Such as "notes.csv, line 7"."""
    budget: Budget = field(default_factory=Budget)

    def found(self, column: str, columns: Iterable[str]) -> None:
        if column:
            self.reading.text_columns[column] += 1
        self.reading.columns = self.reading.columns or tuple(filter(None, columns))


def cell_blocks(rows: Iterable[Row], context: FileContext, *, cell_name: str = "cell") -> Iterator[bytes]:
    """``cell_name`` is what the format's own unit is called, such as "sequence"."""
    unit = context.options.unit or "cell"
    context.reading.units["conversation" if context.options.chat else cell_name if unit == "cell" else unit] += 1
    cells = _cells(rows, context)
    if unit == "file":
        return in_blocks(filter(None, [held_whole((cell + b"\n" for cell in cells), LONGEST_TEXT, "a document")[:-1]]))
    if unit == "cell":
        return in_blocks(cells)
    texts = (re.sub(rb"\r\n?", b"\n", cell) for cell in cells)
    if context.options.keep_line_ends:
        return at_least(CHUNK_BYTES, (block for text in texts for block in with_line_ends([text], unit)))
    if unit == "paragraph":
        return in_blocks(paragraph for text in texts for paragraph in paragraphs([text]))
    return in_blocks(line for text in texts for line in text.split(b"\n") if line.strip(b" \t"))


def _cells(rows: Iterable[Row], context: FileContext) -> Iterator[bytes]:
    reading = context.reading
    for number, values in rows:
        if reading.aligned:
            values = ["" if value is None else value for value in values] or [""]
        if not values:
            reading.skip("row without text")
        for value in values:
            if isinstance(value, str):
                try:
                    cell = value.encode()
                except UnicodeEncodeError as error:
                    _skip_unsound(value[error.start], number, context)
                    continue
                if cell.strip() or reading.aligned:
                    yield cell
                else:
                    reading.skip("empty cell")
            elif value is None:
                reading.skip("empty cell")
            else:
                reading.bad("broken row", f"{context.place(number)} has {repr(value)[:60]} where text should be")
        if reading.rows_left is not None:
            reading.rows_left -= 1
            if not reading.rows_left:
                return


def _skip_unsound(character: str, number: int, context: FileContext) -> None:
    if character == BAD_CHARACTER and context.reading.skip_bad:
        context.reading.skip("cell with bad bytes")  # the decoder has said where
    else:
        problem = f"{context.place(number)} has half of a character (\\u{ord(character):04x})"
        context.reading.bad("cell with bad bytes", problem)
