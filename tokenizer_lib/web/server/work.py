"""What the page's workers run: a workflow, and then the drawing of its result. Only the drawing travels back."""

import importlib
import pkgutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tokenizer_lib.progress import Progress, Step, silent

if TYPE_CHECKING:
    from tokenizer_lib.workflows.requests.judging import SplitRequest
    from tokenizer_lib.workflows.split import Splits

Asked = TypeVar("Asked")
Found = TypeVar("Found")
Drawn = TypeVar("Drawn")


def carry_out(
    workflow: Callable[[Asked, Progress], Found],
    request: Asked,
    draw: Callable[[Found], Drawn],
    download: Path | None = None,
    progress: Progress = silent,
) -> Drawn:
    """``download`` is what the workflow writes. If that is a folder, it is also zipped."""
    drawn = draw(workflow(request, progress))
    if download is not None and download.is_dir():
        progress(Step("Making the zip"))
        # The files lie at the top of the archive, so that it unpacks into a folder that loads.
        with zipfile.ZipFile(as_one_file(download), "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for file in sorted(download.rglob("*")):
                archive.write(file, file.relative_to(download))
    return drawn


def with_size(draw: Callable[[Any], Drawn], run: Any) -> tuple[Drawn, int]:
    """The drawing of a run that made a tokenizer, and that tokenizer's size."""
    return draw(run), run.tokenizer.vocab_size


@dataclass(frozen=True)
class Resized:
    """The tokenizer in ``folder`` at the ``size`` that its slider shows, or at its own for None."""

    folder: Path
    sizes_file: Path
    size: int | None

    def run_split(self, request: "SplitRequest", progress: Progress) -> "Splits":
        from tokenizer_lib.workflows.split import run_split
        from tokenizer_lib.workflows.train.sizes import get_ready, split_at

        mine, *others = request.tokenizers
        if getattr(mine, "path", None) != self.folder:
            return run_split(request)
        get_ready(self.sizes_file, request.text)
        if self.size is None:
            return run_split(request)
        splits = run_split(replace(request, tokenizers=others))
        row = split_at(self.sizes_file, self.size, request.text, f"Yours at {self.size:,} entries", request.shown)
        return replace(splits, rows=[row, *splits.rows])


def as_one_file(download: Path) -> Path:
    return download.with_name(download.name + ".zip") if download.is_dir() else download


def warm_up_for_typing() -> None:
    for module in ("web.state.sources", "workflows.train.sizes", "render.parts.token_view"):
        importlib.import_module(f"tokenizer_lib.{module}")


def warm_up_for_reading() -> None:
    for module in ("corpora", "tokenizer_uploads"):
        importlib.import_module(f"tokenizer_lib.web.state.{module}")


def warm_up_for_jobs() -> None:
    """So that no visitor waits for imports or for the compiler."""
    from tokenizer_lib import render, workflows
    from tokenizer_lib.corpus import SAMPLES, sample_corpus
    from tokenizer_lib.kernels.every_kernel import load_every_kernel
    from tokenizer_lib.tokenizer.model_class import quiet_transformers

    for package in (workflows, render):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    importlib.import_module("tokenizer_lib.web.state.corpora")
    for name in SAMPLES:
        sample_corpus(name)
    load_every_kernel()
    # Exports and extensions are read back with it, and it takes seconds to import.
    quiet_transformers()
    importlib.import_module("transformers.models.auto.tokenization_auto")
