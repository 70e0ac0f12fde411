"""The fitness as a polynomial in the flips from a base string, with its error on each evaluated string.

A set of flipped loci is an int, with bit i for locus i. The polynomial's value on a set is the sum of the
coefficients of the terms inside it: the Möbius basis. So a set with an error holds an unknown term.
"""

import sys
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel, subroutine

LARGEST_VALUE = 1e280  # Sums and ratios of larger ones could overflow.
_ROUNDINGS = 64  # in one value of the objective, which is itself likely to be a long sum
_ROUNDINGS_PER_TERM = 4  # a coefficient inherits those of the terms inside it
_STEPS, _STEPS_PER_TERM = 8, 0.25  # the same for a coarser rounding, which happens once, at the end
_UNUSED_BY_SINGLE = 2**29  # Single precision leaves the bits of a mantissa below this one at 0.
_MOST_DIGITS = 12  # significant ones; values that were never rounded have more
# A grid is sought among the fractions of the smallest gap between values, and tested on the highest gaps.
_MOST_STEPS_IN_GAP, _GAPS_TESTED = 1000, 100
_OFF_GRID = 1e-3  # of a step; single precision moves a value on a grid by less


def rounding(largest: float, terms: int) -> float:
    """How far rounding may carry a sum of terms that were worked out from values up to `largest`."""
    return sys.float_info.epsilon * largest * (_ROUNDINGS + _ROUNDINGS_PER_TERM * terms)


@np.errstate(all="ignore")
def step_of(values: Floats) -> float:
    """Return the coarsest step to which these values may have been rounded, or 0 if they show none.

    It knows grids of equal steps, floats of low precision, and significant digits, which cover decimals.
    """
    distinct = np.unique(values[np.abs(values) < LARGEST_VALUE])
    gaps = np.diff(distinct)
    gaps = gaps[gaps > 4 * sys.float_info.epsilon * np.abs(distinct).max(initial=0)]
    if not len(gaps):
        return 0.0
    grids = gaps.min() / np.arange(1, _MOST_STEPS_IN_GAP)
    multiples = gaps[-_GAPS_TESTED:, None] / grids
    steps: list[float] = grids[(np.abs(multiples - multiples.round()) < _OFF_GRID).all(axis=0)].tolist()
    second, largest = np.sort(np.abs(distinct))[-2:]
    size = (
        largest if largest < 1.1 * second else second
    )  # One value far from the rest may be a round penalty.
    bits = int(np.bitwise_or.reduce(np.ldexp(np.frexp(distinct)[0], 53).astype(np.int64)))
    if bits & -bits >= _UNUSED_BY_SINGLE:
        steps.append(float(np.spacing(size)) * (bits & -bits))
    digits = max(len(f"{value:.14e}".split("e")[0].strip("-0").replace(".", "")) for value in distinct)
    if digits <= _MOST_DIGITS:
        steps.append(float(10 ** (np.floor(np.log10(size)) + 1 - digits)))
    step = max(steps, default=0.0)
    return 1.0 if step in (2, 4) else step  # Sums of spins have these steps, and nobody rounds to them.


def loci_of(flips: int) -> list[int]:
    """The highest first."""
    loci = []
    while flips:
        loci.append(locus := flips.bit_length() - 1)
        flips ^= 1 << locus
    return loci


def subsets_of(flips: int) -> list[int]:
    """Those with one locus fewer."""
    subsets, rest = [], flips
    while rest:
        subsets.append(flips ^ (rest & -rest))
        rest &= rest - 1
    return subsets


class _Sets:
    """A growing list of sets, each with a number, packed for the kernels."""

    def __init__(self, n: int) -> None:
        self.sets: list[int] = []
        self.rows: dict[int, int] = {}
        self.words = np.zeros((64, word_count(n)), np.uint64)
        self.sizes = np.zeros(64, np.int64)
        self.numbers = np.zeros(64)

    def packed(self, flips: int) -> Words:
        return np.frombuffer(flips.to_bytes(8 * self.words.shape[1], "little"), np.uint64)

    def row(self, flips: int) -> int:
        """A new set gets the next row, and the number 0."""
        row = self.rows.setdefault(flips, len(self.sets))
        if row == len(self.sets):
            if row == len(self.sizes):
                self.words, self.sizes, self.numbers = (
                    grown(part, 2 * row) for part in (self.words, self.sizes, self.numbers)
                )
            self.sets.append(flips)
            self.words[row], self.sizes[row] = self.packed(flips), flips.bit_count()
        return row


