"""Learning a junction tree of bounded width from a weighted pool.

The tree grows as in Prim's algorithm. Each step adds the locus that is best predicted by part of a
clique already there, and that part becomes its separator. With separators of one locus, this is the
tree of Chow and Liu (1968). A larger separator must pay for its parameters, one for each of its values in
the pool, by the Bayesian information criterion.
"""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import unpack
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.graphical.network import Layout, read_cells


class _Selected(NamedTuple):
    """One trial's pool. Growing the tree changes `bits` and `weights`."""

    genomes: Words
    bits: Array  # (individuals, loci), with the columns in the order of the waiting loci
    weights: Floats


class _Waiting(NamedTuple):
    """The loci that are not in the tree yet, in the first columns, with the best separator so far."""

    loci: Ints
    alone: Floats  # the cost with no separator
    costs: Floats  # minus the log-likelihood given the separator, plus the penalty
    hosts: Ints  # the node whose clique holds the separator
    parts: Ints  # which of that clique's loci, as a mask on its cell numbers


class _Scratch(NamedTuple):
    """Working arrays. In the two tables, [c, j] is the weight of the individuals that are in cell c and have
    a 1 at waiting locus j, and [c, -1] is all the weight in cell c.
    """

    joint: Floats  # over the newest clique
    part: Floats  # over some of its loci
    costs: Floats
    cells: Words  # of each individual, in the newest clique


def learn_nodes(n: int, order: int, pool: Pool) -> Layout:
    """For each trial, a node per locus with at most `order` loci, whose separator is in a later node."""
    trials, _, population = pool.genomes.shape
    loci, starts = np.zeros((trials, n * order), np.int64), np.empty((trials, n + 1), np.int64)
    waiting = _Waiting(np.empty(n, np.int64), np.empty(n), np.empty(n), *np.empty((2, n), np.int64))
    joint, part = np.empty((2, 2**order, n + 1))
    scratch = _Scratch(joint, part, np.empty(n), np.empty(population, np.uint64))
    for trial, size in enumerate(pool.sizes):
        genomes, weights = pool.genomes[trial], pool.weights[trial, :size].copy()
        bits = unpack(genomes[:, :size], n)
        _grow(_Selected(genomes, bits, weights), order, waiting, scratch, loci[trial], starts[trial])
    return Layout(loci, starts, int((1 << np.diff(starts)).sum(axis=1).max()))


@subroutine
def _x_log_x(x: float) -> float:
    """x·ln x to within 1e-10·x, and 0 at 0. Unlike libm's, it vectorises and is the same on every CPU."""
    bits = np.float64(max(x, 1e-300)).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa between √½ and √2
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    w = z * z
    series = 2.0 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11)))))
    return float(x * (z * series + np.int32(exponent) * 0.6931471805599453))


@subroutine
def _tally(bits: Array, weights: Floats, cells: Words, size: int, left: int, joint: Floats) -> None:
    for cell in range(1 << size):
        joint[cell, -1] = 0.0
        for column in range(u64(left)):
            joint[cell, column] = 0.0
    for individual in range(len(weights)):
        cell, weight = cells[individual], weights[individual]
        joint[cell, -1] += weight
        for column in range(u64(left)):
            joint[cell, column] += weight * bits[individual, column]


@subroutine
def _separator_costs(scratch: _Scratch, size: int, mask: int, left: int, penalty: float) -> None:
    """The cost of each waiting locus, given the loci of the tallied clique that `mask` picks."""
    joint, part, costs = scratch.joint, scratch.part, scratch.costs
    for cell in range(1 << size):
        kept = cell & mask
        if kept == cell:
            part[kept, -1] = 0.0
        if joint[cell, -1] > 0.0:
            is_first = part[kept, -1] == 0.0
            part[kept, -1] += joint[cell, -1]
            for column in range(u64(left)):
                part[kept, column] = joint[cell, column] + (0.0 if is_first else part[kept, column])
    for column in range(u64(left)):
        costs[column] = 0.0
    for cell in range(1 << size):
        weight = part[cell, -1]
        if cell & mask == cell and weight > 0.0:
            shared = _x_log_x(weight) + penalty
            for column in range(u64(left)):
                ones = part[cell, column]
                costs[column] += shared - _x_log_x(ones) - _x_log_x(weight - ones)


