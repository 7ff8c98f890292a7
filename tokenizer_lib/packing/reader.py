"""``read_batches``: the batches of a packed folder, without unpickling anything but arrays."""

import json
import random
import tarfile
from collections.abc import Iterator
from pathlib import Path

from tokenizer_lib.errors import PackError
from tokenizer_lib.files import PathLike
from tokenizer_lib.packing.destination import metadata_files
from tokenizer_lib.packing.pickles import Batch, load_batch
from tokenizer_lib.packing.report import FORMAT_VERSION
from tokenizer_lib.wording import counted, listed


def read_batches(source: PathLike, *, shuffle_seed: int | None = None) -> Iterator[Batch]:
    """Yield each batch as ``{"src": matrix, "tgt": matrix}``, from a packed folder, its metadata file or one shard.

    They come in the order written, which is short to long. ``shuffle_seed`` mixes the shards and the batches of each.
    """
    path = Path(source)
    if path.suffix == ".tar" and not path.is_dir():
        return _batches([path], None, shuffle_seed)
    shards, expected = _listed_shards(_metadata_file(path) if path.is_dir() else path)
    return _batches(shards, expected, shuffle_seed)


def _metadata_file(folder: Path) -> Path:
    found = metadata_files(folder)
    if not found:
        raise PackError(f"{folder} has no metadata.tokens.N.json, so no packing finished there. Run pack again.")
    if len(found) > 1:
        raise PackError(f"{folder} holds several results. Give {listed([path.name for path in found], 'or')}.")
    return found[0]


def _listed_shards(file: Path) -> tuple[list[Path], int]:
    try:
        metadata = json.loads(file.read_bytes())
        # NeMo lists whole paths. The shards lie beside the metadata wherever the folder has been moved.
        shards = [file.parent / Path(name).name for name in metadata["tar_files"]]
        expected = int(metadata["num_batches"])
    except OSError as error:
        raise PackError(f"Cannot read {file}: {error.strerror}. Give the folder that pack wrote.") from error
    except (ValueError, TypeError, KeyError) as error:
        raise PackError(f"{file} is not the metadata of packed shards. Give the folder that pack wrote.") from error
    if (version := metadata.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise PackError(f"{file} has format version {version!r}. Upgrade Tokenizer Workbench to read it.")
    if missing := [shard for shard in shards if not shard.is_file()]:
        raise PackError(f"The shard {missing[0]} is missing. Copy the folder again, or pack again.")
    return shards, expected


def _batches(shards: list[Path], expected: int | None, shuffle_seed: int | None) -> Iterator[Batch]:
    mixer = None if shuffle_seed is None else random.Random(shuffle_seed)
    if mixer:
        mixer.shuffle(shards)
    found = 0
    for shard in shards:
        for name, content in _members(shard, mixer):
            try:
                batch = load_batch(content)
            except ValueError as error:
                raise PackError(f"Cannot load {name} in {shard}: {error}. Pack the text again.") from error
            found += 1
            yield batch
    if expected not in (None, found):
        raise PackError(
            f"The shards hold {counted(found, 'batch', 'batches')}, but their metadata says {expected:,}. "
            "Copy the folder again, or pack again."
        )


def _members(shard: Path, mixer: random.Random | None) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(shard, "r:") as archive:
            members = [member for member in archive if member.isfile() and not member.issparse()]
            if mixer:
                mixer.shuffle(members)
            for member in members:
                if file := archive.extractfile(member):
                    yield member.name, file.read()
    except (OSError, tarfile.TarError) as error:
        reason = getattr(error, "strerror", None) or "it is cut off, or no tar file"
        raise PackError(f"Cannot read the shard {shard}: {reason}. Copy it again, or pack again.") from error
