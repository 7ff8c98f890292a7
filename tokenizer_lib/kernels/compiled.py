"""Kernels: Python functions that run as machine code, free of the GIL so that threads fill the cores.

Numba compiles each one once, for the types in its annotations, and the machine code is kept in a file. Installing the
package writes those files. Running needs only LLVM's loader: importing Numba and opening its cache would take longer
than most jobs.

A kernel takes numbers, contiguous arrays and named tuples of those, and makes no array. ``NDArray[np.uint8]`` has one
axis; ``Annotated`` gives another number of axes, or the dtype of records.
"""

import ctypes
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from tokenizer_lib import settings
from tokenizer_lib.locks import ForkSafeLock

Function = TypeVar("Function", bound=Callable[..., Any])

CODE_FOLDER = Path(__file__).with_name("machine_code")
PYTHON_FUNCTIONS = (
    *("PyTuple_Size", "PyTuple_GetItem", "PyLong_AsLongLong", "PyFloat_AsDouble", "PyObject_IsTrue"),
    *("PyObject_IsInstance", "PyErr_Occurred", "PyErr_BadArgument", "PyBool_FromLong", "Py_BuildValue"),
    *("PyEval_SaveThread", "PyEval_RestoreThread"),
)
"""All that machine code may ask of Python. They are in its stable ABI, so the code serves every version."""

_ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_LEVEL_3 = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")
_DIGEST_BYTES = 32
_SHARED_PACKAGES = ("kernels", "words")
_loading = ForkSafeLock()


class KernelStep:
    """A part of a kernel, which Python cannot call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


class Kernel(KernelStep):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._entry: Any = None

    def __call__(self, *arguments: Any) -> Any:
        try:
            return (self._entry or self.load())(arguments, np.ndarray)
        except TypeError as error:
            error.add_note(f"The kernel {self.name} takes only what its annotations say, and contiguous arrays.")
            raise

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}".removeprefix("tokenizer_lib.")

    @functools.cached_property
    def file_name(self) -> str:
        """It changes with the kernel's own file and the shared packages. Take steps and constants only from those."""
        own = Path(self.function.__code__.co_filename).read_bytes()
        return f"{self.name}-{hashlib.sha256(_shared_digest() + own).hexdigest()[:16]}.o"

    def machine_code(self) -> bytes:
        """From its file. If there is none, or a damaged one, it is compiled now."""
        folders = CODE_FOLDER, settings.current().cache_folder / "compiled"
        if code := next(filter(None, (_read(folder / self.file_name) for folder in folders)), None):
            return code
        from tokenizer_lib.kernels.compiler import compile_kernel

        code = compile_kernel(self)
        for folder in folders:
            with suppress(OSError):  # a read-only folder or a full disk only costs the next process its time
                self._save(code, folder)
                break
        return code

    def keep_in_package(self) -> None:
        """For shipping: code that lies in the cache folder would stay behind."""
        code = self.machine_code()
        if _read(CODE_FOLDER / self.file_name) is None:
            self._save(code, CODE_FOLDER)

    def _save(self, code: bytes, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{os.getpid()}-{threading.get_ident()}"
        draft.write_bytes(hashlib.sha256(code).digest() + code)
        draft.replace(folder / self.file_name)

    def load(self) -> Any:
        with _loading:
            if self._entry is None:
                engine = _linked(self.machine_code())
                self._engine, self._entry = engine, _ENTRY(engine.get_function_address("entry"))
        return self._entry


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def step(function: Function) -> Function:
    return cast(Function, KernelStep(function))


def prefetch(array: Any, index: Any) -> None:
    """In a kernel, start to load an item that is needed soon. An index past the end does no harm."""


def eight_bytes(array: Any, index: Any) -> Any:
    """In a kernel, the uint64 that starts at any item of an array, with the first byte lowest."""


def put_eight_bytes(array: Any, index: Any, value: Any) -> None:
    """In a kernel, write what ``eight_bytes`` read."""


def bytes_between(text: Any, start: Any, least: Any, most: Any) -> Any:
    """In a kernel, a uint64 whose bits say which of the 64 bytes from ``start`` on are in this range."""


def trailing_zeros(bits: Any) -> Any:
    """In a kernel, how many of a uint64's lowest bits are 0."""


def set_bits(bits: Any) -> Any:
    """In a kernel, how many of a uint64's bits are 1."""


def swap_shared(array: Any, index: Any, value: Any) -> Any:
    """In a kernel, write a uint64 and return the old one, as one step. Whoever sees it sees the writes before."""


def read_shared(array: Any, index: Any) -> Any:
    """In a kernel, read a uint64 that another thread may write with ``swap_shared``."""


@functools.cache
def processor() -> str:
    """A family, and not this very model, so that code that was compiled here also runs on a host."""
    llvm = _llvm()
    if not llvm.get_process_triple().startswith("x86_64"):
        return "generic"
    features = llvm.get_host_cpu_features()
    return "x86-64-v3" if all(features.get(name) for name in _LEVEL_3) else "x86-64"


def target_machine() -> Any:
    """With the settings that Numba gives its own."""
    cpu, target = processor(), _llvm().Target.from_triple(_llvm().get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(cpu=cpu, opt=3, reloc=relocation, codemodel="jitdefault", jit=True)


def _linked(code: bytes) -> Any:
    llvm, machine = _llvm(), target_machine()
    for name in PYTHON_FUNCTIONS:
        llvm.add_symbol(name, ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


@functools.cache
def _llvm() -> Any:
    """Imported late, because work on a short text runs no kernel."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


def _read(file: Path) -> bytes | None:
    """Damaged machine code would crash the process, so each file starts with the SHA-256 of the rest."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    code = content[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == content[:_DIGEST_BYTES] else None


@functools.cache
def _shared_digest() -> bytes:
    target = f"{processor()} {_llvm().get_process_triple()} {object.__basicsize__}".encode()
    sources = sorted(file for name in _SHARED_PACKAGES for file in (Path(__file__).parents[1] / name).rglob("*.py"))
    return hashlib.sha256(target + b"".join(map(Path.read_bytes, sources))).digest()
