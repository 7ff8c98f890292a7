"""Sources for documents that a program hands over, or that cannot be read twice."""

import copy
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from tokenizer_lib.corpus.blocks import in_blocks, of_about
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.errors import CorpusError

_MOST_REMEMBERED_BYTES = 2_000_000_000


def encoded(documents: Iterable[object]) -> Iterator[bytes]:
    for number, document in enumerate(documents, 1):
        if not isinstance(document, str):
            raise CorpusError(
                f"Document {number:,} is {type(document).__name__}, not str: {repr(document)[:60]}. "
                "Pass only the texts, and leave out missing values."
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
        return in_blocks(encoded(self.documents))

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.blocks(Reading()), target_bytes)


class Replay:
    """Blocks that come only once. They are kept as they pass, for the passes after."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._coming = blocks
        self._spool = _Spool()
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


class Remembered:
    """A source that is slow to read. One complete pass is kept on disk, unless it is huge."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._kept: tuple[_Spool, Reading] | None = None

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        if self._kept:
            kept, found = self._kept
            vars(reading).update(vars(copy.deepcopy(found)))
            yield from map(kept.block, range(len(kept)))
            return
        spool: _Spool | None = _Spool()
        own = Reading(skip_bad=reading.skip_bad)  # apart from what a filter further on counts
        for block in self.source.blocks(own):
            try:
                if spool is not None and spool.append(block) > _MOST_REMEMBERED_BYTES:
                    spool = None
            except OSError:  # no room: read it again instead
                spool = None
            reading.units = own.units
            yield block
        skipped = own.skipped + reading.skipped
        vars(reading).update(vars(copy.deepcopy(own)), skipped=skipped)
        self._kept = None if spool is None else (spool, own)

    def parts(self, target_bytes: int) -> list[Source]:
        return self.source.parts(target_bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Remembered, (self.source,)


class _Spool:
    """Blocks in a temporary file that has no name, so that not even a killed process leaves it behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=4 << 20)  # noqa: SIM115
        self._offsets = [0]
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, block: bytes) -> int:
        """Returns the size so far."""
        with self._lock:
            self._file.seek(self._offsets[-1])
            self._file.write(block)
            self._offsets.append(self._offsets[-1] + len(block))
            return self._offsets[-1]

    def block(self, index: int) -> bytes:
        with self._lock:
            self._file.seek(self._offsets[index])
            return self._file.read(self._offsets[index + 1] - self._offsets[index])


def parts_in_memory(blocks: Iterable[bytes], target_bytes: int) -> list[Source]:
    return [Blocks((block,)) for block in of_about(target_bytes, blocks)]
