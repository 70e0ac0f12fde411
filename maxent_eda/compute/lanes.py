"""These operations give kernels short vectors as values, for loops that LLVM would vectorise badly.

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

_POSITION = ir.IntType(32)
_WORD = ir.IntType(64)

# LLVM's instructions for unsigned integers, signed integers and floats.
_UNSIGNED, _SIGNED, _FLOAT = range(3)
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
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.eq: "==", operator.gt: ">", operator.ge: ">="}


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def operation(definition: Callable[..., Any]) -> Any:
    """Make a numba intrinsic. `definition` takes the arguments' types, and returns a signature and an
    emitter.
    """
    return intrinsic(prefer_literal=True)(definition)


def _vector(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """Return the LLVM `value`, of numba type `kind`, as a vector of the numba type `lanes`.

    A vector is returned as it is. A number is cast to the lanes' type and repeated in every lane. `context`
    and `builder` are numba's target context and the LLVM builder that gets the instructions.
    """
    if isinstance(kind, Lanes):
        return value
    item = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(context.get_value_type(lanes)(None), item, _POSITION(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_POSITION, lanes.count)(None))


def vector_address(context: Any, builder: Any, array: Any, kind: Any, at: Any, lanes: Lanes) -> Any:
    """Emit a pointer to the vector that begins at item `at` of `array`, whose numba type is `kind`."""
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(item, context.get_value_type(lanes).as_pointer())


def _define_operator(function: Any) -> None:
    """Teach numba an operator, such as `operator.add`, for a vector and another vector or a number.

    `function` must be a key of _ARITHMETIC or _COMPARISONS. It works lane by lane, with the vector on the
    left, and a comparison gives a vector of booleans.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, operands: Any, _: Any) -> Any:
            lanes, other = operands
            if not isinstance(lanes, Lanes) or (isinstance(other, Lanes) and other != lanes):
                return None
            return (Lanes(types.boolean, lanes.count) if function in _COMPARISONS else lanes)(*operands)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        lanes, other = signature.args
        right = _vector(context, builder, operands[1], other, lanes)
        family = _SIGNED if getattr(lanes.dtype, "signed", False) else _UNSIGNED
        if isinstance(lanes.dtype, types.Float):
            family = _FLOAT
        if function in _COMPARISONS:
            compare = (builder.icmp_unsigned, builder.icmp_signed, builder.fcmp_ordered)[family]
            return compare(_COMPARISONS[function], operands[0], right)
        return getattr(builder, str(_ARITHMETIC[function][family]))(operands[0], right)

    infer_global(function)(Typing)
    lower_builtin(function, Lanes, types.Any)(emit)


for _function in (*_ARITHMETIC, *_COMPARISONS):
    _define_operator(_function)


@operation
def load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """In a kernel, `load(array, at, count)` returns a vector of `count` items from flat position `at` on.

    `count` must be a compile-time constant, and the array C-contiguous. The bounds are not checked.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(
            vector_address(context, builder, arguments[0], array, arguments[1], lanes), align=1
        )

    return lanes(array, types.intp, count), emit


@operation
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """In a kernel, `store(array, at, lanes)` writes a vector into the array from flat position `at` on.

    The array must be C-contiguous and have the vector's type of number. The bounds are not checked.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], vector_address(context, builder, arguments[0], array, arguments[1], lanes), 1
        )

    return (types.void(array, types.intp, lanes), emit) if lanes.dtype == array.dtype else None


@operation
def repeat(_: Any, number: Any, count: Any) -> Any:
    """In a kernel, `repeat(number, count)` returns a vector of `count` copies. The count is a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(types.unliteral(number), count.literal_value)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _vector(context, builder, arguments[0], number, lanes)

    return lanes(number, count), emit


@operation
def where(_: Any, mask: Any, lanes: Any, other: Any) -> Any:
    """In a kernel, `where(mask, lanes, other)` takes `lanes` where the mask is true, and else `other`.

    `mask` is a vector of booleans, as a comparison gives, and `lanes` is a vector of the same length. `other`
    is a vector like `lanes`, or a number.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(*arguments[:2], _vector(context, builder, arguments[2], other, lanes))

    return lanes(mask, lanes, other), emit


@operation
def convert(_: Any, lanes: Any, kind: Any) -> Any:
    """In a kernel, `convert(lanes, np.int32)` returns the vector with another type of number.

    It converts floats to signed integers by truncation, signed integers to floats, or integers to narrower
    integers.
    """
    result = Lanes(kind.instance_type, lanes.count)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        if isinstance(lanes.dtype, types.Float):
            return builder.fptosi(arguments[0], context.get_value_type(result))
        cast = builder.sitofp if isinstance(result.dtype, types.Float) else builder.trunc
        return cast(arguments[0], context.get_value_type(result))

    return result(lanes, kind), emit


@operation
def bits_of(_: Any, mask: Any) -> Any:
    """In a kernel, `bits_of(mask)` returns a uint64 whose bit i is 1 if lane i of the mask is true."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.count)), _WORD)

    return types.uint64(mask), emit


@operation
def total(_: Any, lanes: Any) -> Any:
    """In a kernel, `total(lanes)` returns the sum of a vector of floats, whose length is a power of 2.

    It adds the upper half to the lower until one lane is left, so it rounds alike on every CPU.
    """

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        (vector,) = arguments
        while (half := vector.type.count // 2) > 0:
            places = (ir.VectorType(_POSITION, half)(list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, own) for own in places))
        return builder.extract_element(vector, _POSITION(0))

    return lanes.dtype(lanes), emit


def _emit_gather(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit one load for each lane, and return the LLVM vector whose lane i is array[at + places[i]].

    numba calls this to generate code. `arguments` has the LLVM values (array, at, places), where `at` is a
    flat position and `places` is a vector of unsigned offsets. `signature` has their numba types and the
    result's.
    """
    array, at, places = arguments
    first = builder.gep(context.make_array(signature.args[0])(context, builder, array).data, [at])
    gathered = context.get_value_type(signature.return_type)(None)
    for lane in map(_POSITION, range(signature.return_type.count)):
        place = builder.zext(builder.extract_element(places, lane), _WORD)
        gathered = builder.insert_element(gathered, builder.load(builder.gep(first, [place])), lane)
    return gathered


@operation
def gather(_: Any, array: Any, at: Any, places: Any) -> Any:
    """In a kernel, return the vector whose lane i is array[at + places[i]], for unsigned `places`."""
    return Lanes(array.dtype, places.count)(array, types.intp, places), _emit_gather


@operation
def pick(_: Any, array: Any, at: Any, places: Any) -> Any:
    """In a kernel, `pick(array, at, places)` returns the vector whose lane i is array[at + places[i] % 8].

    `places` has 8 lanes, and it and the array hold 32-bit integers. The array must have 8 items from flat
    position `at` on. On AVX2 this is one instruction.
    """
    lanes = Lanes(array.dtype, 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, first, indices = arguments
        if "+avx2" not in context.codegen().magic_tuple()[2].split(","):
            return _emit_gather(
                context, builder, signature, (data, first, builder.and_(indices, indices.type(7)))
            )
        table = builder.load(vector_address(context, builder, data, array, first, lanes), align=1)
        kind = ir.FunctionType(table.type, [table.type] * 2)
        return builder.call(
            get_or_insert_function(builder.module, kind, "llvm.x86.avx2.permd"), [table, indices]
        )

    return lanes(array, types.intp, places), emit
