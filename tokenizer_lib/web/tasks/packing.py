"""Pack for the Pack tab, and draw the result."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tokenizer_lib.corpus import aligned_sample
from tokenizer_lib.errors import LimitError
from tokenizer_lib.packing import LineFile, pack
from tokenizer_lib.progress import Progress, Step
from tokenizer_lib.render.packing import packed_details, packed_lead
from tokenizer_lib.render.parts.html import code_block, heading, joined, notice
from tokenizer_lib.settings import Limits
from tokenizer_lib.training.train import train
from tokenizer_lib.web.server.workspace import folder_bytes
from tokenizer_lib.web.tasks.refs import TokenizerRef
from tokenizer_lib.web.tasks.tokenizers import zip_folder
from tokenizer_lib.wording import byte_size
from tokenizer_lib.workflows.packing import decoded_batch, pack_command

FOLDER = "shards"
SAMPLE_FILES = {"sample.en": "English", "sample.fr": "French"}

_CHECK_SECONDS = 1


@dataclass(frozen=True)
class PackOrder:
    files: tuple[Path, ...]
    """Source and target, or none for the sample."""
    tokenizers: Mapping[str, TokenizerRef]
    """By the name of their option."""
    options: Mapping[str, Any]

    @property
    def names(self) -> list[str]:
        names = [file.name for file in self.files] or list(SAMPLE_FILES)
        return names if len(set(names)) == 2 else [f"source/{names[0]}", f"target/{names[1]}"]

    @property
    def command(self) -> str:
        named = {option: ref.source for option, ref in self.tokenizers.items()}
        return pack_command(self.names[0], self.names[1], FOLDER, {**self.options, **named})


@dataclass(frozen=True)
class PackResult:
    archive: Path
    trained: dict[str, Path]
    """The folder of each new tokenizer, by a name for it."""
    lead: Markup
    details: Markup


def pack_and_zip(order: PackOrder, scratch: Path, limits: Limits, progress: Progress) -> PackResult:
    folder = scratch / FOLDER
    paths = order.files or _write_sample(folder)
    src, tgt = (LineFile(path, name, limits) for path, name in zip(paths, order.names, strict=True))
    given = {option: ref.open() for option, ref in order.tokenizers.items()}
    options: dict[str, Any] = {**order.options, **given}
    packed = pack(src, tgt, folder, progress=_within_limits(progress, folder, limits), **options)
    details = [
        *(notice(note, "plain") for note in packed.notes),
        packed_details(packed, decoded_batch(packed)),
        heading("Repeat this run"),
        code_block(order.command),
    ]
    progress(Step("Making the zip"))
    archive = zip_folder(folder, scratch / f"{FOLDER}.zip")
    shared = packed.src.tokenizer == packed.tgt.tokenizer
    named = [(f"{src.name}-{tgt.name}", packed.src)] if shared else [(src.name, packed.src), (tgt.name, packed.tgt)]
    trained = {
        f"packed-{name.replace('.', '-')}": (folder / side.tokenizer).rename(scratch / side.tokenizer)
        for name, side in named
        if side.trained
    }
    shutil.rmtree(folder)
    return PackResult(archive, trained, packed_lead(packed), joined(details))


def warm_up() -> None:
    """Compile BPE dropout, which packing uses by default."""
    train(["warm up"], kind="sentencepiece-bpe", vocab_size=300).encode("warm", dropout=0.1)


def _write_sample(folder: Path) -> tuple[Path, ...]:
    """Into the result, so that the command that is shown has its files."""
    folder.mkdir()
    for name, language in SAMPLE_FILES.items():
        (folder / name).write_bytes("".join(line + "\n" for line in aligned_sample()[language]).encode())
    return tuple(folder / name for name in SAMPLE_FILES)


def _within_limits(progress: Progress, folder: Path, limits: Limits) -> Progress:
    """Tiny batches can make shards far larger and far more than the files they came from."""
    checked = time.monotonic()

    def report(step: Step) -> None:
        nonlocal checked
        if step.unit == "shards" and (step.total or 0) > limits.files:
            raise LimitError(
                f"That makes {step.total:,} shards, and this page writes {limits.files:,}. Put more batches in each."
            )
        if step.done == 0 or time.monotonic() - checked > _CHECK_SECONDS:
            if folder_bytes(folder) > limits.visitor_bytes:
                raise LimitError(f"The shards take more than the {byte_size(limits.visitor_bytes)} that this page has.")
            checked = time.monotonic()
        progress(step)

    return report
