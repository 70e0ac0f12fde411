"""Fit and sample maximum-entropy models under a limit on the ones.

Keeping only the allowed strings of an ordinary model would shift its marginals, so it is fitted
again under the limit.
"""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.allowed import cell_chances
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.graphical import limited
from maxent_eda.graphical.limited_chain import LimitedChains, fit_chains
from maxent_eda.graphical.marginals import conditionals_of
from maxent_eda.graphical.network import count_marginals
from maxent_eda.graphical.proportional import Targets
from maxent_eda.models.cliques import check_limited_size, distinct_cliques
from maxent_eda.models.family import MAX_SWEEPS, TOLERANCE, CliqueFamily

# A chain has a whole table for each of the last loci too, and pads its rows. Past this order, that could take
# many times the memory that `check_limited_size` allows for.
_HIGHEST_CHAINED_ORDER = 10


class LimitedModels(NamedTuple):
    models: list[limited.Limited]  # one for each trial

    def sample(self, streams: Words, count: int) -> Words:
        children = np.zeros((len(streams), count, word_count(self.models[0].tree.n)), np.uint64)
        for trial, model in enumerate(self.models):
            limited.sample(model, streams[trial : trial + 1], children[trial])
        return np.ascontiguousarray(children.swapaxes(1, 2))


class LimitedFamily:
    """Every locus keeps its own marginal, even one in no clique: under a limit, none can be a fair coin."""

    def __init__(self, space: Space, cliques: Sequence[Sequence[int]], smoothing: float | None) -> None:
        self.limit = space.limit
        check_limited_size(2 * space.n, self.limit.high)  # No model has fewer cells, and planning is slow.
        larger = [clique for clique in distinct_cliques(space, cliques) if len(clique) > 1]
        self._order = len(larger[0]) if larger else 1
        starts = range(space.n - self._order + 1)
        are_windows = not larger or larger == [tuple(range(i, i + self._order))[::-1] for i in starts]
        self._is_chain = are_windows and self._order <= _HIGHEST_CHAINED_ORDER
        self._family = family = CliqueFamily(
            space, [*larger, *([locus] for locus in range(space.n))], smoothing
        )
        self.tree = family.tree
        self.smoothing = family.smoothing
        self._siblings = limited.siblings_of(family.tree)
        check_limited_size(int(self._siblings.rows[-1]), self.limit.high)
        self.cells = int(self._siblings.rows[-1]) * (self.limit.high + 1)

    @cached_property
    def uniform_targets(self) -> Floats:
        """The cliques' marginals, end to end, if every allowed string is equally likely."""
        n, low, high, _ = self.limit
        table = cache(partial(cell_chances, n, range(low, high + 1)))
        return np.concatenate([table(length) for length in np.diff(self._family.scopes.starts[0]).tolist()])

    def targets(self, pool: Pool) -> Floats:
        """Return a row for each trial of the cliques' smoothed marginals. Single loci come last, in order."""
        found = count_marginals(self._family.scopes, pool, 0.0)
        return found + self.smoothing * (self.uniform_targets - found) if self.smoothing else found

    def models(self, frequencies: Floats) -> LimitedModels | LimitedChains:
        """Return what `fit` gives for each row of `frequencies`, in a form that can be sampled."""
        if not self._is_chain:
            return LimitedModels(list(map(self.fit, frequencies)))
        count = self.limit.n - self._order + 1
        windows = frequencies[:, : count << self._order].reshape(len(frequencies), count, -1)
        return fit_chains(windows, self.limit, TOLERANCE, MAX_SWEEPS)

    def fit(self, frequencies: Floats) -> limited.Limited:
        """Return the distribution of greatest entropy over the allowed strings that has these marginals.

        `frequencies` is one trial's row of `self.targets(pool)`: the cliques' marginals, end to end. A string
        is allowed if it is within the limit on the ones. The fit stops at a tolerance or a limit on sweeps,
        and raises no error if it is still off.
        """
        targets = Targets(frequencies, np.zeros(len(frequencies), bool))
        weights = np.empty(self.limit.high + 1)
        potentials = conditionals_of(self.tree, self._family.approach(targets)[0])
        model = limited.Limited(self.tree, self._siblings, potentials, weights, self._family.fitter.work)
        mean = float(frequencies[1 - 2 * self.limit.n :: 2].sum())  # the mean number of ones
        limited.fit(model, limited.Goal(targets, self.limit.low, mean, TOLERANCE, MAX_SWEEPS))
        return model
