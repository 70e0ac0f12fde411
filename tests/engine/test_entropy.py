import numpy as np
import pytest
from scipy.stats import entropy

from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.trials import checkpoints
from maxent_eda.problems.blackbox.objective import ObjectiveProblem


def recorded(algorithm, records_entropy=True):
    batches = []

    def objective(rows):
        batches.append(rows)
        return rows.sum(axis=1)

    problem = ObjectiveProblem(load=lambda: objective, lengths=(70,), vectorized=True, optimum=None)
    setup = Setup(problem, load_algorithm(algorithm).start, 1, 600, records_entropy=records_entropy)
    return Loop(setup, np.array([0])).run().entropy[0], batches


def test_each_checkpoint_has_the_entropy_of_its_batch():
    found, batches = recorded({"type": "ga", "population": 30})
    naive = [np.mean([entropy(np.bincount(locus), base=2) for locus in rows.T]) for rows in batches]
    assert found == pytest.approx([naive[(mark - 1) // 30] for mark in checkpoints(600)])
    assert found[0] > 0.9 > 0.3 > found[-1]


def test_single_strings_have_none_and_it_is_off_by_default():
    assert np.isnan(recorded("hill-climber")[0]).all()
    assert recorded("ga", records_entropy=False)[0].size == 0
