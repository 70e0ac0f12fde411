"""How many of a model's maxima are still new strings, and how widely it must draw to keep them so."""

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.archive import Archive

_MEMORY = 30  # maxima; a few batches, so that one unlucky batch does not cost a model its share
_MOST_WIDENING = 3.0  # Wider draws have maxima that are little better than random strings.


class Novelty:
    def __init__(self, archive: Archive, least_spread: float) -> None:
        """Start with draws that deviate from the mean by `least_spread` times as much as the posterior."""
        self.archive = archive
        self.share = 1.0  # of the recent maxima that were new
        self.least_spread = least_spread
        self.spread = least_spread  # for the next draws

    def new_among(self, peaks: Array) -> Array:
        """Return the new rows of `peaks`, the maxima of one or more draws, as (strings, n) letters.

        It updates `share`. It widens `spread` if most were known, and otherwise narrows it again.
        """
        new = self.archive.are_new(peaks)
        weight = min(len(peaks) / _MEMORY, 0.5)
        self.share += weight * (new.mean() - self.share)
        spread = self.spread * np.exp(weight * (0.5 - new.mean()))
        self.spread = min(max(spread, self.least_spread), _MOST_WIDENING * self.least_spread)
        return np.asarray(peaks[new])
