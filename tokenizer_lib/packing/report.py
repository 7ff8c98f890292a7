"""What a run of ``pack`` did. The same facts go into the metadata file, which holds no path."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.rows import Rows
from tokenizer_lib.packing.sides import Side

FORMAT_VERSION = 1

_SAVED_OPTIONS = ("tokens_per_batch", "lines_per_fragment", "batches_per_shard", "seed", "clean")
_SAVED_CLEANING = ("min_length", "max_length", "max_gap", "max_ratio", "drop_identical", "drop_duplicates")


@dataclass(frozen=True, kw_only=True)
class PackedSide:
    name: str
    kind: str
    vocab_size: int
    trained: bool
    tokenizer: str
    """Its folder, beside the shards."""
    sentencepiece_model: str | None
    pad_id: int
    bos_id: int
    eos_id: int
    dropout: float
    right_to_left: bool
    tokens: int
    """With BOS and EOS, without padding."""
    unknown_ids: int
    unknown_share: float
    """Of the ids between BOS and EOS."""
    special_ids_in_text: int
    """Text such as ``</s>`` that a Unigram vocabulary cannot help reading as that token."""
    lines_with_space_mark: int
    """Lines that hold the tokenizer's own mark for a space, ▁, which comes back as a space."""
    lengths: dict[int, int]
    """How many kept rows have each length, counting BOS and EOS."""


@dataclass(frozen=True, kw_only=True)
class Packed:
    folder: Path
    metadata_file: str
    shards: tuple[str, ...]
    batches: int
    fragments: int
    pairs: int
    """All that were read."""
    kept: int
    dropped: dict[str, int]
    dropped_file: str | None
    padding_share: float
    oversized: int
    """Pairs that are over the budget on their own, each in a batch of one."""
    src: PackedSide
    tgt: PackedSide
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def metadata(self, options: PackOptions) -> dict[str, Any]:
        """NeMo reads the first two keys and ignores the rest."""
        facts = self.to_dict()
        for name in ("folder", "metadata_file", "shards", "batches", "notes"):
            del facts[name]
        for side in ("src", "tgt"):
            del facts[side]["lengths"], facts[side]["name"]
        saved = _SAVED_OPTIONS + _SAVED_CLEANING * options.clean
        return {
            "num_batches": self.batches,
            "tar_files": list(self.shards),
            "format_version": FORMAT_VERSION,
            **facts,
            "options": {name: getattr(options, name) for name in saved},
        }


class SideTally:
    """Adds up one side's kept rows, chunk by chunk."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._unknown_id = side.tokenizer.unknown_id
        self._special_ids = sorted(set(side.tokenizer.special_tokens.values()) - {self._unknown_id})
        self._lengths: Counter[int] = Counter()
        self._ids = self._unknown = self._special = self._marked = 0

    def add(self, rows: Rows, texts: Iterable[str]) -> None:
        if mark := self._side.tokenizer.spelling.space_mark:
            self._marked += sum(mark in text for text in texts)
        lengths, counts = np.unique(rows.lengths, return_counts=True)
        self._lengths.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))
        self._ids += len(rows.ids)
        self._special += int(np.isin(rows.ids, self._special_ids).sum())
        if self._unknown_id is not None:
            self._unknown += int((rows.ids == self._unknown_id).sum())

    def total(self) -> PackedSide:
        side = self._side
        return PackedSide(
            name=side.tokenizer.name,
            kind=side.tokenizer.kind,
            vocab_size=side.tokenizer.vocab_size,
            trained=side.trained,
            tokenizer=side.folder,
            sentencepiece_model=side.model_file,
            pad_id=side.ids.pad,
            bos_id=side.ids.bos,
            eos_id=side.ids.eos,
            dropout=side.dropout,
            right_to_left=side.right_to_left,
            tokens=sum(length * count for length, count in self._lengths.items()),
            unknown_ids=self._unknown,
            unknown_share=self._unknown / (self._ids or 1),
            special_ids_in_text=self._special,
            lines_with_space_mark=self._marked,
            lengths=dict(sorted(self._lengths.items())),
        )
