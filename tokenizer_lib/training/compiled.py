"""Numba's decorators as this package uses them: cached on disk, and free of the GIL so that threads fill the cores.

Numba notices a change only in a function's own file, so functions that call each other share a file.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tokenizer_lib import settings

Function = TypeVar("Function", bound=Callable[..., Any])


def njit(function: Function) -> Function:
    """Compile a function that Python calls."""
    return _cached(function)


def kernel(function: Function) -> Function:
    """Like ``njit``, for a function that makes and returns no array. It compiles sooner and counts no references."""
    return _cached(function, _nrt=False)


def step(function: Function) -> Function:
    """Compile a part of a kernel. Python cannot call it, and it is cached inside its callers."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def _cached(function: Function, **options: bool) -> Function:
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)
    if numba.config.DISABLE_JIT:
        return function
    chosen = numba.config.CACHE_DIR
    try:
        for numba.config.CACHE_DIR in _cache_folders(chosen):
            with suppress(RuntimeError):  # how Numba says that it can write nowhere
                compiled.enable_caching()
                break
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def _cache_folders(chosen: str) -> Iterator[str]:
    """First Numba's own choice: NUMBA_CACHE_DIR, beside the source, or the user's cache. Then this package's."""
    yield chosen
    now = settings.current()
    yield str(now.cache_folder / "compiled")
    temporary = now.work_folder.with_name(f"{now.work_folder.name}-compiled")
    if _make_private(temporary):
        yield str(temporary)


def _make_private(folder: Path) -> bool:
    """What is cached gets run, so nobody else may have written it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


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


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
eight_bytes: Callable[[Any, Any], Any] = intrinsic(_eight_bytes)
