"""A study is a view on cells: any edit computes only what is missing, and gives a fresh run's tables."""

import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.algorithms.ga import GASettings
from maxent_eda.cli.main import program
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.store.segments import find_segments
from maxent_eda.study import dispatch
from tests.support import csv_bytes, interrupt_after

pytestmark = pytest.mark.usefixtures("tables_only")

CONFIG = {
    "trials": 6,
    "evaluations": 60,
    "population": 10,
    "problem": {"type": "nk", "n": 12, "k": 2},
    "algorithms": {"ga": "ga", "eda": "maxent"},
}
ALGORITHMS = [
    "ga",
    "hill-climber",
    {"type": "ga", "selection": "tournament"},
    {"type": "ga", "selection": "proportional"},
]
edits = st.fixed_dictionaries(
    {
        "trials": st.integers(1, 7),
        "seed": st.sampled_from([1, 1, 1, 2]),
        "algorithms": st.dictionaries(st.sampled_from("abc"), st.sampled_from(ALGORITHMS), min_size=1),
        "sweep": st.fixed_dictionaries(
            {}, optional={"problem.k": st.lists(st.integers(1, 3), min_size=1, unique=True)}
        ),
    }
)


def run(folder, config=CONFIG, **changes):
    me.run(config | changes.pop("edit", {}), folder, workers=1, quiet=True, **changes)
    record = json.loads((folder / "run.json").read_text())
    return record["trials_computed"], record["trials_reused"]


def stored(folder):
    return sum(len(segment.trials) for cell in find_segments(folder).values() for segment in cell)


def named(edit):
    """The trials of a config, by what determines them."""
    return {
        (json.dumps(algorithm), k, edit["seed"], trial)
        for algorithm in edit["algorithms"].values()
        for k in edit["sweep"].get("problem.k", [2])
        for trial in range(edit["trials"])
    }


@settings(max_examples=30, phases=[Phase.generate])  # Shrinking whole runs takes minutes.
@given(st.lists(st.tuples(edits, st.none() | st.integers(0, 3), st.booleans()), min_size=2, max_size=5))
def test_after_any_edits_and_interruptions_no_trial_is_computed_twice(steps):
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        folder, written, wanted = Path(scratch, "study"), [], set()
        patch.setattr(dispatch, "MAX_TASK_TRIALS", 3)
        for number, (edit, interruption, loses_index) in enumerate(steps):
            wanted |= named(edit)
            for limit in (interruption, None):
                with pytest.MonkeyPatch.context() as inner:
                    segments = interrupt_after(inner, limit)
                    try:
                        computed, _ = run(folder, edit=edit)
                    except KeyboardInterrupt:
                        computed = None
                new = [(cell, trial) for cell, trials in segments for trial in trials]
                assert computed in (None, len(new))
                written += new
            run(Path(scratch, str(number)), edit=edit)
            assert csv_bytes(folder) == csv_bytes(Path(scratch, str(number)))
            assert len(written) == len(set(written)) == len(wanted)
            if loses_index:
                (folder / "store/manifest.json").unlink()


def test_one_notice_says_how_to_get_other_trials_back(tmp_path, caplog):
    folder = tmp_path / "my results"
    run(folder)
    first = csv_bytes(folder)
    assert run(folder, edit={"algorithms": {"renamed": "ga"}, "trials": 4}) == (0, 4)
    run(folder, edit={"algorithms": {"again": "ga"}, "trials": 4})
    (notice,) = [message for message in caplog.messages if "not in these tables" in message]
    assert notice.startswith("8 stored trials")
    _, _, config, _, output = shlex.split(re.search("`(.*?)`", notice)[1])
    me.run(config, output, quiet=True)
    assert csv_bytes(folder) == first and stored(folder) == 12


