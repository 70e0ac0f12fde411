"""Fitting and sampling on a binary junction tree whose messages also count the ones.

A string's probability is proportional to the product of its cells in the nodes' potentials, times a weight
for its number of ones. Each cell of a message is a row of numbers: one for each count of ones in the subtree,
up to the highest allowed. Siblings are joined one at a time, so a product, a chain and any other tree
are the same case. Only ratios within a message matter, so each is scaled to keep it in range.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import letter_at
from maxent_eda.compute.streams import next_bits, outcome
from maxent_eda.graphical.marginals import Workspace, find_map
from maxent_eda.graphical.proportional import Targets, match_scope, ratio
from maxent_eda.graphical.tree import JunctionTree

_STEEPEST = 40.0  # At this tilt, a string with a one fewer than the most is lost in rounding.


class Siblings(NamedTuple):
    """The roots count as the children of a node with one cell. The number n stands for no node.

    A node's own message is over its separator, and begins at the row of half its offset. Its joined
    message, over its parent's clique, takes in its elder siblings too. That of n is certain of 0 ones.
    """

    elder: Ints  # the sibling just before each node
    youngest: Ints  # the last child of each node
    spans: Ints  # the number of loci under each joined message
    rows: Ints  # where each joined message begins, and then where the last ends


class Limited(NamedTuple):
    """One distribution."""

    tree: JunctionTree
    siblings: Siblings
    potentials: Floats  # the nodes' tables, end to end
    weights: Floats  # of each number of ones, up to the highest allowed
    work: Workspace


class Goal(NamedTuple):
    targets: Targets
    low: int  # the fewest ones allowed
    mean: float  # the number of ones that the targets imply
    tolerance: float
    max_sweeps: int


def siblings_of(tree: JunctionTree) -> Siblings:
    n = tree.n
    elder, youngest, spans = [n] * n, [n] * (n + 1), [0] * (n + 1)
    for node, parent in enumerate(tree.parents.tolist()):
        elder[node], youngest[parent] = youngest[parent], node
        spans[node] = spans[elder[node]] + spans[youngest[node]] + 1
    cells = np.append(np.diff(tree.offsets[: n + 1]), 1)
    rows = np.cumsum(np.concatenate([[tree.cells // 2], cells[tree.parents], [tree.largest]]))
    return Siblings(np.array(elder), np.array(youngest), np.array(spans), rows)


def fit(model: Limited, goal: Goal) -> float:
    """Proportional fitting, in place. Returns the largest error that the last sweep found.

    Every locus must be in a scope. A weight that is exponential in the number of ones is then a mere factor
    for each locus, but fitting it at once is much faster where the mean is near the limit.
    """
    inward = _inward(model)
    scratch = np.zeros_like(inward), np.empty(model.tree.scope_cells), np.empty(model.tree.largest)
    return _sweep(model, goal, inward, scratch)


def sample(model: Limited, stream: Words, children: Words) -> None:
    """Fill `children`, zeros of the shape (individuals, words)."""
    scratch = np.zeros((2, model.tree.n + 1), np.int64), np.empty(2 * len(model.weights))
    _sample(model, _inward(model), stream, scratch, children)


def _inward(model: Limited) -> Floats:
    """All messages toward the roots."""
    rows = model.siblings.rows
    inward = np.zeros((rows[-1], len(model.weights)))
    inward[rows[-2] :, 0] = 1.0
    _gather(model, 0, model.tree.n, inward)
    return inward


@subroutine
def _rescale(messages: Floats, first: int, end: int, counts: int) -> None:
    total = 0.0
    for row in range(u64(first), u64(end)):
        for count in range(u64(counts)):
            total += messages[row, count]
    scale = ratio(1.0, total)
    for row in range(u64(first), u64(end)):
        for count in range(u64(counts)):
            messages[row, count] *= scale


@subroutine
def _counts(model: Limited, node: int) -> tuple[int, int]:
    """How many numbers of ones the node's subtree can have, and its elder siblings' together."""
    siblings, most = model.siblings, len(model.weights)
    return min(siblings.spans[siblings.youngest[node]] + 2, most), min(
        siblings.spans[siblings.elder[node]] + 1, most
    )


@subroutine
def _separator_map(model: Limited, node: int) -> Any:
    """Where it begins. A root's has one cell, and every map begins with 0."""
    parent = model.tree.parents[node]
    return find_map(model.tree, parent, node, model.work) if parent >= 0 else u64(0)


