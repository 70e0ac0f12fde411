"""Each script in experiments/ gets a tiny run, in an empty folder."""

import csv
import sys
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import maxent_eda as me
from experiments import (
    dynamics_convergence,
    dynamics_learning,
    dynamics_mixtures,
    gibbs,
    gibbs_ablation,
    gibbs_budgets,
    gibbs_cpu,
    gibbs_files,
    gibbs_spaces,
    noise,
    published,
)
from experiments.bench import __main__ as bench
from experiments.bench import interfaces, rows, whole_program
from experiments.small_budgets import __main__ as small_budgets
from experiments.small_budgets import summary, tuning_tasks
from experiments.small_budgets.run import Run
from experiments.small_budgets.task import Crash, Task
from maxent_eda.gibbs.parts import Part
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("tables_only")

TRIALS = 2
EVALUATIONS = 60


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny_studies(monkeypatch):
    """Cut every study down to a few short trials."""
    run = me.run

    def tiny_run(config, output=None, **settings):
        settings |= {"trials": min(TRIALS, settings.get("trials", TRIALS)), "workers": 1, "quiet": True}
        if "sweep" not in settings:
            settings["evaluations"] = EVALUATIONS
        return run(config, output, **settings)

    monkeypatch.setattr(me, "run", tiny_run)


def column(path, name):
    with Path("results", path).open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def numbers(path, name):
    return np.array(column(path, name), float)


def test_noise():
    noise.main({40: 3})
    assert len(column("noise/estimates.csv", "bias")) == len(noise.NOISES) * len(noise.ENDINGS)


def test_published(tiny_studies, monkeypatch):
    monkeypatch.setattr(published, "ROWS", [({"type": "onemax", "n": 4}, {"p3": 10, ("ltga", 40): 20})])
    published.main()
    ratios = numbers("published/medians.csv", "median") / [10, 20]
    assert numbers("published/medians.csv", "ratio") == pytest.approx(ratios, abs=0.01)


def test_gibbs(tiny_studies, monkeypatch):
    monkeypatch.setattr(gibbs, "STUDY", {"problem": {"type": "onemax", "n": 8}, "algorithms": ["gibbs"]})
    monkeypatch.setattr(gibbs, "LANDSCAPE", {"n": 12, "k": 1})
    monkeypatch.setattr(gibbs_cpu, "CASES", {"tiny": (TRIALS, {"n": 12, "k": 1})})
    gibbs.main()
    assert column("gibbs/views.csv", "problem")[0] == "noise"
    assert numbers("gibbs/views.csv", "success_rate")[0] == 1
    assert column("gibbs/cpu.csv", "solved") == ["2", "2"]
    assert (numbers("gibbs/labs.csv", "best_mean") > 1).all()
    assert Path("results/gibbs/shuffled.png").exists()


def test_gibbs_ablation(tiny_studies, monkeypatch):
    cases = [(name, problem, EVALUATIONS, parts) for name, problem, _, parts in gibbs_ablation.cases()]
    monkeypatch.setattr(gibbs_ablation, "cases", lambda: cases)
    gibbs_ablation.main()
    left_out = set(column("gibbs-ablation/parts.csv", "algorithm")) - {"gibbs"}
    assert left_out == {f"no {part}" for part in get_args(Part)}


def test_gibbs_budgets(monkeypatch):
    Path("tiny.yaml").write_text(
        "trials: 12\nsweep: {evaluations: [150]}\nreport: {metric: fitness}\nalgorithms: [gibbs, random]\n"
        "problems: {OneMax: {type: onemax, n: 30}, NK: {type: nk, n: 30, k: 1}}"
    )
    monkeypatch.setattr(sys, "argv", ["gibbs_budgets", "tiny.yaml"])
    gibbs_budgets.main()
    assert column("tiny/verdicts.csv", "gibbs_is") == ["ahead", "ahead"]


def test_gibbs_files_lists_the_files_of_the_committed_results():
    committed = column(ROOT / "results/gibbs-files/verdicts.csv", "problem")
    assert list(gibbs_files.problems(Path())) == list(dict.fromkeys(committed))


def test_gibbs_files(monkeypatch):
    Path("files/graphs").mkdir(parents=True)
    Path("files/graphs/path.txt").write_text("3 2\n1 2 1\n2 3 1\n")
    monkeypatch.setattr(me, "run", partial(me.run, trials=TRIALS, tuning={"trials": TRIALS}, workers=1))
    monkeypatch.setattr(gibbs_files, "FILES", [("graphs", "maxcut", "path.txt")])
    monkeypatch.setattr(sys, "argv", ["gibbs_files", "files"])
    gibbs_files.main()
    assert column("gibbs-files/verdicts.csv", "problem") == ["path.txt"] * 3
    assert column("gibbs-files/verdicts.csv", "gibbs_is") == ["level"] * 3


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [("proteins", 2), ("table landscape.csv", 2), ("features", 2), ("sequences", 12), ("batches", 3)],
)
def test_gibbs_spaces(arguments, lines, tiny_studies, monkeypatch, capsys):
    values = (f"{a}{b}{c},{ord(a) * ord(b) % 7 + ord(c)}\n" for a in "ACGT" for b in "ACGT" for c in "ACGT")
    Path("landscape.csv").write_text("sequences,fitness\n" + "".join(values))
    monkeypatch.setattr(gibbs_spaces, "FEATURE_TASKS", [("wine-lda", 2)])
    monkeypatch.setattr(sys, "argv", ["gibbs_spaces", *arguments.split(), "--batch=6", f"--seeds={TRIALS}"])
    gibbs_spaces.main()
    printed = capsys.readouterr().out
    assert len(printed.splitlines()) == lines and "nan" not in printed


