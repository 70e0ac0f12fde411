"""The block of the gomea and ltga formats: its variables, then one row per pattern of their values."""

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.problems.evaluation.additive import MAX_BLOCK_LOCI
from maxent_eda.problems.files.lines import Lines, shown


def read_scope(lines: Lines, fields: list[str], n: int) -> tuple[int, ...]:
    if len(fields) > MAX_BLOCK_LOCI:
        raise lines.error(f"this block has {len(fields):,} variables, past the limit of {MAX_BLOCK_LOCI}")
    lines.reserve(2 ** len(fields))
    scope = tuple(lines.integer(field, "a variable", 0, n - 1) for field in fields)
    if len(set(scope)) < len(scope):
        raise lines.error(f"a block lists a variable twice: {shown(fields)}")
    return scope


def read_table(lines: Lines, size: int) -> Floats:
    table = np.empty(2**size)
    row_lines: dict[str, int] = {}
    what = f"""one of the {len(table):,} rows '"pattern" value' of the block on line {lines.number}"""
    for _ in table:
        pattern, value = lines.take(what, 2)
        if len(pattern) != size or pattern.strip("01"):
            raise lines.error(f"expected a pattern of {size} zeros and ones, found {shown([pattern])}")
        if pattern in row_lines:
            raise lines.error(f"the pattern {pattern} is given twice (first on line {row_lines[pattern]})")
        row_lines[pattern] = lines.number
        table[int(pattern, 2)] = lines.value(value)
    return table
