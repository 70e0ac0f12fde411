"""Every released format opens whole, and a run into it loses nothing."""

import json
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.api.reports import report
from maxent_eda.export.iohprofiler import export_ioh
from maxent_eda.report.results import read_results
from maxent_eda.store.clean import Cleaning
from maxent_eda.store.reader import StoredRun
from tests.support import ROOT, assert_same_table, csv_bytes

pytestmark = pytest.mark.usefixtures("tables_only")

STORED = ROOT / "tests/stored"
FIRST_STUDY = {
    "trials": 5,
    "evaluations": 60,
    "population": 20,
    "problem": {"type": "nk", "n": 6, "k": 1, "instances": 2},
    "algorithms": {"renamed": "maxent", "ga": "ga"},
    "sweep": {"problem.n": [70, 6]},
}


def copy(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / name)


def run(config, folder, **options):
    me.run(config, folder, workers=1, quiet=True, **options)
    return json.loads((folder / "run.json").read_text())["trials_reused"]


def assert_opens_as(folder, name, scratch):
    read_results(StoredRun(folder)).write_csvs(scratch)
    for table in ("trials.csv", "summary.csv", "comparisons.csv"):
        assert_same_table(scratch / table, STORED / name / table)


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_it_opens_and_exports(name, tmp_path):
    assert_opens_as(STORED / name, name, tmp_path)
    written = export_ioh(StoredRun(STORED / name), tmp_path / "ioh")
    runs = sum(path.read_text().count("raw_y") for path in written if path.suffix == ".dat")
    assert runs == len(me.load(STORED / name).trials["trial"])


def test_a_newer_format_is_refused(tmp_path):
    folder = copy("format-2", tmp_path)
    (folder / "store/manifest.json").write_text('{"format_version": 99}')
    for opened in (lambda: me.load(folder), lambda: run(FIRST_STUDY, folder, overwrite=True)):
        with pytest.raises(me.InputError, match="format 99"):
            opened()


def test_format_3_is_extended(tmp_path):
    """Only trials that depend on no library are sure to be reused wherever this runs."""
    folder = copy("format-3", tmp_path)
    assert run(folder / "config.yaml", folder, trials=4, algorithms=["ga"]) >= 6
    run(folder / "config.yaml", tmp_path / "fresh")
    assert csv_bytes(folder) == csv_bytes(tmp_path / "fresh")


@pytest.mark.parametrize("name", ["format-1", "format-1-mixed", "format-2"])
def test_a_run_into_an_earlier_format_computes_its_trials_and_keeps_the_old_ones_whole(
    tmp_path, name, caplog
):
    folder = copy(name, tmp_path)
    archive = folder / "store" / name.removesuffix("-mixed")
    old_trials = len(me.load(folder).trials["trial"])
    assert run(FIRST_STUDY, tmp_path / "fresh", reuse=folder) == run(FIRST_STUDY, folder) == 0
    assert csv_bytes(folder) == csv_bytes(tmp_path / "fresh")
    assert f"kept whole in {archive}" in caplog.text
    assert_opens_as(archive, name, tmp_path)
    assert export_ioh(StoredRun(archive), tmp_path / "ioh")
    report(archive, None, False)

    cleaning = Cleaning(folder)
    assert (cleaning.trials, cleaning.old_trials) == (0, old_trials)
    cleaning.delete()
    assert not archive.exists()
    assert run(FIRST_STUDY, folder) == 20


def test_an_archive_still_finds_the_problem_files_of_its_study(tmp_path):
    folder = copy("format-1-mixed", tmp_path)
    run(FIRST_STUDY, folder)
    archive = StoredRun(folder / "store/format-1")
    paths = [point.problem["path"] for point in archive.manifest.points if "path" in point.problem]
    assert [(archive.folder / path).resolve() for path in paths] == [
        folder / "cut.txt",
        folder / "penalty.txt",
    ]


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_cleaning_an_earlier_format_keeps_what_its_tables_use(tmp_path, name):
    folder = copy(name, tmp_path)
    Cleaning(folder).delete()
    assert_opens_as(folder, name, tmp_path)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_run_into_an_earlier_format_that_stops_at_any_step_loses_nothing(tmp_path, monkeypatch, name):
    study = FIRST_STUDY | {"sweep": {}, "algorithms": ["ga"]}
    run(study, tmp_path / "fresh")
    old_trials = len(me.load(STORED / name).trials["trial"])
    replace = Path.replace
    for stop_at in count():
        folder = copy(name, tmp_path / str(stop_at))
        steps = []

        def replace_or_stop(path, target, steps=steps, stop_at=stop_at):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(target)
            return replace(path, target)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", replace_or_stop)
            run(study, folder)
            break
        assert len(me.load(folder).trials["trial"]) in (old_trials, 5)
        run(study, folder)
        assert csv_bytes(folder) == csv_bytes(tmp_path / "fresh")
        assert_opens_as(folder / "store" / name, name, tmp_path)
    assert stop_at > 15


@pytest.mark.parametrize("damage", ["", "{"])
def test_format_1_gets_its_manifest_back_from_its_config(tmp_path, damage):
    folder, manifest = copy("format-1-mixed", tmp_path), "store/manifest.json"
    old = me.load(folder).trials
    (folder / manifest).write_text(damage) if damage else (folder / manifest).unlink()
    run(folder / "config.yaml", folder, algorithms=["hill-climber"])
    restored = me.load(folder / "store/format-1").trials
    np.testing.assert_equal(list(restored.values())[1:], list(old.values())[1:])


def test_a_damaged_number_in_the_manifest_is_noticed(tmp_path):
    run(FIRST_STUDY, tmp_path)
    manifest = tmp_path / "store/manifest.json"
    manifest.write_text(manifest.read_text().replace('"evaluations": 60', '"evaluations": 61'))
    with pytest.raises(me.InputError, match="has lost its index"):
        me.load(tmp_path)
    assert run(FIRST_STUDY, tmp_path) == len(me.load(tmp_path).trials["trial"])


@pytest.mark.parametrize(
    ("name", "word"), [("format-1", '"crossover"'), ("format-2", '"cells": {"ga"'), ("format-3", '"type"')]
)
def test_a_manifest_with_a_damaged_word_is_no_crash(tmp_path, name, word):
    folder = copy(name, tmp_path)
    manifest = folder / "store/manifest.json"
    manifest.write_text(manifest.read_text().replace(word, word[:-1] + 'x"'))
    with pytest.raises(me.InputError):
        me.load(folder)
    run(FIRST_STUDY, folder)
