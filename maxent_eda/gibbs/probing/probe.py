"""One task of the prober: to find the terms that explain the errors within some set of loci.

A set of loci is an int, with bit i for locus i.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

import numpy as np

from maxent_eda.compute.arrays import Ints
from maxent_eda.gibbs.limits import MAX_PROBED_ORDER
from maxent_eda.gibbs.probing.partners import Partners
from maxent_eda.gibbs.probing.polynomial import Polynomial, loci_of, subsets_of
from maxent_eda.gibbs.rounding import Rounding

_WORTH_TRYING = 0.35  # A set that is a term with this chance costs less to evaluate than to bisect for.
_TRIED = 0.02  # This scales the weight of a candidate that made no term alone. It may make one with others.

# The kind of a guess is whether some subset with one locus fewer is no term, and its number of loci.
Kind = tuple[bool, int]


class TooDeep(Exception):
    """A term has more loci than probing can afford."""


class Knowledge:
    """It holds what all probes share."""

    def __init__(self, n: int, rounding: Rounding) -> None:
        self.polynomial = Polynomial(n, rounding)
        self.partners = Partners(n)
        self.extensions: dict[int, list[int]] = defaultdict(list)  # the loci that make each set a term
        self.tries: Counter[Kind] = Counter()  # guesses that were evaluated
        self.hits: Counter[Kind] = Counter()  # guesses that were terms


@dataclass
class _Bisection:
    """sets[high] has an error, and sets[low] none. Each set has one candidate more than the last."""

    part: int  # the loci that are known to be in the term
    candidates: list[int]  # the likeliest first
    classes: Ints  # of each candidate; see `Partners`
    expected: list[float]  # the number of partners among the candidates of each set
    sets: list[int]
    low: int
    high: int


class Probe:
    def __init__(self, knowledge: Knowledge, newcomer: int) -> None:
        """Start a probe. `newcomer` is a bit mask of the locus that new terms are likely to have, or 0."""
        self.knowledge = knowledge
        self.polynomial = knowledge.polynomial
        self.newcomer = newcomer
        self.suspects = [newcomer]  # sets to evaluate, and to make terms of if they err
        self.guesses: set[int] = set()  # unions of two terms that differ in one locus each
        self.guessed: tuple[Kind, list[int]] | None = None  # the latest guesses that became suspects
        self.bisection: _Bisection | None = None
        self.narrowed: tuple[int, int] | None = None  # part of a term, and a set around it with an error

    def wanted(self, others: int) -> list[int]:
        """Add the terms that the known values reveal to the polynomial, and return the sets to evaluate next.

        A set is a bit mask of the loci to flip in the base string. The probe works on its own locus,
        `self.newcomer`, and on the bit mask `others` of the loci that were probed before. The list is empty
        once their union has been evaluated, and the polynomial predicts all its evaluated subsets. Raise
        `TooDeep` if a term has too many loci.
        """
        within = self.newcomer | others
        while True:
            if self.suspects and (unknown := self._settle_suspects()):
                return unknown
            if self.bisection:
                if unknown := self._bisect(self.bisection):
                    return unknown
            elif self.narrowed and self.polynomial.errs_on(self.narrowed[1]):
                self._start_bisection(*self.narrowed)
            elif self._suspect_guesses():
                continue
            elif within not in self.polynomial:
                return [within]
            elif (flips := self.polynomial.smallest_with_error(within)) is not None:
                self._start_bisection(self.newcomer & flips, flips)
            else:
                return []

    def _settle_suspects(self) -> list[int]:
        """Work through `suspects`, the sets of flipped loci that may be terms, until one lacks its value.

        A set that the polynomial predicts is dropped. A mispredicted set becomes a term if all its subsets
        with one locus fewer are predicted, and otherwise those are examined first. Return the unevaluated
        suspects as bit masks, or [] if none is left. Raise `TooDeep` if a mispredicted set has too many loci.
        """
        polynomial = self.polynomial
        suspects = self.suspects
        while suspects:
            flips = suspects[-1]
            if flips not in polynomial:
                return [suspect for suspect in reversed(suspects) if suspect not in polynomial]
            if not polynomial.errs_on(flips):
                suspects.pop()
                continue
            if flips.bit_count() > MAX_PROBED_ORDER:
                raise TooDeep
            # A set's error is its own only if none of the sets with one locus fewer has any.
            smaller = subsets_of(flips)
            if doubtful := [part for part in smaller if part not in polynomial or polynomial.errs_on(part)]:
                suspects += doubtful
            else:
                self._add_term(suspects.pop(), smaller)
        return []

    def _add_term(self, term: int, smaller: list[int]) -> None:
        """Change the coefficient of `term` so that the polynomial is exact with those loci flipped.

        `term` is a bit mask of loci whose string has been evaluated, and `smaller` is `subsets_of(term)`. The
        search for a term in `narrowed` ends. If the term is new and has several loci, its pairs are recorded
        as interacting. Its union with each known term that differs from it in one locus is then added to
        `guesses`, to be tried as a term later.
        """
        is_new = term not in self.polynomial.terms.rows
        self.narrowed = None
        self.polynomial.correct(term)
        if is_new and len(smaller) > 1:
            self.knowledge.partners.add(term)
            for part in smaller:
                others = self.knowledge.extensions[part]
                self.guesses.update([term | other for other in others])
                others.append(term ^ part)

    def _suspect_guesses(self) -> bool:
        """Move a few sets of loci from `guesses` to `suspects`, to test as terms. Return whether any moved.

        A guess is the union of two known terms that differ in one locus. Guesses are grouped by their size,
        and by whether all their subsets with one locus fewer are terms. It first counts how many of those
        moved last time proved to be terms, and discards the groups that seldom do. It then takes from the
        first group left: two sets, and one more for each of that group's successes.
        """
        hits = self.knowledge.hits
        tries = self.knowledge.tries
        terms = self.polynomial.terms.rows
        if self.guessed:
            kind, guessed = self.guessed
            self.guessed = None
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

    def _start_bisection(self, part: int, flips: int) -> None:
        """Set `bisection` to look for one more locus of an unknown term that has the loci `part`.

        The term lies within `flips`, a set of flipped loci whose value the polynomial mispredicts. Both are
        bit masks. If no evaluated set between them is predicted rightly, there is no bisection, and `part`
        itself is queued in `suspects` to be tested as a term.
        """
        partners = self.knowledge.partners
        self.narrowed = None
        cleared = self.polynomial.largest_without_error(part, flips)
        if cleared is None:
            self.suspects = [part]
            return
        loci = loci_of(flips ^ cleared)
        classes = partners.classes(part, np.array(loci))
        weights = partners.weights(classes)
        weights[[part | 1 << locus in self.polynomial for locus in loci]] *= _TRIED
        ranked = np.argsort(-weights, kind="stable")
        candidates = [loci[place] for place in ranked.tolist()]
        sums = weights[ranked].cumsum()
        expected = [0.0, *(sums * (partners.density * len(loci) / sums[-1])).tolist()]
        sets = list(accumulate([1 << locus for locus in candidates], or_, initial=cleared))
        self.bisection = _Bisection(part, candidates, classes[:, ranked], expected, sets, 0, len(loci))

    def _bisect(self, search: _Bisection) -> list[int]:
        """Advance `search`, the bisection for one more locus of a term, as far as the known values allow.

        Return a list of the one set to evaluate next, as a bit mask of loci to flip. Once the locus is found,
        the list is empty and `bisection` is cleared. The term's known loci, `search.part`, with that locus
        are then queued in `suspects`, to be tested as a term.
        """
        expected = search.expected
        while search.high - search.low > 1:
            low = search.low
            chance_of_any = -math.expm1(expected[low] - expected[search.high])
            if -math.expm1(expected[low] - expected[low + 1]) > _WORTH_TRYING * chance_of_any:
                # The likeliest candidate is tried alone, since on a hit that value is the term's own.
                alone = search.part | 1 << search.candidates[low]
                if alone not in self.polynomial:
                    return [alone]
                if self.polynomial.errs_on(alone):
                    break
            # The first partner is as likely to come before the cut as after it.
            median = expected[low] - math.log1p(-chance_of_any / 2)
            cut = bisect_left(expected, median, low + 1, search.high - 1)
            if search.sets[cut] not in self.polynomial:
                return [search.sets[cut]]
            if self.polynomial.errs_on(search.sets[cut]):
                search.high = cut
            else:
                search.low = cut
        self.knowledge.partners.learn(search.classes, search.low)
        part = search.part | 1 << search.candidates[search.low]
        self.bisection = None
        self.suspects = [part]
        self.narrowed = part, search.sets[search.high]
        return []
