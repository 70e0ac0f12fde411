"""Exporting a study and importing it again gives the same tables."""

import iohinspector
import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.export.improvements import export_csv
from maxent_eda.export.iohprofiler import export_ioh
from maxent_eda.store.reader import StoredRun

FORMATS = {"csv": (export_csv, "*.csv"), "ioh": (export_ioh, "**/*.json")}


def cost(x, trial):
    return float(x @ np.random.default_rng(trial).random(len(x))) + 0.1


def single_precision(x):
    return np.float32(0.1) * np.float32(x.sum())


STUDIES = {
    "problems": {
        "problems": {
            "nk": {"type": "nk", "k": 2, "sweep": {"k": [1, 2]}},
            "=1": {"type": "ising", "instances": 2},
            "trap": {"type": "trap", "size": 3, "shuffle": True},
            "f2": {"type": "ioh", "id": 2, "instance": 3},
            "f2 again": {"type": "ioh", "id": 2, "instance": 52},
            "cost": {"type": "python", "function": cost, "direction": "minimize", "optimum": 0.1},
            "single": {"type": "python", "function": single_precision, "optimum": 0.9, "ones": [0, 9]},
        },
        "sweep": {"problem.n": [9, 36]},
    },
    "sweep": {
        "problem": {"type": "nk", "n": 8, "k": 1},
        "sweep": {"population": [4, 10], "seed": [1, 2], "evaluations": [30, 200]},
        "stop_at_optimum": True,
    },
    "converging": {"problem": {"type": "onemax", "n": 6}, "population": 4, "mutation": 0},
    "noise": {"problem": {"type": "nk", "n": 6, "k": 1, "noise": 0.05}},
}


@pytest.mark.parametrize("name", STUDIES)
def test_an_exported_study_comes_back_the_same(name, tmp_path, tables_only):
    config = {"algorithms": {"ga": "ga", "@rs": "random"}, "trials": 6, "evaluations": 150} | STUDIES[name]
    ours = me.run(config, tmp_path / "ours", workers=1, quiet=True)
    assert 0 < np.nanmean(ours.summary["success_rate"]) < 1
    assert (name == "converging") == np.isfinite(ours.trials["converged_at"]).any()
    for kind, (export, pattern) in FORMATS.items():
        export(StoredRun(tmp_path / "ours"), tmp_path / kind)
        path = str(tmp_path / kind / pattern)
        imported = {"type": "imported", "path": path}
        # The sweep over `population` needs an algorithm that takes it.
        algorithms = {
            "ga": "ga",
            "@rs": imported | {"algorithm": "@rs"},
            "again": imported | {"algorithm": "ga"},
        }
        theirs = me.run(config | {"algorithms": algorithms}, workers=1, quiet=True)
        for table in ("summary", "trials", "curves", "improvements"):
            for label, copy in (("ga", "again"), ("@rs", "@rs")):
                before = getattr(ours, table)
                after = getattr(theirs, table)
                for column in before.keys() - {"algorithm", "best_genome", "population_mean"}:
                    assert_same(
                        after[column][after["algorithm"] == copy],
                        before[column][before["algorithm"] == label],
                    )
        against_itself = theirs.comparisons["algorithm"] == "again"
        assert not theirs.comparisons["wins"][against_itself].any()
        assert not theirs.comparisons["losses"][against_itself].any()


def test_a_swept_key_in_capitals_does_not_clash_with_a_column(tmp_path, tables_only):
    config = {"problem": {"type": "onemax", "n": 20}, "trials": 3, "sweep": {"Evaluations": [2, 50]}}
    ours = me.run(config | {"algorithms": ["random"]}, tmp_path / "ours", workers=1, quiet=True)
    assert ours.summary["sweep.Evaluations"].tolist() == [2, 50]
    (table,) = export_csv(StoredRun(tmp_path / "ours"), tmp_path / "csv")
    imported = {"again": {"type": "imported", "path": str(table)}}
    theirs = me.run(config | {"algorithms": imported}, workers=1, quiet=True)
    assert theirs.trials["best_fitness"].tolist() == ours.trials["best_fitness"].tolist()


def assert_same(made, expected):
    """An `ioh` instance's scaling is undone and done again, which may move the last digits."""
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(made, expected, rtol=1e-11, atol=1e-11)
    else:
        np.testing.assert_array_equal(made, expected)


def test_an_export_ignores_the_reports_budget_and_iohinspector_reads_converged_runs(tmp_path, tables_only):
    config = STUDIES["converging"] | {"algorithms": ["ga"], "report": {"budget": 5, "target": 3}}
    me.run(config, tmp_path, trials=2, evaluations=150, workers=1, quiet=True)
    (table,) = export_csv(StoredRun(tmp_path), tmp_path / "csv")
    lines = table.read_text().splitlines()
    assert lines[0] == "algorithm,trial,evaluations,best_fitness,converged_at"
    assert lines[-1].startswith("ga,1,150,")
    export_ioh(StoredRun(tmp_path), tmp_path / "ioh")
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "ioh"))
    assert manager.overview["evals"].to_list() == [150, 150]


def test_a_noisy_objective_is_judged_by_fresh_calls_on_the_logged_string(tmp_path, tables_only):
    problem = {"type": "python", "function": lambda x, rng: x.sum() + rng.normal(), "n": 4}
    config = {"problem": problem, "algorithms": ["random"], "trials": 4, "evaluations": 300}
    ours = me.run(config, tmp_path / "ours", workers=1, quiet=True)
    assert ours.curves["best_mean"][-1] > 5
    for kind, (export, _) in FORMATS.items():
        export(StoredRun(tmp_path / "ours"), tmp_path / kind)
    algorithms = {"it": {"type": "imported", "path": f"{tmp_path}/ioh/**/*.json"}}
    theirs = me.run(config | {"algorithms": algorithms}, workers=1, quiet=True)
    true_values = [genome.count("1") for genome in ours.trials["best_genome"]]
    assert theirs.trials["best_fitness"] == pytest.approx(true_values, abs=0.6)
    algorithms["it"]["path"] = f"{tmp_path}/csv/*"
    with pytest.raises(me.InputError, match="partly luck"):
        me.run(config | {"algorithms": algorithms}, workers=1, quiet=True)
