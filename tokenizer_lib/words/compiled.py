"""Numba's decorators as this package uses them: cached on disk, and free of the GIL so that threads fill the cores."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.extending import intrinsic

from tokenizer_lib import settings
from tokenizer_lib.locks import allow_forks, hold_off_forks

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and that makes no array. It then counts no references."""
    return _cached(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Like ``kernel``, for a function that makes arrays."""
    return _cached(function)


def step(function: Function) -> Function:
    """Compile a part of a kernel. Python cannot call it, and it is cached inside its callers."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def allocating_step(function: Function) -> Function:
    """Like ``step``, for a part that makes arrays."""
    return _compiled(function, no_cpython_wrapper=True)


def _compiled(function: Function, **options: bool) -> Function:
    return cast(Function, numba.njit(function, no_cfunc_wrapper=True, error_model="numpy", **options))


def _cached(function: Function, **options: bool) -> Function:
    """Numba caches beside the source or in the user's cache. Where both are read-only, it gets our cache folder."""
    compiled: Any = _compiled(function, nogil=True, **options)
    usual = numba.config.CACHE_DIR
    try:
        for numba.config.CACHE_DIR in (usual, str(settings.current().cache_folder / "compiled")):
            with suppress(RuntimeError):  # how Numba says that it can write nowhere
                compiled._cache = _Cache(function)
                break
    finally:
        numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _shared_sources_digest(), self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A damaged file counts as missing, so its kernel is compiled and saved again."""

    def save(self, key: Any, code: Any) -> None:
        content = self._dump(code)
        with suppress(OSError):  # a full disk only costs the next process its time
            super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a broken pickle can raise anything
            digest, content = super().load(key)
            # Damaged machine code would still unpickle, and then crash the process.
            if hashlib.sha256(content).digest() == digest:
                return pickle.loads(content)
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _NoForkWhileCompiling(event.Listener):  # type: ignore[misc]
    """Numba holds a lock of its own while it compiles a kernel, or loads one from the cache."""

    def on_start(self, _: object) -> None:
        hold_off_forks()

    def on_end(self, _: object) -> None:
        allow_forks()


event.register("numba:compiler_lock", _NoForkWhileCompiling())


@functools.cache
def _shared_sources_digest() -> bytes:
    """Numba notices a change only in a kernel's own file, but kernels take steps and constants from this package."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))).digest()


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """``prefetch(array, index)`` starts to load an item that is needed soon. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        item = builder.gep(first, [context.cast(builder, arguments[1], index, numba.intp)])
        number = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = number(0), number(3), number(1)
        builder.call(hint, [builder.bitcast(item, cgutils.voidptr_t), for_reading, keep_close, data_cache])

    return numba.void(array, index), generate


def _eight_bytes(typing_context: Any, array: Any, index: Any) -> Any:
    """``eight_bytes(text, index)`` is the uint64 at any place in an array of bytes, the first byte lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        item = builder.gep(first, [context.cast(builder, arguments[1], index, numba.intp)])
        return builder.load(builder.bitcast(item, ir.IntType(64).as_pointer()), align=1)

    return numba.uint64(array, index), generate


def _put_eight_bytes(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """``put_eight_bytes(array, index, value)`` writes what ``eight_bytes`` read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        item = builder.gep(first, [context.cast(builder, arguments[1], index, numba.intp)])
        builder.store(arguments[2], builder.bitcast(item, ir.IntType(64).as_pointer()), align=1)

    return numba.void(array, index, numba.uint64), generate


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
eight_bytes: Callable[[Any, Any], Any] = intrinsic(_eight_bytes)
put_eight_bytes: Callable[[Any, Any, Any], None] = intrinsic(_put_eight_bytes)
