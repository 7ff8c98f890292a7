"""Take the wrappers off a file: compression, zip and tar, inside one another too. Nothing is extracted by name."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self, cast

from tokenizer_lib.corpus.formats.columns import ColumnError
from tokenizer_lib.corpus.reading import NotTextError, Reading, UnreadableError
from tokenizer_lib.corpus.streams.file_types import container_of, zipped_document_kind
from tokenizer_lib.corpus.streams.repositories import (
    A_DEPENDENCY,
    DEPENDENCIES,
    OF_A_SAVED_PAGE,
    code_among,
    files_of_saved_pages,
)
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.errors import Message, Setting

COMPRESSED_EXTENSIONS = ("gz", "gzip", "bz2", "xz", "zst", "zstd")
DAMAGE = (OSError, EOFError, ValueError, OverflowError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What the standard library raises for a damaged archive."""

_DEEPEST = 5
_CLUTTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")

Read = Callable[[int], bytes]


def is_hidden(path: str) -> bool:
    """Such as .git/config, what macOS adds to a zip, or the lock file of an open Word file."""
    steps = path.replace("\\", "/").split("/")
    return any(step in _CLUTTER or (step.startswith((".", "~$")) and step not in (".", "..")) for step in steps)


@dataclass
class Unpacker:
    """Hands each file inside a stream to ``read_file``, and passes on the blocks that come back."""

    read_file: Callable[[Stream], Iterator[bytes]]
    reading: Reading
    budget: Budget

    def blocks(self, stream: Stream, *, named: bool, depth: int = 0) -> Iterator[bytes]:
        """A file that was not ``named``, but lay in a folder or an archive, may be an image: it is just counted."""
        try:
            yield from self._unwrapped(stream, depth)
        except UnreadableError as error:
            if isinstance(error, NotTextError) and not named and not self.reading.aligned:
                self.reading.passed_over("non-text file", error.problem)
            else:
                self.reading.bad("unreadable file", error.problem, error.fix)
        except ColumnError as error:
            if named:
                raise
            if not self.reading.skip_bad:
                whole = Message(" To read every file whole, use ", Setting("format", "code"))
                others = Message(whole, "; to pass over such files, use ", Setting("skip_bad", True), ".")
                raise ColumnError(Message(error.message, others), error.columns) from None
            self.reading.passed_over("file without a text column", f"{stream.name} has no clear text column")

    def _unwrapped(self, stream: Stream, depth: int) -> Iterator[bytes]:
        kind = container_of(stream.peek())
        if kind is None and stream.extension == "tar" and b"\0" in stream.peek(100):
            kind = "tar"  # the oldest form, and an empty one, have no signature
        if kind in (None, "Parquet"):
            return self.read_file(stream)
        if depth >= _DEEPEST:
            raise UnreadableError(f"{stream.name} has over {_DEEPEST} archives inside one another", "Unpack it first")
        if kind == "zip":
            return self._zip(stream, depth + 1)
        if kind == "tar":
            return self._tar(stream, depth + 1)
        read = self.budget.metered(_guarded(_decompressor(kind, stream), stream.name, kind))
        stem = stream.file_name.rpartition(".")[0] if stream.extension in COMPRESSED_EXTENSIONS else stream.file_name
        return self._unwrapped(Stream(stream.name, read, file_name=stem), depth + 1)

    def _zip(self, stream: Stream, depth: int) -> Iterator[bytes]:
        with stream.seekable() as file:
            with _damage_named(stream.name, "zip"):
                archive = zipfile.ZipFile(file)
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            with _damage_named(stream.name, "zip"):
                kind = zipped_document_kind(stream.name, archive)
            if kind:
                yield from self._document(stream.name, file, kind, members)
                return
            self.budget.count_files(max(0, len(members) - 1))
            self.budget.expect(sum(member.file_size for member in members))
            shown = [member.filename for member in members if not is_hidden(member.filename)]
            code, of_pages = code_among(shown), files_of_saved_pages(shown)
            for member in sorted(members, key=lambda member: member.filename.split("/")):
                if is_hidden(member.filename):
                    self.reading.skip("hidden file")
                elif member.external_attr >> 28 == 0o12:
                    self.reading.skip("link")
                elif member.filename in code and DEPENDENCIES in member.filename.split("/"):
                    self.reading.skip(A_DEPENDENCY)
                elif member.filename in of_pages:
                    self.reading.skip(OF_A_SAVED_PAGE)
                else:
                    name = f"{stream.name}/{member.filename}"
                    read = _guarded(self._zip_member(archive, member, name), stream.name, "zip")
                    inner = Stream(name, self.budget.metered(read), in_repository=member.filename in code)
                    yield from self.blocks(inner, named=False, depth=depth)
                if self.reading.rows_left == 0:
                    return

    def _document(self, name: str, file: IO[bytes], kind: str, members: list[zipfile.ZipInfo]) -> Iterator[bytes]:
        """Its library unpacks it, and gets no more from a member than the size that the archive declares."""
        for member in members:
            self._check_bounded(member, name)
        self.budget.spend(sum(member.file_size for member in members))
        whole = Stream(name, file.read, file=file)
        whole.document_kind = kind
        file.seek(0)
        return self.read_file(whole)

    def _check_bounded(self, member: zipfile.ZipInfo, name: str) -> None:
        if self.budget.limits and member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            # The standard library unpacks these without a bound on the output.
            self.budget.refuse(f"{name} is zipped with bzip2 or LZMA, and could unpack to any size")

    def _zip_member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Read:
        opened: list[IO[bytes]] = []

        def read(size: int) -> bytes:
            if member.flag_bits & 1:
                raise UnreadableError(f"{name} is locked with a password", "Unpack it first")
            self._check_bounded(member, name)
            if not opened:
                opened.append(archive.open(member))
            return opened[0].read(size)

        return read

    def _tar(self, stream: Stream, depth: int) -> Iterator[bytes]:
        for number, (member, content) in enumerate(_tar_members(stream)):
            self.budget.count_files(1 if number else 0)
            if member.issparse():  # its holes take no room in the archive
                self.budget.spend(member.size)
            if is_hidden(member.name):
                self.reading.skip("hidden file")
            elif content is None:
                self.reading.skip("link")
            else:
                inner = Stream(f"{stream.name}/{member.name.removeprefix('./')}", _guarded(content, stream.name, "tar"))
                yield from self.blocks(inner, named=False, depth=depth)
            if self.reading.rows_left == 0:
                return
        stream.drain()  # a compressed archive's checksum comes last


