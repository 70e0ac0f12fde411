"""A formula is a compiled fitness function that is no sum of tables, and reads a whole packed genome."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import pack, word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.simd import count_ones, lowest_bit

ABSENT, LEADING_ONES, MERIT_FACTOR, MEASURED = range(4)


class Formula(NamedTuple):
    """It holds a function, and in `genome` the one changing string that the function is applied to."""

    kind: int
    places: Ints  # the bit of `genome` at which each locus of the string begins
    genome: Words
    # For MEASURED, a row for each genotype, in ascending order: its words, then the bits of its fitness.
    rows: Words

    @classmethod
    def of(cls, kind: int, n: int, rows: Words | None = None, width: int = 1) -> Self:
        """Return a formula of this kind at the string of n zeros, with `width` bits for each locus."""
        rows = np.empty((0, 0), np.uint64) if rows is None else rows
        return cls(kind, np.arange(n) * width, np.zeros(word_count(n * width), np.uint64), rows)

    def at_zeros(self) -> Self:
        return self._replace(genome=np.zeros_like(self.genome))

    def disguised(self, places: Ints, inverted: Ints) -> Self:
        """Return a copy that evaluates a string whose loci are renumbered and partly inverted.

        Locus i of that string stands for the original locus `places[i]`. `inverted` has, for each of the n
        original loci, 1 if it is inverted and otherwise 0. The copy's string starts as all zeros, so its
        `genome`, which is in the original's terms, starts as `inverted`.
        """
        return self._replace(
            places=self.places[places], genome=grown(pack(inverted[np.newaxis]).ravel(), len(self.genome))
        )


@subroutine
def toggle_locus(formula: Formula, locus: Any, bits: Any) -> None:
    """Change a locus of the formula's string in place. `bits` is the old letter XOR the new one."""
    place = formula.places[u64(locus)]
    formula.genome[u64(place >> 6)] ^= u64(bits) << u64(place & 63)


@subroutine
def formula_value(formula: Formula) -> Any:
    """Return the fitness of the packed string in `formula.genome`, by the function that `formula.kind` names.

    That is its number of leading ones (LEADING_ONES), its merit factor as a low-autocorrelation sequence
    (MERIT_FACTOR), or its value in the table `formula.rows` (MEASURED), which is -inf if it is not there.
    """
    if formula.kind == LEADING_ONES:
        return _leading_ones(formula.genome)
    if formula.kind == MERIT_FACTOR:
        return _merit_factor(formula.genome, len(formula.places))
    return _measured(formula.genome, formula.rows)


@kernel
def evaluate_formula(formula: Formula, genomes: Words, fitness: Floats) -> None:
    """Fill `fitness` (trials, individuals) for packed `genomes` (trials, words, individuals).

    The formula's loci must not be shuffled or inverted, and `formula.genome` is overwritten.
    """
    for trial in range(len(genomes)):
        for i in range(genomes.shape[2]):
            for word in range(genomes.shape[1]):
                formula.genome[word] = genomes[trial, word, i]
            fitness[trial, i] = formula_value(formula)


@subroutine
def _leading_ones(genome: Words) -> Any:
    """Return the number of ones before the first zero of a packed genome, as a float."""
    for word in range(len(genome)):
        if ~genome[word]:
            return float(64 * word + lowest_bit(~genome[word]))
    return 64.0 * len(genome)


@subroutine
def _merit_factor(genome: Words, n: int) -> Any:
    """Return n² over twice the sum of the squared autocorrelations of a packed genome of n bits.

    The bits count as ±1, the lags run from 1 to n - 1, and n must be at least 2. `genome` is (words,).
    """
    energy = 0
    for lag in range(1, n):
        pairs = n - lag
        skipped = lag >> 6
        shift = u64(lag & 63)
        unequal = 0
        for word in range((pairs + 63) >> 6):
            later = genome[u64(word + skipped)] >> shift
            if shift and word + skipped + 1 < len(genome):
                later |= genome[u64(word + skipped + 1)] << (u64(64) - shift)
            # The shift drops the bits past the last pair.
            unequal += count_ones((genome[word] ^ later) << u64(max(0, 64 * word + 64 - pairs)))
        energy += (pairs - 2 * unequal) ** 2
    return n * n / (2 * energy)


@subroutine
def _measured(genome: Words, rows: Words) -> Any:
    """Return the fitness of a packed genome by binary search in `rows`, or -inf if it is not there.

    `genome` is (words,), and `rows` is (genotypes, words + 1). A row has a genotype's words, and then the
    bits of its fitness as a float64. The rows ascend by their first word, then by their second, and so on.
    """
    low = 0
    high = len(rows)
    words = len(genome)
    while low < high:
        middle = (low + high) >> 1
        word = 0
        while word < words and rows[u64(middle), u64(word)] == genome[u64(word)]:
            word += 1
        if word == words:
            return np.uint64(rows[u64(middle), u64(words)]).view(np.float64)
        if rows[u64(middle), u64(word)] < genome[u64(word)]:
            low = middle + 1
        else:
            high = middle
    return -np.inf
