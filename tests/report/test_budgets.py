"""A report at another budget or target, and on some swept values only."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import maxent_eda as me
from maxent_eda.api import studies
from maxent_eda.cli.commands import report
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.report.latex import latex_files
from maxent_eda.report.results import read_results
from maxent_eda.report.text import summary_text
from maxent_eda.store.reader import StoredRun
from tests.report.simulated import SimulatedRun, grid, point, read_csv, sweep_of, trials_ending_at

TABLES = ("trials", "curves", "summary", "comparisons", "runtimes", "scaling", "ranks", "improvements")
CONVERGING = {
    "stuck": {"type": "ga", "population": 10, "mutation": 0},
    "again": {"type": "ga", "population": 10, "mutation": 0, "restart": True},
    "stops": {"type": "cga", "population": 4, "margin": 0},
    "ea": {"type": "ea"},
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A function that runs a config into a new folder, and draws nothing."""
    monkeypatch.setattr(studies, "write_outputs", read_results)

    def run(config, **overrides):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        me.run({"trials": 8} | config, folder, workers=1, quiet=True, **overrides)
        return folder

    return run


def zeros(x):
    return float(len(x) - x.sum()) / 3


def noisy(x, rng):
    return x.sum() + rng.normal()


def assert_same_tables(view, fresh, lacking=("best_genome", "population_mean"), apart=()):
    """The columns `lacking` may have empty cells in the view, and those `apart` are not compared."""
    for name in TABLES:
        for column, expected in getattr(fresh, name).items():
            found = getattr(view, name)[column]
            is_given = np.full(len(expected), column not in apart)
            if column in lacking:
                is_given &= (found != "") & (found == found)
                assert is_given.any() or column in apart
            if column == "population_mean":  # A run's own budget cuts its last generation short.
                is_given &= fresh.curves["evaluations"] <= fresh.curves["evaluations"].max() / 4
            np.testing.assert_array_equal(found[is_given], expected[is_given], f"{name}: {column}")


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize(
    "problem",
    [
        {"type": "nk", "n": 10, "k": 2},
        {"type": "onemax", "n": 10, "noise": 1.0},
        {"type": "python", "function": zeros, "n": 10, "direction": "minimize", "optimum": 0},
    ],
)
def test_a_smaller_budget_gives_the_tables_of_a_fresh_run(stored, problem, stops):
    config = {"problem": problem, "algorithms": CONVERGING, "stop_at_optimum": stops}
    folder = stored(config, evaluations=300)
    assert (
        np.nanmin(me.load(folder).trials["converged_at"])
        <= 40
        < np.nanmax(me.load(folder).trials["converged_at"])
    )
    for budget in (40, 87):
        assert_same_tables(me.load(folder, budget=budget), me.load(stored(config, evaluations=budget)))


def test_only_the_algorithms_that_are_named_plan_for_their_budget(stored):
    kinds = [kind for kind in ALGORITHMS if kind not in ("python", "imported", "gibbs")]
    config = {"problem": {"type": "nk", "n": 30, "k": 3}, "algorithms": kinds, "trials": 2}
    view = me.load(stored(config, evaluations=1500), budget=450)
    fresh = me.load(stored(config, evaluations=450))
    is_same = view.summary["aocc"] == fresh.summary["aocc"]
    assert fresh.summary["algorithm"][~is_same].tolist() == ["annealing"]
    assert "\nannealing planned for the whole stored budget" in summary_text(view)


def test_a_budget_may_depend_on_n(stored):
    config = {"problem": {"type": "onemax"}, "algorithms": ["ea", "random"], "sweep": {"problem.n": [8, 16]}}
    folder = stored(config, evaluations=200, report={"budget": "2 * N * log(n)"})
    for n, budget in ((8, 34), (16, 89)):
        fresh = me.load(stored(config, evaluations=budget), only=f"problem.n={n}")
        assert_same_tables(me.load(folder, only=f"n={n}"), fresh, apart=["population_mean"])
    assert set(me.load(folder).summary["budget"]) == {"2*n*log(n)"}
    assert me.load(folder, budget="none").trials["evaluations"].min() == 200
    assert me.load(folder, budget="n^2", only="n=8").trials["evaluations"].max() == 64
    with pytest.raises(me.InputError, match=r"n\^2, which is 256, is more than .* 200 .*problem.n=16"):
        me.load(folder, budget="n^2")


