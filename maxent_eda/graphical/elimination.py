"""Orders in which to eliminate loci so that the tables stay small."""

import heapq
import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from maxent_eda.compute.arrays import Ints

Graph: TypeAlias = list[set[int]]
# Each locus, in the order of elimination, with the neighbours that it still has by then.
Elimination: TypeAlias = dict[int, set[int]]
Sizes: TypeAlias = int | Sequence[int] | Ints  # the number of letters of every locus, or of each


def table_cells(sizes: Sequence[int], loci: Iterable[int]) -> int:
    return math.prod(map(sizes.__getitem__, loci))


def total_cells(sizes: Sequence[int], elimination: Elimination) -> int:
    return sum(sizes[locus] * table_cells(sizes, separator) for locus, separator in elimination.items())


def eliminate(
    n: int, scopes: Sequence[Sequence[int]], max_cells: int, sizes: Sizes = 2
) -> Elimination | None:
    """The cheaper of the natural order and the min-fill order, or None if both pass `max_cells`."""
    letters: list[int] = np.broadcast_to(sizes, n).tolist()
    if any(table_cells(letters, set(scope)) > max_cells for scope in scopes):
        return None
    graph: Graph = [set() for _ in range(n)]
    for scope in scopes:
        for locus in scope:
            graph[locus].update(scope)
    for locus, neighbours in enumerate(graph):
        neighbours.discard(locus)

    # Each edge is in the separator of its earlier end, so some separator has at least edges / n loci.
    if 2 << sum(map(len, graph)) // (2 * max(n, 1)) > max_cells:
        return None

    natural = _natural_order(graph, letters, max_cells)
    if natural is None:
        return _min_fill_order(graph, letters, max_cells)
    if 2 * sum(map(len, natural.values())) == sum(map(len, graph)):
        return natural  # It added no edge.
    return _min_fill_order(graph, letters, total_cells(letters, natural) - 1) or natural


def _natural_order(graph: Graph, sizes: list[int], cells_left: int) -> Elimination | None:
    later = [{other for other in neighbours if other > locus} for locus, neighbours in enumerate(graph)]
    for locus, separator in enumerate(later):
        cells_left -= sizes[locus] * table_cells(sizes, separator)
        if cells_left < 0:
            return None
        if separator:
            parent = min(separator)
            later[parent] |= separator
            later[parent].remove(parent)
    return dict(enumerate(later))


def _min_fill_order(graph: Graph, sizes: list[int], cells_left: int) -> Elimination | None:
    """Always take the locus whose neighbours lack the fewest edges. Uses up `graph`."""
    n = len(graph)
    widest = cells_left.bit_length() - 2
    triangles = [sum([len(near & graph[other]) for other in near]) // 2 for near in graph]
    ranks: list[int | None] = [None] * n
    queue: list[int] = []
    elimination: Elimination = {}
    changed = set(range(n))
    while len(elimination) < n:
        for other in changed:
            degree = len(graph[other])
            fill = degree * (degree - 1) // 2 - triangles[other]
            # (fill, degree, locus) as one number, which the heap compares faster than a tuple.
            rank = (fill * n + degree) * n + other if degree <= widest else None
            if rank is not None and rank != ranks[other]:
                heapq.heappush(queue, rank)
            ranks[other] = rank
        while queue and ranks[queue[0] % n] != queue[0]:
            heapq.heappop(queue)
        if not queue:
            return None
        locus = heapq.heappop(queue) % n
        cells_left -= sizes[locus] * table_cells(sizes, graph[locus])
        if cells_left < 0:
            return None
        ranks[locus] = None
        elimination[locus] = graph[locus]
        changed = _remove(graph, triangles, locus)
    return elimination


def _remove(graph: Graph, triangles: list[int], locus: int) -> set[int]:
    """Take out a locus and join its neighbours. Returns the loci whose fill may have changed."""
    separator = graph[locus]
    changed = set(separator)
    for first, second in combinations(separator, 2):
        if second not in graph[first]:
            common = graph[first] & graph[second]
            triangles[first] += len(common)
            triangles[second] += len(common)
            for third in common:
                triangles[third] += 1
            changed |= common
            graph[first].add(second)
            graph[second].add(first)
    for other in separator:
        graph[other].remove(locus)
        triangles[other] -= len(separator) - 1
    changed.discard(locus)
    return changed
