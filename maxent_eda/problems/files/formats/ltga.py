"""LTGA writes an NK landscape as `n size step m`, an optimal string and its fitness, and then m blocks."""

from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.lines import Lines, shown
from maxent_eda.problems.files.pattern_blocks import read_block


def read_ltga(lines: Lines) -> Blocks:
    """Read a whole file in the ltga format and return its sum of tables, or raise InputError."""
    header = lines.header("variables size step blocks")
    n, count = lines.sizes([header[0], header[3]], "blocks")
    size = lines.integer(header[1], "the size of a block", 1, n)
    (optimal,) = lines.take("the optimal string", 1)
    if len(optimal) != n or optimal.strip("01"):
        raise lines.error(f"expected an optimal string of {n:,} zeros and ones, found {shown([optimal])}")
    # The stored fitness is in single precision, too coarse to tell whether a trial has reached it.
    lines.value(",".join(lines.take("the optimal fitness")))  # alone on a line, a decimal comma splits it
    scopes = lines.records(count, "blocks", f"the {size} variables of block {{}}", size)
    return Blocks.of(n, [read_block(lines, variables, n) for variables in scopes])
