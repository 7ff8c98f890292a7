"""Corpora from files, folders and globs."""

import codecs
import copy
import os
import shutil
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

from tokenizer_lib.corpus.blocks import CHUNK_BYTES
from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.formats.cells import FileContext
from tokenizer_lib.corpus.formats.detect_format import FileReader, format_of, is_parquet
from tokenizer_lib.corpus.formats.json_records import line_records
from tokenizer_lib.corpus.formats.records import TextField, find_field
from tokenizer_lib.corpus.formats.text import BETWEEN_SEPARATORS, text_unit
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.corpus.paths import STANDARD_INPUT, File, cannot_open, find_files
from tokenizer_lib.corpus.reading import Reading, Source, UnreadableError
from tokenizer_lib.corpus.size_limits import TooLargeError
from tokenizer_lib.corpus.streams.decoding import Decoder
from tokenizer_lib.corpus.streams.file_types import container_of, document_kind, refuse_other_kinds
from tokenizer_lib.corpus.streams.repositories import code_among
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.corpus.streams.unpacking import Unpacker
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike, full_scratch_explained
from tokenizer_lib.options import keywords_from
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import byte_size, counted


@keywords_from(ReadOptions)
def read_corpus(paths: PathLike | Iterable[PathLike], **options: Any) -> Corpus:
    """The documents in a file, a folder, a glob, or a list of those.

    ``read_corpus("notes.csv", column="body")``, ``read_corpus("data/**/*.jsonl.zst", drop_duplicates=True)``
    """
    origin = Origin(paths=_typed(paths), options=ReadOptions.of(options))
    skipped: Counter[str] = Counter()
    found = find_files(origin.paths, skipped)
    with full_scratch_explained():
        pipes = tuple(_PipeCopy(file) for file in found if _is_pipe(file))
    copies = {pipe.original: pipe.file for pipe in pipes}
    source = Files(tuple(copies.get(file, file) for file in found), origin.options, skipped=skipped, pipes=pipes)
    return Corpus.opened(source, name=_corpus_name(origin.paths), origin=origin)


@keywords_from(ReadOptions)
def read_uploads(
    paths: Iterable[PathLike] | Mapping[str, PathLike], limits: Limits | None = None, **options: Any
) -> Corpus:
    """Exactly these files: no name is a pattern, and messages give a file's own name (or its key) and no folder."""
    named = paths.items() if isinstance(paths, Mapping) else ((Path(path).name, path) for path in _typed(paths))
    given = list(named)
    code = code_among([name for name, _ in given])
    files = tuple(File(Path(path).absolute(), name, in_repository=name in code) for name, path in given)
    origin = Origin(paths=_typed([file.name for file in files]), options=ReadOptions.of(options))
    source = Files(files, origin.options, Budget(limits))
    if limits:
        source.check_limits(limits)
    return Corpus.opened(source, name=_corpus_name(origin.paths), origin=origin)


@dataclass(frozen=True)
class Files:
    files: tuple[File, ...]
    options: ReadOptions
    budget: Budget = field(default_factory=Budget)
    skipped: Mapping[str, int] = field(default_factory=dict)
    """What the search for the files passed over."""
    pipes: "tuple[_PipeCopy, ...]" = ()

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        budget = copy.copy(self.budget)
        reading.skipped.update(self.skipped)
        return self._walk(Unpacker(FileReader(self.options, reading, budget), reading, budget))

    def parts(self, target_bytes: int) -> list[Source]:
        parts: list[Source] = []
        group: list[File] = []
        held = 0
        for file in self.files:
            size = _size(file)
            ranges = _ranges(file, self.options, target_bytes) if size > target_bytes else []
            if group and (ranges or held + size > target_bytes):
                parts.append(Files(tuple(group), self.options, self.budget))
                group, held = [], 0
            if ranges:
                parts += ranges
            else:
                group.append(file)
                held += size
        return [*parts, Files(tuple(group), self.options, self.budget)] if group else parts

    def read_as(self, options: ReadOptions) -> "Files":
        return replace(self, options=options)

    def check_limits(self, limits: Limits) -> None:
        """Unpack everything once without parsing it, so that a refusal comes in seconds and before any work."""

        def measure(stream: Stream) -> Iterator[bytes]:
            stream.drain()
            return iter(())

        budget = copy.copy(self.budget)
        replace(budget).count_files(len(self.files))
        if sum(map(_size, self.files)) > limits.upload_bytes:
            budget.refuse(f"The files are over the limit of {byte_size(limits.upload_bytes)}")
        for _ in self._walk(Unpacker(measure, Reading(skip_bad=True), budget)):
            pass

    def _walk(self, unpacker: Unpacker) -> Iterator[bytes]:
        reading = unpacker.reading
        sizes = [_size(file) for file in self.files]
        reading.total_bytes = sum(sizes)
        unpacker.budget.count_files(len(self.files))
        before = 0
        for file, size in zip(self.files, sizes, strict=True):
            with opened(file) as handle:
                stream = Stream(file.name, handle.read, file=handle, in_repository=file.in_repository)
                if container_of(stream.peek()) is None:
                    unpacker.budget.spend(size)
                reached = 0
                for block in unpacker.blocks(stream, named=file.named):
                    reached = max(reached, handle.tell())
                    reading.done_bytes = before + reached
                    yield block
            before += size


