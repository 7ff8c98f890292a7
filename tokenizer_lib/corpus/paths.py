"""From what the user typed to the files that are meant."""

import glob
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.corpus.streams.repositories import (
    A_DEPENDENCY,
    DEPENDENCIES,
    OF_A_SAVED_PAGE,
    code_among,
    files_of_saved_pages,
    is_page,
)
from tokenizer_lib.corpus.streams.unpacking import is_hidden
from tokenizer_lib.errors import CorpusError, Setting


class File(NamedTuple):
    path: Path
    name: str
    """What messages call it."""
    named: bool = True
    """Asked for by name, and not just found in a folder."""
    in_repository: bool = False


STANDARD_INPUT = File(Path("-"), "standard input")


def find_files(typed: Sequence[str], skipped: Counter[str]) -> list[File]:
    """In the order given; within a folder or a glob, by name. A file that a pattern finds again is read once."""
    files: list[File] = []
    seen: set[Path] = set()
    for text in typed:
        try:
            found = [STANDARD_INPUT] if text == "-" else list(_matches(text, skipped))
        except (OSError, ValueError) as error:
            raise cannot_open(text, error) from error
        for file in found:
            if file.name == text or file.path not in seen:
                files.append(file)
                seen.add(file.path)
    # HTML is also among source code when a glob or the shell has listed the files.
    code = code_among([file.path.as_posix() for file in files]) if any(is_page(file.name) for file in files) else ()
    return [
        file._replace(in_repository=True) if is_page(file.name) and file.path.as_posix() in code else file
        for file in files
    ]


def files_under(folder: str, skipped: Counter[str]) -> Iterator[File]:
    """Links to folders are followed, but never round a loop."""
    visited = set()

    def walk(parent: Path) -> Iterator[File]:
        visited.add(parent.resolve())
        for child in sorted(parent.iterdir(), key=lambda path: path.name):
            if is_hidden(child.name):
                skipped["hidden folder" if child.is_dir() else "hidden file"] += 1
            elif child.is_dir() and child.resolve() not in visited:
                yield from walk(child)
            elif child.is_file():
                yield File(child.absolute(), str(child), named=False)
            else:
                skipped["link"] += 1

    return walk(Path(folder))


def _with_code_marked(found: Iterator[File], skipped: Counter[str]) -> Iterator[File]:
    files = {file.path.as_posix(): file for file in found}
    code, of_pages = code_among(list(files)), files_of_saved_pages(list(files))
    # The folder itself may lie in node_modules, and is then meant.
    depth = min((file.path.parts.count(DEPENDENCIES) for file in files.values()), default=0)
    for path, file in files.items():
        if path in code and file.path.parts.count(DEPENDENCIES) > depth:
            skipped[A_DEPENDENCY] += 1
        elif path in of_pages:
            skipped[OF_A_SAVED_PAGE] += 1
        else:
            yield file._replace(in_repository=path in code)


def cannot_open(name: str, error: Exception) -> CorpusError:
    if isinstance(error, FileNotFoundError):
        return CorpusError(f"There is no file {name}. Check the path.")
    reason = getattr(error, "strerror", None) or error
    return CorpusError(f"Cannot read {name}: {reason}. Check the path, and that you may read it.")


def _matches(text: str, skipped: Counter[str]) -> Iterator[File]:
    if "://" in text:
        raise CorpusError(
            f"{text} is an address. Download the file first, or read it as a Hub dataset (", Setting("dataset"), ")."
        )
    # A name that exists is never a pattern: "notes [final].txt".
    expanded = text if os.path.lexists(text) else os.path.expanduser(text)  # noqa: PTH111
    if os.path.lexists(expanded):
        path = Path(expanded)
        yield from (
            _with_code_marked(files_under(expanded, skipped), skipped)
            if path.is_dir()
            else [File(path.absolute(), text)]
        )
        return
    if not any(character in text for character in "*?["):
        raise CorpusError(f"There is no file or folder {text!r}. Check the path.")
    matches = sorted(map(Path, glob.glob(expanded, recursive=True)), key=lambda path: path.parts)  # noqa: PTH207
    if not matches:
        raise CorpusError(f"No file matches {text}. Check the pattern; **/ reaches into folders, as in data/**/*.txt.")
    for path in matches:
        if not path.is_dir():
            yield File(path.absolute(), str(path), named=False)
        elif "**" not in text:  # with it, what is wanted from the folder has matched by itself
            yield from files_under(str(path), skipped)
