"""Two files, or two columns of one, whose lines belong together, streamed in step."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tokenizer_lib.corpus import read_aligned_lines
from tokenizer_lib.corpus.aligned import language_columns
from tokenizer_lib.errors import PackError, Setting
from tokenizer_lib.files import PathLike
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import counted, listed

_CHUNK_LINES = 4096


@dataclass(frozen=True)
class LineFile:
    """A file with the name that messages give it, and the limits that hold if a visitor uploaded it."""

    path: PathLike
    name: str
    limits: Limits | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    """Options of a corpus, such as the column."""

    @staticmethod
    def of(given: "LineFile | PathLike") -> "LineFile":
        if isinstance(given, LineFile):
            return given
        try:
            path = Path(given)
        except TypeError as error:
            raise PackError(f"pack reads files, but got a {type(given).__name__}. Give the path of each.") from error
        if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 (Path.exists can raise)
            raise PackError(f"{given} is a pipe, which cannot be read twice. Give a file; it may be compressed.")
        return LineFile(path, str(given))

    def lines(self, notes: list[str] | None = None) -> Iterator[str]:
        return read_aligned_lines(self.path, name=self.name, limits=self.limits, notes=notes, **self.reading)


class Chunk(NamedTuple):
    """Neighbouring pairs of one fragment. ``first_row`` counts from 0 at the top of the files."""

    first_row: int
    src: list[str]
    tgt: list[str]


class AlignedFiles:
    """Building this reads both files once, and refuses them unless they are equally long."""

    def __init__(self, src: LineFile, tgt: LineFile | None, options: PackOptions, progress: Progress) -> None:
        self.notes: list[str] = []
        reading = {"encoding": options.encoding, "format": options.format, "header": options.header}
        # For one table, `column` names both sides, as it does for Languages: en,fr.
        first, _, second = (options.column or "").partition(",")
        usual = (options.column, options.column) if tgt else (first or None, second.strip() or None)
        columns = [options.src_column or usual[0], options.tgt_column or usual[1]]
        if tgt is None or Path(tgt.path) == Path(src.path):
            columns = self._columns_of_one_file(src, columns, reading, must_be_table=tgt is None)
        src, tgt = (
            replace(file, reading=reading | {"column": column})
            for file, column in zip((src, tgt or src), columns, strict=True)
        )
        self.files = {"src": src, "tgt": tgt}
        self.pairs, targets = self._count(src, progress), self._count(tgt, progress)
        if self.pairs != targets:
            raise PackError(
                f"{src.name} has {counted(self.pairs, 'line')}, but {tgt.name} has {counted(targets, 'line')}. "
                "Line N of one must translate line N of the other. Find where they go out of step, and repair that."
            )
        if not self.pairs:
            raise PackError(f"{src.name} and {tgt.name} are empty. Give files with one sentence a line.")

    def chunks(self, lines_per_fragment: int) -> Iterator[Chunk]:
        sources, targets = (file.lines() for file in self.files.values())
        row = 0
        while row < self.pairs:
            size = min(_CHUNK_LINES, lines_per_fragment - row % lines_per_fragment, self.pairs - row)
            chunk = Chunk(row, list(islice(sources, size)), list(islice(targets, size)))
            if len(chunk.src) != size or len(chunk.tgt) != size:
                raise self._changed()
            yield chunk
            row += size
        if next(sources, None) is not None or next(targets, None) is not None:
            raise self._changed()

    def _columns_of_one_file(
        self, file: LineFile, asked: list[str | None], reading: Mapping[str, Any], *, must_be_table: bool
    ) -> list[str | None]:
        """The source's column and the target's. Of two languages, the first is the source unless one was named."""
        found = language_columns(file.path, name=file.name, limits=file.limits, notes=[], **reading)
        if (all(asked) and found) or (len(found) < 2 and not must_be_table):
            return asked
        if len(found) < 2:
            raise PackError(
                f"{file.name} has only one language. Give its translation too, or a table with a column for each. "
                "If it is such a table, give its format (",
                Setting("format", ...),
                ").",
            )
        free = [column for column in found if not any(_is_named(column, name) for name in asked if name)]
        if len(free) != asked.count(None):
            raise PackError(
                f"{file.name} has {listed(map(repr, found[:30]))}. Choose the source and the target (",
                Setting("src_column", ...),
                " and ",
                Setting("tgt_column", ...),
                ").",
            )
        source, target = (name or free.pop(0) for name in asked)
        self.notes.append(f"In {file.name}, {source!r} was taken as the source and {target!r} as the target.")
        return [source, target]

    def _count(self, file: LineFile, progress: Progress) -> int:
        lines, count = file.lines(self.notes), 0
        while more := len(list(islice(lines, _CHUNK_LINES))):
            count += more
            progress(Step(f"Reading {file.name}", count, None, "lines"))
        return count

    def _changed(self) -> PackError:
        return PackError(
            f"{self.files['src'].name} or {self.files['tgt'].name} changed while it was being packed. "
            "Try again once nothing writes to them."
        )


def _is_named(column: str, name: str) -> bool:
    """``en`` also names ``translation.en`` and ``en-US``."""
    return f".{name.casefold()}-" in f".{column.casefold()}-"


@dataclass(frozen=True)
class TrainingText:
    """The lines of one side or of both. It has a length, which tells a trainer that it can be read again."""

    aligned: AlignedFiles
    sides: tuple[str, ...]

    def __len__(self) -> int:
        return self.aligned.pairs * len(self.sides)

    def __iter__(self) -> Iterator[str]:
        for side in self.sides:
            yield from self.aligned.files[side].lines()
