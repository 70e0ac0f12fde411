"""The first hypothesis: fitness is a sum of random tables on the windows of a ring of loci.

The windows' width and the noise are those with the most evidence.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.gibbs.limits import MAX_WINDOW_TERMS
from maxent_eda.gibbs.posterior import CONSTANT_VARIANCE, LEAST_NOISE, Posterior, Regression
from maxent_eda.gibbs.walsh import Design

_NOISE_STEP = 4.0
_NOISES = LEAST_NOISE * _NOISE_STEP ** np.arange(18)
_EVIDENCE_TO_WIDEN = 1.0  # nats
_MANY_TERMS = 1000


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


class _Candidate(NamedTuple):
    evidence: float
    width: int
    level: int  # an index into _NOISES
    posterior: Posterior


class WindowHypothesis:
    def __init__(self, n: int) -> None:
        self.n = n
        self.width, self.level = 1, 13
        self.refuted = 0  # no windows up to this width reproduce the values exactly
        self.searched_at = 0
        self.fitted_size = 0
        self.widen_from = 0  # the sample size at which wider windows may be tried again
        self.work = 0.0

    def fit(self, genomes: Array, values: Floats, evaluations: int) -> Posterior:
        """Trying other widths costs several fits, so it waits until there are a fifth more evaluations."""
        best = self._best_noise(genomes, values, self.width, self.level)
        terms = len(best.posterior.variances)
        if self.level == 0 < best.level and terms > _MANY_TERMS and self.fitted_size > 0.6 * terms:
            # The exact fit was only due to having more terms than values. Wider windows would repeat that,
            # at eight times the cost.
            self.widen_from = 4 * len(values)
        self.fitted_size = len(values)
        if best.level > 0 and len(values) >= self.widen_from:
            # Without noise, far fewer values than terms are enough to tell that windows fit.
            width = self._widest(3 * len(values))
            best = self._try_exact(genomes, values, width, best) if width > best.width else best
        if evaluations >= 1.2 * self.searched_at or best.width != self.width:
            self.searched_at = evaluations
            best = self._best_width(genomes, values, best)
        self.width, self.level = best.width, best.level
        return best.posterior

    def _try_exact(self, genomes: Array, values: Floats, width: int, best: _Candidate) -> _Candidate:
        if width <= self.refuted:
            return best
        wide = self._fit(self._regression(genomes, width), values, width, 0)
        if wide.evidence > best.evidence:
            return wide
        if _needs_noise(wide.posterior, values):
            self.refuted = width
        return best

    def _best_width(self, genomes: Array, values: Floats, best: _Candidate) -> _Candidate:
        start = best.width
        if best.level == 0:
            while (narrower := self._try_exact(genomes, values, best.width - 1, best)) is not best:
                best = narrower
            return best
        widest = self._widest(1.5 * len(values)) if len(values) >= self.widen_from else start
        for widths in (range(start + 1, widest + 1), range(start - 1, 0, -1)):
            for width in widths:
                other = self._best_noise(genomes, values, width, best.level)
                if other.evidence < best.evidence + (_EVIDENCE_TO_WIDEN if width > start else 0):
                    break
                best = other
            if best.width != start:
                break
        return best

    def _best_noise(self, genomes: Array, values: Floats, width: int, start: int) -> _Candidate:
        regression = self._regression(genomes, width)
        best = self._fit(regression, values, width, start)
        if start == 0 and not _needs_noise(best.posterior, values):
            return best
        for levels in (range(start - 1, -1, -1), range(start + 1, len(_NOISES))):
            for level in levels:
                other = self._fit(regression, values, width, level)
                if other.evidence < best.evidence:
                    break
                best = other
            if best.level != start:
                break
        return best

    def _widest(self, terms: float) -> int:
        """The greatest width that needs no more than so many terms."""
        per_locus = int(min(terms, MAX_WINDOW_TERMS)) // self.n
        return min(per_locus.bit_length(), self.n)

    def _regression(self, genomes: Array, width: int) -> Regression:
        terms, variances = window_terms(self.n, width)
        return Regression(Design(terms, genomes), variances)

    def _fit(self, regression: Regression, values: Floats, width: int, level: int) -> _Candidate:
        posterior = Posterior(regression, _NOISES[level])
        self.work += posterior.work
        return _Candidate(posterior.log_evidence(values), width, level, posterior)


def _needs_noise(posterior: Posterior, values: Floats) -> bool:
    """Whether it fits standardised values only with weights far larger than the prior's."""
    return bool(posterior.misfit(values) > 5 * len(values))
