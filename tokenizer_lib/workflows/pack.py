"""Pack parallel text, and describe the result: a sentence, what it lost, and a batch read back from the shards."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokenizer_lib.errors import LimitError
from tokenizer_lib.files import folder_bytes
from tokenizer_lib.packing import LineFile, Packed, PackedSide, pack, read_batches
from tokenizer_lib.packing.cleaning import REASONS
from tokenizer_lib.packing.report import text_losses
from tokenizer_lib.packing.rows import Numbers
from tokenizer_lib.progress import Progress, Step, silent
from tokenizer_lib.settings import Limits
from tokenizer_lib.tokenizer import load
from tokenizer_lib.tokenizer.entries import entry_text
from tokenizer_lib.wording import byte_size, counted, percent
from tokenizer_lib.workflows.requests.writing import PackRequest
from tokenizer_lib.workflows.result import Result
from tokenizer_lib.workflows.sources import Place

_HIGH_SHARE = 0.1
_CHECK_SECONDS = 1
_SHOWN_ROWS = 3
_SHOWN_IDS = 120


class DecodedRow(NamedTuple):
    text: str
    pieces: list[str]
    """What each id stands for, in the row's own order, from BOS to EOS. A long row stops early."""
    ids: list[int]
    left_out: int
    padding: int


@dataclass(frozen=True)
class DecodedBatch:
    rows: int
    src_width: int
    tgt_width: int
    pairs: list[tuple[DecodedRow, DecodedRow]]
    """A few, spread evenly over the batch."""


@dataclass(frozen=True)
class PackRun(Result[PackRequest]):
    packed: Packed


def run_pack(request: PackRequest, progress: Progress = silent) -> PackRun:
    out, limits = request.out, request.limits

    def line_file(file: Place) -> LineFile:
        return replace(LineFile.of(file.path), name=file.argument, limits=limits)

    src, tgt = line_file(request.src), line_file(request.tgt) if request.tgt else None
    options = request.options.changed_values() | {name: source.open() for name, source in request.tokenizers.items()}
    report = _within_limits(progress, out.path, limits) if limits else progress
    packed = pack(src, tgt, out.path, overwrite=out.overwrite, progress=report, **options)
    return PackRun(replace(request, options=request.options.settled()[0]), packed, notes=packed.notes)


def headline(packed: Packed) -> str:
    pairs = counted(packed.pairs, "pair")
    kept = f"{packed.kept:,} of {pairs}" if packed.kept < packed.pairs else f"all {pairs}" if packed.kept > 1 else pairs
    padding = f"{percent(packed.padding_share)} padding" if packed.padding_share else "no padding"
    return (
        f"Packed {kept} into {counted(packed.batches, 'batch', 'batches')} "
        f"in {counted(len(packed.shards), 'shard')}, with {padding}."
    )


def losses(packed: Packed) -> Iterator[str]:
    """What a user may not have meant to give up."""
    if (dropped := 1 - packed.kept / packed.pairs) > _HIGH_SHARE:
        reason, _ = max(drops(packed), key=lambda drop: drop[1])
        yield f"Cleaning dropped {percent(dropped)} of the pairs. The most common reason: {reason}."
    yield from text_losses(packed)


def explanations(packed: Packed) -> Iterator[str]:
    """What the figures call for, if anything."""
    yield from losses(packed)
    if packed.padding_share > _HIGH_SHARE:
        yield (
            "Padding is high when a batch has to mix many lengths. "
            "Raise the lines per fragment, which are sorted together, or lower the tokens per batch."
        )


def drops(packed: Packed) -> list[tuple[str, int]]:
    return [(REASONS[reason], count) for reason, count in packed.dropped.items()]


def decoded_batch(packed: Packed) -> DecodedBatch:
    """A batch as a model would get it: read from the middle shard, and decoded by the tokenizers saved beside it."""
    batch = next(read_batches(packed.folder / packed.shards[len(packed.shards) // 2], shuffle_seed=0))
    rows = len(batch["src"])
    shown = np.linspace(0, rows - 1, min(rows, _SHOWN_ROWS)).round().astype(int)
    sources = _decoded(batch["src"][shown], packed.src, packed.folder)
    targets = _decoded(batch["tgt"][shown], packed.tgt, packed.folder)
    return DecodedBatch(rows, batch["src"].shape[1], batch["tgt"].shape[1], list(zip(sources, targets, strict=True)))


def _decoded(matrix: Numbers, side: PackedSide, folder: Path) -> Iterator[DecodedRow]:
    tokenizer = load(folder / side.tokenizer)
    for row in matrix:
        ids = row[: np.flatnonzero(row != side.pad_id)[-1] + 1].tolist()
        shown = ids[:_SHOWN_IDS]
        text = tokenizer.decode(ids[-2:0:-1] if side.right_to_left else ids[1:-1])
        pieces = [entry_text(tokenizer, token_id) for token_id in shown]
        yield DecodedRow(text, pieces, shown, len(ids) - len(shown), len(row) - len(ids))


def _within_limits(progress: Progress, folder: Path, limits: Limits) -> Progress:
    """Tiny batches can make shards far larger and far more than the files they came from."""
    checked = time.monotonic()

    def report(step: Step) -> None:
        nonlocal checked
        if step.unit == "shards" and (step.total or 0) > limits.files:
            raise LimitError(
                f"That makes {step.total:,} shards, over the limit of {limits.files:,}. Put more batches in each."
            )
        if step.done == 0 or time.monotonic() - checked > _CHECK_SECONDS:
            if folder_bytes(folder) > limits.visitor_bytes:
                raise LimitError(f"The shards are over the limit of {byte_size(limits.visitor_bytes)}.")
            checked = time.monotonic()
        progress(step)

    return report
