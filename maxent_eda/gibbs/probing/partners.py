"""Which loci are likely to complete a term, going by the terms that were found before."""

import math
from itertools import combinations

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.gibbs.probing.polynomial import loci_of

# A relation says how a candidate stands to the known partners of a term's loci.
_NO_PARTNERS, _FAR, _TWO_STEPS, _NEXT_TO_SOME, _NEXT_TO_ALL, _PARTNER = range(6)
_RELATIONS = 6
_CLASSES = 25  # of each kind; loci with more partners are not told apart
_NEAR = 3  # Distances in the string are told apart up to this.


class Partners:
    """A candidate's weight is a product of learned factors for its relation, its degree and its distance."""

    def __init__(self, n: int) -> None:
        """Start with no known pairs among n loci, and with equal weights for all candidates."""
        self.joined = np.zeros((n, n), np.uint8)  # 1 where two loci share a term
        self.degrees = np.zeros(n, np.int64)  # the number of partners of each locus
        self.pair_count = 0
        self.probed_loci = 0
        # A class's factor is how often it held the locus that was sought, over how often that was expected.
        self.found = np.ones(3 * _CLASSES)
        self.expected = np.ones(3 * _CLASSES)

    @property
    def density(self) -> float:
        """The share of pairs that interact."""
        return 2 * (self.pair_count + 1) / (self.probed_loci + 1) ** 2

    def add(self, term: int) -> None:
        """Record that each pair of the loci in `term`, an int with bit i for locus i, interacts."""
        for first, second in combinations(loci_of(term), 2):
            if not self.joined[first, second]:
                self.joined[first, second] = 1
                self.joined[second, first] = 1
                self.degrees[first] += 1
                self.degrees[second] += 1
                self.pair_count += 1

    def classes(self, part: int, candidates: Ints) -> Ints:
        """Return three class numbers for each of the loci `candidates`, as an array (candidates, 3).

        `part` is a bit mask of the known loci of a term, which a candidate may complete. Two loci are
        partners if they share a known term. The columns code how the candidate stands to the partners of
        `part`, its own number of partners, and its distance from `part` in the string.
        """
        classes = np.empty((len(candidates), 3), np.int64)
        loci = np.array(loci_of(part), np.int64)
        _classify(self.joined, self.degrees, loci, candidates, np.zeros(len(self.joined), np.int64), classes)
        return classes

    def weights(self, classes: Ints) -> Floats:
        """Return how likely each candidate is, up to a common factor, from what `classes` returned."""
        factors = (self.found / self.expected)[classes]
        return np.asarray(factors[:, 0] * factors[:, 1] * factors[:, 2])

    def learn(self, classes: Ints, chosen: int) -> None:
        """Update the factors, given that the candidate in row `chosen` of `classes` completed the term."""
        weights = self.weights(classes)
        chances = np.bincount(classes.ravel(), weights.repeat(3), len(self.found)) / math.fsum(
            weights.tolist()
        )
        self.expected += chances * self.expected / self.found  # as if the class's own factor were 1
        self.found[classes[chosen]] += 1


@kernel
def _classify(
    joined: Array, degrees: Ints, part: Ints, candidates: Ints, shared: Ints, classes: Ints
) -> None:
    """Fill `classes` as `Partners.classes` describes. No two of its columns share a class number.

    `joined` and `degrees` are those of `Partners`, and `part` lists loci. `shared` has n zeros, and ends with
    the number of the partners of `part` that each locus has as its own.
    """
    count = 0
    for locus in range(len(joined)):
        if _is_partner(joined, part, locus):
            count += 1
            for other in range(len(joined)):
                shared[other] += joined[locus, other]
    for row, locus in enumerate(candidates):
        relation = _relation(joined, part, shared, count, locus) if count else _NO_PARTNERS
        distance = _NEAR + 1
        for own in part:
            distance = min(distance, abs(locus - own))
        # Several loci have their own classes.
        classes[row, 0] = relation + (_RELATIONS if len(part) > 1 else 0)
        classes[row, 1] = _CLASSES + min(degrees[locus], _CLASSES - 1)
        classes[row, 2] = 2 * _CLASSES + distance


@subroutine
def _relation(joined: Array, part: Ints, shared: Ints, count: int, locus: int) -> int:
    """Return how `locus` stands to the `count` partners of `part`. The arrays are those of `_classify`."""
    if _is_partner(joined, part, locus):
        return _PARTNER
    if shared[locus]:
        return _NEXT_TO_ALL if shared[locus] == count else _NEXT_TO_SOME
    paths = 0
    for other in range(len(shared)):
        paths += joined[locus, other] * shared[other]
    return _TWO_STEPS if paths else _FAR


@subroutine
def _is_partner(joined: Array, part: Ints, locus: int) -> bool:
    """Return whether `locus` shares a term with another of the loci `part`, which all share one."""
    is_partner = False
    for own in part:
        is_partner |= joined[own, locus] != 0 or (own == locus and len(part) > 1)
    return is_partner
