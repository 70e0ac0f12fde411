"""Draws parents from a pool, independently and by weight."""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import below, draw
from maxent_eda.compute.tape import Do, now


def alias_tables(pool: Pool, do: Do = now) -> tuple[Floats, Array]:
    """Walker's method: `alias[i]` is i and another member, and `stay[i]` the chance to pick the first."""
    stay, alias = np.empty_like(pool.weights), np.empty((*pool.weights.shape, 2), np.uint32)
    size = stay.shape[1]
    do(_fill_tables, pool.weights, pool.sizes, np.empty(size, np.uint32), np.empty(size), stay, alias)
    return stay, alias


@subroutine
def draw_parents(
    weights: Floats, trial: int, size: int, state: Any, stay: Floats, alias: Array, parents: Array
) -> None:
    """Fill `parents`, (2, children), with members' numbers. It uses at most `parents.size` of the stream.

    It does not read the `alias_tables` of a pool that truncation left.
    """
    count = parents.shape[1]
    heavy, light = weights[trial, 0], weights[trial, u64(size - 1)]
    heavies = changes = 0
    for i in range(size - 1):
        heavies += weights[trial, i] > light
        changes += weights[trial, i] != weights[trial, u64(i) + u64(1)]
    if changes == 0:
        for child in range(count):
            bits = draw(state, child)
            parents[0, child], parents[1, child] = below(bits, size), below(bits >> u64(32), size)
    elif changes == 1 and heavy > light:
        # As truncation leaves it: the distribution function is two straight pieces, and inverts at once.
        total = heavies * heavy + (size - heavies) * light
        heavy_step, light_step = 2.0**-32 * total / heavy, 2.0**-32 * total / light
        for child in range(count):
            bits = draw(state, child)
            parents[0, child], parents[1, child] = bits, bits >> u64(32)
        for row in range(2):
            for child in range(count):
                # Heavy members are counted up from the first, and light ones down from the last.
                chance = np.int32(parents[row, child] - 2**31) + (2**31 + 0.5)  # Vectors convert only int32.
                from_first, from_last = chance * heavy_step, size - (2.0**32 - chance) * light_step
                member = from_first if from_first > from_last else from_last
                parents[row, child] = np.int32(member if member < size - 1.0 else size - 1.0)
    else:
        for row in range(2):
            for child in range(count):
                bits = draw(state, 2 * child + row)
                column, chance = below(bits, size), np.int64(bits >> u64(32)) * 2.0**-32
                parents[row, child] = alias[trial, column, u64(chance >= stay[trial, column])]


@kernel
def _fill_tables(
    weights: Floats, sizes: Ints, queue: Array, heights: Floats, stay: Floats, alias: Array
) -> None:
    one = u64(1)
    for trial in range(len(weights)):
        size, total = sizes[trial], 0.0
        for i in range(size):
            total += weights[trial, i]
        # The short columns queue from the front, and the tall ones from the back.
        short, tall, scale = u64(0), u64(size), size / total
        for i in range(size):
            height = stay[trial, i] = heights[short] = heights[tall - one] = weights[trial, i] * scale
            alias[trial, i, 0] = alias[trial, i, 1] = queue[short] = queue[tall - one] = i
            short, tall = short + u64(height < 1), tall - u64(height >= 1)
        filled = u64(0)
        while filled < tall < u64(size):
            alias[trial, queue[filled], 1] = queue[tall]
            height = stay[trial, queue[tall]] = heights[tall] = heights[tall] - (1 - heights[filled])
            filled, tall = filled + one, tall + u64(height < 1)  # It is then the last of the short ones.
