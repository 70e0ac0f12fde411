"""Draw parents from a pool, independently and by weight."""

from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import below, draw, skip
from maxent_eda.compute.tape import Do, now


class _Queues(NamedTuple):
    """These arrays list each trial's columns of the alias table, with the short ones before the tall ones.

    A column is short if its mass, which is its weight over the mean weight, is under 1.
    """

    columns: Array  # (trials, members), the numbers of the columns
    masses: Floats  # (trials, members), in the same order
    first_tall: Words  # (trials,), the place where the tall ones begin


def alias_tables(pool: Pool, do: Do = now) -> tuple[Floats, Array]:
    """Return `stay` and `alias`, the tables of Walker's method for drawing the pool's members by weight.

    `stay` is (trials, members) and `alias` is (trials, members, 2). To draw, take a uniform i under
    `pool.sizes[trial]`, and then `alias[trial, i, 0]`, which is i, with the chance `stay[trial, i]`, or else
    `alias[trial, i, 1]`. The work of filling them is handed to `do`, which does it at once or records it to
    be replayed.
    """
    trials, size = pool.weights.shape
    stay = np.empty((trials, size))
    alias = np.empty((trials, size, 2), np.uint32)
    queues = _Queues(np.empty((trials, size), np.uint32), np.empty_like(stay), np.empty(trials, np.uint64))
    do(_fill_tables, pool.weights, pool.sizes, queues, stay, alias)
    return stay, alias


def draw_winners(pool: Pool, count: int, stream: Words) -> Pool:
    """Draw `count` times by weight from a pool of one trial, and return the pool of those who were drawn.

    The draws are with replacement, and advance `stream`. Each member that was drawn appears once in the
    result, with the number of times that it was drawn as its weight.
    """
    drawn = np.empty((2, (count + 1) // 2), np.uint32)
    _draw_for_one_trial(pool.weights, pool.sizes[0], stream, *alias_tables(pool), drawn)
    copies = np.bincount(drawn.reshape(-1)[:count])
    winners = np.flatnonzero(copies)
    weights = copies[np.newaxis, winners].astype(np.float64)
    return Pool(pool.genomes.take(winners, axis=2), weights, np.array([len(winners)]))


@kernel
def _draw_for_one_trial(
    weights: Floats, size: int, stream: Words, stay: Floats, alias: Array, drawn: Array
) -> None:
    draw_parents(weights, 0, size, stream[0], stay, alias, drawn)
    stream[0] = skip(stream[0], drawn.size)


@subroutine
def draw_parents(
    weights: Floats, trial: int, size: int, state: Any, stay: Floats, alias: Array, parents: Array
) -> None:
    """Fill `parents`, uint32 of shape (2, children), with indices drawn by `weights[trial, :size]`.

    The draws are independent, and `weights` is (trials, members). `state` is a uint64 random state. Up to
    `parents.size` of its outputs are used, which the caller must then skip. `stay` and `alias` are from
    `alias_tables`. They are not read if the weights are all equal or step down only once, as after
    truncation.
    """
    count = parents.shape[1]
    heavy = weights[trial, 0]
    light = weights[trial, u64(size - 1)]
    heavies = changes = 0
    for i in range(size - 1):
        heavies += 1 if weights[trial, i] > light else 0
        changes += 1 if weights[trial, i] != weights[trial, u64(i) + u64(1)] else 0
    if changes == 0:
        for child in range(count):
            bits = draw(state, child)
            parents[0, child] = below(bits, size)
            parents[1, child] = below(bits >> u64(32), size)
    elif changes == 1 and heavy > light:
        # Truncation leaves such weights. Their distribution function is two straight pieces, so it inverts.
        total = heavies * heavy + (size - heavies) * light
        heavy_step = 2.0**-32 * total / heavy
        light_step = 2.0**-32 * total / light
        for child in range(count):
            bits = draw(state, child)
            parents[0, child] = bits
            parents[1, child] = bits >> u64(32)
        for row in range(2):
            for child in range(count):
                # Heavy members are counted up from the first, and light ones down from the last.
                chance = np.int32(parents[row, child] - 2**31) + (2**31 + 0.5)  # Vectors convert only int32.
                from_first = chance * heavy_step
                from_last = size - (2.0**32 - chance) * light_step
                member = from_first if from_first > from_last else from_last
                parents[row, child] = np.int32(member if member < size - 1.0 else size - 1.0)
    else:
        for row in range(2):
            for child in range(count):
                bits = draw(state, 2 * child + row)
                column = below(bits, size)
                chance = np.int64(bits >> u64(32)) * 2.0**-32
                # The comparison is used as an index, since a branch on it could not be predicted.
                parents[row, child] = alias[trial, column, u64(chance >= stay[trial, column])]


@kernel
def _fill_tables(weights: Floats, sizes: Ints, queues: _Queues, stay: Floats, alias: Array) -> None:
    """Fill Walker's alias tables for the first `sizes[trial]` of each trial's `weights`, (trials, members).

    It writes `stay`, (trials, members), and `alias`, (trials, members, 2). A uniformly drawn column i then
    gives `alias[trial, i, 0]`, which is i, with the chance `stay[trial, i]`, and else `alias[trial, i, 1]`.
    The weights need not sum to 1. `queues` is scratch.
    """
    columns, masses, first_tall = queues
    one = u64(1)
    for trial in range(len(weights)):
        total = 0.0
        for i in range(sizes[trial]):
            total += weights[trial, i]
        scale = sizes[trial] / total
        # To avoid a branch, each column is written at both ends, and a comparison moves one of the ends on.
        short = u64(0)
        tall = u64(sizes[trial])
        for i in range(sizes[trial]):
            mass = weights[trial, i] * scale
            stay[trial, i] = masses[trial, short] = masses[trial, tall - one] = mass
            alias[trial, i, 0] = alias[trial, i, 1] = columns[trial, short] = columns[trial, tall - one] = i
            short += u64(mass < 1)
            tall -= u64(mass >= 1)
        first_tall[trial] = tall
    # Each short column is filled up from the first tall one. Each step needs the result of the trial's
    # previous step, so the trials take turns, which lets the CPU overlap their work.
    for short in range(u64(weights.shape[1])):
        for trial in range(len(weights)):
            tall = first_tall[trial]
            if short < tall < u64(sizes[trial]):
                mass = masses[trial, tall] - (1 - masses[trial, short])
                alias[trial, columns[trial, short], 1] = columns[trial, tall]
                stay[trial, columns[trial, tall]] = masses[trial, tall] = mass
                first_tall[trial] = tall + u64(mass < 1)  # It is then the last of the short ones.
