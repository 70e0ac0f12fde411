"""Learn a junction tree of bounded width from a weighted pool.

The tree grows as in Prim's algorithm. Each step adds the locus that is best predicted by part of a
clique already there, and that part becomes its separator. With separators of one locus, this is the
tree of Chow and Liu (1968). A separator must pay by the Bayesian information criterion for its parameters:
one for each of its values in the pool, times the locus's letters in the pool less one. Each parameter
costs ½ ln m, where m = (Σw)² / Σw² is the effective size of a pool with the weights w. So small pools get
small cliques.

Nodes are numbered downwards as they are added, so when node i has been added, i loci still wait.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import load, repeat, store, where
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.graphical.layout import Layout
from maxent_eda.models.cliques import largest_clique

_LANES = 8  # Waiting loci are tallied so many at once, and those past the last are ignored.


class _Nodes(NamedTuple):
    """These are the trees as they grow, with `loci` and `starts` as in a Layout."""

    loci: Ints
    starts: Ints
    sizes: Ints  # the number of letters of each locus
    width: int  # the bits of a packed letter


class _Waiting(NamedTuple):
    """The first columns hold the loci that are not in the tree yet, each with its best separator so far."""

    loci: Ints
    alone: Floats  # the cost with no separator
    costs: Floats  # minus the log-likelihood given the separator, plus the penalty
    hosts: Ints  # the node whose clique holds the separator
    parts: Ints  # which of that clique's loci, a bit for each, the last locus lowest
    freedoms: Floats  # the number of its letters in the pool, less one


class _Scratch(NamedTuple):
    """These are working arrays.

    In the two tables, [c, a − 1, j] is the weight of the individuals that are in cell c and have letter a at
    waiting locus j, and [c, 0, -1] is all the weight in cell c. Empty cells hold only that.
    """

    joint: Floats  # the table over the newest clique
    part: Floats  # the table over some of its loci
    costs: Floats
    later: Floats  # for each waiting locus, one cell's weight with a letter above 1
    cells: Words  # each individual's cell in the newest clique
    letters: Array  # (individuals, loci), with the columns in the order of the waiting loci
    weights: Floats


def learn_nodes(space: Space, order: int, pool: Pool) -> Layout:
    """Learn a junction tree from each trial's pool, and return the layout of its nodes, with a row per trial.

    Each locus has a node of at most `order` loci: itself, and then its separator, which lies in a later node.
    """
    n = space.n
    trials, _, population = pool.genomes.shape
    loci = np.empty((trials, n * order), np.int64)
    starts = np.empty((trials, n + 1), np.int64)
    columns, hosts, parts = np.empty((3, n), np.int64)
    waiting = _Waiting(columns, np.empty(n), np.empty(n), hosts, parts, np.ones(n + _LANES))
    padded = n + -n % _LANES
    joint, part = np.zeros((2, largest_clique(space, order), space.sizes.max() - 1, padded + 1))
    scratch = _Scratch(
        joint=joint,
        part=part,
        costs=np.empty(padded),
        later=np.zeros(padded),
        cells=np.empty(population, np.uint64),
        letters=np.zeros((population, padded), np.uint8),
        weights=np.empty(population),
    )
    _grow_trees(pool, order, waiting, scratch, _Nodes(loci, starts, space.sizes, space.width))
    return Layout(space, loci, starts)


@subroutine
def _x_log_x(x: float) -> float:
    """Return x·ln x to within 1e-10·x, and 0 at 0. Unlike libm's, it vectorises and is alike on every CPU."""
    bits = np.float64(max(x, 1e-300)).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # This leaves a mantissa between √½ and √2.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    w = z * z
    series = 2.0 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11)))))
    return float(x * (z * series + np.int32(exponent) * 0.6931471805599453))


