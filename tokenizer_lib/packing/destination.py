"""The output folder, which may hold other things too, such as the text and the tokenizers.

All is written into a draft inside it. Then the earlier result's files are swapped for the new ones, the metadata last.
"""

import contextlib
import filecmp
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenizer_lib.errors import OutputError
from tokenizer_lib.files import (
    OR_OVERWRITE,
    PathLike,
    clear_abandoned_drafts,
    draft_in,
    drafts_in,
    write_errors_explained,
)
from tokenizer_lib.tokenizer.saving import FOLDER_FILES

DROPPED_FILE = "dropped.jsonl"
METADATA_NAME = re.compile(r"metadata\.tokens\.\d+\.json")

_PURPOSE = "pack-"
_OWN_NAME = re.compile(
    rf"[^/\\]+\.batches\.tokens\.\d+\.\d+\.tar|{METADATA_NAME.pattern}|{re.escape(DROPPED_FILE)}"
    r"|(shared_tokenizer|tokenizer\.(en|de)coder)"
    rf"(\.\d+\.[A-Z]+\.model|/({'|'.join(map(re.escape, FOLDER_FILES))}))"
)


def metadata_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("metadata.*") if METADATA_NAME.fullmatch(path.name))


class Destination:
    """``inputs`` are never deleted, even if an earlier run wrote them."""

    def __init__(self, folder: PathLike, stem: str, *, overwrite: bool, inputs: Iterable[PathLike]) -> None:
        self.folder = Path(folder)
        self._shard_name = re.compile(rf"{re.escape(stem)}\.\d+\.tar")
        self._overwrite = overwrite
        self._inputs = {Path(os.path.realpath(path)) for path in inputs}
        with write_errors_explained(self.folder):
            clear_abandoned_drafts(self.folder)
            self._check_free()

    @property
    def draft(self) -> Path:
        return self._draft.new

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Unless ``publish`` was reached, leave things as they were."""
        is_new = not self.folder.exists()
        try:
            with write_errors_explained(self.folder), draft_in(self.folder, _PURPOSE) as self._draft:
                others = [draft for draft in drafts_in(self.folder, _PURPOSE) if draft.folder != self._draft.folder]
                if any(draft.is_in_use() for draft in others):
                    raise OutputError(f"Another run is packing into {self.folder}. Wait for it to end.")
                self._check_free()
                yield
        finally:
            if is_new:
                _remove_if_empty(self.folder)

    def write(self, name: str, content: bytes) -> None:
        """Put a file into the draft, and refuse early if it could not be moved up."""
        draft = self.draft / name
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(content)
        self._check_replaceable(name)

    def publish(self, metadata_name: str) -> None:
        with self._draft.kept_if_refused(self.draft, self.folder.resolve().name):
            self._check_free()
            self._swap(metadata_name)

    def _swap(self, metadata_name: str) -> None:
        new = {path.relative_to(self.draft).as_posix() for path in self.draft.rglob("*") if path.is_file()}
        for name in new:
            self._check_replaceable(name)
            _flush(self.draft / name)
        folder = self.folder.resolve()
        old = new | {name for name in self._earlier_files() if not self._is_input(folder / name)}
        # Without its metadata, a folder that is caught halfway does not look finished.
        leaving = [folder / name for name in sorted(old, key=lambda name: not METADATA_NAME.fullmatch(name))]
        arriving = [(self.draft / name, folder / name) for name in sorted(new, key=lambda name: name == metadata_name)]
        for _, target in arriving:
            target.parent.mkdir(exist_ok=True)
        self._draft.swap([path for path in leaving if path.is_file()], arriving)
        for emptied in {path.parent for path in leaving} - {folder}:
            _remove_if_empty(emptied)

    def _check_free(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise OutputError(f"{self.folder} is a file. Give the name of a folder.")
        found = {path.name for path in metadata_files(self.folder)} or self._shards_here()
        if found and not self._overwrite:
            raise OutputError(
                f"{self.folder} already holds a packed result ({min(found)}). Choose another folder, ", OR_OVERWRITE
            )

    def _check_replaceable(self, name: str) -> None:
        path = self.folder / name
        if path.is_dir() or path.parent.is_file():
            raise OutputError(f"{path if path.is_dir() else path.parent} is in the way. Move it, or pack elsewhere.")
        if path.exists() and not (self._overwrite or filecmp.cmp(path, self.draft / name, shallow=False)):
            raise OutputError(f"{path} already exists. Choose another folder, ", OR_OVERWRITE)

    def _shards_here(self) -> set[str]:
        return {path.name for path in self.folder.glob("*.tar") if self._shard_name.fullmatch(path.name)}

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

    def _is_input(self, path: Path) -> bool:
        folder_is_rewritten = (self.draft / path.parent.name).is_dir() and path.parent != self.folder.resolve()
        return path.resolve() in self._inputs or (path.parent.resolve() in self._inputs and not folder_is_rewritten)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _own(names: Iterable[object]) -> set[str]:
    """Whatever a file on disk claims, only names that ``pack`` gives are ever deleted."""
    return {name for name in names if isinstance(name, str) and _OWN_NAME.fullmatch(name)}


def _flush(path: Path) -> None:
    """After a power cut, the metadata must not be on the disk without the shards."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
