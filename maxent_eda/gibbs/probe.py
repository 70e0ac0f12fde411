"""One line of inquiry of the prober: it finds the terms that explain the errors within some set of loci."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

import numpy as np

from maxent_eda.compute.arrays import Ints
from maxent_eda.gibbs.limits import MAX_PROBED_ORDER
from maxent_eda.gibbs.partners import Partners
from maxent_eda.gibbs.polynomial import Polynomial, loci_of, subsets_of

_WORTH_TRYING = 0.35  # A set that is a term with this chance costs less to evaluate than to bisect for.
_TRIED = 0.02  # of the weight of a candidate that made no term by itself; it may still make one with others

# Whether some subset with one locus fewer is no term, and the number of loci.
Kind = tuple[bool, int]


class TooDeep(Exception):
    """A term has more loci than probing can afford."""


class Knowledge:
    """What all probes share."""

    def __init__(self, n: int, step: float) -> None:
        self.polynomial, self.partners = Polynomial(n, step), Partners(n)
        self.extensions: dict[int, list[int]] = defaultdict(list)  # the loci that make each set a term
        self.tries: Counter[Kind] = Counter()  # of guesses
        self.hits: Counter[Kind] = Counter()


@dataclass
class _Bisection:
    """sets[high] has an error, and sets[low] none. Each set has one candidate more than the last."""

    part: int  # the loci that are known to be in the term
    candidates: list[int]  # the likeliest first
    classes: Ints  # of each; see `Partners`
    expected: list[float]  # the number of partners among the candidates of each set
    sets: list[int]
    low: int
    high: int


class Probe:
    def __init__(self, knowledge: Knowledge, newcomer: int) -> None:
        """`newcomer` is a set of one locus, which the unknown terms are likely to have, or is empty."""
        self.knowledge, self.polynomial, self.newcomer = knowledge, knowledge.polynomial, newcomer
        self.suspects = [newcomer]  # sets to evaluate, and to make terms of if they err
        self.guesses: set[int] = set()  # unions of two terms that differ in one locus each
        self.guessed: tuple[Kind, list[int]] | None = None
        self.bisection: _Bisection | None = None
        self.narrowed: tuple[int, int] | None = None  # part of a term, and a set around it with an error

    def wanted(self, others: int) -> list[int]:
        """The sets whose values it needs next. None once no set within the newcomer and `others` errs."""
        within, polynomial = self.newcomer | others, self.polynomial
        while True:
            if self.suspects and (unknown := self._settle()):
                return unknown
            if self.bisection:
                if unknown := self._bisect(self.bisection):
                    return unknown
            elif self.narrowed and polynomial.errs_on(self.narrowed[1]):
                self._narrow(*self.narrowed)
            elif self._guess():
                continue
            elif within not in polynomial:
                return [within]
            elif (flips := polynomial.smallest_with_error(within)) is not None:
                self._narrow(self.newcomer & flips, flips)
            else:
                return []

    def _settle(self) -> list[int]:
        """A set's error is its own only if none of the sets with one locus fewer has any."""
        polynomial, suspects = self.polynomial, self.suspects
        while suspects:
            if (flips := suspects[-1]) not in polynomial:
                return [flips for flips in reversed(suspects) if flips not in polynomial]
            if not polynomial.errs_on(flips):
                suspects.pop()
                continue
            if flips.bit_count() > MAX_PROBED_ORDER:
                raise TooDeep
            smaller = subsets_of(flips)
            if doubtful := [part for part in smaller if part not in polynomial or polynomial.errs_on(part)]:
                suspects += doubtful
            else:
                self._add_term(suspects.pop(), smaller)
        return []

    def _add_term(self, term: int, smaller: list[int]) -> None:
        is_new, self.narrowed = term not in self.polynomial.terms.rows, None
        self.polynomial.correct(term)
        if is_new and len(smaller) > 1:
            self.knowledge.partners.add(term)
            for part in smaller:
                others = self.knowledge.extensions[part]
                self.guesses.update([term | other for other in others])
                others.append(term ^ part)

    def _guess(self) -> bool:
        """Suspect the guesses of one kind, if that kind has often been right: a few at first, then more."""
        hits, tries, terms = self.knowledge.hits, self.knowledge.tries, self.polynomial.terms.rows
        if self.guessed:
            (kind, guessed), self.guessed = self.guessed, None
            hits[kind] += sum(flips in terms for flips in guessed)
            tries[kind] += len(guessed)
        kinds: dict[Kind, list[int]] = defaultdict(list)
        for flips in sorted(self.guesses.difference(terms)):
            kinds[not all(map(terms.__contains__, subsets_of(flips))), flips.bit_count()].append(flips)
        hopeful = [kind for kind in sorted(kinds) if hits[kind] + 1 > _WORTH_TRYING * (tries[kind] + 1)]
        self.guesses = {flips for kind in hopeful for flips in kinds[kind]}
        if hopeful:
            self.suspects = kinds[hopeful[0]][: 2 + hits[hopeful[0]]]
            self.guessed = hopeful[0], self.suspects.copy()
            self.guesses.difference_update(self.suspects)
        return bool(hopeful)

    def _narrow(self, part: int, flips: int) -> None:
        """Begin to look for one more locus of a term that has `part`, within a set that errs."""
        polynomial, partners, self.narrowed = self.polynomial, self.knowledge.partners, None
        if (cleared := polynomial.largest_without_error(part, flips)) is None:
            self.suspects = [part]
            return
        loci = loci_of(flips ^ cleared)
        classes = partners.classes(part, np.array(loci))
        weights = partners.weights(classes)
        weights[[part | 1 << locus in polynomial for locus in loci]] *= _TRIED
        ranked = np.argsort(-weights, kind="stable")
        sums, loci = weights[ranked].cumsum(), [loci[place] for place in ranked.tolist()]
        expected = [0.0, *(sums * (partners.density * len(loci) / sums[-1])).tolist()]
        sets = list(accumulate([1 << locus for locus in loci], or_, initial=cleared))
        self.bisection = _Bisection(part, loci, classes[:, ranked], expected, sets, 0, len(loci))

    def _bisect(self, search: _Bisection) -> list[int]:
        """Each cut halves the chance of where the first partner is."""
        polynomial, sets, expected = self.polynomial, search.sets, search.expected
        while search.high - search.low > 1:
            low, high = search.low, search.high
            some = -math.expm1(expected[low] - expected[high])
            if -math.expm1(expected[low] - expected[low + 1]) > _WORTH_TRYING * some:
                # The likeliest candidate is tried alone, since on a hit that value is the term's own.
                if (alone := search.part | 1 << search.candidates[low]) not in polynomial:
                    return [alone]
                if polynomial.errs_on(alone):
                    break
            cut = bisect_left(expected, expected[low] - math.log1p(-some / 2), low + 1, high - 1)
            if sets[cut] not in polynomial:
                return [sets[cut]]
            search.low, search.high = (low, cut) if polynomial.errs_on(sets[cut]) else (cut, high)
        self.knowledge.partners.learn(search.classes, search.low)
        part = search.part | 1 << search.candidates[search.low]
        self.bisection, self.suspects, self.narrowed = None, [part], (part, sets[search.high])
        return []
