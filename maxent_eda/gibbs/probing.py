"""Learns the fitness exactly, from strings that are chosen so that each error points to a term.

Loci join one at a time. With the polynomial exact on the earlier ones, it flips them all and the new one.
Any error is narrowed down by bisection to a smallest set, whose error is its coefficient. Heckendorn and
Wright's Efficient Linkage Discovery by Limited Probing is a predecessor.

Equal coefficients can cancel, so no test is final: every evaluated string is kept, and an error on any of
them is followed up once all loci have joined.
"""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.limits import MAX_PROBES
from maxent_eda.gibbs.polynomial import LARGEST_VALUE, loci_of
from maxent_eda.gibbs.probe import Knowledge, Probe, TooDeep

_ALL_INTERACT = 4  # If every subset of the first so many loci is a term, the function has no sparse model.
_SPARSITY = 8  # sets for each term, at the least, in a sparse function
_COST_DOUBT = 4  # times the root of a cost is about 1.5 standard errors of it, at 7 evaluations for a term
_LEAST_POWER = 2.0  # The cost grows with the number of pairs, or faster.
# A power that rests on so many evaluations can be off by so much.
_ENOUGH_TO_COMPARE, _POWER_DOUBT = 150, 0.8
_REPAIRS = 3.0  # times the cost of joining all loci: the most for the terms that this missed
_JOINED_PER_PROBE = 3  # Loci that join side by side learn nothing from each other, so they must be few.


class Prober:
    def __init__(self, base: Array, budget: int, rng: np.random.Generator, step: float = 0.0) -> None:
        """`budget` is the number of evaluations that are left. Values may be rounded to `step`."""
        self.base, self.n, self.budget = base.copy(), len(base), budget
        self.knowledge = Knowledge(self.n, step)
        self.polynomial = self.knowledge.polynomial
        self.to_join = rng.permutation(self.n).tolist()
        self.joined = 0  # the set on whose subsets it knows of no error
        self.probes = [Probe(self.knowledge, 0)]
        self.spent = 0
        self.spent_by_count: list[int] = []  # when so many loci had joined
        self.has_failed = self.is_too_deep = False

    @property
    def count(self) -> int:
        return self.joined.bit_count()

    @property
    def unprobed(self) -> list[int]:
        return loci_of((1 << self.n) - 1 ^ self.joined)[::-1]

    @property
    def is_complete(self) -> bool:
        """It has no error on any string."""
        return not (self.probes or self.to_join or self.has_failed)

    @property
    def is_sparse(self) -> bool:
        """Noise, or a function of a sum, would make a term of nearly every set."""
        return self.count > _ALL_INTERACT and bool(
            len(self.polynomial.terms.sets) < 2**self.count // _SPARSITY
        )

    def ask(self, count: int) -> Array:
        """It tries for at least so many strings. It gives none once it has failed, or is complete."""
        try:
            wanted = self._wanted(count)
        except TooDeep:
            wanted, self.has_failed, self.is_too_deep = [], True, True
        size = (self.n + 7) // 8
        octets = np.frombuffer(b"".join([flips.to_bytes(size, "little") for flips in wanted]), np.uint8)
        return np.asarray(np.unpackbits(octets.reshape(-1, size), 1, self.n, "little") ^ self.base)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Any strings."""
        rows = np.packbits(genomes ^ self.base, 1, "little")
        for octets, value in zip(rows, fitness.tolist(), strict=True):
            flips = int.from_bytes(octets.tobytes(), "little")
            self.has_failed |= not abs(value) < LARGEST_VALUE
            if not self.has_failed and flips not in self.polynomial:
                self.polynomial.note(flips, value)
                if self.is_complete and self.polynomial.errs_on(flips):
                    self.probes.append(Probe(self.knowledge, 0))

    def charge(self, evaluations: int, own: bool) -> None:
        """Give up once the rest would cost more than is left."""
        self.budget -= evaluations
        if self.is_complete:
            return
        self.spent += own * evaluations
        self.has_failed |= self.budget < self.n // 4  # The last evaluations go to what it has learned.
        if self.count == self.n:
            self.has_failed |= self.spent > (1 + _REPAIRS) * self.spent_by_count[-1]
        elif self.count >= _ALL_INTERACT:
            self.has_failed |= self._expected_cost() > min(self.spent + self.budget, MAX_PROBES)

    def _wanted(self, count: int) -> list[int]:
        wanted: list[int] = []
        place = 0
        while not self.has_failed:
            if place == len(self.probes):
                is_full = len(wanted) >= count or place > self.count // _JOINED_PER_PROBE
                if not self.to_join or (place and (is_full or self.count < _ALL_INTERACT)):
                    break
                self.probes.append(Probe(self.knowledge, 1 << self.to_join.pop()))
                wanted.append(self.probes[-1].newcomer | self.joined)
            if more := self.probes[place].wanted(self.joined):
                wanted, place = wanted + more, place + 1
            else:
                self._join(self.probes.pop(place).newcomer)
        return (
            []
            if self.has_failed
            else [flips for flips in dict.fromkeys(wanted) if flips not in self.polynomial]
        )

    def _join(self, newcomer: int) -> None:
        self.joined |= newcomer
        if len(self.spent_by_count) == self.count:
            self.spent_by_count.append(self.spent)
        self.knowledge.partners.loci = count = self.count
        self.has_failed = count == _ALL_INTERACT < self.n and len(self.polynomial.terms.sets) == 2**count
        if newcomer and count == self.n:
            self.probes.append(Probe(self.knowledge, 0))

    def _expected_cost(self) -> float:
        """A low estimate for joining all loci: two evaluations each, and a rest that grows as a power."""
        count, earlier = self.count + len(self.probes) / 2, 2 * self.count // 3
        rest, rest_then = self.spent - 2 * count, self.spent_by_count[earlier] - 2 * earlier
        power = _LEAST_POWER
        if _ENOUGH_TO_COMPARE <= rest_then < rest:
            power = max(power, math.log(rest / rest_then, count / earlier) - _POWER_DOUBT)
        return float(2 * self.n + (rest - _COST_DOUBT * abs(rest) ** 0.5) * (self.n / count) ** power)
