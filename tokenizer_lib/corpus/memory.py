"""Sources for documents that a program hands over, or that cannot be read twice."""

import copy
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import IO, Any

from tokenizer_lib.corpus.blocks import alongside, in_blocks, of_about
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.reading import FileSource, Reading, Source
from tokenizer_lib.errors import CorpusError

FILE_NAMES_NOTE = (
    "Each of these texts is the name of a file, and the names themselves were taken as the documents. "
    "For the text in the files, pass read_corpus(names)."
)

_LARGEST_COPY_BYTES = 2_000_000_000
_LONGEST_PATH = 4096


def _names_a_file(document: object) -> bool:
    return isinstance(document, str) and len(document) < _LONGEST_PATH and os.path.isfile(document)  # noqa: PTH113


def encoded(documents: Iterable[object]) -> Iterator[bytes]:
    for number, document in enumerate(documents, 1):
        if not isinstance(document, str):
            raise CorpusError(
                f"Document {number:,} is {type(document).__name__}, not str: {repr(document)[:60]}. "
                + (
                    "For files, pass read_corpus(paths)."
                    if isinstance(document, os.PathLike)
                    else "Pass only the texts, and leave out missing values."
                )
            )
        try:
            yield document.encode()
        except UnicodeEncodeError as error:
            raise CorpusError(
                f"Document {number:,} holds half of a character (the lone surrogate "
                f"U+{ord(document[error.start]):04X}). Decode its source with the right encoding, or leave it out."
            ) from None


@dataclass(frozen=True)
class Blocks:
    """Documents that are in memory already."""

    held: tuple[bytes, ...]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.total_bytes = sum(map(len, self.held))
        for block in self.held:
            reading.done_bytes += len(block)
            yield block

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.held, target_bytes)


@dataclass(frozen=True)
class Strings:
    """The caller's own list, which is not copied."""

    documents: Iterable[str]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        if all(map(_names_a_file, self.documents)):
            reading.note(FILE_NAMES_NOTE)
        return in_blocks(encoded(self.documents))

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.blocks(Reading()), target_bytes)


class Replay:
    """Blocks that come only once. They are kept as they pass, for the passes after."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._coming = blocks
        self._spool = _BlockFile()
        self._failure: BaseException | None = None
        self._lock = threading.Lock()

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        for index in count():
            with self._lock:
                block = self._spool.block(index) if index < len(self._spool) else self._next()
            if not block:
                return
            yield block

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.blocks(Reading()), target_bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (tuple(self.blocks(Reading())),)

    def _next(self) -> bytes:
        if self._failure:  # a generator that has raised looks finished, and the rest would be lost in silence
            raise self._failure
        try:
            block = next(self._coming, b"")
            if block:
                self._keep(block)
        except BaseException as failure:
            self._failure = failure
            raise
        return block

    def _keep(self, block: bytes) -> None:
        try:
            self._spool.append(block)
        except OSError as error:
            raise CorpusError(
                f"Cannot keep a copy of the documents for a second pass: {error.strerror}. "
                "Set TMPDIR to a folder with more room, or save them to a file and read that."
            ) from error


class Copy:
    """The blocks of one complete pass, kept on disk so that later passes need not unpack, parse or fetch again.

    It stays empty if they are too many or there is no room, and it is not pickled.
    """

    def __init__(self) -> None:
        self._spool: _BlockFile | None = None
        self.size = 0

    def __bool__(self) -> bool:
        return self._spool is not None

    def __iter__(self) -> Iterator[bytes]:
        return map(self._spool.block, range(len(self._spool))) if self._spool else iter(())

    def __reduce__(self) -> tuple[Any, ...]:
        return Copy, ()

    def recording(self, blocks: Iterable[bytes], *, threaded: bool = False) -> Iterator[bytes]:
        spool: _BlockFile | None = _BlockFile()
        size = 0

        def keep(block: bytes) -> None:
            nonlocal spool, size
            size += len(block)
            if size > _LARGEST_COPY_BYTES:
                spool = None
            try:
                if spool is not None:
                    spool.append(block)
            except OSError:
                spool = None

        yield from alongside(keep, blocks, threaded=threaded)
        self._spool, self.size = spool, size


@dataclass
class Remembered:
    """A source that is read only once, as far as a ``Copy`` allows."""

    source: FileSource
    kept: Copy = field(default_factory=Copy)
    found: Reading = field(default_factory=Reading)

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        if reading.survey:
            yield from self.source.blocks(reading)
            return
        if self.kept:
            yield from self.kept
        else:
            found = Reading(skip_bad=reading.skip_bad)  # apart from what a filter further on counts
            reading.units = found.units
            yield from self.kept.recording(self.source.blocks(found))
            self.found = found
        vars(reading).update(vars(copy.deepcopy(self.found)), skipped=self.found.skipped + reading.skipped)

    def parts(self, target_bytes: int) -> list[Source]:
        return self.source.parts(target_bytes)

    def read_as(self, options: ReadOptions) -> "Remembered":
        return Remembered(self.source.read_as(options))


class _BlockFile:
    """Blocks in a temporary file that has no name, so that not even a killed process leaves it behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=4 << 20)  # noqa: SIM115
        self._offsets = [0]
        self._lock = threading.Lock()
        weakref.finalize(self, _discard, self._file)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, block: bytes) -> None:
        with self._lock:
            self._file.seek(self._offsets[-1])
            self._file.write(block)
            self._file.flush()
            self._offsets.append(self._offsets[-1] + len(block))

    def block(self, index: int) -> bytes:
        with self._lock:
            self._file.seek(self._offsets[index])
            return self._file.read(self._offsets[index + 1] - self._offsets[index])


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()


def parts_in_memory(blocks: Iterable[bytes], target_bytes: int) -> list[Source]:
    return [Blocks((block,)) for block in of_about(target_bytes, blocks)]
