"""Learns the fitness exactly, from strings that are chosen so that each error points to a term.

Loci join one at a time. With the polynomial exact on the earlier ones, it flips them all and the new one.
Any error is narrowed down by bisection to a smallest set, whose error is its coefficient. Heckendorn and
Wright's Efficient Linkage Discovery by Limited Probing is a predecessor. For a batch, several loci are
probed side by side.

Equal coefficients can cancel, so no test is final: every evaluated string is kept, and an error on any of
them is followed up once all loci have joined.
"""

import math

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.bits import unpack
from maxent_eda.gibbs.limits import MAX_PROBES
from maxent_eda.gibbs.probing.polynomial import sets_of, words_of
from maxent_eda.gibbs.probing.probe import Knowledge, Probe, TooDeep
from maxent_eda.gibbs.rounding import LARGEST_VALUE, Rounding
from maxent_eda.gibbs.walsh.model import SPARSITY, Model

_ALL_INTERACT = 4  # If every subset of the first so many loci is a term, the function has no sparse model.
_COST_DOUBT = 3  # This times the root of a cost is about one standard error, at 7 evaluations for a term.
_LEAST_POWER = 2.0  # The cost grows with the number of pairs, or faster.
# A power that rests on so many evaluations can be off by so much.
_ENOUGH_TO_COMPARE = 150
_POWER_DOUBT = 0.8
_REPAIRS = 3.0  # Terms that were missed while the loci joined may cost so many times as much as that did.
_JOINED_PER_PROBE = 3  # Loci that join side by side learn nothing from each other, so they must be few.
# Batches that grow like this need a quarter of the asks of single strings, and about 5% more evaluations.
_JOINED_PER_STRING = 4
_AMPLE = 2.0  # It pays that price only if the budget is so many times the expected cost.


