"""Many fitness functions are sums of blocks. A block reads the loci of its scope, and looks up a table."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats

Scopes = Sequence[tuple[int, ...]]

_MOST_LOCI_IN_FULL = 7  # Full tables evaluate a batch faster, and up to here they take little room.


@dataclass(frozen=True)
class Counts:
    """This table is indexed by how many of its block's loci are 1, so the block may be of any length."""

    values: Floats  # one more than the block has loci
    negated: tuple[bool, ...]  # for each locus, whether it counts when it is 0 instead

    def __len__(self) -> int:
        return len(self.values)

    def mean(self) -> float:
        """Return the block's mean value over uniformly random bits."""
        size = len(self.negated)
        # The binomial weights are built from the middle out, so that none overflows.
        counts = np.arange((size + 1) // 2, size)
        upper = np.cumprod(np.append(1.0, (size - counts) / (counts + 1)))
        weights = np.append(upper[::-1], upper[1 - size % 2 :])
        return math.fsum(weights / math.fsum(weights) * self.values)

    def in_full(self) -> Floats:
        """Return the equal table that has an entry for every pattern of the loci."""
        counts: Array = np.bitwise_count(np.arange(2 ** len(self.negated)) ^ table_index(self.negated))
        return self.values[counts]


Table = Floats | Counts
Block = tuple[tuple[int, ...], Table]  # a scope and its table


class Blocks(NamedTuple):
    """This fitness is a sum of tables. A scope's first locus is the most significant in its table's index."""

    n: int
    scopes: Scopes
    tables: Sequence[Table]

    @classmethod
    def of(cls, n: int, blocks: Sequence[Block]) -> Self:
        return cls(n, [scope for scope, _ in blocks], [table for _, table in blocks])

    def values(self) -> Floats:
        """Return the entries of all tables, end to end."""
        return np.concatenate([table.values if isinstance(table, Counts) else table for table in self.tables])

    def full_tables(self) -> list[Floats]:
        return [table.in_full() if isinstance(table, Counts) else table for table in self.tables]


def by_count(values: Floats, negated: tuple[bool, ...] | None = None) -> Table:
    """Return a table that is worth `values[i]` if i of its loci are 1. A negated locus counts if it is 0."""
    counts = Counts(values, (False,) * (len(values) - 1) if negated is None else negated)
    return counts.in_full() if len(counts.negated) <= _MOST_LOCI_IN_FULL else counts


def table_index(bits: Iterable[int]) -> int:
    """Return the number that has these binary digits, the most significant first."""
    return reduce(lambda index, bit: 2 * index + bit, bits, 0)
