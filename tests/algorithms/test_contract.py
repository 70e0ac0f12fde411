"""What every algorithm in the table must do."""

import pickle
from functools import partial

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.compute.bits import unpack
from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.evaluation.additive import FixedInstances
from tests.support import ROOT, naive_fitness

REQUIRED = {
    "python": {"class": f"{ROOT}/tests/algorithms/one_plus_one.py:OnePlusOne", "options": {"flips": 2}}
}
CASES = [{"type": name, **REQUIRED.get(name, {})} for name in SEARCHES if name != "ltga"] + [
    {
        "type": "ga",
        "crossover": "uniform",
        "selection": {"type": "tournament"},
        "survival": "plus",
        "unique": True,
    },
    {"type": "ga", "crossover": "two-point", "population": 1},
    {"type": "ea", "parents": 4},
    {"type": "ea", "parents": 3, "children": 8, "heavy_tail": 1.5},
    {"type": "maxent", "order": 3, "unique": True, "population": 30},
    {"type": "maxent", "order": 3, "wrap": True},
    {"type": "maxent", "order": 3, "cliques": "learned"},
]
BINARY = {"lambda-lambda", "cga", "ecga", "hboa", "python"}  # This `python` class takes no alphabet.
pytestmark = pytest.mark.parametrize(
    "algorithm", CASES, ids=lambda case: "-".join(map(str, case.values()))[:30]
)


def bumpy(x):
    return np.sin(np.arange(1, len(x) + 1)) @ x + 0.7 * (x[1:] @ x[:-1])


def visited(optimize, f, algorithm, n=20, evaluations=250, seed=3):
    seen = []

    def watched(x):
        seen.append(x.copy())
        return f(x)

    return optimize(watched, n, evaluations, seed, algorithm=algorithm), np.array(seen)


@pytest.mark.parametrize(("n", "evaluations"), [(2, 1), (20, 50), (70, 250)])
def test_it_spends_the_budget_and_reports_the_best(algorithm, n, evaluations):
    best, seen = visited(me.maximize, bumpy, algorithm, n, evaluations)
    assert seen.shape == (evaluations, n)
    assert best.evaluations == evaluations
    assert best.fitness == bumpy(best.x) == max(map(bumpy, seen)) == bumpy(seen[best.found_at - 1])


def test_one_locus_ends_a_call_early_but_not_a_trial(algorithm):
    best, seen = visited(me.maximize, bumpy, algorithm, 1, 120)
    assert best.evaluations == len(seen) <= 120
    assert len(seen) == 120 or set(seen.ravel()) == {0, 1}
    assert best.fitness == bumpy(best.x) == max(map(bumpy, seen)) == bumpy(seen[best.found_at - 1])
    problem = FixedInstances.of([Blocks(1, [(0,)], [np.arange(2.0)])], {})
    trial = Loop(Setup(problem, load_algorithm(algorithm).start, 1, 120), np.array([0])).run()
    assert trial.evaluations == 120


def test_the_seed_decides_and_minimising_mirrors_maximising(algorithm):
    _, up = visited(me.maximize, bumpy, algorithm)
    lowest, down = visited(me.minimize, lambda x: -bumpy(x), algorithm)
    assert (up == down).all()
    assert lowest.fitness == -max(map(bumpy, up))
    assert (up != visited(me.maximize, bumpy, algorithm, seed=4)[1]).any()


def test_infeasible_strings_are_ordinary_worst_values(algorithm):
    best, _ = visited(me.maximize, lambda x: -np.inf if x[0] else x.sum(), algorithm, n=8, evaluations=400)
    assert best.x[0] == 0
    with pytest.raises(me.RunError, match=r"none of the 250 strings .* was feasible"):
        visited(me.maximize, lambda x: -np.inf, algorithm)


def test_a_pickled_optimizer_goes_on_alike(algorithm):
    optimizer = me.Optimizer(20, algorithm, seed=2)
    for _ in range(3):
        twin = pickle.loads(pickle.dumps(optimizer))
        genomes = optimizer.ask()
        assert (genomes == twin.ask()).all()
        optimizer = pickle.loads(pickle.dumps(optimizer))
        optimizer.tell(genomes, [bumpy(x) for x in genomes])


def test_a_trial_does_not_feel_its_batch(algorithm):
    settings, problem = load_algorithm(algorithm), NKSettings(n=66, k=2, shuffle=True).prepare()
    setup = Setup(problem, settings.start, 1, 330)
    # Those that take one trial at a time could still keep something from the trial before.
    batches = [[3], [4], [5]] if settings.runs_alone or settings.runs_python else [[3, 4, 5]]
    alone = Loop(setup, np.array([5])).run()
    together = Trials.join([Loop(setup, np.array(batch)).run() for batch in batches]).take(slice(2, 3))
    np.testing.assert_equal(together.columns(), alone.columns())
    blocks = problem.open(1, np.array([5])).blocks(0)
    assert naive_fitness(blocks, unpack(alone.best_genome.T, 66)) == pytest.approx(
        alone.best_fitness, rel=1e-13
    )


@pytest.mark.parametrize("ones", [(0, 3), (5, 5), (66, 66), (0, 0), (64, 66)], ids=str)
def test_no_string_outside_the_limit_is_evaluated(algorithm, ones):
    """Ones pay in one run and cost in the other, so the search presses on each end of the limit."""
    seen, rng, budget = [], np.random.default_rng(0), 40 if algorithm["type"] == "gibbs" else 230

    def noisy_count(x):
        seen.append(x.sum())
        return x.sum() + rng.normal()

    me.maximize(noisy_count, 66, budget, algorithm=algorithm, ones=ones)
    optimizer = me.Optimizer(66, algorithm, ones=ones, direction="minimize")
    for _ in range(3 if len(optimizer.ask()) > 9 else 15):
        genomes = optimizer.ask()
        optimizer.tell(genomes, [noisy_count(x) for x in genomes])
    assert ones[0] <= min(seen) <= max(seen) <= ones[1]

    settings = load_algorithm(algorithm)
    count = Blocks(66, [(locus,) for locus in range(66)], [np.arange(2.0)] * 66)
    for minimize in (False, True):
        problem = FixedInstances.of([count], {}, minimize, ones=ones)
        trial = Loop(Setup(problem, settings.start, 1, budget), np.array([0])).run()
        assert ones[0] <= abs(trial.best_fitness[0]) <= ones[1]


def test_it_searches_a_mixed_alphabet_or_says_that_it_cannot(algorithm):
    sizes = [2, 3, 5] * 6
    if algorithm["type"] in BINARY:
        with pytest.raises(me.InputError, match="is for binary strings"):
            me.maximize(bumpy, 18, algorithm=algorithm, alphabet=sizes)
        return
    best, seen = visited(partial(me.maximize, alphabet=sizes), bumpy, algorithm, 18, 150)
    assert (seen.max(axis=0) < sizes).all()
    assert seen.max() == 4
    assert best.fitness == bumpy(best.x) == max(map(bumpy, seen))
