"""The maxima of sums of Walsh terms: exact on a junction tree if that is narrow, else by a search."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.bits import unpack
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.gibbs.limits import MAX_TREE_CELLS
from maxent_eda.gibbs.walsh import orders
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.evaluation.additive import FixedInstances


class Peaks:
    def __init__(self, terms: Ints, n: int) -> None:
        self.terms, self.n = terms, n

    @cached_property
    def tables(self) -> tuple[list[tuple[int, ...]], csr_array]:
        """Scopes that hold all the terms, and the matrix that turns weights into their tables."""
        scopes, homes = _maximal_scopes(self.terms, self.n)
        return scopes, _table_map(self.terms, self.n, scopes, homes)

    @cached_property
    def tree(self) -> JunctionTree | None:
        return plan(self.n, self.tables[0], MAX_TREE_CELLS)

    def find(
        self, weights: Floats, searches: Sequence[tuple[AlgorithmSettings, int]], rng: np.random.Generator
    ) -> Array:
        """A genome for each column of `weights`. Without a tree, one from each search and its sweeps."""
        tables = (self.tables[1] @ weights).T
        if self.tree:
            return maximise(self.tree, tables)[1]
        scopes, found = self.tables[0], []
        bounds = list(pairwise(np.cumsum([0, *(2 ** len(scope) for scope in scopes)]).tolist()))
        for own in tables:
            blocks = Blocks(self.n, scopes, [own[start:end] for start, end in bounds])
            model = FixedInstances.of([blocks], {}, known=np.nan)
            for algorithm, sweeps in searches:
                setup = Setup(model, algorithm.start, int(rng.integers(2**63)), sweeps * self.n)
                found.append(Loop(setup, np.zeros(1, np.int64)).run().best_genome[0])
        return unpack(np.array(found).T, self.n)


def _maximal_scopes(terms: Ints, n: int) -> tuple[list[tuple[int, ...]], Ints]:
    """The terms that lie inside no other, and for each term one of those that holds it."""
    order = orders(terms, n)
    scopes: list[tuple[int, ...]] = []
    holding: list[set[int]] = [set() for _ in range(n)]
    homes = np.zeros(len(terms), np.int64)
    for row in np.argsort(-order, kind="stable")[:-1]:  # the constant comes last
        loci = terms[row, : order[row]].tolist()
        if holders := set.intersection(*(holding[locus] for locus in loci)):
            homes[row] = min(holders)
            continue
        homes[row] = len(scopes)
        for locus in loci:
            holding[locus].add(len(scopes))
        scopes.append(tuple(loci))
    return scopes, homes


def _table_map(terms: Ints, n: int, scopes: list[tuple[int, ...]], homes: Ints) -> csr_array:
    """The matrix that turns weights into the scopes' tables, end to end."""
    sizes = np.array([len(scope) for scope in scopes])
    padded = np.array([(-1,) * (terms.shape[1] - len(scope)) + scope for scope in scopes])
    masks = (padded[homes][:, :, None] == terms[:, None, :]).any(axis=2) @ (
        1 << np.arange(terms.shape[1])[::-1]
    )
    counts = 1 << sizes[homes]
    columns = np.repeat(np.arange(len(terms)), counts)
    cells = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    signs = 1.0 - 2.0 * (np.bitwise_count(cells & masks[columns]) & 1)
    starts = np.cumsum(1 << sizes) - (1 << sizes)
    return csr_array((signs, (starts[homes[columns]] + cells, columns)))
