"""Corpora from files, folders and globs."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path

from tokenizer_lib.corpus.corpus import Corpus, Origin
from tokenizer_lib.corpus.formats.text import text_blocks
from tokenizer_lib.corpus.memory import parts_in_memory
from tokenizer_lib.corpus.options import ReadOptions
from tokenizer_lib.corpus.reading import Reading
from tokenizer_lib.errors import CorpusError


@dataclass(frozen=True)
class Files:
    paths: tuple
    options: ReadOptions

    def blocks(self, reading):
        for path in self.paths:
            with Path(path).open(encoding="utf-8-sig") as stream:
                chunks = (text.encode() for text in iter(lambda: stream.read(1 << 20), ""))
                yield from text_blocks(chunks, self.options.unit or "line", reading)

    def parts(self, target_bytes):
        return parts_in_memory(self.blocks(Reading()), target_bytes)


def read_corpus(paths, **options):
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    found = [path for pattern in given for path in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
    if not found:
        raise CorpusError(f"There is no file {given}.")
    origin = Origin(paths=tuple(given), options=ReadOptions.of(options))
    return Corpus.opened(Files(tuple(found), origin.options), name=Path(found[0]).name, origin=origin)


def read_uploads(paths, limits=None, **options):
    return read_corpus(paths, **options)
