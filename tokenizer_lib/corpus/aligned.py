"""Files whose lines or rows correspond to those of another, so that every one counts, empty ones too."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tokenizer_lib.corpus.blocks import texts_in
from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.files import opened
from tokenizer_lib.corpus.formats.columns import ColumnError, sentence_columns
from tokenizer_lib.corpus.formats.detect_format import FileReader
from tokenizer_lib.corpus.memory import Strings
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.paths import File, cannot_open, files_under
from tokenizer_lib.corpus.reading import Reading, Source, UnreadableError
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.corpus.streams.unpacking import COMPRESSED_EXTENSIONS, Unpacker
from tokenizer_lib.corpus.summary import skipped_notes
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike, full_scratch_explained
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import counted, listed

_SAMPLE_ROWS = 200


def read_aligned_lines(
    path: PathLike,
    *,
    name: str | None = None,
    limits: Limits | None = None,
    notes: list[str] | None = None,
    formats: Counter[str] | None = None,
    **options: Any,
) -> Iterator[str]:
    """Every line of a text, or every cell of a text column, read as a corpus with these options would be.

    Only "\\n" ends a line, and a "\\r" just before it is dropped. Messages call the file ``name``. What was guessed or
    left out is added to ``notes``, and its format to ``formats``, once the last line has been read.
    """
    file, reading = File(Path(path), name or str(path)), Reading(aligned=True)
    yield from _lines(file, reading, limits, options)
    if formats is not None:
        formats.update(reading.formats)
    if notes is not None:
        found = [*reading.guesses(), *reading.notes, *skipped_notes(reading.skipped), *reading.problems]
        notes += [note for note in found if note not in notes]


def language_columns(
    path: PathLike, *, name: str, limits: Limits | None, notes: list[str], **options: Any
) -> list[str]:
    """The columns of a table, or the languages of a TMX file, that hold sentences. Plain text has none."""
    file = File(Path(path), name)

    def first_cells(reading: Reading, column: str | None) -> list[str]:
        return list(islice(_lines(file, reading, limits, options | {"column": column}), _SAMPLE_ROWS))

    try:
        first_cells(reading := Reading(aligned=True, rows_left=_SAMPLE_ROWS), None)
        columns = reading.columns
    except ColumnError as error:
        columns = error.columns
    samples = {column: first_cells(Reading(aligned=True, rows_left=_SAMPLE_ROWS), column) for column in columns}
    languages = sentence_columns(samples)
    if len(languages) > 1 and (others := [column for column in columns if column not in languages]):
        notes.append(f"In {name}, these columns were not taken for languages: {listed(map(repr, others))}.")
    return languages


def _lines(file: File, reading: Reading, limits: Limits | None, options: dict[str, Any]) -> Iterator[str]:
    budget = Budget(limits)
    reader = FileReader(ReadOptions.of(options), reading, budget)

    def read_only_file(stream: Stream) -> Iterator[bytes]:
        if reading.files:
            raise UnreadableError(f"{file.name} is not one file of lines", "Give a single file; it may be compressed")
        return reader(stream)

    with opened(file) as handle:
        stream = Stream(file.name, handle.read, file=handle if handle.seekable() else None)
        for block in Unpacker(read_only_file, reading, budget).blocks(stream, named=True):
            yield from texts_in(block)


@dataclass(frozen=True)
class Sentences:
    """The source of a corpus of sentences that are in memory, and that still knows the formats that they came in."""

    lines: list[str]
    formats: Counter[str]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        reading.formats.update(self.formats)
        return Strings(self.lines).blocks(reading)

    def parts(self, target_bytes: int) -> list[Source]:
        return Strings(self.lines).parts(target_bytes)


def check_aligned(corpora: Mapping[str, Corpus]) -> None:
    sizes = {language: corpus.fingerprint()["documents"] for language, corpus in corpora.items()}
    first = next(iter(sizes))
    if odd := next((language for language in sizes if sizes[language] != sizes[first]), None):
        raise CorpusError(
            f"The texts are not aligned: {first} has {counted(sizes[first], 'sentence')} and {odd} has {sizes[odd]:,}. "
            "Give the same sentences in each language, one on a line."
        )


def unpack_aligned_files(archive: PathLike, folder: Path, *, limits: Limits | None = None) -> dict[str, Path]:
    """Copy the files in a zip or a tar into ``folder``. They are returned by their names within the archive."""
    file = File(Path(archive), Path(archive).name)
    unpacked: dict[str, Path] = {}

    def copy(stream: Stream) -> Iterator[bytes]:
        inner = stream.name.removeprefix(f"{file.name}/")
        # Only the last part of a stranger's path is used, in a folder of its own.
        target = unpacked[inner] = folder / str(len(unpacked)) / (Path(inner).name.strip(".") or "file")
        target.parent.mkdir()
        with full_scratch_explained(), target.open("wb") as written:
            written.writelines(iter(lambda: stream.read(1 << 20), b""))
        return iter(())

    with opened(file) as handle:
        list(Unpacker(copy, Reading(aligned=True), Budget(limits)).blocks(Stream(file.name, handle.read), named=True))
    return unpacked


def find_language_files(folder: PathLike, language: str) -> list[Path]:
    """``*.en`` and ``*.en.gz`` at any depth, in any letter case, sorted by path. Hidden files are left out."""
    if not Path(folder).is_dir():
        raise CorpusError(f"{folder} is not a folder. Give the folder that holds the *.{language} files.")
    ending = "." + language.lower().removeprefix(".")
    endings = (ending, *(f"{ending}.{extension}" for extension in COMPRESSED_EXTENSIONS))
    try:
        return [Path(file.name) for file in files_under(str(folder), Counter()) if file.name.lower().endswith(endings)]
    except OSError as error:
        raise cannot_open(str(folder), error) from error
