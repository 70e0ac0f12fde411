import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maxent_eda.compute.bits import pack
from maxent_eda.compute.simd import has_avx512
from maxent_eda.problems.benchmarks.classics import OneMaxSettings, TrapSettings
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.evaluation.additive import FixedInstances
from tests.support import all_genomes, assert_drawn_from, naive_fitness

KINDS = [
    {},
    {"wrap": False},
    {"shuffle": True},
    {"neighbours": "random"},
    {"neighbours": "random", "shuffle": True},
]


def evaluate(landscapes, rows):
    trials = len(landscapes.optimum)
    return landscapes.evaluate(pack(np.stack([rows] * trials)))


def nk(trials=3, **settings):
    return NKSettings(**settings).prepare().open(7, np.arange(trials))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "k"),
    [
        (1, 0),
        (2, 1),
        (4, 3),
        (9, 8),
        (33, 3),
        (63, 2),
        (64, 3),
        (65, 3),
        (97, 3),
        (65, 4),
        (130, 9),
        (1500, 3),
    ],
)
@pytest.mark.parametrize("registers", [False, True], ids=["lookups", "avx512"])
def test_nk_fitness_is_the_sum_of_its_tables(kind, n, k, registers, monkeypatch):
    if registers and not has_avx512():
        pytest.skip("this CPU has no AVX-512")
    monkeypatch.setattr("maxent_eda.problems.benchmarks.nk.has_avx512", lambda: registers)
    landscapes = nk(n=n, k=k, **kind)
    rows = np.random.default_rng(0).integers(0, 2, (21, n))
    for trial, fitness in enumerate(evaluate(landscapes, rows)):
        np.testing.assert_array_equal(fitness, naive_fitness(landscapes.blocks(trial), rows))


@given(st.integers(1, 11), st.integers(0, 10), st.sampled_from(KINDS))
def test_the_nk_optimum_is_that_of_brute_force(n, k, kind):
    landscapes = nk(n=n, k=k % n, **kind)
    np.testing.assert_allclose(
        landscapes.optimum, evaluate(landscapes, all_genomes(n)).max(axis=1), rtol=1e-13
    )


def test_adjacent_blocks_read_the_next_loci_and_hold_uniform_numbers():
    assert nk(n=4, k=1).blocks(0).scopes == [(0, 1), (1, 2), (2, 3), (3, 0)]
    assert nk(n=4, k=1, wrap=False).blocks(0).scopes == [(0, 1), (1, 2), (2, 3)]
    tables = np.concatenate(nk(n=500, k=3, wrap=False).blocks(0).tables)
    assert stats.kstest(497 * tables, "uniform").pvalue > 1e-3


def test_random_neighbours_are_distinct_and_equally_likely():
    landscapes = nk(trials=1000, n=5, k=2, neighbours="random")
    counts = np.zeros((5, 5, 5))
    for trial in range(1000):
        for block, scope in enumerate(landscapes.blocks(trial).scopes):
            assert scope[0] == block
            counts[scope] += 1
    distinct = np.array([len(set(scope)) == 3 for scope in np.ndindex(5, 5, 5)])
    assert_drawn_from(counts.ravel(), distinct / distinct.sum())


def test_shuffling_only_renumbers_loci():
    plain, shuffled = nk(n=30, k=2), nk(n=30, k=2, shuffle=True)
    scopes = shuffled.blocks(1).scopes
    renumbering = [scope[0] for scope in scopes]
    assert sorted(renumbering) == list(range(30)) != renumbering
    assert scopes == [tuple(renumbering[locus] for locus in scope) for scope in plain.blocks(1).scopes]
    assert scopes != shuffled.blocks(0).scopes
    assert (plain.optimum == shuffled.optimum).all()


def test_trials_take_shared_instances_in_turn():
    assert (
        nk(trials=5, n=20, k=2, instances=2).optimum.tolist()
        == nk(n=20, k=2).optimum[[0, 1, 0, 1, 0]].tolist()
    )


def test_an_optimum_that_costs_too_much_is_unknown():
    assert np.isnan(nk(n=200, k=4, neighbours="random").optimum).all()


@given(
    st.lists(
        st.lists(st.integers(0, 69), unique=True, min_size=1, max_size=10).map(tuple), min_size=1, max_size=4
    )
)
def test_any_tables_are_summed_rightly(scopes):
    rng = np.random.default_rng(1)
    blocks = Blocks(70, scopes, [rng.normal(size=2 ** len(scope)) for scope in scopes])
    rows = rng.integers(0, 2, (9, 70))
    fitness = evaluate(FixedInstances.of([blocks], {}).open(1, np.arange(2)), rows)
    np.testing.assert_allclose(fitness, [naive_fitness(blocks, rows)] * 2, atol=1e-13)


def test_onemax_and_traps():
    rows = np.array([[1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 1, 0], [1] * 6])
    trap = TrapSettings(n=6, size=3).prepare().open(1, np.arange(1))
    onemax = OneMaxSettings(n=6).prepare().open(1, np.arange(1))
    assert evaluate(trap, rows).tolist() == [[5, 1, 6]]
    assert evaluate(onemax, rows).tolist() == [[3, 3, 6]]
    assert trap.optimum == onemax.optimum == 6


def test_a_table_of_more_than_16_loci_is_read_for_a_large_batch():
    rng = np.random.default_rng(2)
    blocks = Blocks(70, [tuple(rng.permutation(70)[:17].tolist())], [rng.permutation(2**17).astype(float)])
    rows = rng.integers(0, 2, (150, 70))
    fitness = evaluate(FixedInstances.of([blocks], {}).open(1, np.arange(1)), rows)
    np.testing.assert_array_equal(fitness[0], naive_fitness(blocks, rows))
