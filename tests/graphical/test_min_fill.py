from itertools import combinations

import numpy as np

from maxent_eda.graphical.min_fill import min_fill_order


def naive_order(n, scopes):
    edges = {frozenset(pair) for scope in scopes for pair in combinations(set(scope), 2)}
    left, order = set(range(n)), []
    while left:
        near = {locus: {other for other in left if {locus, other} in edges} for locus in left}
        lacking = {locus: set(map(frozenset, combinations(near[locus], 2))) - edges for locus in left}
        _, _, locus = min((len(lacking[locus]), len(near[locus]), locus) for locus in left)
        edges |= lacking[locus]
        left.remove(locus)
        order.append((locus, near[locus]))
    return order


def assert_is_naive(sizes, scopes):
    expected = naive_order(len(sizes), scopes)
    cells = int(sum(sizes[[locus, *near]].prod() for locus, near in expected))
    assert list(min_fill_order(scopes, sizes.tolist(), cells).items()) == expected
    assert min_fill_order(scopes, sizes.tolist(), cells - 1) is None


def test_the_order_is_that_of_counting_afresh_and_its_limit_is_exact():
    rng = np.random.default_rng(0)
    for n in range(1, 30):
        scopes = [rng.integers(0, n, rng.integers(0, 5)).tolist() for _ in range(rng.integers(2 * n))]
        assert_is_naive(rng.integers(2, 4, n), scopes)


def test_a_dense_graph_is_refused():
    assert min_fill_order(list(combinations(range(200), 2)), [2] * 200, 2**25) is None