@subroutine
def _stop_waiting(waiting: _Waiting, bits: Array, column: int, last: int) -> None:
    waiting.loci[column] = waiting.loci[last]
    waiting.alone[column] = waiting.alone[last]
    waiting.costs[column] = waiting.costs[last]
    waiting.hosts[column] = waiting.hosts[last]
    waiting.parts[column] = waiting.parts[last]
    for individual in range(len(bits)):
        bits[individual, column] = bits[individual, last]


@subroutine
def _scale_to_sample_size(weights: Floats) -> float:
    """Make the weights sum to Kish's effective number of individuals, and return that."""
    top = total = squares = 0.0
    for individual in range(len(weights)):
        top = max(top, weights[individual])
    for individual in range(len(weights)):
        weights[individual] /= top
        total += weights[individual]
        squares += weights[individual] * weights[individual]
    for individual in range(len(weights)):
        weights[individual] *= total / squares
    return total * total / squares


@subroutine
def _write_node(waiting: _Waiting, column: int, node: int, loci: Ints, starts: Ints) -> None:
    """Nodes are written from the back: the separator's loci, then the node's own."""
    place, part = starts[node + 1] - 1, waiting.parts[column]
    source = starts[waiting.hosts[column] + 1] - 1
    while part:
        if part & 1:
            loci[place] = loci[source]
            place -= 1
        part >>= 1
        source -= 1
    loci[place] = waiting.loci[column]
    starts[node] = place


@subroutine
def _try_separators(
    waiting: _Waiting, scratch: _Scratch, node: int, size: int, order: int, penalty: float
) -> None:
    """Try the new locus alone, its clique less any one other locus, and the whole clique if it may grow."""
    left, own, whole = node, 1 << (size - 1), (1 << size) - 1
    for option in range(size + 1):
        mask = own if option == 0 else whole if option == size else whole - (own >> option)
        if (option and mask == own) or (mask == whole and size == order):
            continue
        _separator_costs(scratch, size, mask, left, penalty)
        for column in range(u64(left)):
            if scratch.costs[column] < waiting.costs[column]:
                waiting.costs[column] = scratch.costs[column]
                waiting.hosts[column], waiting.parts[column] = node, mask


@kernel
def _grow(
    selected: _Selected, order: int, waiting: _Waiting, scratch: _Scratch, loci: Ints, starts: Ints
) -> None:
    genomes, bits, weights = selected
    n = len(starts) - 1
    starts[n] = len(loci)
    sample_size = _scale_to_sample_size(weights)
    penalty = 0.5 * _x_log_x(sample_size) / sample_size
    for individual in range(len(weights)):
        scratch.cells[individual] = 0
    size = 0
    _tally(bits, weights, scratch.cells, size, n, scratch.joint)
    _separator_costs(scratch, size, size, n, penalty)

    # A locus on which the pool agrees needs no separator and is of no use in one.
    left = n
    for column in range(n - 1, -1, -1):
        waiting.loci[column], waiting.hosts[column], waiting.parts[column] = column, n - 1, 0
        waiting.alone[column], waiting.costs[column] = scratch.costs[column], math.inf
        if scratch.joint[0, column] == 0.0 or scratch.joint[0, column] == scratch.joint[0, -1]:
            left -= 1
            _write_node(waiting, column, left, loci, starts)
            _stop_waiting(waiting, bits, column, left)

    for node in range(left - 1, -1, -1):
        chosen, best_gain = 0, -math.inf
        for column in range(node + 1):
            if waiting.alone[column] - waiting.costs[column] > best_gain:
                chosen, best_gain = column, waiting.alone[column] - waiting.costs[column]
        _write_node(waiting, chosen, node, loci, starts)
        _stop_waiting(waiting, bits, chosen, node)
        size = starts[node + 1] - starts[node]
        read_cells(loci, starts[node], starts[node + 1], genomes, u64(len(weights)), scratch.cells)
        _tally(bits, weights, scratch.cells, size, node, scratch.joint)
        _try_separators(waiting, scratch, node, size, order, penalty)
