"""Functions and classes that are given to `run` as objects."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.usercode.fingerprint import Fingerprint
from tests.support import ROOT

CELL = """
import dataclasses, functools, numpy as np
WEIGHTS, NAMES = np.arange(2000.0), {"a", "b", "c"}

@dataclasses.dataclass
class Scale:
    factor: float = 2
    @property
    def twice(self):
        return 2 * self.factor

SCALE = Scale()

@functools.cache
def offset(depth):
    return offset(depth - 1) + 1 if depth else 0

def make(bonus):
    def f(x, extra=0):
        return sum(WEIGHTS[i] for i in x) * SCALE.twice + offset(3) + bonus + extra + len(NAMES)
    return f

f = make(1)
"""


def defined(source):
    names = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), names)
    return names["f"]


def config(function, algorithm="random", **problem):
    problem = {"type": "python", "function": function, "n": 6, **problem}
    return {"trials": 2, "evaluations": 20, "problem": problem, "algorithms": {"a": algorithm}}


def best(config, folder=None, workers=1, **options):
    return me.run(config, folder, workers=workers, quiet=True, **options).trials["best_fitness"].tolist()


@pytest.mark.parametrize(
    "edit",
    [
        ("f = make(1)", "f = make(2)"),
        ("f = make(1)", "f = make(1); WEIGHTS[1000] = 0"),
        ("f = make(1)", "f = make(1); SCALE.factor = 3"),
        ("2 * self", "3 * self"),
        ("+ 1 if", "+ 2 if"),
        ("extra=0", "extra=1"),
        ('"c"', '"d"'),
        ("WEIGHTS[i]", "WEIGHTS[-i]"),
    ],
)
def test_any_change_to_code_or_data_changes_the_fingerprint(edit):
    assert Fingerprint(defined(CELL.replace(*edit))).digest() != Fingerprint(defined(CELL)).digest()


def test_the_fingerprint_is_the_same_in_another_process_and_place():
    script = f"\n\n# A comment\n{CELL}\nf([0])\n"
    script += "from maxent_eda.usercode.fingerprint import Fingerprint\nprint(Fingerprint(f).digest())"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.strip() == Fingerprint(defined(CELL)).digest()


def test_stored_trials_are_used_only_while_the_code_and_its_files_are_the_same(tmp_path):
    data, folder = tmp_path / "bonus.txt", tmp_path / "results"
    # Only rare strings read the file, and the best is none of them, so no stored value betrays a change.
    source = f"def f(x):\n    return LEVEL if x[0] else float(open({str(data)!r}).read())\nLEVEL = 5"
    data.write_text("1")
    assert best(config(defined(source)), folder) == [5, 5]
    stored = {path: path.stat().st_mtime_ns for path in folder.glob("store/*.npz")}
    assert best(config(defined(source)), folder) == [5, 5]
    assert {path: path.stat().st_mtime_ns for path in folder.glob("store/*.npz")} == stored
    data.write_text("7")
    assert best(config(defined(source)), folder) == [7, 7]
    assert best(config(defined(source + "0")), folder) == [50, 50]
    assert me.load(folder).trials["best_fitness"].tolist() == [50, 50]
    with pytest.raises(me.InputError, match="f was given to `run` as an object"):
        me.run(folder / "config.yaml", folder)


class Spelling:
    def __init__(self, n, rng, alphabet, rows):
        self.draw = partial(rng.choice, list(alphabet), (rows, n))

    def ask(self):
        return ["".join(row) for row in self.draw()]

    def tell(self, genomes, fitness):
        assert fitness.tolist() == [2 * word.count("G") for word in genomes]


def test_closures_and_classes_work_in_workers_on_letters_and_with_options():
    def f(x, letter):
        return weight * x.count(letter)

    weight, algorithm = np.int64(2), {"type": "python", "class": Spelling, "options": {"rows": 5}}
    study = config(f, algorithm, alphabet="ACGT", options={"letter": "G"})
    assert best(study, workers=2) == best(study) and min(best(study)) >= 4
    with pytest.raises(me.InputError, match="no parameter `alphabet`"):
        best(config(sum, {"type": "python", "class": lambda n, rng: None}, alphabet=3))


def test_a_scripts_caches_and_classes_survive_the_copy():
    assert best(config(defined(CELL), n=1)) == [11, 11]


def first_weight(x, **options):
    return float(next(iter(options.get("weights", options).values())))


@pytest.mark.parametrize("wrapped", [dict, lambda weights: {"weights": weights}])
def test_options_in_another_order_get_their_own_trials(wrapped):
    orders = {"first": {"a": 1, "b": 2}, "second": {"b": 2, "a": 1}}
    problem = config(first_weight)["problem"]
    problems = {label: problem | {"options": wrapped(weights)} for label, weights in orders.items()}
    study = {"trials": 1, "evaluations": 5, "problems": problems, "algorithms": "random"}
    assert best(study) == [1, 2]
