import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import entr

from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.pool import Pool
from maxent_eda.core.errors import InputError
from maxent_eda.models import breeders
from maxent_eda.models.breeders import clique_sampler, learned_sampler
from maxent_eda.models.cliques import check_cliques, check_learned, windows
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.learned_cliques import learn_nodes
from maxent_eda.models.maxent import MaxEntModel
from tests.support import all_genomes, assert_drawn_from, table_index, vectors


def pool_of(rows, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    return Pool(pack(rows[None]), weights[None], np.array([len(rows)]))


def child_counts(breeder, pool, n):
    breeder.fit(pool)
    streams = np.array([7], np.uint64)
    children = np.concatenate([unpack(breeder.sample(streams, 1001), n)[0] for _ in range(30)])
    return np.bincount(table_index(children), minlength=2**n)


def learned_cliques(rows, order, weights=None):
    nodes = learn_nodes(rows.shape[1], order, pool_of(rows, weights))
    return [clique.tolist() for clique in np.split(nodes.loci[0], nodes.starts[0])[1:-1]]


@pytest.mark.parametrize("case", vectors("maxent")["cases"][:-1], ids=lambda case: case["name"])
def test_children_follow_the_reference_distributions(case):
    rows = np.array([list(map(int, string)) for string in case["population"]])
    breeder = clique_sampler(case["l"], case["cliques"], case["smoothing"])
    assert_drawn_from(child_counts(breeder, pool_of(rows), case["l"]), case["distribution"])


@pytest.mark.parametrize(("order", "smoothing"), [(1, None), (2, None), (3, 0.05), (4, None)])
def test_children_follow_the_model_on_the_learned_cliques(order, smoothing):
    rng = np.random.default_rng(order)
    rows, weights = rng.integers(2, size=(200, 7)), rng.random(200)
    rows[:, 2], rows[:, 5] = 1, (rows[:, 0] + rows[:, 3] + rows[:, 6] > 1)
    cliques = learned_cliques(rows, order, weights)
    assert max(map(len, cliques)) == order
    model = MaxEntModel.fit(rows, cliques=cliques, weights=weights, smoothing=smoothing)
    counts = child_counts(learned_sampler(7, order, smoothing), pool_of(rows, weights), 7)
    assert_drawn_from(counts, np.exp(model.log_prob(all_genomes(7))))


@given(st.integers(1, 12), st.integers(1, 40), st.integers(0, 999))
def test_order_2_learns_the_chow_liu_tree(n, size, seed):
    rng = np.random.default_rng(seed)
    rows, weights = rng.integers(2, size=(size, n)), rng.random(size)

    def entropy(*loci):
        return entr(np.bincount(table_index(rows[:, loci]), weights / weights.sum())).sum()

    information = np.array([[entropy(a) + entropy(b) - entropy(a, b) for b in range(n)] for a in range(n)])
    best = n - 1 + minimum_spanning_tree(np.triu(-1 - information, 1)).sum()
    edges = [clique for clique in learned_cliques(rows, 2, weights) if len(clique) == 2]
    assert sum(information[a, b] for a, b in edges) == pytest.approx(-best, abs=1e-8)


@given(st.integers(1, 70), st.integers(1, 6), st.integers(0, 999))
def test_learned_cliques_form_a_junction_tree(n, order, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, size=(12, n))[rng.integers(12, size=300)]
    cliques = learned_cliques(rows, order)
    assert sorted(clique[0] for clique in cliques) == list(range(n))
    assert max(map(len, cliques)) <= order
    for node, (_, *separator) in enumerate(cliques):
        assert not separator or any(set(separator) <= set(later) for later in cliques[node + 1 :])
    assert CliqueFamily(n, cliques, None).closed_form


def test_hidden_blocks_are_learned_whole():
    rng = np.random.default_rng(8)
    blocks, rows = rng.permutation(20).reshape(5, 4), np.empty((3000, 20), int)
    p = np.array([6, *[1] * 14, 12]) / 32
    for block in blocks:
        rows[:, block] = all_genomes(4)[rng.choice(16, 3000, p=p)]
    wide = [set(clique) for clique in learned_cliques(rows, 6) if len(clique) >= 4]
    assert sorted(map(sorted, wide)) == sorted(map(sorted, blocks.tolist()))


@pytest.mark.parametrize("cells_at_once", [2**23, 1])
@pytest.mark.parametrize(
    "make",
    [
        lambda: clique_sampler(70, windows(70, 3, False), None),
        lambda: clique_sampler(70, windows(70, 3, True), None),
        lambda: learned_sampler(70, 3, None),
    ],
)
def test_a_trial_depends_on_neither_its_batch_nor_pickling(make, cells_at_once, monkeypatch):
    rng = np.random.default_rng(9)
    pool = Pool(pack(rng.integers(2, size=(3, 40, 70))), rng.random((3, 40)), np.array([40, 1, 17]))
    alone = make()
    monkeypatch.setattr(breeders, "_CELLS_AT_ONCE", cells_at_once)
    together, streams = make(), np.arange(3, dtype=np.uint64)
    together.fit(pool)
    first = together.sample(streams, 33)
    second = pickle.loads(pickle.dumps(together)).sample(streams, 33)
    assert (first != second).any()
    assert not (first[:, 1] >> np.uint64(6)).any()
    for trial, size in enumerate(pool.sizes):
        alone.fit(pool_of(unpack(pool.genomes[trial], 70)[:size], pool.weights[trial, :size]))
        stream = np.array([trial], np.uint64)
        assert (alone.sample(stream, 33) == first[trial]).all()
        assert (alone.sample(stream, 33) == second[trial]).all()


def test_windows():
    assert windows(4, 3, False) == [(0, 1, 2), (1, 2, 3)]
    assert windows(4, 3, True) == [(0, 1, 2), (1, 2, 3), (2, 3, 0), (3, 0, 1)]
    assert windows(2, 5, True) == [(0, 1)]


def test_limits():
    check_cliques(64, windows(64, 19, False))
    check_cliques(64, windows(64, 10, True))
    for call in [
        lambda: check_cliques(64, windows(64, 20, False)),
        lambda: check_cliques(64, windows(64, 11, True)),
        lambda: windows(100_000, 50_000, False),
        lambda: check_learned(64, 13),
        lambda: check_learned(10_001, 2),
    ]:
        with pytest.raises(InputError, match="limit"):
            call()