@subroutine
def _tally(scratch: _Scratch, size: int, length: Any, left: int) -> None:
    """Fill `scratch.joint` with the weight of each letter of each waiting locus, in each cell of one clique.

    A waiting locus is one that is not in the junction tree yet, and the first `left` columns of
    `scratch.letters` are those. The first `size` individuals count, by their `scratch.weights`, and their
    cells must be in `scratch.cells`. The clique has `length` cells. joint[c, a − 1, j] gets the weight in
    cell c with letter a > 0 in column j, and joint[c, 0, -1] all the weight in cell c. If that is 0, the
    cell's other entries are stale.
    """
    joint = scratch.joint
    letters = scratch.letters
    for cell in range(length):
        joint[cell, 0, -1] = 0.0
    for individual in range(size):
        cell = scratch.cells[individual]
        weight = scratch.weights[individual]
        kept = 1.0 if joint[cell, 0, -1] else 0.0  # A cell's first individual overwrites what was there.
        for row in range(joint.shape[1]):
            at = (np.int64(cell) * joint.shape[1] + row) * joint.shape[2]
            for column in range(0, left, _LANES):
                has_it = load(letters, individual * letters.shape[1] + column, _LANES) == row + 1
                added = where(has_it, repeat(weight, _LANES), 0.0)
                store(joint, at + column, load(joint, at + column, _LANES) * kept + added)
        joint[cell, 0, -1] += weight


