"""Write results beside their target and then rename them, so that a crash leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tokenizer_lib.errors import OutputError

PathLike = str | os.PathLike[str]

_OVERWRITE_HINT = "Choose another name, or ask to replace it (--overwrite, or overwrite=True)."


def check_file_target(target: PathLike, *, overwrite: bool) -> None:
    path = Path(target)
    with _explained(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
        if path.exists() and not overwrite:
            raise OutputError(f"{path} already exists. {_OVERWRITE_HINT}")


def check_folder_target(target: PathLike, *, overwrite: bool, own_files: frozenset[str]) -> None:
    """Refuse a folder that is in use. Even when asked, replace only one that holds nothing but ``own_files``."""
    path = Path(target)
    with _explained(path):
        if not path.exists():
            return
        if not path.is_dir():
            raise OutputError(f"{path} is a file. Give the name of a folder.")
        names = {child.name for child in path.iterdir()}
    if others := sorted(names - own_files):
        raise OutputError(
            f"{path} holds other files, such as {others[0]}, which replacing it would delete. Choose a new folder."
        )
    if names and not overwrite:
        raise OutputError(f"{path} already exists. {_OVERWRITE_HINT}")


@contextmanager
def new_file(target: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes ``target`` if the block succeeds."""
    check_file_target(target, overwrite=overwrite)
    path = Path(target).resolve()
    with _explained(path), _scratch_in(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def new_folder(target: PathLike, *, overwrite: bool = False, own_files: frozenset[str]) -> Iterator[Path]:
    """Yield an empty folder to fill, which becomes ``target`` if the block succeeds."""
    check_folder_target(target, overwrite=overwrite, own_files=own_files)
    path = Path(target).resolve()
    # A mount point cannot be renamed, and renaming the current folder would leave the user's shell in a deleted one.
    stays = path.is_dir() and (os.path.ismount(path) or path.samefile(os.curdir))
    with _explained(path), _scratch_in(path if stays else path.parent) as scratch:
        draft, old = scratch / "new", scratch / "old"
        draft.mkdir()
        yield draft
        if stays:
            old.mkdir()
            away = [(child, old / child.name) for child in path.iterdir() if child != scratch]
            _rename_all([*away, *((child, path / child.name) for child in draft.iterdir())])
        else:
            _rename_all([(path, old)] * path.exists() + [(draft, path)])


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """All of them, or none."""
    with ExitStack() as undo:
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a place that is writable and has room."
        ) from error
