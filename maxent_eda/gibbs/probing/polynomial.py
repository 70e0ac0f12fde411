"""The fitness as a polynomial in the flips from a base string, with its error on each evaluated string.

A set of flipped loci is an int, with bit i for locus i. The polynomial's value on a set is the sum of the
coefficients of the terms inside it: the Möbius basis. So a set with an error holds an unknown term.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import genome_bytes, pack, word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.simd import count_ones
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


def sets_of(rows: Array) -> list[int]:
    """Return a bit mask of the ones in each row of `rows`, (strings, n) bits."""
    return [int.from_bytes(key, "little") for key in genome_bytes(pack(rows))]


def words_of(sets: list[int], n: int) -> Words:
    """Return these bit masks of n loci as packed genomes, a row of words for each."""
    words = word_count(n)
    octets = b"".join([flips.to_bytes(8 * words, "little") for flips in sets])
    return np.ndarray((len(sets), words), np.uint64, octets)


class Polynomial:
    """It has a row for each evaluated set. Its terms are some of those."""

    def __init__(self, n: int, rounding: Rounding) -> None:
        """Start with no terms on n loci. Errors that `rounding` explains will count as none."""
        self.n = n
        self.rounding = rounding
        self.sets: list[int] = []
        self.rows: dict[int, int] = {}  # of each of `sets`
        self.terms: dict[int, int] = {}  # the place of each term in `term_rows` and `coefficients`
        self.largest = 0.0  # the largest size of a value
        self.tolerance = 0.0  # the largest error that counts as none
        # These are for the kernels, and have spare entries at their ends.
        self.words = np.zeros((0, word_count(n)), np.uint64)
        self.errors = np.zeros(0)
        self.term_rows = np.zeros(0, np.int64)
        self.coefficients = np.zeros(0)

    def __contains__(self, flips: int) -> bool:
        """Return whether the set has been evaluated."""
        return flips in self.rows

    def unevaluated(self, sets: Iterable[int]) -> list[int]:
        """Return those of these bit masks that have no value yet, each once."""
        return [flips for flips in dict.fromkeys(sets) if flips not in self.rows]

    def note(self, values: dict[int, float]) -> None:
        """Record the fitness of some strings as their errors: each value less the polynomial's prediction.

        A key of `values` is a bit mask of the loci that were flipped in the base string. A set that was
        evaluated before keeps its first value. No coefficient changes, but `tolerance` is updated.
        """
        sets = self.unevaluated(values)
        start = len(self.sets)
        end = start + len(sets)
        if end > len(self.errors):
            self.words = grown(self.words, 2 * end)
            self.errors = grown(self.errors, 2 * end)
            self.term_rows = grown(self.term_rows, 2 * end)
            self.coefficients = grown(self.coefficients, 2 * end)
        self.sets += sets
        self.rows.update(zip(sets, range(start, end), strict=True))
        self.words[start:end] = words_of(sets, self.n)
        self.errors[start:end] = [values[flips] for flips in sets]
        term_rows = self.term_rows[: len(self.terms)]
        _subtract_terms(self.words, self.errors, start, end, term_rows, self.coefficients)
        self.largest = max(self.largest, *map(abs, values.values()))
        self.tolerance = self.rounding.tolerance(self.largest, len(self.terms))

    def error(self, flips: int) -> float:
        """Return the value less the prediction, for the evaluated string with the loci `flips` flipped."""
        return self.errors.item(self.rows[flips])

    def errs_on(self, flips: int) -> bool:
        """Return whether it mispredicts the evaluated string whose flipped loci are the bit mask `flips`."""
        return abs(self.error(flips)) > self.tolerance

    def beyond_rounding(self, step: float) -> list[int]:
        """Return the terms of two or more loci, as bit masks, that rounding to `step` cannot have made."""
        return [
            term
            for term, coefficient in zip(self.terms, self.coefficients.tolist(), strict=False)
            if term.bit_count() > 1 and abs(coefficient) > false_coefficient(step, term.bit_count())
        ]

    def correct(self, flips: int) -> None:
        """Make the polynomial exact on the evaluated string whose flipped loci are the bit mask `flips`.

        Its error is added to the coefficient of the term with those loci, which is created if need be. The
        recorded errors of all strings that flip those loci change to match.
        """
        place = self.terms.setdefault(flips, len(self.terms))
        self.term_rows[place] = self.rows[flips]
        self.coefficients[place] += self.error(flips)
        _subtract_error(self.words, self.errors, len(self.sets), self.rows[flips])

    def smallest_with_error(self, within: int) -> int | None:
        """Return the smallest evaluated subset of `within` that has an error, or None."""
        return self._find(0, within, errs=True)

    def largest_without_error(self, above: int, within: int) -> int | None:
        """Return the largest evaluated set that holds `above`, lies in `within` and has no error, or None."""
        return self._find(above, within, errs=False)

    def _find(self, above: int, within: int, errs: bool) -> int | None:
        bounds = words_of([above, within], self.n)
        row = _find_row(self.words, self.errors[: len(self.sets)], bounds, self.tolerance, errs)
        return None if row < 0 else self.sets[row]

    def walsh(self, base: Array) -> tuple[Ints, Floats]:
        """Return the same function as Walsh terms, a (terms, highest order) array, and a weight for each.

        `base` is the string of n bits from which the polynomial's flips are counted. Each term is a row of
        loci, padded with n. The constant comes first, and every single locus is listed. Other terms are left
        out if they are negligible.
        """
        n = len(base)
        weights = dict.fromkeys([0, *(1 << locus for locus in range(n))], 0.0)
        coefficients = zip(self.terms, self.coefficients.tolist(), strict=False)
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
def _subtract_terms(
    sets: Words, errors: Floats, start: int, end: int, term_rows: Ints, coefficients: Floats
) -> None:
    """Take from each of errors[start:end] the coefficients of the terms that lie within that row of `sets`.

    Term i is the packed set sets[term_rows[i]].
    """
    for row in range(start, end):
        total = 0.0
        for place, term_row in enumerate(term_rows):
            total += coefficients[place] if _is_within(sets[term_row], sets[row]) else 0.0
        errors[row] -= total


@kernel
def _subtract_error(sets: Words, errors: Floats, count: int, term_row: int) -> None:
    """Take errors[term_row] from the error of each of the first `count` sets that holds sets[term_row]."""
    error = errors[term_row]
    for row in range(count):
        errors[row] -= error if _is_within(sets[term_row], sets[row]) else 0.0


@kernel
def _find_row(sets: Words, errors: Floats, bounds: Words, tolerance: float, errs: bool) -> int:
    """Return the row of the smallest set with an error above `tolerance` if `errs`, else the largest without.

    `sets` is (rows, words), with a set of loci packed as bits in each row. `errors` has a signed error for
    each row to search, whose size is compared. Only sets that hold the packed set bounds[0] and lie within
    bounds[1] count, and it returns −1 if there is none.
    """
    best_row = -1
    best_size = 0
    for row in range(len(errors)):
        own = sets[row]
        if (
            (abs(errors[row]) > tolerance) == errs
            and _is_within(bounds[0], own)
            and _is_within(own, bounds[1])
        ):
            size = 0
            for word in own:
                size += count_ones(word)
            if best_row < 0 or (size < best_size if errs else size > best_size):
                best_row = row
                best_size = size
    return best_row
