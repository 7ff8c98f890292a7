"""Write a result in a draft beside its target, and then rename it into place, so that the old one is never lost.

Replacing a folder takes several renames, and a signal can come between any two. So they are first written to a journal
in the draft. Whoever clears a draft away, its own run or a later one, first undoes a journal that was not finished.
"""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tokenizer_lib.errors import Message, OutputError, Setting

PathLike = str | os.PathLike[str]

DRAFT_PREFIX = ".draft-"
OR_OVERWRITE = Message("or ask to replace it (", Setting("overwrite", True), ").")

_LOCK, _JOURNAL = "lock", "journal.json"
# Windows refuses a rename while a virus scanner or the search index has a file open.
_RENAME_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5)
_STARTING_SECONDS = 3600


class Draft:
    """A hidden folder, locked for as long as its run lives. The result is written at ``new``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.new = folder / "new"
        self._old = folder / "old"

    def swap(self, leaving: Sequence[Path], arriving: Sequence[tuple[Path, Path]]) -> None:
        """Take the ``leaving`` paths away, and rename each ``arriving`` one to its place: all of that, or none."""
        self._old.mkdir()
        moves = [*((path, self._old / str(number)) for number, path in enumerate(leaving)), *arriving]
        journal = [[os.path.relpath(path, self.folder) for path in move] for move in moves]
        (self.folder / "moves").write_text(json.dumps(journal))
        _rename(self.folder / "moves", self.folder / _JOURNAL)
        for source, target in moves:
            _rename(source, target)

    def has_begun(self) -> bool:
        """A run makes nothing but its lock before it holds that."""
        return any(child.name != _LOCK for child in self.folder.glob("*"))

    def is_in_use(self) -> bool:
        try:
            with FileLock(self.folder / _LOCK, blocking=False):
                return False
        except Timeout:
            return True

    def settle(self) -> bool:
        """Undo an unfinished swap. False if something old could not go back, so that the draft must stay."""
        journal = self.folder / _JOURNAL
        if not journal.exists():
            return not self._old.is_dir() or not any(self._old.iterdir())
        moves = [(self.folder / source, self.folder / target) for source, target in json.loads(journal.read_text())]
        finished = not moves or not os.path.lexists(moves[-1][0])
        if finished:
            shutil.rmtree(self._old, ignore_errors=True)
        else:
            for source, target in reversed(moves):
                if os.path.lexists(target) and not os.path.lexists(source):
                    _rename(target, source)
            if any(self._old.iterdir()):
                return False
        journal.unlink()
        return True


@contextmanager
def draft_in(folder: Path, purpose: str = "") -> Iterator[Draft]:
    folder.mkdir(parents=True, exist_ok=True)
    clear_abandoned_drafts(folder)
    draft = Draft(Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX + purpose, dir=folder)).resolve())
    settled = False
    try:
        with FileLock(draft.folder / _LOCK):
            try:
                draft.new.mkdir()
                yield draft
            finally:
                settled = draft.settle()
    finally:
        if settled:
            shutil.rmtree(draft.folder, ignore_errors=True)


def drafts_in(folder: Path, purpose: str = "") -> list[Draft]:
    return [Draft(path.resolve()) for path in folder.glob(f"{DRAFT_PREFIX}{purpose}*") if not path.is_symlink()]


def clear_abandoned_drafts(folder: Path) -> None:
    """Remove what killed runs left, after putting back any result that one had moved aside."""
    for draft in drafts_in(folder):
        with suppress(OSError, ValueError):  # it is in use, just cleared by another run, or beyond mending
            status = draft.folder.stat()
            # In a shared folder, another user's journal must not move our files.
            mine = not hasattr(os, "getuid") or status.st_uid == os.getuid()
            if mine and (draft.has_begun() or time.time() - status.st_mtime > _STARTING_SECONDS):
                with FileLock(draft.folder / _LOCK, blocking=False):
                    settled = draft.settle()
                if settled:
                    shutil.rmtree(draft.folder)


def check_file_target(target: PathLike, *, overwrite: bool) -> None:
    """Raise now what ``new_file`` would, so that a long run can refuse its output before it starts."""
    _check_writable(target)
    _check_file_is_free(Path(target), overwrite)


def check_folder_target(target: PathLike, *, overwrite: bool, own_files: frozenset[str]) -> None:
    """The same for ``new_folder``."""
    _check_writable(target)
    _check_folder_is_free(Path(target), overwrite, own_files)


@contextmanager
def new_file(target: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes ``target`` if the block succeeds."""
    _check_file_is_free(Path(target), overwrite)
    path = Path(target).resolve()
    with write_errors_explained(path), draft_in(path.parent) as draft:
        yield draft.new / path.name
        _rename(draft.new / path.name, path)


