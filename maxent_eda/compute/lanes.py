"""Short vectors as values in kernels, for loops that LLVM would not vectorise, or only at a high cost.

    store(out, at, where(load(a, at, 8) < limit, load(b, at, 8) + 1, 0))

Arithmetic and comparisons work lane by lane, and a number beside a vector is cast to the lanes' type. Results
are the same on every CPU. Arrays must be C-contiguous; positions count items of the flattened array, and
are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

_POSITION, _WORD = ir.IntType(32), ir.IntType(64)

# LLVM's instructions for unsigned integers, signed integers and floats.
_ARITHMETIC = {
    operator.add: ("add", "add", "fadd"),
    operator.sub: ("sub", "sub", "fsub"),
    operator.mul: ("mul", "mul", "fmul"),
    operator.truediv: (None, None, "fdiv"),
    operator.and_: ("and_", "and_", None),
    operator.or_: ("or_", "or_", None),
    operator.xor: ("xor", "xor", None),
    operator.lshift: ("shl", "shl", None),
    operator.rshift: ("lshr", "ashr", None),
}
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.eq: "==", operator.gt: ">"}


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _operation(definition: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(definition)


def _vector(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Lanes):
        return value
    item = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(context.get_value_type(lanes)(None), item, _POSITION(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_POSITION, lanes.count)(None))


def _address(context: Any, builder: Any, array: Any, kind: Any, at: Any, lanes: Lanes) -> Any:
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(item, context.get_value_type(lanes).as_pointer())


def _define(function: Any) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, operands: Any, _: Any) -> Any:
            lanes, other = operands
            if not isinstance(lanes, Lanes) or (isinstance(other, Lanes) and other != lanes):
                return None
            return (Lanes(types.boolean, lanes.count) if function in _COMPARISONS else lanes)(*operands)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        lanes, other = signature.args
        left, right = operands[0], _vector(context, builder, operands[1], other, lanes)
        family = 2 if isinstance(lanes.dtype, types.Float) else int(getattr(lanes.dtype, "signed", False))
        if function in _COMPARISONS:
            compare = (builder.icmp_unsigned, builder.icmp_signed, builder.fcmp_ordered)[family]
            return compare(_COMPARISONS[function], left, right)
        return getattr(builder, str(_ARITHMETIC[function][family]))(left, right)

    infer_global(function)(Typing)
    lower_builtin(function, Lanes, types.Any)(emit)


for _function in (*_ARITHMETIC, *_COMPARISONS):
    _define(_function)


@_operation
def load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`count` items from `at`. The count must be a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, arguments[0], array, arguments[1], lanes), align=1)

    return lanes(array, types.intp, count), emit


@_operation
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, arguments[0], array, arguments[1], lanes), 1)

    return (types.void(array, types.intp, lanes), emit) if lanes.dtype == array.dtype else None


@_operation
def repeat(_: Any, number: Any, count: Any) -> Any:
    """The number in each of a constant count of lanes."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(types.unliteral(number), count.literal_value)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _vector(context, builder, arguments[0], number, lanes)

    return lanes(number, count), emit


@_operation
def where(_: Any, mask: Any, lanes: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(*arguments[:2], _vector(context, builder, arguments[2], other, lanes))

    return lanes(mask, lanes, other), emit


@_operation
def convert(_: Any, lanes: Any, kind: Any) -> Any:
    """Floats to signed integers, by truncation, or the reverse; or integers to narrower ones."""
    result = Lanes(kind.instance_type, lanes.count)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        was_float, is_float = (isinstance(each.dtype, types.Float) for each in (lanes, result))
        cast = builder.fptosi if was_float else builder.sitofp if is_float else builder.trunc
        return cast(arguments[0], context.get_value_type(result))

    return result(lanes, kind), emit


@_operation
def bits_of(_: Any, mask: Any) -> Any:
    """A word whose bit i says that lane i is true."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.count)), _WORD)

    return types.uint64(mask), emit


def _gathered(context: Any, builder: Any, signature: Any, array: Any, at: Any, places: Any) -> Any:
    first = builder.gep(context.make_array(signature.args[0])(context, builder, array).data, [at])
    gathered = context.get_value_type(signature.return_type)(None)
    for lane in map(_POSITION, range(signature.return_type.count)):
        place = builder.zext(builder.extract_element(places, lane), _WORD)
        gathered = builder.insert_element(gathered, builder.load(builder.gep(first, [place])), lane)
    return gathered


@_operation
def gather(_: Any, array: Any, at: Any, places: Any) -> Any:
    """Lane i is array[at + places[i]], for unsigned places."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _gathered(context, builder, signature, *arguments)

    return Lanes(array.dtype, places.count)(array, types.intp, places), emit


@_operation
def pick(_: Any, array: Any, at: Any, places: Any) -> Any:
    """Lane i is array[at + places[i] % 8], for 8 lanes of 32-bit integers: one instruction on AVX2."""
    lanes = Lanes(array.dtype, 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, first, indices = arguments
        if "+avx2" not in context.codegen().magic_tuple()[2].split(","):
            return _gathered(context, builder, signature, data, first, builder.and_(indices, indices.type(7)))
        table = builder.load(_address(context, builder, data, array, first, lanes), align=1)
        kind = ir.FunctionType(table.type, [table.type] * 2)
        return builder.call(
            get_or_insert_function(builder.module, kind, "llvm.x86.avx2.permd"), [table, indices]
        )

    return lanes(array, types.intp, places), emit
