"""Finds out, from about thirty exact values, whether each locus interacts only with those beside it."""

import numpy as np

from maxent_eda.compute.arrays import Array
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.polynomial import rounding

_LOCI_TESTED = 3  # one alone may be spared by chance, or by terms that cancel


class _Unknown(Exception):
    """It carries the strings whose values are needed."""


class Locality:
    """A locus lies in windows of some width if what it adds is the same with all farther loci flipped."""

    def __init__(self, base: Array, widest: int, seen: Seen, step: float = 0.0) -> None:
        """Values may be rounded to `step`."""
        self.base, self.widest, self.seen, self.step = base.copy(), widest, seen, step
        self.loci = seen.moves.rng.permutation(len(base))[:_LOCI_TESTED].tolist()
        self.width: int | None = None

    def ask(self) -> Array:
        """The strings that it needs next; none once it has decided."""
        try:
            self.width = self._width()
        except _Unknown as unknown:
            return np.asarray(unknown.args[0])
        return np.empty((0, len(self.base)), np.uint8)

    def _width(self) -> int | None:
        first, *others = self.loci
        if self._reaches(first, self.widest):
            return None
        low, width = 0, self.widest
        while width - low > 1:
            middle = (low + width) // 2
            low, width = (middle, width) if self._reaches(first, middle) else (low, middle)
        agree = all(
            not self._reaches(locus, width) and (not low or self._reaches(locus, low)) for locus in others
        )
        return width if agree else None

    def _reaches(self, locus: int, width: int) -> bool:
        n = len(self.base)
        offsets = (np.arange(n) - locus) % n
        own, far = offsets == 0, np.minimum(offsets, n - offsets) >= width
        # Equal couplings on the two sides can cancel, so one side is also flipped alone.
        return self._interact(own, far) or self._interact(own, far & (2 * offsets <= n))

    def _interact(self, own: Array, far: Array) -> bool:
        genomes = self.base ^ np.array([own & far, own, far, own | far])
        values = self.seen.values(genomes)
        if np.isnan(values).any():
            raise _Unknown(genomes[np.isnan(values)])
        base, alone, others, both = (values / 4).tolist()
        tolerance = rounding(float(np.abs(values).max()), 0) + self.step
        return not abs(both - others - alone + base) <= tolerance < np.inf
