"""A family is all maximum-entropy distributions with given cliques. Fitting picks the one for a pool."""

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
    """Return a junction tree that covers the scopes, or raise InputError if it would be too large."""
    tree = plan(space.n, scopes, MAX_MODEL_CELLS, space.sizes)
    if tree is None:
        raise InputError(TOO_WIDE)
    return tree


class CliqueFamily:
    """`closed_form` says whether to fit a pool by `solve`, or by `targets` and then `approach`."""

    def __init__(self, space: Space, cliques: Sequence[Sequence[int]], smoothing: float | None) -> None:
        self.tree = tree = plan_model(space, distinct_cliques(space, cliques))
        self.nodes = node_layout(tree, space)
        self.scopes = scope_layout(tree, space)

        # Find how many loci each node has, and the most that it gets from one scope or child.
        lengths = np.diff(tree.starts)
        shared = np.append(lengths[: space.n] - 1, lengths[space.n :])  # A child keeps its own locus.
        covered = np.zeros(space.n, np.int64)
        receivers = np.repeat(np.arange(space.n), np.diff(tree.input_starts))
        np.maximum.at(covered, receivers, shared[tree.inputs[tree.input_starts[0] :]])

        # A locus in no clique is uniform. If every other node lies within one of the cliques,
        # these form a junction tree, and the pool's own conditionals are the answer.
        unconstrained = covered == 0
        self.covers_all_loci = not unconstrained.any()
        self.closed_form = bool((unconstrained | (covered == lengths[: space.n])).all())
        self._free_cells = np.flatnonzero(np.repeat(unconstrained, np.diff(tree.offsets[: space.n + 1])))
        letters = tree.sizes[tree.node_loci[unconstrained]]
        self._free_chances = np.repeat(1 / letters, letters)
        default = 0.0 if self.closed_form else FITTED_SMOOTHING
        self.smoothing = default if smoothing is None else smoothing

    def solve(self, pool: Pool, do: Do = now) -> Floats:
        """Return each trial's marginals on the nodes, (trials, cells), if the family has a closed form."""
        marginals = count_marginals(self.nodes, pool, self.smoothing, do)
        if not self.covers_all_loci:
            do(marginals.__setitem__, np.s_[:, self._free_cells], self._free_chances)
        return marginals

    def targets(self, pool: Pool, do: Do = now) -> Targets:
        """Return each trial's smoothed marginals on the cliques, to which its model must be fitted."""
        return Targets(
            count_marginals(self.scopes, pool, self.smoothing, do), np.zeros(self.scopes.cells, bool)
        )

    def approach(self, targets: Targets, do: Do = now) -> Floats:
        """Return the nodes' tables, (rows, cells), that fit each row of targets well enough to search."""
        return self.fitter.fit(self._uniform, targets, (TOLERANCE, MAX_SWEEPS), do)[0]

    @cached_property
    def fitter(self) -> ProportionalFitter:
        return ProportionalFitter(self.tree)

    @cached_property
    def _uniform(self) -> Floats:
        return uniform(self.tree)
