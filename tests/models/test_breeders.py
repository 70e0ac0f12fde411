import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import entr

from maxent_eda.algorithms.maxent import MaxEntSettings
from maxent_eda.compute.pool import Pool
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.engine.search import Start
from maxent_eda.models import breeders
from maxent_eda.models.breeders import clique_breeder, learned_breeder
from maxent_eda.models.cliques import check_cliques, check_learned, windows
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.learned_cliques import learn_nodes
from maxent_eda.models.maxent import MaxEntModel
from maxent_eda.operators.uniform import random_genomes
from tests.models.enumeration import child_counts, children_of, pool_of
from tests.support import all_genomes, assert_drawn_from, table_index, vectors


def learned_cliques(rows, order, weights=None, alphabet=2):
    space = Space(rows.shape[1], alphabet)
    nodes = learn_nodes(space, order, pool_of(space, rows, weights))
    return [clique.tolist() for clique in np.split(nodes.loci[0], nodes.starts[0])[1:-1]]


@pytest.mark.parametrize("case", vectors("maxent")["cases"][:-1], ids=lambda case: case["name"])
def test_children_follow_the_reference_distributions(case):
    rows = np.array([list(map(int, string)) for string in case["population"]])
    space = Space(case["l"])
    breeder = clique_breeder(space, case["cliques"], case["smoothing"])
    assert_drawn_from(child_counts(breeder, space, pool_of(space, rows)), case["distribution"])


@pytest.mark.parametrize("alphabet", [2, (3, 2, 5, 4, 2, 3, 2)])
@pytest.mark.parametrize(("order", "smoothing"), [(1, None), (2, None), (3, 0.05), (4, None)])
def test_children_follow_the_model_on_the_learned_cliques(order, smoothing, alphabet):
    rng, space = np.random.default_rng(order), Space(7, alphabet)
    rows, weights = rng.integers(space.sizes, size=(2000, 7)), rng.random(2000)
    rows[:, 2], rows[:, 5] = 1, (rows[:, 0] + rows[:, 3] + rows[:, 6]) // 2 % space.sizes[5]
    cliques = learned_cliques(rows, order, weights, alphabet)
    assert max(map(len, cliques)) == order
    model = MaxEntModel.fit(rows, cliques=cliques, weights=weights, smoothing=smoothing, alphabet=alphabet)
    counts = child_counts(learned_breeder(space, order, smoothing), space, pool_of(space, rows, weights))
    assert_drawn_from(counts, np.exp(model.log_prob(all_genomes(7, space.sizes))))


@pytest.mark.parametrize("alphabet", [4, (2, 3, 4, 3, 2), (2, 3, 5, 4, 3)])
@pytest.mark.parametrize(("order", "wrap"), [(1, False), (2, False), (3, False), (2, True)])
@pytest.mark.parametrize(("size", "smoothing"), [(4, None), (40, 0.1)])
def test_children_of_letters_follow_the_model_on_windows(size, smoothing, order, wrap, alphabet):
    rng, space = np.random.default_rng(size), Space(5, alphabet)
    rows, weights = rng.integers(space.sizes, size=(size, 5)), rng.random(size)
    breeder = MaxEntSettings(order=order, wrap=wrap, smoothing=smoothing).breeder(
        Start(space, 0, np.arange(1))
    )
    model = MaxEntModel.fit(rows, order, wrap=wrap, weights=weights, smoothing=smoothing, alphabet=alphabet)
    expected = np.exp(model.log_prob(all_genomes(5, space.sizes)))
    assert_drawn_from(child_counts(breeder, space, pool_of(space, rows, weights)), expected)


@pytest.mark.parametrize("sizes", [(1, 2, 2, 1, 2), (3, 4, 1, 1, 2), (2, 5, 3, 2, 1)])
@pytest.mark.parametrize(("order", "wrap"), [(1, False), (2, False), (3, False), (2, True), (3, True)])
def test_a_lone_letter_is_modelled_like_a_locus_on_which_the_pool_agrees(sizes, order, wrap):
    rng = np.random.default_rng(order)
    space = Space(5, sizes)
    rows = rng.integers(space.sizes, size=(300, 5))
    weights = rng.random(300) * (1 + 3 * (rows[:, 1] == rows[:, 4]))
    breeder = MaxEntSettings(order=order, wrap=wrap, smoothing=0).breeder(Start(space, 0, np.arange(1)))
    model = MaxEntModel.fit(rows, order, wrap=wrap, weights=weights, smoothing=0, alphabet=5)
    expected = np.exp(model.log_prob(all_genomes(5, space.sizes)))
    assert_drawn_from(child_counts(breeder, space, pool_of(space, rows, weights)), expected)


def test_chains_of_letters_run_on_across_words_and_keep_rare_letters():
    rng, space = np.random.default_rng(3), Space(67, 4)
    rows, weights = rng.integers(4, size=(7, 67)), np.array([5, 1, 1, 0.5, 0.03, 0.01, 0.004])
    breeder = MaxEntSettings().breeder(Start(space, 0, np.arange(1)))
    children = children_of(breeder, space, pool_of(space, rows, weights), batches=60)
    for first in (0, 14, 30, 62, 63):
        model = MaxEntModel.fit(rows[:, first : first + 4], weights=weights, alphabet=4)
        counts = np.bincount(table_index(children[:, first : first + 4], 4), minlength=256)
        assert_drawn_from(counts, np.exp(model.log_prob(all_genomes(4, 4))))


