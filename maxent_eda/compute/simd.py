"""Vector operations that LLVM does not find in plain loops, for use inside kernels.

All but `add_windows` are written in LLVM's portable vector types, and give the same results on every CPU.
Arrays must be C-contiguous; positions count items of the flattened array, and are not checked.
"""

from functools import cache
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic as numba_intrinsic

from maxent_eda.compute.kernel import Function

LOW_BITS = 26  # so that 16 low parts sum within an int32

_BIT, _INT32, _WORD = (ir.IntType(width) for width in (1, 32, 64))


@cache
def has_avx512() -> bool:
    """Whether the CPU that numba compiles for has it."""
    _triple, _name, features = cpu_target.target_context.codegen().magic_tuple()
    return "+avx512f" in features.split(",")


def _intrinsic(definition: Function) -> Any:
    return numba_intrinsic(definition)


class _Code:
    """Emits the instructions of one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def pointer(self, data: Any, position: Any, item: Any, lanes: int) -> Any:
        address = self.builder.gep(data, [position])
        return self.builder.bitcast(address, ir.VectorType(item, lanes).as_pointer())

    def load(self, data: Any, position: Any, item: Any, lanes: int) -> Any:
        return self.builder.load(self.pointer(data, position, item, lanes), align=1)

    def store(self, vector: Any, data: Any, position: Any) -> None:
        kind = vector.type
        self.builder.store(vector, self.pointer(data, position, kind.element, kind.count), align=1)


@_intrinsic
def add_windows(_: Any, sums: Any, keys: Any, at: Any, tables: Any, tables_at: Any) -> Any:
    """For the 16 keys from `at`, add to their int64 sums entry `key >> 2 * j & 31` of table j, for j < 16.

    A table is 32 int32 high parts, worth 2^LOW_BITS each, and then 32 low parts. Either fills two
    registers, from which one AVX-512 instruction picks an entry for every key.
    """

    def emit(*call: Any) -> None:
        code = _Code(*call)
        builder = code.builder
        sums, keys, at, tables, tables_at = code.arguments
        narrow, wide = ir.VectorType(_INT32, 16), ir.VectorType(_WORD, 16)
        kind = ir.FunctionType(narrow, [narrow] * 3)
        pick = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpermi2var.d.512")
        bits = code.load(keys, at, _WORD, 16)
        halves = [builder.trunc(builder.lshr(bits, wide([shift] * 16)), narrow) for shift in (0, 16)]
        parts = [narrow(None), narrow(None)]
        for table, part in product(range(16), range(2)):
            entries = builder.lshr(halves[table // 8], narrow([2 * (table % 8)] * 16))
            places = (builder.add(tables_at, _WORD(64 * table + 32 * part + half)) for half in (0, 16))
            first, second = (code.load(tables, place, _INT32, 16) for place in places)
            parts[part] = builder.add(parts[part], builder.call(pick, [first, entries, second]))
        high, low = (builder.zext(part, wide) for part in parts)
        total = builder.add(builder.shl(high, wide([LOW_BITS] * 16)), low)
        code.store(builder.add(code.load(sums, at, _WORD, 16), total), sums, at)

    return types.void(sums, keys, types.intp, tables, types.intp), emit


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _BIT(0))

    return types.int64(types.uint64), emit


@_intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit
