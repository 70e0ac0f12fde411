"""`tune` from config to tables."""

import json

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.loader import load_study
from maxent_eda.store.clean import Cleaning
from maxent_eda.store.reader import StoredRun
from maxent_eda.study.tuning import _keys_at_edge
from tests.support import csv_bytes, interrupt_after

pytestmark = pytest.mark.usefixtures("tables_only")

STUDY = {
    "trials": 6,
    "evaluations": 600,
    "stop_at_optimum": True,
    "tuning": {"trials": 8},
    "problems": {"ones": {"type": "onemax", "n": 20}, "nk": {"type": "nk", "n": 12, "k": 1}},
    "algorithms": {
        "ga": {"type": "ga", "tune": {"population": [20, 300], "mutation": [0.03, 0.5]}},
        "eda": {"type": "maxent", "order": 1, "mutation": 0, "tune": {"population": "bisect"}},
    },
}
LOGGING = """
from pathlib import Path

def f(x, trial):
    with open(Path(__file__).with_name("trials.log"), "a") as log:
        print(trial, file=log)
    return x.sum()
"""


def run(config, folder, **options):
    results = me.run(config, folder, **{"workers": 1, "quiet": True} | options)
    return results, json.loads((folder / "run.json").read_text())


def tables(folder):
    return csv_bytes(folder) | {"tuning": (folder / "tuning.csv").read_bytes()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "maxent_eda.api.studies.write_outputs", lambda run: me.load(run.folder).write_csvs(folder)
        )
        run(STUDY, folder)
    return folder


def test_the_reported_trials_are_those_of_the_chosen_settings(finished, tmp_path):
    results = me.load(finished)
    tuning, trials = results.tuning, results.trials
    assert tuning["chosen"].sum() == 4
    for row in np.flatnonzero(tuning["chosen"]):
        problem, label = tuning["problem"][row], tuning["algorithm"][row]
        settings = {key: value for key, value in STUDY["algorithms"][label].items() if key != "tune"}
        plain = {
            "problem": STUDY["problems"][problem],
            "algorithms": {label: settings | json.loads(tuning["settings"][row])},
        }
        alone = me.run(plain, trials=6, evaluations=600, stop_at_optimum=True, workers=1, quiet=True).trials
        rows = (trials["problem"] == problem) & (trials["algorithm"] == label)
        assert list(trials["evaluations"][rows]) == list(alone["evaluations"])


def test_it_says_how_the_choice_came_about(finished):
    tuning = StoredRun(finished).manifest.points[0].tuning
    (chosen,) = (each for each in tuning["ga"].tried if each.chosen)
    assert chosen.settings == {"population": 20, "mutation": 0.03}
    assert tuning["ga"].at_edge == ["population", "mutation"]
    assert min(each.trials for each in tuning["ga"].tried) < 8
    (chosen,) = (each for each in tuning["eda"].tried if each.chosen)
    assert tuning["eda"].solved_all
    assert (chosen.trials, chosen.successes) == (8, 8)
    smaller = [
        each for each in tuning["eda"].tried if each.settings["population"] < chosen.settings["population"]
    ]
    assert all(each.successes < each.trials for each in smaller)
    assert chosen.settings["population"] <= 1.1 * max(each.settings["population"] for each in smaller)


def test_tuning_is_stored_resumed_and_reused(finished, tmp_path, monkeypatch):
    folder, total = tmp_path / "out", 24 + me.load(finished).tuning["trials"].sum()
    with monkeypatch.context() as patch:
        stored = interrupt_after(patch, 20)
        with pytest.raises(KeyboardInterrupt):
            run(STUDY, folder)
    with pytest.raises(me.InputError, match="unfinished"):
        me.load(folder)
    done, (_, work) = sum(len(trials) for _, trials in stored), run(STUDY, folder, workers=2)
    assert (work["trials_reused"], work["trials_computed"]) == (done, total - done)
    assert tables(folder) == tables(finished)
    assert Cleaning(folder).trials == 0
    assert run(STUDY, folder, trials=7)[1]["trials_computed"] == 4
    assert run(STUDY, tmp_path / "copy", reuse=finished)[1]["trials_computed"] == 0
    assert tables(tmp_path / "copy") == tables(finished)


def test_a_bisection_that_fails_takes_the_best_that_it_tried(tmp_path):
    config = {
        "problem": {"type": "trap", "n": 40, "size": 8},
        "algorithms": {"eda": STUDY["algorithms"]["eda"]},
    }
    table = run(config, tmp_path, trials=2, evaluations=300, stop_at_optimum=True)[0].tuning
    assert [json.loads(text)["population"] for text in table["settings"]] == [4, 8, 16, 32, 64, 128, 256]
    assert json.loads(table["settings"][table["chosen"]][0])["population"] in (32, 64)
    tuning = StoredRun(tmp_path).manifest.points[0].tuning["eda"]
    assert (tuning.solved_all, tuning.metric) == (False, "fitness")


