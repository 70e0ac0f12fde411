"""We replace or delete only the files that we wrote, with or without a list of them."""

import hashlib
import json
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest

import maxent_eda as me
from maxent_eda.api.reports import report
from maxent_eda.core.owned import LIST, OUTPUTS
from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.clean import Cleaning
from tests.support import ROOT

PLAIN = {"trials": 3, "evaluations": 300, "algorithms": ["ga", "ea"], "problem": {"type": "onemax", "n": 6}}
SWEEP = PLAIN | {"sweep": {"problem.n": [6, 8]}}


def run(config, folder, **options):
    me.run(config, folder, workers=1, quiet=True, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def kept_copies(folder):
    return {path.name: path.read_bytes() for path in [*folder.glob("your-*"), *folder.glob("config-*")]}


def earlier_files(folder):
    return contents(folder / "store/earlier-files")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = tmp_path_factory.mktemp("finished")
    run(SWEEP, path)
    return path


@pytest.fixture(params=["listed", "unlisted"])
def folder(request, finished, tmp_path, tables_only):
    """The results of a sweep, with all its figures. Later commands write only tables."""
    path = shutil.copytree(finished, tmp_path / "copy")
    if request.param == "unlisted":
        (path / LIST).unlink()
    return path


@pytest.mark.parametrize("overwrite", [False, True])
def test_our_files_go_and_the_users_stay(folder, overwrite):
    mine = dict.fromkeys(["entropy.pdf", "learned.png", "tuning.csv", "ranks.pdf", "ranks.csv"], b"mine")
    for name, content in mine.items():
        (folder / name).write_bytes(content)
    (folder / "ranks.png").unlink()
    run(PLAIN, folder, overwrite=overwrite)
    tables = {f"{name}.csv" for name in ("trials", "curves", "summary", "comparisons", "runtimes")}
    assert contents(folder).keys() == {*mine, *tables, "config.yaml", "run.json"}
    assert contents(folder).items() >= mine.items()


def test_a_file_in_the_way_is_renamed_each_time(folder):
    edited = (folder / "summary.csv").read_bytes() + b"my note\n"
    for content in (edited, b"mine"):
        (folder / "summary.csv").write_bytes(content)
        report(folder, None, False)
    assert kept_copies(folder) == {"your-summary.csv": edited, "your-summary-2.csv": b"mine"}


def test_a_name_that_the_study_starts_to_write(tmp_path, tables_only):
    run(PLAIN, tmp_path)
    (tmp_path / "ranks.csv").write_text("mine")
    report(tmp_path, None, False)
    assert (tmp_path / "ranks.csv").read_text() == "mine"
    run(SWEEP, tmp_path)
    assert kept_copies(tmp_path) == {"your-ranks.csv": b"mine"}


@pytest.mark.parametrize("command", ["report", "run", "overwrite"])
def test_an_edit_survives_in_a_copy_that_has_lost_its_times(folder, tmp_path, command):
    edits = {}
    for name, old, new in [
        ("summary.tex", b"ga", b"GA"),
        ("summary.csv", b"6", b"7"),
        ("ecdf.pdf", b"1", b"2"),
    ]:
        edits[name] = (folder / name).read_bytes().replace(old, new)
        (folder / name).write_bytes(edits[name])
    copy = shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copy)
    if command == "report":
        report(copy, None, False)
    else:
        run(PLAIN, copy, overwrite=command == "overwrite")
    assert set(edits.values()) <= {*contents(copy).values(), *earlier_files(copy).values()}


def test_only_earlier_files_that_differ_are_kept_with_one_notice(tmp_path, tables_only, caplog):
    run(SWEEP, tmp_path)
    (tmp_path / LIST).unlink()
    report(tmp_path, None, False)
    assert not [*tmp_path.rglob("*earlier*")]
    assert "are kept in" not in caplog.text
    (tmp_path / LIST).unlink()
    before = contents(tmp_path)
    run(PLAIN, tmp_path)
    run(SWEEP, tmp_path)
    assert earlier_files(tmp_path) == before
    assert caplog.text.count("Earlier files are kept in") == 1


def test_a_link_is_never_written_through(folder, tmp_path):
    target = (folder / "summary.csv").rename(tmp_path / "paper.csv")
    (folder / "summary.csv").symlink_to(target)
    before = target.read_bytes()
    run(PLAIN, folder)
    assert target.read_bytes() == before
    assert (folder / "your-summary.csv").is_symlink()


def test_an_edited_config_is_kept_even_with_overwrite(folder):
    edited = (folder / "config.yaml").read_bytes() + b"# why I chose these\n"
    (folder / "config.yaml").write_bytes(edited)
    run(SWEEP, folder)
    assert (folder / "config.yaml").read_bytes() == edited
    run(PLAIN, folder, overwrite=True)
    assert list(kept_copies(folder).values()) == [edited]


