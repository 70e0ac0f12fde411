"""Running times, the tables across problems, and the metric, baseline and subset of a report."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import maxent_eda as me
from maxent_eda.api import reports
from maxent_eda.cli.commands import report
from maxent_eda.report.algorithm import latest_at_marks
from maxent_eda.report.results import read_results
from maxent_eda.store.manifest import StoredTuning, Tried
from tests.report.simulated import SimulatedRun, point, read_csv, run_of, sweep_of, trials_ending_at
from tests.support import ROOT

NAN, INF = np.nan, np.inf


def solved_at(times, **columns):
    """A time of 0 is a failure."""
    trials = trials_ending_at(np.sign(times), optimum=1.0)
    return replace(trials, evaluations_to_optimum=np.array(times), **columns)


def timed(times_by_label, **settings):
    trials = {label: solved_at(times) for label, times in times_by_label.items()}
    return point(trials, stop_at_optimum=True, **settings)


def rows(table, *columns):
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


def test_equal_fitness_at_different_speeds_is_a_tested_difference():
    config = {"problem": {"type": "onemax", "n": 50}, "algorithms": ["ga", "hill-climber"]}
    results = me.run(config, trials=30, stop_at_optimum=True, workers=1, quiet=True)
    assert results.comparisons["ties"] == 30 and results.runtimes["wins"] == 30
    assert results.runtimes["ci_high"] < 0.1 and results.runtimes["p_holm"] < 1e-6
    assert results.points[0].comparisons[0].finding == "better"


def test_the_ert_does_not_depend_on_how_long_converged_trials_idle():
    config = {"problem": {"type": "trap", "n": 20, "size": 4}, "algorithms": ["ga"], "population": 200}
    short, long = (
        me.run(config, trials=50, evaluations=budget, stop_at_optimum=True, mutation=0, workers=1, quiet=True)
        for budget in (100_000, 1_000_000)
    )
    assert short.summary["success_rate"] < 1 and short.summary["ert"] == long.summary["ert"]
    assert (np.isnan(short.trials["converged_at"]) != np.isnan(short.trials["evaluations_to_optimum"])).all()


def test_the_exponent_of_the_ea_on_leading_ones_is_2():
    config = {"problem": {"type": "leading-ones"}, "algorithms": ["ea"], "sweep": {"problem.n": [16, 32, 64]}}
    table = me.run(config, trials=30, evaluations=20_000, stop_at_optimum=True, workers=1, quiet=True).scaling
    assert 1.7 < table["ci_low"] < 2 < table["ci_high"] < 2.3


def test_a_failure_loses_to_any_success_however_early_it_converged():
    quitter = solved_at([0, 0, 0, 10], converged_at=np.array([5, 5, 5, 20]))
    results = read_results(SimulatedRun([point({"a": solved_at([900, 1000, 0, 20]), "b": quitter})]))
    assert rows(results.runtimes, "wins", "ties", "losses") == [(1, 1, 2)]
    assert results.summary["ert"].tolist() == [2920 / 3, 25]


def test_scaling_names_the_sizes_that_it_leaves_out(tmp_path):
    run = SimulatedRun(
        [
            timed(
                {"a": [n**2] * 6, "b": [n * (n < 20)] * 6, "c": [0] * 6},
                swept={"problem": "p", "problem.n": n},
            )
            for n in (20, 5, 10)
        ]
    )
    results = read_results(run)
    assert list(results.scaling) == ["problem", "algorithm", "exponent", "ci_low", "ci_high", "sizes"]
    np.testing.assert_allclose(results.scaling["exponent"], [2, 1, NAN])
    sizes = ["fitted: 5 10 20", "fitted: 5 10; unsolved: 20", "unsolved: 5 10 20"]
    assert results.scaling["sizes"].tolist() == sizes
    assert list(results.ranks) == ["algorithm", "mean_rank", "critical_difference", "friedman_p"]
    np.testing.assert_allclose(results.ranks["mean_rank"], [5 / 3, 4.5 / 3, 8.5 / 3])
    results.write_csvs(tmp_path)
    assert {"scaling.csv", "ranks.csv"} <= {path.name for path in tmp_path.iterdir()}
    alone = read_results(SimulatedRun(run.points[:1]), only="a")
    (tmp_path / "alone").mkdir()
    alone.write_csvs(tmp_path / "alone")
    assert {path.stem for path in tmp_path.glob("alone/*")} == {"trials", "curves", "summary", "comparisons"}
    assert not any(len(table["algorithm"]) for table in (alone.ranks, alone.scaling, alone.tuning))


def test_ranks_follow_each_points_metric_direction_and_tolerance():
    finals = {"a": [1.0, 1.0], "b": [1 + 1e-13, 1.0], "c": [2.0, 2.0]}
    points = [timed({"a": [5, 5], "b": [9, 9], "c": [7, 7]}), *run_of(finals, minimize=True).points]
    results = read_results(SimulatedRun(points), metric="evaluations")
    assert [each.metric for each in results.points] == ["evaluations", "fitness"]
    assert results.ranks["mean_rank"].tolist() == [(1 + 1.5) / 2, (3 + 1.5) / 2, (2 + 3) / 2]


def test_a_problem_fills_the_columns_that_only_others_sweep(tmp_path):
    sweep = [{"problem": "1"}, {"problem": "b", "problem.n": 7, "problem.size": 5, "problem.shuffle": True}]
    read_results(sweep_of(sweep, labels=["a"])).write_csvs(tmp_path)
    leading = [list(line.values())[:4] for line in read_csv(tmp_path / "summary.csv")]
    assert leading == [["1", "10", "", ""], ["b", "7", "5", "true"]]


def test_the_tuning_table(tmp_path):
    tried = [
        Tried(
            settings={"population": size},
            cell="",
            trials=5,
            evaluations=9,
            score=score,
            successes=0,
            chosen=bool(score),
        )
        for size, score in [(4, None), (8, 2.5)]
    ]
    tuning = StoredTuning(metric="evaluations", bisects=False, solved_all=False, at_edge=[], tried=tried)
    read_results(SimulatedRun([timed({"a": [1], "b": [2]}, tuning={"b": tuning})])).write_csvs(tmp_path)
    assert [list(line.values()) for line in read_csv(tmp_path / "tuning.csv")] == [
        ["b", '{"population": 4}', "5", "", "false", "evaluations", "9"],
        ["b", '{"population": 8}', "5", "2.5", "true", "evaluations", "9"],
    ]


@pytest.mark.parametrize("bounds", [None, (0.4, 0.6)])
@pytest.mark.parametrize("sign", [1, -1])
def test_areas_and_curves_match_their_naive_twins(sign, bounds):
    optimum, marks = 0.5 + sign * 0.2, np.arange(1, 101)
    finals = 0.5 + np.random.default_rng(0).uniform(-0.2, 0.2, (2, 16))
    run = run_of({"a": finals[0], "b": finals[1]}, optimum, evaluations=100, minimize=sign < 0, bounds=bounds)
    results = read_results(run, metric="aocc")
    best = np.array(
        [latest_at_marks(trials, marks)(trials.improvement_to) for trials in run.points[0][1].values()]
    )
    worst, top = bounds[::sign] if bounds else (optimum - sign * 0.3, optimum)
    shares, [only] = np.clip((best - worst) / (top - worst), 0, 1), results.points
    areas = shares.mean(axis=(1, 2))
    np.testing.assert_allclose(results.summary["aocc"], areas)
    np.testing.assert_allclose(results.aocc_comparisons["difference"], np.diff(areas))
    np.testing.assert_allclose(only.algorithms[0].curve.progress, shares[0].mean(axis=0))


def test_numbers_do_not_depend_on_who_else_is_shown():
    times = dict(zip("abc", np.random.default_rng(0).integers(0, 30, (3, 25)), strict=True))
    every = read_results(SimulatedRun([timed(times)]), baseline="all")
    some = read_results(SimulatedRun([timed(dict(reversed(times.items())))]), baseline="b", only=["c"])
    assert rows(every.runtimes, "algorithm", "baseline") == [("b", "a"), ("c", "a"), ("c", "b")]
    tested = "algorithm", "baseline", "ert_ratio", "ci_low", "ci_high", "p_value"
    assert rows(some.runtimes, *tested) == rows(every.runtimes, *tested)[2:]
    assert rows(some.summary, *some.summary) == rows(every.summary, *every.summary)[:0:-1]


def test_a_hidden_algorithm_still_disproves_an_optimum():
    summary = read_results(run_of({"a": [1.0, 0.5], "b": [2.0, 0.5]}, optimum=1.0), only="a").summary
    assert np.isnan([summary[name] for name in ("success_rate", "ert", "ert_ci_low", "aocc")]).all()


def test_only_takes_problems_too():
    run = sweep_of([{"problem": "p"}, {"problem": "q"}])
    assert rows(read_results(run, only=["q", "eda"]).summary, "problem", "algorithm") == [("q", "eda")]
    assert rows(read_results(run, only="q").summary, "problem", "algorithm") == [("q", "ga"), ("q", "eda")]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"only": ["gomae"]}, "did you mean 'gomea'"),
        ({"baseline": "x"}, "choose from gomea, all"),
        ({"metric": "ert"}, "choose from fitness, evaluations, aocc"),
        ({"metric": "evaluations"}, "known optimum"),
        ({"metric": "aocc"}, "report.bounds"),
    ],
)
def test_a_view_that_cannot_be_had_is_refused(view, message):
    with pytest.raises(me.InputError, match=message):
        read_results(run_of({"gomea": [1.0, 2.0]}), **view)


@pytest.fixture
def stored(tmp_path, tables_only):
    """A folder of the last release. Reports on it write only their tables."""
    return shutil.copytree(ROOT / "tests/stored/format-2", tmp_path / "run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_report_elsewhere_replaces_only_its_own_files(stored, tmp_path):
    before, out = contents(stored), tmp_path / "out"
    reports.report(stored, out, False, baseline="all")
    (out / "notes.txt").write_text("mine")
    assert CliRunner().invoke(report, [str(stored), "--only", "ga", "-o", str(out)]).exit_code == 0
    assert {line["algorithm"] for line in read_csv(out / "summary.csv")} == {"ga"}
    own = json.loads((out / "report.json").read_text())["files"]
    assert {path.name for path in out.iterdir()} == {*own, "report.json", "notes.txt", ".maxent-eda-files"}
    assert contents(stored) == before

    other, papers = shutil.copytree(stored, tmp_path / "other"), tmp_path / "papers"
    papers.mkdir()
    (papers / "summary.csv").write_text("mine")
    before = contents(tmp_path)
    for source, target, overwrite in [(stored, other, True), (stored, papers, False), (other, out, False)]:
        with pytest.raises(me.InputError, match="another folder"):
            reports.report(source, target, overwrite)
    assert contents(tmp_path) == before


def test_a_subset_in_place_says_how_to_get_all_back(stored, caplog):
    (stored / "ranks.csv").write_text("my own analysis")
    reports.report(stored, None, False)
    whole = contents(stored)
    assert whole[stored / "your-ranks.csv"] == b"my own analysis"
    reports.report(stored, None, False, only=["ga"])
    assert f"`maxent-eda report {stored}`" in caplog.text and contents(stored) != whole
    reports.report(stored, stored, False)
    assert contents(stored) == whole


def test_the_summary_has_each_mean_between_the_ends_of_its_interval():
    summary = read_results(SimulatedRun([timed({"a": [0, 0, *range(100, 900, 50)]})])).summary
    assert summary["ert_ci_low"] < summary["ert"] < summary["ert_ci_high"] < INF
    assert summary["best_ci_low"] < summary["best_mean"] < summary["best_ci_high"]


def test_improvements_list_each_new_best_value_and_the_last_evaluation():
    problem = {"type": "leading-ones", "n": 12}
    config = {"problem": problem, "algorithms": ["ea"], "sweep": {"evaluations": list(range(1, 21))}}
    results = me.run(config, trials=3, workers=1, quiet=True)
    assert list(results.improvements)[1:] == ["algorithm", "trial", "evaluations", "best_fitness"]
    best = results.trials["best_fitness"].reshape(20, 3)  # by budget and trial
    expected = [
        (budget, trial, at + 1, best[at, trial])
        for budget in range(1, 21)
        for trial in range(3)
        for at in range(budget)
        if at in (0, budget - 1) or best[at, trial] > best[at - 1, trial]
    ]
    assert rows(results.improvements, "sweep.evaluations", "trial", "evaluations", "best_fitness") == expected