def test_a_noisy_function_has_no_final_fitness_at_a_smaller_budget(stored):
    problems = {
        "noisy": {"type": "python", "function": noisy, "n": 10},
        "a": {"type": "onemax", "n": 20},
        "b": {"type": "leading-ones", "n": 20},
    }
    config = {"problems": problems, "algorithms": ["ea", "random"]}
    folder = stored(config, evaluations=100)
    view = me.load(folder, budget=50)
    fresh = me.load(stored(config, evaluations=50), only=["a", "b"])
    assert np.isnan(view.summary["best_mean"][:2]).all() and "noisy" not in view.comparisons["problem"]
    assert view.ranks["mean_rank"].tolist() == fresh.ranks["mean_rank"].tolist()
    assert "Over 2 problems" in summary_text(view) and "no final fitness" in summary_text(view)
    assert not np.isnan(me.load(folder, budget=100).summary["best_mean"]).any()
    with pytest.raises(me.InputError, match="not noisy"):
        me.load(folder, target=5, only="noisy")


@pytest.mark.parametrize("noise", [0, 1.0])
def test_a_target_of_100_percent_is_the_optimum(stored, noise):
    config = {"problem": {"type": "onemax", "n": 10, "noise": noise}, "algorithms": CONVERGING}
    folder = stored(config, evaluations=300)
    assert_same_tables(me.load(folder, target="100%"), me.load(folder, metric="evaluations"), lacking=())


def test_a_target_gives_the_times_of_a_run_that_stops_there(stored):
    problem = {"type": "python", "function": zeros, "n": 12, "direction": "minimize"}
    config = {"problem": problem, "algorithms": CONVERGING, "evaluations": 100}
    folder = stored(config, report={"bounds": [2, 0]})
    fresh = me.load(stored(config, stop_at_optimum=True, **{"problem.optimum": 1 / 3}))
    times = me.load(folder, target=0.3334).trials["evaluations_to_optimum"]
    assert 0 < np.isnan(times).mean() < 1
    np.testing.assert_array_equal(me.load(folder, target="80%").trials["evaluations_to_optimum"], times)
    table = me.load(folder).improvements
    for row, (label, trial) in enumerate(zip(fresh.trials["algorithm"], fresh.trials["trial"], strict=True)):
        is_hit = (table["algorithm"] == label) & (table["trial"] == trial) & (table["best_fitness"] < 0.34)
        np.testing.assert_equal(times[row], table["evaluations"][is_hit][0] if is_hit.any() else np.nan)
    np.testing.assert_array_equal(times == times, fresh.trials["best_fitness"] < 0.34)


def test_stopping_at_the_optimum_does_not_change_the_ert_to_any_target(stored):
    config = {"problem": {"type": "nk", "n": 8, "k": 2}, "algorithms": ["ea", "random"], "evaluations": 500}
    whole = stored(config)
    stopped = stored(config, stop_at_optimum=True)
    target = float(np.median(me.load(whole).trials["optimum"]))
    for view in ({"target": target}, {"target": target, "budget": 99}, {"target": "90%"}):
        assert (
            me.load(stopped, **view).summary["ert"].tolist() == me.load(whole, **view).summary["ert"].tolist()
        )
    assert "beyond the optimum" in summary_text(me.load(stopped, target=target))


def test_a_percentage_is_not_missed_through_rounding():
    trials = replace(trials_ending_at([0.4, 0.3999], 0.7, tolerance=0), random_mean=np.full(2, 0.1))
    run = SimulatedRun([point({"a": trials})])
    assert read_results(run, target="50 %").summary["success_rate"] == 0.5


def test_an_optimum_that_is_beaten_after_the_budget_is_still_wrong():
    run = SimulatedRun([point({"a": trials_ending_at([1.01, 0.9], optimum=1.0)})])
    assert read_results(run, budget=1).trials["best_fitness"].max() < 1
    assert np.isnan(read_results(run, budget=1).trials["gap"]).all()
    assert read_results(run, target=1).summary["success_rate"] == 0.5
    with pytest.raises(me.InputError, match="percentage"):
        read_results(run, target="90%")


