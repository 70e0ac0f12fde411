"""The whole algorithm, on problems whose answers are known."""

import csv
import pickle
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.space import Space
from maxent_eda.gibbs import archive
from maxent_eda.gibbs.limits import MAX_MODELLED_LOCI
from maxent_eda.gibbs.regression import sample
from maxent_eda.models.learned import Learned
from tests.gibbs.runs import GibbsOnRows, flips_from_earlier, landscape, search
from tests.support import table_index

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("shuffle", "structure", "budget"), [(False, "windows", 500), (True, "sparse", 1000)]
)
def test_it_solves_nk_and_names_the_interactions(shuffle, structure, budget):
    fitness, optimum, pairs = landscape(32, 3, shuffle)
    best = me.maximize(fitness, 32, budget, vectorized=True)
    assert best.fitness == pytest.approx(optimum, rel=1e-12)
    assert (best.learned.structure, best.learned.order, best.learned.transformed) == (structure, 4, False)
    assert {(a, b) for a, b, _ in best.learned.interactions} == pairs
    assert best.learned.unseen_r2 > 0.999


@pytest.mark.parametrize(
    ("seen_through", "noisy"),
    [
        (lambda f: np.exp(8 * f), False),
        (lambda f: np.exp(200 * f), False),
        (lambda f: np.tanh(15 * (f - 0.55)), False),
        (lambda f: 1e-300 * f, False),
        (lambda f: 1e308 * (5 * (f - 0.5)), False),
        (lambda f: f + 1e9, False),
        (lambda f: f + np.random.default_rng(int(1e12 * f[0])).normal(0, 0.01, len(f)), True),
    ],
    ids=["exp", "steep", "sigmoid", "tiny", "huge", "offset", "noise"],
)
def test_it_sees_through_links_scales_and_noise(seen_through, noisy):
    fitness, optimum, _ = landscape(28, 2)
    gibbs, visited = search(lambda rows: seen_through(fitness(rows)), 28, 600, noisy=noisy)
    assert fitness(visited).max() == pytest.approx(optimum, rel=1e-12)
    assert gibbs.learned().unseen_rank_correlation > 0.8


def test_strengths_are_in_the_units_of_the_fitness():
    def f(x):
        spins = 1 - 2 * x
        return 100 + 2 * spins[1] + 3 * spins[4] * spins[15] + 4 * spins[4] * spins[9] * spins[15]

    learned = me.minimize(f, 20, 500).learned
    expected = np.zeros((20, 20))
    expected[1, 1] = 2
    expected[[4, 15, 4, 9, 9, 15], [15, 4, 9, 4, 15, 9]] = 5, 5, 4, 4, 4, 4
    assert learned.matrix() == pytest.approx(expected, abs=1e-3)
    assert [strength for _, _, strength in learned.interactions] == pytest.approx([5, 4, 4], abs=1e-3)
    assert Learned.from_json(learned.to_json()) == learned


def test_pure_noise_teaches_nothing_and_loses_the_model_its_share():
    rng = np.random.default_rng(3)
    gibbs, visited = search(lambda rows: rng.random(len(rows)), 24, 4000, noisy=True)
    assert gibbs.learned().unseen_r2 < 0.1
    assert gibbs.learned().interactions == []
    # The model would ask for scattered strings, and the searches ask for neighbours.
    assert (flips_from_earlier(visited, 3000) <= 2).mean() > 0.6
    assert len(np.unique(visited, axis=0)) == len(visited)


@pytest.mark.parametrize("batches", [[None], [1], [7], [None, 3, 40]], ids=str)
@pytest.mark.parametrize(
    ("space", "size"),
    [
        ({"n": 2}, 4),
        ({"n": 7}, 128),
        ({"n": 16}, 2**16),
        ({"n": 4, "alphabet": 3}, 81),
        ({"n": 9, "ones": 3}, 84),
    ],
    ids=str,
)
def test_it_repeats_no_string_until_the_space_is_used_up(space, size, batches):
    weights = np.random.default_rng(0).normal(size=(space["n"], space["n"]))
    optimizer, asked, pending = me.Optimizer(evaluations=250, **space), [], []
    for count in cycle(batches):
        pending.append(optimizer.ask(count))
        asked += map(tuple, pending[-1])
        if len(asked) >= min(size, 250):
            break
        if len(pending) == len(batches):  # With several sizes, some batches are always outstanding.
            rows = pending.pop(0)
            optimizer.tell(rows, np.diag(rows @ weights @ rows.T))
    assert len(set(asked)) == min(size, len(asked))


@pytest.mark.parametrize("told_at", [0, 10, 60, 400])
def test_once_told_of_noise_it_seeks_no_exact_model(told_at):
    fitness = landscape(16, 1, shuffle=True)[0]
    assert search(fitness, 16, 600)[0].learned().exact
    gibbs = GibbsOnRows(Space(16), 600, np.random.default_rng(0))
    while gibbs.evaluations < 600:
        rows = gibbs.ask()
        if gibbs.evaluations >= told_at:
            gibbs.expect_noise()
        gibbs.tell(rows, fitness(rows))
    assert not gibbs.learned().exact


def test_declared_noise_reaches_it():
    assert me.maximize(np.sum, 16, 400, noisy=False).learned.exact
    assert not me.maximize(np.sum, 16, 400, noisy=True).learned.exact


