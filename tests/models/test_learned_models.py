"""The models of hBOA and ECGA, against naive twins."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute import turns
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.compute.turns import never_stop
from maxent_eda.models.decision_trees import DecisionTrees
from maxent_eda.models.groups import GroupProduct
from tests.support import all_genomes, assert_drawn_from, table_index

ROUNDING = 1e-4


def stream(seed=1):
    return np.array([seed], np.uint64)


def linked(n, size, seed):
    """Strings in which some loci are noisy functions of others, and how many copies of each there are."""
    rng = np.random.default_rng(seed)
    rows = rng.random((size, n)) < rng.choice([0, 0.3, 0.5, 0.5, 0.5, 1], n)
    for locus, a, b in rng.integers(0, n, (min(n, 12), 3)):
        rows[:, locus] = (rows[:, a] & rows[:, b] if locus % 2 else rows[:, a]) ^ (rng.random(size) < 0.1)
    return rows.astype(int), rng.integers(1, 4, size)


def fitted(kind, rows, copies, seed=1, poll=never_stop):
    model = kind(Space(rows.shape[1]), stream(seed), poll)
    model.fit(Pool(pack(rows[None]), copies[None].astype(float), np.array([len(rows)])))
    return model


def leaf_score(values):
    ones, size = values.sum(), len(values)
    return math.lgamma(ones + 1) + math.lgamma(size - ones + 1) - math.lgamma(size + 2)


def check_trees(rows, copies):
    """Replay the splits in the order that they were made. Each must be a best one of those allowed."""
    nodes, strings, n = fitted(DecisionTrees, rows, copies).nodes, rows.repeat(copies, axis=0), rows.shape[1]
    leaves, gains, reaches = {}, {}, np.eye(n, dtype=bool)

    def add_leaf(node, locus, held):
        assert nodes.locus[node] == locus
        assert nodes.chance[node] == pytest.approx(held[:, locus].mean())
        before = leaf_score(held[:, locus]) + math.log(len(strings)) / 2
        after = [sum(leaf_score(held[held[:, test] == bit, locus]) for bit in (0, 1)) for test in range(n)]
        leaves[node], gains[node] = held, np.array(after) - before

    def best_gain():
        return max(gains[leaf][~reaches[nodes.locus[leaf]]].max(initial=0) for leaf in leaves)

    for locus in range(n):
        add_leaf(locus, locus, strings)
    for node in nodes.parent[n::2]:
        locus, test = nodes.locus[node], nodes.test[node]
        assert not reaches[locus, test]
        assert gains[node][test] > best_gain() - ROUNDING
        held = leaves.pop(node)
        reaches[reaches[:, test]] |= reaches[locus]
        for bit in (0, 1):
            add_leaf(nodes.child[node] + bit, locus, held[held[:, test] == bit])
    assert best_gain() < ROUNDING
    return len(leaves)


def naive_groupings(rows, copies):
    """Every end of greedy merging, since ties may go either way."""
    strings, lengths = rows.repeat(copies, axis=0), {}
    size = len(strings)

    def length(group):
        if group not in lengths:
            counts = np.unique(table_index(strings[:, list(group)]), return_counts=True)[1]
            lengths[group] = -counts @ np.log2(counts / size) + math.log2(size + 1) * (2 ** len(group) - 1)
        return lengths[group]

    waiting, ends = {frozenset(frozenset([locus]) for locus in range(rows.shape[1]))}, set()
    while waiting:
        groups = waiting.pop()
        savings = {(a, b): length(a) + length(b) - length(a | b) for a, b in combinations(groups, 2)}
        best = max(savings.values(), default=-1)
        if best < ROUNDING:
            ends.add(groups)
        if best > 0:
            waiting |= {
                groups - {a, b} | {a | b} for (a, b), gain in savings.items() if gain > best - ROUNDING
            }
    return ends


def groups_of(model):
    return frozenset(frozenset(np.flatnonzero(model.group_of == name).tolist()) for name in model.group_of)


samples = st.builds(linked, st.integers(1, 8), st.sampled_from([1, 2, 9, 32, 150]), st.integers(0, 10**6))


@given(samples)
def test_trees_grow_by_the_best_split_until_none_gains(sample):
    check_trees(*sample)


@given(samples)
def test_groups_merge_as_the_description_length_says(sample):
    assert groups_of(fitted(GroupProduct, *sample)) in naive_groupings(*sample)


def test_both_on_more_than_one_word():
    rows, copies = linked(67, 200, 5)
    rows[:, 66], rows[:, 64], copies[:] = rows[:, 0], rows[:, 65], 1
    assert check_trees(rows, copies) > 80
    assert groups_of(fitted(GroupProduct, rows, copies)) in naive_groupings(rows, copies)


def test_trees_that_outgrow_their_first_room():
    rng = np.random.default_rng(1)
    rows = all_genomes(6)
    assert check_trees(rows, rng.integers(1, 30, 64) ** 2) > 3 * 6


def spread_sample(kind):
    """A model of six loci among 70 that are otherwise 1, its strings on those six, and counts of draws."""
    rows, copies = linked(6, 300, 11)
    loci, wide = [69, 3, 64, 63, 0, 30], np.ones((len(rows), 70), int)
    wide[:, loci] = rows
    model = fitted(kind, wide, copies)
    packed = model.sample(stream(7), 40_001)[0]
    assert not (packed[1] >> np.uint64(6)).any()
    drawn, every = unpack(packed, 70), np.ones((64, 70), int)
    assert np.delete(drawn, loci, axis=1).all()
    every[:, loci] = all_genomes(6)
    return model, wide.repeat(copies, axis=0), every, np.bincount(table_index(drawn[:, loci]), minlength=64)


def test_trees_are_sampled_as_the_product_of_their_leaves():
    model, _, every, counts = spread_sample(DecisionTrees)
    nodes, chances = model.nodes, np.ones(64)
    assert len(nodes.locus) > 76
    for row, string in enumerate(every):
        for locus in range(70):
            node = locus
            while nodes.child[node]:
                node = nodes.child[node] + string[nodes.test[node]]
            chances[row] *= nodes.chance[node] if string[locus] else 1 - nodes.chance[node]
    assert_drawn_from(counts, chances)


def test_groups_are_sampled_as_the_product_of_their_marginals():
    model, strings, every, counts = spread_sample(GroupProduct)
    groups, chances = [list(group) for group in groups_of(model)], np.ones(64)
    assert max(map(len, groups)) > 2
    for group in groups:
        chances *= (every[:, None, group] == strings[:, group]).all(axis=2).mean(axis=1)
    assert_drawn_from(counts, chances)


def test_ties_owe_nothing_to_positions():
    rows, copies = np.array([[0, 0, 0], [1, 1, 1]]), np.array([4, 4])
    left_out = [min(groups_of(fitted(GroupProduct, rows, copies, seed)), key=len) for seed in range(150)]
    assert_drawn_from([Counter(left_out)[frozenset([locus])] for locus in range(3)], [1 / 3] * 3)
    first = [fitted(DecisionTrees, rows, copies, seed).order[0] for seed in range(150)]
    assert_drawn_from(np.bincount(first, minlength=3), [1 / 3] * 3)


@pytest.mark.parametrize("kind", [DecisionTrees, GroupProduct])
def test_learning_in_short_turns_polls_and_changes_nothing(kind, monkeypatch):
    sample, polls = linked(20, 200, 3), []
    whole = fitted(kind, *sample)
    monkeypatch.setattr(turns, "_WORK_PER_TURN", 0)
    in_turns = fitted(kind, *sample, poll=lambda: polls.append(1))
    assert (in_turns.sample(stream(2), 50) == whole.sample(stream(2), 50)).all()
    assert len(polls) > 20
