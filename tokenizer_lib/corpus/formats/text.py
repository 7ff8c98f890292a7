"""Plain text as lines, paragraphs or one whole document. It stays bytes throughout."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from tokenizer_lib.corpus.blocks import BAD, END, bounds, documents_in, in_blocks, joined
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.reading import LEAST_CODE_SHARE, Reading
from tokenizer_lib.errors import CorpusError

_HEAD_BYTES = 1 << 16
_BLANK_LINES = re.compile(rb"\n(?:[ \t]*+\n)+")
_IS_BLANK = np.isin(np.arange(256), list(b" \t"))
_ENDS_CODE = np.isin(np.arange(256), list(b"{};"))


def text_unit(head: bytes, options: ReadOptions) -> str:
    """What one document is, in a text file that starts with ``head``.

    A newline and the indentation after it are often one token, so line ends are of little use if code is cut at each.
    """
    if options.unit:
        return options.unit
    if options.keep_line_ends:
        head = head[:_HEAD_BYTES]
        indented = head.count(b"\n  ") + head.count(b"\n\t")
        if b"\n\n" in head and indented >= LEAST_CODE_SHARE * head.count(b"\n"):
            return "paragraph"
    return "line"


def text_blocks(chunks: Iterable[bytes], unit: str, reading: Reading, *, keep_line_ends: bool) -> Iterator[bytes]:
    """``chunks`` are UTF-8 whose line ends are all "\\n"."""
    if unit == "cell":
        raise CorpusError("Plain text has no cells. Choose line, paragraph or file as the unit, or give the format.")
    reading.units[unit] += 1
    if unit == "file":
        blocks = _whole_file(chunks, reading)
    elif keep_line_ends:
        blocks = in_blocks(with_line_ends(chunks, unit))
    elif unit == "paragraph":
        blocks = in_blocks(paragraphs(chunks))
    else:
        blocks = (_lines_block(lines, reading) for lines in whole_lines(chunks))
    for block in blocks:
        if BAD in block:
            documents = documents_in(block)
            sound = [document for document in documents if BAD not in document]
            reading.skip(f"{unit} with bad bytes", len(documents) - len(sound))
            block = joined(sound)
        if block:
            yield block


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut so that every chunk ends in "\\n"."""
    unfinished: list[bytes | memoryview] = []
    for chunk in chunks:
        if cut := chunk.rfind(b"\n") + 1:
            yield b"".join([*unfinished, memoryview(chunk)[:cut]])
            unfinished = []
        if cut < len(chunk):
            unfinished.append(chunk[cut:])
    if unfinished:
        yield b"".join([*unfinished, b"\n"])


def paragraphs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Runs of lines between blank ones, without the last line end."""
    unfinished: list[bytes] = []
    for lines in whole_lines(chunks):
        # The "\n" in front stands for the end of the chunk before, so that a blank first line is seen as one.
        first, *others = _BLANK_LINES.split(b"\n" + lines)
        if first:
            unfinished.append(first[1:].removesuffix(b"\n"))
        for paragraph in others:
            if unfinished:
                yield b"\n".join(unfinished)
            unfinished = [paragraph.removesuffix(b"\n")] if paragraph else []
    if unfinished:
        yield b"\n".join(unfinished)


def with_line_ends(chunks: Iterable[bytes], unit: str) -> Iterator[bytes]:
    """Lines or paragraphs, each with its line end and the blank lines after it. Blank lines at the top are left out."""
    document: list[bytes] = []
    complete = False
    for lines in whole_lines(chunks):
        for line in lines.splitlines(keepends=True):
            if line.strip(b" \t\n"):
                if complete:
                    yield b"".join(document)
                    document = []
                document.append(line)
                complete = unit == "line"
            elif document:
                document.append(line)
                complete = True
    if document:
        yield b"".join(document)


def _lines_block(lines: bytes, reading: Reading) -> bytes:
    """End each line that has text with 0xFF. Blank ones are overwritten with "\\n", and then every "\\n" goes."""
    starts, ends = bounds(lines, b"\n")
    block = bytearray(lines)
    data = np.frombuffer(block, np.uint8)
    blank = starts == ends
    padded = np.flatnonzero(_IS_BLANK.take(data[ends - 1]))
    padded = padded[_IS_BLANK.take(data[starts[padded]])]
    for line, start, end in zip(padded.tolist(), starts[padded].tolist(), ends[padded].tolist(), strict=True):
        if not lines[start:end].strip(b" \t"):
            blank[line] = True
            block[start:end] = b"\n" * (end - start)
    starts, ends = starts[~blank], ends[~blank]
    # One space is no indentation: some corpora of prose start every line with it.
    indented = (data[starts] == ord("\t")) | (_IS_BLANK.take(data[starts]) & _IS_BLANK.take(data[starts + 1]))
    reading.code_lines += int(np.count_nonzero(indented | _ENDS_CODE.take(data[ends - 1])))
    reading.lines_without_ends += len(ends)
    reading.skip("empty line", int(blank.sum()))
    data[ends] = END[0]
    return bytes(block).replace(b"\n", b"")


def _whole_file(chunks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    pieces = list(chunks)
    if any(piece.strip(b" \t\n") for piece in pieces):
        yield b"".join([*pieces, END])
    else:
        reading.skip("empty file")
