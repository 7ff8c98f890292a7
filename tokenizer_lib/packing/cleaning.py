"""Which pairs to drop, and why. A pair is counted once, under the first reason that holds."""

import hashlib
import json
import operator
from collections import Counter
from typing import IO

import numpy as np

from tokenizer_lib.packing.lines import Chunk
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.rows import Flags, Rows

REASONS = {
    "empty": "a side is empty",
    "too_short": "a side is too short",
    "too_long": "a side is too long",
    "gap": "the gap in length is too large",
    "ratio": "the ratio of lengths is too large",
    "identical": "both sides are the same",
    "duplicate": "the pair is a repeat",
}


class Cleaner:
    """Takes the chunks in the order of the files, so that the first of several equal pairs is the one kept."""

    def __init__(self, options: PackOptions, log: IO[str] | None) -> None:
        self._options = options
        self._log = log
        self._seen: set[bytes] = set()
        self._dropped: Counter[str] = Counter()

    @property
    def dropped(self) -> dict[str, int]:
        return {reason: self._dropped[reason] for reason in REASONS if self._dropped[reason]}

    def keep(self, chunk: Chunk, src: Rows, tgt: Rows) -> Flags:
        kept = np.ones(len(chunk.src), np.bool_)
        if not self._options.clean:
            return kept
        reasons: dict[int, str] = {}
        for reason, holds in self._faults(chunk, src, tgt).items():
            reasons |= dict.fromkeys(np.flatnonzero(holds & kept).tolist(), reason)
            kept &= ~holds
        if self._options.drop_duplicates:
            for row in np.flatnonzero(kept).tolist():
                if self._is_repeat(chunk.src[row], chunk.tgt[row]):
                    reasons[row], kept[row] = "duplicate", False
        self._dropped.update(reasons.values())
        if self._log:
            for row, reason in sorted(reasons.items()):
                record = {"line": chunk.first_row + row + 1, "reason": reason}
                texts = {"src": chunk.src[row], "tgt": chunk.tgt[row]}
                self._log.write(json.dumps(record | texts, ensure_ascii=False) + "\n")
        return kept

    def _faults(self, chunk: Chunk, src: Rows, tgt: Rows) -> dict[str, Flags]:
        options = self._options
        shorter, longer = np.minimum(src.lengths, tgt.lengths), np.maximum(src.lengths, tgt.lengths)
        faults = {
            "empty": _is_empty(chunk.src, src) | _is_empty(chunk.tgt, tgt),
            "too_short": shorter < options.min_length,
            "too_long": longer > options.max_length,
        }
        if options.max_gap is not None:
            faults["gap"] = longer - shorter > options.max_gap
        if options.max_ratio is not None:
            faults["ratio"] = longer / shorter > options.max_ratio
        if options.drop_identical:
            faults["identical"] = np.fromiter(map(operator.eq, chunk.src, chunk.tgt), np.bool_)
        return faults

    def _is_repeat(self, src: str, tgt: str) -> bool:
        digest = hashlib.blake2b(f"{src}\n{tgt}".encode(), digest_size=14).digest()
        repeat = digest in self._seen
        self._seen.add(digest)
        return repeat


def _is_empty(texts: list[str], rows: Rows) -> Flags:
    blank: Flags = np.fromiter(map(str.isspace, texts), np.bool_)
    blank[rows.sizes == 0] = True
    return blank
