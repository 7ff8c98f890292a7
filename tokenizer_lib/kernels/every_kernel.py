"""Compile every kernel now, as building the package does: ``python -m tokenizer_lib.kernels.every_kernel``."""

import importlib
import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tokenizer_lib import settings
from tokenizer_lib.kernels.compiled import CODE_FOLDER, Kernel

_PACKAGE = Path(__file__).parents[1]
_MOST_PROCESSES = 4


def kernel_modules() -> list[str]:
    files = (file for file in sorted(_PACKAGE.rglob("*.py")) if b"\n@kernel\n" in file.read_bytes().replace(b"\r", b""))
    return [".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts) for file in files]


def kernels_of(module: str) -> list[Kernel]:
    found = vars(importlib.import_module(module)).values()
    return [one for one in found if isinstance(one, Kernel) and one.function.__module__ == module]


def compile_module(module: str) -> list[str]:
    """Return the names of the files. Kernels that are compiled already are only read."""
    for one in kernels_of(module):
        one.keep_in_package()
    return [one.file_name for one in kernels_of(module)]


def compile_every_kernel(mapped: Callable[..., Iterable[list[str]]] = map) -> None:
    """Also delete code of other versions and processors, which would otherwise be shipped."""
    wanted = {name for names in mapped(compile_module, kernel_modules()) for name in names}
    for file in CODE_FOLDER.glob("*.o"):
        if file.name not in wanted:
            file.unlink(missing_ok=True)


def load_every_kernel() -> None:
    for module in kernel_modules():
        for one in kernels_of(module):
            one.load()


if __name__ == "__main__":
    processes = min(settings.current().cores, _MOST_PROCESSES)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        compile_every_kernel(pool.map)