def test_a_population_too_small_to_hold_any_fitness_only_fails_its_turn_in_a_bisection(tmp_path):
    ga = {"type": "ga", "selection": "proportional", "mutation": 0.1}
    config = {"problem": {"type": "leading-ones", "n": 5}, "trials": 3, "stop_at_optimum": True}
    with pytest.raises(me.InputError, match="population of zeros"):
        run(config, tmp_path / "fixed", trials=30, algorithms={"ga": ga | {"population": 4}})
    tuned = {"ga": ga | {"tune": {"population": "bisect"}}}
    first = run(config, tmp_path / "tuned", algorithms=tuned)[0].tuning
    assert json.loads(first["settings"][first["chosen"]][0])["population"] > 4
    assert StoredRun(tmp_path / "tuned").manifest.points[0].tuning["ga"].solved_all
    run(config, tmp_path / "shared", algorithms=tuned, workers=2)
    assert tables(tmp_path / "shared") == tables(tmp_path / "tuned")


def test_an_objective_is_tuned_on_other_trial_numbers_and_a_rerun_calls_nothing(tmp_path):
    (tmp_path / "goal.py").write_text(LOGGING)
    config = {
        "trials": 3,
        "evaluations": 20,
        "tuning": {"trials": 6},
        "problem": {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 30, "noisy": False},
        "algorithms": {"ga": {"type": "ga", "tune": {"population": [4, 5]}}},
    }
    run(config, tmp_path / "out")
    calls = np.loadtxt(tmp_path / "trials.log", int)
    assert list(calls[calls < 10**7]) == [0] * 20 + [1] * 20 + [2] * 20
    assert len(calls) >= 60 + 2 * 4 * 20
    assert run(config, tmp_path / "out")[1]["trials_computed"] == 0
    assert len(np.loadtxt(tmp_path / "trials.log")) == len(calls)
    assert run(config, tmp_path / "out", trials=4)[1]["trials_computed"] == 1


@pytest.mark.parametrize("metric", ["fitness", "evaluations"])
def test_a_beaten_optimum_caps_no_score(tmp_path, metric):
    (tmp_path / "goal.py").write_text("def f(x):\n    return x.sum()\n")
    config = {
        "problem": {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 30, "optimum": 18},
        "algorithms": {"ga": {"type": "ga", "population": 10, "tune": {"mutation": [0.5, 0.03]}}},
        "tuning": {"trials": 4},
        "report": {"metric": metric},
    }
    table = run(config, tmp_path / "out", trials=1, evaluations=200)[0].tuning
    assert list(table["chosen"]) == [False, True]
    assert 18 < table["score"][0] < table["score"][1] <= 30


@pytest.mark.parametrize(
    ("algorithm", "key", "values", "at_edge"),
    [
        ("annealing", "start", [1, 2, 5], [True, False, True]),
        ("ga", "mutation", [0, "1/n", 1], [False, False, False]),
        ("ga", "selection.keep", [0.2, 0.5, 1], [True, False, False]),
        ("maxent", "order", [1, 2, 3], [False, False, True]),
        ("gomea", "population", [2, None, 8], [False, False, True]),
    ],
)
def test_a_grid_has_an_edge_wherever_a_further_value_is_allowed(algorithm, key, values, at_edge):
    config = {"problem": {"type": "onemax", "n": 20}, "algorithms": {algorithm: {"tune": {key: values}}}}
    grid = load_study(config).points[0].grids[algorithm]
    assert [key in _keys_at_edge(each, grid, 20) for each in grid.configurations] == at_edge


def test_trials_that_lack_a_record_are_computed_again_but_not_those_that_have_one_too_many(tmp_path):
    config = {"trials": 3, "evaluations": 200, "problem": {"type": "onemax", "n": 20}, "algorithms": "ga"}
    recorded, _ = run(config, tmp_path / "a", record="entropy")
    plain, work = run(config, tmp_path / "a")
    assert (work["trials_computed"], "entropy_mean" in plain.curves) == (0, False)
    run(config, tmp_path / "b")
    assert csv_bytes(tmp_path / "a") == csv_bytes(tmp_path / "b")
    again, work = run(config, tmp_path / "b", record="entropy")
    assert work["trials_computed"] == 3
    assert list(again.curves["entropy_mean"]) == list(recorded.curves["entropy_mean"])


def test_noise_that_is_found_for_tuning_holds_for_every_reported_trial(tmp_path):
    """Random search repeats no string, so its later trials could not find the noise for themselves."""
    (tmp_path / "goal.py").write_text("def f(x, rng):\n    return x.sum() + rng.normal()\n")
    config = {
        "evaluations": 200,
        "tuning": {"trials": 4},
        "problem": {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 40},
        "algorithms": {"ga": {"type": "ga", "tune": {"population": [200, 20]}}, "random": "random"},
    }
    run(config, tmp_path / "grown", trials=1)
    run(config, tmp_path / "grown", trials=3)
    run(config, tmp_path / "fresh", trials=3)
    assert tables(tmp_path / "grown") == tables(tmp_path / "fresh")
    assert all(chunk.estimated.all() for chunk in StoredRun(tmp_path / "grown").chunks(0, "random"))
