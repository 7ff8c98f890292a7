"""Which format a file is in, and the reader for it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from tokenizer_lib.corpus.blocks import END
from tokenizer_lib.corpus.formats.cells import FileContext, cell_blocks
from tokenizer_lib.corpus.formats.chat_documents import no_conversations
from tokenizer_lib.corpus.formats.columns import folded
from tokenizer_lib.corpus.formats.epub import epub_rows
from tokenizer_lib.corpus.formats.json_records import document_records, is_json_start, json_layout, line_records
from tokenizer_lib.corpus.formats.marked_text import (
    conllu_rows,
    fasta_rows,
    is_conllu_start,
    is_fasta_start,
    notebook_rows,
)
from tokenizer_lib.corpus.formats.parquet import parquet_rows
from tokenizer_lib.corpus.formats.pdf import pdf_pages
from tokenizer_lib.corpus.formats.records import TextField, record_rows
from tokenizer_lib.corpus.formats.subtitles import is_subtitles_start, subtitle_rows
from tokenizer_lib.corpus.formats.table import table_rows
from tokenizer_lib.corpus.formats.text import text_blocks, text_unit, whole_lines
from tokenizer_lib.corpus.formats.tmx import is_tmx_start, tmx_rows
from tokenizer_lib.corpus.formats.web_pages import html_rows, is_html_start, web_archive_rows
from tokenizer_lib.corpus.formats.word import word_paragraphs
from tokenizer_lib.corpus.formats.workbook import workbook_rows
from tokenizer_lib.corpus.options import NO_SEPARATOR, ReadOptions
from tokenizer_lib.corpus.reading import NotTextError, Reading, UnreadableError
from tokenizer_lib.corpus.size_limits import NESTED_TOO_DEEPLY, TooLargeError
from tokenizer_lib.corpus.streams.decoding import Decoder
from tokenizer_lib.corpus.streams.file_types import (
    EPUB,
    EXCEL,
    OLDER_OFFICE,
    PDF,
    SPREADSHEET,
    WORD,
    container_of,
    document_kind,
    refuse_other_kinds,
    refuse_unless_workbook,
)
from tokenizer_lib.corpus.streams.repositories import CODE_EXTENSIONS, MANIFESTS, PAGE_EXTENSIONS, READ_AS_CODE
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.errors import Message, Setting

LABELS = {
    "text": "text",
    "code": "source code",
    "csv": "CSV",
    "tsv": "TSV",
    "json": "JSON",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "notebook": "Jupyter notebook",
    "fasta": "FASTA",
    "subtitles": "subtitles",
    "html": "HTML",
    "mhtml": "MHTML",
    "tmx": "TMX",
    "conllu": "CoNLL-U",
}
# Each one's reader, and what it calls a document.
_MARKED = {
    "notebook": (notebook_rows, "cell"),
    "fasta": (fasta_rows, "sequence"),
    "subtitles": (subtitle_rows, "cue"),
    "html": (html_rows, "paragraph"),
    "mhtml": (web_archive_rows, "paragraph"),
    "tmx": (tmx_rows, "segment"),
    "conllu": (conllu_rows, "sentence"),
}
_DOCUMENTS = {
    WORD: (word_paragraphs, "paragraph"),
    EXCEL: (workbook_rows, "cell"),
    SPREADSHEET: (workbook_rows, "cell"),
    EPUB: (epub_rows, "paragraph"),
    PDF: (pdf_pages, "page"),
}
_BY_START = {
    "jsonl": is_json_start,
    "fasta": is_fasta_start,
    "subtitles": is_subtitles_start,
    "tmx": is_tmx_start,
    "html": is_html_start,
    "conllu": is_conllu_start,
}
_XML_AS_CODE = "XML is read as source code, with its tags. For its text alone, save that as plain text or CSV."

# train.pl is more likely Polish than Perl.
_LANGUAGE_FILE = re.compile(r"(.*[._-])?(train|dev|valid|test|corpus|[a-z]{2}-[a-z]{2})\d*\.(cs|el|ml|mk|pl|sh)")
_BY_EXTENSION = {
    **dict.fromkeys(CODE_EXTENSIONS, "code"),
    **dict.fromkeys(("txt", "text", "md", "rst", "log"), "text"),
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **{"csv": "csv", "psv": "csv", "tsv": "tsv", "tab": "tsv", "json": "json"},
    **dict.fromkeys(("fasta", "fa", "fna", "faa", "ffn", "frn"), "fasta"),
    **{"ipynb": "notebook", "srt": "subtitles", "vtt": "subtitles", "tmx": "tmx", "conllu": "conllu"},
    **dict.fromkeys(PAGE_EXTENSIONS, "html"),
    **dict.fromkeys(("mht", "mhtml"), "mhtml"),
}
_CODE_NAMES = ("makefile", "dockerfile", "cmakelists.txt", "gemfile", "rakefile", *MANIFESTS)


@dataclass
class FileReader:
    """Reads files that have no wrapper left."""

    options: ReadOptions
    reading: Reading
    budget: Budget
    field: TextField | None = None
    """The text field of JSON Lines, where an earlier part of the file has settled it."""
    lines_before: Callable[[], int] | None = None
    """Set for a stream that starts inside its file."""
    unit: str | None = None
    """The unit of plain text, where the start of the file has settled it."""

    def __call__(self, stream: Stream) -> Iterator[bytes]:
        try:
            yield from self._file_blocks(stream)
        except TooLargeError as error:
            raise UnreadableError(f"{stream.name} has {error.part}", error.fix) from error
        except RecursionError:
            raise UnreadableError(f"{stream.name} {NESTED_TOO_DEEPLY}") from None

    def _file_blocks(self, stream: Stream) -> Iterator[bytes]:
        reading, options = self.reading, self.options
        reading.files += 1
        if not stream.peek():
            reading.skip("empty file")
        elif self.lines_before is not None:
            yield from self._decoded_blocks(stream)
        elif not (document := stream.document_kind or document_kind(stream.peek())) and not is_parquet(stream, options):
            refuse_other_kinds(stream.name, stream.peek())
            yield from self._decoded_blocks(stream)
        elif reading.survey:
            yield stream.peek()
        elif document:
            yield from self._document_blocks(stream, document)
        else:
            reading.formats[LABELS["parquet"]] += 1
            context = FileContext(stream.name, options, reading, lambda number: f"{stream.name}, row {number:,}")
            yield from cell_blocks(parquet_rows(stream, context, self.budget), context)

    def _document_blocks(self, stream: Stream, kind: str) -> Iterator[bytes]:
        if self.options.chat:
            raise no_conversations(stream.name)
        if kind not in (WORD, EXCEL) and (self.options.format == "code" or stream.in_repository):
            fix = Message("Give it by itself, without ", Setting("format"))
            raise NotTextError(f"{stream.name} is a document, not source code", fix)
        context = FileContext(stream.name, self.options, self.reading, lambda number: stream.name, self.budget)
        with stream.seekable() as file:
            file.seek(0)
            if kind == OLDER_OFFICE:
                refuse_unless_workbook(stream.name, file)
                kind = EXCEL
            read, cell_name = _DOCUMENTS[kind]
            rows = read(file, context)
            self.reading.formats[kind] += 1
            yield from cell_blocks(rows, context, cell_name=cell_name)

    def _decoded_blocks(self, stream: Stream) -> Iterator[bytes]:
        reading, options = self.reading, self.options
        decoder = Decoder(stream, options.encoding, reading, self.lines_before or (lambda: 0))
        # A stray CR within an aligned line must not shift the lines after it.
        chunks = decoder.chunks(lone_cr_ends_line=not reading.aligned)
        first = next(chunks, b"")
        head = first.replace(b"\r", b"\n")
        kind = options.format if self.lines_before and options.format else format_of(stream, head, options)
        if reading.survey and kind != "text":
            yield head
            return
        if options.column and not options.format and kind in ("text", "code"):
            reading.note(f"{stream.name} has no columns, and was read as plain text.")
        if reading.aligned and kind in ("text", "code"):
            yield from (lines.replace(b"\n", END) for lines in whole_lines(chain([first], chunks)))
            return
        if reading.aligned:
            chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
        if kind == "code" and not options.format:
            if stream.in_repository:
                reading.note(READ_AS_CODE)
            elif stream.extension == "xml" or head.startswith(b"<?xml"):
                reading.note(_XML_AS_CODE)
        reading.formats[LABELS[kind]] += 1
        yield from self._blocks(kind, head, chunks, FileContext(stream.name, options, reading, decoder.place))

    def _blocks(self, kind: str, head: bytes, rest: Iterator[bytes], context: FileContext) -> Iterator[bytes]:
        chunks: Iterator[bytes] = chain([head], rest)
        if self.options.chat and kind not in ("json", "jsonl"):
            raise no_conversations(context.name)
        if kind in ("csv", "tsv"):
            return cell_blocks(table_rows(chunks, context, "," if kind == "csv" else "\t"), context)
        if kind in ("json", "jsonl"):
            records = line_records(chunks, context) if kind == "jsonl" else document_records(chunks, context)
            return cell_blocks(record_rows(records, context, self.field, by_line=kind == "jsonl"), context)
        if kind in _MARKED:
            read, cell_name = _MARKED[kind]
            return cell_blocks(read(chunks, context), context, cell_name=cell_name)
        if self.reading.rows_left is not None:
            chunks = _first_lines(chunks, self.reading)
        if kind == "code":
            options = replace(self.options, unit=self.options.unit or "file", separator=NO_SEPARATOR)
            return text_blocks(chunks, str(options.unit), options, self.reading)
        return text_blocks(chunks, self.unit or text_unit(head, self.options), self.options, self.reading)


def is_parquet(stream: Stream, options: ReadOptions) -> bool:
    return (
        container_of(stream.peek()) == "Parquet" or (options.format or _BY_EXTENSION.get(stream.extension)) == "parquet"
    )


def format_of(stream: Stream, head: bytes, options: ReadOptions) -> str:
    """The format asked for, or the name's. The content decides between JSON's two, and where the name says nothing."""
    kind = options.format or ("code" if stream.file_name in _CODE_NAMES else _BY_EXTENSION.get(stream.extension))
    if stream.in_repository and not (options.format or options.column or options.chat):
        return "code"
    if not options.format and kind == "fasta" and not head.lstrip().startswith((b">", b";")):
        kind = None  # train.fa is Persian
    if not options.format and kind == "code" and _LANGUAGE_FILE.fullmatch(stream.file_name) and _is_prose(head):
        return "text"
    if not options.format and stream.extension == "xml" and is_tmx_start(head):
        return "tmx"
    wants_table = bool(options.chat or options.column or options.delimiter or options.unit == "cell")
    if kind is None or (kind == "text" and wants_table and not options.format):
        kind = _by_content(head, options)
    if kind not in ("text", "code") and head.lstrip().startswith(b"```"):
        raise UnreadableError(f"{stream.name}, line 1 is a Markdown code fence", "Delete the lines with ```")
    if kind in ("json", "jsonl"):
        return json_layout(head) or kind
    return kind


def _by_content(head: bytes, options: ReadOptions) -> str:
    if kind := next((kind for kind, starts in _BY_START.items() if starts(head)), None):
        return kind
    # A heading in quotes may hold a line break.
    row = re.match(rb'(?:(?<![^,;|\t])"[^"]{0,500}"(?=[,;|\t\r\n])|[^"\n]+|")*', head.lstrip())
    first_line = row[0].decode(errors="replace") if row else ""
    cells = [folded(cell.strip('" ')) for cell in re.split(r"[,;|\t]", first_line)]
    numbered = any(map(str.isdigit, options.column_names)) and len(cells) > 1
    if options.delimiter or numbered or any(folded(name) in cells for name in options.column_names):
        return "tsv" if "\t" in first_line else "csv"
    return "code" if head.startswith((b"#!", b"<?xml")) else "text"


def _is_prose(head: bytes) -> bool:
    lines = head[:8192].splitlines()
    return not head.startswith(b"#!") and not any(
        line.startswith((b"  ", b"\t", b"#", b"//")) or line.endswith((b"{", b");")) for line in lines
    )


def _first_lines(chunks: Iterator[bytes], reading: Reading) -> Iterator[bytes]:
    for chunk in whole_lines(chunks):
        wanted = reading.rows_left or 0
        *lines, rest = chunk.split(b"\n", wanted)
        reading.rows_left = wanted - len(lines)
        yield chunk[: len(chunk) - len(rest)]
        if not reading.rows_left:
            return
