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

_NOISES = LEAST_NOISE * 4.0 ** np.arange(18)  # the levels of noise that it tries
_EVIDENCE_TO_WIDEN = 1.0  # nats
_MANY_TERMS = 1000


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
    level: int  # an index into _NOISES; at 0 the fit is exact
    posterior: Posterior


class WindowHypothesis:
    def __init__(self, n: int) -> None:
        """Start with windows of one locus and much noise, on a ring of n loci."""
        self.n = n
        self.width = 1
        self.level = 13
        self.refuted = 0  # No windows up to this width reproduce the values exactly.
        self.searched_at = 0  # evaluations
        self.fitted_size = 0
        self.widen_from = 0  # the sample size at which wider windows may be tried again
        self.work = 0.0

    def fit(self, genomes: Array, values: Floats, evaluations: int) -> Posterior:
        """Fit tables on windows of adjacent loci, and return the posterior with the most evidence found.

        `genomes` is (strings, n) bits, and `values` are their standardised fitness. It climbs from the width
        and noise of the last fit, and keeps the new ones for the next. Trying other widths costs several
        fits, so that mostly waits until `evaluations`, the total of the run, has grown by a fifth.
        """
        best = self._best_noise(genomes, values, self.width, self.level)
        terms = len(best.posterior.variances)
        if self.level == 0 < best.level and terms > _MANY_TERMS and self.fitted_size > 0.6 * terms:
            # The exact fit was only due to having more terms than values. Wider windows would repeat that,
            # at eight times the cost.
            self.widen_from = 4 * len(values)
        self.fitted_size = len(values)
        # Without noise, far fewer values than terms are enough to tell that windows fit.
        width = self._widest(3 * len(values))
        if best.level > 0 and len(values) >= self.widen_from and width > best.width:
            best = self._try_exact(genomes, values, width, best)
        if evaluations >= 1.2 * self.searched_at or best.width != self.width:
            self.searched_at = evaluations
            best = self._best_width(genomes, values, best)
        self.width = best.width
        self.level = best.level
        return best.posterior

    def _try_exact(self, genomes: Array, values: Floats, width: int, best: _Candidate) -> _Candidate:
        """Return the noise-free fit of this width if it has more evidence than `best`, and else `best`.

        `width` is the number of adjacent loci in a window. `genomes` is (strings, n) bits, and `values` are
        their standardised fitness. A losing width that cannot reproduce the values is kept in `refuted`. For
        that width or any less, later calls return `best` without a fit.
        """
        if width <= self.refuted:
            return best
        exact = self._fit(self._regression(genomes, width), values, width, 0)
        if exact.evidence > best.evidence:
            return exact
        if _needs_noise(exact.posterior, values):
            self.refuted = width
        return best

    def _best_width(self, genomes: Array, values: Floats, best: _Candidate) -> _Candidate:
        """Return the fit that is reached by changing the width of `best` while the evidence rises.

        `genomes` is (strings, n) bits, and `values` are their standardised fitness. A noise-free fit is only
        narrowed. Any other is widened as far as the sample allows, or else narrowed, and has its noise fitted
        again at each width. The result is `best` itself if no step helps.
        """
        if best.level == 0:
            while (narrower := self._try_exact(genomes, values, best.width - 1, best)) is not best:
                best = narrower
            return best

        def fit_width(width: int, last: _Candidate) -> _Candidate:
            return self._best_noise(genomes, values, width, last.level)

        widest = self._widest(1.5 * len(values)) if len(values) >= self.widen_from else best.width
        wider = _climb(best, range(best.width + 1, widest + 1), fit_width, _EVIDENCE_TO_WIDEN)
        return _climb(best, range(best.width - 1, 0, -1), fit_width) if wider is best else wider

    def _best_noise(self, genomes: Array, values: Floats, width: int, start: int) -> _Candidate:
        """Return the fit of windows of this width at the level of noise where the evidence stops rising.

        It climbs down, or else up, from `start`, an index into the rising noise variances `_NOISES`. A start
        of 0 is kept if the values need no noise. `genomes` is (strings, n) bits, and `values` are their
        standardised fitness.
        """
        regression = self._regression(genomes, width)
        best = self._fit(regression, values, width, start)
        if start == 0 and not _needs_noise(best.posterior, values):
            return best

        def fit_level(level: int, _: _Candidate) -> _Candidate:
            return self._fit(regression, values, width, level)

        lower = _climb(best, range(start - 1, -1, -1), fit_level)
        return _climb(best, range(start + 1, len(_NOISES)), fit_level) if lower is best else lower

    def _widest(self, terms: float) -> int:
        """Return the greatest width that needs no more than so many terms."""
        per_locus = int(min(terms, MAX_WINDOW_TERMS)) // self.n
        return min(per_locus.bit_length(), self.n)

    def _regression(self, genomes: Array, width: int) -> Regression:
        terms, variances = window_terms(self.n, width)
        return Regression(Design(terms, genomes), variances)

    def _fit(self, regression: Regression, values: Floats, width: int, level: int) -> _Candidate:
        posterior = Posterior(regression, _NOISES[level])
        self.work += posterior.work
        return _Candidate(posterior.log_evidence(values), width, level, posterior)


def _climb(
    best: _Candidate, settings: range, fit: Callable[[int, _Candidate], _Candidate], margin: float = 0.0
) -> _Candidate:
    """Try `settings` in order with fit(setting, best so far), and return the last fit that was accepted.

    It stops at the first fit whose evidence is less than `margin` above the best so far. If that is the first
    one, `best` itself is returned.
    """
    for setting in settings:
        other = fit(setting, best)
        if other.evidence < best.evidence + margin:
            break
        best = other
    return best


def _needs_noise(posterior: Posterior, values: Floats) -> bool:
    """Return whether it fits standardised values only with weights far larger than the prior's."""
    return bool(posterior.misfit(values) > 5 * len(values))
