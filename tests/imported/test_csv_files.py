"""CSV files of runs, as other programs and spreadsheets write them."""

import gzip
import json
from contextlib import nullcontext, suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.imported import csv_rows
from maxent_eda.report.text import summary_text
from maxent_eda.tabular.table import Table

ONEMAX = {"type": "onemax", "n": 8}
NK = {"type": "nk", "n": 6, "k": 2}
HEADER = "trial,evaluations,best_fitness\n"
CLEAN = HEADER + "0,1,3\n0,4,8\n0,20,8\n1,1,5\n1,9,6\n1,15,7\n1,20,7\n"


def imported(folder, text, output=None, **config):
    (folder / "runs.csv").write_text(text)
    algorithms = {"it": {"type": "imported", "path": f"{folder}/runs*"}}
    config = {"problem": ONEMAX, "algorithms": algorithms, "trials": 2, "evaluations": 20} | config
    return me.run(config, output, workers=1, quiet=True)


def rows(results):
    table = results.improvements
    return np.column_stack([table["trial"], table["evaluations"], table["best_fitness"]]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy runs\n\n" + CLEAN.upper().replace(",", ";").replace(";7\n", ";7,0\n"),
        HEADER + "".join(sorted(CLEAN.splitlines(keepends=True)[1:], reverse=True)),
        CLEAN.replace("1,1,5", HEADER + "1.0,1e0,5") + "1,20,7\n",
        "n,seed,run,evals,best\n"
        + "".join(f"{n},{n * 7},{line}\n" for n in (8, 9) for line in CLEAN.split()[1:]),
        CLEAN.replace("best_fitness", "fitness").replace("0,20,8", "0,20,2"),
    ],
)
def test_other_spellings_give_the_same_trials(tmp_path, text):
    assert rows(imported(tmp_path, text)) == [list(map(float, line.split(","))) for line in CLEAN.split()[1:]]


def test_a_log_of_every_evaluation_in_several_files_gives_the_best_so_far(tmp_path):
    problem = {"type": "ising", "n": 9}
    strings = np.random.default_rng(0).integers(0, 2, (30, 9))
    values = np.array([me.problem(problem, trial=trial)(strings) for trial in range(2)])
    texts = [
        "trial,evaluations,fitness\n" + "".join(f"{trial},{i},{y}\n" for i, y in enumerate(own, 1))
        for trial, own in enumerate(values)
    ]
    (tmp_path / "runs-0.csv.gz").write_bytes(gzip.compress(texts[0].encode()))
    curve = imported(tmp_path, texts[1], problem=problem).curves["best_mean"]
    assert curve.tolist() == np.minimum.accumulate(values, axis=1).mean(axis=0)[:20].tolist()


@pytest.mark.parametrize("style", ["%.4f", "%g", "%.10f", "%.8e", "%r"])
def test_the_optimum_is_reached_at_the_files_precision_and_nothing_less_is(tmp_path, style):
    optima = [me.problem(NK, trial=trial).optimum for trial in range(20)]
    short = np.tile([0, 3e-4 if style == "%.4f" else 3e-6], 10)
    ends = (optima - short).tolist()
    text = "".join(f"{t},1,{style % (y / 3)}\n{t},5,{style % y}\n" for t, y in enumerate(ends))
    trials = imported(tmp_path, HEADER + text, problem=NK, trials=20).trials
    assert (trials["evaluations_to_optimum"] == 5).tolist() == (short == 0).tolist()
    assert (trials["gap"] == 0).tolist() == (short == 0).tolist()


@pytest.mark.parametrize(("value", "successes"), [("0.7", 1), ("0.700", 0), ("0.75", None)])
def test_zeros_at_the_end_count_as_precision(tmp_path, value, successes):
    problem = {"type": "python", "function": sum, "n": 3, "optimum": 0.72}
    with pytest.raises(me.InputError, match="beyond the optimum") if successes is None else nullcontext():
        results = imported(tmp_path, f"{HEADER}0,1,{value}\n", problem=problem, trials=1)
        assert results.summary["success_rate"] == successes


def test_where_a_run_ends(tmp_path, caplog):
    def spent(text, **config):
        return imported(tmp_path, text, **config).trials["evaluations"].tolist()

    assert spent(CLEAN, stop_at_optimum=True) == [4, 20]
    assert rows(imported(tmp_path, CLEAN, evaluations=10))[-2:] == [[1, 9, 6], [1, 10, 6]]
    assert not caplog.text
    assert spent(CLEAN, evaluations=50) == [20, 20]
    note = "Some imported runs end before the budget, and keep their last value: it (1 of 2 trials)."
    assert note in summary_text(imported(tmp_path, CLEAN, evaluations=50))  # The other is at the optimum.
    assert "end before" not in summary_text(imported(tmp_path, CLEAN, evaluations=50, report={"budget": 20}))
    only_improvements = CLEAN.replace("0,20,8\n", "").replace("1,20,7\n", "")
    assert imported(tmp_path, only_improvements, evaluations=50).summary["ert"] == 4 + 50
    assert "taken to have spent its budget" in caplog.text


