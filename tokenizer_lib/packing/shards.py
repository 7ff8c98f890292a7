"""Batches go into one spool file a fragment, already as tar members. Only at the end is it known how many there are,
and so how to cut them into equally filled shards."""

import math
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tokenizer_lib.packing.batching import batches_of
from tokenizer_lib.packing.pickles import dump_batch
from tokenizer_lib.packing.rows import Rows
from tokenizer_lib.packing.sides import Side
from tokenizer_lib.progress import Progress, Step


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
