"""Finds out, from about thirty exact values, whether each locus interacts only with those beside it."""

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.rounding import Rounding

_LOCI_TESTED = 3  # One alone may be spared by chance, or by terms that cancel.


class MissingValues(Exception):
    """Its argument has, as rows, the strings whose values are needed."""


class Locality:
    """A locus lies in windows of some width if what it adds is the same with all farther loci flipped."""

    def __init__(self, archive: Archive, widest: int, rounding: Rounding) -> None:
        """Test widths up to `widest` around the archive's best string."""
        self.archive = archive
        self.base = archive.best.copy()
        self.widest = widest
        self.rounding = rounding
        self.loci = archive.moves.rng.permutation(len(self.base))[:_LOCI_TESTED].tolist()

    def width(self) -> int | None:
        """Return the least width w such that loci w or more apart on the ring do not interact, or None.

        It tests three loci by bisection, and gives None if they disagree or need more than `widest`. It
        raises `MissingValues` where it needs values that the archive lacks. Call it again once it has.
        """
        first, *others = self.loci
        if self._reaches(first, self.widest):
            return None
        low = 0
        width = self.widest
        while width - low > 1:
            middle = (low + width) // 2
            if self._reaches(first, middle):
                low = middle
            else:
                width = middle
        agree = all(
            not self._reaches(locus, width) and (not low or self._reaches(locus, low)) for locus in others
        )
        return width if agree else None

    def _reaches(self, locus: int, distance: int) -> bool:
        """Return whether the locus interacts with loci that are at least `distance` away on the ring.

        It judges by flips of the string `base`. If the archive lacks their values, it raises `MissingValues`
        with the strings to evaluate.
        """
        n = len(self.base)
        offsets = (np.arange(n) - locus) % n
        own = offsets == 0
        far = np.minimum(offsets, n - offsets) >= distance
        # Equal couplings on the two sides can cancel, so one side is also flipped alone.
        return self._interact(own, far) or self._interact(own, far & (2 * offsets <= n))

    def _interact(self, own: Array, far: Array) -> bool:
        """Return whether flipping the loci `far` of the base string changes what flipping `own` adds.

        Both are bool masks of length n, with no locus in common. A change within rounding error does not
        count, and an infinite value does. It raises `MissingValues`, with the strings to evaluate, if the
        archive lacks any of the four values.
        """
        genomes = self.base ^ np.array([own & far, own, far, own | far])
        values = self.archive.values(genomes)
        if np.isnan(values).any():
            raise MissingValues(genomes[np.isnan(values)])
        return not self.rounding.may_cancel(values * [1, -1, -1, 1])
