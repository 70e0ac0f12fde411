"""These operations let kernels use CPU instructions that LLVM does not find in plain loops."""

from functools import cache
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from maxent_eda.compute.lanes import Lanes, operation, vector_address

LOW_BITS = 26  # so that 16 low parts sum within an int32

_BIT, _INT32, _WORD = (ir.IntType(width) for width in (1, 32, 64))


@cache
def has_avx512() -> bool:
    """Return whether the CPU that numba compiles for has AVX-512."""
    _triple, _name, features = cpu_target.target_context.codegen().magic_tuple()
    return "+avx512f" in features.split(",")


@operation
def add_windows(_: Any, sums: Any, keys: Any, at: Any, tables: Any, tables_at: Any) -> Any:
    """In a kernel, add 16 table entries to each of the int64 `sums[at : at + 16]`. It needs AVX-512.

    Call it as `add_windows(sums, keys, at, tables, tables_at)`. For each of those positions i, and each j <
    16, `sums[i]` gains entry `keys[i] >> 2 * j & 31` of table j, where `keys` is a uint64 array. The 16
    tables lie end to end in the int32 array `tables`, from flat position `tables_at` on. Each has 32 high
    parts, worth 2^LOW_BITS each, and then 32 low parts. Either half fills two registers, from which one
    instruction picks an entry for every key.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(argument: int, position: Any) -> Any:
            array = signature.args[argument]
            return vector_address(
                context, builder, arguments[argument], array, position, Lanes(array.dtype, 16)
            )

        narrow = ir.VectorType(_INT32, 16)
        wide = ir.VectorType(_WORD, 16)
        kind = ir.FunctionType(narrow, [narrow] * 3)
        pick = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpermi2var.d.512")
        bits = builder.load(address(1, arguments[2]), align=1)
        halves = [builder.trunc(builder.lshr(bits, wide([shift] * 16)), narrow) for shift in (0, 16)]
        parts = [narrow(None), narrow(None)]
        for table, part in product(range(16), range(2)):
            entries = builder.lshr(halves[table // 8], narrow([2 * (table % 8)] * 16))
            places = (builder.add(arguments[4], _WORD(64 * table + 32 * part + half)) for half in (0, 16))
            first, second = (builder.load(address(3, place), align=1) for place in places)
            parts[part] = builder.add(parts[part], builder.call(pick, [first, entries, second]))
        high, low = (builder.zext(part, wide) for part in parts)
        total = builder.add(builder.shl(high, wide([LOW_BITS] * 16)), low)
        target = address(0, arguments[2])
        builder.store(builder.add(builder.load(target, align=1), total), target, align=1)

    return types.void(sums, keys, types.intp, tables, types.intp), emit


@operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """In a kernel, `lowest_bit(word)` returns the position of the lowest 1 of a uint64, or 64 for 0."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _BIT(0))

    return types.int64(types.uint64), emit


@operation
def count_ones(_: Any, bits: Any) -> Any:
    """In a kernel, `count_ones(word)` returns how many bits of a uint64 are 1."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit
