import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.config.loader import load_algorithm, load_study
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.trials import checkpoints
from maxent_eda.problems.benchmarks.nk import NKSettings


def watched_run(algorithm, budget, stop=False, trials=4, **nk):
    batches = []
    problem, starter = NKSettings(**nk).prepare(), load_algorithm(algorithm).start
    loop = Loop(Setup(problem, starter, 1, budget, stop), np.arange(trials))
    loop.watch = lambda *seen: batches.append(seen)
    return loop.run(), batches


@given(st.integers(1, 400), st.integers(1, 60), st.booleans())
def test_the_record_is_that_of_a_plain_log(budget, population, stop):
    result, batches = watched_run({"type": "ga", "population": population}, budget, stop, n=7, k=2)
    for row in range(4):
        log = np.concatenate([fitness[row] for _, fitness in batches])
        hits = np.flatnonzero(log >= result.optimum[row]) + 1
        log = log[: hits[0]] if stop and len(hits) else log
        best = np.maximum.accumulate(log)
        improved = np.flatnonzero(np.diff(best, prepend=-1))
        trial = result.take(np.array([row]))
        assert trial.evaluations == len(log) == (hits[0] if stop and len(hits) else budget)
        assert trial.evaluations_to_optimum == (hits[0] if len(hits) else 0)
        assert trial.best_fitness == best[-1]
        assert trial.improvement_at.tolist() == (improved + 1).tolist()
        assert trial.improvement_to.tolist() == best[improved].tolist()
        starts = (checkpoints(budget) - 1) // population * population
        means = [
            log[start : start + population].mean() if at <= len(log) else np.nan
            for start, at in zip(starts, checkpoints(budget), strict=True)
        ]
        np.testing.assert_allclose(trial.population_mean[0], means, rtol=1e-13)


def test_gas_and_edas_start_from_one_population():
    firsts = [
        watched_run(algorithm, 100, n=70, k=2)[1][0]
        for algorithm in ("ga", "maxent", {"type": "maxent", "order": 4, "mutation": 0, "unique": True})
    ]
    np.testing.assert_equal(firsts[1:], firsts[:-1])


@pytest.mark.parametrize(
    ("algorithm", "gap", "solved"),
    [
        ({"type": "ga"}, 0.0234, 0.003),
        ({"type": "ga", "crossover": "uniform"}, 0.0244, 0.002),
        ({"type": "maxent", "order": 1}, 0.0239, 0.003),
        ({"type": "maxent"}, 0.0177, 0.008),
        ({"type": "maxent", "mutation": 0}, 0.0296, 0),
        ({"type": "maxent", "order": 3}, 0.0159, 0.009),
        ({"type": "ga", "population": 200}, 0.0141, 0.019),
        ({"type": "maxent", "population": 200}, 0.0114, 0.036),
        ({"type": "maxent", "order": 4, "population": 500}, 0.0018, 0.32),
    ],
)
def test_figure_1s_setting_agrees_with_an_independent_implementation(algorithm, gap, solved):
    """The expected values are means of 3,000 trials of a plain, unpacked program."""
    config = {"trials": 3000, "problem": {"type": "nk", "n": 64, "k": 3}, "algorithms": {"it": algorithm}}
    results = me.run(config, workers=1, quiet=True)
    gaps = results.trials["gap"]
    four_errors = 4 * np.sqrt(2 / 3000)
    assert gaps.mean() == pytest.approx(gap, abs=four_errors * gaps.std() + 5e-5)
    assert (gaps == 0).mean() == pytest.approx(
        solved, abs=four_errors * np.sqrt(max(solved, 5e-4) * (1 - solved))
    )
    assert results.trials["optimum"].mean() == pytest.approx(0.7655, abs=four_errors * 0.015)


def test_trials_that_have_stopped_cannot_fail_their_batch():
    ga = {"type": "ga", "population": 3, "mutation": 0.3, "selection": "proportional"}
    config = {"seed": 5, "trials": 20, "problem": {"type": "onemax", "n": 3}, "algorithms": {"ga": ga}}
    assert me.run(config, stop_at_optimum=True, workers=1, quiet=True).summary["success_rate"] == 1


@pytest.mark.parametrize(
    ("problem", "cause"),
    [({"type": "nk", "n": 100_000, "k": 19}, "memory"), ({"type": "nk", "n": 64, "k": 12}, "too wide")],
)
def test_what_cannot_run_is_refused_before_anything_does(problem, cause):
    with pytest.raises(me.InputError, match=cause):
        load_study({"problem": problem, "algorithms": {"it": {"type": "maxent", "cliques": "problem"}}})


@pytest.mark.parametrize("stop", [False, True])
@pytest.mark.parametrize(
    "algorithm",
    [
        {"type": "ga"},
        {"type": "ga", "selection": {"type": "tournament"}, "crossover": "uniform", "mutation": 0.3},
        {"type": "ga", "selection": {"type": "proportional"}, "crossover_rate": 0.5, "population": 1},
        {"type": "maxent", "population": 7},
    ],
)
@pytest.mark.parametrize("nk", [{"n": 9}, {"n": 70, "shuffle": True, "flip": True}])
def test_generations_on_a_tape_are_those_of_ask_and_tell(algorithm, stop, nk):
    setup = Setup(NKSettings(k=2, **nk).prepare(), load_algorithm(algorithm).start, 1, 1234, stop)
    loop = Loop(setup, np.arange(4))
    loop.search.tell = None  # Only the last batch is left over, and that is never told.
    watched = watched_run(algorithm, 1234, stop, k=2, **nk)[0]
    np.testing.assert_equal(loop.run().columns(), watched.columns())
