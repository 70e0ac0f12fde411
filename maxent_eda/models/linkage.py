"""The linkage tree: loci clustered by how much they tell of each other (Thierens, The Linkage Tree GA).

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

ENTROPY_UNIT = 2.0**20  # to a nat
_DISTANCE_UNIT = 2.0**30  # the greatest distance
_GONE = np.iinfo(np.int32).max  # the distance to a cluster that has been merged, and to itself


class Clustering(NamedTuple):
    """Room to build a tree of n loci. A slot holds one locus at first, and later a cluster that has it."""

    width: int
    columns: Ints  # where each locus begins in the pair counts, and where the last one ends
    loci: Ints  # by slot, in a random order so that ties owe nothing to positions
    entropies: Floats  # by slot: H of its locus, times the number of strings
    distances: Array  # between slots
    cluster_in: Ints  # each slot
    alive: Ints  # the slots that still hold a cluster
    chain: Ints
    sizes: Ints  # of each cluster; 0 if it is left out

    @classmethod
    def new(cls, space: Space) -> Self:
        n, columns = space.n, np.append(0, np.cumsum(space.sizes - 1))
        cluster_in, alive, chain = np.empty((3, n), np.int64)
        distances, sizes = np.empty((n, n), np.int32), np.empty(2 * n - 1, np.int64)
        return cls(
            space.width, columns, np.arange(n), np.empty(n), distances, cluster_in, alive, chain, sizes
        )


def tree_bytes(space: Space) -> int:
    """Of one set of pair counts and its masks. A `Clustering` takes at most as much again."""
    return 4 * space.neighbours**2 + 16 * space.n * space.words


def new_masks(space: Space) -> Words:
    return np.zeros((2 * space.n - 1, space.words), np.uint64)


def new_pair_counts(space: Space, *leading: int) -> Array:
    """A row and a column for each letter but 0 of each locus. A cell counts the strings that have both."""
    return np.zeros((*leading, space.neighbours, space.neighbours), np.int32)


@lru_cache(maxsize=32)
def entropy_terms(most: int) -> Floats:
    """c · ln c for counts up to `most`."""
    counts = np.arange(most + 1)
    return np.round(counts * np.log(np.maximum(counts, 1)) * ENTROPY_UNIT)


@subroutine
def count_pairs(work: Clustering, together: Array, letters: Array) -> None:
    """Add a string to the pair counts."""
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
def build_tree(
    work: Clustering, together: Array, terms: Floats, strings: Any, stream: Words, masks: Words
) -> None:
    """Fill `masks` with the clusters' loci: single ones first, then in the order of joining, the root last.

    `work.sizes` is 0 for the root, and for clusters that their parent joined at distance 0.
    """
    n = len(work.loci)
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
            work.chain[0], length = work.alive[below(next_bits(stream), left)], 1
        while True:
            last, row = work.chain[length - 1], work.distances[work.chain[length - 1]]
            least = np.int32(_GONE)
            for slot in range(n):
                least = min(least, row[slot])
            if length > 1 and row[work.chain[length - 2]] == least:
                break
            nearest = below(next_bits(stream), n)
            while row[nearest] != least:
                nearest = nearest + u64(1) if nearest + u64(1) < u64(n) else u64(0)
            work.chain[length], length = nearest, length + 1
        length -= 2
        first, second = work.cluster_in[work.chain[length]], work.cluster_in[last]
        work.sizes[cluster], work.cluster_in[last] = work.sizes[first] + work.sizes[second], cluster
        for word in range(masks.shape[1]):
            masks[cluster, word] = masks[first, word] | masks[second, word]
        _merge_slots(work, work.chain[length], last, work.sizes[first] / work.sizes[cluster], left)
        if least == 0:
            work.sizes[first] = work.sizes[second] = 0
    work.sizes[2 * n - 2] = 0


@subroutine
def _measure_distances(work: Clustering, together: Array, terms: Floats, strings: Any) -> None:
    n, whole = len(work.loci), terms[strings]
    for a in range(n):
        others, entropy = 0, whole  # of the letters other than 0
        for column in range(work.columns[work.loci[a]], work.columns[work.loci[a] + 1]):
            others, entropy = others + together[column, column], entropy - terms[together[column, column]]
        work.chain[a], work.entropies[a] = others, entropy - terms[strings - others]
    for a in range(n):
        ones = work.chain[a]
        if work.width == 1:
            row = together[work.loci[a]]
            for b in range(a):
                both = np.int64(row[u64(work.loci[b])])
                cells = terms[u64(both)] + terms[u64(ones - both)] + terms[u64(work.chain[b] - both)]
                _set_distance(work, a, b, whole - cells - terms[u64(strings - ones - work.chain[b] + both)])
        else:
            for b in range(a):
                both, cells = _cells_of_letters(work.columns, together, terms, work.loci[a], work.loci[b])
                _set_distance(work, a, b, whole - cells - terms[u64(strings - ones - work.chain[b] + both)])
        work.distances[a, a] = _GONE


@subroutine
def _set_distance(work: Clustering, a: Any, b: Any, joint: Any) -> None:
    """Where both loci are constant, it is 0 over 1."""
    apart = 2 * joint - work.entropies[u64(a)] - work.entropies[u64(b)]
    work.distances[u64(a), u64(b)] = work.distances[u64(b), u64(a)] = np.int32(
        apart * _DISTANCE_UNIT / max(joint, 1.0)
    )


@subroutine
def _cells_of_letters(columns: Ints, together: Array, terms: Floats, i: Any, j: Any) -> Any:
    """The strings with 0 at neither locus, and the sum of the terms of all pairs of letters but two 0s."""
    both, cells = 0, 0.0
    for x in range(columns[i], columns[i + 1]):
        with_zero = together[x, x]
        for y in range(columns[j], columns[j + 1]):
            count = together[u64(x), u64(y)]
            both, with_zero, cells = both + count, with_zero - count, cells + terms[u64(count)]
        cells += terms[u64(with_zero)]
    for y in range(columns[j], columns[j + 1]):
        with_zero = together[y, y]
        for x in range(columns[i], columns[i + 1]):
            with_zero -= together[u64(x), u64(y)]
        cells += terms[u64(with_zero)]
    return both, cells


@subroutine
def _merge_slots(work: Clustering, gone: Any, kept: Any, share_of_gone: Any, left: Any) -> None:
    distances, place = work.distances, u64(0)
    for index in range(left):
        slot = u64(work.alive[index])
        work.alive[place] = slot
        place += u64(slot != u64(gone))
        near, far = distances[u64(kept), slot], distances[u64(gone), slot]
        distances[u64(kept), slot] = distances[slot, u64(kept)] = near + np.int32(
            (far - near) * share_of_gone
        )
        distances[slot, u64(gone)] = _GONE
    distances[kept, kept] = distances[kept, gone] = _GONE
