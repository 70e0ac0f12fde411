"""The min-fill order always eliminates the locus whose neighbours lack the fewest edges."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words, u64
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.streams import GAMMA

_FOUND, _TOO_WIDE, _NO_ROOM = range(3)
_NEXT, _PREVIOUS, _LOCUS = range(3)  # the columns of `links`
_ROWS, _CHANGES = range(2)  # the places of `counts`
_NEVER = 2**62  # the rank of a locus that is gone, or has too many neighbours


class _Graph(NamedTuple):
    """Row i of `links` heads a ring of locus i's neighbours. From row 2n on, each two rows are an edge."""

    links: Array
    edges: Words  # a hash table of pairs of loci; 0 where empty
    degrees: Ints
    triangles: Ints  # the edges among each locus's neighbours
    is_changed: Array
    changed: Array  # the loci whose rank is out of date, and a spare place
    counts: Words  # how many rows of `links` are in use, and how many places of `changed`


def min_fill_order(
    scopes: Sequence[Sequence[int]], sizes: Sequence[int], max_cells: int
) -> dict[int, set[int]] | None:
    """Return the loci in min-fill order, each mapped to the neighbours that it has by then.

    Each step removes the locus whose neighbours lack the fewest edges among them, and adds those edges. Ties
    go to the fewest neighbours, and then to the lowest locus. Locus i has sizes[i] letters, and loci start as
    neighbours if a scope has both. The result is None if the tables, one over each locus and those
    neighbours, need over `max_cells` cells in all.
    """
    n = len(sizes)
    scope_loci = np.fromiter(chain.from_iterable(scopes), np.uint32)
    lengths = np.fromiter(map(len, scopes), np.int64)
    starts = np.cumsum(np.concatenate([[0], lengths, np.zeros(n, np.int64)]))
    order = np.empty(n, np.int64)
    widest = max_cells.bit_length() - 2
    most_edges = n * max(widest, 1)  # Each edge ends up in a separator.
    edges = int(lengths @ lengths) // 2 + 1
    outcome = _NO_ROOM
    # A kernel cannot allocate, so it starts again with more room whenever it runs out.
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
        loci = np.append(scope_loci, np.empty(edges, np.uint32))
        ranks = np.full(2 * n, _NEVER)
        outcome = _eliminate(
            graph, np.array(sizes, float), float(max_cells), widest, loci, starts, ranks, order
        )
        if outcome == _TOO_WIDE or (outcome == _NO_ROOM and edges == most_edges):
            return None
    members = loci[: starts[-1]].tolist()
    ends = starts[len(scopes) :].tolist()
    return {locus: set(members[ends[step] : ends[step + 1]]) for step, locus in enumerate(order.tolist())}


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
    """Add the scopes' edges to an empty graph, and fill `order`, of shape (n,), with the min-fill order.

    With s scopes, `starts` has s + n + 1 places, and the caller sets the first s + 1: scope i is
    loci[starts[i] : starts[i + 1]]. After the scopes, `loci` needs a spare place for each edge that the graph
    has room for. Step k writes its separator, the neighbours that order[k] still has, to loci[starts[s + k] :
    starts[s + k + 1]], and sets that end.

    Locus i has sizes[i] letters, as a float. The graph must list every locus as changed, and is used up.
    `ranks` is scratch: 2n places that hold _NEVER.

    Return _FOUND, or stop early with _NO_ROOM if the graph is full, or with _TOO_WIDE if the tables need more
    than `cells_left` cells in all or every locus left has more than `widest` neighbours.
    """
    n = len(order)
    locus = 0
    for clique in range(len(starts) - 1):
        step = clique - (len(starts) - 1 - n)  # It is negative for the scopes, which come first.
        start = starts[clique]
        if step >= 0:
            _update_ranks(graph, widest, ranks)
            if ranks[1] == _NEVER:
                return _TOO_WIDE
            locus = order[step] = ranks[1] % n
            end = start
            cells = sizes[locus]
            link = graph.links[locus, _NEXT]
            while link != locus:
                loci[end] = graph.links[link, _LOCUS]
                cells *= sizes[loci[end]]
                end += 1
                link = graph.links[link, _NEXT]
            starts[clique + 1] = end
            cells_left -= cells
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
def _update_ranks(graph: _Graph, widest: int, ranks: Ints) -> None:
    """Rank the changed loci afresh, in place, and empty the graph's list of them.

    A rank orders by the edges missing among the locus's neighbours, then by their number, and then by locus.
    It is _NEVER if the locus is removed or has over `widest` neighbours. `ranks` is a tree of 2n places:
    place i has the lesser of places 2i and 2i + 1, and locus i is place n + i. So place 1 has the least rank.
    """
    n = len(graph.degrees)
    for locus in graph.changed[: graph.counts[_CHANGES]]:
        graph.is_changed[locus] = False
        degree = graph.degrees[locus]
        fill = (degree * (degree - 1) >> 1) - graph.triangles[locus]
        place = u64(n + locus)
        ranks[place] = (64 * fill + degree) * n + locus if 0 <= degree <= widest else _NEVER
        while place > 1:
            ranks[place >> u64(1)] = min(ranks[place], ranks[place ^ u64(1)])
            place >>= u64(1)
    graph.counts[_CHANGES] = 0