def test_rows_that_are_not_used_are_named(tmp_path, caplog):
    text = "problem," + HEADER + "onemax,0,1,3\nonemx,0,5,6\nonemax,1,1,4\n"
    imported(tmp_path, text, trials=1)
    assert "fit no point are not used: (problem=onemx)" in caplog.text
    assert "more runs than the study has trials" in caplog.text


def test_a_run_is_not_credited_before_its_first_row(tmp_path, caplog):
    results = imported(tmp_path, HEADER + "0,11,8\n0,20,8\n", trials=1)
    assert results.summary["aocc"] == 0.5
    assert "nothing until its first row" in caplog.text


@pytest.mark.parametrize(
    ("text", "config", "message"),
    [
        (CLEAN, {"trials": 3}, "no run for trial 2"),
        (CLEAN.replace("\n0,", "\n2,"), {}, "no run for trial 0. .* from 1 to 2"),
        (CLEAN.replace("0,1,3", "0,0,3"), {}, r"runs.csv:2: `evaluations` must be a whole number from 1"),
        (CLEAN.replace("0,4,8", "0,4,"), {}, r"runs.csv:3: the fitness must be a number"),
        (CLEAN.replace(",7\n", ",9\n"), {}, "reaches 9.0, beyond the optimum 8.0"),
        (CLEAN.replace("1,9,6", "1,9,4"), {}, "gets worse at evaluation 9"),
        (CLEAN + "0,1,3\n", {}, "evaluation 1 twice"),
        (CLEAN[:-3], {}, "cut short"),
        ("trial,evaluations,fitness\n0,1,7\n0,4,5\n0,9,4\n0,20,4\n", {"trials": 1}, "only some evaluations"),
        ("trial,evaluations,y\n0,1,7\n", {}, "needs a column `best_fitness`"),
        (CLEAN, {"sweep": {"problem.n": [8, 9]}}, "also fits problem.n=8"),
        ("problem.n," + HEADER + "9,0,1,3\n", {}, r"with \(problem.n=8\). They have \(problem.n=9\)"),
        (CLEAN.replace(",3\n", ",3.17\n"), {"problem": ONEMAX | {"noise": 1}}, "may include it"),
        (HEADER.strip() + ",evaluations_to_optimum\n0,20,8,4\n", {}, "only the end of each trial"),
        (HEADER, {}, "no runs at all"),
    ],
)
def test_what_could_give_a_wrong_number_is_refused(tmp_path, text, config, message):
    with pytest.raises(me.InputError, match=message):
        imported(tmp_path, text, **config)


def test_stored_imports_follow_their_files(tmp_path, tables_only, caplog):
    def computed(text, **config):
        best = imported(tmp_path, text, tmp_path / "out", **config).trials["best_fitness"].tolist()
        return best, json.loads((tmp_path / "out/run.json").read_text())["trials_computed"]

    python = {"problem": {"type": "python", "function": lambda x: x.sum(), "n": 8}}
    assert computed(CLEAN, trials=1, **python) == ([8], 1)
    assert computed(CLEAN, **python) == ([8, 7], 1)
    assert computed(CLEAN, **python) == ([8, 7], 0)
    assert computed(CLEAN.replace(",7\n", ",8\n"), **python) == ([8, 8], 2)
    assert "There is a change in runs.csv" in caplog.text
    (tmp_path / "runs.csv").unlink()
    results = me.load(tmp_path / "out")
    assert results.trials["best_genome"].tolist() == ["", ""]
    assert "We did not make the runs of it" in " ".join(summary_text(results).split())


def test_imported_runs_cannot_search_or_be_tuned(tmp_path):
    entry = {"type": "imported", "path": f"{tmp_path}/runs.csv"}
    with pytest.raises(me.InputError, match="cannot be tuned"):
        imported(tmp_path, CLEAN, algorithms={"it": entry | {"tune": {"algorithm": ["a", "b"]}}})
    with pytest.raises(me.InputError, match="type"):
        me.maximize(sum, n=3, algorithm=entry)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('0189e-.,;"\n inf²', max_size=5))
def test_a_damaged_file_is_read_or_refused(tmp_path, place, lost, inserted):
    with suppress(me.InputError):
        trials = imported(tmp_path, CLEAN[:place] + inserted + CLEAN[place + lost :]).trials
        assert (trials["gap"] >= 0).all() and (trials["evaluations"] <= 20).all()


@settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 120), st.integers(0, 2), st.text('01e-.,#"\n\t a', max_size=2))
def test_the_fast_reader_agrees_with_the_careful_one(monkeypatch, place, lost, inserted):
    monkeypatch.setattr(csv_rows, "_CHUNK", 30)
    body = "".join(f'"a,b",{line},x\n' for line in CLEAN.split()[1:])
    text = f"algorithm,{HEADER.strip()},note\n" + body[:place] + inserted + body[place + lost :]
    columns = ["trial", "algorithm", "evaluations", "best_fitness"]
    table = Table("runs.csv", columns, text=text)
    fast = csv_rows.plain_rows(table, columns, text)
    assert fast or lost or inserted
    assert fast is None or fast == csv_rows.careful_rows(table, ".")
