"""Sources for documents that a program hands over, or that cannot be read twice."""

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
    """Blocks that come only once. They are kept in a nameless temporary file as they pass, for the passes after."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._coming = blocks
        self._spool = tempfile.SpooledTemporaryFile(max_size=4 << 20)  # noqa: SIM115
        self._offsets = [0]
        self._failure: BaseException | None = None
        self._lock = threading.Lock()
        weakref.finalize(self, self._spool.close)

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        for index in count():
            with self._lock:
                block = self._kept(index) if index + 1 < len(self._offsets) else self._next()
            if not block:
                return
            yield block

    def parts(self, target_bytes: int) -> list[Source]:
        return parts_in_memory(self.blocks(Reading()), target_bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (tuple(self.blocks(Reading())),)

    def _kept(self, index: int) -> bytes:
        self._spool.seek(self._offsets[index])
        return self._spool.read(self._offsets[index + 1] - self._offsets[index])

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
            self._spool.seek(self._offsets[-1])
            self._spool.write(block)
        except OSError as error:
            raise CorpusError(
                f"Cannot keep a copy of the documents for a second pass: {error.strerror}. "
                "Set TMPDIR to a folder with more room, or save them to a file and read that."
            ) from error
        self._offsets.append(self._offsets[-1] + len(block))


def parts_in_memory(blocks: Iterable[bytes], target_bytes: int) -> list[Source]:
    return [Blocks((block,)) for block in of_about(target_bytes, blocks)]
