"""A breeder fits a maximum-entropy model to each trial's pool, and draws children from it."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.pool import Breeder, Pool, TapeBreeder
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do, now
from maxent_eda.graphical.layout import Layout
from maxent_eda.graphical.limited_chain import LimitedChains
from maxent_eda.graphical.network import count_marginals, fill, sample
from maxent_eda.models.cliques import check_learned, largest_clique
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.learned_cliques import learn_nodes
from maxent_eda.models.limited import LimitedFamily, LimitedModels

_CELLS_AT_ONCE = 2**23


def clique_breeder(space: Space, cliques: Sequence[Sequence[int]], smoothing: float | None) -> Breeder:
    """Return a breeder whose model has the greatest entropy of all with the pool's marginals on `cliques`."""
    if space.is_limited:
        family = LimitedFamily(space, cliques, smoothing)
        return _ModelBreeder(partial(_fit_limited, family), family.tree.cells + family.tree.scope_cells)
    return _CliqueBreeder(CliqueFamily(space, cliques, smoothing))


def learned_breeder(space: Space, order: int, smoothing: float | None) -> Breeder:
    """Return a maximum-entropy breeder that learns its cliques, of at most `order` loci, from each pool."""
    check_learned(space, order)
    fit_models = partial(_fit_learned, space, min(order, space.n), smoothing or 0.0)
    return _ModelBreeder(fit_models, space.n * largest_clique(space, order))


class _Networks(NamedTuple):
    nodes: Layout
    tables: Floats  # conditionals or marginals, a row for each trial

    def sample(self, streams: Words, count: int) -> Words:
        return sample(self.nodes, self.tables, streams, count)


_Models = _Networks | LimitedModels | LimitedChains


class _ModelBreeder:
    """It holds a model for each trial of a batch. No trial's children depend on another trial."""

    def __init__(self, fit_models: Callable[..., _Models], cells: int) -> None:
        """`fit_models(pool)` returns a model for each trial, each with about `cells` cells."""
        self._fit_models = fit_models
        self._trials_at_once = max(1, _CELLS_AT_ONCE // cells)
        self._models: _Models | None = None

    def fit(self, pool: Pool) -> None:
        """Fit a model to each trial's pool.

        If the models are too large to hold together, keep a copy of the pool, and let `sample` fit them.
        """
        self._models = None  # The new ones can then have their memory.
        if len(pool.sizes) <= self._trials_at_once:
            self._models = self._fit_models(pool)
        else:
            self._pool = deepcopy(pool)

    def sample(self, streams: Words, count: int) -> Words:
        """Return packed children, (trials, words, count), drawn from the models of the last `fit`.

        `streams` has a random state for each trial, and advances.
        """
        if self._models is not None:
            return self._models.sample(streams, count)
        children = []
        for first in range(0, len(streams), self._trials_at_once):
            rows = slice(first, first + self._trials_at_once)
            models = self._fit_models(Pool._make(array[rows] for array in self._pool))
            children.append(models.sample(streams[rows], count))
        return np.concatenate(children)


class _CliqueBreeder(_ModelBreeder, TapeBreeder):
    """Fixed cliques without a limit on the ones always need the same arrays, so can go on a tape."""

    def __init__(self, family: CliqueFamily) -> None:
        super().__init__(partial(_fit_cliques, family), family.nodes.cells + family.scopes.cells)
        self.words = family.nodes.words

    def fit(self, pool: Pool, do: Do = now) -> None:
        self._models = None
        if len(pool.sizes) <= self._trials_at_once:
            self._models = self._fit_models(pool, do)
        else:
            do(super().fit, pool)

    def fill(self, children: Words, streams: Words, do: Do = now) -> None:
        if isinstance(self._models, _Networks):
            fill(children, *self._models, streams, do)
        else:
            do(lambda: np.copyto(children, self.sample(streams, children.shape[2])))


def _fit_cliques(family: CliqueFamily, pool: Pool, do: Do = now) -> _Networks:
    if family.closed_form:
        return _Networks(family.nodes, family.solve(pool, do))
    return _Networks(family.nodes, family.approach(family.targets(pool, do), do))


def _fit_limited(family: LimitedFamily, pool: Pool) -> _Models:
    return family.models(family.targets(pool))


def _fit_learned(space: Space, order: int, smoothing: float, pool: Pool) -> _Networks | LimitedModels:
    """Learn cliques of at most `order` loci from each trial's pool, and return the models fitted on them.

    `smoothing` is the share of the uniform distribution that is mixed into the pool's marginals.
    """
    nodes = learn_nodes(space, order, pool)
    if not space.is_limited:
        return _Networks(nodes, count_marginals(nodes, pool, smoothing))
    models = []
    for trial, (loci, starts) in enumerate(zip(nodes.loci, nodes.starts, strict=True)):
        cliques = [clique.tolist() for clique in np.split(loci, starts)[1:-1]]
        family = LimitedFamily(space, cliques, smoothing)
        models.append(family.fit(family.targets(Pool._make(array[[trial]] for array in pool))[0]))
    return LimitedModels(models)
