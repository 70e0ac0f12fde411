"""The linkage tree: loci clustered by how much they tell of each other (Thierens, The Linkage Tree GA).

The distance of two loci is 2 − (H(i) + H(j)) / H(i, j), and that of two clusters the mean over their pairs.
Nearest-neighbour chains find the tree in O(n²) (Gronau and Moran, Optimal Implementations of UPGMA and
Other Common Clustering Algorithms). Whole numbers throughout make ties exact, and alike on every CPU.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import below, next_bits, shuffle

ENTROPY_UNIT = 2.0**20  # to a nat
_DISTANCE_UNIT = 2.0**30  # the greatest distance
_GONE = np.iinfo(np.int32).max  # the distance to a cluster that has been merged, and to itself


class Clustering(NamedTuple):
    """Room to build a tree of n loci. A slot holds one locus at first, and later a cluster that has it."""

    loci: Ints  # by slot, in a random order so that ties owe nothing to positions
    entropies: Floats  # by slot: H of its locus, times the number of strings
    distances: Array  # between slots
    cluster_in: Ints  # each slot
    alive: Ints  # the slots that still hold a cluster
    chain: Ints
    sizes: Ints  # of each cluster; 0 if it is left out

    @classmethod
    def new(cls, n: int) -> Self:
        cluster_in, alive, chain = np.empty((3, n), np.int64)
        distances, sizes = np.empty((n, n), np.int32), np.empty(2 * n - 1, np.int64)
        return cls(np.arange(n), np.empty(n), distances, cluster_in, alive, chain, sizes)


def tree_bytes(n: int) -> int:
    """Of one set of pair counts and its masks. A `Clustering` takes as much again."""
    return 4 * n * n + 16 * n * word_count(n)


def new_masks(n: int) -> Words:
    return np.zeros((2 * n - 1, word_count(n)), np.uint64)


@lru_cache(maxsize=32)
def entropy_terms(most: int) -> Floats:
    """c · ln c for counts up to `most`."""
    counts = np.arange(most + 1)
    return np.round(counts * np.log(np.maximum(counts, 1)) * ENTROPY_UNIT)


@subroutine
def count_pairs(together: Array, bits: Array) -> None:
    """Add a string. `together[i, j]` is the number of strings with ones at both loci."""
    for i in range(len(bits)):
        if bits[i]:
            for j in range(len(bits)):
                together[i, j] += bits[j]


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
        masks[slot, work.loci[slot] >> 6] = u64(1) << u64(work.loci[slot] & 63)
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
        ones = together[work.loci[a], work.loci[a]]
        work.chain[a], work.entropies[a] = ones, whole - terms[ones] - terms[strings - ones]
    for a in range(n):
        row, ones, entropy = together[work.loci[a]], work.chain[a], work.entropies[a]
        for b in range(a):
            both, others = row[u64(work.loci[b])], work.chain[b]
            agreeing = terms[u64(both)] + terms[u64(strings - ones - others + both)]
            joint = whole - agreeing - terms[u64(ones - both)] - terms[u64(others - both)]
            # Where both loci are constant, this is 0 over 1.
            distance = (2 * joint - entropy - work.entropies[b]) * _DISTANCE_UNIT / max(joint, 1.0)
            work.distances[a, b] = work.distances[b, a] = np.int32(distance)
        work.distances[a, a] = _GONE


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
