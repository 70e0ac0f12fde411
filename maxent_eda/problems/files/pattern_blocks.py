"""In the gomea and ltga formats, a block is its variables and then a row for each pattern of their values."""

import numpy as np

from maxent_eda.problems.blocks import Block
from maxent_eda.problems.evaluation.additive import MAX_BLOCK_LOCI
from maxent_eda.problems.files.lines import Lines, shown


def read_block(lines: Lines, variables: list[str], n: int) -> Block:
    """Return the scope and the table of the block whose `variables`, counted from 0 to n - 1, were just read.

    It reads the table's rows, in any order, from `lines`, and raises InputError for a bad variable or row.
    """
    size = len(variables)
    if size > MAX_BLOCK_LOCI:
        raise lines.error(f"this block has {size:,} variables, past the limit of {MAX_BLOCK_LOCI}")
    lines.reserve(2**size)
    scope = tuple(lines.integer(field, "a variable", 0, n - 1) for field in variables)
    if len(set(scope)) < size:
        raise lines.error(f"a block lists a variable twice: {shown(variables)}")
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
    return scope, table