class Polynomial:
    def __init__(self, n: int, step: float = 0.0) -> None:
        """The values may have been rounded to multiples of `step`."""
        self.n, self.step = n, step
        self.terms = _Sets(n)  # with their coefficients
        self.evaluated = _Sets(n)  # with the errors on them
        self.largest = self.tolerance = 0.0

    @property
    def rounding(self) -> float:
        return rounding(self.largest, len(self.terms.sets))

    def __contains__(self, flips: int) -> bool:
        """Whether the set has been evaluated."""
        return flips in self.evaluated.rows

    def note(self, flips: int, value: float) -> None:
        terms, evaluated = self.terms, self.evaluated
        row = evaluated.row(flips)
        predicted = _sum_within(terms.words, terms.numbers, len(terms.sets), evaluated.words[row])
        evaluated.numbers[row] = value - predicted
        self.largest = max(self.largest, abs(value))
        self.tolerance = self.rounding + self.step * (_STEPS + _STEPS_PER_TERM * len(terms.sets))

    def errs_on(self, flips: int) -> bool:
        return bool(abs(self.evaluated.numbers[self.evaluated.rows[flips]]) > self.tolerance)

    def has_term(self, flips: int) -> bool:
        row = self.terms.rows.get(flips)
        return row is not None and abs(self.terms.numbers[row]) > self.tolerance

    def beyond_rounding(self, step: float) -> list[int]:
        """Return the terms of several loci that values rounded to `step` cannot have made.

        A term of k loci is a sum of 2^k values, and each of those is off by less than half a step.
        """
        terms = self.terms
        is_clear = (terms.sizes > 1) & (np.abs(terms.numbers) > (2.0 ** (terms.sizes - 1) - 0.5) * step)
        return [terms.sets[row] for row in np.flatnonzero(is_clear)]

    def correct(self, flips: int) -> None:
        """Add the error on an evaluated set to its own coefficient."""
        evaluated = self.evaluated
        error, row = evaluated.numbers[evaluated.rows[flips]], self.terms.row(flips)
        self.terms.numbers[row] += error
        _add_above(evaluated.words, evaluated.numbers, len(evaluated.sets), self.terms.words[row], -error)

    def smallest_with_error(self, within: int) -> int | None:
        return self._best(0, within, True)

    def largest_without_error(self, above: int, within: int) -> int | None:
        return self._best(above, within, False)

    def _best(self, above: int, within: int, errs: bool) -> int | None:
        own = self.evaluated
        bounds = own.packed(above), own.packed(within)
        row = _best_row(own.words, own.numbers[: len(own.sets)], own.sizes, bounds, self.tolerance, errs)
        return None if row < 0 else own.sets[row]

    def walsh(self, base: Array) -> tuple[Ints, Floats]:
        """The same function of strings as terms and weights; see walsh.py. Each single locus is listed."""
        n, sets = self.n, [flips for flips in self.terms.sets if self.has_term(flips)]
        weights = dict.fromkeys([0, *(1 << locus for locus in range(n))], 0.0)
        weights |= {flips: float(self.terms.numbers[self.terms.rows[flips]]) for flips in sets}
        holding: list[list[int]] = [[] for _ in range(n)]
        for flips in weights:
            for locus in loci_of(flips):
                holding[locus].append(flips)
        # One locus at a time, "is flipped" becomes (1 − its sign · the base's sign) / 2.
        for locus, sign in enumerate((2 * base.astype(int) - 1).tolist()):
            for flips in holding[locus]:
                half, rest = weights[flips] / 2, flips ^ 1 << locus
                if rest not in weights:
                    for other in loci_of(rest):
                        holding[other].append(rest)
                weights[flips], weights[rest] = sign * half, weights.get(rest, 0.0) + half
        least = self.tolerance / len(weights)
        kept = [flips for flips, weight in weights.items() if flips.bit_count() < 2 or abs(weight) > least]
        order = max(map(int.bit_count, kept))
        terms = [loci_of(flips)[::-1] + [n] * (order - flips.bit_count()) for flips in kept]
        return np.array(terms), np.array([weights[flips] for flips in kept])


@subroutine
def _is_within(inner: Words, outer: Words) -> Any:
    outside = u64(0)
    for word in range(len(inner)):
        outside |= inner[word] & ~outer[word]
    return outside == 0


@kernel
def _sum_within(terms: Words, coefficients: Floats, count: int, flips: Words) -> float:
    total = 0.0
    for term in range(count):
        total += coefficients[term] if _is_within(terms[term], flips) else 0.0
    return total


@kernel
def _add_above(sets: Words, errors: Floats, count: int, term: Words, amount: float) -> None:
    for row in range(count):
        errors[row] += amount if _is_within(term, sets[row]) else 0.0


@kernel
def _best_row(
    sets: Words, errors: Floats, sizes: Ints, bounds: tuple[Words, Words], tolerance: float, errs: bool
) -> int:
    """Among the sets between the bounds, the smallest with an error or the largest without; or −1."""
    best, sign = -1, 1 if errs else -1
    for row in range(len(errors)):
        is_better = best < 0 or sign * sizes[row] < sign * sizes[best]
        if is_better and (abs(errors[row]) > tolerance) == errs:
            best = row if _is_within(bounds[0], sets[row]) and _is_within(sets[row], bounds[1]) else best
    return best
