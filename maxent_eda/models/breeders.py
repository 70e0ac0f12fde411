"""What the EDA calls in each generation: fit a model to each trial's pool, and draw children from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.pool import Breeder, Pool, TapeBreeder
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do, now
from maxent_eda.graphical.layout import Layout
from maxent_eda.graphical.network import count_marginals, fill, sample
from maxent_eda.models.cliques import check_learned, largest_clique
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.learned_cliques import learn_nodes
from maxent_eda.models.limited import LimitedFamily, LimitedModels

_CELLS_AT_ONCE = 2**23


class _Networks(NamedTuple):
    nodes: Layout
    tables: Floats  # conditionals or marginals, a row for each trial

    def sample(self, streams: Words, count: int) -> Words:
        return sample(self.nodes, self.tables, streams, count)


class _ModelBreeder(ABC):
    """Holds a model for each trial of a batch. No trial's children depend on another trial."""

    def __init__(self, cells: int) -> None:
        self._trials_at_once = max(1, _CELLS_AT_ONCE // cells)
        self._pool: Pool
        self._models: _Networks | LimitedModels | None = None

    def fit(self, pool: Pool) -> None:
        self._models = None  # so that the new ones can have their memory
        if len(pool.sizes) <= self._trials_at_once:
            self._models = self._fit(pool)
        else:
            # Models too large to hold together are fitted a few at a time, as they are sampled.
            self._pool = deepcopy(pool)

    def sample(self, streams: Words, count: int) -> Words:
        """Packed children of the shape (trials, words, count). Advances the streams."""
        if self._models is not None:
            return self._models.sample(streams, count)
        children = []
        for first in range(0, len(streams), self._trials_at_once):
            rows = slice(first, first + self._trials_at_once)
            models = self._fit(Pool._make(array[rows] for array in self._pool))
            children.append(models.sample(streams[rows], count))
        return np.concatenate(children)

    @abstractmethod
    def _fit(self, pool: Pool) -> _Networks | LimitedModels:
        """Each trial's model."""


class _CliqueBreeder(_ModelBreeder, TapeBreeder):
    def __init__(self, family: CliqueFamily) -> None:
        super().__init__(family.nodes.cells + family.scopes.cells)
        self._family, self.words = family, family.nodes.words

    def fit(self, pool: Pool, do: Do = now) -> None:
        self._models = None
        if len(pool.sizes) <= self._trials_at_once:
            self._models = self._fit(pool, do)
        else:
            do(super().fit, pool)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        if isinstance(self._models, _Networks):
            fill(children, *self._models, streams, do)
        else:
            do(lambda: np.copyto(children, self.sample(streams, children.shape[2])))

    def _fit(self, pool: Pool, do: Do = now) -> _Networks:
        family = self._family
        if family.closed_form:
            return _Networks(family.nodes, family.solve(pool, do))
        return _Networks(family.nodes, family.approach(family.targets(pool, do), do))


class _LimitedBreeder(_ModelBreeder):
    def __init__(self, family: LimitedFamily) -> None:
        super().__init__(family.tree.cells + family.tree.scope_cells)
        self._family = family

    def _fit(self, pool: Pool) -> LimitedModels:
        return LimitedModels([self._family.fit(targets) for targets in self._family.targets(pool)])


class _LearningBreeder(_ModelBreeder):
    def __init__(self, space: Space, order: int, smoothing: float) -> None:
        super().__init__(space.n * largest_clique(space, order))
        self._space, self._order, self._smoothing = space, order, smoothing

    def _fit(self, pool: Pool) -> _Networks | LimitedModels:
        nodes = learn_nodes(self._space, self._order, pool)
        if not self._space.is_limited:
            return _Networks(nodes, count_marginals(nodes, pool, self._smoothing))
        models = []
        for trial, (loci, starts) in enumerate(zip(nodes.loci, nodes.starts, strict=True)):
            cliques = [clique.tolist() for clique in np.split(loci, starts)[1:-1]]
            family = LimitedFamily(self._space, cliques, self._smoothing)
            models.append(family.fit(family.targets(Pool._make(array[[trial]] for array in pool))[0]))
        return LimitedModels(models)


def clique_breeder(space: Space, cliques: Sequence[Sequence[int]], smoothing: float | None) -> Breeder:
    """Breeds from the space's maximum-entropy distribution that has the pool's marginals on `cliques`."""
    if space.is_limited:
        return _LimitedBreeder(LimitedFamily(space, cliques, smoothing))
    return _CliqueBreeder(CliqueFamily(space, cliques, smoothing))


def learned_breeder(space: Space, order: int, smoothing: float | None) -> Breeder:
    """The same, on a junction tree with cliques of at most `order` loci that is learned from each pool."""
    check_learned(space, order)
    return _LearningBreeder(space, min(order, space.n), smoothing or 0.0)
