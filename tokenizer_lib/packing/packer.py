"""``pack``: from two aligned files to a folder of shards."""

import os
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from tokenizer_lib.errors import PackError
from tokenizer_lib.files import PathLike, json_bytes
from tokenizer_lib.options import keywords_from
from tokenizer_lib.packing.cleaning import REASONS, Cleaner
from tokenizer_lib.packing.destination import DROPPED_FILE, Destination
from tokenizer_lib.packing.fragments import FragmentPacker
from tokenizer_lib.packing.lines import AlignedFiles, LineFile
from tokenizer_lib.packing.options import SIDES, PackOptions
from tokenizer_lib.packing.report import Packed, PackedSide, text_losses
from tokenizer_lib.packing.rows import WRAPPING
from tokenizer_lib.packing.shards import write_shards
from tokenizer_lib.packing.sides import Side, TokenizerPlan
from tokenizer_lib.progress import Progress, silent
from tokenizer_lib.progress_bar import reporting
from tokenizer_lib.wording import counted


@keywords_from(PackOptions)
def pack(
    src: PathLike | LineFile,
    tgt: PathLike | LineFile | None,
    out: PathLike,
    *,
    overwrite: bool = False,
    progress: Progress | bool = silent,
    **options: Any,
) -> Packed:
    """Encode a file and its line-by-line translation, and write length-sorted batches into tar shards in ``out``.

    If ``src`` is a table or a TMX file with both languages, ``tgt`` is None.
    Every kept pair ends up in exactly one batch.
    """
    chosen, about_cleaning = PackOptions.of(options).settled()
    given = [source for side in SIDES if isinstance(source := chosen.side(side).tokenizer, str | os.PathLike)]
    destination = Destination(out, _shard_stem(chosen), overwrite=overwrite, inputs=given)
    plan = TokenizerPlan(chosen)
    with reporting(progress) as report:
        aligned = AlignedFiles(LineFile.of(src), None if tgt is None else LineFile.of(tgt), chosen, report)
        with destination.opened():
            sides = plan.carry_out(aligned, report)
            for name, content in (sides["src"].files() | sides["tgt"].files()).items():
                destination.write(name, content)
            packed = _write_batches(aligned, sides, chosen, destination, report)
            destination.write(packed.metadata_file, json_bytes(packed.metadata(chosen)))
            destination.publish(packed.metadata_file)
    return replace(
        packed, notes=(*aligned.notes, *about_cleaning, *plan.notes, *text_losses(packed), *_warnings(packed, chosen))
    )


def _shard_stem(options: PackOptions) -> str:
    return f"{options.prefix}.batches.tokens.{options.tokens_per_batch}"


def _write_batches(
    aligned: AlignedFiles, sides: Mapping[str, Side], options: PackOptions, destination: Destination, progress: Progress
) -> Packed:
    draft, logged = destination.draft, options.clean and options.save_dropped is not False
    with (draft / DROPPED_FILE).open("w", encoding="utf-8", newline="\n") if logged else nullcontext() as log:
        cleaner = Cleaner(options, log)
        packer = FragmentPacker(sides, cleaner, options, draft)
        spools = packer.run(aligned, progress)
    kept = aligned.pairs - sum(cleaner.dropped.values())
    if not kept:
        reasons = "; ".join(f"{REASONS[reason]}: {count:,}" for reason, count in cleaner.dropped.items())
        raise PackError(f"Cleaning dropped every pair ({reasons}). Loosen its limits, or check the files.")
    src, tgt = (packer.tallies[side].total() for side in SIDES)
    return Packed(
        folder=destination.folder,
        metadata_file=f"metadata.tokens.{options.tokens_per_batch}.json",
        shards=tuple(write_shards(spools, draft, _shard_stem(options), options.batches_per_shard, progress)),
        batches=sum(len(spool.member_bytes) for spool in spools),
        fragments=len(spools),
        pairs=aligned.pairs,
        kept=kept,
        pairs_losing_text=packer.pairs_losing_text,
        dropped=cleaner.dropped,
        dropped_file=DROPPED_FILE if logged else None,
        padding_share=1 - (src.tokens + tgt.tokens) / sum(spool.cells for spool in spools),
        oversized=sum(spool.oversized for spool in spools),
        src=src,
        tgt=tgt,
        notes=(),
    )


def _warnings(packed: Packed, options: PackOptions) -> Iterator[str]:
    if packed.oversized:
        yield (
            f"{counted(packed.oversized, 'pair is', 'pairs are')} over {options.tokens_per_batch:,} tokens, and so "
            "alone in a batch. Raise the tokens per batch, or have cleaning drop long pairs."
        )
    yield from _side_warnings("source", packed.src)
    yield from _side_warnings("target", packed.tgt)


def _side_warnings(title: str, side: PackedSide) -> Iterator[str]:
    if empty := side.lengths.get(WRAPPING):
        yield f"Kept {counted(empty, 'pair')} with an empty {title}. Cleaning drops those."
    if side.lines_with_space_mark:
        yield (
            f"In {counted(side.lines_with_space_mark, 'line')} the {title} holds ▁, which {side.kind} turns into a "
            "space. Remove it from the text, or use a byte-level kind."
        )
    if side.special_ids_in_text:
        yield (
            f"In {counted(side.special_ids_in_text, 'place')} the {title} spells a special token, which {side.name} "
            "can only read as that token. Remove it from the text, or use a SentencePiece or BPE tokenizer."
        )
