"""The first hypothesis: fitness is a sum of random tables on the windows of a ring of loci.

The windows' width and the noise are those with the most evidence.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.gibbs.limits import MAX_WINDOW_TERMS
from maxent_eda.gibbs.regression.posterior import CONSTANT_VARIANCE, LEAST_NOISE, Posterior, Regression
from maxent_eda.gibbs.walsh.terms import Design

_NOISES = LEAST_NOISE * 4.0 ** np.arange(18)  # variances; finer steps hardly change the weights
_FIRST_LEVEL = 13  # At that, noise and terms explain about as much.
_GROWTH = 1.2  # of the evaluations between trials of other widths, which cost several fits
_TERMS_PER_VALUE = 2  # With more, wide windows fit any values, and hide a bend from the link.


@lru_cache(maxsize=16)
def window_terms(n: int, width: int) -> tuple[Ints, Floats]:
    """Return the Walsh terms inside any window of a ring of n loci, and their prior variances.

    A window is a run of `width` adjacent loci. The terms are a (terms, width) array of loci, padded with n,
    and the constant comes first. The other terms' variances sum to 1, in proportion to the number of windows
    that hold each. The arrays are cached, and must not be changed.
    """
    # Odd numbers give the subsets that start at a window's first locus.
    inside = (np.arange(1, 2**width, 2)[:, None] >> np.arange(width)) & 1 == 1
    spans = np.where(inside, np.arange(1, width + 1), 0).max(axis=1)
    loci = (np.arange(n)[:, None, None] + np.arange(width)) % n
    listed = np.sort(np.where(inside, loci, n).reshape(-1, width), axis=1)
    terms, copy_of = np.unique(listed, axis=0, return_inverse=True)  # A short ring lists some twice.
    windows = np.bincount(copy_of.ravel(), np.tile(width + 1 - spans, n))
    return np.vstack([np.full(width, n), terms]), np.append(CONSTANT_VARIANCE, windows / windows.sum())


class _Candidate(NamedTuple):
    evidence: float
    width: int
    level: int  # an index into _NOISES
    posterior: Posterior


class WindowHypothesis:
    def __init__(self, n: int) -> None:
        """Start with windows of one locus and much noise, on a ring of n loci."""
        self.n = n
        self.width = 1
        self.level = _FIRST_LEVEL
        self.searched_at = 0  # the evaluations when it last tried other widths
        self.work = 0.0

    def fit(self, genomes: Array, values: Floats, evaluations: int) -> Posterior:
        """Fit tables on windows of adjacent loci, and return the posterior with the most evidence found.

        `genomes` is (strings, n) bits, and `values` are their standardised fitness. It climbs from the width
        and noise of the last fit, and keeps the new ones for the next. It tries other widths only when
        `evaluations`, the total of the run, has grown enough.
        """

        def fit_width(width: int, last: _Candidate) -> _Candidate:
            return self._best_noise(genomes, values, width, last.level)

        best = self._best_noise(genomes, values, self.width, self.level)
        if evaluations >= _GROWTH * self.searched_at:
            self.searched_at = evaluations
            per_locus = int(min(_TERMS_PER_VALUE * len(values), MAX_WINDOW_TERMS)) // self.n
            widest = min(per_locus.bit_length(), self.n)
            wider = _climb(best, range(best.width + 1, widest + 1), fit_width)
            best = _climb(best, range(best.width - 1, 0, -1), fit_width) if wider is best else wider
        self.width = best.width
        self.level = best.level
        return best.posterior

    def _best_noise(self, genomes: Array, values: Floats, width: int, start: int) -> _Candidate:
        """Return the fit of windows of this width at the level of noise where the evidence stops rising.

        It climbs down, or else up, from `start`, an index into the rising noise variances `_NOISES`.
        """
        terms, variances = window_terms(self.n, width)
        regression = Regression(Design(terms, genomes), variances)

        def fit_level(level: int, _: _Candidate | None = None) -> _Candidate:
            posterior = Posterior(regression, _NOISES[level])
            self.work += posterior.work
            return _Candidate(posterior.log_evidence(values), width, level, posterior)

        best = fit_level(start)
        lower = _climb(best, range(start - 1, -1, -1), fit_level)
        return _climb(best, range(start + 1, len(_NOISES)), fit_level) if lower is best else lower


def _climb(best: _Candidate, settings: range, fit: Callable[[int, _Candidate], _Candidate]) -> _Candidate:
    """Try `settings` in order with fit(setting, best so far), and return the last before the evidence falls.

    If it falls at once, `best` itself is returned.
    """
    for setting in settings:
        other = fit(setting, best)
        if other.evidence < best.evidence:
            break
        best = other
    return best
