"""A named stream of bytes that can be looked into before it is read, and limits on how much such streams may hold."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NoReturn

from tokenizer_lib.errors import LimitError
from tokenizer_lib.files import full_scratch_explained
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import byte_size

HEAD_BYTES = 8192


class Stream:
    """``name`` is for messages. ``file_name`` is what is left of it as wrappers come off: a.csv for a.csv.gz."""

    def __init__(
        self,
        name: str,
        read: Callable[[int], bytes],
        *,
        file_name: str | None = None,
        file: IO[bytes] | None = None,
        in_repository: bool = False,
    ) -> None:
        self.name = name
        self.file_name = (file_name or name).replace("\\", "/").rpartition("/")[2].lower()
        self.in_repository = in_repository
        self.document_kind: str | None = None
        """Set for a zip that is read as one file: a Word file, a workbook or a book."""
        self._read = read
        self._file = file
        self._ahead = b""

    @property
    def extension(self) -> str:
        stem, _, extension = self.file_name.rpartition(".")
        return extension if stem else ""

    def peek(self, size: int = HEAD_BYTES) -> bytes:
        """The next ``size`` bytes, or fewer at the end."""
        pieces, held = [self._ahead] if self._ahead else [], len(self._ahead)
        while held < size and (piece := self._read(min(size - held, 1 << 23))):
            pieces.append(piece)
            held += len(piece)
        self._ahead = b"".join(pieces)
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[len(data) :]
        return data

    def drain(self) -> None:
        while self.read(1 << 20):
            pass

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats whose index is at their end. Out of an archive or a pipe, that takes a temporary copy."""
        if self._file is not None:
            yield self._file
            return
        with full_scratch_explained(), tempfile.TemporaryFile() as copy:
            while data := self.read(1 << 20):
                copy.write(data)
            yield copy


@dataclass
class Budget:
    """What one pass has used of the limits. Without limits it refuses nothing."""

    limits: Limits | None = None
    advice: str = ""
    """How to stay within the limits, if there is a way."""
    unpacked_bytes: int = 0
    files: int = 0

    def spend(self, size: int) -> None:
        self.unpacked_bytes += size
        self.expect(0)

    def expect(self, size: int) -> None:
        if self.limits and self.unpacked_bytes + size > self.limits.unpacked_bytes:
            self.refuse(f"Unpacked, the corpus is over the limit of {byte_size(self.limits.unpacked_bytes)}")

    def count_files(self, count: int) -> None:
        self.files += count
        if self.limits and self.files > self.limits.files:
            self.refuse(f"The corpus is over the limit of {self.limits.files:,} files")

    def metered(self, read: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def read_and_spend(size: int) -> bytes:
            data = read(size)
            self.spend(len(data))
            return data

        return read_and_spend

    def refuse(self, problem: str) -> NoReturn:
        raise LimitError(f"{problem}.", self.advice)
