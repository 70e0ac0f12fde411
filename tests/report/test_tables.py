import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maxent_eda.compute.bits import unpack
from maxent_eda.engine.trials import checkpoints
from maxent_eda.report.algorithm import latest_at_marks
from maxent_eda.report.csvfile import write_columns, write_csv
from maxent_eda.report.results import read_results
from tests.report.simulated import (
    SimulatedRun,
    point,
    read_csv,
    run_of,
    stopped_at_optimum,
    sweep_of,
    trials_ending_at,
)

NAN, INF = np.nan, np.inf
NEEDS_OPTIMUM = ["gap_mean", "success_rate", "median_evaluations_to_optimum", "ert"]
NEEDS_OPTIMUM += ["ert_ci_low", "ert_ci_high", "aocc"]
HEADERS = {
    "trials": "algorithm,trial,best_fitness,optimum,gap,evaluations,evaluations_to_optimum,best_genome,"
    "converged_at",
    "curves": "algorithm,evaluations,best_mean,best_ci_low,best_ci_high,population_mean",
    "summary": "algorithm,trials,best_mean,best_ci_low,best_ci_high,"
    + ",".join(NEEDS_OPTIMUM)
    + ",best_sd,best_q1,best_median,best_q3",
    "comparisons": "algorithm,baseline,difference,ci_low,ci_high,p_value,p_holm,wins,ties,losses,a12",
    "runtimes": "algorithm,baseline,ert_ratio,ci_low,ci_high,p_value,p_holm,wins,ties,losses,a12",
}


def row(table, index=0):
    return {name: column[index] for name, column in table.items()}


def naive_best_so_far(trials, marks):
    ends = np.cumsum(trials.improvement_count)[:-1]
    histories = zip(np.split(trials.improvement_at, ends), np.split(trials.improvement_to, ends), strict=True)
    return np.array([[to[at <= mark][-1] for mark in marks] for at, to in histories])


def test_the_files_hold_exactly_the_tables(tmp_path):
    rng = np.random.default_rng(0)
    tables = read_results(run_of({"a": [*rng.random(19), 1.0], "b": rng.random(20) * 1e-7}, optimum=1.0))
    tables.write_csvs(tmp_path)
    for name, header in HEADERS.items():
        path, table = tmp_path / f"{name}.csv", getattr(pickle.loads(pickle.dumps(tables)), name)
        assert path.read_text().splitlines()[0] == header == ",".join(table)
        assert "nan" not in path.read_text()
        for column, values in table.items():
            cells = [line[column] for line in read_csv(path)]
            parsed = cells if values.dtype == object else [float(cell or "nan") for cell in cells]
            np.testing.assert_equal(parsed, values.tolist())
    assert read_csv(tmp_path / "trials.csv")[19]["evaluations_to_optimum"].isdigit()


@given(st.integers(1, 3000), st.integers(1, 60))
def test_values_at_checkpoints_match_their_naive_twin(budget, steps):
    trials, marks = trials_ending_at([1.0, 2.0, 3.0], budget=budget, steps=steps), checkpoints(budget)
    np.testing.assert_array_equal(
        latest_at_marks(trials, marks)(trials.improvement_to), naive_best_so_far(trials, marks)
    )


@pytest.mark.parametrize("instances", [None, 1, 2, 5, 10, 23, 100])
def test_curves_and_comparisons_use_independent_observations(instances):
    rng = np.random.default_rng(1)
    run = run_of({"a": rng.random(23), "b": rng.random(23)}, optimum=2.0, instances=instances)
    groups = instances if instances in (2, 5, 10) else 23

    def observations(values):
        return np.array([values[group::groups].mean(axis=0) for group in range(groups)])

    a, b = run.points[0][1].values()
    tables = read_results(run)
    curve = {name: column[tables.curves["algorithm"] == "a"] for name, column in tables.curves.items()}
    best = observations(naive_best_so_far(a, checkpoints(1000)))
    low, high = stats.ttest_1samp(best, 0).confidence_interval()
    assert curve["best_mean"] == pytest.approx(best.mean(axis=0))
    assert curve["best_ci_low"] == pytest.approx(low) and curve["best_ci_high"] == pytest.approx(high)
    assert curve["population_mean"] == pytest.approx(observations(a.population_mean).mean(axis=0))
    assert tables.summary["best_mean"][0] == curve["best_mean"][-1]
    assert tables.summary["gap_mean"][0] == pytest.approx(2 - curve["best_mean"][-1])

    differences, pair = observations(b.best_fitness - a.best_fitness), row(tables.comparisons)
    interval = stats.ttest_1samp(differences, 0).confidence_interval()
    assert [pair["difference"], pair["ci_low"], pair["ci_high"]] == pytest.approx(
        [differences.mean(), *interval]
    )
    assert pair["p_value"] == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert (pair["wins"], pair["ties"]) == ((b.best_fitness > a.best_fitness).sum(), 0)


