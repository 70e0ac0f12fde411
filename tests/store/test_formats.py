"""Every released format opens whole, and can be extended."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import maxent_eda as me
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


@pytest.mark.parametrize("name", ["format-2", "format-3"])
def test_a_later_format_is_extended(tmp_path, name):
    """Only trials that depend on no library are sure to be reused wherever this runs."""
    folder, fresh = copy(name, tmp_path), tmp_path / "fresh"
    assert run(folder / "config.yaml", folder, trials=4, algorithms=["ga"]) >= 6
    run(folder / "config.yaml", fresh)
    assert csv_bytes(folder) == csv_bytes(fresh)


def test_format_1_is_extended_or_reused(tmp_path):
    """This folder's GA trials are not the ones that its stream version promises, so only the EDA's count."""
    folder = copy("format-1", tmp_path)
    run(FIRST_STUDY, tmp_path / "fresh")
    assert run(FIRST_STUDY, tmp_path / "other", reuse=folder) == run(FIRST_STUDY, folder) == 6
    assert csv_bytes(folder) == csv_bytes(tmp_path / "other") == csv_bytes(tmp_path / "fresh")
    assert_opens_as(folder / "store/format-1", "format-1", tmp_path)
    cleaning = Cleaning(folder)
    assert (cleaning.trials, cleaning.old_trials) == (0, 12)
    cleaning.delete()
    assert run(FIRST_STUDY, folder) == 20


def test_only_trials_that_are_known_to_be_right_are_reused(tmp_path):
    """The penalty made false successes, and nothing recorded what the Python objective read."""
    folder = copy("format-1-mixed", tmp_path)
    old = me.load(folder).trials
    assert run(folder / "config.yaml", folder, algorithms={"climber": "hill-climber"}) == 4
    run(folder / "config.yaml", tmp_path / "fresh")
    assert csv_bytes(folder) == csv_bytes(tmp_path / "fresh")
    np.testing.assert_equal(me.load(folder / "store/format-1").trials, old)


def test_a_migration_that_stops_at_any_step_loses_nothing(tmp_path, monkeypatch):
    run(FIRST_STUDY, tmp_path / "fresh")
    replace, stop_at = Path.replace, 0
    while True:
        folder, steps = copy("format-1", tmp_path / str(stop_at)), []

        def replace_or_stop(path, target, steps=steps, stop_at=stop_at):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(target)
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_or_stop)
            try:
                run(FIRST_STUDY, folder)
                break
            except KeyboardInterrupt:
                stop_at += 1
        assert len(me.load(folder).trials["trial"]) in (12, 20)
        assert run(FIRST_STUDY, folder) >= 6
        assert csv_bytes(folder) == csv_bytes(tmp_path / "fresh")
        assert_opens_as(folder / "store/format-1", "format-1", tmp_path)
    assert stop_at > 15


@pytest.mark.parametrize("damage", ["", "{"])
def test_format_1_gets_its_manifest_back_from_its_config(tmp_path, damage):
    folder, manifest = copy("format-1-mixed", tmp_path), "store/manifest.json"
    old = me.load(folder).trials
    (folder / manifest).write_text(damage) if damage else (folder / manifest).unlink()
    assert run(folder / "config.yaml", folder, algorithms=["hill-climber"]) == 4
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
