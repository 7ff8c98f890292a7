"""Plain text as lines, paragraphs, the parts between separator lines, or one document. It stays bytes throughout."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from tokenizer_lib.corpus.blocks import BAD, END, RUNS_ON, STOP, documents_in, holds, in_blocks, joined, occurrences
from tokenizer_lib.corpus.formats.lines import NO_TEXT_YET, count_lines, write_bare_lines, write_ended
from tokenizer_lib.corpus.options import NO_SEPARATOR, ReadOptions
from tokenizer_lib.corpus.reading import Reading, TextSurvey
from tokenizer_lib.corpus.size_limits import LONGEST_TEXT, check_size, held_whole
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.kernels.raw_bytes import COPY_SLACK, as_array

BETWEEN_SEPARATORS = "document"
"""The unit of a file that separator lines cut up."""

_HEAD_BYTES = _USUAL_DOCUMENT_BYTES = _RUNNING_PART_BYTES = 1 << 16
_LONGEST_DOCUMENT_BYTES = 16 << 20
_MANY_SEPARATORS = 19
_LEAST_CODE_LINES, _LEAST_CODE_SHARE = 3, 0.1
_BLANK_LINES = re.compile(rb"\n(?:[ \t]*+\n)+")
_BLANK_START = re.compile(rb"(?:[ \t]*+\n)*+")


def text_unit(head: bytes, options: ReadOptions) -> str:
    """What one document is, in a text file that starts with ``head``.

    A newline and the indentation after it are often one token, so line ends are of little use if code is cut at each.
    """
    if options.unit or options.keep_line_ends is False:
        return options.unit or "line"
    if options.separator not in (None, NO_SEPARATOR):
        return BETWEEN_SEPARATORS
    head = head[:_HEAD_BYTES]
    if options.keep_line_ends and not options.running:
        indented = head.count(b"\n  ") + head.count(b"\n\t")
        if b"\n\n" in head and indented >= _LEAST_CODE_SHARE * head.count(b"\n"):
            return "paragraph"
    return "line"


def text_blocks(chunks: Iterable[bytes], unit: str, options: ReadOptions, reading: Reading) -> Iterator[bytes]:
    """``chunks`` are UTF-8 whose line ends are all "\\n"."""
    if unit == "cell":
        raise CorpusError("Plain text has no cells. Choose line, paragraph or file as the unit, or give the format.")
    reading.units[unit] += 1
    sections = _sections(chunks, options, reading)
    if reading.survey:
        yield from _surveyed(chain.from_iterable(sections), reading.survey)
        return
    if unit == BETWEEN_SEPARATORS:
        blocks = in_blocks(part for section in sections for part in _parts(section, running=options.running))
    else:
        blocks = (block for section in sections for block in _section_blocks(section, unit, options, reading))
    for block in blocks:
        if BAD in block:
            documents = documents_in(block)
            sound = [document for document in documents if BAD not in document]
            reading.skip(f"{unit} with bad bytes", len(documents) - len(sound))
            block = joined(sound)
        if block:
            yield block


def parting_separator(survey: TextSurvey) -> str | None:
    """The separator that the text is made of documents by. A stray one in a long book leaves that book in lines."""
    is_parted = survey.separators >= min(_MANY_SEPARATORS, survey.bytes / _USUAL_DOCUMENT_BYTES)
    return survey.separator if is_parted else None


def needs_line_ends(survey: TextSurvey) -> bool:
    return survey.code_lines >= max(_LEAST_CODE_LINES, _LEAST_CODE_SHARE * survey.lines)


def whole_lines(chunks: Iterable[bytes], last_end: bytes = b"\n", *, longest: int = LONGEST_TEXT) -> Iterator[bytes]:
    """The same text, cut so that every chunk ends in "\\n". A last line without one gets ``last_end``."""
    unfinished: list[bytes | memoryview] = []
    held = 0
    for chunk in chunks:
        if cut := chunk.rfind(b"\n") + 1:
            lines = b"".join([*unfinished, memoryview(chunk)[:cut]]) if unfinished or cut < len(chunk) else chunk
            unfinished, held = [], 0  # first, or a long line would be held twice
            yield lines
        if cut < len(chunk):
            unfinished.append(chunk[cut:])
            check_size(held := held + len(chunk) - cut, longest, "a line")
    if unfinished:
        lines, unfinished = b"".join([*unfinished, last_end]), []
        yield lines


def text_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    return (line for chunk in whole_lines(chunks) for line in chunk.decode(errors="surrogateescape").split("\n")[:-1])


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
        check_size(sum(map(len, unfinished)), LONGEST_TEXT, "a paragraph")
    if unfinished:
        yield b"\n".join(unfinished)


def with_line_ends(chunks: Iterable[bytes], unit: str, *, running: bool = False) -> Iterator[bytes]:
    """Blocks of lines or paragraphs, each with its line end and the blank lines after it.

    Running text keeps every byte. Otherwise blank lines at the top are left out, and the last line gets a line end.
    """
    end = RUNS_ON + END if running else END
    unfinished: list[bytes] = []
    state = NO_TEXT_YET
    for lines in whole_lines(chunks, b"" if running else b"\n"):
        text = _BLANK_START.sub(b"", lines, 1) if state == NO_TEXT_YET and not running else lines
        room = np.empty(len(text) + len(end) * (occurrences(b"\n", text) + 1) + COPY_SLACK, np.uint8)
        size, done, state = write_ended(as_array(text), as_array(end), unit != "line", state, room)
        if size:
            yield b"".join([*unfinished, room[:size].data])
            unfinished = []
        unfinished.append(text[done:])
        check_size(sum(map(len, unfinished)), LONGEST_TEXT, f"a {unit}")
    if state != NO_TEXT_YET:
        yield b"".join([*unfinished, end, STOP + END if running else b""])


def _sections(chunks: Iterable[bytes], options: ReadOptions, reading: Reading) -> Iterator[Iterator[bytes]]:
    """The text between separator lines, each stretch as chunks of whole lines."""
    separators = [separator.encode() for separator in options.separators]
    search = re.compile(b"|".join(map(re.escape, separators))).search

    def numbered() -> Iterator[tuple[int, bytes]]:
        section = 0
        for lines in whole_lines(chunks, b""):
            start = stop = 0
            has_any = any(holds(separator, lines) for separator in separators)
            while has_any and (found := search(lines, stop)):
                first, stop = lines.rfind(b"\n", 0, found.start()) + 1, lines.find(b"\n", found.end()) + 1 or len(lines)
                if (line := lines[first:stop].strip(b" \t\n")) in separators:
                    _note_separator(line.decode(), reading)
                    yield section, lines[start:first]
                    section, start = section + 1, stop
            yield section, lines[start:]

    return (filter(None, map(itemgetter(1), pieces)) for _, pieces in groupby(numbered(), itemgetter(0)))


def _note_separator(separator: str, reading: Reading) -> None:
    reading.note(f"Lines that hold only {separator} part the documents, and are not text.")
    if reading.survey:
        reading.survey.separator = reading.survey.separator or separator
        reading.survey.separators += 1


def _section_blocks(section: Iterator[bytes], unit: str, options: ReadOptions, reading: Reading) -> Iterator[bytes]:
    if unit == "file":
        return _whole_file(section, reading)
    if options.keep_line_ends:
        return with_line_ends(section, unit, running=options.running)
    if unit == "paragraph":
        return in_blocks(paragraphs(section))
    return (_lines_block(lines, reading) for lines in whole_lines(section))


def _parts(section: Iterator[bytes], *, running: bool) -> Iterator[bytes]:
    """The section as one document. A long one is cut at line ends, so that memory stays bounded."""
    text, end, longest = b"", b"", _RUNNING_PART_BYTES if running else _LONGEST_DOCUMENT_BYTES
    for lines in section:
        text += lines
        while len(text) > longest:
            cut = text.rfind(b"\n", 0, longest) + 1 or text.find(b"\n") + 1 or len(text)
            end = RUNS_ON if running else b""
            yield text[:cut] + end
            text = text[cut:]
    if text.strip(b" \t\n") or (text and end):
        yield text + end
    if end:
        yield STOP


def _surveyed(chunks: Iterable[bytes], survey: TextSurvey) -> Iterator[bytes]:
    survey.files += 1
    for lines in whole_lines(chunks):
        with_text, like_code = count_lines(as_array(lines))
        survey.lines += with_text
        survey.code_lines += like_code
        survey.bytes += len(lines)
        yield lines


def _lines_block(lines: bytes, reading: Reading) -> bytes:
    room = np.empty(len(lines) + COPY_SLACK, np.uint8)
    size, blank_lines = write_bare_lines(as_array(lines), END[0], room)
    reading.skip("empty line", blank_lines)
    return room[:size].tobytes()


def _whole_file(chunks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    text = held_whole(chain(chunks, [END]), LONGEST_TEXT, "a document")
    if text.lstrip(b" \t\n") != END:
        yield text
    else:
        reading.skip("empty file")
