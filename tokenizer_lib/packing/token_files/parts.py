"""Share a split's rows out among its parts, in order. A row is never cut."""

from pathlib import Path

import numpy as np

from tokenizer_lib.errors import LimitError, Setting
from tokenizer_lib.packing.token_files.formats import WRITERS, EncodedRows, PartWriter
from tokenizer_lib.packing.token_files.manifest import WrittenPart
from tokenizer_lib.packing.token_files.options import TokenFileOptions

MOST_PARTS = 100_000
"""As many as five digits can number, so that their names sort in order."""


class SplitWriter:
    """For the ``stem`` out/train, it writes out/train.bin, or out/train-00000.bin and so on."""

    def __init__(self, stem: Path, id_type: str, options: TokenFileOptions, most_parts: int) -> None:
        self.parts: list[WrittenPart] = []
        self._stem, self._id_type, self._options, self._most_parts = stem, id_type, options, most_parts
        self._writer: PartWriter | None = None
        self._documents = self._tokens = 0

    def write(self, rows: EncodedRows) -> None:
        start, total = 0, len(rows.lengths)
        while start < total:
            stop = self._end_of_part(rows, start)
            if stop > start:
                self._add(rows.between(start, stop))
            if stop < total:
                self.close()
            start = stop

    def close(self) -> None:
        """Finish the part that is open."""
        writer, self._writer = self._writer, None
        if writer:
            writer.close()
            self.parts.append(WrittenPart(tuple(path.name for path in writer.paths), self._documents, self._tokens))
            self._documents = self._tokens = 0

    def _end_of_part(self, rows: EncodedRows, start: int) -> int:
        """An empty part takes one row however long that is."""
        if self._options.part_tokens is None:
            return len(rows.offsets) - 1
        room = self._options.part_tokens - self._tokens
        stop = int(np.searchsorted(rows.offsets, rows.offsets[start] + room, "right")) - 1
        return max(stop, start if self._writer else start + 1)

    def _add(self, rows: EncodedRows) -> None:
        if self._writer is None:
            self._writer = self._new_part(labelled=rows.learnt is not None)
        self._writer.write(rows)
        self._documents += int(rows.closes.sum())
        self._tokens += len(rows.ids)

    def _new_part(self, *, labelled: bool) -> PartWriter:
        if len(self.parts) == self._most_parts:
            raise LimitError(f"That makes over {self._most_parts:,} parts. Raise ", Setting("part_tokens"), ".")
        number = "" if self._options.part_tokens is None else f"-{len(self.parts):05}"
        writer, stem = WRITERS[self._options.format], self._stem.with_name(self._stem.name + number)
        return (writer.with_labels if labelled else writer)(stem, self._id_type)
