"""Promises 1 and 4: what a trial depends on, and continuing a results folder."""

import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.core.lock import locked
from maxent_eda.study import dispatch, schedule
from tests.support import csv_bytes, interrupt_after

CONFIG = {
    "name": "small",
    "trials": 40,
    "evaluations": 350,
    "problem": {"type": "nk", "n": 20, "k": 2},
    "algorithms": {"ga": {"type": "ga"}, "eda": {"type": "maxent"}},
}


def run(folder, config=CONFIG, **options):
    return me.run(config, folder, **{"workers": 1, "quiet": True, **options})


def trials_run(folder):
    return json.loads((folder / "run.json").read_text())["trials_computed"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = tmp_path_factory.mktemp("finished")
    run(path)
    return path


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.mark.parametrize("processes", [False, True])
def test_workers_and_task_sizes_leave_no_trace(finished, tmp_path, monkeypatch, processes):
    monkeypatch.setattr(dispatch, "MAX_TASK_TRIALS", 7)
    monkeypatch.setattr(schedule, "_EVALUATED_BITS_WORTH_PROCESSES", 0 if processes else np.inf)
    run(tmp_path, workers=2)
    assert csv_bytes(tmp_path) == csv_bytes(finished)


def test_a_trial_owes_nothing_to_labels_neighbours_or_the_sweep():
    plain = run(None).trials
    other = {**CONFIG, "trials": 9, "algorithms": {"x": {"type": "maxent"}}, "sweep": {"problem.k": [1, 2]}}
    assert list(run(None, other).trials["best_genome"][9:]) == list(plain["best_genome"][40:49])


def test_more_trials_extend_a_run(finished, tmp_path):
    run(tmp_path, trials=13)
    run(tmp_path)
    assert trials_run(tmp_path) == 2 * 27
    assert csv_bytes(tmp_path) == csv_bytes(finished)


def test_the_written_config_reproduces_the_folder(finished, tmp_path):
    run(tmp_path, finished / "config.yaml")
    assert csv_bytes(tmp_path) == csv_bytes(finished)


@pytest.mark.parametrize("damage", ["cut", "flip", "empty", "swap"])
def test_a_damaged_segment_is_run_again(finished, folder, damage):
    block, other = sorted((folder / "store").glob("*.npz"))
    content = bytearray(block.read_bytes())
    flipped = content[:900] + bytes([content[900] ^ 1]) + content[901:]
    block.write_bytes(
        {"cut": content[:-9], "flip": flipped, "empty": b"", "swap": other.read_bytes()}[damage]
    )
    run(folder)
    assert trials_run(folder) == 40
    assert csv_bytes(folder) == csv_bytes(finished)


@pytest.mark.parametrize("damage", ["cut", "remove"])
def test_a_damaged_manifest_costs_no_trial(finished, folder, damage):
    manifest = folder / "store/manifest.json"
    manifest.write_text('{"format_ver') if damage == "cut" else manifest.unlink()
    with pytest.raises(me.InputError, match="lost its index"):
        me.load(folder)
    (folder / "config.yaml").write_text(
        (folder / "config.yaml").read_text().replace("k: 2", "k: 3") + "# mine"
    )
    run(folder, seed=2)
    assert any(path.read_text().endswith("# mine") for path in folder.glob("config-*.yaml"))
    run(folder, next(folder.glob("config-*.yaml")))
    run(folder)
    assert trials_run(folder) == 0
    assert csv_bytes(folder) == csv_bytes(finished)


def test_a_full_disk_loses_only_the_segment_in_hand(finished, tmp_path, monkeypatch):
    write = Path.write_bytes

    def fill_up(path, content):
        if any(path.parent.glob("[0-9a-f]*.npz")):
            write(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_up)
        run(tmp_path)
    run(tmp_path)
    assert trials_run(tmp_path) == 40
    assert csv_bytes(tmp_path) == csv_bytes(finished)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"problem.k": 3}, "problem.k was 2, and is now 3"),
        ({"seed": 2}, "seed"),
        ({"mutation": 0.02}, "algorithms.ga.mutation"),
        ({"trials": 39}, "trials was 40"),
        ({"sweep": {"population": [10, 20]}}, "sweep"),
        ({"algorithms": {"eda": {"type": "maxent"}, "ga": {"type": "ga"}}}, "labels"),
    ],
)
def test_tables_without_trials_refuse_another_study_by_name(folder, change, named):
    shutil.rmtree(folder / "store")
    before = snapshot(folder)
    with pytest.raises(me.InputError, match=named):
        run(folder, **change)
    assert snapshot(folder) == before