@subroutine
def _find_edge(edges: Words, first: Any, second: Any) -> tuple[Any, Any]:
    """Return the slot of the hash table `edges` that holds two loci's edge, or would, and the edge's key.

    The loci may come in either order. `edges` holds keys, and 0 in an empty slot. Its length must be a power
    of two, and it must have an empty slot. It is not changed.
    """
    key = u64(first) << u64(32) | u64(second) if first > second else u64(second) << u64(32) | u64(first)
    mask = u64(len(edges) - 1)
    slot = key * u64(GAMMA) >> u64(32) & mask
    # The product is 0 at an empty slot or at the key, and takes one branch to test where `and` takes two.
    while edges[slot] * u64(edges[slot] != key):
        slot = slot + u64(1) & mask
    return slot, key


@subroutine
def _mark_changed(graph: _Graph, locus: Any, triangles: Any) -> None:
    """Add `triangles` to the count of edges among the locus's neighbours, and list it to be ranked again.

    The number may be negative or 0. The list is `graph.changed`, which has each locus at most once.
    """
    graph.triangles[locus] += triangles
    # This avoids a branch: the locus is always written, but is kept only if it is new to the list.
    graph.changed[graph.counts[_CHANGES]] = locus
    graph.counts[_CHANGES] += u64(not graph.is_changed[locus])
    graph.is_changed[locus] = True


@subroutine
def _join(graph: _Graph, first: Any, second: Any) -> bool:
    """Add the edge between two loci, unless it is there or they are equal, and update degrees and triangles.

    Return False if the graph has no room for the edge, and otherwise True.
    """
    slot, key = _find_edge(graph.edges, first, second)
    row = graph.counts[_ROWS]
    if graph.edges[slot] or first == second:
        return True
    if row == len(graph.links):
        return False
    own, other = (first, second) if graph.degrees[first] < graph.degrees[second] else (second, first)
    common = np.int64(0)
    link = graph.links[own, _NEXT]
    while link != own:
        third = graph.links[link, _LOCUS]
        link = graph.links[link, _NEXT]
        # Adding 0 or 1 avoids a branch that cannot be predicted.
        is_common = np.int64(graph.edges[_find_edge(graph.edges, third, other)[0]] != 0)
        common += is_common
        _mark_changed(graph, third, is_common)
    for _ in range(2):
        following = graph.links[own, _NEXT]
        graph.links[row, _NEXT] = following
        graph.links[row, _PREVIOUS] = own
        graph.links[row, _LOCUS] = other
        graph.links[own, _NEXT] = graph.links[following, _PREVIOUS] = row
        graph.degrees[own] += 1
        _mark_changed(graph, own, common)
        own, other = other, own
        row += u64(1)
    graph.edges[slot] = key
    graph.counts[_ROWS] = row
    return True


@subroutine
def _remove(graph: _Graph, locus: int) -> None:
    """Take a locus and its edges out of the graph. Its neighbours must all be joined to each other."""
    link = graph.links[locus, _NEXT]
    while link != locus:
        other = graph.links[link, _LOCUS]
        # The edge's other row, link ^ 1, is in the neighbour's ring.
        before = graph.links[link ^ 1, _PREVIOUS]
        after = graph.links[link ^ 1, _NEXT]
        graph.links[before, _NEXT] = after
        graph.links[after, _PREVIOUS] = before
        link = graph.links[link, _NEXT]
        graph.degrees[other] -= 1
        _mark_changed(graph, other, 1 - graph.degrees[locus])
    graph.degrees[locus] = -1
    _mark_changed(graph, np.uint32(locus), np.int64(0))
