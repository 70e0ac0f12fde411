"""The linkage tree, against average linkage done by its definition."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.models.linkage import (
    Clustering,
    build_tree,
    count_pairs,
    entropy_terms,
    new_pair_counts,
)
from tests.support import assert_drawn_from


@kernel
def build(work, together, terms, rows, stream):
    for row in rows:
        count_pairs(work, together, row)
    build_tree(work, together, terms, len(rows), stream)


def tree(rows, seed, alphabet=2):
    """Every cluster in the order of joining, and whether it is used."""
    space = Space(rows.shape[1], alphabet)
    work = Clustering.new(space)
    build(work, new_pair_counts(space), entropy_terms(len(rows)), rows, np.array([seed], np.uint64))
    assert set(space.unpack(work.masks.T).ravel()) <= {0, 2**space.width - 1}
    clusters = [frozenset(np.flatnonzero(mask).tolist()) for mask in space.unpack(work.masks.T)]
    assert all(size in (0, len(cluster)) for size, cluster in zip(work.sizes, clusters, strict=True))
    return clusters, work.sizes > 0


def distances(rows):
    def h(*loci):
        return entropy(np.unique(rows[:, loci], axis=0, return_counts=True)[1])

    loci = range(rows.shape[1])
    return np.array([[2 - (h(i) + h(j)) / h(i, j) if h(i, j) else 0 for j in loci] for i in loci])


@given(
    st.sampled_from([1, 2, 5, 12]),
    st.integers(1, 30),
    st.integers(0, 99),
    st.sampled_from([[2], [4], [2, 3, 5], [17, 2], [2, 1, 1]]),
)
def test_each_join_is_of_two_clusters_that_are_nearest_to_each_other(n, count, seed, sizes):
    sizes = tuple(np.resize(sizes, n).tolist())
    rows = np.random.default_rng(seed).integers(0, sizes, (count, n))
    (clusters, used), pairs = tree(rows, seed, sizes), distances(rows)

    def apart(a, b):
        return pairs[np.ix_(list(a), list(b))].mean()

    left, unused = set(clusters[:n]), {frozenset(range(n))}
    assert left == {frozenset([locus]) for locus in range(n)}
    for joined in clusters[n:]:
        a, b = (cluster for cluster in left if cluster < joined)
        left -= {a, b}
        assert a | b == joined
        assert all(apart(a, b) <= min(apart(a, other), apart(b, other)) + 1e-5 for other in left)
        unused |= {a, b} if apart(a, b) < 1e-12 else set()
        left.add(joined)
    assert [cluster not in unused for cluster in clusters] == used.tolist()


def test_renaming_letters_gives_the_same_tree():
    rng = np.random.default_rng(0)
    rows, names = rng.integers(0, 5, (12, 20)), rng.random((20, 5)).argsort(axis=1)
    assert tree(rows, 1, 5)[0] == tree(names[np.arange(20), rows], 1, 5)[0]


def test_it_finds_scattered_groups_in_a_long_string():
    rng = np.random.default_rng(0)
    group_of = rng.permutation(150) // 5
    rows = rng.integers(0, 2, (200, 30))[:, group_of] ^ (rng.random((200, 150)) < 0.05)
    groups = {frozenset(np.flatnonzero(group_of == group).tolist()) for group in range(30)}
    assert groups <= set(tree(rows, 1)[0])


@pytest.mark.parametrize("rows", [np.zeros((3, 5), int), np.eye(5, dtype=int)], ids=["alike", "apart"])
def test_ties_favour_no_loci(rows):
    firsts = [tree(rows, seed)[0][5] for seed in range(1000)]
    assert_drawn_from([firsts.count(frozenset(pair)) for pair in combinations(range(5), 2)], [0.1] * 10)
