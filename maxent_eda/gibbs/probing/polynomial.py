"""The fitness as a polynomial in the flips from a base string, with its error on each evaluated string.

A set of flipped loci is an int, with bit i for locus i. The polynomial's value on a set is the sum of the
coefficients of the terms inside it: the Möbius basis. So a set with an error holds an unknown term.
"""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.gibbs.rounding import Rounding, false_coefficient


def loci_of(flips: int) -> list[int]:
    """Return the loci in a bit mask, the highest first."""
    loci = []
    while flips:
        loci.append(flips.bit_length() - 1)
        flips ^= 1 << loci[-1]
    return loci


def subsets_of(flips: int) -> list[int]:
    """Return the subsets of the bit mask `flips` that lack exactly one of its loci, as bit masks."""
    subsets = []
    rest = flips
    while rest:
        subsets.append(flips ^ (rest & -rest))
        rest &= rest - 1
    return subsets


class _Sets:
    """It is a growing list of sets, each with a number, packed for the kernels."""

    def __init__(self, n: int) -> None:
        self.sets: list[int] = []
        self.rows: dict[int, int] = {}
        self.words = np.zeros((64, word_count(n)), np.uint64)
        self.sizes = np.zeros(64, np.int64)
        self.numbers = np.zeros(64)

    def packed(self, flips: int) -> Words:
        """Return the bit mask `flips` as an array of 64-bit words, the lowest first."""
        return np.frombuffer(flips.to_bytes(8 * self.words.shape[1], "little"), np.uint64)

    def row(self, flips: int) -> int:
        """Return the index of the set of loci `flips`, a bit mask, appending it first if it is new.

        The entry of a new set in `numbers`, which holds a coefficient or an error for each set, is 0.
        """
        row = self.rows.setdefault(flips, len(self.sets))
        if row == len(self.sets):
            if row == len(self.sizes):
                self.words, self.sizes, self.numbers = (
                    grown(part, 2 * row) for part in (self.words, self.sizes, self.numbers)
                )
            self.sets.append(flips)
            self.words[row] = self.packed(flips)
            self.sizes[row] = flips.bit_count()
        return row


