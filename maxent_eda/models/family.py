"""The maximum-entropy distributions that have given cliques, and the member that fits a pool."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.compute.tape import Do, now
from maxent_eda.core.errors import InputError
from maxent_eda.graphical.layout import node_layout, scope_layout
from maxent_eda.graphical.marginals import uniform
from maxent_eda.graphical.network import count_marginals
from maxent_eda.graphical.proportional import ProportionalFitter, Targets
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.models.cliques import MAX_MODEL_CELLS, TOO_WIDE, distinct_cliques

FITTED_SMOOTHING = 0.001

# In a search, fitting ends when a sweep finds every clique frequency this close to the pool's.
TOLERANCE = 1e-4
MAX_SWEEPS = 200


def plan_model(space: Space, scopes: Sequence[Sequence[int]]) -> JunctionTree:
    tree = plan(space.n, scopes, MAX_MODEL_CELLS, space.sizes)
    if tree is None:
        raise InputError(TOO_WIDE)
    return tree


class CliqueFamily:
    def __init__(self, space: Space, cliques: Sequence[Sequence[int]], smoothing: float | None) -> None:
        self.tree = tree = plan_model(space, distinct_cliques(space, cliques))
        n, self.nodes, self.scopes = space.n, node_layout(tree, space), scope_layout(tree, space)

        # The number of loci that each node has, and the most that it gets from one scope or child.
        lengths = np.diff(tree.starts)
        shared = lengths - (np.arange(len(lengths)) < n)
        covered = np.zeros(n, np.int64)
        receivers = np.repeat(np.arange(n), np.diff(tree.input_starts))
        np.maximum.at(covered, receivers, shared[tree.inputs[tree.input_starts[0] :]])

        # A locus in no clique is uniform. If every other node lies within one of the cliques,
        # these form a junction tree, and the pool's own conditionals are the answer.
        unconstrained = covered == 0
        self.covers_all_loci = not unconstrained.any()
        self.closed_form = bool((unconstrained | (covered == lengths[:n])).all())
        self._free_cells = np.flatnonzero(np.repeat(unconstrained, np.diff(tree.offsets[: n + 1])))
        letters = tree.sizes[tree.node_loci[unconstrained]]
        self._free_chances = np.repeat(1 / letters, letters)
        default = 0.0 if self.closed_form else FITTED_SMOOTHING
        self.smoothing = default if smoothing is None else smoothing

    def solve(self, pool: Pool, do: Do = now) -> Floats:
        """Each trial's marginals on the nodes, for a family that has a closed form."""
        marginals = count_marginals(self.nodes, pool, self.smoothing, do)
        if not self.covers_all_loci:
            do(marginals.__setitem__, np.s_[:, self._free_cells], self._free_chances)
        return marginals

    def targets(self, pool: Pool, do: Do = now) -> Targets:
        """What each trial's model must be fitted to, for a family that has none."""
        return Targets(
            count_marginals(self.scopes, pool, self.smoothing, do), np.zeros(self.scopes.cells, bool)
        )

    def approach(self, targets: Targets, do: Do = now) -> Floats:
        """For each row of frequencies, the nodes' marginals, close enough for a search."""
        return self.fitter.fit(self._uniform, targets, (TOLERANCE, MAX_SWEEPS), do)[0]

    @cached_property
    def fitter(self) -> ProportionalFitter:
        return ProportionalFitter(self.tree)

    @cached_property
    def _uniform(self) -> Floats:
        return uniform(self.tree)
