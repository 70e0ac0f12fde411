"""This module counts, samples and scores packed genomes under a Bayesian network.

Each locus has a table of its probability given its separator. Any distribution on a junction tree has this
form.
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

_WORTH_PICKING = 32  # Tables of up to this many cells are read 8 cells at a time, and not gathered.
_HIGHEST_COIN = 2**31 - 2  # A coin is a signed 32-bit number, and must be under the highest limit.


def count_marginals(layout: Layout, pool: Pool, smoothing: float, do: Do = now) -> Floats:
    """Return each trial's marginals of (1 − smoothing) · weighted pool + smoothing · uniform.

    The result has the shape (trials, cells), with the layout's tables end to end. `do` runs the kernel now,
    or puts it on a tape.
    """
    tables = np.empty((len(pool.sizes), layout.cells))
    planes = layout.new_planes(pool.weights.shape[1])
    merged = np.empty(planes.shape[1])
    do(_count, layout.runs, pool, float(smoothing), planes, merged, np.empty(LANES, np.uint32), tables)
    return tables


def sample(nodes: Layout, tables: Floats, streams: Words, count: int) -> Words:
    """Return `count` packed genomes for each trial, of shape (trials, words, count), drawn as by `fill`."""
    genomes = np.empty((len(streams), nodes.words, count), np.uint64)
    fill(genomes, nodes, tables, streams)
    return genomes


def fill(genomes: Words, nodes: Layout, tables: Floats, streams: Words, do: Do = now) -> None:
    """Fill `genomes`, of shape (trials, words, individuals), with draws from each trial's network.

    tables[trial] holds the nodes' conditionals or marginals, laid out by `nodes`. A node's first locus is
    drawn given its others, which later nodes must draw. Each trial's random stream in `streams` is advanced.
    `do` runs the kernel now, or puts it on a tape.
    """
    planes = nodes.new_planes(genomes.shape[2])
    outputs = np.empty(planes.shape[1] // 2 + DRAWS_AT_ONCE, np.uint64)
    sums = np.empty(nodes.largest)
    limits = np.empty(nodes.largest + LANES, np.int32)
    do(_sample, nodes.runs, tables, streams, (planes, outputs, outputs.view(np.int32), sums, limits), genomes)


def sum_tables(layout: Layout, tables: Floats, genomes: Words) -> Floats:
    """Return, for each genome, the sum of its cells in the layout's tables, which lie end to end.

    `tables` is flat, and only the layout's first row is used. `genomes` are packed, and have the shape (1,
    words, individuals). The result has the shape (individuals,).
    """
    count = genomes.shape[2]
    planes = layout.new_planes(count)
    planes[::2, :count] = genomes[0]
    planes[1::2, :count] = genomes[0] >> u64(32)
    sums = np.zeros(planes.shape[1])
    _sum_tables(layout.runs, tables, planes, sums)
    return sums[:count]


@subroutine
def _merge_clones(genomes: Words, weights: Floats, size: int, planes: Array, merged: Floats) -> int:
    """Copy the first `size` packed genomes into `planes`, with one column for a run of equal neighbours.

    `genomes` is (words, individuals), and `weights` has a number for each individual. `planes` has a row for
    each 32-bit half of a word. `merged` gets the summed weight of each column, and then zeros up to a
    multiple of LANES. Both need room for `size` columns, rounded up to such a multiple. Return the number of
    columns used.
    """
    column = -1
    for member in range(size):
        differences = u64(1 if member == 0 else 0)
        for word in range(len(genomes)):
            differences |= genomes[word, member] ^ genomes[word, u64(max(member - 1, 0))]
        column += differences != 0  # This avoids a branch that cannot be predicted.
        merged[u64(column)] = weights[member] + (0.0 if differences else merged[u64(column)])
        for word in range(len(genomes)):
            planes[2 * word, u64(column)] = genomes[word, member]
            planes[2 * word + 1, u64(column)] = genomes[word, member] >> u64(32)
    for spare in range(column + 1, (column | LANES - 1) + 1):
        merged[spare] = 0.0
    return column + 1


@kernel
def _count(
    runs: Runs, pool: Pool, smoothing: float, planes: Array, merged: Floats, cells: Array, tables: Floats
) -> None:
    """Fill tables[trial] with the marginals of (1 − smoothing) · weighted pool + smoothing · uniform.

    `runs` lays out the tables end to end, with a row for each trial or one for all. The rest is scratch that
    all trials share: `planes` is `Layout.new_planes` for pool.weights.shape[1] individuals, `merged` has a
    float for each of its columns, and `cells` has LANES uint32s.
    """
    genomes, weights, sizes = pool
    for trial in range(len(sizes)):
        row = trial % len(runs.starts)
        counts = tables[trial]
        total = 0.0
        fields = runs.fields[row]
        starts = runs.starts[row]
        offsets = runs.offsets[row]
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
        if not smoothing:
            continue
        for table in range(len(starts) - 1):
            floor = smoothing / (offsets[table + 1] - offsets[table])
            for cell in range(u64(offsets[table]), u64(offsets[table + 1])):
                counts[cell] += floor


@subroutine
def _possible_letters(table: Floats, offset: int, part: int, letters: Any) -> tuple[int, int]:
    """Return the lowest and the highest letter of a node that has any positive cell, or (0, 0) if none has.

    `letters` is the number of letters. Letter a has the `part` cells from table[offset + a · part] on.
    """
    lowest = letters
    highest = 0
    for letter in range(letters):
        first = u64(offset + letter * part)
        occurs = table[first] > 0.0
        # A short part is always read whole, which is quicker than a branch on its first cell.
        for cell in range(u64(1), u64(0 if part > LANES and occurs else part)):
            occurs |= table[first + cell] > 0.0
        lowest = min(lowest, letter if occurs else letters)
        highest = letter if occurs else highest
    return min(lowest, highest), highest


@subroutine
def _look_up(limits: Array, at: int, part: int, cells: Any) -> Any:
    """Return the vector limits[at + cells], where `cells` is a vector of LANES indices under `part`.

    It may read from `at` on as many entries as `part` rounded up to a multiple of 8, so those must exist.
    """
    if part > _WORTH_PICKING:
        return gather(limits, at, cells)
    found = pick(limits, at, cells)
    for eighth in range(1, (part + 7) >> 3):
        found = where(cells >> 3 == eighth, pick(limits, at + 8 * eighth, cells), found)
    return found


@subroutine
def _find_limits(table: Floats, offset: int, part: int, letters: int, sums: Floats, limits: Array) -> None:
    """Fill `limits` with the thresholds that turn a coin (a random int32) into one of a node's `letters`.

    `letters` is their number, and `part` is the number of cells of the node's separator. Letter a has the
    weight table[offset + a · part + c] in the separator's cell c. There, for a ≥ 1, a coin under
    limits[(a − 1) · part + c] means a letter of at least a. `limits` needs (letters − 1) · part int32s, and
    `sums` is scratch of letters · part floats.
    """
    # The sums run from the highest letter down, so the last of them are the separator's totals.
    cells = u64(letters * part)
    part = u64(part)
    offset = u64(offset)
    for cell in range(cells - part, cells):
        sums[cell] = table[offset + cell]
    for letter in range(letters - 2, -1, -1):
        for cell in range(u64(letter) * part, u64(letter + 1) * part):
            sums[cell] = table[offset + cell] + sums[cell + part]
    for letter in range(1, letters):
        for cell in range(part):
            chance = min(sums[u64(letter) * part + cell] / max(sums[cell], 5e-324), 1 - 2.0**-32)
            # Beside 2^20 a float counts in steps of 2^-32, and the half makes that count a signed one.
            limits[u64(letter - 1) * part + cell] = np.float64(chance + (2.0**20 + 0.5)).view(np.int64)


@subroutine
def _column_of(child: int, half: int) -> Any:
    """Return the column in which `_sample` draws this child, where `half` is half the children, rounded down.

    The first half of the children take the even columns in order, and the second half the odd ones. The last
    child of an odd number has the last column. That is because each output of the random stream serves two
    neighbouring columns, one of each half.
    """
    if child < half:
        return u64(2 * child)
    return u64(child if child == 2 * half else 2 * (child - half) + 1)


@kernel
def _sample(runs: Runs, tables: Floats, streams: Words, scratch: tuple[Array, ...], genomes: Words) -> None:
    """Fill `genomes`, of shape (trials, words, individuals), by drawing each locus given its separator.

    tables[trial] holds the nodes' conditionals or marginals, laid out by `runs`, which has a row for each
    trial or one for all. The last node is drawn first. `streams` has a random state for each trial, which
    advances by one output for every two children, rounded up, at each locus with several possible letters.

    `scratch` is five arrays that all trials share, sized as in `fill`: the layout's planes, uint64s for
    random outputs, a view of those as int32s, and floats and int32s for the largest table.
    """
    planes, outputs, coins, sums, limits = scratch
    count = genomes.shape[2]
    columns = planes.shape[1]
    for trial in range(len(streams)):
        row = trial % len(runs.starts)
        table = tables[trial]
        state = streams[trial]
        fields = runs.fields[row]
        starts = runs.starts[row]
        offsets = runs.offsets[row]
        for plane in range(len(planes)):
            for column in range(columns):
                planes[plane, column] = 0
        for node in range(len(starts) - 2, -1, -1):
            own = starts[node]
            end = starts[node + 1]
            offset = offsets[node]
            letters = np.int64(fields[own, RADIX])
            at = fields[own, PLANE] * columns
            one = 1 << fields[own, SHIFT]
            size = offsets[node + 1] - offset
            part = size // fields[own, RADIX] if letters > 2 else size >> 1  # A division is slow.
            lowest, highest = _possible_letters(table, offset, part, letters)
            # An empty range makes the whole kernel measurably faster than an `if` around this loop does.
            for column in range(0, columns if lowest else 0, LANES):
                store(planes, at + column, load(planes, at + column, LANES) + lowest * one)
            if lowest == highest:
                continue
            _find_limits(table, offset, part, highest + 1, sums, limits)
            draw_many(state, columns >> 1, outputs)
            state = skip(state, (count + 1) >> 1)
            for column in range(0, columns, LANES):
                cells = read_cells(fields, own + 1, end, planes, column)
                coin = load(coins, column, LANES)
                coin = where(coin < _HIGHEST_COIN, coin, _HIGHEST_COIN)
                bits = load(planes, at + column, LANES)
                for letter in range(lowest, highest):
                    bits = where(coin < _look_up(limits, letter * part, part, cells), bits + one, bits)
                store(planes, at + column, bits)
        streams[trial] = state
        half = count >> 1
        for word in range(genomes.shape[1]):
            for child in range(count):
                column = _column_of(child, half)
                low = planes[2 * word, column]
                high = planes[2 * word + 1, column]
                genomes[trial, word, child] = low | high << u64(32)


@kernel
def _sum_tables(runs: Runs, tables: Floats, planes: Array, sums: Floats) -> None:
    """Add to sums[i] the entries that individual i selects in the flat `tables`, which `runs` lays out.

    `planes` holds the packed genomes, with a row for each 32-bit half of a word and a column for each
    individual. `len(sums)` must be a multiple of LANES. Only the first row of `runs` is used.
    """
    starts = runs.starts[0]
    for table in range(len(starts) - 1):
        for first in range(0, len(sums), LANES):
            cells = read_cells(runs.fields[0], starts[table], starts[table + 1], planes, first)
            store(sums, first, load(sums, first, LANES) + gather(tables, runs.offsets[0, table], cells))
