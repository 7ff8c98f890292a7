"""Text files in which only some lines are the text: FASTA sequences, treebanks, and the cells of a notebook."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tokenizer_lib.corpus.formats.cells import FileContext, Row
from tokenizer_lib.corpus.formats.json_records import document_records
from tokenizer_lib.corpus.formats.text import text_lines
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, LONGEST_WORD, check_size
from tokenizer_lib.errors import Message, Setting

AS_PLAIN_TEXT = Message("To read its lines as they stand, use ", Setting("format", "text"))

_MOST_LETTERS = LONGEST_WORD * 9 // 10
_SENTENCE_TEXT = re.compile(r"#\s*text\s*=\s*(.*)")
_WORD_ID = re.compile(r"(\d{1,9})(?:-(\d{1,9})|(\.\d+))?")


def is_fasta_start(head: bytes) -> bool:
    """For a file whose name says nothing. A quoted e-mail also starts with ">", but has spaces in its other lines."""
    return re.match(rb">[^\n]*\n[A-Za-z*-]{20,}\n", head) is not None


def is_conllu_start(head: bytes) -> bool:
    return re.match(rb"(?:#[^\n]*\n)++1(?:-\d+)?(?:\t[^\t\n]+){9}\n", head) is not None


def fasta_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """Each sequence, without its header and in one line. A chromosome is cut, because it is one word."""
    start = 0
    letters = bytearray()
    for number, line in enumerate(map(str.strip, text_lines(chunks)), 1):
        if line.startswith(">"):
            if start:
                yield start, (letters.decode(errors="surrogateescape"),)
            start, letters = number, bytearray()
        elif line and not line.startswith(";"):
            if not start:
                raise UnreadableError(
                    f"{context.place(number)} is not a FASTA header, which starts with >", AS_PLAIN_TEXT
                )
            letters += "".join(line.split()).encode(errors="surrogateescape")
            while len(letters) > _MOST_LETTERS:
                context.reading.note(f"A long sequence was cut every {_MOST_LETTERS:,} letters.")
                yield start, (letters[:_MOST_LETTERS].decode(errors="surrogateescape"),)
                del letters[:_MOST_LETTERS]
    if start:
        yield start, (letters.decode(errors="surrogateescape"),)


def conllu_rows(chunks: Iterable[bytes], context: FileContext) -> Iterator[Row]:
    """Each sentence's ``# text``. Where it has none, its words are joined as their ``SpaceAfter`` says."""
    text, words, covered = "", "", 0
    for number, line in enumerate(chain(text_lines(chunks), [""]), 1):
        # A comment after words starts the next sentence too, where the blank line is missing.
        if not line.strip() or (words and line.startswith("#")):
            if text or words:
                yield number - 1, ((text or words).strip(),)
            text, words, covered = "", "", 0
        if given := _SENTENCE_TEXT.match(line):
            text = given[1]
        elif line.strip() and not line.startswith("#"):
            fields = line.split("\t") if "\t" in line else line.split()
            if len(fields) < 2 or not (word_id := _WORD_ID.fullmatch(fields[0].strip())):
                context.reading.bad("broken row", f"{context.place(number)} is not a word of CoNLL-U, with its number")
            elif int(word_id[1]) > covered and not word_id[3]:  # 1-2 stands for two words, and 1.1 for none
                covered = int(word_id[2] or 0)
                words += fields[1] + ("" if "SpaceAfter=No" in fields[-1] else " ")
                check_size(len(words), LONGEST_RECORD, "a sentence")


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
