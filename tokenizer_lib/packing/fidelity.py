"""Which rows do not decode to their line, and which of those have lost some of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenizer_lib.corpus.blocks import joined
from tokenizer_lib.internals import stage_steps
from tokenizer_lib.packing.rows import Flags, Rows
from tokenizer_lib.tokenizer import Tokenizer
from tokenizer_lib.tokenizer.encoders.corpus_encoder import changed_documents
from tokenizer_lib.tokenizer.encoders.dropped_characters import drops_characters
from tokenizer_lib.tokenizer.encoders.round_trips import RoundTrips, decodes_by_token


class Faults(NamedTuple):
    changed: Flags
    """The row decodes to other text, though nothing is lost."""
    losing: Flags


class FaultFinder:
    """Threads may share one."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        library = tokenizer.library
        # Under dropout no compiled encoder is built, which would bring its own.
        self._trips = RoundTrips(library) if decodes_by_token(stage_steps(library.decoder)) else None
        self._drops_characters = drops_characters(library)

    def __call__(self, texts: Sequence[str], rows: Rows) -> Faults:
        block, ids, edges = (
            joined(map(str.encode, texts)),
            rows.ids.astype(np.int64),
            np.append(0, np.cumsum(rows.sizes)),
        )
        differs = (
            self._trips.changed(block, ids, edges)
            if self._trips
            else changed_documents(self._tokenizer, block, ids, edges)
        )
        losing = np.zeros(len(texts), np.bool_)
        if self._tokenizer.unknown_id is not None:
            losing[np.searchsorted(edges, np.flatnonzero(ids == self._tokenizer.unknown_id), "right") - 1] = True
        if self._drops_characters:
            suspects = np.flatnonzero(differs).tolist()
            splits = self._tokenizer.split_batch([texts[row] for row in suspects], special_as_text=True)
            losing[suspects] |= np.array([any(part.lost_characters for part in split) for split in splits], np.bool_)
        return Faults(differs & ~losing, differs & losing)
