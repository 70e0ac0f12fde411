"""Distributions held as a table per locus, its probability given its separator, on packed genomes.

Any distribution on a junction tree has this form.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import gather, load, pick, store, where
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import DRAWS_AT_ONCE, draw_many, skip
from maxent_eda.compute.tape import Do, now
from maxent_eda.graphical.layout import LANES, PLANE, RADIX, SHIFT, Layout, Runs, read_cells

_WORTH_PICKING = 32  # cells, which are searched 8 at a time
_HIGHEST_COIN = 2**31 - 2  # of signed 32-bit numbers, so that the highest limit is above every coin


def count_marginals(layout: Layout, pool: Pool, smoothing: float, do: Do = now) -> Floats:
    """For each trial, the marginals of (1 − smoothing) · weighted pool + smoothing · uniform."""
    tables, planes = np.empty((len(pool.sizes), layout.cells)), layout.new_planes(pool.weights.shape[1])
    scratch = planes, np.empty(planes.shape[1]), np.empty(LANES, np.uint32)
    do(_count, layout.runs, pool, float(smoothing), scratch, tables)
    return tables


def sample(nodes: Layout, tables: Floats, streams: Words, count: int) -> Words:
    genomes = np.empty((len(streams), nodes.words, count), np.uint64)
    fill(genomes, nodes, tables, streams)
    return genomes


def fill(genomes: Words, nodes: Layout, tables: Floats, streams: Words, do: Do = now) -> None:
    """Draw each trial's genomes from its conditionals or marginals. A locus takes 32 random bits."""
    planes = nodes.new_planes(genomes.shape[2])
    noise = np.empty(planes.shape[1] // 2 + DRAWS_AT_ONCE, np.uint64)
    sums, limits = np.empty(nodes.largest), np.empty(nodes.largest + LANES, np.int32)
    do(_sample, nodes.runs, tables, streams, (planes, noise, noise.view(np.int32), sums, limits), genomes)


def sum_tables(layout: Layout, tables: Floats, genomes: Words) -> Floats:
    """For each genome of a single trial, the sum of its cells."""
    count = genomes.shape[2]
    planes = layout.new_planes(count)
    planes[::2, :count], planes[1::2, :count] = genomes[0], genomes[0] >> u64(32)
    sums = np.zeros(planes.shape[1])
    _sum_tables(layout.runs, tables, planes, sums)
    return sums[:count]


@subroutine
def _merge_clones(genomes: Words, weights: Floats, size: int, planes: Array, merged: Floats) -> int:
    """Fill the planes, with one column for clones that are neighbours. Returns the number of columns."""
    column = -1
    for member in range(size):
        differences = u64(member == 0)
        for word in range(len(genomes)):
            differences |= genomes[word, member] ^ genomes[word, u64(max(member - 1, 0))]
        column += differences != 0
        merged[u64(column)] = weights[member] + (0.0 if differences else merged[u64(column)])
        for word in range(len(genomes)):
            planes[2 * word, u64(column)] = genomes[word, member]
            planes[2 * word + 1, u64(column)] = genomes[word, member] >> u64(32)
    for spare in range(column + 1, (column | LANES - 1) + 1):
        merged[spare] = 0.0
    return column + 1


@kernel
def _count(runs: Runs, pool: Pool, smoothing: float, scratch: tuple[Array, ...], tables: Floats) -> None:
    (genomes, weights, sizes), (planes, merged, cells) = pool, scratch
    for trial in range(len(sizes)):
        row, counts, total = trial % len(runs.starts), tables[trial], 0.0
        fields, starts, offsets = runs.fields[row], runs.starts[row], runs.offsets[row]
        size = _merge_clones(genomes[trial], weights[trial], sizes[trial], planes, merged)
        for column in range(size):
            total += merged[column]
        for cell in range(len(counts)):
            counts[cell] = 0.0
        # Additions to one cell wait for each other, so each table gets only a few at a time.
        for first in range(0, size, LANES):
            for table in range(len(starts) - 1):
                store(cells, 0, read_cells(fields, starts[table], starts[table + 1], planes, first))
                offset = u64(offsets[table])
                for lane in range(LANES):
                    counts[offset + cells[lane]] += merged[u64(first + lane)]
        scale = (1.0 - smoothing) / total
        for cell in range(len(counts)):
            counts[cell] *= scale
        for table in range(len(starts) - 1 if smoothing else 0):
            floor = smoothing / (offsets[table + 1] - offsets[table])
            for cell in range(u64(offsets[table]), u64(offsets[table + 1])):
                counts[cell] += floor


@subroutine
def _possible_letters(table: Floats, zero: int, part: int, letters: Any) -> tuple[int, int]:
    """The lowest and the highest letter that occur in a node's cells."""
    lowest, highest = letters, 0
    for letter in range(letters):
        first = u64(zero + letter * part)
        occurs = table[first] > 0.0
        for cell in range(u64(1), u64(0 if part > LANES and occurs else part)):
            occurs |= table[first + cell] > 0.0
        lowest, highest = min(lowest, letter if occurs else letters), letter if occurs else highest
    return min(lowest, highest), highest


@subroutine
def _look_up(limits: Array, at: int, part: int, cells: Any) -> Any:
    if part > _WORTH_PICKING:
        return gather(limits, at, cells)
    found = pick(limits, at, cells)
    for eighth in range(1, (part + 7) >> 3):
        found = where(cells >> 3 == eighth, pick(limits, at + 8 * eighth, cells), found)
    return found


@subroutine
def _find_limits(table: Floats, zero: int, part: int, letters: int, sums: Floats, limits: Array) -> None:
    """A coin under limits[(a − 1) · part + c] means a letter of at least a, in cell c of the separator."""
    # The sums run from the highest letter down, so the last of them are the separator's totals.
    cells, part, zero = u64(letters * part), u64(part), u64(zero)
    for cell in range(cells - part, cells):
        sums[cell] = table[zero + cell]
    for letter in range(letters - 2, -1, -1):
        for cell in range(u64(letter) * part, u64(letter + 1) * part):
            sums[cell] = table[zero + cell] + sums[cell + part]
    for letter in range(1, letters):
        for cell in range(part):
            chance = min(sums[u64(letter) * part + cell] / max(sums[cell], 5e-324), 1 - 2.0**-32)
            # Beside 2^20 a float counts in steps of 2^-32, and the half makes that count a signed one.
            limits[u64(letter - 1) * part + cell] = np.float64(chance + (2.0**20 + 0.5)).view(np.int64)


@kernel
def _sample(runs: Runs, tables: Floats, streams: Words, scratch: tuple[Array, ...], genomes: Words) -> None:
    """An output of the stream gives two coins: for a child in the first half, and for one in the second."""
    planes, noise, coins, sums, limits = scratch
    count, columns = genomes.shape[2], planes.shape[1]
    for trial in range(len(streams)):
        row, table, state = trial % len(runs.starts), tables[trial], streams[trial]
        fields, starts, offsets = runs.fields[row], runs.starts[row], runs.offsets[row]
        for plane in range(len(planes)):
            for column in range(columns):
                planes[plane, column] = 0
        for node in range(len(starts) - 2, -1, -1):
            own, end, zero = starts[node], starts[node + 1], offsets[node]
            letters = np.int64(fields[own, RADIX])
            at = fields[own, PLANE] * columns
            one = 1 << fields[own, SHIFT]
            size = offsets[node + 1] - zero
            part = size // fields[own, RADIX] if letters > 2 else size >> 1  # A division is slow.
            lowest, highest = _possible_letters(table, zero, part, letters)
            for column in range(0, columns if lowest else 0, LANES):
                store(planes, at + column, load(planes, at + column, LANES) + lowest * one)
            if lowest == highest:
                continue
            _find_limits(table, zero, part, highest + 1, sums, limits)
            draw_many(state, columns >> 1, noise)
            state = skip(state, (count + 1) >> 1)
            for column in range(0, columns, LANES):
                cells, coin = read_cells(fields, own + 1, end, planes, column), load(coins, column, LANES)
                coin = where(coin < _HIGHEST_COIN, coin, _HIGHEST_COIN)
                bits = load(planes, at + column, LANES)
                for letter in range(lowest, highest):
                    bits = where(coin < _look_up(limits, letter * part, part, cells), bits + one, bits)
                store(planes, at + column, bits)
        streams[trial], half = state, count >> 1
        for word in range(genomes.shape[1]):
            for child in range(count):
                column = u64(
                    2 * child if child < half else child if child == 2 * half else 2 * (child - half) + 1
                )
                low, high = planes[2 * word, column], planes[2 * word + 1, column]
                genomes[trial, word, child] = low | high << u64(32)


@kernel
def _sum_tables(runs: Runs, tables: Floats, planes: Array, sums: Floats) -> None:
    fields, starts, offsets = runs.fields[0], runs.starts[0], runs.offsets[0]
    for table in range(len(starts) - 1):
        for first in range(0, len(sums), LANES):
            cells = read_cells(fields, starts[table], starts[table + 1], planes, first)
            store(sums, first, load(sums, first, LANES) + gather(tables, offsets[table], cells))