def test_genomes_of_different_lengths_are_written_locus_0_first():
    trials = trials_ending_at([1.0] * 4, n=[1, 64, 70, 3])
    texts = read_results(SimulatedRun([point({"a": trials})], chunk=3)).trials["best_genome"]
    for text, words, n in zip(texts, trials.best_genome, trials.n, strict=True):
        assert text == "0b" + "".join(map(str, unpack(words[:, None], n)[0]))


@pytest.mark.parametrize(
    ("times", "median", "ert"),
    [([100, 300, 500, 0], 400, 1900 / 3), ([100, 300, 0, 0], NAN, 1200), ([0, 0, 0, 0], NAN, NAN)],
)
@pytest.mark.parametrize("stops", [False, True])
def test_unsolved_trials_count_as_infinite_and_cost_their_budget(times, median, ert, stops):
    trials = replace(trials_ending_at(np.sign(times), optimum=1.0), evaluations_to_optimum=np.array(times))
    summary = row(
        read_results(SimulatedRun([point({"a": stopped_at_optimum(trials) if stops else trials})])).summary
    )
    rate = np.count_nonzero(times) / 4
    np.testing.assert_equal([summary[name] for name in NEEDS_OPTIMUM[:4]], [1 - rate, rate, median, ert])


def test_the_population_mean_is_over_the_trials_still_running():
    trials = replace(trials_ending_at([1.0, 1.0], optimum=1.0), evaluations_to_optimum=np.array([100, 500]))
    curves = read_results(SimulatedRun([point({"a": stopped_at_optimum(trials)})])).curves
    marks, means = curves["evaluations"], trials.population_mean
    expected = np.select([marks <= 100, marks <= 500], [means.mean(axis=0), means[1]], NAN)
    np.testing.assert_allclose(curves["population_mean"], expected)
    assert curves["best_mean"][-1] == 1


def test_rounding_errors_are_neither_gaps_nor_wins(caplog):
    tables = read_results(
        run_of({"a": [0.3, 0.3, 0.2], "b": [0.1 + 0.2, 0.3 - 1e-13, 0.2 + 1e-13]}, optimum=0.3)
    )
    assert tables.trials["gap"][[0, 1, 3, 4]].tolist() == [0, 0, 0, 0]
    assert [row(tables.comparisons)[name] for name in ("difference", "p_value", "ties")] == [0, 1, 3]
    assert not caplog.records