def test_small_budgets_reruns_one_method_and_keeps_the_rest(monkeypatch, capsys):
    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["small_budgets", "--seeds=2", *arguments.split()])
        small_budgets.main()

    run("--methods gibbs random --tasks truss peptide maxsat")
    assert "Skipping maxsat" in capsys.readouterr().out
    before = column("small-budgets/runs/random.csv", "best_100")
    run("--methods random --tasks peptide")
    assert column("small-budgets/runs/random.csv", "best_100") == before
    assert column("small-budgets/runs/gibbs.csv", "evaluations") == ["100"] * 4
    assert column("small-budgets/summary.csv", "seeds") == ["2", "2", "0", "0", "0", "0"] * 2
    assert column("small-budgets/verdicts.csv", "rival") == ["random"] * 6
    assert Path("results/small-budgets/figure.png").exists()


@pytest.mark.parametrize("name", [*small_budgets.base_tasks.TASKS, *tuning_tasks.TASKS, "held-out"])
def test_small_budgets_repairs_are_feasible_and_values_vary(name):
    for build in small_budgets.builders(small_budgets.GROUPS.get(name, [name]), None).values():
        run = Run(build(1), 20)
        small_budgets.METHODS["random"](run, 1)  # A run refuses a string that is not feasible.
        assert len(run.values) == 20
        assert len(set(run.values)) > 2
        assert not np.isnan(run.values).any()


def test_small_budgets_charges_for_a_crash_but_not_for_a_repeat():
    def f(x):
        if x[0] == 0:
            raise Crash
        return float(x[0])

    run = Run(Task(f, [4], feasible=lambda x: x[0] < 3, repair=lambda x: np.minimum(x, 2)), 10)
    assert [run.repaired_value([value]) for value in (0, 3, 2, 0)] == [-np.inf, 2, 2, -np.inf]
    assert run.values == [-np.inf, 2]
    with pytest.raises(ValueError, match="not feasible"):
        run.evaluate(np.array([3]))


def test_small_budgets_verdicts():
    def runs(*values):
        return [dict.fromkeys(summary.BESTS, str(value)) for value in values]

    def verdict(**rivals):
        found = summary.verdicts_of("task", {"gibbs": runs(7, 13), **rivals})[0]
        return found.gibbs_is, found.rival

    # The standard errors are 3 and 4, so that of the difference is 5.
    assert verdict(smac=runs(-5, 3)) == ("ahead", "smac")
    assert verdict(smac=runs(-5, 3), tpe=runs(-3, 5)) == ("level", "tpe")
    assert verdict(smac=runs(15, 23)) == ("level", "smac")
    assert verdict(smac=runs(0, 100), tpe=runs(17, 25)) == ("behind", "tpe")


def test_dynamics_convergence(monkeypatch):
    for name, value in {"POPULATIONS": (30, 3000), "DRAWN": (30, 3000), "RUNS": 4}.items():
        monkeypatch.setattr(dynamics_convergence, name, value)
    dynamics_convergence.main()
    small, large = numbers("dynamics_convergence/distances.csv", "distance").reshape(2, 2).T
    assert (large < small / 2).all()


def test_dynamics_learning(monkeypatch):
    monkeypatch.setattr(dynamics_learning, "AMOUNTS", (30,))
    monkeypatch.setattr(dynamics_learning, "REPEATS", 3)
    dynamics_learning.main()
    errors = numbers("dynamics_learning/errors.csv", "error")
    assert len(errors) == 6 and (errors < 5 * numbers("dynamics_learning/errors.csv", "cramer_rao")).all()


def test_dynamics_mixtures(monkeypatch):
    monkeypatch.setattr(dynamics_mixtures, "RUNS", 10)
    dynamics_mixtures.main()
    assert numbers("dynamics_mixtures/weights.csv", "weight").sum() == pytest.approx(4, abs=0.01)


def test_bench(monkeypatch):
    wanted = {
        row.interface: row for row in rows.all_rows() if row.algorithm == "ga" and "vectorized" in row.case
    }
    peers = [row for row in rows.all_rows() if row.algorithm in ("NumPy's GA", "DEAP's GA")]
    monkeypatch.setattr(bench, "all_rows", lambda: [wanted["maximize"], wanted["Optimizer"], *peers])
    monkeypatch.setattr(whole_program, "GROUPS", {})
    monkeypatch.setattr(interfaces, "_LANDSCAPES", 2)
    monkeypatch.setattr("os.sched_setaffinity", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["bench", "--seconds=0.0001"])
    bench.main()
    assert column("bench/costs.csv", "interface") == ["maximize", "Optimizer", "peer", "peer"]
    assert all(0 < float(gap) < 0.06 for gap in column("bench/costs.csv", "gap_mean")[2:])


def test_bench_runs_a_study_from_python_and_as_a_command():
    config = {"problem": rows.nk(), "algorithms": ["ga"], "evaluations": 200}
    assert interfaces.study(config, 3).evaluations == interfaces.command(config, 3).evaluations == 600
