"""Text files in which only some lines are the text: FASTA sequences, subtitles, and the cells of a notebook."""

import html
import re
from collections.abc import Iterable, Iterator

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.json_records import document_records
from tokenizer_lib.corpus.formats.text import paragraphs, whole_lines
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.errors import Message, Setting

_TIMES = re.compile(r"^ *(?:\d+:)?\d+:\d+[,.]\d+ *--> *\d.*\n?", re.MULTILINE)
_NEXT_NUMBER = re.compile(r"(?:^|\n)\d+ *\n\Z")
_STYLES = re.compile(r"</?(?:[biu]|font|[cv]|lang|ruby|rt)(?:[ .][^<>]*)?>|<\d[\d:.]*>|\{\\[^{}]*\}", re.IGNORECASE)
_AS_PLAIN_TEXT = Message("To read its lines as they stand, use ", Setting("format", "text"))


def is_fasta_start(head: bytes) -> bool:
    """For a file whose name says nothing. A quoted e-mail also starts with ">", but has spaces in its other lines."""
    return re.match(rb">[^\n]*\n[A-Za-z*-]{20,}\n", head) is not None


def is_subtitles_start(head: bytes) -> bool:
    return re.match(rb"WEBVTT\b|\s*\d+ *\n\d+:\d+:\d+,\d+ --> ", head) is not None


def fasta_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """Each sequence, without its header and in one line."""
    start = 0
    pieces: list[str] = []
    lines = (line for chunk in whole_lines(chunks) for line in chunk.decode(errors="surrogateescape").split("\n")[:-1])
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(">"):
            if start:
                yield start, ("".join(pieces),)
            start, pieces = number, []
        elif line and not line.startswith(";"):
            if not start:
                raise UnreadableError(
                    f"{context.place(number)} is not a FASTA header, which starts with >", _AS_PLAIN_TEXT
                )
            pieces += line.split()
    if start:
        yield start, ("".join(pieces),)


def subtitle_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """What each cue of SubRip or WebVTT says, without its number, its times and its styles."""
    cues = 0
    for block in paragraphs(chunks):
        before, *said = _TIMES.split(block.decode(errors="surrogateescape"))
        if not said and cues and not before.startswith(("NOTE", "STYLE", "REGION")):
            said = [before]  # a cue that has a blank line inside it
        for place, text in enumerate(said, 1):
            cues += 1
            # Where the blank line between two cues is missing, the next one's number ends this text.
            spoken = text if place == len(said) else _NEXT_NUMBER.sub("", text)
            yield cues, (html.unescape(_STYLES.sub("", spoken)).strip(),)
    if not cues:
        raise UnreadableError(f"{context.name} has no subtitles with times", _AS_PLAIN_TEXT)


def notebook_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """The source of each code or Markdown cell. Outputs are left out."""
    is_notebook = False
    for line, record in document_records(chunks, context):
        # Of a large file, each cell comes as a record of its own.
        cells = record.get("cells") if isinstance(record, dict) else None
        is_notebook |= cells is not None
        for cell in cells if isinstance(cells, list) else [cells]:
            if isinstance(cell, dict) and cell.get("cell_type") in ("code", "markdown"):
                source = cell.get("source")
                yield line, ("".join(map(str, source)) if isinstance(source, list) else source,)
            elif cell is not None:
                context.reading.skip("raw cell")
    if not is_notebook and not context.reading.problems:
        raise UnreadableError(f"{context.name} is not a notebook of version 4", "Open it in Jupyter and save it again")
