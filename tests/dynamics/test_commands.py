import csv
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from maxent_eda import run
from maxent_eda.cli.main import program
from maxent_eda.core import progress
from maxent_eda.core.errors import InputError
from maxent_eda.core.files import safe_names
from maxent_eda.dynamics import Experiment, figures
from maxent_eda.dynamics.folder import DynamicsFolder

CONFIG = """
trials: 6
evaluations: 530
problem: {type: nk, n: 4, k: 1}
selection: {type: tournament, size: 2}
mutation: 0.03
algorithms:
  ga: {type: ga, crossover_rate: 0.7}
  "=../$e^da$": {type: maxent, order: 1}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.yaml").write_text(CONFIG)
    Experiment("small.yaml").simulate().write(Path("log.csv"))


@pytest.fixture
def no_figures(monkeypatch):
    for name in ("draw_simulation", "draw_fit", "draw_mixing"):
        monkeypatch.setattr(figures, name, lambda *_: None)


def dynamics(line, status=0):
    result = CliRunner().invoke(program, ["dynamics", *line.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def table(path, columns):
    with Path(path).open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == columns.split()
    return rows


def has_figure(folder):
    return all(Path(folder, f"figure.{suffix}").stat().st_size > 5000 for suffix in ("png", "pdf"))


def test_simulate():
    dynamics("simulate small.yaml")
    folder = Path("results/small-simulate")
    assert sorted(path.name for path in folder.iterdir() if path.is_dir()) == ["e_da", "ga"]
    assert (folder / "ga/populations.csv").read_bytes() == Path("log.csv").read_bytes()
    individuals = np.zeros((6, 5), int)
    for number, generation, _, count in table("log.csv", "run generation genotype count"):
        individuals[int(number), int(generation)] += int(count)
    assert (individuals == 100).all()
    rows = table(folder / "ga/expected.csv", "generation genotype probability")
    assert rows[1] == ["0", "0b0001", "0.0625"]
    assert [float(row[2]) for row in rows] == list(
        np.concatenate(list(Experiment("small.yaml").map().path(5)))
    )
    assert has_figure(folder)


def test_fit():
    output = dynamics("fit small.yaml log.csv --set mutation=0.2")
    mutation, crossover = table("results/small-fit/fit.csv", "parameter estimate ci_low ci_high")
    assert (mutation[0], crossover[0]) == ("mutation", "crossover_rate")
    assert 0.01 < float(mutation[2]) < float(mutation[1]) < float(mutation[3]) < 0.06
    assert "no misfit" in output and Path("results/small-fit/verdict.txt").read_text() in output
    assert has_figure("results/small-fit")


def test_fit_says_what_it_cannot_determine_and_what_does_not_fit(no_figures):
    output = dynamics("fit small.yaml log.csv -o out --loss squared --free fitness --set mutation=0.2")
    assert table("out/fit.csv", "parameter estimate ci_low ci_high") == [["fitness", "", "", ""]]
    assert "cannot determine fitness" in output and "MISFIT" in output


def test_mix():
    dynamics("mix small.yaml log.csv")
    rows = table("results/small-mix/weights.csv", "mixture expert weight")
    assert [row[:2] for row in rows] == [
        [kind, expert] for kind in ("exponential", "linear") for expert in ("ga", "'=../$e^da$")
    ]
    assert float(rows[0][2]) > 0.7 and float(rows[0][2]) + float(rows[1][2]) == pytest.approx(1)
    columns = "mixture expert training_loss held_out_loss excess ci_low ci_high"
    losses = table("results/small-mix/losses.csv", columns)
    assert [row[0] for row in losses] == ["exponential", "linear", "none", "none"]
    assert float(losses[0][3]) < float(losses[3][3])
    assert has_figure("results/small-mix")


@pytest.mark.parametrize(("option", "experts"), [("--permute", 7), ("--subsets 3", 3)])
def test_other_experts(no_figures, option, experts):
    output = dynamics(f"mix small.yaml log.csv -o out {option}")
    assert ("Equal weights explain" in output) == ("subsets" in option)
    assert len(table("out/weights.csv", "mixture expert weight")) == 2 * experts


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate figure1", "n is limited to 22"),
        ("simulate small.yaml --set problem.n=22 --set evaluations=5000", "that is 16 generations"),
        ("simulate small.yaml --set trials=1000000", "trials × evaluations"),
        ("simulate small.yaml --set evaluations=50", "less than one population"),
        ("simulate small.yaml --set algorithms.ga.survival=plus", "algorithms.ga: with `survival: plus`"),
        ('simulate small.yaml --set sweep={"problem.k":[1,2]}', "remove the config's `sweep`"),
        (
            'simulate small.yaml --set algorithms.ga.tune={"population":[9,20]}',
            "algorithms.ga: dynamics does not",
        ),
        ("fit small.yaml absent.csv", "absent.csv: cannot be read"),
        ("fit small.yaml log.csv --set problem.n=5", "has 4 bits"),
        (
            "fit small.yaml log.csv --set mutation=0 --set algorithms.ga.crossover_rate=0 --free selection",
            "no probability",
        ),
        ('mix small.yaml log.csv --set mutation=0 --set selection={"type":"truncation"}', "no probability"),
        ("mix small.yaml log.csv --permute --subsets 2", "not both"),
        ("mix small.yaml log.csv --subsets 99", "cannot split 18"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(line, message):
    assert message in dynamics(line, status=2)
    assert not Path("results").exists()


def test_a_folder_is_redone_only_by_the_same_command(no_figures):
    dynamics("fit small.yaml log.csv -o out")
    first = Path("out/fit.csv").read_bytes()
    Path("out/notes.txt").write_text("mine")
    dynamics("fit small.yaml log.csv -o out")
    assert "differ in their loss" in dynamics("fit small.yaml log.csv -o out --loss squared", 2)
    assert "differ in their config" in dynamics("fit small.yaml log.csv -o out --set seed=2", 2)
    assert "command" in dynamics("mix small.yaml log.csv -o out", 2)
    Experiment("small.yaml", {"trials": 3}).simulate().write(Path("log.csv"))
    assert "differ in their populations" in dynamics("fit small.yaml log.csv -o out", 2)
    assert Path("out/fit.csv").read_bytes() == first
    dynamics("mix small.yaml log.csv -o out --overwrite")
    assert not Path("out/fit.csv").exists() and Path("out/notes.txt").read_text() == "mine"


def test_a_users_file_is_renamed_only_when_asked_and_an_input_never(no_figures):
    Path("fit.csv").write_text("mine")
    assert "--overwrite" in dynamics("fit small.yaml log.csv -o .", 2)
    assert Path("fit.csv").read_text() == "mine"
    dynamics("simulate small.yaml -o out")
    assert "input" in dynamics("fit small.yaml out/ga/populations.csv -o out --overwrite", 2)
    assert Path("out/ga/populations.csv").read_bytes() == Path("log.csv").read_bytes()


def test_a_record_cannot_make_us_delete_other_files():
    Path("out").mkdir()
    Path("out/dynamics.json").write_text('{"request": {"command": "fit"}, "files": ["../log.csv"]}')
    with DynamicsFolder(Path("out"), {"command": "mix"}, ["weights.csv"], True, []).writing():
        pass
    assert Path("log.csv").exists()


def test_a_command_that_fails_while_writing_leaves_the_earlier_results(no_figures, monkeypatch):
    dynamics("fit small.yaml log.csv -o out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr(figures, "draw_mixing", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dynamics("mix small.yaml log.csv -o out --overwrite")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_folder_tells_our_files_from_the_users(is_listed):
    dynamics("fit small.yaml log.csv -o out")
    if not is_listed:  # as an earlier release left it
        Path("out/.maxent-eda-files").unlink()
    for name in ("weights.csv", "calibration.csv", "notes.txt"):
        Path("out", name).write_text("mine")
    if is_listed:
        assert "calibration.csv exists" in dynamics("fit small.yaml log.csv -o out", 2)
    dynamics("mix small.yaml log.csv -o out --overwrite")
    files = {path.name: path.read_bytes() for path in Path("out").glob("[!.]*.*")}
    mine = {name for name in files if files[name] == b"mine"}
    assert mine - {"calibration.csv"} == {"your-weights.csv", "notes.txt"}
    assert Path("out", "" if is_listed else "earlier-files", "calibration.csv").read_text() == "mine"
    ours = {"weights.csv", "losses.csv", "verdict.txt", "figure.png", "figure.pdf", "dynamics.json"}
    assert files.keys() - mine == ours


def test_two_commands_never_write_one_folder_at_once():
    first, second = (
        DynamicsFolder(Path("out"), {"command": "fit"}, ["fit.csv"], False, []) for _ in range(2)
    )
    with first.writing(), pytest.raises(InputError, match="is busy"), second.writing():
        pass


def test_run_and_dynamics_keep_out_of_each_others_folders():
    dynamics("fit small.yaml log.csv -o fitted")
    with pytest.raises(InputError, match="holds results"):
        run("small.yaml", "fitted", workers=1, quiet=True)
    run("small.yaml", "ran", workers=1, quiet=True)
    for path in Path("ran").iterdir():  # as an interrupted run leaves it
        if path.name not in ("store", "config.yaml"):
            path.unlink()
    assert "results of `run`" in dynamics("fit small.yaml log.csv -o ran", 2)


def test_labels_become_distinct_safe_names():
    labels = ["GA", "ga", "../x", "..", "nul", "a/b", "a b", "遺伝", "-rf", "Con.1", "ga-2", "rate=0.1"]
    names = [
        "GA",
        "ga-2",
        "x",
        "unnamed",
        "nul_",
        "a_b",
        "a_b-2",
        "遺伝",
        "rf",
        "Con_.1",
        "ga-2-2",
        "rate=0.1",
    ]
    assert safe_names(labels) == names


@pytest.mark.parametrize("label", ["dynamics.json", "store"])
def test_a_label_may_be_the_name_of_one_of_our_files(no_figures, label):
    Path("odd.yaml").write_text(CONFIG.replace("  ga:", f"  {label}:"))
    for _ in range(2):
        dynamics("simulate odd.yaml -o out")
    assert Path(f"out/{label}-2/populations.csv").read_bytes() == Path("log.csv").read_bytes()


def test_each_experiment_imports_the_objective_afresh():
    Path("objective.py").write_text("UNIT = int(open('unit.txt').read())\ndef f(x): return UNIT * x.sum()")
    config = {
        "problem": {"type": "python", "function": "objective.py:f", "n": 2},
        "algorithms": {"a": {"type": "ga"}},
    }
    for unit in (1, 5):
        Path("unit.txt").write_text(str(unit))
        assert list(Experiment(config).fitness) == [0, unit, unit, 2 * unit]


@pytest.mark.parametrize("command", ["fit", "mix"])
def test_slow_commands_show_their_progress(no_figures, monkeypatch, command):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    assert "passes over the data" not in dynamics(f"{command} small.yaml log.csv --quiet")
    passes = re.findall(r"([\d.]+) passes over the data", dynamics(f"{command} small.yaml log.csv"))
    assert float(passes[-1]) > 5