class Prober:
    def __init__(self, base: Array, budget: int, rng: np.random.Generator, rounding: Rounding) -> None:
        """Probe by flips from the string `base`, with `budget` evaluations left."""
        self.base = base.copy()
        self.n = len(base)
        self.spare = budget - self.n // 4  # The last evaluations go to what it has learned.
        self.knowledge = Knowledge(self.n, rounding)
        self.polynomial = self.knowledge.polynomial
        self.to_join = rng.permutation(self.n).tolist()
        self.started = 0  # the loci that have or had a probe
        self.joined = 0  # the set on whose subsets it knows of no error
        self.probes = [Probe(self.knowledge, 0, 0)]
        self.spent = 0
        self.spent_by_count: list[int] = []  # when so many loci had joined
        self.has_failed = False
        self.is_too_deep = False

    @property
    def joined_count(self) -> int:
        return self.joined.bit_count()

    @property
    def unprobed(self) -> list[int]:
        """The loci whose terms have not been found yet."""
        return [locus for locus in range(self.n) if not self.joined >> locus & 1]

    @property
    def is_complete(self) -> bool:
        """Whether all loci have joined, and the polynomial has no error on any evaluated string."""
        return not (self.probes or self.to_join or self.has_failed)

    @property
    def is_sparse(self) -> bool:
        """Whether few of the possible terms were found. Noise or warping would make nearly all appear."""
        count = self.joined_count
        return count > _ALL_INTERACT and bool(len(self.polynomial.terms) < 2**count // SPARSITY)

    @property
    def batch(self) -> int:
        """The number of strings that it prefers to ask for at once."""
        if self.joined_count < _ALL_INTERACT or _AMPLE * self._expected_cost() > self.spent + self.spare:
            return 1
        return 1 + self.joined_count // _JOINED_PER_STRING

    def ask(self, count: int) -> Array:
        """Return the strings whose values it needs next, as (strings, n) bits, aiming at `count` of them.

        There may be more or fewer, and there are none once it has finished or failed. A term of too many loci
        sets `has_failed` and `is_too_deep`.
        """
        try:
            wanted = self._wanted(count)[: max(1, self.spare)]
        except TooDeep:
            wanted = []
            self.has_failed = True
            self.is_too_deep = True
        return np.asarray(unpack(words_of(wanted, self.n).T, self.n) ^ self.base)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Record the values of any strings, (strings, n) bits, whether or not it asked for them.

        `fitness` has a value for each row, and a string that it knows already keeps its first. If probing had
        finished, a value that the polynomial mispredicts starts it again. A huge or infinite value sets
        `has_failed`, and nothing more is recorded after that.
        """
        self.has_failed |= not np.abs(fitness).max() < LARGEST_VALUE
        if self.has_failed:
            return
        sets = sets_of(genomes ^ self.base)
        self.polynomial.note(dict(zip(sets, fitness.tolist(), strict=True)))
        if self.is_complete and any(map(self.polynomial.errs_on, sets)):
            self.probes.append(Probe(self.knowledge, 0, self.joined))

    def build_on(self, genomes: Array, fitness: Floats) -> None:
        """Record the values from before probing, as `tell` does, and order the loci to make use of them.

        A string helps only once all its flipped loci have joined, so the loci that are most often flipped
        join first.
        """
        self.tell(genomes, fitness)
        counts = (genomes != self.base).sum(axis=0).tolist()
        self.to_join.sort(key=counts.__getitem__)

    def charge(self, evaluations: int, is_own: bool) -> None:
        """Take `evaluations` more from the budget, and set `has_failed` if probing can no longer be afforded.

        That is so if little budget is left, if the expected cost exceeds it or `MAX_PROBES`, or if the search
        for missed terms has cost too much. Finished probing never fails here. `is_own` says that the
        evaluations were spent on the prober's own strings, and so count as its cost.
        """
        self.spare -= evaluations
        if self.is_complete:
            return
        self.spent += evaluations if is_own else 0
        self.has_failed |= self.spare < 0
        if self.joined_count == self.n:
            self.has_failed |= self.spent > (1 + _REPAIRS) * self.spent_by_count[-1]
        elif self.joined_count >= _ALL_INTERACT:
            self.has_failed |= self._expected_cost() > min(self.spent + self.spare, MAX_PROBES)

    def model(self, evaluations: int) -> Model:
        """Return the polynomial so far as a model of Walsh terms, dated at so many evaluations."""
        terms, weights = self.polynomial.walsh(self.base)
        return Model.noise_free("sparse", terms, weights, np.zeros((len(terms), 1)), self.n, evaluations)

    def _wanted(self, count: int) -> list[int]:
        """Advance the probes, and return the unevaluated sets of flips, as bit masks, that they need next.

        A probe finds the terms of one more locus. It starts further probes to reach `count` sets, but may
        return more or fewer. The list is empty once probing has finished or failed. It can raise `TooDeep`.
        """
        wanted: list[int] = []
        place = 0
        while not self.has_failed:
            if place == len(self.probes):
                is_full = len(wanted) >= count or place > self.joined_count // _JOINED_PER_PROBE
                if not self.to_join or (place and (is_full or self.joined_count < _ALL_INTERACT)):
                    return self.polynomial.unevaluated(wanted)
                self.probes.append(Probe(self.knowledge, 1 << self.to_join.pop(), self.started))
                self.started |= self.probes[-1].newcomer
            wanted += self.probes[place].wanted(self.joined)
            if self.probes[place].is_finished:
                self._join(self.probes.pop(place).newcomer)
            else:
                place += 1
        return []

    def _join(self, newcomer: int) -> None:
        """Add the locus whose terms have just been found to `joined`, the loci on which the model is exact.

        `newcomer` is a bit mask of that locus, or 0 for none. It sets `has_failed` if every subset of the
        first four loci is a term. After the last locus, it starts one more probe, to look for missed terms.
        """
        self.joined |= newcomer
        count = self.joined_count
        self.knowledge.partners.probed_loci = count
        if len(self.spent_by_count) == count:
            self.spent_by_count.append(self.spent)
        self.has_failed = count == _ALL_INTERACT < self.n and len(self.polynomial.terms) == 2**count
        if newcomer and count == self.n:
            self.probes.append(Probe(self.knowledge, 0, self.joined))

    def _expected_cost(self) -> float:
        """Return a low estimate of all the evaluations, past and future, that probing every locus takes.

        It extrapolates from the loci so far, of which there must be some. Each locus costs two evaluations,
        and the remaining cost grows as the square of the number of loci, or faster if it has clearly done so.
        """
        count = self.joined_count + len(self.probes) / 2
        rest = self.spent - 2 * count
        earlier = 2 * self.joined_count // 3
        earlier_rest = self.spent_by_count[earlier] - 2 * earlier
        power = _LEAST_POWER
        if _ENOUGH_TO_COMPARE <= earlier_rest < rest:
            power = max(power, math.log(rest / earlier_rest, count / earlier) - _POWER_DOUBT)
        return float(2 * self.n + (rest - _COST_DOUBT * abs(rest) ** 0.5) * (self.n / count) ** power)
