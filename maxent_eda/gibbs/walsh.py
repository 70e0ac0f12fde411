"""Walsh terms and their values on a sample.

A term is a set of loci. Its value is +1 where an even number of them are 1, and −1 elsewhere. Terms are
the rows of an integer array, each sorted and padded with n, a locus that is always 0.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine

_CELLS_IN_CACHE = 2**17


def orders(terms: Ints, n: int) -> Ints:
    """The number of loci in each term."""
    return np.asarray((terms < n).sum(axis=1))


def pairs_within(terms: Ints, n: int) -> tuple[Ints, Ints]:
    """Each pair of loci a < b in each term: the term's row, and the pair as a·n + b."""
    first, second = np.triu_indices(terms.shape[1], 1)
    rows, places = np.nonzero(terms[:, second] < n)
    return rows, terms[rows, first[places]] * n + terms[rows, second[places]]


class Design:
    """The matrix of each term's value (a row) on each genome (a column)."""

    def __init__(self, terms: Ints, genomes: Array) -> None:
        self.terms = terms
        self.size, n = genomes.shape
        loci = np.zeros((n + 1, self.size), np.int8)
        loci[:n] = genomes.T
        odd = loci[terms[:, 0]]
        for place in range(1, terms.shape[1]):
            odd ^= loci[terms[:, place]]
        odd *= -2
        odd += 1
        self.signs = odd

    @cached_property
    def packed(self) -> Words:
        return packed_signs(self.signs)

    @cached_property
    def gram(self) -> Floats:
        """The inner products of the terms."""
        return inner_products(self.packed, self.packed, self.size)

    def predict(self, weights: Floats) -> Floats:
        """The value on each genome of each column of `weights`."""
        values = np.zeros((self.size, *weights.shape[1:]))
        for rows in self._chunks():
            values += self.signs[rows].T.astype(float) @ weights[rows]
        return values

    def correlate(self, values: Floats) -> Floats:
        """The inner product of each term with each column of `values`."""
        return np.concatenate([self.signs[rows].astype(float) @ values for rows in self._chunks()])

    def _chunks(self) -> Iterator[slice]:
        step = max(64, _CELLS_IN_CACHE // self.size)
        return (slice(first, first + step) for first in range(0, len(self.terms), step))


def packed_signs(signs: Array) -> Words:
    """Rows of ±1 as bits, of shape (words, rows)."""
    octets = np.zeros((len(signs), (signs.shape[1] + 63) // 64 * 8), np.uint8)
    octets[:, : (signs.shape[1] + 7) // 8] = np.packbits(np.less(signs, 0, order="C"), axis=1)
    return np.ascontiguousarray(octets.view(np.uint64).T)


def inner_products(left: Words, right: Words, length: int) -> Floats:
    products = np.zeros((left.shape[1], right.shape[1]))
    add_inner_products(products, left, right, length, 1.0)
    return products


def add_inner_products(total: Floats, left: Words, right: Words, length: int, weight: float) -> None:
    """Add `weight` times the inner products of packed vectors of `length` signs."""
    _add_inner_products(total, left, right, length, weight, np.empty(right.shape[1], np.int64))


@subroutine
def _ones(word: Any) -> Any:
    """LLVM turns this into the CPU's own instruction where there is one."""
    word = word - ((word >> u64(1)) & u64(0x5555555555555555))
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    word = (word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * u64(0x0101010101010101)) >> u64(56))


@kernel
def _add_inner_products(
    total: Floats, left: Words, right: Words, length: int, weight: float, differing: Ints
) -> None:
    for row in range(left.shape[1]):
        for column in range(len(differing)):
            differing[column] = 0
        for word in range(len(left)):
            own = left[word, row]
            for column in range(len(differing)):
                differing[column] += _ones(own ^ right[word, column])
        for column in range(len(differing)):
            total[row, column] += weight * (length - 2 * differing[column])