def test_a_list_cannot_reach_outside_its_folder(tmp_path, tables_only):
    outside = tmp_path / "thesis.tex"
    outside.write_text("mine")
    folder = tmp_path / "out"
    run(PLAIN, folder)
    (folder / "up").symlink_to(tmp_path)
    names = ["../thesis.tex", str(outside), "up/thesis.tex", "store/../../thesis.tex", "", "\0", "x" * 999]
    entries = [[OUTPUTS, name, hashlib.sha256(b"mine").hexdigest()] for name in names]
    (folder / LIST).write_text(json.dumps([*entries, [OUTPUTS, "../thesis.tex", ""], [OUTPUTS, "up", ""]]))
    run(SWEEP, folder, overwrite=True)
    assert outside.read_text() == "mine"
    assert (folder / "up").is_symlink()


@pytest.mark.parametrize("damage", ["", "[[1]]", '{"files": 3}'])
def test_a_damaged_list_costs_nothing(tmp_path, tables_only, damage):
    run(SWEEP, tmp_path)
    (tmp_path / LIST).write_text(damage)
    run(PLAIN, tmp_path)
    assert not kept_copies(tmp_path)
    assert not (tmp_path / "ranks.csv").exists()


def test_an_interruption_at_any_step_leaves_no_file_unlisted(folder, tmp_path, monkeypatch):
    replace = Path.replace
    for stop_at in count():
        copy = shutil.copytree(folder, tmp_path / str(stop_at))
        steps = count()

        def replace_or_stop(path, target, steps=steps, stop_at=stop_at):
            if next(steps) == stop_at:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_or_stop)
            try:
                report(copy, None, False, only=["ga"])
                break
            except KeyboardInterrupt:
                pass
        assert owned_files(copy).names(OUTPUTS) == contents(copy).keys() - {"config.yaml", "run.json"}
    assert stop_at > 10


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tests/stored").iterdir()))
def test_a_stored_format_has_only_its_own_studys_files(name, finished, tmp_path, tables_only):
    folder = shutil.copytree(ROOT / "tests/stored" / name, tmp_path / name)
    for file in ("scaling.pdf", "ranks.csv", "ranks.png"):
        shutil.copy(finished / file, folder / file)  # of another study
    before = contents(folder)
    report(folder, None, False)
    assert kept_copies(folder) == {"your-ranks.csv": before["ranks.csv"]}
    assert all(contents(folder)[file] == before[file] for file in ("scaling.pdf", "ranks.png"))


def not_in_a_clone(folder, names):
    """Return the names that git does not track. Without git, return those that it never tracks."""
    if shutil.which("git"):
        listing = subprocess.run(["git", "ls-files"], cwd=folder, capture_output=True, text=True)
        if tracked := listing.stdout.splitlines():
            return set(names).difference(tracked)
    return shutil.ignore_patterns("store", ".*", "run.json", "report.html", "your-*")(folder, names)


@pytest.mark.parametrize("name", ["figure1", "figure1-strong", "scaling", "diversity"])
def test_the_results_in_a_clone_are_ours(name, tmp_path, tables_only):
    folder = shutil.copytree(ROOT / "results" / name, tmp_path / name, ignore=not_in_a_clone)
    run(PLAIN, folder, overwrite=True)
    run(PLAIN, tmp_path / "fresh")
    assert contents(folder).keys() == contents(tmp_path / "fresh").keys()


def test_a_report_elsewhere_renames_the_users_files_only_when_asked(finished, tmp_path, tables_only):
    (tmp_path / "scaling.pdf").write_text("mine")
    report(finished, tmp_path, False)
    (tmp_path / "summary.csv").write_text("edited")
    before = contents(tmp_path)
    with pytest.raises(me.InputError, match="--overwrite"):
        report(finished, tmp_path, False, only=["ga"])
    assert contents(tmp_path) == before
    report(finished, tmp_path, True, only=["ga"])
    assert kept_copies(tmp_path) == {"your-summary.csv": b"edited"}
    assert (tmp_path / "scaling.pdf").read_text() == "mine"
    assert not (tmp_path / "ranks.csv").exists()


@pytest.mark.parametrize("command", ["clean", "overwrite"])
def test_the_users_files_in_the_store_stay(command, tmp_path, tables_only):
    folder = shutil.copytree(ROOT / "tests/stored/format-1", tmp_path / "old")
    run(SWEEP, folder)
    run(PLAIN, folder)
    mine = [folder / "store/configs/mine.yaml", folder / "store/format-1/notes.txt"]
    for path in mine:
        path.write_text("mine")
    if command == "clean":
        Cleaning(folder).delete()
    else:
        run(PLAIN, folder, overwrite=True)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(list(folder.glob("store/configs/*"))) == 2
    assert [path.name for path in folder.glob("store/format-1/*")] == ["notes.txt"]
