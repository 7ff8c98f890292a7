"""Tests may run as root, who can write anywhere, so a folder is made unwritable by putting a file in its place."""

import runpy
import subprocess
import sys

import numpy as np
import pytest

from tests.support.needs import ROOT
from tokenizer_lib import settings
from tokenizer_lib.kernels import compiled, compiler
from tokenizer_lib.kernels.every_kernel import compile_every_kernel

SOURCE = """
from typing import Annotated, NamedTuple
import numpy as np
from numpy.typing import NDArray
from tokenizer_lib.kernels.compiled import kernel

class Grid(NamedTuple):
    cells: Annotated[NDArray[np.int32], 2]
    scale: float

@kernel
def double(number: int) -> int:
    return 2 * number

@kernel
def last_column(grid: Grid, negate: bool, out: NDArray[np.float64]) -> tuple[int, float, bool]:
    for row in range(len(grid.cells)):
        out[row] = grid.cells[row, grid.cells.shape[1] - 1] * (-grid.scale if negate else grid.scale)
    return len(grid.cells), out[0], out[0] < 0
"""


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    """Each call gives the kernels as a new process would have them."""
    (tmp_path / "kernels.py").write_text(SOURCE)
    monkeypatch.setattr(compiled, "CODE_FOLDER", tmp_path / "package")
    monkeypatch.setenv(settings.PREFIX + "CACHE_FOLDER", str(tmp_path / "cache"))
    return lambda: runpy.run_path(str(tmp_path / "kernels.py"), run_name="kernels")


@pytest.fixture
def compiles(kernels, monkeypatch):
    """Whether a new process needs the compiler to double a number."""
    asked, compile_kernel = [], compiler.compile_kernel
    monkeypatch.setattr(compiler, "compile_kernel", lambda kernel: asked.append(kernel) or compile_kernel(kernel))

    def run():
        asked.clear()
        assert kernels()["double"](21) == 42
        return bool(asked)

    return run


def test_a_kernel_is_compiled_once(compiles):
    assert [compiles(), compiles()] == [True, False]


def test_a_read_only_package_keeps_its_code_in_the_cache_folder(compiles, tmp_path):
    (tmp_path / "package").touch()
    assert [compiles(), compiles()] == [True, False]
    assert list((tmp_path / "cache").rglob("*.o"))


def test_code_from_the_cache_folder_is_put_into_the_package_for_shipping(compiles, kernels, tmp_path):
    (tmp_path / "package").touch()
    compiles()
    (tmp_path / "package").unlink()
    kernels()["double"].keep_in_package()
    assert len(list((tmp_path / "package").glob("*.o"))) == 1


def test_with_nowhere_to_keep_it_a_kernel_is_compiled_each_time(compiles, tmp_path):
    (tmp_path / "package").touch()
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "compiled").touch()
    assert [compiles(), compiles()] == [True, True]


DAMAGES = {
    "emptied": lambda content: b"",
    "cut off": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: content[:-200] + bytes(byte ^ 1 for byte in content[-200:-100]) + content[-100:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_code_is_compiled_again(compiles, tmp_path, damage):
    compiles()
    (file,) = (tmp_path / "package").iterdir()
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_change_to_its_file_or_to_the_shared_steps_compiles_a_kernel_again(compiles, tmp_path, monkeypatch):
    compiles()
    (tmp_path / "kernels.py").write_text(SOURCE + "\n")
    assert compiles()
    monkeypatch.setattr(compiled, "_shared_digest", lambda: b"of another release or processor")
    assert compiles()


def test_numbers_arrays_and_tuples_go_in_and_out(kernels):
    names, out = kernels(), np.zeros(2)
    grid = names["Grid"](np.array([[1, 2, 3], [4, 5, 6]], np.int32), 0.5)
    assert names["last_column"](grid, True, out) == (2, -1.5, True)
    assert out.tolist() == [-1.5, -3.0]


def test_what_the_annotations_do_not_allow_is_refused_and_never_read(kernels):
    names, cells, out = kernels(), np.ones((2, 4), np.int32), np.zeros(2)
    wrong = [cells.astype(np.int64), cells.astype(np.float32), cells[:, ::2], cells.T, cells[0], cells.tolist(), None]
    calls = [((one, 1.0), True, out) for one in wrong] + [((cells, "1"), True, out), ((cells,), True, out), (cells,)]
    for arguments in calls:
        with pytest.raises(TypeError, match="takes only what its annotations say"):
            names["last_column"](*arguments)
    assert not out.any()


def test_compiled_kernels_run_without_numba():
    compile_every_kernel()
    script = (
        "import sys; sys.modules['numba'] = None\n"
        "from tokenizer_lib.kernels.every_kernel import load_every_kernel\n"
        "load_every_kernel()\n"
        "import tokenizer_lib as tl\n"
        "print(tl.train(tl.read_corpus('README.md'), vocab_size=300, min_documents=1).vocab_size)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "300\n"
