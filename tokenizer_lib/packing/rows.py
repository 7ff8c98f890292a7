"""Encoded sentences of one side, kept as one array so that a million cost little more than their ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.packing.sides import Side
from tokenizer_lib.packing.special_tokens import RowIds

Numbers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

WRAPPING = 2  # BOS and EOS


@dataclass(frozen=True)
class Rows:
    ids: Numbers
    """All rows end to end, without BOS and EOS."""
    sizes: Numbers

    @staticmethod
    def encode(side: Side, texts: list[str], *, seed: int, first_row: int) -> "Rows":
        if side.dropout:
            rows = side.tokenizer.encode_batch(
                texts,
                add_special_tokens=False,
                special_as_text=True,
                dropout=side.dropout,
                seed=seed,
                first_row=first_row,
            )
            sizes = np.fromiter(map(len, rows), np.int64, len(rows))
            ids = np.fromiter(chain.from_iterable(rows), np.uint32, int(sizes.sum()))
        else:
            found = side.tokenizer.encode_corpus(texts)
            ids, sizes = found.ids, np.diff(found.offsets)
        return Rows(ids.astype(np.min_scalar_type(ids.max(initial=0))), sizes)

    def reversed(self) -> "Rows":
        ends = np.cumsum(self.sizes)
        return Rows(self.ids[np.repeat(2 * ends - self.sizes - 1, self.sizes) - np.arange(len(self.ids))], self.sizes)

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        return Rows(np.concatenate([part.ids for part in parts]), np.concatenate([part.sizes for part in parts]))

    @cached_property
    def lengths(self) -> Numbers:
        """With BOS and EOS."""
        return self.sizes + WRAPPING

    @cached_property
    def _starts(self) -> Numbers:
        return np.cumsum(self.sizes) - self.sizes

    def only(self, kept: Flags) -> "Rows":
        return self if kept.all() else Rows(self.ids[np.repeat(kept, self.sizes)], self.sizes[kept])

    def padded(self, chosen: Numbers, special: RowIds) -> Numbers:
        """The ``chosen`` rows as a matrix: BOS, ids, EOS, then padding."""
        sizes = self.sizes[chosen]
        columns = np.arange(sizes.max())
        matrix = np.full((len(chosen), len(columns) + WRAPPING), special.pad, np.int32)
        ids = self.ids.take(self._starts[chosen, None] + columns, mode="clip")
        np.copyto(matrix[:, 1:-1], ids, where=columns < sizes[:, None], casting="unsafe")
        matrix[:, 0] = special.bos
        matrix[np.arange(len(chosen)), sizes + 1] = special.eos
        return matrix
