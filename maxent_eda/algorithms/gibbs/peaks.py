"""The maxima of sums of Walsh terms: exact on a junction tree where it is narrow, else by tabu search."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from maxent_eda.algorithms.gibbs.limits import MAX_TREE_CELLS
from maxent_eda.algorithms.gibbs.walsh import Design, orders
from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.kernel import kernel
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan


class Peaks:
    def __init__(self, terms: Ints, n: int, try_exact: bool) -> None:
        self.terms, self.n = terms, n
        self.tree = None
        if try_exact:
            scopes, homes = _maximal_scopes(terms, n)
            self.tree = plan(n, scopes, MAX_TREE_CELLS)
            if self.tree is not None:
                self.to_tables = _table_map(terms, n, scopes, homes)

    def find(self, weights: Floats, start: Array, rng: np.random.Generator) -> Array:
        """A genome for each column of `weights`. A search begins at `start`, more or less disturbed."""
        if self.tree is not None:
            return maximise(self.tree, (self.to_tables @ weights).T)[1]
        count, n = weights.shape[1], self.n
        genomes = start ^ (rng.random((count, n)) < rng.uniform(0, 0.5, (count, 1)))
        values = np.ascontiguousarray((Design(self.terms, genomes).signs * weights).T)
        listed = np.argsort(self.terms.ravel(), kind="stable")
        bounds = np.searchsorted(self.terms.ravel()[listed], np.arange(n + 1))
        incidence = _Incidence(self.terms, orders(self.terms, n), listed // self.terms.shape[1], bounds)
        tenures = rng.integers(1, 4 + min(n // 6, 16), n + min(4 * n, 500))
        for genome, own in zip(genomes, values, strict=True):
            walk = _Walk(genome.copy(), np.zeros(n), np.zeros(n, np.int64))
            _tabu_search(incidence, own, tenures, genome, walk)
        return genomes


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


class _Incidence(NamedTuple):
    """Term t has the loci terms[t, : order[t]], and locus i is in terms_of[bounds[i] : bounds[i + 1]]."""

    terms: Ints
    order: Ints
    terms_of: Ints
    bounds: Ints


class _Walk(NamedTuple):
    genome: Array
    gains: Floats  # of flipping each locus
    free_at: Ints  # the step from which each locus may flip again


@kernel
def _tabu_search(incidence: _Incidence, values: Floats, tenures: Ints, best: Array, walk: _Walk) -> None:
    """`values` are the weighted terms at the walk's genome. A flip at step s is tabu for tenures[s] steps."""
    terms, order, terms_of, bounds = incidence
    genome, gains, free_at = walk
    for term in range(len(terms)):
        for place in range(order[term]):
            gains[terms[term, place]] -= 2 * values[term]
    behind = 0.0
    for step in range(len(tenures)):
        chosen, gain = -1, -np.inf
        for locus in range(len(genome)):
            if gains[locus] > gain and (free_at[locus] <= step or gains[locus] > behind + 1e-12):
                chosen, gain = locus, gains[locus]
        if chosen < 0:
            continue
        for entry in range(bounds[chosen], bounds[chosen + 1]):
            term = terms_of[entry]
            change = 4 * values[term]
            values[term] = -values[term]
            for place in range(order[term]):
                gains[terms[term, place]] += change
        genome[chosen] = 1 - genome[chosen]
        free_at[chosen] = step + 1 + tenures[step]
        behind -= gain
        if behind < 0:
            behind = 0.0
            for locus in range(len(genome)):
                best[locus] = genome[locus]
