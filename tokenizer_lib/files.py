"""Write a result in a draft beside its target, and then rename it into place, so that the old one is never lost.

Replacing a folder takes several renames, and a signal can come between any two. So they are first written to a journal
in the draft. Whoever clears a draft away, its own run or a later one, first undoes a journal that was not finished.

A target can change while a run works, so it is checked again at the swap. A result that is refused then is kept under
another name.
"""

import errno
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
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
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Draft:
    """A hidden folder, locked for as long as its run lives. The result is written at ``new``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.new = folder / "new"
        self._old = folder / "old"

    def swap(
        self,
        leaving: Sequence[Path],
        arriving: Sequence[tuple[Path, Path]],
        check_leaving: Callable[[Path], None] = lambda moved: None,
    ) -> None:
        """Take the ``leaving`` paths away, and rename each ``arriving`` one to its place: all of that, or none.

        ``check_leaving`` sees each old path once it has been moved aside, where nobody can add to it any more.
        """
        self._old.mkdir()
        aside = [(path, self._old / str(number)) for number, path in enumerate(leaving)]
        journal = [[os.path.relpath(path, self.folder) for path in move] for move in (*aside, *arriving)]
        (self.folder / "moves").write_text(json.dumps(journal))
        _rename(self.folder / "moves", self.folder / _JOURNAL)
        for source, target in aside:
            _rename(source, target)
            check_leaving(target)
        for source, target in arriving:
            _rename_to_new(source, target)

    @contextmanager
    def kept_if_refused(self, result: Path, name: str) -> Iterator[None]:
        """If the block refuses to put the finished ``result`` in place, leave it beside the draft, as ``name-2``."""
        try:
            yield
        except OutputError as refusal:
            self.settle()
            stem, suffix = (name, "") if result.is_dir() else (Path(name).stem, Path(name).suffix)
            for number in count(2):
                with suppress(OutputError):
                    _rename_to_new(result, kept := self.folder.with_name(f"{stem}-{number}{suffix}"))
                    break
            raise OutputError(
                f"The result is saved as {kept}, because its place changed during the run: ", refusal.message
            ) from refusal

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
def new_file(target: PathLike, *, overwrite: bool = False, checked: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes ``target`` if the block succeeds.

    ``checked`` says that a run checked the target before it did the work, so that a refusal now must keep the result.
    """
    if not checked:
        _check_file_is_free(Path(target), overwrite)
    path = Path(target).resolve()
    with write_errors_explained(path), draft_in(path.parent) as draft:
        yield (result := draft.new / path.name)
        with draft.kept_if_refused(result, path.name):
            _check_file_is_free(Path(target), overwrite)
            if overwrite:
                _rename(result, path)
                return
            try:
                os.link(result, path)  # unlike a rename, it never replaces a file that has just appeared
            except OSError:
                _rename_to_new(result, path)


@contextmanager
def new_folder(
    target: PathLike, *, overwrite: bool = False, own_files: frozenset[str], checked: bool = False
) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes ``target`` if the block succeeds.

    Even with ``overwrite``, a folder is replaced only if it holds nothing but ``own_files``.
    """
    if not checked:
        _check_folder_is_free(Path(target), overwrite, own_files)
    path = Path(target).resolve()
    # A mount point cannot be renamed, and renaming the current folder would leave the user's shell in a deleted one.
    stays = path.is_dir() and (os.path.ismount(path) or path.samefile(os.curdir))

    def check_old(folder: Path) -> None:
        _check_names(target, _names_in(folder), overwrite, own_files)

    with write_errors_explained(path), draft_in(path if stays else path.parent) as draft:
        yield draft.new
        with draft.kept_if_refused(draft.new, path.name):
            if stays:
                names = _names_in(path) - {draft.folder.name}
                _check_names(target, names, overwrite, own_files)
                arriving = [(child, path / child.name) for child in draft.new.iterdir()]
                draft.swap([path / name for name in sorted(names)], arriving)
            else:
                _check_folder_is_free(Path(target), overwrite, own_files)
                draft.swap([path] if path.exists() else [], [(draft.new, path)], check_old)


def check_files_target(folder: PathLike, *, overwrite: bool, own_files: frozenset[str]) -> None:
    """Raise now what ``new_files`` would."""
    with write_errors_explained(folder), draft_in(Path(folder)):
        _files_to_replace(Path(folder), overwrite, own_files)


@contextmanager
def new_files(folder: PathLike, *, overwrite: bool, own_files: frozenset[str], checked: bool = False) -> Iterator[Path]:
    """Yield an empty folder to fill. Its files then take the place of ``own_files`` in ``folder``; the others stay."""
    path = Path(folder).resolve()
    with write_errors_explained(path), draft_in(path) as draft:
        if not checked:
            _files_to_replace(Path(folder), overwrite, own_files)
        yield draft.new
        with draft.kept_if_refused(draft.new, path.name):
            leaving = [path / name for name in _files_to_replace(Path(folder), overwrite, own_files)]
            draft.swap(leaving, [(child, path / child.name) for child in draft.new.iterdir()])


@contextmanager
def write_errors_explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a place that is writable and has room."
        ) from error


@contextmanager
def native_write_errors() -> Iterator[None]:
    """Libraries written in Rust, such as safetensors, give the system's error only as text. Make it an OSError."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) or not (found := re.search(r"\(os error (\d+)\)", str(error))):
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1]))) from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that says so if it runs out of room."""
    with full_scratch_explained(), tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def full_scratch_explained() -> Iterator[None]:
    """Around the writing of temporary files. Other errors pass as they are."""
    try:
        with native_write_errors():
            yield
    except OSError as error:
        # If every disk is full, Python finds no temporary folder at all.
        if error.errno not in _NO_ROOM and "No usable temporary directory" not in str(error):
            raise
        raise OutputError(
            f"Cannot write a temporary file: {error.strerror}. Make room, or set TMPDIR to a folder that has some."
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
        _check_names(path, _names_in(path), overwrite, own_files)


def _names_in(folder: Path) -> set[str]:
    empty_drafts = {draft.folder.name for draft in drafts_in(folder) if not draft.has_begun()}
    return {child.name for child in folder.iterdir()} - empty_drafts


def _check_names(path: PathLike, names: set[str], overwrite: bool, own_files: frozenset[str]) -> None:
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


def _rename_to_new(source: Path, target: Path) -> None:
    """Refuse a target that exists."""
    try:
        if not os.path.lexists(target):
            _rename(source, target)
            return
    except OSError:
        if not os.path.lexists(target):
            raise
    raise OutputError(f"{target} already exists. Choose another name, ", OR_OVERWRITE)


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