@kernel
def _gather(model: Limited, first: int, last: int, inward: Floats) -> None:
    """For each of these nodes, join its children's messages and make its own. Node n joins the roots."""
    tree, rows, most = model.tree, model.siblings.rows, len(model.weights)
    n = len(tree.parents)
    for node in range(first, last + 1):
        inputs = tree.inputs[: tree.input_starts[0]]
        if node < n:
            inputs = tree.inputs[tree.input_starts[node] : tree.input_starts[node + 1]]
        for child in inputs:
            if child >= n:
                continue
            index = model.work.maps[_separator_map(model, child) :]
            (own_counts, elder_counts), elder = _counts(model, child), rows[model.siblings.elder[child]]
            counts = min(own_counts + elder_counts - 1, most)
            for cell in range(rows[child + 1] - rows[child]):
                joined, before = inward[u64(rows[child] + cell)], inward[u64(elder + cell)]
                own = inward[u64(tree.offsets[child] // 2 + index[cell])]
                for count in range(u64(counts)):
                    joined[count] = 0.0
                # The longer of the two runs innermost.
                short, long = (own, before) if own_counts < elder_counts else (before, own)
                for some in range(min(own_counts, elder_counts)):
                    weight = short[some]
                    for others in range(u64(min(max(own_counts, elder_counts), most - some))):
                        joined[u64(some) + others] += weight * long[others]
            if elder_counts > 1:
                _rescale(inward, rows[child], rows[child + 1], counts)
        if node < n:
            zero, half = tree.offsets[node], (tree.offsets[node + 1] - tree.offsets[node]) // 2
            below, counts = rows[model.siblings.youngest[node]], _counts(model, node)[0]
            for cell in range(half):
                own = inward[u64(zero // 2 + cell)]
                for count in range(u64(counts)):
                    own[count] = model.potentials[zero + cell] * inward[u64(below + cell), count]
                for count in range(u64(counts - 1)):
                    own[count + u64(1)] += (
                        model.potentials[zero + half + cell] * inward[u64(below + half + cell), count]
                    )
            _rescale(inward, zero // 2, zero // 2 + half, counts)


@subroutine
def _tilt(masses: Floats, goal: Goal, weights: Floats) -> None:
    """Set the weights to exp(slope · ones) within the limit, with the slope that gives the mean."""
    fewest, most = goal.low, len(weights) - 1
    while fewest < most and masses[fewest] == 0.0:
        fewest += 1
    while fewest < most and masses[most] == 0.0:
        most -= 1
    slope, step = 0.0, _STEEPEST / 2
    for _ in range(50):
        total = excess = 0.0
        for count in range(len(weights)):
            distance = count - (most if slope > 0 else fewest)
            weights[count] = math.exp(slope * distance) if fewest <= count <= most else 0.0
            total += weights[count] * masses[count]
            excess += weights[count] * masses[count] * (count - goal.mean)
        if abs(excess) <= total * goal.tolerance / 100:
            break
        slope, step = slope - math.copysign(step, excess), step / 2


@subroutine
def _pass_on(model: Limited, node: int, to_elder: Any, inward: Floats, outward: Floats) -> None:
    """From the rest of the tree's message to the node and its elders, make that to one of the two."""
    tree, rows, most = model.tree, model.siblings.rows, len(model.weights)
    (own_counts, elder_counts), elder = _counts(model, node), rows[model.siblings.elder[node]]
    own, joined = tree.offsets[node] // 2, rows[node + 1] - rows[node]
    first, end = (elder, elder + joined) if to_elder else (own, tree.offsets[node + 1] // 2)
    counts, other_counts = (elder_counts, own_counts) if to_elder else (own_counts, elder_counts)
    for row in range(u64(first), u64(end)):
        for count in range(u64(counts)):
            outward[row, count] = 0.0
    index = model.work.maps[_separator_map(model, node) :]
    for cell in range(joined):
        pair = u64(elder + cell), u64(own + index[cell])
        target, other = (
            (outward[pair[0]], inward[pair[1]]) if to_elder else (outward[pair[1]], inward[pair[0]])
        )
        source = outward[u64(rows[node] + cell)]
        for others in range(other_counts):
            weight = other[others]
            for count in range(u64(min(counts, most - others))):
                target[count] += weight * source[count + u64(others)]
    _rescale(outward, first, end, counts)


@subroutine
def _match_node(
    model: Limited,
    node: int,
    goal: Goal,
    inward: Floats,
    scratch: tuple[Floats, Floats, Floats],
) -> float:
    """Meet the node's scopes' targets, and make the message to its children. Returns the error before."""
    tree, (outward, factors, before), marginals = model.tree, scratch, model.work.tables
    zero, cells = tree.offsets[node], tree.offsets[node + 1] - tree.offsets[node]
    below, counts = model.siblings.rows[model.siblings.youngest[node]], _counts(model, node)[0]
    total = error = 0.0
    for cell in range(cells):
        one, mass = np.int64(2 * cell >= cells), 0.0
        above = outward[u64(zero // 2 + cell - one * (cells // 2))]
        for count in range(u64(counts - one)):
            mass += above[count + u64(one)] * inward[u64(below + cell), count]
        before[cell] = mass * model.potentials[zero + cell]
        total += before[cell]
    for cell in range(cells):
        marginals[zero + cell] = before[cell] = ratio(before[cell], total)
    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
        if tree.inputs[link] >= len(tree.parents):
            error = max(error, match_scope(tree, node, tree.inputs[link], goal.targets, model.work, factors))
    for cell in range(cells):
        model.potentials[zero + cell] *= ratio(marginals[zero + cell], before[cell])
        one, potential = np.int64(2 * cell >= cells), model.potentials[zero + cell]
        above = outward[u64(zero // 2 + cell - one * (cells // 2))]
        outward[u64(below + cell), counts - 1] = 0.0
        for count in range(u64(counts - one)):
            outward[u64(below + cell), count] = potential * above[count + u64(one)]
    return error


@kernel
def _sweep(model: Limited, goal: Goal, inward: Floats, scratch: tuple[Floats, Floats, Floats]) -> float:
    n, outward, error = len(model.tree.parents), scratch[0], 0.0
    elder, top = model.siblings.elder, model.siblings.rows[n - 1]
    for _ in range(goal.max_sweeps):
        _tilt(inward[top], goal, model.weights)
        for count in range(len(model.weights)):
            outward[top, count] = model.weights[count]
        error = 0.0
        for node in range(n - 1, -1, -1):
            _pass_on(model, node, np.bool_(False), inward, outward)
            error = max(error, _match_node(model, node, goal, inward, scratch))
            # From a leaf, climb to the first node that has an elder sibling: that one comes next.
            finished = node if model.siblings.youngest[node] == n else -1
            while finished >= 0:
                _gather(model, finished, finished, inward)
                if elder[finished] < n:
                    _pass_on(model, finished, np.bool_(True), inward, outward)
                    break
                finished = model.tree.parents[finished]
        if error <= goal.tolerance:
            break
        _gather(model, n, n, inward)
    return error


@subroutine
def _pick(stream: Words, weights: Floats, length: int) -> int:
    """One of the first `length` options, by weight. It overwrites the weights."""
    for option in range(1, length):
        weights[option] += weights[option - 1]
    scale = weights[length - 1]
    for option in range(length):
        weights[option] /= scale
    return outcome(next_bits(stream), weights[:length])  # type: ignore[no-any-return]


@kernel
def _sample(
    model: Limited, inward: Floats, stream: Words, scratch: tuple[Ints, Floats], children: Words
) -> None:
    """Draw the number of ones. Each node then draws its bit, and its subtree's share of those left."""
    tree, (elder, youngest, _, rows), n = model.tree, model.siblings, len(model.tree.parents)
    left, cells, options = scratch[0][0], scratch[0][1], scratch[1]
    for individual in range(len(children)):
        genome = children[individual]
        for count in range(len(model.weights)):
            options[count] = model.weights[count] * inward[rows[n - 1], count]
        left[n - 1] = _pick(stream, options, len(model.weights))
        for node in range(n - 1, -1, -1):
            cell, half = 0, (tree.offsets[node + 1] - tree.offsets[node]) // 2
            for member in range(tree.starts[node] + 1, tree.starts[node + 1]):
                cell = 2 * cell + letter_at(genome, tree.loci[member], 1)
            own_counts, elder_counts = _counts(model, node)
            fewest, most = max(0, left[node] - elder_counts + 1), min(left[node], own_counts - 1)
            before, below = rows[elder[node]] + cells[tree.parents[node]], rows[youngest[node]] + cell
            zero = model.potentials[tree.offsets[node] + cell]
            one = model.potentials[tree.offsets[node] + half + cell]
            for count in range(fewest, most + 1):
                rest, at = inward[before, left[node] - count], 2 * (count - fewest)
                options[at] = rest * zero * inward[below, count]
                options[at + 1] = rest * one * inward[below + half, count - 1] if count else 0.0
            option = _pick(stream, options, 2 * (most - fewest + 1))
            count, bit, locus = fewest + (option >> 1), option & 1, tree.loci[tree.starts[node]]
            genome[locus >> 6] |= u64(bit) << u64(locus & 63)
            cells[node], left[elder[node]], left[youngest[node]] = (
                bit * half + cell,
                left[node] - count,
                count - bit,
            )