@subroutine
def _kept_cell(nodes: _Nodes, trial: int, end: int, mask: int, cell: int) -> int:
    """Return the cell of a clique's table that is like `cell`, but has letter 0 at the loci outside `mask`.

    Cells are indices into the table. The clique's loci come just before `nodes.loci[trial, end]`, and `mask`
    has a bit for each of them, the last lowest.
    """
    if nodes.width == 1:
        return cell & mask
    kept = 0
    stride = 1
    while mask:
        end -= 1
        size = nodes.sizes[nodes.loci[trial, end]]
        kept += (mask & 1) * (cell // stride % size) * stride
        mask >>= 1
        stride *= size
    return kept


@subroutine
def _sum_to_part(scratch: _Scratch, nodes: _Nodes, trial: int, node: int, mask: int, length: Any) -> None:
    """Fill `scratch.part` with the node's tally in `scratch.joint`, summed over its loci outside `mask`.

    `_tally` must have filled `scratch.joint` for this node of the trial's tree. `mask` has a bit for each of
    the node's loci, the last lowest, and `length` is the node's number of cells. Each sum goes to the cell
    that has letter 0 outside `mask`, and the other cells get the total weight 0.
    """
    joint = scratch.joint
    part = scratch.part
    for cell in range(length):
        part[cell, 0, -1] = 0.0
        if joint[cell, 0, -1] > 0.0:
            kept = u64(_kept_cell(nodes, trial, nodes.starts[trial, node + 1], mask, cell))
            is_first = part[kept, 0, -1] == 0.0
            part[kept, 0, -1] += joint[cell, 0, -1]
            for row in range(joint.shape[1]):
                for column in range(u64(node)):  # So many loci wait.
                    part[kept, row, column] = joint[cell, row, column] + (
                        0.0 if is_first else part[kept, row, column]
                    )


@subroutine
def _separator_costs(scratch: _Scratch, table: Floats, length: Any, freedoms: Floats, penalty: float) -> None:
    """Fill `scratch.costs` with minus each waiting locus's log-likelihood given a separator, plus a penalty.

    A waiting locus is one that is not in the junction tree yet. `table` is the tally over the separator, as
    `_tally` or `_sum_to_part` left it, and its first `length` cells are read. `freedoms` has each waiting
    locus's number of letters less one, and its length says how many costs are written. The penalty is
    `penalty` times that number, times the number of cells that are not empty.
    """
    costs = scratch.costs
    later = scratch.later
    left = u64(len(freedoms))
    for column in range(left):
        costs[column] = 0.0
    for cell in range(length):
        weight = table[cell, 0, -1]
        if weight > 0.0:
            for row in range(1, table.shape[1]):
                for column in range(left):
                    later[column] = table[cell, row, column] + (later[column] if row > 1 else 0.0)
                    costs[column] -= _x_log_x(table[cell, row, column])
            whole = _x_log_x(weight)
            for column in range(left):
                ones = table[cell, 0, column]
                zeros = weight - ones - later[column]
                costs[column] += whole + penalty * freedoms[column] - _x_log_x(ones) - _x_log_x(zeros)


@subroutine
def _is_constant(joint: Floats, column: int) -> bool:
    """Return whether all individuals agree at this waiting locus. `joint` must be the tally over no loci."""
    most = 0.0
    for row in range(joint.shape[1]):
        most = max(most, joint[0, row, column])
    return bool(most == 0.0 or most == joint[0, 0, -1])


@subroutine
def _stop_waiting(waiting: _Waiting, letters: Array, column: int, last: int) -> None:
    """Remove the waiting locus in `column` from `waiting` and `letters`, by copying column `last` there.

    `waiting` lists the loci that are not in the junction tree yet, and `letters`, (individuals, loci), has
    their letters in the same order. Both change in place.
    """
    waiting.loci[column] = waiting.loci[last]
    waiting.alone[column] = waiting.alone[last]
    waiting.costs[column] = waiting.costs[last]
    waiting.hosts[column] = waiting.hosts[last]
    waiting.parts[column] = waiting.parts[last]
    waiting.freedoms[column] = waiting.freedoms[last]
    for individual in range(len(letters)):
        letters[individual, column] = letters[individual, last]


@subroutine
def _scale_to_sample_size(weights: Floats) -> float:
    """Scale the weights in place to sum to Kish's effective sample size, (Σw)² / Σw², and return that."""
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
    """Write the waiting locus in `column`, followed by its best separator, as this node of one trial's tree.

    `waiting` lists the loci that are not in the tree yet. `loci` and `starts` are the trial's rows, in which
    the node takes `loci[starts[node] : starts[node + 1]]`. Nodes are written from the last to the first, so
    `starts[node + 1]` must be set already, and this sets `starts[node]`.
    """
    place = starts[node + 1] - 1
    part = waiting.parts[column]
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
def _keep_cheaper(waiting: _Waiting, costs: Floats, node: int, mask: int) -> None:
    """Make the node's loci in `mask` the separator of each waiting locus for which `costs` is lower.

    The waiting loci are those not in the junction tree yet: the first `node` entries of `waiting`. `costs`
    has the cost of that separator for each, and is compared with its best so far in `waiting.costs`. `mask`
    has a bit for each locus of the node's clique, the last lowest. `waiting` changes in place.
    """
    for column in range(u64(node)):  # So many loci wait.
        if costs[column] < waiting.costs[column]:
            waiting.costs[column] = costs[column]
            waiting.hosts[column] = node
            waiting.parts[column] = mask


@subroutine
def _read_clique(nodes: _Nodes, trial: int, node: int, genomes: Words, cells: Words) -> int:
    """Fill `cells` with each individual's cell in the node's table, and return the table's number of cells.

    `genomes` is the trial's, packed as (words, individuals), and the first `len(cells)` of them are read.
    """
    length = 1
    mask = u64((1 << nodes.width) - 1)
    for locus in nodes.loci[trial, nodes.starts[trial, node] : nodes.starts[trial, node + 1]]:
        bit = u64(locus * nodes.width)
        radix = u64(nodes.sizes[locus])
        for individual in range(len(cells)):
            letter = genomes[bit >> u64(6), individual] >> (bit & u64(63)) & mask
            cells[individual] = (cells[individual] * radix if length > 1 else u64(0)) + letter
        length *= nodes.sizes[locus]
    return length


@subroutine
def _unpack(genomes: Words, n: int, width: int, letters: Array) -> None:
    """Unpack the n letters of genomes[:, i], of `width` bits each, into letters[i, :n] for every row i.

    `genomes` is (words, individuals), and may have more individuals than `letters` has rows.
    """
    per_word = 64 // width
    mask = u64((1 << width) - 1)
    for individual in range(len(letters)):
        for word in range(len(genomes)):
            bits = genomes[word, individual]  # Shifting it along is faster than `letter_at`.
            for place in range(u64(word * per_word), u64(min(word * per_word + per_word, n))):
                letters[individual, place] = bits & mask
                bits >>= u64(width)


@subroutine
def _freedom(letters: Array, column: int, size: int) -> int:
    """Return how many of a locus's `size` letters occur in its column, less one, but at least 1.

    `letters` has the shape (individuals, loci). The result is the locus's degrees of freedom.
    """
    found = 0
    if size > 2:
        for letter in range(size):
            for individual in range(len(letters)):
                if letters[individual, column] == letter:
                    found += 1
                    break
    return max(found - 1, 1)


@kernel
def _grow_trees(pool: Pool, order: int, waiting: _Waiting, scratch: _Scratch, nodes: _Nodes) -> None:
    """Fill each trial's row of `nodes` with a junction tree that is grown greedily from its pool.

    No clique has more than `order` loci. `nodes.loci` must be (trials, n · order) and `nodes.starts` (trials,
    n + 1). Node i gets loci[trial, starts[trial, i] : starts[trial, i + 1]], and the front of a row may stay
    unused. `waiting` and `scratch` are working arrays that all trials share, as `learn_nodes` makes them.
    """
    n = len(nodes.sizes)
    for trial in range(len(pool.sizes)):
        genomes = pool.genomes[trial]
        members = pool.sizes[trial]
        loci = nodes.loci[trial]
        starts = nodes.starts[trial]
        letters = scratch.letters[:members]
        starts[n] = len(loci)
        for individual in range(members):
            scratch.cells[individual] = 0
            scratch.weights[individual] = pool.weights[trial, individual]
        _unpack(genomes, n, nodes.width, letters)
        for column in range(n):
            waiting.freedoms[column] = _freedom(letters, column, nodes.sizes[column])
        sample_size = _scale_to_sample_size(scratch.weights[:members])
        penalty = 0.5 * _x_log_x(sample_size) / sample_size

        # Find each locus's cost with no separator, whose table has one cell.
        length: Any = np.int64(1)
        _tally(scratch, members, length, n)
        _separator_costs(scratch, scratch.joint, length, waiting.freedoms[:n], penalty)

        # A locus on which the pool agrees needs no separator and is of no use in one.
        left = n
        for column in range(n - 1, -1, -1):
            waiting.loci[column] = column
            waiting.hosts[column] = n - 1
            waiting.parts[column] = 0
            waiting.alone[column] = scratch.costs[column]
            waiting.costs[column] = math.inf
            if _is_constant(scratch.joint, column):
                left -= 1
                _write_node(waiting, column, left, loci, starts)
                _stop_waiting(waiting, letters, column, left)

        for node in range(left - 1, -1, -1):
            chosen = 0
            best_gain = -math.inf
            for column in range(node + 1):
                if waiting.alone[column] - waiting.costs[column] > best_gain:
                    chosen = column
                    best_gain = waiting.alone[column] - waiting.costs[column]
            _write_node(waiting, chosen, node, loci, starts)
            _stop_waiting(waiting, letters, chosen, node)
            size = starts[node + 1] - starts[node]
            length = _read_clique(nodes, trial, node, genomes, scratch.cells[:members])
            _tally(scratch, members, length, node)

            # Try the new locus alone, its clique less any one other locus, and all of it if it may grow.
            own = 1 << (size - 1)
            whole = (1 << size) - 1
            for option in range(size + 1):
                mask = whole - (own >> option) if option else own  # The last shift leaves nothing out.
                if (option and mask == own) or (mask == whole and size == order):
                    continue
                _sum_to_part(scratch, nodes, trial, node, mask, length)
                _separator_costs(scratch, scratch.part, length, waiting.freedoms[: node + -node % 4], penalty)
                _keep_cheaper(waiting, scratch.costs, node, mask)
