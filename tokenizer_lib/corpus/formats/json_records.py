"""JSON Lines, and JSON of any size: a list, records one after another, or an object around a long list."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tokenizer_lib.corpus.blocks import CHUNK_BYTES
from tokenizer_lib.corpus.formats.cells import FileContext
from tokenizer_lib.corpus.formats.records import Number, Record
from tokenizer_lib.corpus.formats.text import whole_lines
from tokenizer_lib.corpus.reading import UnreadableError
from tokenizer_lib.corpus.size_limits import LONGEST_RECORD, NESTED_TOO_DEEPLY, check_size

_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda name: None, strict=False)
_FILLER = re.compile(r"(?:\s+|//[^\n]*\n)*+")
_TOO_LARGE = object()


def json_layout(head: bytes) -> str | None:
    """Which of "json" and "jsonl" the start of a file shows it to be, if it does."""
    lines = [line for line in map(bytes.strip, head.split(b"\n", 20)[:20]) if line and not line.startswith(b"//")]
    if len(lines) < 2:
        return "json"
    if _is_json(lines[0].removesuffix(b",")):
        return "jsonl"
    return "json" if lines[0] in (b"[", b"{") or re.match(rb"\[\s*\{", lines[0]) else None


def is_json_start(head: bytes) -> bool:
    """For a file whose name says nothing."""
    return re.match(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', head) is not None


def line_records(chunks: Iterable[bytes], context: FileContext) -> Iterator[Record]:
    number = 0
    for chunk in whole_lines(chunks, longest=LONGEST_RECORD):
        for line in chunk.decode(errors="surrogateescape").split("\n")[:-1]:
            number += 1
            text = line.strip()
            if not text or text.startswith("//"):
                context.reading.skip("comment line" if text else "empty line")
                continue
            try:
                record, end = _DECODER.raw_decode(text)
                if end < len(text) and text[end:] != ",":
                    raise json.JSONDecodeError("More follows the record", text, end)
            except json.JSONDecodeError as error:
                context.reading.bad("broken row", f"{context.place(number)} {_fault(error)}")
            except RecursionError:
                context.reading.bad("broken row", f"{context.place(number)} {NESTED_TOO_DEEPLY}")
            else:
                yield number, _with_column_names(record)


def document_records(chunks: Iterable[bytes], context: FileContext) -> Iterator[Record]:
    try:
        yield from _top_level(_Window(chunks, context), in_pieces=not context.reading.aligned)
    except UnreadableError as error:  # handled here, so that the records before it are kept
        context.reading.bad("unreadable file", error.problem, error.fix)


def _top_level(text: "_Window", *, in_pieces: bool) -> Iterator[Record]:
    """A large object may come ``in_pieces``. Its other members would then count as rows without text."""
    while first := text.peek():
        if first == "[":
            yield from ((line, _with_column_names(record)) for line, record in _elements(text))
            continue
        line, record = text.line(), text.value(unless_large=in_pieces and first == "{")
        if record is _TOO_LARGE:
            yield from _members(text)
        else:
            yield line, record


def _elements(text: "_Window") -> Iterator[Record]:
    text.take("[")
    while text.peek() != "]":
        yield text.line(), text.value()
        if text.peek() != "]":
            text.take(",")
    text.take("]")


def _members(text: "_Window") -> Iterator[Record]:
    """``{"data": [a, b]}`` as the records ``{"data": a}`` and ``{"data": b}``, whose fields have the same paths."""
    text.take("{")
    while text.peek() != "}":
        key = str(text.value())
        text.take(":")
        for line, value in _elements(text) if text.peek() == "[" else [(text.line(), text.value())]:
            yield line, {key: value}
        if text.peek() != "}":
            text.take(",")
    text.take("}")


class _Window:
    """The part of a JSON text that is being parsed."""

    def __init__(self, chunks: Iterable[bytes], context: FileContext) -> None:
        self._chunks, self._context = iter(chunks), context
        self._text = ""
        self._at = self._counted = 0
        self._line = 1

    def peek(self) -> str:
        """The next character that is not white space or in a comment; "" at the end."""
        while True:
            self._at = _FILLER.match(self._text, self._at).end()  # type: ignore[union-attr]
            character = self._text[self._at : self._at + 1]
            cut_off = not character or (character == "/" and self._text.find("\n", self._at) < 0)
            if not cut_off or not self._widen():
                return character

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            raise self._broken(json.JSONDecodeError(f"Expecting {expected!r}", self._text, self._at))
        self._at += 1

    def value(self, *, unless_large: bool = False) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut_off and unless_large and len(self._text) - self._at > CHUNK_BYTES:
                    return _TOO_LARGE
                if not cut_off or not self._widen():
                    raise self._broken(error) from None
            else:
                # A number at the window's edge may go on.
                if type(value) is not Number or end < len(self._text) - 2 or not self._widen():
                    self._at = end
                    return value

    def _widen(self) -> bool:
        """At least double what is left, so that a long value is parsed only a few times."""
        more, size, held = [], 0, len(self._text) - self._at
        check_size(held, LONGEST_RECORD, "a record")
        for chunk in self._chunks:
            more.append(chunk.decode(errors="surrogateescape"))
            size += len(chunk)
            if size >= held or held + size > LONGEST_RECORD:
                break
        if more:
            self.line()
            self._text = "".join([self._text[self._at :], *more])
            self._at = self._counted = 0
        return bool(more)

    def _broken(self, error: json.JSONDecodeError) -> UnreadableError:
        line = self.line() + self._text.count("\n", self._at, min(error.pos, len(self._text.rstrip())))
        return UnreadableError(f"{self._context.place(line)} {_fault(error)}")


def _with_column_names(record: Any) -> Any:
    """A row such as ``[7, "some text"]``."""
    if type(record) is list and not any(isinstance(item, dict | list) for item in record):
        return {f"column {number}": item for number, item in enumerate(record, 1)}
    return record


def _fault(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 30].partition("\n")[0]
    if not rest or error.msg.startswith("Unterminated"):
        return "is JSON that is cut off"
    if re.search(r",\s*$", error.doc[max(0, error.pos - 200) : error.pos]) and rest[0] in "]}":
        return "is not valid JSON: a comma comes after the last item"
    return f"is not valid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at {rest!r}"


def _is_json(line: bytes) -> bool:
    try:
        _DECODER.decode(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True