def test_tables_without_trials_are_recomputed(finished, folder):
    shutil.rmtree(folder / "store")
    run(folder)
    assert trials_run(folder) == 80
    assert csv_bytes(folder) == csv_bytes(finished)


def test_overwrite_spares_the_users_files(folder):
    for name in ("notes.txt", "mine.csv", "store/mine.npz"):
        (folder / name).write_text("mine")
    run(folder, overwrite=True, **{"problem.k": 3})
    assert trials_run(folder) == 80
    assert [(folder / name).read_text() for name in ("notes.txt", "mine.csv", "store/mine.npz")] == [
        "mine"
    ] * 3


def test_a_strangers_table_is_not_replaced(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(me.InputError, match="holds results"):
        run(tmp_path)
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_a_users_own_config_yaml_stays_as_typed(tmp_path):
    typed = "# my notes\n" + json.dumps(CONFIG)
    (tmp_path / "config.yaml").write_text(typed)
    run(tmp_path, tmp_path / "config.yaml")
    with pytest.raises(me.InputError, match="not written for this folder by this program"):
        run(tmp_path, tmp_path / "config.yaml", overwrite=True, seed=5)
    assert (tmp_path / "config.yaml").read_text() == typed


def test_a_busy_folder_is_refused(tmp_path):
    with locked(tmp_path), pytest.raises(me.InputError, match="busy"):
        run(tmp_path)


def test_an_overwrite_that_cannot_start_costs_nothing(folder):
    before = snapshot(folder)
    with pytest.raises(me.InputError, match="not a scheduler's address"):
        run(folder, overwrite=True, scheduler="nonsense://")
    assert snapshot(folder) == before


def test_an_edited_copy_of_our_config_is_the_users(finished, tmp_path):
    edited = (finished / "config.yaml").read_text().replace("k: 2", "k: 3")
    (tmp_path / "config.yaml").write_text(edited)
    with pytest.raises(me.InputError, match=r"problem\.k"):
        run(tmp_path)
    assert (tmp_path / "config.yaml").read_text() == edited


def test_a_swept_switch_is_a_boolean_in_python_and_yaml_in_the_csv(tmp_path):
    tables = run(tmp_path, sweep={"problem.wrap": [True, False]})
    assert tables.summary["problem.wrap"].tolist() == [True, True, False, False]
    assert (tmp_path / "summary.csv").read_text().splitlines()[1].startswith("true,ga,")


def test_an_interrupted_overwrite_goes_on_and_a_finished_one_does_not(finished, folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, segments=1)
        run(folder, overwrite=True)
    run(folder, overwrite=True)
    assert trials_run(folder) == 40
    assert csv_bytes(folder) == csv_bytes(finished)
    run(folder, overwrite=True)
    assert trials_run(folder) == 80


def test_the_results_of_dynamics_go_only_with_overwrite(tmp_path):
    (tmp_path / "dynamics.json").write_text('{"request": {"command": "fit"}, "files": ["fit.csv"]}')
    (tmp_path / "fit.csv").touch()
    with pytest.raises(me.InputError, match="dynamics"):
        run(tmp_path)
    run(tmp_path, overwrite=True)
    assert not (tmp_path / "fit.csv").exists() and not (tmp_path / "dynamics.json").exists()
