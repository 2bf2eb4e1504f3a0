"""A SIMD register as a Numba type, so that a formula written for tensors also compiles to vector instructions.

`Lanes` supports arithmetic and the few torch functions that the formulas use. Loops built on it fix their own order of
summation, so a score does not depend on where its pair falls in a block or on the number of threads.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, overload, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_ZERO = _VECTOR([0.0] * LANES)
_FUSE = ("contract",)  # allows fused multiply-adds, and nothing that would hide a NaN or reorder a sum


class Lanes(types.Type):
    """`LANES` float32 values."""


lanes = Lanes("Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments, fastmath=flags)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, LANES)([0] * LANES))


def _as_lanes(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == lanes:
        return value
    return _broadcast(builder, context.cast(builder, value, numba_type, types.float32))


def _first(builder: Any, count: Any) -> Any:
    """The mask of the first `count` lanes. LLVM drops it where `count` is the constant `LANES`."""
    index = ir.VectorType(_INT, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", index, _broadcast(builder, builder.trunc(count, _INT)))


def _define(function: Callable[..., Any], emit: Callable[..., Any], arity: int = 1) -> None:
    """Teach Numba to call `function` on lanes. A plain number among the operands is broadcast as float32."""

    def result_type(*operands: Any) -> Lanes | None:
        fits = all(operand == lanes or isinstance(operand, types.Number) for operand in operands)
        return lanes if fits and lanes in operands else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *operand) for operand in operands))

    if arity == 1:
        type_callable(function)(lambda context: lambda x: result_type(x))
        lower_builtin(function, Lanes)(lower)
    else:
        type_callable(function)(lambda context: lambda x, y: result_type(x, y))
        for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *operands)(lower)


def _native(name: str, flags: tuple[str, ...] = ()) -> Callable[..., Any]:
    return lambda builder, *operands: _call(builder, f"{name}.v{LANES}f32", _VECTOR, *operands, flags=flags)


def _sign(builder: Any, x: Any) -> Any:
    unit = _native("copysign")(builder, _VECTOR([1.0] * LANES), x)
    return builder.select(builder.fcmp_ordered("==", x, _ZERO), _ZERO, unit)


def _rsqrt(builder: Any, x: Any) -> Any:
    # These flags let LLVM refine the processor's estimate, which is quicker than a root and a division.
    return builder.fdiv(_VECTOR([1.0] * LANES), _native("sqrt", ("fast",))(builder, x), flags=("fast",))


def _log(builder: Any, x: Any) -> Any:
    """Of a positive number: x is 2^e·m with m within √2 of 1, and ln m is a short series in (m − 1)/(m + 1)."""
    integers = ir.VectorType(_INT, LANES)
    bits = builder.bitcast(x, integers)
    exponent = builder.ashr(builder.sub(bits, integers([0x3F3504F3] * LANES)), integers([23] * LANES))  # √½'s bits
    m = builder.bitcast(builder.sub(bits, builder.shl(exponent, integers([23] * LANES))), _VECTOR)
    one = _VECTOR([1.0] * LANES)
    ratio = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
    square, series = builder.fmul(ratio, ratio), _VECTOR([2 / 9] * LANES)
    for n in 7, 5, 3, 1:
        series = _native("fmuladd")(builder, series, square, _VECTOR([2 / n] * LANES))
    whole = builder.fmul(builder.sitofp(exponent, _VECTOR), _VECTOR([math.log(2)] * LANES))
    return _native("fmuladd")(builder, series, ratio, whole)


_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=_FUSE), arity=2)
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=_FUSE), arity=2)
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FUSE), arity=2)
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y), arity=2)
_define(operator.neg, lambda builder, x: builder.fneg(x))
_define(torch.abs, _native("fabs"))
_define(torch.round, _native("rint"))
_define(torch.sqrt, _native("sqrt"))
_define(torch.rsqrt, _rsqrt)
_define(torch.log, _log)
_define(torch.sign, _sign)


@overload(torch.sin)
def _sine(x):  # type: ignore[no-untyped-def]  # Numba requires the signature of the implementation
    """Taylor's series, within 1e-7 on [−π/2, π/2]. Formulas fold their angles into that range first."""
    c3, c5, c7, c9, c11 = ((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 6))

    def sine(x):  # type: ignore[no-untyped-def]
        square = x * x
        return x * (1 + square * (c3 + square * (c5 + square * (c7 + square * (c9 + square * c11)))))

    return sine if x == lanes else None


