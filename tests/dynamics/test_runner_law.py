"""The runner's kernels and the map share no code, so each checks the other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import maxent_eda
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics import Experiment, log_transition_probability
from tests.dynamics.support import populations_of, selection
from tests.support import assert_drawn_from

SELECTIONS = [selection("truncation", 0.35), selection("tournament", 2.5), selection("proportional", 2)]
ALGORITHMS = [
    {"type": "ga", "crossover": "one-point", "crossover_rate": 0.7},
    {"type": "ga", "crossover": "two-point"},
    {"type": "ga", "crossover": "uniform", "bias": 0.2, "crossover_rate": 0.9},
    *({"type": "maxent", "order": order} for order in (1, 2, 3, 4)),
    {"type": "maxent", "order": 2, "smoothing": 0.2},
    {"type": "maxent", "order": 2, "wrap": True},
    {"type": "maxent", "cliques": [[0, 3], [1, 3]]},
]
TRAP = {"type": "trap", "n": 4, "size": 2}  # many ties


def experiment(algorithm, problem=TRAP, **settings):
    return Experiment({"problem": problem, "algorithms": {"it": algorithm}, "mutation": 0.05} | settings)


def assert_multinomial(study):
    """Each child is put at a random point of its own cell of G(x); those points must be uniform."""
    data, rng = study.simulate().transitions(), np.random.default_rng(0)
    expected, counts = study.map()(data.parents.toarray()), data.children.toarray()
    rows, genotypes = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
    for keys in (np.broadcast_to(np.arange(expected.shape[1]), expected.shape), expected):
        order = np.argsort(keys, axis=1)
        ends = np.take_along_axis(np.take_along_axis(expected, order, 1).cumsum(1), order.argsort(1), 1)
        points = ends[rows, genotypes] - rng.random(len(rows)) * expected[rows, genotypes]
        assert_drawn_from(np.histogram(points, 20, (0, 1))[0], np.full(20, 1 / 20))
    # Children that depended on each other would scatter more than multinomial ones.
    size = counts[0].sum()
    scatter = np.square(counts - size * expected).sum(axis=1) - size * (expected * (1 - expected)).sum(axis=1)
    assert stats.ttest_1samp(scatter, 0).pvalue > 1e-4


@pytest.mark.parametrize("chosen", SELECTIONS, ids=str)
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_the_runners_children_are_draws_from_the_map(algorithm, chosen):
    trials = 2000 if algorithm["type"] == "ga" else 150
    assert_multinomial(experiment(algorithm, selection=chosen, population=30, evaluations=90, trials=trials))


def test_the_same_on_the_problems_own_blocks():
    problem = {"type": "nk", "n": 5, "k": 1, "shuffle": True}
    assert_multinomial(experiment({"type": "maxent", "cliques": "problem"}, problem, evaluations=300))


def test_the_check_notices_a_slightly_different_algorithm():
    settings = {"selection": SELECTIONS[1], "population": 30, "evaluations": 90, "trials": 2000}
    study = experiment(ALGORITHMS[0], **settings)
    study.map = experiment(ALGORITHMS[0] | {"crossover": "two-point"}, **settings).map
    with pytest.raises(AssertionError):
        assert_multinomial(study)


def test_whole_populations_follow_eq_2():
    settings = {"selection": SELECTIONS[1], "population": 3, "evaluations": 6, "trials": 40_000}
    study = experiment(ALGORITHMS[0], {"type": "onemax", "n": 2}, **settings)
    data, outcomes = study.simulate().transitions(), populations_of(3, 4)
    children = data.children.toarray()[(data.parents.toarray() == [1, 1, 1, 0]).all(axis=1)]
    seen = (children[:, None] == outcomes).all(axis=2).sum(axis=0)
    assert seen.sum() > 3000
    assert_drawn_from(seen, np.exp(log_transition_probability(outcomes, study.map()([1, 1, 1, 0]))))


def test_runs_are_the_trials_of_run_on_instance_0():
    config = {
        "problem": {"type": "nk", "n": 10, "k": 2, "instances": 1},
        "algorithms": {"ga": {"type": "ga"}},
    }
    config |= {"trials": 5, "population": 10, "evaluations": 40}
    study = Experiment(config, {"problem.instances": 3})
    present = study.simulate().counts.toarray().reshape(5, 4, -1).any(axis=1)
    best = np.where(present, study.fitness, 0).max(axis=1)
    assert_array_equal(best, maxent_eda.run(config, workers=1, quiet=True).trials["best_fitness"])


def python_problem(folder, body, **keys):
    (folder / "objective.py").write_text(f"def f(x, rng):\n    return {body}\n")
    return {"type": "python", "function": f"{folder}/objective.py:f", "n": 3} | keys


def test_a_minimised_objective_is_negated_with_locus_0_highest(tmp_path):
    study = experiment({"type": "ga"}, python_problem(tmp_path, "x @ [4, 2, 1]", direction="minimize"))
    assert_allclose(study.fitness, -np.arange(8))
    assert list(study.map().path(10))[-1].argmax() == 0


def test_a_noisy_objective_is_refused(tmp_path):
    with pytest.raises(InputError, match="noisy"):
        experiment({"type": "ga"}, python_problem(tmp_path, "x.sum() + rng.random()")).map()
