"""P3 writes a spin glass as the least energy and a string that has it, a count, and then lines `i j J`."""

import math

import numpy as np

from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.lines import MAX_BLOCKS, Lines, shown


def read_ising(lines: Lines) -> Blocks:
    """Read a whole spin glass and return its energy, minus the sum of J si sj, or raise InputError.

    Bit i gives the spin si = ±1, and each coupling J is a block. It sets `lines.optimum` to the energy that
    the file records, or adds a warning to `lines.doubts` instead if that cannot be the least.
    """
    field, string = lines.header("energy string")
    if string.strip("01") or len(string) > MAX_LOCI:
        raise lines.error(
            f"expected an energy and a string of up to {MAX_LOCI:,} zeros and ones, "
            f"found {shown([field, string])}"
        )
    recorded = lines.value(field)
    header_line = lines.number
    n = len(string)
    (field,) = lines.take("the number of couplings", 1)
    count = lines.integer(field, "the number of couplings", 0, MAX_BLOCKS)
    scopes = []
    couplings = []
    for *ends, field in lines.records(count, "couplings", "coupling {} as 'i j J'", 3):
        i, j = (lines.integer(end, f"a spin (the string has {n:,})", 0, n - 1) for end in ends)
        if i == j:
            raise lines.error(f"spin {i} is coupled to itself; this format has no external field")
        scopes.append((i, j))
        couplings.append(lines.value(field))
    if flaw := _why_not_least(recorded, string, scopes, couplings):
        lines.doubt(header_line, f"the recorded energy is not used, as {flaw}; the file may be damaged")
    else:
        lines.optimum = recorded
    return Blocks(n, scopes, list(np.outer(couplings, [-1.0, 1.0, 1.0, -1.0])))


def _why_not_least(
    recorded: float, string: str, scopes: list[tuple[int, int]], couplings: list[float]
) -> str:
    """Return why `recorded` cannot be the least energy, or "" if `string` has it and no flip lowers it.

    `string` has a 0 or 1 for each spin, and `couplings` has the J of each pair of spins in `scopes`. A pair
    adds -J to the energy if its spins are equal, and otherwise J. Only flips of one spin are tried.
    """
    terms = [-J if string[i] == string[j] else J for (i, j), J in zip(scopes, couplings, strict=True)]
    rounding = 2**-51 * math.fsum(map(abs, terms))  # of decimal fractions as they are read
    energy = math.fsum(terms)
    if abs(energy - recorded) > rounding:
        return f"its string has {energy!r} and not {recorded!r}"
    at_spin = np.bincount(np.array(scopes, int).ravel(), np.repeat(terms, 2), minlength=1)
    return f"flipping spin {at_spin.argmax()} of its string lowers it" if at_spin.max() > rounding else ""
