"""Turn a kernel into machine code, with Numba. Only this module imports it.

The code has one function, ``entry(arguments, ndarray)``. That unpacks a Python tuple, checks it against the kernel's
annotations, lets go of the GIL, runs the kernel, and returns its result as Python objects.
"""

import functools
import inspect
import re
import types
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from tokenizer_lib.kernels import compiled
from tokenizer_lib.kernels.compiled import Kernel, KernelStep

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_DOUBLE, _POINTER = ir.DoubleType(), cgutils.voidptr_t
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
# After the header that every Python object has, as NumPy 2's ABI fixes them.
_ARRAY_FIELDS = {
    "data": (0, _POINTER),
    "axes": (8, _INT),
    "shape": (16, _POINTER),
    "dtype": (40, _POINTER),
    "flags": (48, _INT),
}
_DTYPE_FIELDS = {"kind": (8, _BYTE), "size": (24, _WORD)}
_C_CONTIGUOUS = 1


def compile_kernel(kernel: Kernel) -> bytes:
    hints = get_type_hints(kernel.function, include_extras=True)
    signature = tuple(_numba_type(hints[name]) for name in inspect.signature(kernel.function).parameters)
    dispatcher = _jitted(kernel)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    module = llvm.parse_assembly(str(_Entry(result).module))
    module.link_in(llvm.parse_assembly(result.library.get_llvm_str()))
    for function in module.functions:
        if not function.is_declaration and function.name != "entry":
            function.linkage = "internal"
    machine = compiled.target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    needed = [one.name for one in module.functions if one.is_declaration and re.search("(?i)numba|^NRT", one.name)]
    if needed or result.library.has_dynamic_globals:
        raise TypeError(f"{kernel.name} needs Numba while it runs ({', '.join(needed) or 'for a large constant'}).")
    code: bytes = machine.emit_object(module)
    return code


@functools.cache
def _jitted(part: KernelStep) -> Any:
    """Numba gets a copy of the function, whose globals have its own objects for the steps that it calls."""
    function = part.function
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(found := names.get(name), KernelStep):
            names[name] = _jitted(found)
        elif isinstance(found, types.FunctionType) and found in _INTRINSICS:
            names[name] = _INTRINSICS[found]
    twin = types.FunctionType(function.__code__, names, function.__name__, function.__defaults__)
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    return numba.njit(twin, forceinline=not isinstance(part, Kernel), **options)


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return numba.types.BaseTuple.from_types([_numba_type(one) for one in get_args(hint)])
    if hasattr(hint, "_fields"):
        fields = get_type_hints(hint, include_extras=True)
        return numba.types.BaseTuple.from_types([_numba_type(fields[name]) for name in hint._fields], hint)
    array, *details = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    while get_args(array):  # NDArray[np.uint8] is ndarray[shape, dtype[np.uint8]]
        array = get_args(array)[-1]
    dtype = next((one for one in details if isinstance(one, np.dtype)), array)
    if dtype is Any:
        raise TypeError(f"A kernel's annotation must give the type of an array's items, and {hint} does not.")
    axes = next((one for one in details if isinstance(one, int)), 1)
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), axes, "C")


