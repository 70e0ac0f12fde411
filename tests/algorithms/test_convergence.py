"""`converged_at` and `restart`, judged by the strings that an objective is given."""

import numpy as np
import pytest

from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.search import Start
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.blackbox.objective import ObjectiveProblem

N, BUDGET = 12, 6000
SMALL = {"mutation": 0, "population": 10}
CONVERGING = [
    {"type": "ga", **SMALL},
    {"type": "ga", **SMALL, "survival": "plus", "selection": "tournament"},
    {"type": "maxent", **SMALL},
    {"type": "maxent", **SMALL, "order": 3},
    {"type": "umda", "population": 20, "margin": 0},
    {"type": "pbil", "population": 10, "margin": 0, "rate": 0.5},
    {"type": "cga", "population": 10, "margin": 0},
    {"type": "ecga", "population": 10},
    {"type": "hboa", "population": 10},
    {"type": "gomea", "population": 4},
]
EXPLORING = [
    {"type": "ga", "population": 10, "mutation": 1e-5},
    {"type": "maxent", **SMALL, "smoothing": 1e-5},
    {"type": "maxent", **SMALL, "cliques": [[0, 1]]},
    {"type": "maxent", **SMALL, "order": 2, "wrap": True},
    {"type": "umda", "population": 20, "margin": 1e-5},
]


def watched(algorithm, budget=BUDGET, ones=None):
    """The trial, and each string that it evaluated as a number. No two strings tie."""
    values, seen = np.random.default_rng(0).random(2**N), []

    def objective(x):
        seen.append(int(x @ 2 ** np.arange(N)))
        return values[seen[-1]]

    problem = ObjectiveProblem(
        load=lambda: objective, lengths=(N,), vectorized=False, optimum=None, ones=ones
    )
    return Loop(Setup(problem, load_algorithm(algorithm).start, 1, budget), np.array([3])).run(), seen


@pytest.mark.parametrize("algorithm", CONVERGING, ids=str)
def test_nothing_is_new_after_convergence_unless_it_restarts(algorithm):
    trial, seen = watched(algorithm, 1500)
    (at,) = trial.converged_at
    assert 0 < at < 1000
    assert set(seen[at:]) <= set(seen[:at])
    restarted, more = watched(algorithm | {"restart": True}, 1500)
    assert (restarted.converged_at[0], restarted.evaluations[0]) == (0, 1500)
    assert more[:at] == seen[:at]
    assert len(set(more[at : at + 4]) - set(seen)) >= 3


@pytest.mark.parametrize("ones", [(0, 3), (5, 5)], ids=str)
@pytest.mark.parametrize("algorithm", CONVERGING, ids=str)
def test_nor_does_the_repair_make_anything_new(algorithm, ones):
    trial, seen = watched(algorithm, 1500, ones)
    (at,) = trial.converged_at
    assert at > 0
    assert set(seen[at:]) <= set(seen[:at])


def test_the_cga_goes_on_while_it_is_fixed_on_a_string_outside_the_limit():
    settings = load_algorithm({"type": "cga", "margin": 0})
    for ones, has_converged in ((3, True), (4, False)):
        search = settings.start(Start(Space(N, ones=(0, 3)), 1, np.arange(1)))
        contest = search.waiting[0][0]._replace(step=0.0)
        contest.frequencies[:] = np.arange(N) < ones
        contest.limits[:N] = contest.frequencies * 2**53
        search.waiting[0] = contest, search.waiting[0][1]
        for _ in range(2):
            search.tell(search.ask(), np.zeros((1, 1)))
        assert search.has_converged()[0] == has_converged


@pytest.mark.parametrize("algorithm", EXPLORING, ids=str)
def test_a_search_that_can_still_make_a_new_string_has_not_converged(algorithm):
    trial, seen = watched(algorithm, 400)
    assert trial.converged_at[0] == 0
    assert watched(algorithm | {"restart": True}, 400)[1] == seen


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "algorithm", [each for each in CONVERGING if each["type"] not in ("ecga", "hboa")], ids=str
)
def test_a_trial_does_not_feel_others_converge(algorithm, restart):
    settings = load_algorithm(algorithm | {"restart": restart})
    setup = Setup(NKSettings(n=N, k=3).prepare(), settings.start, 1, 800, True, records_entropy=True)
    together = Loop(setup, np.arange(5)).run()
    assert restart or together.converged_at.any()
    for row in range(5):
        alone = Loop(setup, np.array([row])).run()
        np.testing.assert_equal(together.take(slice(row, row + 1)).columns(), alone.columns())
