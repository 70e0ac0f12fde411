"""Blocks that depend only on how many of their loci are set: clauses, traps and the like."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.problems.base import Counts, Table

_MOST_LOCI_IN_FULL = 7  # Full tables evaluate a batch faster, and up to here they take little room.


def by_count(values: Floats, negated: tuple[bool, ...] | None = None) -> Table:
    """The table whose value is `values[i]` if i of its loci are 1, a negated locus counting when it is 0."""
    counts = Counts(values, (False,) * (len(values) - 1) if negated is None else negated)
    return counts.in_full() if len(counts.negated) <= _MOST_LOCI_IN_FULL else counts


def clause(literals: Iterable[int], satisfied: float, broken: float) -> tuple[tuple[int, ...], Table]:
    """The block of a clause of any length. Literal v holds if locus v - 1 is 1, and -v if it is 0."""
    distinct = dict.fromkeys(literals)
    if not distinct or any(-literal in distinct for literal in distinct):
        return (abs(next(iter(distinct), 1)) - 1,), np.full(2, satisfied if distinct else broken, float)
    table = _clause_table(tuple(literal < 0 for literal in distinct), satisfied, broken)
    return tuple(abs(literal) - 1 for literal in distinct), table


@lru_cache(maxsize=1024)
def _clause_table(negated: tuple[bool, ...], satisfied: float, broken: float) -> Table:
    return by_count(np.array([broken] + [satisfied] * len(negated), float), negated)
