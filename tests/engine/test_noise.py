"""A study reports what the recommended string is worth."""

import numpy as np
import pytest
from scipy import stats

import maxent_eda as me
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.problems.benchmarks.classics import OneMaxSettings
from maxent_eda.report.text import summary_text


def run(problem, **config):
    config = {"problem": problem, "algorithms": ["ga", "hill-climber"], "evaluations": 300, **config}
    return me.run(config, workers=1, quiet=True)


def ones(results):
    return np.array([genome.count("1") for genome in results.trials["best_genome"]])


def test_added_noise_is_gaussian_and_independent():
    loop = Loop(
        Setup(OneMaxSettings(n=1, noise=3).prepare(), load_algorithm("ga").start, 1, 9999), np.arange(2)
    )
    told = np.hstack([loop.evaluate(np.ones((2, 1, 2000), np.uint64)) for _ in range(2)])
    assert stats.kstest(told.ravel(), stats.norm(1, 3).cdf).pvalue > 1e-3
    assert np.abs(np.corrcoef(told.reshape(4, -1)) - np.eye(4)).max() < 0.08


@pytest.mark.parametrize("stop", [False, True])
def test_tables_hold_true_values_under_added_noise(stop):
    results = run({"type": "onemax", "n": 8, "noise": 1.5}, trials=200, stop_at_optimum=stop)
    trials, worth = results.trials, ones(results)
    assert trials["best_fitness"].tolist() == worth.tolist()
    assert (trials["evaluations_to_optimum"] > 0).tolist() == (worth == 8).tolist()
    assert 0 < (worth == 8).mean() < 1
    assert results.curves["best_mean"].max() < 8 and np.nanmax(results.curves["population_mean"]) <= 8
    assert "true value" in summary_text(results)


@pytest.mark.parametrize("noisy", ["auto", True])
def test_a_noisy_objective_is_estimated_afresh(tmp_path, noisy):
    (tmp_path / "goal.py").write_text("def f(x, rng): return x.sum(axis=1) + rng.normal(0, 3, len(x))")
    problem = {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 8, "vectorized": True}
    results = run(problem | {"optimum": 8, "noisy": noisy}, trials=60, stop_at_optimum=True)
    misses = results.trials["best_fitness"] - ones(results)
    assert abs(misses.mean()) < 2.5 * misses.std() / np.sqrt(120)
    assert misses.std() == pytest.approx(3 / np.sqrt(30), rel=0.2)
    assert results.summary["best_mean"] == pytest.approx(
        results.trials["best_fitness"].reshape(2, -1).mean(1)
    )
    assert results.summary["gap_mean"] == pytest.approx(8 - results.summary["best_mean"])
    assert (results.trials["evaluations"] == 300).all()
    assert (
        np.isnan(results.trials["evaluations_to_optimum"]).all()
        and np.isnan(results.summary["success_rate"]).all()
    )
    assert "curves show the best noisy value" in summary_text(results)


@pytest.mark.parametrize("workers", [1, 2])
def test_noise_on_good_strings_alone_is_found_for_every_algorithm(tmp_path, workers):
    (tmp_path / "goal.py").write_text("def f(x, rng): return x.sum() + (x.sum() > 24) * rng.normal(0, 3)")
    config = {
        "trials": 8,
        "evaluations": 300,
        "problem": {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 30},
        "algorithms": {"weak": {"type": "ga", "mutation": 0.5}, "climber": "hill-climber"},
    }
    found = me.run(config, tmp_path / "out", workers=workers, quiet=True)
    np.testing.assert_equal(
        found.trials, me.run(config, workers=1, quiet=True, **{"problem.noisy": True}).trials
    )
    more = me.run(config, tmp_path / "out", workers=1, quiet=True, trials=9)
    assert np.abs(more.trials["best_fitness"] - ones(more)).max() < 2
