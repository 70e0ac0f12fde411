"""The lower bound of the AOCC, against enumeration."""

import numpy as np
import pytest

from maxent_eda.compute.bits import pack
from maxent_eda.config.loader import load_study
from tests.support import ROOT, all_genomes

SAMPLES = sorted(ROOT.glob("tests/problems/files/samples/*"))
EXACT = [
    {"type": "nk", "n": 9, "k": 2, "shuffle": True, "flip": True},
    {"type": "onemax", "n": 9},
    {"type": "trap", "n": 8, "size": 4},
    {"type": "trap", "n": 10, "size": 5, "flip": True},
    {"type": "jump", "n": 10, "size": 3},
    {"type": "hiff", "n": 8},
    {"type": "ising", "n": 9},
    {"type": "maxsat", "n": 9},
    {"type": "leading-ones", "n": 9},
    *({"type": "file", "format": path.stem, "path": path} for path in SAMPLES),
]


def declared_and_all_values(problem):
    (point,) = load_study({"problem": problem, "algorithms": "ga"}).points
    landscapes = point.problem.open(1, np.array([2]))
    values = landscapes.evaluate(pack(all_genomes(landscapes.n)[np.newaxis]))
    return landscapes.random_mean()[0], values[np.isfinite(values)]


@pytest.mark.parametrize("problem", EXACT, ids=lambda problem: problem.get("format", problem["type"]))
def test_it_is_the_mean_of_all_strings(problem):
    declared, values = declared_and_all_values(problem)
    assert declared == pytest.approx(values.mean(), abs=1e-12)


@pytest.mark.parametrize("problem", [{"type": "labs", "n": 12}, {"type": "ioh", "id": 19, "n": 12}], ids=str)
def test_a_sampled_mean_is_within_its_error(problem):
    declared, values = declared_and_all_values(problem)
    assert declared == pytest.approx(values.mean(), abs=3 * values.std() / 32)


def test_a_long_block_does_not_overflow():
    (point,) = load_study({"problem": {"type": "onemax", "n": 5001}, "algorithms": "ga"}).points
    assert point.problem.open(1, np.array([0])).random_mean()[0] == pytest.approx(2500.5)
