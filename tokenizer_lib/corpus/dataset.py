"""Corpora from Hub datasets. Their files go through the same readers as local ones."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lib.corpus.corpus import Corpus
from tokenizer_lib.corpus.formats.detect_format import FileReader
from tokenizer_lib.corpus.memory import Remembered
from tokenizer_lib.corpus.options import Origin, ReadOptions
from tokenizer_lib.corpus.reading import Reading, Source
from tokenizer_lib.corpus.streams.file_types import container_of
from tokenizer_lib.corpus.streams.stream import Budget, Stream
from tokenizer_lib.corpus.streams.unpacking import Unpacker
from tokenizer_lib.errors import CorpusError, Message, Setting
from tokenizer_lib.hub.datasets import RemoteFile, find_dataset
from tokenizer_lib.options import keywords_from
from tokenizer_lib.settings import Limits


@keywords_from(ReadOptions)
def read_dataset(
    name: str,
    *,
    config: str | None = None,
    split: str | None = None,
    rows: int | None = None,
    token: str | None = None,
    limits: Limits | None = None,
    **options: Any,
) -> Corpus:
    """Stream a split, or its first ``rows``.

    ``read_dataset("Salesforce/wikitext", config="wikitext-103-raw-v1", rows=100_000)``
    """
    if rows is not None and (not isinstance(rows, int) or rows < 1):
        raise CorpusError(f"The row limit is {rows!r}. Give a whole number of 1 or more, or none for all rows.")
    reading_options = ReadOptions.of(options)
    found = find_dataset(name, config=config, split=split, token=token)
    origin = Origin(dataset=found.name, config=config or None, split=split or None, rows=rows, options=reading_options)
    budget = Budget(limits, advice=Message(" Ask for fewer rows (", Setting("rows", ...), ")."))
    within = ", ".join(part for part in (found.config, found.split) if part and part != "default")
    source = Remembered(_Dataset(found.files, reading_options, rows, budget, found.notes))
    return Corpus.opened(source, name=f"{found.name} ({within})", origin=origin)


@dataclass(frozen=True)
class _Dataset:
    files: tuple[RemoteFile, ...]
    options: ReadOptions
    rows: int | None
    budget: Budget
    notes: tuple[str, ...]

    def blocks(self, reading: Reading) -> Iterator[bytes]:
        budget = copy.copy(self.budget)
        unpacker = Unpacker(FileReader(self.options, reading, budget), reading, budget)
        reading.rows_left = self.rows
        reading.notes += self.notes
        for file in self.files:
            if reading.rows_left == 0:
                return
            budget.count_files(1)
            with file.open() as handle:
                plain = container_of(handle.peek()) is None
                stream = Stream(file.path, budget.metered(handle.read) if plain else handle.read, file=handle)
                yield from unpacker.blocks(stream, named=len(self.files) == 1)
            if reading.survey and not reading.survey.files:  # a split's files all have one format
                return

    def read_as(self, options: ReadOptions) -> "_Dataset":
        return replace(self, options=options)

    def parts(self, target_bytes: int) -> list[Source]:
        return [self] if self.rows else [replace(self, files=(file,)) for file in self.files]
