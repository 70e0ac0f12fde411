"""The first hypothesis: fitness is a sum of random tables on the windows of a ring of loci.

The windows' width and the noise are those with the most evidence.
"""

from functools import lru_cache

import numpy as np

from maxent_eda.algorithms.gibbs.limits import MAX_WINDOW_TERMS
from maxent_eda.algorithms.gibbs.posterior import CONSTANT_VARIANCE, LEAST_NOISE, Posterior, Regression
from maxent_eda.algorithms.gibbs.walsh import Design
from maxent_eda.core.arrays import Array, Floats, Ints

_NOISE_STEP = 4.0
_NOISES = LEAST_NOISE * _NOISE_STEP ** np.arange(18)
_EVIDENCE_TO_MOVE = 1.0  # nats


@lru_cache(maxsize=16)
def window_terms(n: int, width: int) -> tuple[Ints, Floats]:
    """The terms inside any window, and variances in proportion to the number of windows that hold them."""
    inside = (np.arange(1, 2**width, 2)[:, None] >> np.arange(width)) & 1 == 1  # all start at the first locus
    spans = (inside * np.arange(1, width + 1)).max(axis=1)
    loci = (np.arange(n)[:, None, None] + np.arange(width)) % n
    listed = np.sort(np.where(inside, loci, n).reshape(-1, width), axis=1)
    terms, copy_of = np.unique(listed, axis=0, return_inverse=True)  # a short ring lists some twice
    windows = np.bincount(copy_of.ravel(), np.tile(width + 1 - spans, n))
    return np.vstack([np.full(width, n), terms]), np.append(CONSTANT_VARIANCE, windows / windows.sum())


class Windows:
    def __init__(self, n: int) -> None:
        self.n = n
        self.width = 1
        self.level = 13  # an index into _NOISES
        self.searched_at = 0

    def fit(self, genomes: Array, values: Floats, evaluations: int) -> Posterior:
        """Trying other widths costs several fits, so it waits until there are a fifth more evaluations."""
        search = evaluations >= 1.2 * self.searched_at
        regression = self._regression(genomes, self.width)
        evidence, self.level, best = _best_noise(regression, values, self.level, search)
        if search:
            self.searched_at = evaluations
            for step in (1, -1):
                start = self.width
                while self._is_worth_trying(self.width + step, len(values)):
                    regression = self._regression(genomes, self.width + step)
                    level = max(0, min(self.level - step, len(_NOISES) - 1))
                    other, level, posterior = _best_noise(regression, values, level, True, evidence)
                    if other < evidence + _EVIDENCE_TO_MOVE:
                        break
                    evidence, self.level, best = other, level, posterior
                    self.width += step
                if self.width != start:
                    break
        return best

    def _is_worth_trying(self, width: int, size: int) -> bool:
        return 1 <= width <= self.n and self.n * 2 ** (width - 1) <= min(MAX_WINDOW_TERMS, 3 * size)

    def _regression(self, genomes: Array, width: int) -> Regression:
        terms, variances = window_terms(self.n, width)
        return Regression(Design(terms, genomes), variances)


def _best_noise(
    regression: Regression, values: Floats, start: int, search: bool, rival: float = -np.inf
) -> tuple[float, int, Posterior]:
    """Climb the evidence from noise level `start`, in growing strides, unless `rival` is out of reach."""

    def at(level: int) -> tuple[float, int, Posterior]:
        posterior = Posterior(regression, _NOISES[level])
        return posterior.log_evidence(values), level, posterior

    best = at(start)
    for step in (-1, 1) if search else (-1,):
        while (level := min(max(best[1] + step, 0), len(_NOISES) - 1)) != best[1]:
            other = at(level)
            if other[0] <= best[0]:
                break
            best = other
        if best[1] != start:
            break
    return best
