"""Selection that draws its winners, for models whose score counts strings."""

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.streams import skip
from maxent_eda.operators.parents import draw_parents


def draw_winners(pool: Pool, count: int, stream: Words) -> Pool:
    """So many independent draws from one trial's pool. Each weight is the number of times drawn."""
    size, drawn = pool.sizes[0], np.empty((2, (count + 1) // 2), np.uint64)
    _draw(pool.weights, pool.sizes, stream, np.empty(size), np.empty((2, size), np.uint64), drawn)
    copies = np.bincount(drawn.reshape(-1)[:count].view(np.int64))
    winners = np.flatnonzero(copies)
    weights = copies[np.newaxis, winners].astype(np.float64)
    return Pool(pool.genomes.take(winners, axis=2), weights, np.array([len(winners)]))


@kernel
def _draw(weights: Floats, sizes: Ints, stream: Words, stay: Floats, links: Words, drawn: Words) -> None:
    draw_parents(weights, 0, sizes[0], stream[0], stay, links, drawn)
    stream[0] = skip(stream[0], drawn.size)