@contextmanager
def new_folder(target: PathLike, *, overwrite: bool = False, own_files: frozenset[str]) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes ``target`` if the block succeeds.

    Even with ``overwrite``, a folder is replaced only if it holds nothing but ``own_files``.
    """
    _check_folder_is_free(Path(target), overwrite, own_files)
    path = Path(target).resolve()
    # A mount point cannot be renamed, and renaming the current folder would leave the user's shell in a deleted one.
    stays = path.is_dir() and (os.path.ismount(path) or path.samefile(os.curdir))
    with write_errors_explained(path), draft_in(path if stays else path.parent) as draft:
        yield draft.new
        if stays:
            draft.swap(_contents(path), [(child, path / child.name) for child in draft.new.iterdir()])
        else:
            draft.swap([path] if path.exists() else [], [(draft.new, path)])


def check_files_target(folder: PathLike, *, overwrite: bool, own_files: frozenset[str]) -> None:
    """Raise now what ``new_files`` would."""
    with write_errors_explained(folder), draft_in(Path(folder)):
        _files_to_replace(Path(folder), overwrite, own_files)


@contextmanager
def new_files(folder: PathLike, *, overwrite: bool, own_files: frozenset[str]) -> Iterator[Path]:
    """Yield an empty folder to fill. Its files then take the place of ``own_files`` in ``folder``; the others stay."""
    path = Path(folder).resolve()
    with write_errors_explained(path), draft_in(path) as draft:
        leaving = _files_to_replace(Path(folder), overwrite, own_files)
        yield draft.new
        arriving = [(child, path / child.name) for child in draft.new.iterdir()]
        draft.swap([path / name for name in leaving], arriving)


@contextmanager
def write_errors_explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a place that is writable and has room."
        ) from error


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total


def _check_writable(target: PathLike) -> None:
    """Rehearse making ``target`` in a draft, since permissions alone do not tell."""
    path = Path(os.path.realpath(target))
    existing = next(filter(os.path.lexists, path.parents), path)
    with write_errors_explained(target), draft_in(existing) as draft:
        (draft.new / path.relative_to(existing)).mkdir(parents=True, exist_ok=True)


def _check_file_is_free(path: Path, overwrite: bool) -> None:
    with write_errors_explained(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
        if path.exists() and not overwrite:
            raise OutputError(f"{path} already exists. Choose another name, ", OR_OVERWRITE)


def _check_folder_is_free(path: Path, overwrite: bool, own_files: frozenset[str]) -> None:
    with write_errors_explained(path):
        # A killed run may have moved the folder, or some of its files, aside.
        clear_abandoned_drafts(path.resolve().parent)
        clear_abandoned_drafts(path)
        if not path.exists():
            return
        if not path.is_dir():
            raise OutputError(f"{path} is a file. Give the name of a folder.")
        empty_drafts = {draft.folder.name for draft in drafts_in(path) if not draft.has_begun()}
        names = {child.name for child in path.iterdir()} - empty_drafts
    if others := sorted(names - own_files):
        raise OutputError(
            f"{path} holds other files, such as {others[0]}, which replacing it would delete. Choose a new folder."
        )
    if names and not overwrite:
        raise OutputError(f"{path} already exists. Choose another name, ", OR_OVERWRITE)


def _files_to_replace(folder: Path, overwrite: bool, own_files: frozenset[str]) -> list[str]:
    names = sorted(child.name for child in folder.iterdir() if child.name in own_files)
    if names and not overwrite:
        raise OutputError(f"{folder / names[0]} already exists. Choose another folder, ", OR_OVERWRITE)
    return names


def _contents(folder: Path) -> list[Path]:
    return [child for child in folder.iterdir() if not child.name.startswith(DRAFT_PREFIX)]


def _rename(source: Path, target: Path) -> None:
    for pause in _RENAME_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def json_bytes(content: object) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()
