"""Selection that draws its winners, for models whose score counts strings."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import skip
from maxent_eda.operators.parents import alias_tables, draw_parents


def draw_winners(pool: Pool, count: int, stream: Words) -> Pool:
    """So many independent draws from one trial's pool. Each weight is the number of times drawn."""
    drawn = np.empty((2, (count + 1) // 2), np.uint32)
    _draw(pool.weights, pool.sizes, stream, *alias_tables(pool), drawn)
    copies = np.bincount(drawn.reshape(-1)[:count])
    winners = np.flatnonzero(copies)
    weights = copies[np.newaxis, winners].astype(np.float64)
    return Pool(pool.genomes.take(winners, axis=2), weights, np.array([len(winners)]))


@kernel
def _draw(weights: Floats, sizes: Ints, stream: Words, stay: Floats, alias: Array, drawn: Array) -> None:
    draw_parents(weights, 0, sizes[0], stream[0], stay, alias, drawn)
    stream[0] = skip(stream[0], drawn.size)
