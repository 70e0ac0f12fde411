"""Iterative proportional fitting on a junction tree (Jiroušek and Přeučil, 1995).

A sweep walks round the tree and carries each correction along with it, so it costs two messages
per edge however many scopes there are. A message scales a table by the change in its separator's marginal.
"""

from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.tape import Do, now
from maxent_eda.graphical.marginals import Workspace, add_up, conditionals_of, multiply_in
from maxent_eda.graphical.tree import JunctionTree, letters_of

_KEPT_MAP_CELLS = 2**22


class Targets(NamedTuple):
    """The wanted marginal of every scope, end to end. Of a scope's `lumped` cells only the sum is fixed."""

    frequencies: Floats
    lumped: Array

    def row(self, row: int) -> "Targets":
        return Targets(self.frequencies[row], self.lumped)


class ProportionalFitter:
    """Fits any targets on one tree, and keeps its arrays from one fit to the next."""

    def __init__(self, tree: JunctionTree) -> None:
        self.tree = tree
        self.factors = np.empty(tree.scope_cells)  # what the last sweep multiplied each scope's cells by
        self.work = Workspace.of(tree, np.empty(tree.cells), _KEPT_MAP_CELLS)

    def sweep(self, conditionals: Floats, targets: Targets, tolerance: float, max_sweeps: int) -> float:
        """Improve `conditionals` in place until a sweep finds every frequency within `tolerance`.

        Returns the largest error that the last sweep found.
        """
        (tables,), (error,) = self.fit(conditionals, targets, (tolerance, max_sweeps))
        conditionals[:] = conditionals_of(self.tree, tables)
        return float(error)

    def fit(
        self, start: Floats, targets: Targets, until: tuple[float, int], do: Do = now
    ) -> tuple[Floats, Floats]:
        """The same for each row of frequencies. Each node's table is its conditional times some marginal."""
        frequencies = np.atleast_2d(targets.frequencies)
        fitted = np.empty((len(frequencies), len(start))), np.empty(len(frequencies))
        do(
            _fit,
            self.tree,
            start,
            Targets(frequencies, targets.lumped),
            until,
            (self.work, self.factors),
            fitted,
        )
        return fitted


@subroutine
def ratio(new: float, old: float) -> float:
    """new / old, kept finite: an empty cell stays empty whatever multiplies it."""
    return new / max(old, 1e-300)


@subroutine
def match_scope(
    tree: JunctionTree, node: int, table: int, targets: Targets, work: Workspace, factors: Floats
) -> float:
    """Scale the node's marginal so that it meets one scope's targets. Returns the error before."""
    frequencies, lumped = targets
    first = u64(tree.offsets[table] - tree.offsets[len(tree.parents)])
    end = first + u64(tree.offsets[table + 1] - tree.offsets[table])
    for cell in range(first, end):
        factors[cell] = 0.0
    add_up(tree, node, table, work, factors, first)
    wanted_sum = found_sum = error = 0.0
    for cell in range(first, end):
        if lumped[cell]:
            wanted_sum += frequencies[cell]
            found_sum += factors[cell]
    for cell in range(first, end):
        wanted, found = (wanted_sum, found_sum) if lumped[cell] else (frequencies[cell], factors[cell])
        error = max(error, abs(wanted - found))
        factors[cell] = ratio(wanted, found)
    multiply_in(tree, node, table, work, factors, first)
    return error


@subroutine
def _pass_message(tree: JunctionTree, node: int, is_upward: Any, work: Workspace) -> None:
    """Between a node and its parent. The separator keeps the marginal on which the two last agreed."""
    tables, separators, totals = work.tables, work.messages, work.totals
    parent, zero, letters = tree.parents[u64(node)], u64(tree.offsets[u64(node)]), u64(letters_of(tree, node))
    cells = u64(tree.offsets[u64(node + 1)]) - zero
    part = cells >> u64(1) if letters == 2 else cells // letters
    place = u64(work.message_starts[u64(node)])
    if is_upward:
        for cell in range(part):
            totals[cell] = tables[zero + cell] + (tables[zero + part + cell] if letters > 1 else 0.0)
        for letter in range(u64(2), letters):
            for cell in range(part):
                totals[cell] += tables[zero + letter * part + cell]
    elif parent < 0:
        totals[0] = 1.0
    else:
        for cell in range(part):
            totals[cell] = 0.0
        add_up(tree, parent, node, work, totals, u64(0))
    for cell in range(part):
        totals[cell], separators[place + cell] = ratio(totals[cell], separators[place + cell]), totals[cell]
    if not is_upward:
        for letter in range(letters):
            for cell in range(part):
                tables[zero + letter * part + cell] *= totals[cell]
    elif parent >= 0:
        multiply_in(tree, parent, node, work, totals, u64(0))


@kernel
def _fit(
    tree: JunctionTree,
    start: Floats,
    all_targets: Targets,
    until: tuple[float, int],
    scratch: tuple[Workspace, Floats],
    results: tuple[Floats, Floats],
) -> None:
    (frequencies, lumped), (tolerance, max_sweeps) = all_targets, until
    (work, factors), (fitted, errors) = scratch, results
    n, error = len(tree.parents), 0.0
    for row in range(len(frequencies)):
        targets = Targets(frequencies[row], lumped)
        for cell in range(len(start)):
            work.tables[cell] = start[cell]
        for cell in range(len(work.messages)):
            work.messages[cell] = 1.0
        for _ in range(max_sweeps):
            # The walk goes down to each node in turn, and from there up to where the next one hangs.
            error, node, coming = 0.0, n - 1, n - 1
            is_upward: Any = np.bool_(False)  # A plain False would compile the message once more.
            while node >= 0:
                _pass_message(tree, node, is_upward, work)
                if is_upward:
                    node = tree.parents[node]
                else:
                    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
                        if tree.inputs[link] >= n:
                            error = max(
                                error, match_scope(tree, node, tree.inputs[link], targets, work, factors)
                            )
                    coming -= 1
                is_upward = coming < 0 or node != tree.parents[coming]
                node = node if is_upward else coming
            if error <= tolerance:
                break
        for cell in range(len(start)):
            fitted[row, cell] = work.tables[cell]
        errors[row] = error