@dataclass(frozen=True)
class _Range:
    """Whole lines of a UTF-8 file, from byte ``start`` up to ``stop``."""

    file: File
    options: ReadOptions
    unit: str
    field: TextField | None
    start: int
    stop: int

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.total_bytes = self.stop - self.start
        with opened(self.file) as handle:
            handle.seek(self.start)
            stream = Stream(self.file.name, lambda size: handle.read(max(0, min(size, self.stop - handle.tell()))))
            reader = FileReader(self.options, reading, Budget(), self.field, self._lines_before, self.unit)
            try:
                for block in reader(stream):
                    reading.done_bytes = handle.tell() - self.start
                    yield block
            except UnreadableError as error:
                reading.bad("unreadable file", error.problem, error.fix)

    def parts(self, target_bytes: int) -> list[Source]:
        cuts = [self.start]
        with opened(self.file) as handle:
            while cuts[-1] < self.stop:
                handle.seek(cuts[-1] + target_bytes - 1)
                _finish_line(handle)
                self._finish_document(handle)
                cuts.append(min(handle.tell(), self.stop))
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(cuts)]

    def _finish_document(self, handle: IO[bytes]) -> None:
        if self.unit == BETWEEN_SEPARATORS:
            _pass_separator(handle, [separator.encode() for separator in self.options.separators])
            return
        if self.unit == "paragraph" or self.options.keep_line_ends:
            _find_opening_line(handle, after_blank=self.unit == "paragraph")

    def _lines_before(self) -> int:
        with opened(self.file) as handle:
            chunks = iter(lambda: handle.read(min(CHUNK_BYTES, self.start - handle.tell())), b"")
            return sum(chunk.count(b"\n") for chunk in chunks)


def _finish_line(handle: IO[bytes]) -> None:
    while (rest := handle.readline(CHUNK_BYTES)) and not rest.endswith(b"\n"):
        pass


def _pass_separator(handle: IO[bytes], wanted: list[bytes]) -> None:
    while line := handle.readline(CHUNK_BYTES):
        if not line.endswith(b"\n"):
            _finish_line(handle)
        elif line.strip(b" \t\r\n") in wanted:
            return


def _find_opening_line(handle: IO[bytes], *, after_blank: bool) -> None:
    """Blank lines belong to the document before them, so a range must start with a line of text."""
    may_open = not after_blank
    while start := handle.readline(CHUNK_BYTES):
        # Decoding drops a byte-order mark and the end-of-file mark of DOS, and ends a line at CR.
        if may_open and start.partition(b"\r")[0].strip(b" \t\n\x1a" + codecs.BOM_UTF8):
            handle.seek(-len(start), os.SEEK_CUR)
            return
        may_open = not after_blank or (start.endswith(b"\n") and not start.strip(b" \t\r\n"))
        if not start.endswith(b"\n"):
            _finish_line(handle)


def _ranges(file: File, options: ReadOptions, target_bytes: int) -> list[Source]:
    """Empty unless the file is UTF-8 whose documents end at line ends. A faulty file is left whole, to be reported."""
    reading = Reading(skip_bad=True)
    with opened(file) as handle, suppress(UnreadableError, CorpusError, TooLargeError, RecursionError):
        stream = Stream(file.name, handle.read, in_repository=file.in_repository)
        refuse_other_kinds(file.name, stream.peek())
        if options.chat or container_of(stream.peek()) or document_kind(stream.peek()) or is_parquet(stream, options):
            return []
        decoder = Decoder(stream, options.encoding, reading)
        chunks = decoder.chunks()
        head = next(chunks, b"")
        kind = format_of(stream, head, options)
        unit = options.unit or {"text": text_unit(head, options), "jsonl": "cell"}.get(kind)
        if kind not in ("text", "code", "jsonl") or unit is None or unit == "file":
            return []
        context = FileContext(file.name, options, reading, decoder.place)
        path = find_field(line_records(chain([head], chunks), context), [], context) if kind == "jsonl" else None
        while decoder.codec is None and next(chunks, None):
            pass
        if decoder.codec == "utf-8" and not reading.guessed_encodings:
            settled = replace(options, format=kind, encoding="utf-8")
            return _Range(file, settled, "line" if kind == "jsonl" else unit, path, 0, _size(file)).parts(target_bytes)
    return []


class _PipeCopy:
    """What came through a pipe, kept in a temporary file for as long as its corpus lives."""

    def __init__(self, original: File) -> None:
        descriptor, path = tempfile.mkstemp(prefix="tokenizer-workbench-")
        weakref.finalize(self, Path(path).unlink, missing_ok=True)
        self.original, self.file = original, original._replace(path=Path(path))
        pipe = nullcontext(sys.stdin.buffer) if original == STANDARD_INPUT else opened(original)
        with os.fdopen(descriptor, "wb") as kept, pipe as source:
            shutil.copyfileobj(source, kept)


def _is_pipe(file: File) -> bool:
    return file == STANDARD_INPUT or file.path.is_fifo() or file.path.is_char_device()


@contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    try:
        with file.path.open("rb") as handle:
            yield handle
    except OSError as error:
        raise cannot_open(file.name, error) from error


def _size(file: File) -> int:
    try:
        return file.path.stat().st_size
    except (OSError, ValueError) as error:
        raise cannot_open(file.name, error) from error


def _typed(paths: PathLike | Iterable[PathLike]) -> tuple[str, ...]:
    try:
        typed = tuple(map(os.fsdecode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths))
    except TypeError:
        raise CorpusError(f"Expected a path or a list of paths, but got {repr(paths)[:60]}.") from None
    if not typed:
        raise CorpusError("No file was given. Give at least one.")
    return typed


def _corpus_name(paths: tuple[str, ...]) -> str:
    first = STANDARD_INPUT.name if paths[0] == "-" else Path(paths[0]).name or Path(paths[0]).absolute().name
    first = first.encode(errors="replace").decode()
    return first if len(paths) == 1 else f"{first} and {counted(len(paths) - 1, 'other')}"
