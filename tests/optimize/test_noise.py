"""`best.fitness` is no lucky draw, however a noisy search ends."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import maxent_eda as me
from experiments import noise
from experiments.noise import SMALL_GA
from maxent_eda.problems.blackbox import history


@pytest.mark.parametrize("ending", noise.ENDINGS)
@pytest.mark.parametrize("kind", ["Gaussian, weak signal", "pass or fail"])
def test_the_estimate_is_unbiased_and_its_error_covers(kind, ending):
    *_, searches, bias, _, coverage, error, _ = noise.measure(kind, ending, 150, SMALL_GA, range(20))
    assert searches >= 16 and abs(bias) < 0.4 and coverage >= 0.85 and error < 1


def test_the_error_is_honest_on_a_small_budget():
    *_, bias, _, coverage, error, _ = noise.measure("Gaussian, strong signal", "budget", 30, "ga", range(200))
    assert abs(bias) < 0.15 and coverage > 0.9 and error < 1


def test_a_rare_lucky_draw_near_the_end_is_exposed():
    calls = []

    def f(x):
        calls.append(x)
        return x.sum() + 100 * (len(calls) == 190)

    best = me.maximize(f, 20, 200, algorithm=SMALL_GA)
    assert best.fitness < 30 and best.error > 0


def test_a_log_gives_the_same_estimate_to_whoever_reads_it(tmp_path):
    log = tmp_path / "calls.csv"
    first = me.maximize(lambda x, rng: x.sum() + rng.normal(), 20, 200, algorithm=SMALL_GA, log=log)
    again = me.Optimizer(20, log=log).best
    np.testing.assert_equal((again.x, again.fitness, again.error), (first.x, first.fitness, first.error))


def test_an_optimizer_knows_of_noise_only_what_it_is_told():
    told = {noisy: me.Optimizer(8, "random", noisy=noisy) for noisy in ("auto", False)}
    for optimizer in told.values():
        optimizer.tell(np.eye(8, dtype=int), np.arange(8))
    assert np.isnan(told["auto"].best.error) and told[False].best.error == 0
    told["auto"].tell(np.eye(8, dtype=int)[0], 0)
    assert told["auto"].best.error == 0
    told["auto"].tell(np.eye(8, dtype=int)[1], 2)
    assert told["auto"].best.error > 0


@pytest.mark.parametrize("noisy", ["auto", True])
def test_an_optimizer_asks_for_repeats_only_if_told_of_noise(noisy):
    optimizer, rng = me.Optimizer(40, "random", noisy=noisy), np.random.default_rng(0)
    for _ in range(5):
        genomes = optimizer.ask(24)
        assert len(genomes) == 24 and (len(np.unique(genomes, axis=0)) < 24) == (noisy is True)
        optimizer.tell(genomes, rng.normal(size=24))


def test_repeats_do_not_disturb_an_algorithm_that_tries_one_string_at_a_time():
    def tried(noisy, calls):
        optimizer = me.Optimizer(60, "hill-climber", noisy=noisy)
        for _ in range(calls):
            (x,) = optimizer.ask()
            optimizer.tell(x, x.sum())
        return list(dict.fromkeys(optimizer.best.history["genome"]))

    with_repeats = tried(True, 60)
    assert 45 < len(with_repeats) < 55
    assert with_repeats == tried(False, 60)[: len(with_repeats)]


def test_a_history_that_is_too_long_to_keep_still_has_the_winners_calls(monkeypatch):
    monkeypatch.setattr(history, "MAX_HISTORY_BYTES", 24 * 100)
    best = me.maximize(lambda x, rng: x.sum() + rng.normal(), 20, 2000, algorithm=SMALL_GA)
    assert abs(best.fitness - best.x.sum()) < 3 * best.error < 0.5


def test_rare_large_draws_are_not_reported_when_a_callback_stops_the_search():
    def f(x, rng):
        return x.sum() + 100 * (rng.random() < 0.02)

    stop = {"callback": lambda best: best.evaluations >= 300, "algorithm": SMALL_GA}
    found = [me.maximize(f, 20, 600, seed, **stop) for seed in range(12)]
    assert all(best.error > 0 for best in found)
    assert abs(np.mean([best.fitness - best.x.sum() - 2 for best in found])) < 7  # The deviation is 14.


def test_a_lone_value_far_above_the_rest_is_believed_only_once_it_is_repeated():
    optimizer, rng = me.Optimizer(30, "random", noisy=True), np.random.default_rng(0)
    genomes = optimizer.ask(40)
    optimizer.tell(genomes, [*rng.normal(size=39), 100])
    best = optimizer.best
    assert (best.x == genomes[-1]).all() and best.fitness < 5 and best.fitness + 2 * best.error > 100
    again = optimizer.ask(12)
    optimizer.tell(again, 100 * (again == genomes[-1]).all(axis=1) + rng.normal(size=12))
    assert optimizer.best.fitness == pytest.approx(100, abs=3) and optimizer.best.error < 2


def test_passing_or_failing_at_random_is_noticed():
    found = [
        me.maximize(lambda x, rng: rng.random() < 0.7, 20, 100, s, algorithm=SMALL_GA) for s in range(60)
    ]
    assert sum(best.error > 0 for best in found) >= 56


def test_declared_noise_of_unknown_size_has_no_error():
    optimizer = me.Optimizer(8, "random", noisy=True)
    optimizer.tell(optimizer.ask(8), np.ones(8))
    assert np.isnan(optimizer.best.error)


def test_forked_workers_do_not_share_the_draws_of_a_global_generator():
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as workers:
        best = me.maximize(lambda x: np.random.normal(), 20, 40, algorithm="random", executor=workers)
    assert len(set(best.history["fitness"])) >= 39  # Each worker's first draw shows that it is drawn from.
