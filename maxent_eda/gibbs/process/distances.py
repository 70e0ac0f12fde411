"""How far apart two strings are. All strings here are rows of letters."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space

# Strings are read as sequences if all loci are unordered and have one number of letters, in this range.
_SEQUENCE_LETTERS = range(3, 33)
_LEAST_SEQUENCE = 6  # loci; in fewer, a pattern has no room to move


class Distances:
    """A distance is a weighted sum of *gaps*, each of which lies between 0 and 1.

    The first n gaps are 1 where the letters of a locus differ. Each ordered locus has a second gap, which
    grows smoothly with the difference of the ranks: (1 − cos(π · difference / range)) / 2.
    """

    def __init__(self, space: Space) -> None:
        sizes = space.sizes
        self.n = space.n
        self.ordered = np.array([locus for locus in space.ordered if sizes[locus] > 2], np.int64)
        self._steps = np.pi / (sizes[self.ordered] - 1)  # the angle between two adjacent letters
        has_one_alphabet = sizes.min() == sizes.max() and int(sizes[0]) in _SEQUENCE_LETTERS
        self.is_sequence = has_one_alphabet and not len(self.ordered) and space.n >= _LEAST_SEQUENCE
        self._letters = int(sizes[0])
        mean_sines = 1 / (sizes[self.ordered] * np.tan(self._steps / 2))
        # These are the means of the gaps of two uniform strings. A constant locus counts as a bit.
        self.mean_gaps: Floats = np.append(1 - 1 / np.maximum(sizes, 2), (1 - mean_sines**2) / 2)

    def between(self, weights: Floats, rows: Array, columns: Array) -> Floats:
        """Return the distance of each of `rows` from each of `columns`, given a weight for each gap."""
        if len(self.ordered):
            halves = weights[self.n :] / 2
            distances = (self._circle(rows) * -np.tile(halves, 2)) @ self._circle(columns).T
            distances += halves.sum()
        else:
            distances = np.zeros((len(rows), len(columns)))
        _add_weights(
            np.ascontiguousarray(rows), np.ascontiguousarray(columns.T), weights[: self.n], distances
        )
        return distances

    def gap_totals(self, factors: Floats, genomes: Array) -> Floats:
        """Return for each gap the sum over i and j of factors[i, j] times that gap of strings i and j."""
        by_locus = np.zeros((self.n, len(genomes)))
        _add_factors(np.ascontiguousarray(genomes.T), np.ascontiguousarray(factors), by_locus)
        circle = self._circle(genomes)
        cosines = (circle * (factors @ circle)).sum(axis=0).reshape(2, -1).sum(axis=0)
        return np.append(by_locus.sum(axis=1), (factors.sum() - cosines) / 2)

    def between_sequences(self, rows: Array, columns: Array) -> Floats:
        """Return how much the strings differ in their counts of adjacent pairs of letters, wherever they lie.

        It is the squared distance of the counts, scaled to about 1 for two uniform strings.
        """
        own = self._pair_counts(rows)
        theirs = self._pair_counts(columns)
        squares = (-2 * own) @ theirs.T
        squares += (own**2).sum(axis=1)[:, np.newaxis]
        squares += (theirs**2).sum(axis=1)
        return np.asarray(squares / np.float64(2 * (self.n - 1)))

    def _circle(self, genomes: Array) -> Floats:
        """Return a row for each string, with the cosines and then the sines of its ordered loci's angles."""
        angles = genomes[:, self.ordered] * self._steps
        return np.hstack([np.cos(angles), np.sin(angles)])

    def _pair_counts(self, genomes: Array) -> Array:
        """Return a row for each string, with how often it has each pair of letters side by side."""
        pairs = genomes[:, :-1].astype(np.int64) * self._letters + genomes[:, 1:]
        pairs += self._letters**2 * np.arange(len(genomes))[:, np.newaxis]
        counts = np.bincount(pairs.ravel(), minlength=self._letters**2 * len(genomes))
        # Single precision is exact for these whole numbers, and faster.
        return counts.reshape(len(genomes), -1).astype(np.float32)


@kernel
def _add_weights(rows: Array, by_locus: Array, weights: Floats, distances: Floats) -> None:
    """Add to distances[i, j] the weights of the loci at which rows[i] and by_locus[:, j] differ.

    `rows` is (strings, n), `by_locus` is (n, other strings), and `weights` is (n,).
    """
    for row in range(len(rows)):
        for locus in range(len(weights)):
            letter = rows[row, locus]
            weight = weights[locus]
            letters = by_locus[locus]
            own = distances[row]
            for column in range(u64(len(own))):
                own[column] += weight if letters[column] != letter else 0.0


@kernel
def _add_factors(by_locus: Array, factors: Floats, totals: Floats) -> None:
    """Add to totals[locus, j] each factors[i, j] whose strings i and j differ at that locus.

    `by_locus` holds the strings as columns, (n, strings). `factors` is (strings, strings), and `totals` is
    (n, strings).
    """
    for row in range(len(factors)):
        for locus in range(len(by_locus)):
            letter = by_locus[locus, row]
            letters = by_locus[locus]
            own = factors[row]
            total = totals[locus]
            for column in range(u64(len(own))):
                factor = own[column]
                total[column] += factor if letters[column] != letter else 0.0
