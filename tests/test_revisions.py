"""If one of these fails, stored trials and new ones no longer match.

Raise the `revision` of the algorithm or problem whose numbers changed, and then pin its new digest.
"""

import ast
import hashlib

import numpy as np
import pytest

from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.config.loader import load_study
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.problems.registry import PROBLEMS
from tests.support import ROOT

SAMPLES = ROOT / "tests/problems/files/samples"
STORED = ROOT / "tests/stored"
STRONG = {"selection": "tournament", "survival": "plus", "unique": True}

# By type: its revision, the digest of its trials, and the settings that the digest covers.
PINNED_ALGORITHMS = {
    "ga": (
        1,
        "d648ccd7ef4a",
        [{}, {"crossover": "two-point", "crossover_rate": 0.7}, {"crossover": "uniform", **STRONG}],
    ),
    "maxent": (
        1,
        "1a88356acba3",
        [
            {},
            {"order": 1, "mutation": 0.4},
            {"order": 3, "selection": {"type": "proportional", "power": 2}},
            {"order": 3, "wrap": True},
            {"cliques": "problem"},
            {"cliques": "learned", "order": 3},
        ],
    ),
    "umda": (1, "3be9c101acf3", [{}, {"population": 20, "selection": "tournament", "margin": 0.1}]),
    "pbil": (1, "ce4a8705813f", [{}, {"rate": 0.5}]),
    "cga": (1, "2ed7d19b3d96", [{}, {"population": 10, "margin": 0}]),
    "ecga": (2, "54fb92d37f8a", [{}, {"population": 200}]),
    "hboa": (2, "75cbabcb32ee", [{}, {"population": 100}]),
    "gomea": (2, "43e6414db921", [{}, {"population": 6}]),
    "p3": (1, "d0be088fc40e", [{}]),
    "hill-climber": (1, "e26b1a84d307", [{}]),
    "rls": (1, "0d1a5fa027ce", [{}]),
    "random": (1, "e74711b3707c", [{}]),
    "ea": (
        1,
        "abad63e7d225",
        [{}, {"parents": 4, "heavy_tail": 1.5}, {"parents": 3, "children": 8, "mutation": 0.05}],
    ),
    "lambda-lambda": (1, "aaa9a7bc90bd", [{}]),
    "annealing": (1, "22f5e22b4294", [{}, {"start": 0.01, "end": 0.001}]),
    "gibbs": (4, "e36c7d15fa3c", [{"without": "process"}]),
    "python": (
        1,
        "03e2ef64363e",
        [{"class": f"{ROOT}/tests/algorithms/one_plus_one.py:OnePlusOne", "options": {"flips": 2}}],
    ),
}
PINNED_PROBLEMS = {
    "nk": (
        1,
        "241a349ba9b3",
        [
            {"n": 70, "k": 2, **kind}
            for kind in ({}, {"wrap": False, "instances": 1}, {"shuffle": True}, {"neighbours": "random"})
        ],
    ),
    "onemax": (1, "55b7075fd841", [{"n": 70}, {"n": 20, "noise": 2}]),
    "trap": (1, "feba37e36a33", [{"n": 20, "size": 4}]),
    "leading-ones": (1, "d1ac998da768", [{"n": 70}, {"n": 70, "shuffle": True, "flip": True}]),
    "jump": (1, "269f3d188654", [{"n": 20, "size": 3}]),
    "hiff": (1, "2ce37f192ab1", [{"n": 32}, {"n": 32, "shuffle": True, "flip": True, "instances": 1}]),
    "labs": (1, "f565658c1087", [{"n": 30}]),
    "ising": (1, "6baec1b67c47", [{"n": 25}]),
    "maxsat": (1, "6179b5fd0d72", [{"n": 30}]),
    "file": (
        1,
        "62d2cdcd67b3",
        [
            {"format": "maxcut", "path": STORED / "format-1-mixed/cut.txt"},
            {"format": "gomea", "path": STORED / "format-1-mixed/penalty.txt"},
            *({"format": path.stem, "path": path} for path in sorted(SAMPLES.iterdir())),
        ],
    ),
    "python": (
        1,
        "bde012d616ed",
        [
            {"function": f"{STORED}/{name}/goal.py:f", "n": 9, "optimum": 9}
            for name in ("format-1-mixed", "format-2")
        ],
    ),
    "ioh": (1, "789e0845cba1", [{"id": number, "n": 16} for number in (2, 22, 24)]),
}
# Its fits round differently on other CPUs. So its digest covers the start of a trial, and its constants.
# tests/gibbs/test_pinned.py covers some whole runs.
EVALUATIONS = {"gibbs": 40, "gomea": 5000, "p3": 5000}


def trials_bytes(problem, algorithm, evaluations):
    (point,) = load_study({"problem": problem, "algorithms": {"it": algorithm}}).points
    settings = point.algorithms["it"]
    setup = Setup(point.problem, settings.start, 1, evaluations, told_blocks=settings.is_told_blocks)
    trials = Loop(setup, np.array([1])).run()
    counts = trials.best_genome, trials.improvement_at, trials.evaluations_to_optimum
    values = trials.best_fitness, trials.optimum, trials.improvement_to
    return repr([part.tolist() for part in counts] + [part.round(12).tolist() for part in values])


def constants(package):
    nodes = (node for path in package.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    numbers = [
        node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) in (int, float)
    ]
    return repr(sorted(float(number) for number in numbers if number not in (0, 1, 2)))


def digest(texts):
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", [name for name in SEARCHES if name != "ltga"])
def test_an_algorithm_that_changes_has_a_new_revision(name):
    revision, pinned, cases = PINNED_ALGORITHMS[name]
    problem = {"type": "nk", "n": 70, "k": 1, "shuffle": True}
    texts = [trials_bytes(problem, {"type": name, **case}, EVALUATIONS.get(name, 700)) for case in cases]
    texts.append(constants(ROOT / "maxent_eda" / name))  # Only gibbs has a folder, and the others add "[]".
    assert (SEARCHES[name].revision, digest(texts)) == (revision, pinned)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_problem_that_changes_has_a_new_revision(name):
    revision, pinned, cases = PINNED_PROBLEMS[name]
    texts = [trials_bytes({"type": name, **case}, "hill-climber", 300) for case in cases]
    assert (PROBLEMS[name].revision, digest(texts)) == (revision, pinned)
