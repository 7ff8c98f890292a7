"""A batch as a pickle: written so that old and new NumPy load it, and read without running what it names."""

import io
import pickle
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tokenizer_lib.packing.rows import Numbers

Batch = dict[str, NDArray[np.int64]]


def dump_batch(batch: Mapping[str, Numbers]) -> bytes:
    """Each matrix becomes a call of ``numpy.array(rows, "int64")``, since NumPy 1 cannot load NumPy 2's pickles.

    The opcodes are laid out with NumPy: ``pickle`` would need a Python int for every id, and would hold the GIL.
    """
    parts = [pickle.PROTO, b"\4", pickle.EMPTY_DICT]
    for name, matrix in batch.items():
        parts += [_text(name), pickle.GLOBAL, b"numpy\narray\n"]
        parts += [pickle.MARK, _rows(matrix), pickle.LIST, _text("int64"), pickle.TUPLE2, pickle.REDUCE, pickle.SETITEM]
    return b"".join([*parts, pickle.STOP])


def load_batch(content: bytes) -> Batch:
    """Also reads the pickles that NeMo wrote. Raises ``ValueError`` for anything but two matrices of integers."""
    try:
        loaded = _ArraysOnly(io.BytesIO(content)).load()
        batch = {name: loaded[name].matrix(len(content)) for name in ("src", "tgt")}
    except _ForbiddenError:
        raise
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise ValueError("it does not hold the src and tgt arrays of a batch") from error
    if len(batch["src"]) != len(batch["tgt"]):
        raise ValueError("its src and tgt differ in their number of rows")
    return batch


def _text(text: str) -> bytes:
    return pickle.SHORT_BINUNICODE + bytes([len(text)]) + text.encode()


def _rows(matrix: Numbers) -> bytes:
    opcode, integer = (pickle.BININT2, "<u2") if matrix.max() < 2**16 else (pickle.BININT, "<i4")
    cell = [("opcode", "S1"), ("value", integer)]
    rows = np.empty(len(matrix), [("open", "S1"), ("cells", cell, (matrix.shape[1],)), ("close", "S1")])
    rows["open"], rows["close"] = pickle.MARK, pickle.LIST
    rows["cells"]["opcode"], rows["cells"]["value"] = opcode, matrix
    return rows.tobytes()


class _ForbiddenError(ValueError):
    pass


class _Inert:
    """Stands in for a NumPy callable and only notes its arguments. The real ones can build arrays of objects."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Listed(_Inert):
    def matrix(self, most_cells: int) -> NDArray[np.int64]:
        rows = self.arguments[0]
        # A pickle can name one row many times, and so be far smaller than its array.
        if sum(map(len, rows)) > most_cells or not all(set(map(type, row)) == {int} for row in rows):
            raise ValueError
        return _checked(np.array(rows, np.int64))


class _Reconstructed(_Inert):
    def matrix(self, most_cells: int) -> NDArray[np.int64]:
        _, shape, dtype, fortran, data = self.state
        return _from_bytes(data, dtype, shape, "F" if fortran else "C")


class _Buffered(_Inert):
    def matrix(self, most_cells: int) -> NDArray[np.int64]:
        return _from_bytes(*self.arguments)


def _from_bytes(data: bytes, dtype: _Inert, shape: tuple[int, int], order: Any) -> NDArray[np.int64]:
    integer = {"i8": "i8", "i4": "i4"}[dtype.arguments[0]]
    byte_order = ">" if dtype.state[1] == ">" else "<"
    return _checked(np.frombuffer(data, byte_order + integer).reshape(shape, order=order).astype(np.int64))


def _checked(matrix: NDArray[np.int64]) -> NDArray[np.int64]:
    if matrix.ndim != 2:
        raise ValueError
    return matrix


class _ArraysOnly(pickle.Unpickler):
    _STAND_INS: ClassVar = {
        "numpy.array": _Listed,
        "numpy.ndarray": _Inert,
        "numpy.dtype": _Inert,
        "numpy.core.multiarray._reconstruct": _Reconstructed,
        "numpy.core.numeric._frombuffer": _Buffered,
    }

    def find_class(self, module: str, name: str) -> Any:
        stand_in = self._STAND_INS.get(f"{module.replace('._core.', '.core.')}.{name}")
        if stand_in is None:
            raise _ForbiddenError(f"it would call {module[:60]}.{name[:60]}, and only arrays are loaded")
        # A function and not the class, whose attributes a pickle could set for every later load.
        return lambda *arguments: stand_in(*arguments)
