"""Numba's decorators as this package uses them: cached on disk, and free of the GIL so that threads fill the cores.

Numba notices a change only in a function's own file, so functions that call each other share a file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tokenizer_lib import settings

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
    usual = numba.config.CACHE_DIR
    try:
        for numba.config.CACHE_DIR in (usual, str(settings.current().cache_folder / "compiled")):
            with suppress(RuntimeError):  # how Numba says that it can write nowhere
                return _compiled(function, nogil=True, cache=True, **options)
    finally:
        numba.config.CACHE_DIR = usual
    return _compiled(function, nogil=True, **options)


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
