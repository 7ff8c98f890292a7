"""Group a fragment's pairs into batches, and the batches into equally filled shards.

Batches go into one spool file a fragment, already as tar members, because only at the end is their number known.
"""

import math
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokenizer_lib.packing.pickles import dump_batch
from tokenizer_lib.packing.rows import Numbers, Rows
from tokenizer_lib.packing.sides import Side
from tokenizer_lib.progress import Progress, Step

ROW_MULTIPLE = 8  # what tensor cores are fastest at


class Spool(NamedTuple):
    path: Path
    member_bytes: list[int]
    cells: int
    """Of all its matrices, padding included."""
    oversized: int
    """Pairs that are over the budget on their own."""


def spool_fragment(
    folder: Path, number: int, rows: Mapping[str, Rows], sides: Mapping[str, Side], budget: int
) -> Spool:
    path = folder / f"fragment-{number}.spool"
    member_bytes: list[int] = []
    cells = oversized = 0
    with path.open("wb") as spool:
        for chosen in batches_of(rows["src"].lengths, rows["tgt"].lengths, budget):
            batch = {name: rows[name].padded(chosen, side.ids) for name, side in sides.items()}
            member = _member(f"fragment-{number}-batch-{len(member_bytes)}.pkl", dump_batch(batch))
            member_bytes.append(spool.write(member))
            cost = sum(matrix.size for matrix in batch.values())
            cells += cost
            oversized += cost > budget
    return Spool(path, member_bytes, cells, oversized)


def shard_sizes(batches: int, most: int) -> list[int]:
    """``shard_sizes(10, 4)`` is [4, 3, 3], because NeMo's reader takes all shards to be equally full."""
    shards = math.ceil(batches / most)
    return [batches // shards + (shard < batches % shards) for shard in range(shards)]


def write_shards(spools: Sequence[Spool], folder: Path, stem: str, most: int, progress: Progress) -> list[str]:
    sizes = shard_sizes(sum(len(spool.member_bytes) for spool in spools), most)
    names = [f"{stem}.{number}.tar" for number in range(len(sizes))]
    members = _members(spools)
    for number, (name, size) in enumerate(zip(names, sizes, strict=True)):
        progress(Step("Writing shards", number, len(names), "shards"))
        with (folder / name).open("wb") as shard:
            shard.writelines(islice(members, size))
            shard.write(bytes(2 * tarfile.BLOCKSIZE))
            shard.write(bytes(-shard.tell() % tarfile.RECORDSIZE))
    next(members, None)
    return names


def _member(name: str, content: bytes) -> bytes:
    header = tarfile.TarInfo(name)  # Its time and owner are zero, so a second run gives the same bytes.
    header.size = len(content)
    return header.tobuf(tarfile.USTAR_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def _members(spools: Sequence[Spool]) -> Iterator[bytes]:
    """Each spool is deleted once read, so the disk never holds the result twice."""
    for spool in spools:
        with spool.path.open("rb") as file:
            yield from map(file.read, spool.member_bytes)
        spool.path.unlink()


def batches_of(src_lengths: Numbers, tgt_lengths: Numbers, budget: int) -> Iterator[Numbers]:
    """The rows of each batch, sorted by source and then target length.

    A batch costs rows × (source width + target width). Only a batch of one pair can cost more than ``budget``.
    """
    order = np.lexsort((tgt_lengths, src_lengths))
    src, tgt = src_lengths[order], tgt_lengths[order]
    start = 0
    while start < len(order):
        window = slice(start, start + budget // int(src[start] + tgt[start]))
        widths = src[window] + np.maximum.accumulate(tgt[window])
        size = int(np.searchsorted(widths * np.arange(1, len(widths) + 1), budget, side="right"))
        if start + size < len(order):
            size = size - size % ROW_MULTIPLE if size > ROW_MULTIPLE else max(size, 1)
        yield order[start : start + size]
        start += size
