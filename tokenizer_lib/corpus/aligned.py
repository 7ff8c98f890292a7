"""Files whose lines correspond to those of another, so that every line counts, empty ones too."""

from collections.abc import Iterator
from pathlib import Path

from tokenizer_lib.files import PathLike


def read_aligned_lines(path: PathLike, *, encoding: str | None = None) -> Iterator[str]:
    with Path(path).open(encoding=encoding or "utf-8-sig", newline="\n") as stream:
        for line in stream:
            yield line.removesuffix("\n").removesuffix("\r")


def find_language_files(folder: PathLike, language: str) -> list[Path]:
    return sorted(Path(folder).rglob(f"*.{language}"))