def promised(caplog):
    """Return the counts of unused trials in the notices that promise them back, and in those that do not."""
    notices = [message for message in caplog.messages if "not in these tables" in message]
    return [
        [int(notice.split()[0]) for notice in notices if ("brings them back" in notice) == promises]
        for promises in (True, False)
    ]


def test_a_new_revision_costs_only_its_own_trials_and_they_are_not_promised_back(
    tmp_path, monkeypatch, caplog
):
    run(tmp_path)
    monkeypatch.setattr(GASettings, "revision", GASettings.revision + 1)
    assert run(tmp_path, trials=5) == (5, 5)
    assert promised(caplog) == [[1], [6]]


def test_trials_of_a_table_whose_letters_have_narrowed_are_not_promised_back(tmp_path, monkeypatch, caplog):
    (tmp_path / "table.csv").write_text("genotype,fitness\nAC,1\nAG,2\nTC,3\nTG,4\n")
    problem = {"type": "file", "format": "table", "path": tmp_path / "table.csv"}
    edit = {"problem": problem, "algorithms": ["ga"]}
    with monkeypatch.context() as patch:  # Release 0.2.0 left the letters out of the key.
        patch.setattr(PROBLEMS["file"], "as_used", lambda settings, _problem: settings)
        run(tmp_path / "out", edit=edit)
    assert run(tmp_path / "out", edit=edit) == (6, 0)
    assert promised(caplog) == [[], [6]]


@pytest.mark.parametrize("tune", [{"mutation": [0.9, 0.1]}, {"population": "bisect"}])
def test_tuned_trials_are_promised_back_and_come_back(tmp_path, caplog, tune):
    tuned = {"algorithms": {"ga": {"tune": tune}}, "problem": {"type": "onemax", "n": 4}}
    tuned |= {"tuning": {"trials": 4}, "stop_at_optimum": True}
    computed, _ = run(tmp_path, edit=tuned)
    run(tmp_path)
    assert promised(caplog) == [[computed], []]
    assert run(tmp_path, edit=tuned)[0] == 0


def test_reuse_copies_matching_trials_and_changes_nothing_there(tmp_path):
    run(tmp_path / "a", trials=9, edit={"algorithms": ["ga", "hill-climber"]})
    run(tmp_path / "b", trials=2)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert run(tmp_path / "new", reuse=[tmp_path / "a", tmp_path / "b"]) == (4, 8)
    assert {path: path.read_bytes() for path in before} == before and stored(tmp_path / "new") == 12
    shutil.rmtree(tmp_path / "a")
    run(tmp_path / "fresh")
    np.testing.assert_equal(me.load(tmp_path / "new").trials, me.load(tmp_path / "fresh").trials)


def test_clean_says_how_many_and_asks(tmp_path):
    run(tmp_path)
    run(tmp_path, edit={"algorithms": ["ga"], "trials": 4})
    tables = me.load(tmp_path).trials
    for options, answer, status, left in (([], "n\n", 0, 12), ([], "", 2, 12), (["--yes"], "", 0, 4)):
        done = CliRunner().invoke(program, ["clean", str(tmp_path), *options], answer)
        assert "holds 8 stored trials" in done.stdout
        assert (done.exit_code, stored(tmp_path)) == (status, left)
    np.testing.assert_equal(me.load(tmp_path).trials, tables)


def test_clean_spares_an_unfinished_run(tmp_path, monkeypatch):
    run(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, 1)
        run(tmp_path, trials=9)
    assert CliRunner().invoke(program, ["clean", str(tmp_path), "--yes"]).exit_code == 2
    assert run(tmp_path, trials=9) == (3, 15)


def test_without_a_folder_an_interruption_keeps_the_finished_trials(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    me.run(CONFIG, quiet=True)
    assert not any(scratch.iterdir())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        interrupt_after(patch, 1)
        me.run(CONFIG, workers=1, quiet=True)
    assert run(tmp_path / "out", reuse=re.search("reuse='(.*)'", caught.value.__notes__[0])[1]) == (6, 6)
