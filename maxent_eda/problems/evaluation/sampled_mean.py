"""The mean fitness of random strings is sampled where a problem has no formula for it."""

import hashlib
from collections.abc import Callable

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space

_MOST_STRINGS = 1024
_FEWEST_STRINGS = 16
_LOCI = 2**18


def sampled_mean(space: Space, fitness: Callable[[Array], Floats]) -> float:
    """Return the mean of `fitness` over up to 1,024 pseudo-random allowed strings of a binary space.

    `fitness` is called once, with 0/1 values of shape (rows, n), and returns a value for each row. The
    strings are always the same, so the mean belongs to the problem and to no seed.
    """
    n = space.n
    count = min(max(_LOCI // n, _FEWEST_STRINGS), _MOST_STRINGS)
    if space.is_limited:
        counts = space.limit.low + np.searchsorted(space.limit.cumulative, (np.arange(count) + 0.5) / count)
        keys = np.frombuffer(hashlib.shake_128().digest(8 * count * n), np.uint64).reshape(count, n)
        return float(
            np.mean(fitness((np.argsort(keys, kind="stable") < counts[:, np.newaxis]).astype(np.uint8)))
        )
    octets = np.frombuffer(hashlib.shake_128().digest(count * n // 8 + 1), np.uint8)
    return float(np.mean(fitness(np.unpackbits(octets, count=count * n).reshape(count, n))))