def test_minimisation_keeps_gaps_positive_and_wins_follow_the_direction(tmp_path):
    tables = read_results(run_of({"a": [3, 4, 5], "b": [1, 2, 6]}, optimum=1.0, minimize=True))
    tables.write_csvs(tmp_path)
    assert [line["gap"] for line in read_csv(tmp_path / "trials.csv")] == [f"{gap}.0" for gap in "234015"]
    assert [row(tables.comparisons)[name] for name in ("difference", "wins", "losses")] == [-1, 2, 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_beaten_optimum_is_withdrawn_on_its_instance_for_every_algorithm(sign, caplog):
    finals = {"a": sign * np.array([5, 4, 5, 5]), "b": sign * np.array([4, 5, 4, 6])}
    tables = read_results(run_of(finals, optimum=sign * 5.0, instances=2, minimize=sign < 0))
    for column in ("optimum", "gap"):
        assert np.isnan(tables.trials[column]).tolist() == [False, True] * 4
    assert np.flatnonzero(tables.trials["evaluations_to_optimum"] > 0).tolist() == [0, 2]
    assert np.isnan([tables.summary[name] for name in NEEDS_OPTIMUM]).all()
    assert tables.trials["best_fitness"][-1] == sign * 6
    assert len(caplog.records) == 1 and f"b reached {sign * 6.0} in trial 3" in caplog.text


@pytest.mark.parametrize("instances", [1, None])
def test_a_beaten_optimum_is_withdrawn_at_every_point_with_that_problem(instances):
    def at(number, best, n):
        trials = {"a": trials_ending_at(best, optimum=5.0)}
        return point(trials, swept={"x": number}, problem={"type": "python", "n": n}, instances=instances)

    tables = read_results(SimulatedRun([at(0, [4, 5], 8), at(1, [4, 6], 8), at(2, [4, 5], 9)]))
    np.testing.assert_equal(tables.trials["gap"], [NAN, NAN, NAN, NAN, 1, 0])


@pytest.mark.parametrize("key", ["shuffle", "flip", "noise"])
def test_a_beaten_optimum_is_wrong_under_any_disguise(key, caplog):
    def at(value, best):
        trials, problem = {"a": trials_ending_at(best, optimum=5.0)}, {"type": "file", key: value}
        return point(trials, swept={"x": value}, problem=problem, stop_at_optimum=True)

    assert np.isnan(read_results(SimulatedRun([at(0, [4, 5]), at(1, [4, 6])])).trials["gap"]).all()
    assert "run them again" in caplog.text


@pytest.mark.parametrize("unknown", [NAN, INF])
def test_an_optimum_known_for_some_trials_gives_their_gaps_but_no_summary(unknown):
    tables = read_results(run_of({"a": [1, 2, 3]}, optimum=[1, unknown, 5]))
    np.testing.assert_equal(tables.trials["gap"], [0, NAN, 2])
    assert np.isnan([tables.summary[name] for name in NEEDS_OPTIMUM]).all()


@pytest.mark.filterwarnings("error")
def test_infeasible_trials_lose_to_feasible_ones_and_tie_with_each_other(tmp_path):
    tables = read_results(run_of({"a": [-INF, -INF, 1], "b": [-INF, 2, 1]}, optimum=2.0))
    tables.write_csvs(tmp_path)
    summary, pair = read_csv(tmp_path / "summary.csv")[0], read_csv(tmp_path / "comparisons.csv")[0]
    assert [summary[name] for name in ("best_mean", "best_ci_low", "gap_mean")] == ["-inf", "", "inf"]
    assert [pair[name] for name in ("difference", "ci_low", "wins", "ties")] == ["inf", "", "1", "2"]


@pytest.mark.filterwarnings("error")
def test_one_trial_has_means_but_no_intervals():
    tables = read_results(run_of({"a": [1.0], "b": [3.0]}))
    np.testing.assert_equal(list(row(tables.comparisons).values()), ["b", "a", 2, NAN, NAN, 1, 1, 1, 0, 0, 1])
    assert np.isnan(tables.curves["best_ci_low"]).all()


def test_a_single_algorithm_has_a_header_and_no_comparisons(tmp_path):
    tables = read_results(run_of({"a": [1.0, 2.0]}))
    tables.write_csvs(tmp_path)
    assert (tmp_path / "comparisons.csv").read_text() == HEADERS["comparisons"] + "\n"
    assert len(tables.comparisons["p_holm"]) == 0


def test_holm_applies_within_a_point():
    comparisons = read_results(sweep_of([{"x": 1}, {"x": 2}], labels="abc")).comparisons
    raw, corrected = (comparisons[name].reshape(2, 2) for name in ("p_value", "p_holm"))
    assert corrected.min(axis=1).tolist() == (2 * raw.min(axis=1)).tolist()


def test_swept_keys_are_columns_and_budgets_may_differ(tmp_path):
    selection = {"type": "truncation", "keep": 0.2}
    grid = [{"evaluations": e, "problem.wrap": True, "selection": selection, "x": -e} for e in (3, 700)]
    tables = read_results(sweep_of(grid))
    tables.write_csvs(tmp_path)
    for name in HEADERS:
        last = read_csv(tmp_path / f"{name}.csv")[-1]
        cells = [last[key] for key in ("sweep.evaluations", "problem.wrap", "selection", "x")]
        assert cells == ["700", "true", '{"type": "truncation", "keep": 0.2}', "-700"]
    assert tables.curves["evaluations"][tables.curves["sweep.evaluations"] == 3].tolist() == [1, 2, 3] * 2


def test_formulas_are_defused_and_other_text_is_untouched(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "\t1", "-1+1"]
    ordinary = ["ga", "order-2", "-1.5e-3", "a=b", "二阶", 'a,"b"\nc', "a;=1", "<b>x</b>", "_x"]
    write_csv(tmp_path / "x.csv", ["=text", "number"], [(text, -0.1) for text in formulas + ordinary])
    rows = read_csv(tmp_path / "x.csv")
    assert [line["'=text"] for line in rows] == ["'" + text for text in formulas] + ordinary
    assert {line["number"] for line in rows} == {"-0.1"}


def test_removing_one_apostrophe_gives_any_text_back(tmp_path):
    texts = ["".join(letters) for letters in itertools.product(["", *"'=-1 \t\"μ"], repeat=3)]
    write_csv(tmp_path / "x.csv", ["text", "number"], [(text, 0) for text in texts])
    assert [line["text"].removeprefix("'") for line in read_csv(tmp_path / "x.csv")] == texts


def test_swept_text_is_told_from_the_value_that_it_spells():
    tables = read_results(sweep_of([{"x": x} for x in (1, "1", '"1"', None, "null", "a")], labels=["ga"]))
    assert tables.summary["x"].tolist() == ["1", '"1"', r'"\"1\""', "null", '"null"', "a"]


def test_both_writers_give_the_same_bytes(tmp_path):
    rng = np.random.default_rng(0)
    edges = [0.0, -0.0, NAN, INF, -INF, 1e-4, 9.999e-5, 1e15, 9999999999999998.0, 1e16, 5e-324, 2**-44]
    scattered = rng.standard_normal(20_000) * 10.0 ** rng.integers(-7, 19, 20_000)
    floats = np.concatenate([edges, scattered, scattered.round(2), 2.0 ** np.arange(-20, 60)])
    whole = rng.integers(-(2**62), 2**62, len(floats))
    write_csv(tmp_path / "rows.csv", "abc", zip(["=x"] * len(floats), floats, whole, strict=True))
    write_columns(tmp_path / "columns.csv", "abc", [("=x", floats, whole), ("y", floats[:0], whole[:0])])
    assert (tmp_path / "rows.csv").read_bytes() == (tmp_path / "columns.csv").read_bytes()


def test_an_interrupted_csv_leaves_the_old_one(tmp_path):
    def rows():
        yield [2]
        raise KeyboardInterrupt

    write_csv(tmp_path / "x.csv", ["a"], [[1]])
    with pytest.raises(KeyboardInterrupt):
        write_csv(tmp_path / "x.csv", ["a"], rows())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"x.csv": "a\n1\n"}


