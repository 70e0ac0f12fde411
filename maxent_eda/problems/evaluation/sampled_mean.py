"""The mean fitness of random strings, for problems that have no formula for it."""

import hashlib
from collections.abc import Callable

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space

_MOST_STRINGS, _FEWEST_STRINGS, _LOCI = 1024, 16, 2**18


def sampled_mean(space: Space, fitness: Callable[[Array], Floats]) -> float:
    """The strings are always the same, so the mean belongs to the problem and to no seed."""
    n = space.n
    count = min(max(_LOCI // n, _FEWEST_STRINGS), _MOST_STRINGS)
    if space.is_limited:
        limit = space.limit
        counts = limit.low + np.searchsorted(limit.cumulative, (np.arange(count) + 0.5) / count)
        keys = np.frombuffer(hashlib.shake_128().digest(8 * count * n), np.uint64).reshape(count, n)
        return float(
            np.mean(fitness((np.argsort(keys, kind="stable") < counts[:, np.newaxis]).astype(np.uint8)))
        )
    octets = np.frombuffer(hashlib.shake_128().digest(count * n // 8 + 1), np.uint8)
    return float(np.mean(fitness(np.unpackbits(octets, count=count * n).reshape(count, n))))
