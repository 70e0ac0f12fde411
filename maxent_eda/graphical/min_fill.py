"""The min-fill order: always eliminate the locus whose neighbours lack the fewest edges."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.streams import GAMMA

_FOUND, _TOO_WIDE, _NO_ROOM = range(3)
_NEXT, _PREVIOUS, _LOCUS = range(3)  # the columns of `links`
_NEVER = 2**62  # the rank of a locus that is gone, or has too many neighbours


class _Graph(NamedTuple):
    """Row i of `links` heads a ring of locus i's neighbours. From row 2n on, each two rows are an edge."""

    links: Array
    edges: Words  # a hash table of pairs of loci; 0 where empty
    degrees: Ints
    triangles: Ints  # the edges among each locus's neighbours
    is_changed: Array
    changed: Array  # the loci whose rank is out of date, and a spare place
    counts: Words  # of the rows of `links` in use, and of `changed`


def min_fill_order(
    scopes: Sequence[Sequence[int]], sizes: Sequence[int], max_cells: int
) -> dict[int, set[int]] | None:
    """Each locus in turn, with its neighbours by then; None if their tables pass `max_cells`.

    Ties go to the fewest neighbours, and then to the lowest locus.
    """
    n, given = len(sizes), np.fromiter(chain.from_iterable(scopes), np.uint32)
    lengths = np.fromiter(map(len, scopes), np.int64)
    starts, order = np.cumsum(np.concatenate([[0], lengths, np.zeros(n, np.int64)])), np.empty(n, np.int64)
    widest = max_cells.bit_length() - 2
    most_edges = n * max(widest, 1)  # since each ends in a separator
    edges, outcome = int(lengths @ lengths) // 2 + 1, _NO_ROOM
    while outcome == _NO_ROOM:
        edges = min(3 * edges, most_edges)
        links = np.empty((2 * (n + edges), 3), np.uint32)
        links[:n] = np.arange(n)[:, np.newaxis]
        graph = _Graph(
            links,
            np.zeros(1 << (3 * edges).bit_length(), np.uint64),
            np.zeros(n, np.int64),
            np.zeros(n, np.int64),
            np.ones(n, np.bool_),
            np.arange(n + 1, dtype=np.uint32),
            np.array([2 * n, n], np.uint64),
        )
        loci, ranks = np.append(given, np.empty(edges, np.uint32)), np.full(2 * n, _NEVER)
        outcome = _eliminate(
            graph, np.array(sizes, float), float(max_cells), widest, loci, starts, ranks, order
        )
        if outcome == _TOO_WIDE or (outcome == _NO_ROOM and edges == most_edges):
            return None
    members, ends = loci[: starts[-1]].tolist(), starts[len(scopes) :].tolist()
    return {locus: set(members[ends[i] : ends[i + 1]]) for i, locus in enumerate(order.tolist())}


@kernel
def _eliminate(
    graph: _Graph,
    sizes: Array,
    cells_left: float,
    widest: int,
    loci: Array,
    starts: Ints,
    ranks: Ints,
    order: Ints,
) -> int:
    """Joins the loci of each scope, and then of each separator, which it appends to them.

    `ranks` is a tree: place i has the lesser of places 2i and 2i + 1, and locus i is place n + i.
    """
    n, links, locus = len(order), graph.links, 0
    for clique in range(len(starts) - 1):
        step, start = clique - (len(starts) - 1 - n), starts[clique]
        if step >= 0:
            for i in range(graph.counts[1]):
                other = graph.changed[i]
                degree, graph.is_changed[other] = graph.degrees[other], False
                fill = (degree * (degree - 1) >> 1) - graph.triangles[other]
                place = u64(n + other)
                ranks[place] = (64 * fill + degree) * n + other if 0 <= degree <= widest else _NEVER
                while place > 1:
                    own, sibling, place = ranks[place], ranks[place ^ u64(1)], place >> u64(1)
                    ranks[place] = own if own < sibling else sibling
            if ranks[1] == _NEVER:
                return _TOO_WIDE
            locus = order[step] = ranks[1] % n
            graph.counts[1], end, cells, link = 0, start, sizes[locus], links[locus, _NEXT]
            while link != locus:
                loci[end] = links[link, _LOCUS]
                end, cells, link = end + 1, cells * sizes[loci[end]], links[link, _NEXT]
            starts[clique + 1], cells_left = end, cells_left - cells
            if cells_left < 0:
                return _TOO_WIDE
        for first in range(start, starts[clique + 1]):
            for second in range(start, first):
                if not _join(graph, loci[u64(first)], loci[u64(second)]):
                    return _NO_ROOM
        if step >= 0:
            _remove(graph, locus)
    return _FOUND


@subroutine
def _find(edges: Words, first: Any, second: Any) -> tuple[Any, Any]:
    """The slot that holds an edge or would, and what it would hold."""
    key = u64(first) << u64(32) | u64(second) if first > second else u64(second) << u64(32) | u64(first)
    mask = u64(len(edges) - 1)
    slot = key * u64(GAMMA) >> u64(32) & mask
    while edges[slot] * u64(edges[slot] != key):
        slot = slot + u64(1) & mask
    return slot, key


@subroutine
def _note(graph: _Graph, locus: Any, triangles: Any) -> None:
    graph.triangles[locus] += triangles
    graph.changed[graph.counts[1]] = locus
    graph.counts[1] += u64(not graph.is_changed[locus])
    graph.is_changed[locus] = True


@subroutine
def _join(graph: _Graph, first: Any, second: Any) -> bool:
    """Add an edge, unless it is there. False if there is no room for it."""
    links, (slot, key), row = graph.links, _find(graph.edges, first, second), graph.counts[0]
    if graph.edges[slot] or first == second:
        return True
    if row == len(links):
        return False
    own, other = (first, second) if graph.degrees[first] < graph.degrees[second] else (second, first)
    common, link = np.int64(0), links[own, _NEXT]
    while link != own:
        third, link = links[link, _LOCUS], links[link, _NEXT]
        is_common = np.int64(graph.edges[_find(graph.edges, third, other)[0]] != 0)
        common += is_common
        _note(graph, third, is_common)
    for _ in range(2):
        following = links[own, _NEXT]
        links[row, _NEXT], links[row, _PREVIOUS], links[row, _LOCUS] = following, own, other
        links[own, _NEXT] = links[following, _PREVIOUS] = row
        graph.degrees[own] += 1
        _note(graph, own, common)
        own, other, row = other, own, row + u64(1)
    graph.edges[slot], graph.counts[0] = key, row
    return True


@subroutine
def _remove(graph: _Graph, locus: int) -> None:
    """Its neighbours must all be joined."""
    links, link = graph.links, graph.links[locus, _NEXT]
    while link != locus:
        other, before, after = links[link, _LOCUS], links[link ^ 1, _PREVIOUS], links[link ^ 1, _NEXT]
        links[before, _NEXT], links[after, _PREVIOUS], link = after, before, links[link, _NEXT]
        graph.degrees[other] -= 1
        _note(graph, other, 1 - graph.degrees[locus])
    graph.degrees[locus] = -1
    _note(graph, np.uint32(locus), np.int64(0))
