"""What the EDA calls in each generation: fit a model to each trial's pool, and draw children from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.pool import Breeder, Pool
from maxent_eda.graphical.network import Layout, count_conditionals, sample
from maxent_eda.graphical.proportional import ProportionalFitter
from maxent_eda.models.cliques import check_learned
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.learned_cliques import learn_nodes

# Without a closed form, fitting ends when a sweep finds every clique frequency this close to the pool's.
TOLERANCE = 1e-4
MAX_SWEEPS = 200

_CELLS_AT_ONCE = 2**23


class _ModelBreeder(ABC):
    """Holds a model for each trial of a batch. No trial's children depend on another trial."""

    def __init__(self, cells: int) -> None:
        self._trials_at_once = max(1, _CELLS_AT_ONCE // cells)
        self._pool: Pool
        self._models: tuple[Layout, Floats] | None = None

    def fit(self, pool: Pool) -> None:
        if len(pool.sizes) <= self._trials_at_once:
            self._models = self._fit(pool)
        else:
            # Models too large to hold together are fitted a few at a time, as they are sampled.
            self._models, self._pool = None, deepcopy(pool)

    def sample(self, streams: Words, count: int) -> Words:
        """Packed children of the shape (trials, words, count). Advances the streams."""
        if self._models is not None:
            return sample(*self._models, streams, count)
        children = []
        for first in range(0, len(streams), self._trials_at_once):
            rows = slice(first, first + self._trials_at_once)
            models = self._fit(Pool._make(array[rows] for array in self._pool))
            children.append(sample(*models, streams[rows], count))
        return np.concatenate(children)

    @abstractmethod
    def _fit(self, pool: Pool) -> tuple[Layout, Floats]:
        """The nodes, and each trial's conditionals."""


class _CliqueBreeder(_ModelBreeder):
    def __init__(self, family: CliqueFamily) -> None:
        super().__init__(family.nodes.cells + family.scopes.cells)
        self._family = family

    def _fit(self, pool: Pool) -> tuple[Layout, Floats]:
        family = self._family
        if family.closed_form:
            return family.nodes, family.solve(pool)
        fitter = ProportionalFitter(family.tree)
        conditionals = np.full((len(pool.sizes), family.nodes.cells), 0.5)
        for row, targets in zip(conditionals, family.targets(pool), strict=True):
            fitter.sweep(row, targets, TOLERANCE, MAX_SWEEPS)
        return family.nodes, conditionals


class _LearningBreeder(_ModelBreeder):
    def __init__(self, n: int, order: int, smoothing: float) -> None:
        super().__init__(n << order)
        self._n, self._order, self._smoothing = n, order, smoothing

    def _fit(self, pool: Pool) -> tuple[Layout, Floats]:
        nodes = learn_nodes(self._n, self._order, pool)
        return nodes, count_conditionals(nodes, pool, self._smoothing)


def clique_sampler(n: int, cliques: Sequence[Sequence[int]], smoothing: float | None) -> Breeder:
    """Breeds from the maximum-entropy distribution that has the pool's marginals on `cliques`."""
    return _CliqueBreeder(CliqueFamily(n, cliques, smoothing))


def learned_sampler(n: int, order: int, smoothing: float | None) -> Breeder:
    """The same, on a junction tree with cliques of at most `order` loci that is learned from each pool."""
    check_learned(n, order)
    return _LearningBreeder(n, min(order, n), smoothing or 0.0)
