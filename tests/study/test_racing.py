"""The race and the bisection, on made-up trials."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.study.racing import Candidate, Performance, bisect, race


def performance(fitness, spent=None, solved=None):
    count = len(fitness)
    spent = np.full(count, 1000) if spent is None else spent
    solved = np.zeros(count, bool) if solved is None else solved
    return Performance(fitness, spent, spent, solved, np.ones(count, bool), np.full(count, np.nan))


def finish(search):
    """A candidate's `configuration` stands here for all the trials that it could have."""
    try:
        while True:
            for candidate in next(search):
                candidate.performance = candidate.configuration.first(candidate.trials)
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_a_race_chooses_as_well_as_the_full_grid_for_a_third_of_its_trials(scale):
    rng, means = np.random.default_rng(0), -np.array([4, 3.5, 2.5, 1.3, 0.3, 0, 0.2, 0.9, 2.4, 4])
    raced, full, trials = [], [], []
    for _ in range(100):
        fitness = means[:, None] + rng.normal(size=(10, 50)) + 10 * rng.normal(size=50)
        candidates = [Candidate(performance(scale * row)) for row in fitness]
        raced.append(means[candidates.index(finish(race(candidates, 50, "fitness")).winner)])
        full.append(means[fitness.mean(axis=1).argmax()])
        trials.append(np.mean([candidate.trials for candidate in candidates]))
    assert np.mean(raced) > np.mean(full) - 0.05
    assert np.mean(trials) < 50 / 3


def test_running_time_counts_failures():
    rng = np.random.default_rng(1)
    lucky = np.arange(30) % 2 == 0
    gambler = performance(np.zeros(30), np.where(lucky, 10, 10_000), lucky)
    steady = performance(np.zeros(30), rng.integers(900, 1100, 30), np.ones(30, bool))
    choice = finish(race([Candidate(gambler), Candidate(steady)], 30, "evaluations"))
    assert choice.winner.configuration is steady
    assert choice.metric == "evaluations"


@pytest.mark.parametrize("metric", ["evaluations", "aocc"])
def test_fitness_decides_where_the_metric_cannot(metric):
    candidates = [Candidate(performance(np.full(9, value))) for value in (-np.inf, 1.0, 2.0)]
    assert finish(race(candidates, 9, metric)) == (candidates[2], "fitness")


def test_fewer_infeasible_trials_win_where_every_mean_is_infinite():
    rows = [-np.inf] * 5, [9, 9, -np.inf, -np.inf, 9], [1, -np.inf, 1, 1, 1], [2, 2, 2, -np.inf, 2]
    candidates = [Candidate(performance(np.array(row, float))) for row in rows]
    assert finish(race(candidates, 5, "fitness")).winner is candidates[3]


def test_running_time_breaks_a_tie_in_fitness():
    candidates = [
        Candidate(performance(np.ones(9), np.full(9, time), np.ones(9, bool))) for time in (7, 5, 6)
    ]
    assert finish(race(candidates, 9, "fitness")).winner is candidates[1]


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=12))
def test_bisection_comes_within_a_tenth_of_the_smallest_population_that_solves_all(needs):
    def with_population(size):
        return Candidate(performance(np.full(len(needs), size), solved=size >= np.array(needs)))

    found, needed = finish(bisect(with_population, 2500, len(needs))), max(4, *needs)
    if needed > 2048:
        assert found is None
    else:
        assert found.trials == len(needs)
        assert needed <= found.performance.fitness[0] <= 1.1 * needed