@given(st.lists(st.tuples(*[st.sampled_from([-INF, 0.0, 1.0, 2.5, 3.0])] * 2), min_size=1), st.booleans())
def test_a12_matches_a_direct_count(pairs, minimize):
    sign = -1 if minimize else 1
    baseline, own = np.array(pairs).T
    results = read_results(run_of({"a": sign * baseline, "b": sign * own}, sign * 3.0, minimize=minimize))
    assert results.comparisons["a12"] == pytest.approx(
        np.mean((own[:, None] > baseline) + 0.5 * (own[:, None] == baseline))
    )
    slow, fast = np.nan_to_num(results.trials["evaluations_to_optimum"], nan=INF).reshape(2, -1)
    expected = stats.mannwhitneyu(slow, fast, method="asymptotic").statistic / len(pairs) ** 2
    assert results.runtimes["a12"] == pytest.approx(expected)


@pytest.mark.parametrize("trials", [2, 3, 10, 23])
def test_deviations_and_quartiles_match_scipy(trials):
    values = np.random.default_rng(trials).random(trials)
    summary = row(read_results(run_of({"a": values}, instances=2, minimize=True)).summary)
    assert summary["best_sd"] == pytest.approx(stats.tstd(values))
    quartiles = [summary[f"best_{name}"] for name in ("q1", "median", "q3")]
    assert quartiles == pytest.approx(stats.scoreatpercentile(values, [25, 50, 75]))


def test_quartiles_survive_infeasible_trials():
    summary = row(read_results(run_of({"a": [-INF, -INF, 1, 2, 3]})).summary)
    np.testing.assert_equal(list(summary.values())[-4:], [NAN, -INF, 1, 2])
