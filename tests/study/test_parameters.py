"""Studies of problems with named parameters: a user's function, or a table of factors."""

import csv
import json

import pytest

import maxent_eda as me
from maxent_eda.config.loader import load_study
from maxent_eda.export.iohprofiler import export_ioh
from maxent_eda.problems.files.formats.factors import read_factors
from maxent_eda.store.reader import StoredRun

pytestmark = pytest.mark.usefixtures("tables_only")

OBJECTIVE = """
def score(p):
    assert p["solvent"] != "water" or p["celsius"] < 100
    return p["celsius"] + len(p["solvent"]) + (p["extra"] == "1")
"""
RULES = """
from pathlib import Path

LIMIT = int((Path(__file__).parent / "limit.txt").read_text())

def is_safe(p):
    return p["celsius"] < (100 if p["solvent"] == "water" else LIMIT)
"""
CONFIG = """
trials: 2
evaluations: 80
algorithms: [random, ea]
problem:
  type: python
  function: mine.py:score
  feasible: rules.py:is_safe
  space: {solvent: [DMF, 'a, "b"', water], celsius: [120, 60, 9e1], extra: [null, 1, "1", true]}
"""
TABLE = """run,Base,celsius,dry,yield
1,Na,120,TRUE,5
2,[K+],90,FALSE,7.5
3,Na,9,TRUE,1
4,Na,9.0,TRUE,2
5,Li,9,TRUE,NA
"""
COLUMNS = ["base", "celsius", "dry", "yield"]


def best_strings(results):
    return [json.loads(text) for text in results.trials["best_genome"]]


def test_a_python_problem_is_stored_loaded_exported_and_follows_its_feasible(tmp_path):
    for name, text in {"mine.py": OBJECTIVE, "rules.py": RULES, "limit.txt": "200", "s.yaml": CONFIG}.items():
        (tmp_path / name).write_text(text)
    out = tmp_path / "out"
    wanted = [{"solvent": 'a, "b"', "celsius": 120, "extra": "1"}] * 4
    assert best_strings(me.run(tmp_path / "s.yaml", out, workers=1, quiet=True)) == wanted
    assert best_strings(me.load(out)) == wanted
    rows = csv.DictReader((out / "trials.csv").read_text().splitlines())
    assert [json.loads(row["best_genome"]) for row in rows] == wanted
    assert export_ioh(StoredRun(out), tmp_path / "ioh")
    segments = sorted((out / "store").rglob("*"))
    me.run(out / "config.yaml", out, workers=1, quiet=True)
    assert sorted((out / "store").rglob("*")) == segments
    (tmp_path / "limit.txt").write_text("100")
    again = me.run(tmp_path / "s.yaml", out, workers=1, quiet=True)
    assert {string["celsius"] for string in best_strings(again)} == {90}


def test_a_dict_config_takes_objects_and_the_order_of_parameters_names_the_cell(tmp_path):
    def run(space, **keywords):
        problem = {"type": "python", "function": lambda p: p["a"] - p["b"], "feasible": lambda p: p["a"] != 3}
        config = {
            "trials": 1,
            "evaluations": 60,
            "algorithms": ["random"],
            "problem": problem | {"space": space},
        }
        return best_strings(me.run(config, workers=1, quiet=True, **keywords))

    space = {"a": range(4), "b": range(4)}
    assert run(space, output=tmp_path) == [{"a": 2, "b": 0}]
    assert run(dict(reversed(space.items())), reuse=[tmp_path]) == [{"a": 2, "b": 0}]
    with pytest.raises(me.InputError, match="looks like a range"):
        run({"a": (0, 3), "b": [0]})


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"space": {"a": [1]}, "n": 1}, "n: cannot stand beside `space`"),
        ({"space": {"a": "range(3)"}}, "space: `a` must be a list"),
        ({}, "problem: needs `n`"),
    ],
)
def test_a_bad_space_is_refused(problem, message):
    with pytest.raises(me.InputError, match=message):
        load_study({"algorithms": ["ga"], "problem": {"type": "python", "function": "math:sin", **problem}})


@pytest.mark.parametrize(
    "text", [TABLE, "Title\n" + TABLE.replace(",", ";").replace(".", ",").replace("TRUE", "WAHR")]
)
def test_factors_have_the_values_in_the_file(text, caplog):
    table = read_factors(text, "x", COLUMNS)
    assert repr([each.values for each in table.parameters]) == "[('Na', '[K+]'), (9, 90, 120), (False, True)]"
    assert table.genotypes.tolist() == [[0, 2, 1], [1, 1, 0], [0, 0, 1]]
    assert table.fitness.tolist() == [5, 7.5, 1.5]
    assert 'such as {"base": "Na", "celsius": 9, "dry": true}' in caplog.text


def test_codes_stay_text_and_a_word_among_numbers_gets_a_notice(caplog):
    table = read_factors("a,b,y\n007,1,1\n7,2,1\n7,3,1\n7,4O,1\n", "x", ["a", "b", "y"])
    assert [each.values for each in table.parameters] == [("007", "7"), (1, 2, 3, "4O")]
    assert "x:5: `b` has '4O' among its numbers" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("6,,9,TRUE,1", "x:7: has nothing under `base`"),
        ("6,Na,12", "x:7: has only 3"),
        ('6,Na,"1,200",TRUE,1', "x:7: .*ambiguous"),
    ],
)
def test_an_unclear_row_is_refused(row, message):
    with pytest.raises(me.InputError, match=message):
        read_factors(TABLE + row, "x", COLUMNS)


def test_a_study_of_factors(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    problem = {"type": "file", "format": "table", "path": str(tmp_path / "t.csv"), "columns": COLUMNS}
    config = {"trials": 2, "evaluations": 100, "algorithms": ["random"], "problem": problem}
    results = me.run(config, workers=1, quiet=True)
    assert best_strings(results) == [{"base": "[K+]", "celsius": 90, "dry": False}] * 2
    assert results.trials["gap"].tolist() == [0, 0]
    with pytest.raises(me.InputError, match="shuffle: is for genotypes"):
        load_study(config | {"problem": problem | {"shuffle": True}})
