"""A writer for each format. One writes one part, as the documents come, and keeps little in memory."""

import struct
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

COLUMN, LABELS = "input_ids", "labels"
NOT_LEARNT = -100
MASK_ENDING = "_mask"

_INDEX_HEADER = struct.Struct("<9sQBQQ")  # magic, version, code of the id type, sequences, document edges
_INDEX_MAGIC = b"MMIDIDX\0\0"
_INDEX_TYPE_CODES = {"uint8": 1, "uint16": 8, "int32": 4}
_INDEX_ENTRIES_AT_ONCE = 1 << 16
_ROW_GROUP_TOKENS = 500_000


class EncodedRows(NamedTuple):
    """The ids of row ``i`` are ``ids[offsets[i] : offsets[i + 1]]``. A row is a document, or a part of running text."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]
    closes: NDArray[np.bool_]
    """Whether each row is the last of its document."""
    learnt: NDArray[np.bool_] | None = None
    """For conversations, whether a model should learn each id."""

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def between(self, start: int, stop: int) -> "EncodedRows":
        offsets = self.offsets[start : stop + 1]
        tokens = slice(offsets[0], offsets[-1])
        learnt = None if self.learnt is None else self.learnt[tokens]
        return EncodedRows(self.ids[tokens], offsets - offsets[0], self.closes[start:stop], learnt)


class PartWriter(ABC):
    suffixes: ClassVar[tuple[str, ...]]
    id_types: ClassVar[tuple[str, ...]]
    """Narrowest first."""

    def __init__(self, stem: Path, id_type: str) -> None:
        self.paths = [stem.with_suffix(suffix) for suffix in self.suffixes]
        self._dtype = np.dtype(id_type).newbyteorder("<")

    @classmethod
    def id_type_for(cls, highest_id: int) -> str:
        return next((name for name in cls.id_types if highest_id <= np.iinfo(name).max), cls.id_types[-1])

    @abstractmethod
    def write(self, rows: EncodedRows) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @classmethod
    def with_labels(cls, stem: Path, id_type: str) -> "PartWriter":
        return _WithMask(cls(stem, id_type), cls(stem.with_name(stem.name + MASK_ENDING), "uint8"))


class _WithMask(PartWriter):
    """Beside the ids, files of the same format with a byte for each: 1 if it is learnt, and else 0."""

    def __init__(self, ids: PartWriter, mask: PartWriter) -> None:
        self._ids, self._mask, self.paths = ids, mask, [*ids.paths, *mask.paths]

    def write(self, rows: EncodedRows) -> None:
        assert rows.learnt is not None
        self._ids.write(rows)
        self._mask.write(rows._replace(ids=rows.learnt))

    def close(self) -> None:
        with closing(self._mask):
            self._ids.close()


class BinWriter(PartWriter):
    """The ids end to end, little-endian, with no header."""

    suffixes: ClassVar[tuple[str, ...]] = (".bin",)
    id_types: ClassVar[tuple[str, ...]] = ("uint16", "uint32")

    def __init__(self, stem: Path, id_type: str) -> None:
        super().__init__(stem, id_type)
        self._file = self.paths[0].open("wb")

    def write(self, rows: EncodedRows) -> None:
        self._file.write(np.ascontiguousarray(rows.ids, self._dtype).data)

    def close(self) -> None:
        self._file.close()


class MegatronWriter(BinWriter):
    """The same ``.bin``, and an index in which each row is one sequence.

    After its header, the index has three arrays: each sequence's length (int32), each sequence's place in bytes
    (int64), and each document's first sequence (int64), with one more for the end. The lengths are written as they
    come. The other two follow from them at the end.
    """

    suffixes = (".bin", ".idx")
    id_types = ("uint16", "int32")

    def __init__(self, stem: Path, id_type: str) -> None:
        super().__init__(stem, id_type)
        self._index = self.paths[1].open("wb")
        self._index.write(bytes(_INDEX_HEADER.size))
        self._sequences = 0
        self._running_on: list[int] = []
        """The sequences that start no document."""

    def write(self, rows: EncodedRows) -> None:
        super().write(rows)
        self._index.write(rows.lengths.astype("<i4").tobytes())
        self._running_on += (self._sequences + 1 + np.flatnonzero(~rows.closes)).tolist()
        self._sequences += len(rows.lengths)

    def close(self) -> None:
        count = self._sequences
        running_on = [sequence for sequence in self._running_on if sequence < count]
        with self._file, self._index as index:
            index.flush()
            self._write_places()
            for start in range(0, count + 1, _INDEX_ENTRIES_AT_ONCE):
                sequences = np.arange(start, min(start + _INDEX_ENTRIES_AT_ONCE, count + 1), dtype="<i8")
                index.write(sequences[~np.isin(sequences, running_on)].tobytes())
            edges = count + 1 - len(running_on)
            index.seek(0)
            index.write(_INDEX_HEADER.pack(_INDEX_MAGIC, 1, _INDEX_TYPE_CODES[self._dtype.name], count, edges))

    def _write_places(self) -> None:
        tokens_before = 0
        for start in range(0, self._sequences, _INDEX_ENTRIES_AT_ONCE):
            count = min(_INDEX_ENTRIES_AT_ONCE, self._sequences - start)
            lengths = np.fromfile(self.paths[1], "<i4", count, offset=_INDEX_HEADER.size + 4 * start)
            ends = tokens_before + np.cumsum(lengths, dtype=np.int64)
            self._index.write(((ends - lengths) * self._dtype.itemsize).astype("<i8").tobytes())
            tokens_before = int(ends[-1])


class ParquetWriter(PartWriter):
    """Parquet has no narrower integer on disk, and PyTorch's embeddings take this one."""

    suffixes = (".parquet",)
    id_types = ("int32",)

    def __init__(self, stem: Path, id_type: str, columns: tuple[str, ...] = (COLUMN,)) -> None:
        import pyarrow as pa  # late, because the other formats should not wait for it
        import pyarrow.parquet as pq

        super().__init__(stem, id_type)
        self._schema = pa.schema(dict.fromkeys(columns, pa.list_(pa.int32())))
        self._writer = pq.ParquetWriter(self.paths[0], self._schema, compression="zstd")
        self._waiting: list[EncodedRows] = []
        self._waiting_tokens = 0

    @classmethod
    def with_labels(cls, stem: Path, id_type: str) -> "PartWriter":
        return cls(stem, id_type, (COLUMN, LABELS))

    def write(self, rows: EncodedRows) -> None:
        self._waiting.append(rows)
        self._waiting_tokens += len(rows.ids)
        if self._waiting_tokens >= _ROW_GROUP_TOKENS:
            self._write_row_group()

    def close(self) -> None:
        with self._writer:
            if self._waiting:
                self._write_row_group()

    def _write_row_group(self) -> None:
        import pyarrow as pa

        waiting, self._waiting, self._waiting_tokens = self._waiting, [], 0
        columns = [
            pa.chunked_array([pa.ListArray.from_arrays(rows.offsets, _values(name, rows)) for rows in waiting])
            for name in self._schema.names
        ]
        self._writer.write_table(pa.table(columns, schema=self._schema))


def _values(column: str, rows: EncodedRows) -> NDArray[np.int32]:
    ids = rows.ids.astype(np.int32)
    return ids if column == COLUMN or rows.learnt is None else np.where(rows.learnt, ids, np.int32(NOT_LEARNT))


WRITERS: dict[str, type[PartWriter]] = {"bin": BinWriter, "megatron": MegatronWriter, "parquet": ParquetWriter}
