"""Distributions held as a table per locus, its probability given its separator, on packed genomes.

Any distribution on a junction tree has this form. Loops run over individuals, so that they vectorise.
"""

from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import draw, skip
from maxent_eda.graphical.tree import JunctionTree


class Layout(NamedTuple):
    """The loci of some tables that lie end to end: a row for each trial, or one row for all."""

    loci: Ints  # table t is over loci[row, starts[row, t] : starts[row, t + 1]]
    starts: Ints
    cells: int  # enough for any row


def node_layout(tree: JunctionTree) -> Layout:
    return Layout(tree.loci[None], tree.starts[None, : tree.n + 1], tree.cells)


def scope_layout(tree: JunctionTree) -> Layout:
    return Layout(tree.loci[None], tree.starts[None, tree.n :], tree.scope_cells)


def count_marginals(layout: Layout, pool: Pool, smoothing: float) -> Floats:
    """For each trial, the marginals of (1 − smoothing) · weighted pool + smoothing · uniform."""
    tables = np.zeros((len(pool.sizes), layout.cells))
    cells = np.empty(pool.weights.shape[1], np.uint64)
    _count(layout, pool, float(smoothing), cells, tables)
    return tables


def count_conditionals(nodes: Layout, pool: Pool, smoothing: float) -> Floats:
    """Those marginals, as each node's first locus given the others, with 0/0 = 0."""
    tables = count_marginals(nodes, pool, smoothing)
    _divide_by_separators(nodes.starts, tables)
    return tables


def sample(nodes: Layout, conditionals: Floats, streams: Words, count: int) -> Words:
    """`count` genomes for each trial. Each locus is decided by 32 random bits of its own."""
    genomes = np.zeros((len(streams), word_count(nodes.starts.shape[1] - 1), count), np.uint64)
    cells, chances = np.empty(count, np.uint64), np.empty(count)
    _sample(nodes, conditionals, streams, cells, chances, genomes)
    return genomes


def sum_tables(layout: Layout, tables: Floats, genomes: Words) -> Floats:
    """For each genome of a single trial, the sum of its cells."""
    sums = np.zeros(genomes.shape[2])
    _sum_tables(layout, tables, genomes, np.empty(len(sums), np.uint64), sums)
    return sums


@subroutine
def read_cells(loci: Ints, first: int, end: int, genomes: Words, count: int, cells: Words) -> None:
    """For each individual, its cell in a table over loci[first:end]."""
    keep = u64(0)  # The first run overwrites what `cells` held.
    if first == end:
        for individual in range(count):
            cells[individual] = 0
    while first < end:
        lowest, length = loci[first], 1
        while first + length < end and loci[first + length] == lowest - 1 and lowest & 63:
            lowest -= 1
            length += 1
        word, shift, mask = u64(lowest >> 6), u64(lowest & 63), u64((1 << length) - 1)
        for individual in range(count):
            run = (genomes[word, individual] >> shift) & mask
            cells[individual] = ((cells[individual] << u64(length)) & keep) | run
        keep = ~u64(0)
        first += length


@kernel
def _count(layout: Layout, pool: Pool, smoothing: float, cells: Words, tables: Floats) -> None:
    loci, starts = layout.loci, layout.starts
    genomes, weights, sizes = pool
    for trial in range(len(sizes)):
        row, size = trial % len(starts), u64(sizes[trial])
        members, selected, weight, counts = loci[row], genomes[trial], weights[trial], tables[trial]
        total = 0.0
        for individual in range(size):
            total += weight[individual]
        scale = (1.0 - smoothing) / total
        offset = u64(0)
        for table in range(starts.shape[1] - 1):
            first, end = starts[row, table], starts[row, table + 1]
            read_cells(members, first, end, selected, size, cells)
            for individual in range(size):
                counts[offset + cells[individual]] += weight[individual]
            length = u64(1 << (end - first))
            floor = smoothing / length
            for cell in range(length):
                counts[offset + cell] = counts[offset + cell] * scale + floor
            offset += length


@kernel
def _divide_by_separators(starts: Ints, tables: Floats) -> None:
    for trial in range(len(tables)):
        row, table, zero = trial % len(starts), tables[trial], u64(0)
        for node in range(starts.shape[1] - 1):
            half = u64(1 << (starts[row, node + 1] - starts[row, node] - 1))
            one = zero + half
            for cell in range(half):
                total = table[zero + cell] + table[one + cell]
                total = total if total > 0.0 else 1.0
                table[zero + cell] /= total
                table[one + cell] /= total
            zero = one + half


@subroutine
def _flip_coins(state: int, chances: Floats, genomes: Words, locus: int) -> None:
    """Set the locus in each genome with its chance. An output of the stream serves two genomes."""
    word, bit = u64(locus >> 6), u64(1) << u64(locus & 63)
    half = u64(len(chances) >> 1)
    for pair in range(half):
        bits = draw(state, pair)
        genomes[word, pair] |= bit if _is_under(bits, chances[pair]) else u64(0)
        genomes[word, half + pair] |= bit if _is_under(bits >> u64(32), chances[half + pair]) else u64(0)
    if len(chances) & 1 and _is_under(draw(state, half), chances[half + half]):
        genomes[word, half + half] |= bit


@subroutine
def _is_under(bits: int, chance: float) -> bool:
    # Signed 32-bit integers are the ones that every vector unit converts to floats.
    return bool(np.int32(bits) * 2.0**-32 + (0.5 + 2.0**-33) < chance)


@kernel
def _sample(
    nodes: Layout, conditionals: Floats, streams: Words, cells: Words, chances: Floats, genomes: Words
) -> None:
    loci, starts = nodes.loci, nodes.starts
    n, count = starts.shape[1] - 1, u64(len(cells))
    for trial in range(len(streams)):
        row = trial % len(starts)
        members, table, children = loci[row], conditionals[trial], genomes[trial]
        zero = u64(0)
        for node in range(n):
            zero += u64(1 << (starts[row, node + 1] - starts[row, node]))
        for node in range(n - 1, -1, -1):
            first, end = starts[row, node], starts[row, node + 1]
            half, locus = u64(1 << (end - first - 1)), members[first]
            one = zero - half
            zero = one - half
            can_be_zero = can_be_one = False
            for cell in range(half):
                can_be_zero |= table[zero + cell] > 0.0
                can_be_one |= table[one + cell] > 0.0
                if can_be_zero and can_be_one:
                    break
            if can_be_zero and can_be_one:
                read_cells(members, first + 1, end, children, count, cells)
                for child in range(count):
                    chances[child] = table[one + cells[child]]
                _flip_coins(streams[trial], chances, children, locus)
                streams[trial] = skip(streams[trial], (len(cells) + 1) >> 1)
            elif can_be_one:
                for child in range(count):
                    children[u64(locus >> 6), child] |= u64(1) << u64(locus & 63)


@kernel
def _sum_tables(layout: Layout, tables: Floats, genomes: Words, cells: Words, sums: Floats) -> None:
    loci, starts = layout.loci, layout.starts
    offset, count = u64(0), u64(len(sums))
    for table in range(starts.shape[1] - 1):
        first, end = starts[0, table], starts[0, table + 1]
        read_cells(loci[0], first, end, genomes[0], count, cells)
        for individual in range(count):
            sums[individual] += tables[offset + cells[individual]]
        offset += u64(1 << (end - first))
