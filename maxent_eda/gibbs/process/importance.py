"""How much each locus matters to a Gaussian process."""

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.process.posterior import Process

_MOST_BASES = 2048  # strings that are changed at each locus; the shares are then right to about 0.01
_LEAST_BASES = 16
_MOST_WORK = 1e9  # comparisons of letters, about a third of a second


def total_effects(process: Process, moves: Moves) -> Floats:
    """Return the variance of the posterior mean that involves each locus, alone or with others.

    It is Jansen's estimate of Sobol's total effects, over uniform strings.
    """
    sizes = moves.space.sizes
    count = int(np.clip(_MOST_WORK / (len(sizes) ** 2 * len(process.values)), _LEAST_BASES, _MOST_BASES))
    bases = moves.uniform(count)
    means = process.mean(bases)
    effects = np.zeros(len(sizes))
    for locus in np.flatnonzero(sizes > 1):
        size = sizes[locus]
        changed = bases.copy()
        changed[:, locus] = (bases[:, locus] + moves.rng.integers(1, size, count)) % size
        effects[locus] = np.mean((process.mean(changed) - means) ** 2) * (1 - 1 / size) / 2
    return effects
