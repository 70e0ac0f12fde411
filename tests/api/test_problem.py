"""`me.problem` is the very instance that a trial of a study meets."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.problems.registry import PROBLEMS
from tests.support import ROOT

SAMPLES = ROOT / "tests/problems/files/samples"
DISGUISED = {"shuffle": True, "flip": True}
SPY = """
import numpy as np

class Spy:
    def __init__(self, n, rng, alphabet, path):
        self.n, self.rng, self.path = n, rng, path
        self.letters = np.array(alphabet)

    def ask(self):
        return self.rng.integers(0, self.letters, (9, self.n))

    def tell(self, genomes, fitness):
        with open(self.path, "ab") as file:
            np.save(file, np.column_stack([genomes, fitness]))
"""


def weighted(x, trial, rng, noise=0):
    return float(x @ np.random.default_rng(trial).random(len(x)) + noise * rng.normal())


CASES = [
    {"type": "nk", "n": 70, "k": 2, "neighbours": "random"} | DISGUISED,
    {"type": "nk", "n": 20, "k": 2, "alphabet": 3, "instances": 2},
    {"type": "onemax", "n": 20, "noise": 2} | DISGUISED,
    {"type": "trap", "n": 20, "size": 4} | DISGUISED,
    {"type": "leading-ones", "n": 9} | DISGUISED,
    {"type": "jump", "n": 20, "size": 3} | DISGUISED,
    {"type": "hiff", "n": 16} | DISGUISED,
    {"type": "labs", "n": 12} | DISGUISED,
    {"type": "ising", "n": 16, "noise": 0.5},
    {"type": "maxsat", "n": 20},
    {"type": "file", "format": "wcnf", "path": str(SAMPLES / "wcnf.txt")} | DISGUISED,
    {"type": "ioh", "id": 2, "n": 16, "instance": 7} | DISGUISED,
    {"type": "python", "function": weighted, "n": 8, "direction": "minimize", "optimum": 0},
    {"type": "python", "function": weighted, "n": 8, "options": {"noise": 1}, "noisy": True},
]


def test_every_type_has_a_case():
    assert {case["type"] for case in CASES} == set(PROBLEMS)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["type"])
def test_it_gives_the_values_that_the_trial_was_told(case, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    spy = {"type": "python", "class": f"{tmp_path}/spy.py:Spy", "options": {"path": f"{tmp_path}/told"}}
    config = {"problem": case, "algorithms": {"spy": spy}, "seed": 5, "trials": 3, "evaluations": 10}
    trials = me.run(config, workers=1, quiet=True).trials
    with (tmp_path / "told").open("rb") as file:
        for trial in range(3):
            told = np.load(file)
            rows = told[:, :-1].astype(int)
            f = me.problem(case, seed=5, trial=trial)
            values = [f(rows[0]), f(rows[1].tolist()), f(tuple(rows[2] * 1.0)), *f(rows[3:])]
            sign = -1 if f.direction == "minimize" else 1  # A class always maximises.
            assert values == (sign * told[:, -1]).tolist()
            assert f.n == rows.shape[1]
            np.testing.assert_equal(np.nan if f.optimum is None else f.optimum, trials["optimum"][trial])


def test_each_file_is_an_instance_with_its_own_length(tmp_path):
    (tmp_path / "1.txt").write_text("2 1\n1 2 3\n")
    (tmp_path / "2.txt").write_text("3 1\n1 3 5\n")
    files = {"type": "file", "format": "maxcut", "path": f"{tmp_path}/*.txt"}
    instances = [me.problem(files, trial=trial) for trial in range(3)]
    assert [(f.n, f.optimum) for f in instances] == [(2, 3), (3, 5), (2, 3)]
    assert instances[1]("0b100") == 5


def test_strings_may_be_words_or_named_parameters():
    f = me.problem({"type": "onemax", "n": 3, "alphabet": "ACGT"})
    assert (f("TAT"), f(["TTT", "AAA"]).tolist(), f(["TAA"]).tolist()) == (2, [3, 0], [1])
    space = {"size": [1, 5], "base": ["a", "bb"]}
    named = {"type": "python", "function": lambda p: p["size"] * len(p["base"]), "space": space}
    g = me.problem(named | {"feasible": lambda p: p["size"] > 1})
    assert g({"size": 5, "base": "bb"}) == 10
    assert g([{"size": 5, "base": "a"}]).tolist() == [5]
    with pytest.raises(me.InputError, match="ruled out"):
        g({"size": 1, "base": "a"})


def test_an_edited_function_is_imported_again(tmp_path):
    for value in (1, 2):
        (tmp_path / "data.py").write_text(f"VALUE = {value}")
        (tmp_path / "f.py").write_text("from data import VALUE\ndef f(x): return VALUE")
        assert me.problem({"type": "python", "function": f"{tmp_path}/f.py:f", "n": 1})([0]) == value


@pytest.mark.parametrize(
    "string", [[0, 1], [0, 1, 2], [0, -1, 1], [0, 0.5, 1], [0, np.nan, 1], [[0], [1, 1]], []]
)
def test_a_wrong_string_is_refused(string):
    with pytest.raises(me.InputError, match="genome"):
        me.problem({"type": "onemax", "n": 3})(string)


def test_wrong_arguments_are_refused():
    with pytest.raises(me.InputError, match="ruled out"):
        me.problem({"type": "onemax", "n": 3, "ones": 1})([1, 1, 0])
    with pytest.raises(me.InputError, match="trial must be"):
        me.problem({"type": "onemax", "n": 3}, trial=-1)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 140), st.sampled_from([2, 3, 17, 256]))
def test_the_kernel_packs_as_the_space_does_and_a_copy_agrees(n, letters):
    f = me.problem({"type": "python", "function": weighted, "n": n, "alphabet": letters}, trial=4)
    rows = np.random.default_rng(n).integers(0, letters, (3, n))
    expected = [weighted(row, 4, np.random.default_rng()) for row in rows]
    assert f(rows).tolist() == f(rows.astype(object)).tolist() == expected
    assert pickle.loads(pickle.dumps(f))(rows[0]) == expected[0]
