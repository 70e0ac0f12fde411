"""A linkage tree clusters loci by how much they tell of each other (Thierens, The Linkage Tree GA).

The distance of two loci is 2 − (H(i) + H(j)) / H(i, j), and that of two clusters the mean over their pairs.
Nearest-neighbour chains find the tree in O(n²) (Gronau and Moran, Optimal Implementations of UPGMA and
Other Common Clustering Algorithms). Whole numbers throughout make ties exact, and alike on every CPU.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, next_bits, shuffle

ENTROPY_UNIT = 2.0**20  # So many make a nat.
_DISTANCE_UNIT = 2.0**30  # the greatest distance
_GONE = np.iinfo(np.int32).max  # the distance to a cluster that has been merged, and to itself


class Clustering(NamedTuple):
    """This is room to build a tree. A slot holds one locus at first, and later a cluster that has it."""

    width: int  # the bits of a letter
    columns: Ints  # where each locus begins in the pair counts, and where the last one ends
    loci: Ints  # by slot, in a random order so that ties owe nothing to positions
    entropies: Floats  # by slot: H of its locus, times the number of strings
    distances: Array  # between slots
    cluster_in: Ints  # by slot: the number of its cluster
    alive: Ints  # the slots that still hold a cluster
    chain: Ints  # slots, each the nearest to the one before
    sizes: Ints  # by cluster: its number of loci, or 0 if it is left out
    masks: Words  # by cluster: a packed genome with 1s at its loci

    @classmethod
    def new(cls, space: Space) -> Self:
        """Allocate the arrays that `build_tree` needs for the loci of this space."""
        return cls(
            width=space.width,
            columns=np.append(0, np.cumsum(space.sizes - 1)),
            loci=np.arange(space.n),
            entropies=np.empty(space.n),
            distances=np.empty((space.n, space.n), np.int32),
            cluster_in=np.empty(space.n, np.int64),
            alive=np.empty(space.n, np.int64),
            chain=np.empty(space.n, np.int64),
            sizes=np.empty(2 * space.n - 1, np.int64),
            masks=np.zeros((2 * space.n - 1, space.words), np.uint64),
        )


def tree_bytes(space: Space) -> int:
    """Return the memory for one set of pair counts and its masks. A `Clustering` takes as much again."""
    return 4 * space.neighbours**2 + 16 * space.n * space.words


def new_pair_counts(space: Space, *leading: int) -> Array:
    """Return zeros with a row and a column for each letter but 0 of each locus, after any `leading` axes."""
    return np.zeros((*leading, space.neighbours, space.neighbours), np.int32)


@lru_cache(maxsize=32)
def entropy_terms(most: int) -> Floats:
    """Return c · ln c, in whole ENTROPY_UNITs, for each count c from 0 to `most`."""
    counts = np.arange(most + 1)
    return np.round(counts * np.log(np.maximum(counts, 1)) * ENTROPY_UNIT)


@subroutine
def count_pairs(work: Clustering, together: Array, letters: Array) -> None:
    """Add one string, given as its n `letters`, to the pair counts `together`, in place.

    `together` is from `new_pair_counts`. A cell counts the strings with both its row's and its column's
    letter.
    """
    for i in range(len(letters)):
        if not letters[i]:
            continue
        row = together[work.columns[i] + letters[i] - 1]
        if work.width == 1:  # This loop vectorises.
            for j in range(len(letters)):
                row[j] += letters[j]
        else:
            for j in range(len(letters)):
                if letters[j]:
                    row[u64(work.columns[j] + letters[j] - 1)] += 1


@subroutine
def build_tree(work: Clustering, together: Array, terms: Floats, strings: Any, stream: Words) -> None:
    """Cluster the loci by average linkage, from the pair counts `together` of this number of `strings`.

    `work` is from `Clustering.new`, and `count_pairs` fills `together`. `work.masks` gets the 2n − 1 clusters
    as packed genomes: single loci first, in a random order, then the others in the order of joining, the root
    last. `work.sizes` gets their numbers of loci, but 0 for the root and for any two that were joined to each
    other at distance 0. `terms` is `entropy_terms` of at least `strings`. Ties are broken at random, which
    advances the one random state in `stream`.
    """
    n = len(work.loci)
    masks = work.masks
    shuffle(work.loci, n, stream)
    _measure_distances(work, together, terms, strings)
    for slot in range(n):
        work.cluster_in[slot] = work.alive[slot] = slot
        work.sizes[slot] = 1
        for word in range(masks.shape[1]):
            masks[slot, word] = 0
        bit = work.loci[slot] * work.width
        masks[slot, bit >> 6] = u64((1 << work.width) - 1) << u64(bit & 63)
    length = 0
    for cluster in range(n, 2 * n - 1):
        left = 2 * n - cluster
        if length == 0:
            work.chain[0] = work.alive[below(next_bits(stream), left)]
            length = 1
        # Extend the chain until its last two slots are nearest to each other.
        while True:
            last = work.chain[length - 1]
            row = work.distances[last]
            least = np.int32(_GONE)
            for slot in range(n):
                least = min(least, row[slot])
            if length > 1 and row[work.chain[length - 2]] == least:
                break
            nearest = below(next_bits(stream), n)
            while row[nearest] != least:
                nearest = nearest + u64(1) if nearest + u64(1) < u64(n) else u64(0)
            work.chain[length] = nearest
            length += 1
        length -= 2
        first = work.cluster_in[work.chain[length]]
        second = work.cluster_in[last]
        work.sizes[cluster] = work.sizes[first] + work.sizes[second]
        work.cluster_in[last] = cluster
        for word in range(masks.shape[1]):
            masks[cluster, word] = masks[first, word] | masks[second, word]
        _merge_slots(work, work.chain[length], last, work.sizes[first] / work.sizes[cluster], left)
        if least == 0:
            work.sizes[first] = work.sizes[second] = 0
    work.sizes[2 * n - 2] = 0


@subroutine
def _measure_distances(work: Clustering, together: Array, terms: Floats, strings: Any) -> None:
    """Fill `work.entropies` and `work.distances` for the loci in `work.loci`, from their pair counts.

    Both are indexed by place in `work.loci`. `together` has the counts that `count_pairs` made of this number
    of `strings`, and `terms` is `entropy_terms` of at least that number. A locus's distance to itself is set
    to _GONE, the greatest int32, and `work.chain` is overwritten.
    """
    whole = terms[strings]
    nonzero = work.chain  # It is free now, so it holds each slot's number of strings with a letter above 0.
    for a in range(len(work.loci)):
        nonzero[a] = 0
        work.entropies[a] = whole
        for column in range(work.columns[work.loci[a]], work.columns[work.loci[a] + 1]):
            nonzero[a] += together[column, column]
            work.entropies[a] -= terms[together[column, column]]
        work.entropies[a] -= terms[strings - nonzero[a]]
        ones = nonzero[a]
        if work.width == 1:
            row = together[work.loci[a]]
            for b in range(a):
                both = np.int64(row[u64(work.loci[b])])
                cells = terms[u64(both)] + terms[u64(ones - both)] + terms[u64(nonzero[b] - both)]
                _set_distance(work, a, b, whole - cells - terms[u64(strings - ones - nonzero[b] + both)])
        else:
            for b in range(a):
                both, cells = _cells_of_letters(work.columns, together, terms, work.loci[a], work.loci[b])
                _set_distance(work, a, b, whole - cells - terms[u64(strings - ones - nonzero[b] + both)])
        work.distances[a, a] = _GONE


@subroutine
def _set_distance(work: Clustering, a: Any, b: Any, joint: Any) -> None:
    """Set `work.distances` of a and b, both ways, to 2 − (H(a) + H(b)) / H(a, b), times _DISTANCE_UNIT.

    a and b are places in `work.loci`, and H is entropy. `work.entropies` must hold H(a) and H(b), and `joint`
    is H(a, b) in the same units. Two constant loci have the distance 0.
    """
    apart = 2 * joint - work.entropies[u64(a)] - work.entropies[u64(b)]
    work.distances[u64(a), u64(b)] = work.distances[u64(b), u64(a)] = np.int32(
        apart * _DISTANCE_UNIT / max(joint, 1.0)
    )


@subroutine
def _cells_of_letters(columns: Ints, together: Array, terms: Floats, i: Any, j: Any) -> Any:
    """Return how many strings have a letter above 0 at both loci i and j, and a sum for their joint entropy.

    That sum is of `terms[count]`, which is count · ln count, over the counts of all pairs of their letters
    but (0, 0). Locus i has the rows `columns[i] : columns[i + 1]` of the pair counts `together`, one for each
    letter above 0.
    """
    both = 0
    cells = 0.0
    for x in range(columns[i], columns[i + 1]):
        with_zero = together[x, x]
        for y in range(columns[j], columns[j + 1]):
            count = together[u64(x), u64(y)]
            both += count
            with_zero -= count
            cells += terms[u64(count)]
        cells += terms[u64(with_zero)]
    for y in range(columns[j], columns[j + 1]):
        with_zero = together[y, y]
        for x in range(columns[i], columns[i + 1]):
            with_zero -= together[u64(x), u64(y)]
        cells += terms[u64(with_zero)]
    return both, cells


@subroutine
def _merge_slots(work: Clustering, gone: Any, kept: Any, share_of_gone: Any, left: Any) -> None:
    """Merge the cluster in slot `gone` into that in slot `kept`, in `work.distances` and `work.alive`.

    A slot is a row of `work.distances`. The first `left` entries of `work.alive` list the slots in use, and
    `gone` is dropped from them. The distances of `kept` become means of the two clusters', in which `gone`
    has the weight `share_of_gone`, its share of their loci. The distances to `gone` become _GONE.
    """
    distances = work.distances
    place = u64(0)
    for index in range(left):
        slot = u64(work.alive[index])
        work.alive[place] = slot
        place += u64(slot != u64(gone))  # The comparison is used as a number, to avoid a branch.
        near = distances[u64(kept), slot]
        shift = np.int32((distances[u64(gone), slot] - near) * share_of_gone)
        distances[u64(kept), slot] = distances[slot, u64(kept)] = near + shift
        distances[slot, u64(gone)] = _GONE
    distances[kept, kept] = distances[kept, gone] = _GONE
