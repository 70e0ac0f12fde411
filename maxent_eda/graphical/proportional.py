"""This module does iterative proportional fitting on a junction tree (Jiroušek and Přeučil, 1995).

A sweep walks round the tree and carries each correction along with it, so it costs two messages per edge
however many scopes there are. A message scales a table by the change in its separator's marginal.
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
    """These are the wanted marginals of all scopes, end to end. Of `lumped` cells, only the sum is fixed."""

    frequencies: Floats
    lumped: Array

    def row(self, row: int) -> "Targets":
        return Targets(self.frequencies[row], self.lumped)


class ProportionalFitter:
    """A fitter fits any targets on one tree, and keeps its arrays from one fit to the next."""

    def __init__(self, tree: JunctionTree) -> None:
        self.tree = tree
        self.factors = np.empty(tree.scope_cells)  # what the last sweep multiplied each scope's cells by
        self.work = Workspace.of(tree, np.empty(tree.cells), _KEPT_MAP_CELLS)

    def sweep(self, conditionals: Floats, targets: Targets, tolerance: float, max_sweeps: int) -> float:
        """Improve the nodes' `conditionals` in place until a sweep finds every target met within `tolerance`.

        `conditionals` has the nodes' tables end to end, and `targets` has one row of frequencies. Stop after
        `max_sweeps` in any case. Return the largest error in a frequency that the last sweep found.
        """
        (tables,), (error,) = self.fit(conditionals, targets, (tolerance, max_sweeps))
        conditionals[:] = conditionals_of(self.tree, tables)
        return float(error)

    def fit(
        self, start: Floats, targets: Targets, until: tuple[float, int], do: Do = now
    ) -> tuple[Floats, Floats]:
        """Fit a distribution to each row of the targets' frequencies, from the nodes' conditionals `start`.

        `start` has the nodes' tables end to end, serves every row, and is not changed. Flat frequencies count
        as one row. `until` is the tolerance and the most sweeps. `do` runs the kernel now, or puts it on a
        tape. Return the nodes' tables, of shape (rows, cells), and each row's largest error in its last
        sweep. A node's table is its conditional times some marginal of its separator.
        """
        frequencies = np.atleast_2d(targets.frequencies)
        fitted = np.empty((len(frequencies), len(start))), np.empty(len(frequencies))
        do(_fit, self.tree, start, frequencies, targets.lumped, *until, self.work, self.factors, *fitted)
        return fitted


@subroutine
def ratio(new: float, old: float) -> float:
    """Return new / old, kept finite: an empty cell stays empty whatever multiplies it."""
    return new / max(old, 1e-300)


@subroutine
def match_scope(
    tree: JunctionTree, node: int, table: int, targets: Targets, work: Workspace, factors: Floats
) -> float:
    """Scale the node's marginal in `work.tables`, in place, so that it meets the targets of scope `table`.

    `table` is n plus the number of one of the node's scopes. `targets` and `factors` have all scopes' cells
    end to end, in one flat row. Of the scope's lumped cells only the sum is met. The multipliers overwrite
    the scope's part of `factors`. Return the largest error in a frequency before the scaling.
    """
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
    """Scale the parent's table in `work` to agree with the node's if `is_upward`, or else the reverse.

    The separator's place in `work.messages` must hold the marginal on which the two last agreed, or 1s while
    the node's table is still a conditional, and gets the new one. On the way up, a root only records its
    total there. On the way down, it is divided by that total.
    """
    tables = work.tables
    totals = work.totals
    parent = tree.parents[u64(node)]
    first = u64(tree.offsets[u64(node)])
    letters = u64(letters_of(tree, node))
    cells = u64(tree.offsets[u64(node + 1)]) - first
    part = cells >> u64(1) if letters == 2 else cells // letters  # A division is slow.
    place = u64(work.message_starts[u64(node)])
    if is_upward:
        for cell in range(part):
            totals[cell] = tables[first + cell] + (tables[first + part + cell] if letters > 1 else 0.0)
        for letter in range(u64(2), letters):
            for cell in range(part):
                totals[cell] += tables[first + letter * part + cell]
    elif parent < 0:
        totals[0] = 1.0
    else:
        for cell in range(part):
            totals[cell] = 0.0
        add_up(tree, parent, node, work, totals, u64(0))
    for cell in range(part):
        marginal = totals[cell]
        totals[cell] = ratio(marginal, work.messages[place + cell])
        work.messages[place + cell] = marginal
    if not is_upward:
        for letter in range(letters):
            for cell in range(part):
                tables[first + letter * part + cell] *= totals[cell]
    elif parent >= 0:
        multiply_in(tree, parent, node, work, totals, u64(0))


@kernel
def _fit(
    tree: JunctionTree,
    start: Floats,
    frequencies: Floats,
    lumped: Array,
    tolerance: float,
    max_sweeps: int,
    work: Workspace,
    factors: Floats,
    fitted: Floats,
    errors: Floats,
) -> None:
    """Run proportional fitting for each row of `frequencies`, from the nodes' conditionals `start`.

    `start` has the nodes' tables end to end, and serves every row. A row holds the scopes' targets end to
    end. `lumped` is one mask of such a row, shared by all: of a scope's lumped cells only the sum is fixed. A
    row's fit ends when a sweep's largest error is within `tolerance`, or after `max_sweeps`. That error goes
    to errors[row], and the nodes' tables to fitted[row], each as its conditional times some marginal of its
    separator. `work` and `factors`, which is as long as one row, are scratch.
    """
    n = len(tree.parents)
    error = 0.0
    for row in range(len(frequencies)):
        targets = Targets(frequencies[row], lumped)
        for cell in range(len(start)):
            work.tables[cell] = start[cell]
        for cell in range(len(work.messages)):
            work.messages[cell] = 1.0
        for _ in range(max_sweeps):
            # The walk goes down to each node in turn, and from there up to where the next one hangs.
            error = 0.0
            node = n - 1
            coming = n - 1
            is_upward: Any = np.bool_(False)  # A plain False would compile `_pass_message` twice.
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