@pytest.mark.parametrize(
    ("n", "calls", "noisy", "least"), [(100, 400, True, 97), (100, 400, "auto", 97), (200, 150, True, 145)]
)
def test_under_noise_it_returns_a_string_that_its_model_chose(n, calls, noisy, least):
    rng = np.random.default_rng(0)
    target = rng.integers(0, 2, n)

    def matches(rows):
        return (rows == target).sum(axis=1) + rng.normal(0, 2, len(rows))

    found = [me.maximize(matches, n, calls, seed, vectorized=True, noisy=noisy).x for seed in range(5)]
    assert (np.array(found) == target).sum(axis=1).mean() >= least


def test_it_finds_scattered_pairs_in_a_few_large_rounds():
    fitness, optimum, pairs = landscape(24, 1, shuffle=True)
    gibbs, _ = search(fitness, 24, 400, batch=50)
    assert gibbs.archive.best_fitness == pytest.approx(optimum, rel=1e-12)
    assert {(a, b) for a, b, _ in gibbs.learned().interactions} == pairs


def test_it_escapes_deceptive_traps():
    def traps(rows):
        ones = rows.reshape(len(rows), -1, 4).sum(axis=2)
        return np.where(ones == 4, 4, 3 - ones).sum(axis=1)

    assert search(traps, 40, 700)[0].archive.best_fitness == 40


def test_it_searches_where_no_model_fits():
    assert search(lambda rows: rows.cumprod(axis=1).sum(axis=1), 40, 1800)[0].archive.best_fitness == 40


def test_it_climbs_past_the_limit_of_the_model():
    gibbs, visited = search(lambda rows: rows.sum(axis=1), MAX_MODELLED_LOCI + 1, 600)
    assert gibbs.learned() is None
    assert gibbs.archive.best_fitness > visited[:8].sum(axis=1).max() + 120


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(sample, "MAX_SAMPLE", 300)
    monkeypatch.setattr(archive, "MAX_SEEN", 500)
    monkeypatch.setattr(archive, "MAX_HISTORY_LOCI", 10_000)
    rng = np.random.default_rng(0)
    gibbs, _ = search(lambda rows: rows.sum(axis=1) + rng.random(len(rows)), 20, 5000, noisy=True)
    # It takes about 110,000 bytes. Keeping every string, or only every value, would add 70,000 or more.
    assert len(pickle.dumps(gibbs)) < 150_000


@pytest.mark.parametrize("batch", [1, 3])
def test_a_full_sample_replaces_rows_and_keeps_each_with_its_value(batch, monkeypatch):
    monkeypatch.setattr(sample, "MAX_SAMPLE", 10)
    kept = sample.Sample(1, np.random.default_rng(0))
    for numbers in np.arange(30).reshape(-1, batch):
        kept.add(numbers[:, None], numbers / 2, numbers % 2 == 0)
        assert len(set(kept.fitness)) == min(numbers[-1] + 1, 10)
        assert numbers[-1] in kept.genomes
    assert kept.fitness.tolist() == (kept.genomes[:, 0] / 2).tolist()
    assert kept.scattered.tolist() == (kept.genomes[:, 0] % 2 == 0).tolist()


def test_it_learns_from_genomes_that_it_did_not_ask_for():
    fitness, optimum, _ = landscape(24, 2)
    rows = np.random.default_rng(0).integers(0, 2, (300, 24))
    optimizer = me.Optimizer(24)
    optimizer.tell(rows, fitness(rows))
    found = []
    for _ in range(10):
        first = optimizer.ask()[:1]
        found.append(fitness(first)[0])
        optimizer.tell(first, fitness(first))
    assert max(found) == pytest.approx(optimum, rel=1e-12)


@settings(max_examples=30)
@given(st.integers(1, 12), st.lists(st.floats(allow_nan=False), min_size=1, max_size=200), st.integers(0, 9))
def test_any_values_are_accepted(n, values, seed):
    table = np.random.default_rng(seed).choice(values, 2**n)
    gibbs, visited = search(lambda rows: table[table_index(rows)], n, 200)
    assert gibbs.archive.best_fitness == table[table_index(visited)].max()
    if (learned := gibbs.learned()) is not None:
        assert "NaN" not in learned.to_json()
        assert "Infinity" not in learned.to_json()


def test_a_run_writes_what_was_learned(tmp_path):
    config = {
        "problem": {"type": "nk", "n": 12, "k": 1},
        "algorithms": {"ga": {"type": "ga"}, "=$g$": {"type": "gibbs"}},
        "sweep": {"problem.wrap": [False, True], "evaluations": [200]},
    }
    me.run(config, tmp_path, workers=1, quiet=True, trials=2, seed=2)
    with (tmp_path / "interactions.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["locus_a"] != row["locus_b"]]
    chain = {(locus, locus + 1) for locus in range(11)}
    for wrap, pairs in (("false", chain), ("true", chain | {(0, 11)})):
        own = [row for row in rows if (row["problem.wrap"], row["trial"]) == (wrap, "0")]
        assert {(int(row["locus_a"]), int(row["locus_b"])) for row in own} == pairs
    assert {(row["algorithm"], row["sweep.evaluations"]) for row in rows} == {("'=$g$", "200")}
    assert (tmp_path / "learned.png").read_bytes().startswith(b"\x89PNG")


def test_strings_that_were_seen_before_do_not_count_as_predicted():
    table = np.random.default_rng(0).random(256)
    learned = me.maximize(lambda rows: table[rows @ (1 << np.arange(8))], 8, 1000, vectorized=True).learned
    assert learned.unseen_r2 < 0.3


def test_on_a_plateau_it_searches_as_well_as_uniform_sampling():
    found_at = [
        me.maximize(lambda rows: rows[:, :8].all(axis=1), 64, 5000, seed, vectorized=True, optimum=1).found_at
        for seed in range(100)
    ]
    assert np.mean(found_at) < 256 + 3 * 256 / 10