class _StrictHeader(tarfile.TarInfo):
    """The standard library takes a damaged or missing header for the archive's end."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from error


def _tar_members(stream: Stream) -> Iterator[tuple[tarfile.TarInfo, Read | None]]:
    with (
        _damage_named(stream.name, "tar"),
        tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", tarinfo=_StrictHeader, errors="replace") as archive,
    ):
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would remember every one
            if member.size < 0 or (not member.isreg() and member.size):
                raise tarfile.ReadError("impossible size")
            if not member.isdir():
                content = archive.extractfile(member) if member.isreg() else None
                yield member, content.read if content else None


def _decompressor(kind: str, stream: Stream) -> Read:
    file = cast(IO[bytes], stream)
    if kind == "gzip":
        return gzip.GzipFile(fileobj=file, mode="rb").read
    if kind == "Zstandard":
        pieces = _zstandard_pieces(stream)
        return lambda size: next(pieces, b"")
    return (bz2.BZ2File(file) if kind == "bzip2" else lzma.LZMAFile(file)).read


def _zstandard_pieces(stream: Stream) -> Iterator[bytes]:
    """The library's own reader takes a cut-off frame for a whole one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    frame = None
    try:
        # Small bites, because the output has no bound: 2 kB can unpack to 64 MB.
        while data := stream.read(2048):
            while data:
                frame = frame or decompressor.decompressobj()
                if piece := frame.decompress(data):
                    yield piece
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
    if frame:
        raise EOFError


def _guarded(read: Read, name: str, kind: str) -> Read:
    def read_or_explain(size: int) -> bytes:
        with _damage_named(name, kind):
            return read(size)

    return read_or_explain


@contextmanager
def _damage_named(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise UnreadableError(f"{name} is a {kind} archive of a rare kind ({error})", "Unpack it first") from error
    except (*DAMAGE, tarfile.TarError, RecursionError) as error:
        raise UnreadableError(
            f"{name} is a {kind} archive that is cut off or damaged", "Download or pack it again"
        ) from error