class Polynomial:
    def __init__(self, n: int, rounding: Rounding) -> None:
        """Start with no terms on n loci. Errors that `rounding` explains will count as none."""
        self.rounding = rounding
        self.terms = _Sets(n)  # with their coefficients
        self.evaluated = _Sets(n)  # with the errors on them
        self.largest = 0.0  # the largest size of a value
        self.tolerance = 0.0  # the largest error that counts as none

    def __contains__(self, flips: int) -> bool:
        """Return whether the set has been evaluated."""
        return flips in self.evaluated.rows

    def note(self, flips: int, value: float) -> None:
        """Record a string's fitness, `value`, as its error: that value less the polynomial's prediction.

        The string is the base string with the loci in the bit mask `flips` flipped. No coefficient changes,
        but `tolerance` is updated.
        """
        terms = self.terms
        row = self.evaluated.row(flips)
        predicted = _sum_within(terms.words, terms.numbers, len(terms.sets), self.evaluated.words[row])
        self.evaluated.numbers[row] = value - predicted
        self.largest = max(self.largest, abs(value))
        self.tolerance = self.rounding.tolerance(self.largest, len(terms.sets))

    def errs_on(self, flips: int) -> bool:
        """Return whether it mispredicts the evaluated string whose flipped loci are the bit mask `flips`."""
        return bool(abs(self.evaluated.numbers[self.evaluated.rows[flips]]) > self.tolerance)

    def beyond_rounding(self, step: float) -> list[list[int]]:
        """Return the loci of each term of two or more loci that rounding to `step` cannot have made."""
        terms = self.terms
        is_clear = (terms.sizes > 1) & (np.abs(terms.numbers) > false_coefficient(step, terms.sizes))
        return [loci_of(terms.sets[row]) for row in np.flatnonzero(is_clear)]

    def correct(self, flips: int) -> None:
        """Make the polynomial exact on the evaluated string whose flipped loci are the bit mask `flips`.

        Its error is added to the coefficient of the term with those loci, which is created if need be. The
        recorded errors of all strings that flip those loci change to match.
        """
        evaluated = self.evaluated
        error = evaluated.numbers[evaluated.rows[flips]]
        row = self.terms.row(flips)
        self.terms.numbers[row] += error
        _add_above(evaluated.words, evaluated.numbers, len(evaluated.sets), self.terms.words[row], -error)

    def smallest_with_error(self, within: int) -> int | None:
        """Return the smallest evaluated subset of `within` that has an error, or None."""
        return self._find(0, within, errs=True)

    def largest_without_error(self, above: int, within: int) -> int | None:
        """Return the largest evaluated set that holds `above`, lies in `within` and has no error, or None."""
        return self._find(above, within, errs=False)

    def _find(self, above: int, within: int, errs: bool) -> int | None:
        own = self.evaluated
        bounds = own.packed(above), own.packed(within)
        row = _find_row(own.words, own.numbers[: len(own.sets)], own.sizes, bounds, self.tolerance, errs)
        return None if row < 0 else own.sets[row]

    def walsh(self, base: Array) -> tuple[Ints, Floats]:
        """Return the same function as Walsh terms, a (terms, highest order) array, and a weight for each.

        `base` is the string of n bits from which the polynomial's flips are counted. Each term is a row of
        loci, padded with n. The constant comes first, and every single locus is listed. Other terms are left
        out if they are negligible.
        """
        n = len(base)
        weights = dict.fromkeys([0, *(1 << locus for locus in range(n))], 0.0)
        coefficients = zip(self.terms.sets, self.terms.numbers.tolist(), strict=False)
        weights |= {flips: number for flips, number in coefficients if abs(number) > self.tolerance}
        holding: list[list[int]] = [[] for _ in range(n)]
        for flips in weights:
            for locus in loci_of(flips):
                holding[locus].append(flips)
        # One locus at a time, "is flipped" becomes (1 − its sign · the base's sign) / 2.
        for locus, sign in enumerate((2 * base.astype(int) - 1).tolist()):
            for flips in holding[locus]:
                half = weights[flips] / 2
                rest = flips ^ 1 << locus
                if rest not in weights:
                    for other in loci_of(rest):
                        holding[other].append(rest)
                weights[flips] = sign * half
                weights[rest] = weights.get(rest, 0.0) + half
        least = self.tolerance / len(weights)
        kept = [flips for flips, weight in weights.items() if flips.bit_count() < 2 or abs(weight) > least]
        order = max(map(int.bit_count, kept))
        terms = [loci_of(flips)[::-1] + [n] * (order - flips.bit_count()) for flips in kept]
        return np.array(terms), np.array([weights[flips] for flips in kept])


@subroutine
def _is_within(inner: Words, outer: Words) -> Any:
    """Return whether every bit of the packed set `inner` is also in `outer`."""
    outside = u64(0)
    for word in range(len(inner)):
        outside |= inner[word] & ~outer[word]
    return outside == 0


@kernel
def _sum_within(terms: Words, coefficients: Floats, count: int, flips: Words) -> float:
    """Return the sum of the coefficients of those of the first `count` rows that are subsets of `flips`."""
    total = 0.0
    for term in range(count):
        total += coefficients[term] if _is_within(terms[term], flips) else 0.0
    return total


@kernel
def _add_above(sets: Words, errors: Floats, count: int, term: Words, amount: float) -> None:
    """Add `amount` to the error of each of the first `count` rows of `sets` that holds `term`."""
    for row in range(count):
        errors[row] += amount if _is_within(term, sets[row]) else 0.0


@kernel
def _find_row(
    sets: Words, errors: Floats, sizes: Ints, bounds: tuple[Words, Words], tolerance: float, errs: bool
) -> int:
    """Return the row of the smallest set with an error above `tolerance` if `errs`, else the largest without.

    `sets` is (rows, words), with a set of loci packed as bits in each row. `errors` has a signed error for
    each row to search, whose size is compared. `sizes` has each row's number of loci. Only sets that hold the
    packed set bounds[0] and lie within bounds[1] count, and it returns −1 if there is none.
    """
    best = -1
    sign = 1 if errs else -1
    for row in range(len(errors)):
        is_better = best < 0 or sign * sizes[row] < sign * sizes[best]
        if is_better and (abs(errors[row]) > tolerance) == errs:
            best = row if _is_within(bounds[0], sets[row]) and _is_within(sets[row], bounds[1]) else best
    return best
