"""Draws parents from a pool, independently and by weight."""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import below, draw


@subroutine
def draw_parents(
    weights: Floats, trial: int, size: int, state: Any, stay: Floats, links: Words, parents: Words
) -> None:
    """Fill `parents`, (2, children), with members' numbers. It uses at most `parents.size` of the stream."""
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
            parents[0, child] = _on_two_pieces(bits & u64(0xFFFFFFFF), heavy_step, light_step, size)
            parents[1, child] = _on_two_pieces(bits >> u64(32), heavy_step, light_step, size)
    else:
        _alias_table(weights, trial, size, stay, links)
        for i in range(2 * count):
            bits = draw(state, i)
            column, chance = below(bits, size), np.int64(bits >> u64(32)) * 2.0**-32
            parents[i & 1, i >> 1] = column ^ (column ^ links[0, column]) * u64(chance >= stay[column])


@subroutine
def _on_two_pieces(bits: Any, heavy_step: float, light_step: float, size: int) -> Any:
    """Heavy members are counted up from the first, and light ones down from the last."""
    chance = np.int64(bits) + 0.5
    from_first, from_last = chance * heavy_step, size - (2.0**32 - chance) * light_step
    return min(np.int64(from_first if from_first > from_last else from_last), size - 1)


@subroutine
def _alias_table(weights: Floats, trial: int, size: int, stay: Floats, links: Words) -> None:
    """Walker's method: column i yields i with probability `stay[i]`, and otherwise `links[0, i]`."""
    total = 0.0
    for i in range(size):
        total += weights[trial, i]
    # links[1] queues the short columns from its front and the tall ones from its back.
    short, tall, scale = u64(0), u64(size), size / total
    for i in range(size):
        stay[i] = weights[trial, i] * scale
        links[0, i] = links[1, short] = links[1, tall - u64(1)] = i
        short += u64(stay[i] < 1)
        tall -= u64(stay[i] >= 1)
    filled = u64(0)
    while filled < tall < u64(size):
        giver, taker = links[1, tall], links[1, filled]
        links[0, taker] = giver
        stay[giver] -= 1 - stay[taker]
        tall += u64(stay[giver] < 1)  # It is now the last of the short ones.
        filled += u64(1)
