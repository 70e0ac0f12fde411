"""Each locus of a table has the letters that occur there."""

import json
from itertools import product

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.compute.genome_text import for_user, from_user
from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_study
from maxent_eda.store.cells import identity

pytestmark = pytest.mark.usefixtures("tables_only")

MIXED = ("Q", "FIL", "G", "AM", "AEKRS", "E")
ALGORITHMS = {
    **{name: name for name in ("random", "hill-climber", "annealing", "ea", "umda", "gomea", "p3", "gibbs")},
    "ga": {"type": "ga", "mutation": 0.3},
    "brood": {"type": "ea", "children": 5},
    "chain": {"type": "maxent", "smoothing": 0.2},
    "ring": {"type": "maxent", "wrap": True},
    "learned": {"type": "maxent", "cliques": "learned", "order": 3},
}


def table(path, letters, **keys):
    """Write a complete table, and return its problem and the fitness of each genotype."""
    rng = np.random.default_rng(0)
    fitness = {"".join(genotype): rng.random() for genotype in product(*letters)}
    path.write_text("sequence,fitness\n" + "".join(f"{word},{value}\n" for word, value in fitness.items()))
    return {"type": "file", "format": "table", "path": str(path), **keys}, fitness


def point_of(problem, algorithms="ga"):
    return load_study({"problem": problem, "algorithms": algorithms}).points[0]


@pytest.mark.parametrize(("letters", "prefix"), [(MIXED, ""), (("1", "01", "0", "01", "01", "1"), "0b")])
def test_no_algorithm_leaves_a_complete_table_and_its_letters_are_stored(tmp_path, letters, prefix):
    problem, fitness = table(tmp_path / "table.csv", letters)
    config = {"trials": 2, "evaluations": 300, "problem": problem, "algorithms": ALGORITHMS}
    me.run(config, tmp_path / "out", workers=1, quiet=True)
    results = me.load(tmp_path / "out")
    assert np.isfinite(results.curves["population_mean"]).all()
    assert (results.trials["gap"] == 0).mean() > 0.8
    value_of = {prefix + genotype: value for genotype, value in fitness.items()}
    assert [value_of[genome] for genome in results.trials["best_genome"]] == list(
        results.trials["best_fitness"]
    )


def test_only_a_table_whose_space_has_narrowed_gets_other_cells(tmp_path):
    def settings(letters, **keys):
        point = point_of(table(tmp_path / "table.csv", letters, **keys)[0])
        return json.dumps(identity(point.problem_settings.as_used(point.problem), [])["settings"])

    assert settings(["AC", "AC"]) == '{"type": "file", "format": "table", "direction": "maximize"}'
    assert settings(["01", "01"]) == settings(["AC", "AC"]) != settings(["AC", "CG"])
    assert "alphabet" not in settings(["01", "1"], flip=True) + settings(["01", "1"], ones=1)


def test_an_alphabet_gives_every_locus_all_its_letters(tmp_path):
    problem, _ = table(tmp_path / "table.csv", ["01", "1"])
    with pytest.raises(me.InputError, match=r"cga is for binary strings, .* one letter; .* `alphabet`"):
        point_of(problem, "cga")
    assert point_of(problem | {"alphabet": "01"}, "cga").problem.space() == Space(2)
    assert point_of(table(tmp_path / "table.csv", ["AC", "GT"])[0], "cga").problem.alphabet == ("AC", "GT")


def test_the_files_of_a_glob_must_agree_and_have_something_to_search(tmp_path):
    problem, _ = table(tmp_path / "a.csv", ["AC", "CG"])
    table(tmp_path / "b.csv", ["CG", "AC"])
    with pytest.raises(me.InputError, match=r"a\.csv has the letters .* but b\.csv has"):
        point_of(problem | {"path": str(tmp_path / "*.csv")})
    with pytest.raises(me.InputError, match="only one genotype"):
        point_of(table(tmp_path / "a.csv", "AC")[0])


def test_a_users_class_is_told_and_may_ask_the_letters_of_each_locus():
    space = Space(6, MIXED)
    rows = from_user(["QLGASE", "qfgmae"], space)
    assert rows.tolist() == [[0, 2, 0, 0, 4, 0], [0, 0, 0, 1, 0, 0]]
    assert for_user(rows, space) == ["QLGASE", "QFGMAE"]
    with pytest.raises(me.InputError, match="it has 'A' at locus 1"):
        from_user(["QAGASE"], space)


def test_lone_letters_hide_no_strings_from_the_count():
    space = Space(70, ("A",) * 60 + ("AC",) * 10)
    assert [space.count(1023), space.count(1024)] == [None, 1024]
