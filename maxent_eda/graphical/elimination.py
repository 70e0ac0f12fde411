"""This module chooses an order in which to eliminate loci so that the tables stay small."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from maxent_eda.compute.arrays import Ints
from maxent_eda.graphical.min_fill import min_fill_order

# Each locus, in the order of elimination, with the neighbours that it still has by then.
Elimination: TypeAlias = dict[int, set[int]]
Sizes: TypeAlias = int | Sequence[int] | Ints  # the number of letters of every locus, or of each


def table_cells(sizes: Sequence[int], loci: Iterable[int]) -> int:
    """Return the number of cells in a table over these loci, where locus i has sizes[i] letters."""
    return math.prod(map(sizes.__getitem__, loci))


def total_cells(sizes: Sequence[int], elimination: Elimination) -> int:
    """Return the number of cells in the tables of all the cliques that an elimination makes."""
    return sum(sizes[locus] * table_cells(sizes, separator) for locus, separator in elimination.items())


def eliminate(
    n: int, scopes: Sequence[Sequence[int]], max_cells: int, sizes: Sizes = 2
) -> Elimination | None:
    """Return the `n` loci in an order of elimination, each mapped to the neighbours that it has by then.

    Loci are neighbours if a scope has both. `sizes` is the number of letters of every locus, or of each. The
    order is the cheaper of the natural and the min-fill one. The result is None if both need more than
    `max_cells` table cells.
    """
    letters: list[int] = np.broadcast_to(sizes, n).tolist()
    if max(map(len, map(set, scopes)), default=0) >= max_cells.bit_length():
        return None
    natural = _natural_order(scopes, letters, max_cells)
    if natural is None:
        return min_fill_order(scopes, letters, max_cells)
    edges = {edge for scope in scopes for edge in combinations(sorted(set(scope)), 2)}
    if sum(map(len, natural.values())) == len(edges):
        return natural  # It added no edge, so no order is cheaper.
    return min_fill_order(scopes, letters, total_cells(letters, natural) - 1) or natural


def _natural_order(scopes: Sequence[Sequence[int]], sizes: list[int], cells_left: int) -> Elimination | None:
    """Eliminate the loci in the order 0, 1, 2, ..., and map each to the neighbours that it has by then.

    Locus i has sizes[i] letters. Return None if the cliques' tables need more than `cells_left` cells.
    """
    later: list[set[int]] = [set() for _ in sizes]
    for scope in filter(len, scopes):
        later[min(scope)].update(scope)
    for locus, separator in enumerate(later):
        separator.discard(locus)
        cells_left -= sizes[locus] * table_cells(sizes, separator)
        if cells_left < 0:
            return None
        if separator:
            later[min(separator)] |= separator
    return dict(enumerate(later))
