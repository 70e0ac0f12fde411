"""Which loci are likely to complete a term, going by the terms that were found before."""

from itertools import combinations

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.gibbs.probing.polynomial import loci_of

# A relation says how a candidate stands to the known partners of a term's loci.
_NO_PARTNERS, _FAR, _TWO_STEPS, _NEXT_TO_SOME, _NEXT_TO_ALL, _PARTNER = _RELATIONS = range(6)
_MOST_DEGREE = 24  # Loci with more partners are not told apart.


class Partners:
    """A candidate's weight is a product of two learned factors: for its relation, and for its degree."""

    def __init__(self, n: int) -> None:
        """Start with no known pairs among n loci, and with equal weights for all candidates."""
        self.joined = np.zeros((n, n), bool)  # whether two loci share a term
        self.degrees = np.zeros(n, np.int64)  # the number of partners of each locus
        self.probed_loci = 0
        # These have a row for each factor, and a column for each class.
        self.found = np.ones((2, _MOST_DEGREE + 1))
        self.expected = np.ones((2, _MOST_DEGREE + 1))

    @property
    def density(self) -> float:
        """The share of pairs that interact."""
        return (int(self.degrees.sum()) + 2) / (self.probed_loci + 1) ** 2

    def add(self, term: int) -> None:
        """Record that each pair of the loci in `term`, an int with bit i for locus i, interacts."""
        for first, second in combinations(loci_of(term), 2):
            if not self.joined[first, second]:
                self.joined[first, second] = self.joined[second, first] = True
                self.degrees[first] += 1
                self.degrees[second] += 1

    def classes(self, part: int, candidates: Ints) -> Ints:
        """Return two class numbers for each of the loci `candidates`, as an array (2, candidates).

        `part` is a bit mask of the known loci of a term, and `candidates` lists the numbers of the loci that
        may complete it. Two loci are partners if they share a known term. Row 0 codes how near the candidate
        is to the partners of `part`, and row 1 is its own number of partners, up to a cap. The result is for
        `weights` and `learn`.
        """
        loci = loci_of(part)
        is_partner = np.asarray(self.joined[loci].any(axis=0))
        is_partner[loci] = len(loci) > 1
        classes = np.full((2, len(candidates)), _NO_PARTNERS)
        if count := np.count_nonzero(is_partner):
            shared = self.joined[is_partner].sum(axis=0)
            relations = np.where(self.joined[shared > 0].any(axis=0), _TWO_STEPS, _FAR)
            relations[shared > 0] = _NEXT_TO_SOME
            relations[shared == count] = _NEXT_TO_ALL
            relations[is_partner] = _PARTNER
            # Joining several loci has classes of its own.
            classes[0] = relations[candidates] + (len(_RELATIONS) if len(loci) > 1 else 0)
        classes[1] = np.minimum(self.degrees[candidates], _MOST_DEGREE)
        return classes

    def weights(self, classes: Ints) -> Floats:
        """Return how likely each candidate is, up to a common factor, from what `classes` returned."""
        factors = self.found / self.expected
        return np.asarray(factors[0, classes[0]] * factors[1, classes[1]])

    def learn(self, classes: Ints, chosen: int) -> None:
        """Update how likely each class of locus is to complete a term, given the one locus that did.

        `classes` is the (2, candidates) result of the method `classes`, and `chosen` is that locus's column.
        A class's factor is how often it was found, over how often the other row's factors would expect that.
        """
        factors = self.found / self.expected
        for own, other in ((0, 1), (1, 0)):
            shares = factors[other, classes[other]]
            total = shares @ factors[own, classes[own]]
            self.expected[own] += np.bincount(classes[own], shares / total, _MOST_DEGREE + 1)
            self.found[own, classes[own, chosen]] += 1
