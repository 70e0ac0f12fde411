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

_WORTH_TRYING = 0.5  # A set that is a term with this chance costs less to evaluate than to bisect for.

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
    """sets[high] has an error, and sets[low] none. Each set has one candidate more than the last.

    One more set may follow, which adds all the loci that have not joined.
    """

    part: int  # the loci that are known to be in the term
    candidates: list[int]  # the likeliest first
    classes: Ints  # a row for each candidate; see `Partners`
    expected: list[float]  # the number of partners among the candidates of each set
    sets: list[int]
    low: int
    high: int


class Probe:
    """It finds the terms that have its own locus, the newcomer, and otherwise only earlier loci.

    Probes of earlier loci may still be at work. Their unknown terms cause the same error with the newcomer
    as without, so this one can tell whether it has terms left. It looks for them among the finished loci.
    """

    def __init__(self, knowledge: Knowledge, newcomer: int, earlier: int) -> None:
        """Start a probe, with bit masks of loci. With a `newcomer` of 0, it seeks any terms in `earlier`."""
        self.knowledge = knowledge
        self.polynomial = knowledge.polynomial
        self.newcomer = newcomer
        self.earlier = earlier
        self.is_finished = False
        self.suspects = [newcomer]  # sets to evaluate, and to make terms of if they err
        self.guesses: set[int] = set()  # unions of two terms that differ in one locus each
        self.guessed: tuple[Kind, list[int]] | None = None  # the latest guesses that became suspects
        self.bisection: _Bisection | None = None
        self.narrowed: tuple[int, int] | None = None  # part of a term, and a set around it with an error

    def wanted(self, joined: int) -> list[int]:
        """Add the terms that the known values reveal to the polynomial, and return the sets to evaluate next.

        A set is a bit mask of the loci to flip in the base string, and `joined` has the loci whose probes
        have finished. The list is empty if it has set `is_finished`, or if it must wait for more loci to
        join. Raise `TooDeep` if a term has too many loci.
        """
        polynomial = self.polynomial
        whole = self.newcomer | self.earlier
        within = self.newcomer | (self.earlier & joined)
        if whole not in polynomial or self.earlier not in polynomial:
            return [self.earlier, whole, self.newcomer]
        unknown: list[int] = []
        while not unknown:
            if self.suspects:
                unknown = self._settle_suspects()
            elif self.bisection:
                unknown = self._bisect(self.bisection)
            elif self.narrowed and polynomial.errs_on(self.narrowed[1]):
                self._start_bisection(*self.narrowed)
            elif self.guesses or self.guessed:
                self._suspect_guesses()
            elif (flips := polynomial.smallest_with_error(within)) is not None:
                if within != whole and not self.newcomer & flips:
                    return []  # A term was missed earlier. The oldest probe finds it, and the others wait.
                self._start_bisection(self.newcomer & flips, flips)
            else:
                own_error = polynomial.error(whole) - polynomial.error(self.earlier)
                self.is_finished = within == whole or abs(own_error) <= polynomial.tolerance
                if self.is_finished or within in polynomial:
                    return []
                self._start_bisection(self.newcomer, within, unjoined=whole ^ within)
        return unknown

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
                return polynomial.unevaluated(reversed(suspects))
            if not polynomial.errs_on(flips):
                suspects.pop()
                continue
            if flips.bit_count() > MAX_PROBED_ORDER:
                raise TooDeep
            # A set's error is its own only if none of the sets with one locus fewer has any.
            smaller = subsets_of(flips)
            doubtful = [part for part in smaller if part not in polynomial or polynomial.errs_on(part)]
            if doubtful:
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
        is_new = term not in self.polynomial.terms
        self.narrowed = None
        self.polynomial.correct(term)
        if is_new and len(smaller) > 1:
            self.knowledge.partners.add(term)
            for part in smaller:
                others = self.knowledge.extensions[part]
                self.guesses.update([term | other for other in others])
                others.append(term ^ part)

    def _suspect_guesses(self) -> None:
        """Move a few sets of loci from `guesses` to `suspects`, to test as terms.

        A guess is the union of two known terms that differ in one locus. Guesses are grouped by their size,
        and by whether all their subsets with one locus fewer are terms. It first counts how many of those
        moved last time proved to be terms, and discards the groups that seldom do. It then takes from the
        first group left: two sets, and one more for each of that group's successes.
        """
        hits = self.knowledge.hits
        tries = self.knowledge.tries
        terms = self.polynomial.terms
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

    def _start_bisection(self, part: int, flips: int, unjoined: int = 0) -> None:
        """Set `bisection` to look for one more locus of an unknown term that has the loci `part`.

        The term lies within `flips`, a set of flipped loci whose value the polynomial mispredicts. Both are
        bit masks. If no evaluated set between them is predicted rightly, there is no bisection, and `part`
        itself is queued in `suspects` to be tested as a term. If the mask `unjoined` has loci, the error is
        known only with those flipped as well. They count as one last candidate.
        """
        partners = self.knowledge.partners
        self.narrowed = None
        cleared = self.polynomial.largest_without_error(part, flips)
        if cleared is None:
            self.suspects = [part]
            return
        loci = np.array(loci_of(flips ^ cleared))
        classes = partners.classes(part, loci)
        weights = partners.weights(classes)
        ranked = (-weights).argsort(kind="stable")
        candidates = loci[ranked].tolist()
        sums = weights[ranked].cumsum()
        expected = [0.0, *(sums * (partners.density * len(loci) / sums[-1])).tolist()]
        sets = list(accumulate([1 << locus for locus in candidates], or_, initial=cleared))
        if unjoined:
            expected.append(expected[-1] + partners.density * unjoined.bit_count())
            sets.append(flips | unjoined)
        self.bisection = _Bisection(part, candidates, classes[ranked], expected, sets, 0, len(sets) - 1)

    def _bisect(self, search: _Bisection) -> list[int]:
        """Advance `search`, the bisection for one more locus of a term, as far as the known values allow.

        Return a list of the one set to evaluate next, as a bit mask of loci to flip. Once the locus is found,
        the list is empty and `bisection` is cleared. The term's known loci, `search.part`, with that locus
        are then queued in `suspects`, to be tested as a term, unless it is one that has not joined.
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
        self.bisection = None
        if search.low == len(search.candidates):  # The locus is one that has not joined.
            return []
        self.knowledge.partners.learn(search.classes, search.low)
        part = search.part | 1 << search.candidates[search.low]
        self.suspects = [part]
        self.narrowed = part, search.sets[search.high]
        return []
