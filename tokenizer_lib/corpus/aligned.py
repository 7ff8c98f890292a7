"""Files whose lines correspond to those of another, so that every line counts, empty ones too."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.files import opened
from tokenizer_lib.corpus.formats.text import whole_lines
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.paths import File, cannot_open, files_under
from tokenizer_lib.corpus.reading import Reading, UnreadableError
from tokenizer_lib.corpus.streams.decoding import Decoder
from tokenizer_lib.corpus.streams.file_types import container_of, refuse_other_kinds
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.corpus.streams.unpacking import COMPRESSED_EXTENSIONS, Unpacker
from tokenizer_lib.errors import CorpusError
from tokenizer_lib.files import PathLike, full_scratch_explained
from tokenizer_lib.settings import Limits
from tokenizer_lib.wording import counted


def read_aligned_lines(
    path: PathLike,
    *,
    encoding: str | None = None,
    name: str | None = None,
    limits: Limits | None = None,
    notes: list[str] | None = None,
) -> Iterator[str]:
    """Every line, decoded as a corpus would be. Only "\\n" ends a line, and a "\\r" just before it is dropped.

    Messages call the file ``name``. A guessed encoding is added to ``notes`` once the last line has been read.
    """
    file = File(Path(path), name or str(path))
    options = ReadOptions.of({"encoding": encoding})
    reading = Reading(aligned=True)
    budget = Budget(limits)

    def read_file(stream: Stream) -> Iterator[bytes]:
        reading.files += 1
        if reading.files > 1 or container_of(stream.peek()):
            raise UnreadableError(f"{file.name} is not one file of lines", "Give a plain or compressed text file")
        refuse_other_kinds(stream.name, stream.peek())
        return whole_lines(Decoder(stream, options.encoding, reading).chunks(lone_cr_ends_line=False))

    with opened(file) as handle:
        for chunk in Unpacker(read_file, reading, budget).blocks(Stream(file.name, handle.read), named=True):
            yield from chunk.decode().split("\n")[:-1]
    if notes is not None:
        notes += [note for note in reading.guesses() if note not in notes]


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