class _Entry:
    def __init__(self, result: Any) -> None:
        self._context = result.target_context
        self.module = self._context.create_module("entry")
        function = ir.Function(self.module, ir.FunctionType(_POINTER, [_POINTER, _POINTER]), "entry")
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        given, self._ndarray = function.args
        kinds, returned = result.signature.args, result.signature.return_type
        arguments = self._items(given, kinds)
        thread = self._python("PyEval_SaveThread", _POINTER)
        callee = self._context.declare_function(self.module, result.fndesc)
        status, value = self._context.call_conv.call_function(builder, callee, returned, kinds, arguments)
        self._python("PyEval_RestoreThread", ir.VoidType(), thread)
        self._require(builder.not_(status.is_error))
        builder.ret(self._boxed(value, returned))

    def _python(self, name: str, returned: Any, *arguments: Any) -> Any:
        assert name in compiled.PYTHON_FUNCTIONS
        is_variadic = name == "Py_BuildValue"
        shape = ir.FunctionType(
            returned, [one.type for one in (arguments[:1] if is_variadic else arguments)], is_variadic
        )
        return self._builder.call(cgutils.get_or_insert_function(self.module, shape, name), arguments)

    def _require(self, condition: Any) -> None:
        """Otherwise raise a TypeError."""
        with self._builder.if_then(self._builder.not_(condition), likely=False):
            self._python("PyErr_BadArgument", _INT)
            self._builder.ret(_POINTER(None))

    def _require_equal(self, value: Any, number: int) -> None:
        self._require(self._builder.icmp_signed("==", value, value.type(number)))

    def _items(self, given: Any, kinds: Any) -> list[Any]:
        self._require_equal(self._python("PyTuple_Size", _WORD, given), len(kinds))
        items = (self._python("PyTuple_GetItem", _POINTER, given, _WORD(place)) for place in range(len(kinds)))
        return [self._unboxed(item, kind) for item, kind in zip(items, kinds, strict=True)]

    def _unboxed(self, given: Any, kind: Any) -> Any:
        builder = self._builder
        if isinstance(kind, numba.types.BaseTuple):
            return self._context.make_tuple(builder, kind, self._items(given, kind.types))
        if isinstance(kind, numba.types.Array):
            return self._array(given, kind)
        if kind == numba.boolean:
            value = builder.icmp_signed(">", self._python("PyObject_IsTrue", _INT, given), _INT(0))
        elif kind == numba.float64:
            value = self._python("PyFloat_AsDouble", _DOUBLE, given)
        else:
            value = self._python("PyLong_AsLongLong", _WORD, given)
        self._require(cgutils.is_null(builder, self._python("PyErr_Occurred", _POINTER)))
        return value

    def _array(self, given: Any, kind: Any) -> Any:
        builder, dtype = self._builder, as_dtype(kind.dtype)
        self._require_equal(self._python("PyObject_IsInstance", _INT, given, self._ndarray), 1)
        fields = self._fields(given, _ARRAY_FIELDS)
        items = self._fields(fields["dtype"], _DTYPE_FIELDS)
        self._require_equal(fields["axes"], kind.ndim)
        self._require_equal(builder.and_(fields["flags"], _INT(_C_CONTIGUOUS)), _C_CONTIGUOUS)
        self._require_equal(items["kind"], ord(dtype.kind))
        self._require_equal(items["size"], dtype.itemsize)
        lengths = builder.bitcast(fields["shape"], _WORD.as_pointer())
        shape = [builder.load(builder.gep(lengths, [_WORD(axis)])) for axis in range(kind.ndim)]
        strides = [_WORD(dtype.itemsize)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = self._context.make_array(kind)(self._context, builder)
        populate_array(array, builder.bitcast(fields["data"], array.data.type), shape, strides, dtype.itemsize, None)
        return array._getvalue()

    def _fields(self, given: Any, fields: dict[str, tuple[int, Any]]) -> dict[str, Any]:
        builder = self._builder
        return {
            name: builder.load(
                builder.bitcast(builder.gep(given, [_WORD(object.__basicsize__ + at)]), kind.as_pointer())
            )
            for name, (at, kind) in fields.items()
        }

    def _boxed(self, value: Any, kind: Any) -> Any:
        """None, a number, or a tuple of numbers."""
        builder, context = self._builder, self._context
        is_tuple = isinstance(kind, numba.types.BaseTuple)
        parts = zip(cgutils.unpack_tuple(builder, value), kind.types, strict=True) if is_tuple else [(value, kind)]
        letters, values = "", []
        for part, its_kind in parts if kind != numba.types.none else ():
            if isinstance(its_kind, numba.types.Boolean):
                letters += "N"
                values.append(self._python("PyBool_FromLong", _POINTER, builder.zext(part, _WORD)))
            else:
                is_float = isinstance(its_kind, numba.types.Float)
                letters += "d" if is_float else "L"
                values.append(context.cast(builder, part, its_kind, numba.float64 if is_float else numba.int64))
        return self._python("Py_BuildValue", _POINTER, context.insert_const_string(self.module, letters), *values)


def _item(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """A pointer of this kind to ``array[index]``."""
    array, index = signature.args[:2]
    first = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(first, [context.cast(builder, arguments[1], index, numba.intp)]), kind)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shape = ir.FunctionType(ir.VoidType(), [_POINTER, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = _INT(0), _INT(3), _INT(1)
        builder.call(
            hint, [_item(context, builder, signature, arguments, _POINTER), for_reading, keep_close, data_cache]
        )

    return numba.void(array, index), generate


def _eight_bytes(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_item(context, builder, signature, arguments, _WORD.as_pointer()), align=1)

    return numba.uint64(array, index), generate


def _put_eight_bytes(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _item(context, builder, signature, arguments, _WORD.as_pointer()), align=1)

    return numba.void(array, index, numba.uint64), generate


def _bytes_between(typing_context: Any, text: Any, start: Any, least: Any, most: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, places = ir.VectorType(_BYTE, 64), ir.VectorType(_INT, 64)

        def repeated(number: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(number, _BYTE), _INT(0))
            return builder.shuffle_vector(first, first, places(None))

        loaded = builder.load(_item(context, builder, signature, arguments, vector.as_pointer()), align=1)
        above, span = builder.sub(loaded, repeated(arguments[2])), repeated(builder.sub(arguments[3], arguments[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above, span), _WORD)

    return numba.uint64(text, start, numba.int64, numba.int64), generate


def _trailing_zeros(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return numba.int64(numba.uint64), generate


def _set_bits(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


def _swap_shared(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = _item(context, builder, signature, arguments, _WORD.as_pointer())
        return builder.atomic_rmw("xchg", item, arguments[2], "acq_rel")

    return numba.uint64(array, index, numba.uint64), generate


def _read_shared(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_item(context, builder, signature, arguments, _WORD.as_pointer()), "acquire", 8)

    return numba.uint64(array, index), generate


_INTRINSICS: dict[Callable[..., Any], Any] = {
    compiled.prefetch: intrinsic(_prefetch),
    compiled.eight_bytes: intrinsic(_eight_bytes),
    compiled.put_eight_bytes: intrinsic(_put_eight_bytes),
    compiled.bytes_between: intrinsic(_bytes_between),
    compiled.trailing_zeros: intrinsic(_trailing_zeros),
    compiled.set_bits: intrinsic(_set_bits),
    compiled.swap_shared: intrinsic(_swap_shared),
    compiled.read_shared: intrinsic(_read_shared),
}
