"""The maxima of sums of Walsh terms: exact on a junction tree if that is narrow, else by a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.bits import unpack
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.gibbs.limits import MAX_TREE_CELLS
from maxent_eda.gibbs.walsh.terms import orders
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.evaluation.additive import FixedInstances


@dataclass
class Peaks:
    terms: Ints  # a row of loci for each term, padded with n
    n: int

    @cached_property
    def tables(self) -> tuple[list[tuple[int, ...]], csr_array]:
        """Scopes that hold all the terms, and the matrix that turns weights into their tables."""
        scopes, homes = _maximal_scopes(self.terms, self.n)
        return scopes, _table_map(self.terms, scopes, homes)

    @cached_property
    def tree(self) -> JunctionTree | None:
        """The junction tree of the scopes, or None if it would be too large."""
        return plan(self.n, self.tables[0], MAX_TREE_CELLS)

    def find(
        self, weights: Floats, searches: Sequence[tuple[AlgorithmSettings, int]], rng: np.random.Generator
    ) -> Array:
        """Return, as rows, a string that maximises the sum of the terms for each column of `weights`.

        `weights` is (terms, sums), and each row of the result has n bits. With a junction tree the maxima are
        exact, and `searches` is ignored. Without one, each column gives consecutive rows, one for each
        (algorithm, evaluations per locus) in `searches`: the best string that it finds.
        """
        scopes, table_map = self.tables
        tables = (table_map @ weights).T
        if self.tree:
            return maximise(self.tree, tables)[1]
        ends = np.cumsum([2 ** len(scope) for scope in scopes])
        found = []
        for own in tables:
            model = FixedInstances.of([Blocks(self.n, scopes, np.split(own, ends[:-1]))], {}, known=np.nan)
            for algorithm, sweeps in searches:
                setup = Setup(model, algorithm.start, int(rng.integers(2**63)), sweeps * self.n)
                found.append(Loop(setup, np.zeros(1, np.int64)).run().best_genome[0])
        return unpack(np.array(found).T, self.n)


def _maximal_scopes(terms: Ints, n: int) -> tuple[list[tuple[int, ...]], Ints]:
    """Return the scopes, which are the loci of the terms that lie inside no other, and each term's scope.

    `terms` has a row of loci for each term, padded with n, and must include the constant. The second result
    has, for each term, the index of a scope that holds all its loci.
    """
    order = orders(terms, n)
    scopes: list[tuple[int, ...]] = []
    holding: list[set[int]] = [set() for _ in range(n)]
    homes = np.zeros(len(terms), np.int64)
    for row in np.argsort(-order, kind="stable")[:-1]:  # The constant comes last.
        loci = terms[row, : order[row]].tolist()
        if holders := set.intersection(*(holding[locus] for locus in loci)):
            homes[row] = min(holders)
            continue
        homes[row] = len(scopes)
        for locus in loci:
            holding[locus].add(len(scopes))
        scopes.append(tuple(loci))
    return scopes, homes


def _table_map(terms: Ints, scopes: list[tuple[int, ...]], homes: Ints) -> csr_array:
    """Return the (cells, terms) matrix that turns the terms' weights into the scopes' tables, end to end.

    `terms` has a padded row of loci for each Walsh term. Term i goes into the table of scopes[homes[i]],
    which must hold its loci. A scope of k loci has 2^k cells, with its first locus as the highest bit.
    """
    width = terms.shape[1]
    sizes = np.array([len(scope) for scope in scopes])
    padded = np.array([(-1,) * (width - len(scope)) + scope for scope in scopes])
    masks = (padded[homes][:, :, None] == terms[:, None, :]).any(axis=2) @ (1 << np.arange(width)[::-1])
    counts = 1 << sizes[homes]
    columns = np.repeat(np.arange(len(terms)), counts)
    cells = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    signs = 1.0 - 2.0 * (np.bitwise_count(cells & masks[columns]) & 1)
    starts = np.cumsum(1 << sizes) - (1 << sizes)
    return csr_array((signs, (starts[homes[columns]] + cells, columns)))
