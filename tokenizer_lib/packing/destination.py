"""The output folder, which may hold other things too, such as the text and the tokenizers.

All is written into a draft inside it and then moved up, the metadata last. A journal in the draft names the files that
are being moved or replaced, so that the run after an interrupted one knows which strays are its own.
"""

import contextlib
import filecmp
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import PathLike
from tokenizer_lib.tokenizer.saving import FOLDER_FILES

DROPPED_FILE = "dropped.jsonl"
METADATA_NAME = re.compile(r"metadata\.tokens\.\d+\.json")

_WORKSHOP = ".unfinished-pack"
_OWN_NAME = re.compile(
    rf"[^/\\]+\.batches\.tokens\.\d+\.\d+\.tar|{METADATA_NAME.pattern}|{re.escape(DROPPED_FILE)}"
    r"|(shared_tokenizer|tokenizer\.(en|de)coder)"
    rf"(\.\d+\.[A-Z]+\.model|/({'|'.join(map(re.escape, FOLDER_FILES))}))"
)
_HINT = "Choose another folder, or ask to replace it (--overwrite, or overwrite=True)."


def metadata_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("metadata.*") if METADATA_NAME.fullmatch(path.name))


class Destination:
    """``inputs`` are never deleted, even if an earlier run wrote them."""

    def __init__(self, folder: PathLike, stem: str, *, overwrite: bool, inputs: Iterable[PathLike]) -> None:
        self.folder = Path(folder)
        self.draft = self.folder / _WORKSHOP / "draft"
        self._journal = self.folder / _WORKSHOP / "journal.json"
        self._shard_name = re.compile(rf"{re.escape(stem)}\.\d+\.tar")
        self._overwrite = overwrite
        self._inputs = {Path(os.path.realpath(path)) for path in inputs}
        with self._explained():
            self._check_free()

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Unless ``publish`` was reached, leave things as they were."""
        with self._explained():
            is_new = not self.folder.exists()
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._locked():
                self._check_free()
                shutil.rmtree(self.draft, ignore_errors=True)
                self.draft.mkdir(parents=True)
                try:
                    yield
                finally:
                    shutil.rmtree(self.draft, ignore_errors=True)
                    with contextlib.suppress(OSError):  # A journal stays, for the next run.
                        self.draft.parent.rmdir()
                        if is_new:
                            self.folder.rmdir()

    def write(self, name: str, content: bytes) -> None:
        """Put a file into the draft, and refuse early if it could not be moved up."""
        draft = self.draft / name
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(content)
        self._check_replaceable(name, self._journalled())

    def publish(self, metadata_name: str) -> None:
        new = {path.relative_to(self.draft).as_posix() for path in self.draft.rglob("*") if path.is_file()}
        journalled = self._journalled()
        for name in new:
            self._check_replaceable(name, journalled)
            _flush(self.draft / name)
        old = journalled | self._earlier_files()
        entry = self.draft / self._journal.name
        entry.write_text(json.dumps(sorted(old | new)), encoding="utf-8")
        entry.replace(self._journal)
        for name in sorted(old, key=lambda name: not METADATA_NAME.fullmatch(name)):
            self._delete(self.folder / name)
        for name in sorted(new, key=lambda name: name == metadata_name):
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.draft / name).replace(self.folder / name)
        self._journal.unlink()

    def _check_free(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise OutputError(f"{self.folder} is a file. Give the name of a folder.")
        found = {path.name for path in metadata_files(self.folder)} or self._shards_here() - self._journalled()
        if found and not self._overwrite:
            raise OutputError(f"{self.folder} already holds a packed result ({min(found)}). {_HINT}")

    def _check_replaceable(self, name: str, journalled: set[str]) -> None:
        path = self.folder / name
        if path.is_dir() or path.parent.is_file():
            raise OutputError(f"{path if path.is_dir() else path.parent} is in the way. Move it, or pack elsewhere.")
        if path.exists() and not (self._overwrite or name in journalled or filecmp.cmp(path, self.draft / name, False)):
            raise OutputError(f"{path} already exists. {_HINT}")

    def _shards_here(self) -> set[str]:
        return {path.name for path in self.folder.glob("*.tar") if self._shard_name.fullmatch(path.name)}

    def _journalled(self) -> set[str]:
        try:
            return _own(json.loads(self._journal.read_bytes()))
        except (OSError, ValueError, TypeError):
            return set()

    def _earlier_files(self) -> set[str]:
        names: list[object] = [*self._shards_here()]
        for path in metadata_files(self.folder):
            names.append(path.name)
            with contextlib.suppress(ValueError, TypeError, KeyError):  # NeMo's own has only the shards.
                metadata = json.loads(path.read_bytes())
                names += [Path(shard).name for shard in metadata["tar_files"]]
                names.append(metadata["dropped_file"])
                for side in (metadata["src"], metadata["tgt"]):
                    names += [side["sentencepiece_model"], *(f"{side['tokenizer']}/{name}" for name in FOLDER_FILES)]
        return _own(names)

    def _delete(self, path: Path) -> None:
        replaced = (self.draft / path.parent.name).is_dir() and path.parent != self.folder
        if path.resolve() in self._inputs or (path.parent.resolve() in self._inputs and not replaced):
            return
        path.unlink(missing_ok=True)
        if path.parent != self.folder:
            with contextlib.suppress(OSError):
                path.parent.rmdir()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32":
                import fcntl

                descriptor = os.open(self.folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError as error:
                    raise OutputError(f"Another run is packing into {self.folder}. Wait for it to end.") from error
                except OSError:
                    pass  # Some network file systems have no locks.
            yield

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(
                f"Cannot write {self.folder}: {error.strerror or error}. Choose a place that is writable and has room."
            ) from error


def _own(names: Iterable[object]) -> set[str]:
    """Whatever a file on disk claims, only names that ``pack`` gives are ever deleted."""
    return {name for name in names if isinstance(name, str) and _OWN_NAME.fullmatch(name)}


def _flush(path: Path) -> None:
    """After a power cut, the metadata must not be on the disk without the shards."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
