"""Walsh terms and their values on a sample.

A term is a set of loci. Its value is +1 where an even number of them are 1, and −1 elsewhere. Terms are
the rows of an integer array, each sorted and padded with n, a locus that is always 0.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.bits import pack
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.simd import count_ones

_CELLS_IN_CACHE = 2**17


def orders(terms: Ints, n: int) -> Ints:
    """Return the number of loci in each term."""
    return np.asarray((terms < n).sum(axis=1))


def pairs_within(terms: Ints, n: int) -> tuple[Ints, Ints]:
    """Return two arrays with an entry for each pair of loci a < b in each term: its row, and a·n + b."""
    first, second = np.triu_indices(terms.shape[1], 1)
    rows, places = np.nonzero(terms[:, second] < n)
    return rows, terms[rows, first[places]] * n + terms[rows, second[places]]


class Design:
    def __init__(self, terms: Ints, genomes: Array) -> None:
        """Work out `signs`, the value ±1 of each term (a row) on each genome (a column).

        `terms` has a row of loci for each term, padded with n. `genomes` has the shape (strings, n).
        """
        self.terms = terms
        self.size, n = genomes.shape
        loci = np.zeros((n + 1, self.size), np.int8)
        loci[:n] = genomes.T
        self.signs = loci[terms[:, 0]]
        for place in range(1, terms.shape[1]):
            self.signs ^= loci[terms[:, place]]
        # Parities become signs in place, since the matrix can be large.
        self.signs *= -2
        self.signs += 1

    @cached_property
    def packed(self) -> Words:
        return packed_signs(self.signs)

    def predict(self, weights: Floats) -> Floats:
        """Return the weighted sum of the terms on each genome, for a vector of weights or for each column."""
        values = np.zeros((self.size, *weights.shape[1:]))
        for rows in self._chunks():
            values += self.signs[rows].T.astype(float) @ weights[rows]
        return values

    def correlate(self, values: Floats) -> Floats:
        """Return the inner product of each term with `values`, or with each of its columns."""
        return np.concatenate([self.signs[rows].astype(float) @ values for rows in self._chunks()])

    def _chunks(self) -> Iterator[slice]:
        step = max(64, _CELLS_IN_CACHE // self.size)
        return (slice(first, first + step) for first in range(0, len(self.terms), step))


def packed_signs(signs: Array) -> Words:
    """Return rows of ±1 as bits, in an array of shape (words, rows)."""
    return pack(np.less(signs, 0, order="C"))


def inner_products(left: Words, right: Words, length: int) -> Floats:
    """Return the inner product of each column of `left` with each of `right`. Each packs `length` signs."""
    products = np.zeros((left.shape[1], right.shape[1]))
    add_inner_products(products, left, right, length, 1.0, np.empty(right.shape[1], np.int64))
    return products


@kernel
def add_inner_products(
    total: Floats, left: Words, right: Words, length: int, weight: float, differing: Ints
) -> None:
    """Add to total[i, j] `weight` times the inner product of left[:, i] and right[:, j].

    `left` is (words, a), `right` is (words, b), and `total` is (a, b). Each column packs `length` signs ±1 as
    bits, with the spare bits 0. `differing` is scratch of exactly b integers, which need no starting values
    and are overwritten.
    """
    for row in range(left.shape[1]):
        for column in range(len(differing)):
            differing[column] = 0
        for word in range(len(left)):
            own = left[word, row]
            for column in range(len(differing)):
                differing[column] += count_ones(own ^ right[word, column])
        for column in range(len(differing)):
            total[row, column] += weight * (length - 2 * differing[column])
