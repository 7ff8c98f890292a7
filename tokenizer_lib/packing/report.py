"""What a run of ``pack`` did. The same facts go into the metadata file, which holds no path."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tokenizer_lib.analysis.scores.changes import CHANGE_EXAMPLES, EXAMPLE_CHARACTERS, changes_among
from tokenizer_lib.display import Displayed, short_repr
from tokenizer_lib.packing.fidelity import Faults
from tokenizer_lib.packing.options import PackOptions
from tokenizer_lib.packing.rows import Rows
from tokenizer_lib.packing.sides import Side
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.wording import counted, listed, percent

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
    lines_losing_text: int
    """Kept lines of which some characters do not come back."""
    changed_lines: int
    """The other kept lines that decode to other text."""
    changes: tuple[str, ...]
    """What differs in the first of those, such as "case"."""
    special_ids_in_text: int
    """Text such as ``</s>`` that a Unigram vocabulary cannot help reading as that token."""
    lines_with_space_mark: int
    """Lines that hold the tokenizer's own mark for a space, ▁, which comes back as a space."""
    lengths: dict[int, int]
    """How many kept rows have each length, counting BOS and EOS."""


@dataclass(frozen=True, kw_only=True)
class Packed(Displayed):
    folder: Path
    metadata_file: str
    shards: tuple[str, ...]
    batches: int
    fragments: int
    pairs: int
    """All that were read."""
    kept: int
    pairs_losing_text: int
    """Of those that were kept."""
    dropped: dict[str, int]
    dropped_file: str | None
    padding_share: float
    oversized: int
    """Pairs that are over the budget on their own, each in a batch of one."""
    src: PackedSide
    tgt: PackedSide
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return short_repr(self, f"{self.kept:,} of {counted(self.pairs, 'pair')} in {self.folder}")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def metadata(self, options: PackOptions) -> dict[str, Any]:
        """NeMo reads the first two keys and ignores the rest."""
        facts = self.to_dict()
        for name in ("folder", "metadata_file", "shards", "batches", "notes"):
            del facts[name]
        for side in ("src", "tgt"):
            del facts[side]["lengths"], facts[side]["name"]
        saved = _SAVED_OPTIONS + _SAVED_CLEANING if options.clean else _SAVED_OPTIONS
        return {
            "num_batches": self.batches,
            "tar_files": list(self.shards),
            "format_version": FORMAT_VERSION,
            **facts,
            "options": {name: getattr(options, name) for name in saved} | {"clean": bool(options.clean)},
        }


class SideTally:
    """Adds up one side's kept rows, chunk by chunk."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._unknown_id = side.tokenizer.unknown_id
        self._special_ids = sorted(set(side.tokenizer.special_tokens.values()) - {self._unknown_id})
        self._lengths: Counter[int] = Counter()
        self._ids = self._unknown = self._special = self._marked = self._losing = self._changed = 0
        self._changed_examples: list[str] = []

    def add(self, rows: Rows, texts: Sequence[str], faults: Faults) -> None:
        self._losing += int(faults.losing.sum())
        self._changed += int(faults.changed.sum())
        wanted = CHANGE_EXAMPLES - len(self._changed_examples)
        self._changed_examples += [texts[row][:EXAMPLE_CHARACTERS] for row in np.flatnonzero(faults.changed)[:wanted]]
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
            lines_losing_text=self._losing,
            changed_lines=self._changed,
            changes=changes_among(side.tokenizer, self._changed_examples),
            special_ids_in_text=self._special,
            lines_with_space_mark=self._marked,
            lengths=dict(sorted(self._lengths.items())),
        )


def text_losses(packed: Packed) -> Iterator[str]:
    """What the shards do not give back of the text. It goes by pairs, since one unknown id can spoil a sentence."""
    sides = {"source": packed.src, "target": packed.tgt}
    if losing := packed.pairs_losing_text:
        trained = any(
            side.trained and side.lines_losing_text and KINDS[side.kind].byte_fallback for side in sides.values()
        )
        fix = "Byte fallback keeps all text." if trained else "A tokenizer with byte fallback keeps all text."
        unknown = packed.src.unknown_ids + packed.tgt.unknown_ids
        cause = f": {counted(unknown, 'id is', 'ids are')} unknown" if unknown else ""
        pairs = f"{losing:,} of {counted(packed.kept, 'pair')} ({percent(losing / packed.kept)})"
        yield f"Some text is lost in {pairs}{cause}. {fix}"
    for title, side in sides.items():
        if side.changed_lines:
            kinds = f" Among the changes: {listed(side.changes)}." if side.changes else ""
            share = percent(side.changed_lines / packed.kept)
            yield f"The {title}'s tokenizer changes the text of {counted(side.changed_lines, 'line')} ({share}).{kinds}"
