"""This module fits and samples on a binary junction tree whose messages also count the ones.

A string's probability is proportional to the product of its cells in the nodes' potentials, times a weight
for its number of ones. Each cell of a message is a row of numbers: one for each count of ones in the subtree,
up to the highest allowed. Siblings are joined one at a time, so a product, a chain and any other tree are the
same case. Only ratios within a message matter, so each is scaled to keep it in range.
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

_STEEPEST = 40.0  # At this slope, a string with a one fewer than the most is lost in rounding.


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
    """This is one distribution over the strings with an allowed number of ones."""

    tree: JunctionTree
    siblings: Siblings
    potentials: Floats  # the nodes' tables, end to end
    weights: Floats  # of each number of ones, up to the highest allowed
    work: Workspace


class Goal(NamedTuple):
    """A goal says what a fit must meet, and when it may stop."""

    targets: Targets
    low: int  # the fewest ones allowed
    mean: float  # the number of ones that the targets imply
    tolerance: float
    max_sweeps: int


def siblings_of(tree: JunctionTree) -> Siblings:
    """Return the order of each node's children, and where their messages go in the array of all messages.

    Children's messages are joined one at a time. So the result has each node's previous sibling and last
    child, and the first row and number of loci of the message that joins it with all its earlier siblings.
    """
    n = tree.n
    elder = [n] * n
    youngest = [n] * (n + 1)
    spans = [0] * (n + 1)
    for node, parent in enumerate(tree.parents.tolist()):
        elder[node] = youngest[parent]
        youngest[parent] = node
        spans[node] = spans[elder[node]] + spans[youngest[node]] + 1
    cells = np.append(np.diff(tree.offsets[: n + 1]), 1)
    rows = np.cumsum(np.concatenate([[tree.cells // 2], cells[tree.parents], [tree.largest]]))
    return Siblings(np.array(elder), np.array(youngest), np.array(spans), rows)


def fit(model: Limited, goal: Goal) -> float:
    """Fit the model's potentials and weights to the goal, in place, by proportional fitting.

    The fit starts from the present potentials, and overwrites the weights, one for each number of ones. Every
    locus must be in a scope. It stops at the goal's tolerance or its limit on sweeps. Return the largest
    error in a frequency that the last sweep found.
    """
    inward = _inward(model)
    outward = np.zeros_like(inward)
    return _sweep(
        model, goal, inward, outward, np.empty(model.tree.scope_cells), np.empty(model.tree.largest)
    )


def sample(model: Limited, stream: Words, children: Words) -> None:
    """Draw packed genomes into `children`, which must be zeros of the shape (individuals, words).

    `stream` holds the state of one random stream, and is advanced.
    """
    left, cells = np.zeros((2, model.tree.n + 1), np.int64)
    _sample(model, _inward(model), stream, left, cells, np.empty(2 * len(model.weights)), children)


def _inward(model: Limited) -> Floats:
    """Compute and return a new array of all the model's sum-product messages toward the roots.

    It has a row for each cell of each message, as `model.siblings` lays them out, and a column for each
    number of ones in the subtree, from 0 to the highest allowed.
    """
    rows = model.siblings.rows
    inward = np.zeros((rows[-1], len(model.weights)))
    inward[rows[-2] :, 0] = 1.0
    _gather(model, 0, model.tree.n, inward)
    return inward


@subroutine
def _rescale(messages: Floats, first: int, end: int, counts: int) -> None:
    """Scale messages[first:end, :counts], in place, so that it sums to 1. Zeros stay zeros."""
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
    """Return how many different numbers of ones the node's subtree can have, and how many its elders' can.

    The elders are the siblings before it, whose subtrees are taken together. Each result is the number of
    loci plus 1, but at most `len(model.weights)`.
    """
    own = model.siblings.spans[model.siblings.youngest[node]] + 2
    elders = model.siblings.spans[model.siblings.elder[node]] + 1
    return min(own, len(model.weights)), min(elders, len(model.weights))


@subroutine
def _separator_map(model: Limited, node: int) -> Any:
    """Return where in `model.work.maps` the map from the parent's cells to the node's separator begins."""
    parent = model.tree.parents[node]
    # A root's separator has one cell, and every map begins with 0, so any map serves.
    return find_map(model.tree, parent, node, model.work) if parent >= 0 else u64(0)


@kernel
def _gather(model: Limited, first: int, last: int, inward: Floats) -> None:
    """Update the `inward` messages at the nodes from `first` to `last`, inclusive.

    `inward` is the array of messages toward the roots that `_inward` makes. At each node, in rising order,
    join its children's messages, which must be up to date by then, and make its own. The tree has the nodes 0
    to n − 1, and the number n stands for joining the roots' messages.
    """
    tree = model.tree
    rows = model.siblings.rows
    most = len(model.weights)
    n = len(tree.parents)
    for node in range(first, last + 1):
        inputs = tree.inputs[: tree.input_starts[0]]
        if node < n:
            inputs = tree.inputs[tree.input_starts[node] : tree.input_starts[node + 1]]
        for child in inputs:
            if child >= n:
                continue
            index = model.work.maps[_separator_map(model, child) :]
            (own_counts, elder_counts) = _counts(model, child)
            elder = rows[model.siblings.elder[child]]
            counts = min(own_counts + elder_counts - 1, most)
            for cell in range(rows[child + 1] - rows[child]):
                joined = inward[u64(rows[child] + cell)]
                before = inward[u64(elder + cell)]
                own = inward[u64(tree.offsets[child] // 2 + index[cell])]
                for count in range(u64(counts)):
                    joined[count] = 0.0
                # The innermost loop runs over the longer of the two rows.
                short, long = (own, before) if own_counts < elder_counts else (before, own)
                for some in range(min(own_counts, elder_counts)):
                    weight = short[some]
                    for others in range(u64(min(max(own_counts, elder_counts), most - some))):
                        joined[u64(some) + others] += weight * long[others]
            if elder_counts > 1:
                _rescale(inward, rows[child], rows[child + 1], counts)
        if node < n:
            offset = tree.offsets[node]
            half = (tree.offsets[node + 1] - tree.offsets[node]) // 2
            below = rows[model.siblings.youngest[node]]
            counts = _counts(model, node)[0]
            for cell in range(half):
                own = inward[u64(offset // 2 + cell)]
                for count in range(u64(counts)):
                    own[count] = model.potentials[offset + cell] * inward[u64(below + cell), count]
                for count in range(u64(counts - 1)):
                    own[count + u64(1)] += (
                        model.potentials[offset + half + cell] * inward[u64(below + half + cell), count]
                    )
            _rescale(inward, offset // 2, offset // 2 + half, counts)


@subroutine
def tilt(masses: Floats, low: int, mean: float, tolerance: float, weights: Floats) -> None:
    """Fill weights[c] with exp(slope · c), up to a factor, so that the mean number of ones is `mean`.

    masses[c] is the unweighted mass of the strings with c ones, and both arrays run from 0 to the highest
    count allowed. Counts under `low`, and those without mass at either end, get the weight 0. The slope
    is found by bisection within ±_STEEPEST, so a mean that is out of reach is only approached.
    """
    fewest = low
    most = len(weights) - 1
    while fewest < most and masses[fewest] == 0.0:
        fewest += 1
    while fewest < most and masses[most] == 0.0:
        most -= 1
    for count in range(len(weights)):
        weights[count] = 0.0
    slope = 0.0
    step = _STEEPEST / 2
    for _ in range(50):
        total = excess = 0.0
        weight = 1.0
        factor = math.exp(-abs(slope))
        for distance in range(most - fewest + 1):  # from the heavier end, so that no weight overflows
            count = most - distance if slope > 0 else fewest + distance
            weights[count] = weight
            total += weight * masses[count]
            excess += weight * masses[count] * (count - mean)
            weight *= factor
        if abs(excess) <= total * tolerance / 100:
            break
        slope -= math.copysign(step, excess)
        step /= 2


@subroutine
def _pass_on(model: Limited, node: int, to_elder: Any, inward: Floats, outward: Floats) -> None:
    """Compute the `outward` message to the node's elder siblings if `to_elder`, or else to the node itself.

    The elders are the siblings before the node. `inward` holds the messages toward the roots, and `outward`
    those away from them, both laid out as by `_inward`. Two must be up to date: the outward message to the
    node and its elders together, and the inward one of the side that is not the receiver. The result is
    written to the receiver's rows of `outward`, scaled to sum to 1.
    """
    tree = model.tree
    rows = model.siblings.rows
    most = len(model.weights)
    (own_counts, elder_counts) = _counts(model, node)
    elder = rows[model.siblings.elder[node]]
    own = tree.offsets[node] // 2
    joined = rows[node + 1] - rows[node]
    first, end = (elder, elder + joined) if to_elder else (own, tree.offsets[node + 1] // 2)
    counts, other_counts = (elder_counts, own_counts) if to_elder else (own_counts, elder_counts)
    for row in range(u64(first), u64(end)):
        for count in range(u64(counts)):
            outward[row, count] = 0.0
    index = model.work.maps[_separator_map(model, node) :]
    for cell in range(joined):
        elder_row = u64(elder + cell)
        own_row = u64(own + index[cell])
        target = outward[elder_row if to_elder else own_row]
        other = inward[own_row if to_elder else elder_row]
        source = outward[u64(rows[node] + cell)]
        for others in range(other_counts):
            weight = other[others]
            for count in range(u64(min(counts, most - others))):
                target[count] += weight * source[count + u64(others)]
    _rescale(outward, first, end, counts)


@subroutine
def _match_node(
    model: Limited, node: int, goal: Goal, inward: Floats, outward: Floats, factors: Floats, before: Floats
) -> float:
    """Scale the node's potential so that its scopes meet their targets, and send its children a message.

    `inward` holds the messages toward the roots, and `outward` those away from them, both laid out as by
    `_inward`. Those that reach the node must be up to date, and the new one goes to `outward`. `factors` and
    `before` are scratch, of `tree.scope_cells` and `tree.largest` floats. The scopes are met in turn, so one
    may disturb an earlier one. Return the largest error in a frequency that a scope had before its turn.
    """
    tree = model.tree
    marginals = model.work.tables
    offset = tree.offsets[node]
    cells = tree.offsets[node + 1] - tree.offsets[node]
    below = model.siblings.rows[model.siblings.youngest[node]]
    counts = _counts(model, node)[0]
    total = error = 0.0
    for cell in range(cells):
        bit = 1 if 2 * cell >= cells else 0
        mass = 0.0
        above = outward[u64(offset // 2 + cell - bit * (cells // 2))]
        for count in range(u64(counts - bit)):
            mass += above[count + u64(bit)] * inward[u64(below + cell), count]
        before[cell] = mass * model.potentials[offset + cell]
        total += before[cell]
    for cell in range(cells):
        marginals[offset + cell] = before[cell] = ratio(before[cell], total)
    for link in range(tree.input_starts[node], tree.input_starts[node + 1]):
        if tree.inputs[link] >= len(tree.parents):
            error = max(error, match_scope(tree, node, tree.inputs[link], goal.targets, model.work, factors))
    for cell in range(cells):
        model.potentials[offset + cell] *= ratio(marginals[offset + cell], before[cell])
        bit = 1 if 2 * cell >= cells else 0
        potential = model.potentials[offset + cell]
        above = outward[u64(offset // 2 + cell - bit * (cells // 2))]
        outward[u64(below + cell), counts - 1] = 0.0
        for count in range(u64(counts - bit)):
            outward[u64(below + cell), count] = potential * above[count + u64(bit)]
    return error


@kernel
def _sweep(
    model: Limited, goal: Goal, inward: Floats, outward: Floats, factors: Floats, before: Floats
) -> float:
    """Fit the model in place, sweep after sweep, until the goal's tolerance or its limit on sweeps is met.

    `inward` must be `_inward(model)`, and is changed. The rest is scratch: `outward` is zeros of the same
    shape, `factors` has `tree.scope_cells` floats, and `before` has `tree.largest`. Return the last sweep's
    largest error in a frequency.
    """
    n = len(model.tree.parents)
    error = 0.0
    top = model.siblings.rows[n - 1]  # the message that joins all the roots
    for _ in range(goal.max_sweeps):
        # An exponential weight is a mere factor for each locus, which the scopes could find as well.
        # But fitting it at once is much faster where the mean is near the limit.
        tilt(inward[top], goal.low, goal.mean, goal.tolerance, model.weights)
        for count in range(len(model.weights)):
            outward[top, count] = model.weights[count]
        error = 0.0
        for node in range(n - 1, -1, -1):
            _pass_on(model, node, np.bool_(False), inward, outward)
            error = max(error, _match_node(model, node, goal, inward, outward, factors, before))
            # From a leaf, climb to the first node that has an elder sibling: that one comes next.
            finished = node if model.siblings.youngest[node] == n else -1
            while finished >= 0:
                _gather(model, finished, finished, inward)
                if model.siblings.elder[finished] < n:
                    _pass_on(model, finished, np.bool_(True), inward, outward)
                    break
                finished = model.tree.parents[finished]
        if error <= goal.tolerance:
            break
        _gather(model, n, n, inward)
    return error


@subroutine
def accumulate(weights: Floats) -> None:
    """Turn weights with a positive sum, in place, into the cumulative probabilities that `outcome` takes."""
    for option in range(1, len(weights)):
        weights[option] += weights[option - 1]
    scale = weights[len(weights) - 1]
    for option in range(len(weights)):
        weights[option] /= scale


@subroutine
def _pick(stream: Words, weights: Floats, length: int) -> int:
    """Return an index under `length`, drawn in proportion to weights[:length], and advance `stream`.

    Those weights must have a positive sum, and are overwritten. `stream` holds one random state.
    """
    accumulate(weights[:length])
    return outcome(next_bits(stream), weights[:length])  # type: ignore[no-any-return]


@kernel
def _sample(
    model: Limited, inward: Floats, stream: Words, left: Ints, cells: Ints, options: Floats, children: Words
) -> None:
    """Draw packed genomes into `children`, zeros of the shape (individuals, words), and advance `stream`.

    The number of ones is drawn first. Each node then draws its bit, and its subtree's share of the ones left.
    `inward` holds the model's messages toward the roots. The rest is scratch: `left` and `cells` are n + 1
    zeros each, and `options` has two places for each of the model's weights.
    """
    tree = model.tree
    (elder, youngest, _, rows) = model.siblings
    n = len(model.tree.parents)
    for genome in children:
        for count in range(len(model.weights)):
            options[count] = model.weights[count] * inward[rows[n - 1], count]
        left[n - 1] = _pick(stream, options, len(model.weights))
        for node in range(n - 1, -1, -1):
            cell = 0
            half = (tree.offsets[node + 1] - tree.offsets[node]) // 2
            for member in range(tree.starts[node] + 1, tree.starts[node + 1]):
                cell = 2 * cell + letter_at(genome, tree.loci[member], 1)
            own_counts, elder_counts = _counts(model, node)
            fewest = max(0, left[node] - elder_counts + 1)
            most = min(left[node], own_counts - 1)
            before = rows[elder[node]] + cells[tree.parents[node]]
            below = rows[youngest[node]] + cell
            if_zero = model.potentials[tree.offsets[node] + cell]
            if_one = model.potentials[tree.offsets[node] + half + cell]
            for count in range(fewest, most + 1):
                rest = inward[before, left[node] - count]
                at = 2 * (count - fewest)
                options[at] = rest * if_zero * inward[below, count]
                options[at + 1] = rest * if_one * inward[below + half, count - 1] if count else 0.0
            option = _pick(stream, options, 2 * (most - fewest + 1))
            count = fewest + (option >> 1)
            bit = option & 1
            locus = tree.loci[tree.starts[node]]
            genome[locus >> 6] |= u64(bit) << u64(locus & 63)
            cells[node] = bit * half + cell
            left[elder[node]] = left[node] - count
            left[youngest[node]] = count - bit