def _addresses(context: Any, builder: Any, array_type: Any, values: Any, parts: int) -> list[Any]:
    """Where a column lies in each of the `parts` equal stretches of a row."""
    array, row, column = values[:3]
    if (array_type.ndim, array_type.layout, array_type.dtype) != (2, "C", types.float32):
        raise TypeError(f"Lanes come from contiguous float32 matrices, not from {array_type}")
    view = context.make_array(array_type)(context, builder, array)
    columns = builder.extract_value(view.shape, 1)
    start = builder.add(builder.mul(row, columns), column)
    width = builder.udiv(columns, columns.type(parts))
    offsets = (builder.add(start, builder.mul(width, width.type(part))) for part in range(parts))
    return [builder.bitcast(builder.gep(view.data, [offset]), _VECTOR.as_pointer()) for offset in offsets]


def _read(builder: Any, address: Any, count: Any) -> Any:
    return _call(builder, f"masked.load.v{LANES}f32.p0", _VECTOR, address, _INT(4), _first(builder, count), _ZERO)


def _write(builder: Any, address: Any, count: Any, value: Any) -> None:
    _call(builder, f"masked.store.v{LANES}f32.p0", ir.VoidType(), value, address, _INT(4), _first(builder, count))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, row: Any, column: Any, count: Any, parts: Any) -> Any:
    """`count` values from `column` of each part of a row, as a tuple of lanes padded with zeros."""
    result = types.UniTuple(lanes, parts.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, array, values, len(result))
        return context.make_tuple(builder, result, [_read(builder, address, values[3]) for address in addresses])

    return result(array, types.intp, types.intp, types.intp, parts), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, count: Any, value: Any) -> Any:
    """Write the first `count` lanes to a row, from `column` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _write(builder, _addresses(context, builder, array, values, 1)[0], values[3], values[4])

    return types.none(array, types.intp, types.intp, types.intp, lanes), emit


@intrinsic
def accumulate(_: Any, array: Any, row: Any, column: Any, count: Any, weight: Any, parts: Any) -> Any:
    """Add `weight` times each of the lanes in `parts` to the place that `load` would read them from."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, array, values, len(parts))
        for address, part in zip(addresses, cgutils.unpack_tuple(builder, values[5]), strict=True):
            scaled = builder.fmul(_broadcast(builder, values[4]), part, flags=_FUSE)
            _write(builder, address, values[3], builder.fadd(_read(builder, address, values[3]), scaled, flags=_FUSE))

    return types.none(array, types.intp, types.intp, types.intp, types.float32, parts), emit


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any, parts: Any) -> Any:
    """Ask for the cache lines that `load` would read. The place need not exist."""
    if not isinstance(parts, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for address in _addresses(context, builder, array, values, parts.literal_value):
            _call(builder, "prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.none(array, types.intp, types.intp, parts), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return lanes(types.float32), lambda context, builder, signature, values: _broadcast(builder, values[0])


@intrinsic
def keep(_: Any, value: Any, count: Any) -> Any:
    """The first `count` lanes, and zeros after them."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(_first(builder, values[1]), values[0], _ZERO)

    return lanes(lanes, types.intp), emit


@intrinsic
def clip(_: Any, value: Any, low: Any, high: Any) -> Any:
    """The lanes, brought within two numbers. A NaN stays one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for outside, bound in ("<", _broadcast(builder, values[1])), (">", _broadcast(builder, values[2])):
            vector = builder.select(builder.fcmp_ordered(outside, vector, bound), bound, vector)
        return vector

    return lanes(lanes, types.float32, types.float32), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, by halving."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            picks = (ir.VectorType(_INT, half)(list(range(start, start + half))) for start in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
        return builder.extract_element(vector, _INT(0))

    return types.float32(lanes), emit