def test_every_table_says_what_it_was_judged_by(stored, tmp_path, monkeypatch):
    monkeypatch.setattr("maxent_eda.report.figures.gallery.draw_figures", lambda *_: [])
    config = {"problems": {"om": {"type": "onemax", "n": 20}, "lo": {"type": "leading-ones", "n": 20}}}
    tuned = {"ea": {"type": "ea", "tune": {"mutation": [0.05, 0.1]}}, "random": {"type": "random"}}
    folder = stored(config, algorithms=tuned, evaluations=200, report={"target": {"om": "50%", "lo": 3}})
    assert StoredRun(folder).manifest.points[0].tuning["ea"].metric == "fitness"
    out = tmp_path / "out"
    printed = CliRunner().invoke(report, [str(folder), "--budget", "1e2", "-o", str(out)]).output
    said = "Budget: 100 evaluations; target: 50% for om, fitness 3 for lo."
    assert printed.startswith(said) and said in (out / "report.html").read_text()
    assert "to the target" in printed and "The tuning of ea was for the whole stored budget" in printed
    assert "budget" not in read_csv(out / "tuning.csv")[0]
    for path in set(out.glob("*.csv")) - {out / "tuning.csv"}:
        assert list(read_csv(path)[0].items())[-2:] == [
            ("budget", "100"),
            ("target", '{"om": "50%", "lo": 3.0}'),
        ]
    for text in latex_files(me.load(folder, budget=100)).values():
        assert said.replace("%", r"\%") in text


@pytest.mark.parametrize(
    ("only", "shown"),
    [
        (["problem.n=10"], [(10, "a"), (10, "b")]),
        (["N = 1e1", "n=20", "kind=b"], [(10, "b"), (20, "b")]),
    ],
)
def test_only_takes_swept_values(only, shown):
    summary = read_results(
        sweep_of(grid(**{"problem.n": [10, 20, 30], "kind": "ab"})), only=[*only, "ga"]
    ).summary
    assert list(zip(summary["problem.n"], summary["kind"], strict=True)) == shown


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"budget": 1001}, "budget: 1,001 is more than the trials' 1,000"),
        ({"budget": 0}, "at least 1"),
        ({"budget": "1,000"}, "write 1000"),
        ({"budget": 10.5}, "whole number"),
        ({"budget": "2*m"}, "unknown name"),
        ({"target": "101%"}, "from 0 to 100"),
        ({"target": "0,5"}, "0.5 with a decimal point"),
        ({"target": np.nan}, "fitness or a percentage"),
        ({"target": {"kn": 1}}, "there is no 'kn'"),
        ({"only": "x=3"}, "x is never '3'; choose from 1, 2"),
        ({"only": "y=1"}, "not a swept key"),
    ],
)
def test_a_bad_view_is_refused(view, message):
    with pytest.raises(me.InputError, match=message):
        read_results(sweep_of(grid(x=[1, 2])), **view)


class Guesser:
    def __init__(self, n, rng):
        self.ask = lambda: rng.integers(0, 2, (5, n))

    def tell(self, strings, values):
        pass


class Planner(Guesser):
    def __init__(self, n, rng, evaluations):
        super().__init__(n, rng)


def shifted(x, trial):
    return float(x.sum() + trial % 7)


@pytest.mark.parametrize(("function", "is_fixed"), [(zeros, True), (shifted, False)])
def test_the_report_knows_what_the_users_code_was_told(stored, function, is_fixed):
    algorithms = {
        "blind": {"type": "python", "class": Guesser},
        "plans": {"type": "python", "class": Planner},
        "fixed": {"type": "python", "class": Planner, "options": {"evaluations": 5}},
        "ea": {"type": "ea", "tune": {"mutation": [0.1, 0.2]}},
    }
    config = {"problem": {"type": "python", "function": function, "n": 8}, "algorithms": algorithms}
    text = summary_text(me.load(stored(config, evaluations=20, tuning={"trials": 4}), budget=10))
    assert "\nplans planned for" in text and ("Tuning met the same instances" in text) == is_fixed