@given(st.integers(1, 12), st.integers(1, 40), st.integers(0, 999), st.sampled_from([2, 5]))
def test_order_2_learns_the_chow_liu_tree_less_the_cost_of_parameters(n, size, seed, most):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, most + 1, n)
    rows, weights = rng.integers(sizes, size=(size, n)), rng.random(size)
    m, freedoms = weights.sum() ** 2 / (weights**2).sum(), [len(set(column)) - 1 for column in rows.T]

    def entropy(*loci):
        return entr(np.bincount(table_index(rows[:, loci], 5), weights / weights.sum())).sum()

    information = np.array([[entropy(a) + entropy(b) - entropy(a, b) for b in range(n)] for a in range(n)])
    gains = information - np.outer(freedoms, freedoms) * np.log(m) / (2 * m)
    varying = np.flatnonzero(freedoms)
    tree = (
        minimum_spanning_tree(np.triu(-9 - gains[np.ix_(varying, varying)], 1))
        if len(varying)
        else np.zeros(0)
    )
    edges = [clique for clique in learned_cliques(rows, 2, weights, tuple(sizes)) if len(clique) == 2]
    assert sum(9 + gains[a, b] for a, b in edges) == pytest.approx(-tree.sum(), abs=1e-8)


@given(st.integers(1, 70), st.integers(1, 6), st.integers(0, 999))
def test_learned_cliques_form_a_junction_tree(n, order, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, size=(12, n))[rng.integers(12, size=300)]
    cliques = learned_cliques(rows, order)
    assert sorted(clique[0] for clique in cliques) == list(range(n))
    assert max(map(len, cliques)) <= order
    for node, (_, *separator) in enumerate(cliques):
        assert not separator or any(set(separator) <= set(later) for later in cliques[node + 1 :])
    assert CliqueFamily(Space(n), cliques, None).closed_form


def test_hidden_blocks_are_learned_whole():
    rng = np.random.default_rng(8)
    blocks, rows = rng.permutation(20).reshape(5, 4), np.empty((3000, 20), int)
    p = np.array([6, *[1] * 14, 12]) / 32
    for block in blocks:
        rows[:, block] = all_genomes(4)[rng.choice(16, 3000, p=p)]
    wide = [set(clique) for clique in learned_cliques(rows, 6) if len(clique) >= 4]
    assert sorted(map(sorted, wide)) == sorted(map(sorted, blocks.tolist()))


@pytest.mark.parametrize("cells_at_once", [2**23, 1])
@pytest.mark.parametrize("space", [Space(70), Space(70, 3), Space(70, ones=(0, 12))])
@pytest.mark.parametrize("settings", [{}, {"order": 3}, {"wrap": True}, {"order": 3, "cliques": "learned"}])
def test_a_trial_depends_on_neither_its_batch_nor_pickling(settings, space, cells_at_once, monkeypatch):
    def make():
        return MaxEntSettings(**settings).breeder(Start(space, 0, np.arange(3)))

    rng = np.random.default_rng(9)
    genomes = random_genomes(np.arange(3, dtype=np.uint64), space, 40)
    pool = Pool(genomes, rng.random((3, 40)), np.array([40, 1, 17]))
    alone = make()
    monkeypatch.setattr(breeders, "_CELLS_AT_ONCE", cells_at_once)
    together, streams = make(), np.arange(3, dtype=np.uint64)
    together.fit(pool)
    first = together.sample(streams, 33)
    second = pickle.loads(pickle.dumps(together)).sample(streams, 33)
    assert (first != second).any()
    assert not (first[:, -1] >> np.uint64(70 * space.width % 64)).any()
    for trial, size in enumerate(pool.sizes):
        alone.fit(pool_of(space, space.unpack(pool.genomes[trial])[:size], pool.weights[trial, :size]))
        stream = np.array([trial], np.uint64)
        assert (alone.sample(stream, 33) == first[trial]).all()
        assert (alone.sample(stream, 33) == second[trial]).all()


def test_windows():
    assert windows(4, 3, False) == [(0, 1, 2), (1, 2, 3)]
    assert windows(4, 3, True) == [(0, 1, 2), (1, 2, 3), (2, 3, 0), (3, 0, 1)]
    assert windows(2, 5, True) == [(0, 1)]


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("letters", [2, 3])
def test_windows_that_just_fit_are_listed(monkeypatch, wrap, letters):
    for n, order in np.ndindex(9, 9):
        listed = windows(n + 1, order + 1, wrap)
        cells = check_cliques(Space(n + 1, letters), listed)
        with monkeypatch.context() as patch:
            patch.setattr("maxent_eda.models.cliques.MAX_MODEL_CELLS", cells)
            assert windows(n + 1, order + 1, wrap, letters) == listed


def test_limits():
    check_cliques(Space(64), windows(64, 19, False))
    check_cliques(Space(64), windows(64, 10, True))
    check_cliques(Space(64, 4), windows(64, 9, False))
    for call in [
        lambda: check_cliques(Space(64), windows(64, 20, False)),
        lambda: check_cliques(Space(64), windows(64, 11, True)),
        lambda: windows(100_000, 50_000, False),
        lambda: windows(10**6, 6, False),
        lambda: windows(10**6, 4, True),
        lambda: windows(10**6, 3, False, letters=4),
        lambda: check_learned(Space(64), 13),
        lambda: check_learned(Space(64, 20), 4),
        lambda: check_cliques(Space(64, 4), windows(64, 10, False)),
        lambda: clique_breeder(Space(64, ones=(0, 32)), windows(64, 15, False), None),
        lambda: check_learned(Space(10_001), 2),
    ]:
        with pytest.raises(InputError, match="limit"):
            call()
