"""Trials made with other modules or data are never mixed."""

import importlib
import json
import os
import shutil
import sys
import time

import pytest

import maxent_eda as me
from maxent_eda.store.segments import encode, find_segments, write_segment

pytestmark = pytest.mark.usefixtures("tables_only")

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"
# Each objective is worth the number in `file`, on every string but the best. So a best string shows nothing.
READERS = {
    "import": ("from grown_helper import W", "W", "grown_helper.py"),
    "late import": ("", "__import__('grown_helper').W", "grown_helper.py"),
    "package": ("from grown_package import W", "W", "grown_helper.py"),
    "read at import": ("W = int((HERE / 'w.txt').read_text()[4:])", "W", "w.txt"),
    "read in a call": ("", "int((HERE / 'w.txt').read_text()[4:])", "w.txt"),
    "working folder": ("", "int(Path('w.txt').read_text()[4:])", "w.txt"),
    "numpy": ("import numpy as np\nW = np.loadtxt(HERE / 'w.txt', usecols=2)", "W", "w.txt"),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "grown_package").mkdir()
    (tmp_path / "grown_package/__init__.py").write_text("from .inner import W")
    (tmp_path / "grown_package/inner.py").write_text("from grown_helper import W")
    yield
    for name in [name for name in sys.modules if name.startswith("grown_")]:
        del sys.modules[name]


def write_goal(folder, top, value):
    (folder / "grown_goal.py").write_text(f"{HERE}{top}\ndef f(x): return 10 if x.all() else {value}\n")


def run(function="grown_goal.py:f", output="out", problem=(), **options):
    """The values that the trials were told, and how many trials were computed."""
    problem = {"type": "python", "function": function, "n": 2, **dict(problem)}
    config = {"problem": problem, "evaluations": 40, "population": 1, "mutation": 0.5, "trials": 3}
    options = {"algorithms": ["ga"], "workers": 1, **options}
    curves = me.run(config, output, quiet=True, **options).curves
    with open(f"{output}/run.json") as file:  # noqa: PTH123
        return curves["population_mean"].tolist(), json.load(file)["trials_computed"]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("function", ["grown_goal.py:f", "grown_goal:f"])
def test_an_edited_input_starts_a_new_cell_and_undoing_it_brings_the_old_back(tmp_path, reader, function):
    top, value, file = READERS[reader]
    write_goal(tmp_path, top, value)
    (tmp_path / file).write_text("W = 1")
    first, _ = run(function)
    assert run(function, trials=4)[1] == 1
    (tmp_path / file).write_text("W = 2")
    second, computed = run(function)
    assert computed == 3 and second != first and second == run(function, "fresh")[0]
    (tmp_path / file).write_text("W = 1")
    assert run(function) == (first, 0)


OPTIONAL = {
    "failed open": "def W():\n try: return len(open('w' + '.txt').read())\n except OSError: return 0",
    "exists": "import os\ndef W(): return int(os.path.exists('w.txt'))",
    "variables": "UP = HERE / '.'\nFLAG = UP / 'w.txt'\nON = FLAG.is_file()\ndef W(): return int(ON)",
}


@pytest.mark.parametrize("way", OPTIONAL)
def test_an_optional_file_that_comes_or_goes_starts_a_new_cell(tmp_path, way):
    write_goal(tmp_path, OPTIONAL[way], "W()")
    without, _ = run()
    (tmp_path / "unrelated.txt").write_text("1")
    assert run() == (without, 0)
    (tmp_path / "w.txt").write_text("1")
    values, computed = run()
    assert computed == 3 and values != without
    (tmp_path / "w.txt").unlink()
    assert run() == (without, 0)


def test_an_optional_file_of_a_function_that_is_given_as_an_object(tmp_path):
    write_goal(tmp_path, OPTIONAL["exists"], "W()")
    function = importlib.import_module("grown_goal").f
    without, _ = run(function)
    (tmp_path / "w.txt").write_text("1")
    assert run(function)[0] != without


OWN_FILES = """import os, subprocess
def W():
 try: open('cache.txt').read()
 except OSError: open('cache.txt', 'w').write('1')
 if not os.path.exists('made.txt'): subprocess.run(['touch', 'made.txt'])
 os.path.exists('out/summary.csv')
 return 1
if __name__ == '__main__': os.path.exists('plot.png')"""


def test_files_that_the_code_or_the_run_makes_cost_no_trials(tmp_path):
    write_goal(tmp_path, OWN_FILES, "W()")
    first, _ = run()
    (tmp_path / "plot.png").write_text("1")
    assert run() == (first, 0)


def test_a_module_that_the_script_had_imported_counts_too(tmp_path):
    write_goal(tmp_path, *READERS["package"][:2])
    (tmp_path / "grown_helper.py").write_text("W = 1")
    __import__("grown_package")
    first, _ = run()
    (tmp_path / "grown_helper.py").write_text("W = 2.5")
    second, computed = run(trials=3)
    assert computed == 3 and second != first


def test_worker_processes_report_inputs_and_a_study_can_move(tmp_path):
    (tmp_path / "a").mkdir()
    write_goal(tmp_path / "a", *READERS["read in a call"][:2])
    (tmp_path / "a/w.txt").write_text("W = 1")
    first, _ = run("a/grown_goal.py:f", "a/out", workers=2)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert run("b/grown_goal.py:f", "b/out") == (first, 0)
    assert run("b/grown_goal.py:f", "c", reuse="a/out") == (first, 0)
    (tmp_path / "b/w.txt").write_text("W = 2")
    assert run("b/grown_goal.py:f", "b/out")[1] == run("b/grown_goal.py:f", "d", reuse="a/out")[1] == 3


def test_depends_covers_what_python_does_not_read(tmp_path):
    write_goal(tmp_path, "import subprocess\nW = int(subprocess.check_output(['cat', 'w.txt']))", "W")
    for value, computed in (("1", 3), ("1", 0), ("2", 3)):
        (tmp_path / "w.txt").write_text(value)
        assert run(problem={"depends": "*.txt"})[1] == computed
    with pytest.raises(me.InputError, match="no file matches"):
        run(problem={"depends": "*.db"})


def test_a_stored_best_string_shows_a_change_that_no_file_does(tmp_path, monkeypatch):
    (tmp_path / "grown_goal.py").write_text("import os\ndef f(x): return int(os.environ['GROWN'])")
    monkeypatch.setenv("GROWN", "1")
    run(algorithms=["ga", "maxent"])
    run()
    monkeypatch.setenv("GROWN", "2")
    for options, computed in (({"trials": 4}, 4), ({"algorithms": ["ga", "maxent"]}, 3)):
        values, count = run(**options)
        assert (set(values), count) == ({2}, computed)
    monkeypatch.delenv("GROWN")  # A finished study does not call its objective.
    assert run(algorithms=["maxent", "ga"])[1] == 0


def test_what_the_objective_writes_is_no_input(tmp_path):
    body = (
        "def W():\n"
        " with open('calls.log', 'a') as log: log.write('.')\n"
        " return len(open('calls.log').read()) * 0"
    )
    write_goal(tmp_path, body, "W()")
    assert [run(trials=trials)[1] for trials in (3, 4)] == [3, 1]


def test_an_edit_during_a_run_stops_it(tmp_path):
    (tmp_path / "grown_goal.py").write_text(
        "import os\n"
        "def f(x, trial):\n"
        " if trial == 1 and not os.path.exists('done'): os.system('touch done; echo 2 > w.txt')\n"
        " return int(open('w.txt').read())"
    )
    (tmp_path / "w.txt").write_text("1")
    with pytest.raises(me.RunError, match=r"w\.txt.* has changed during the run"):
        run()
    assert set(run()[0]) == {2}


def test_an_algorithms_inputs_leave_the_others_trials_alone(tmp_path):
    write_goal(tmp_path, "", "1")
    (tmp_path / "grown_search.py").write_text(
        "from grown_helper import W\n"
        "class Fixed:\n"
        " def __init__(self, n, rng): pass\n"
        " def ask(self): return [W, W]\n"
        " def tell(self, genomes, fitness): pass"
    )
    algorithms = {"mine": {"type": "python", "class": "grown_search.py:Fixed"}, "ga": "ga"}
    for bit, told, computed in ((0, 1, 6), (1, 10, 3)):
        (tmp_path / "grown_helper.py").write_text(f"W = {bit}")
        values, count = run(algorithms=algorithms)
        assert (values[0], count) == (told, computed)


LISTINGS = [
    "glob.glob('d/*')",
    "glob.glob('*', root_dir='d')",
    "glob.iglob(b'd/**', recursive=True)",
    "(HERE / 'd').glob('*')",
    "(HERE / 'd').rglob('*')",
    "Path('d').iterdir()",
    "os.listdir('d')",
    "os.listdir(b'd')",
    "os.scandir('d')",
    "os.walk('d')",
    "os.fwalk('d')",
]


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_file_or_folder_added_to_a_listed_folder_counts(tmp_path, listing, caplog):
    write_goal(tmp_path, "import glob, os", f"min(1, 1 + len(list({listing})))")
    (tmp_path / "d").mkdir()
    run()
    (tmp_path / "notes.txt").touch()
    assert run()[1] == 0
    for add in ((tmp_path / "d/a").touch, (tmp_path / "d/b").mkdir):
        add()
        assert run()[1] == 3
    assert "There is a change in d/" in caplog.text


@pytest.mark.parametrize("listing", ["os.listdir()", "os.walk('.')", "HERE.rglob('*.csv')"])
def test_results_are_no_part_of_a_listing(tmp_path, listing):
    write_goal(tmp_path, "import os", f"min(1, 1 + len(list({listing})))")
    assert [run(output="results/a")[1], run(output="out")[1], run(output="results/a")[1]] == [3, 3, 0]
    (tmp_path / "new.csv").touch()
    assert run()[1] == 3


@pytest.mark.parametrize(
    "top",
    [
        "import importlib.metadata as m; list(m.distributions())",
        "import importlib.util as u; u.find_spec('grown_nothing')",
        "import glob; glob.glob('*.dat')",
        "import tempfile\nwith tempfile.TemporaryDirectory() as d: Path(d, 'a').touch()",
    ],
)
def test_a_listing_that_cannot_matter_costs_no_trials(tmp_path, top):
    write_goal(tmp_path, top, "1")
    run()
    (tmp_path / "notes.txt").touch()
    assert run()[1] == 0


def store_as_release_0_2(folder, lucky=None):
    """Take away the mark and the listings. The trial `lucky` gets a value that it cannot repeat."""
    for segment in (segment for cell in find_segments(folder).values() for segment in cell):
        trials = segment.load()
        trials.best_fitness[trials.trial == lucky] += 100
        segment.path.unlink()
        write_segment(folder, segment.cell, segment.trials, encode(trials, {}))


@pytest.mark.parametrize("reuses", [False, True])
def test_each_trial_of_release_0_2_is_checked_once(tmp_path, reuses):
    count = "open('calls.log', 'a').write('.') + 0 * len(list(os.scandir('d')))"
    (tmp_path / "grown_goal.py").write_text(f"import os\ndef f(x): return {count}")
    (tmp_path / "d").mkdir()
    run(trials=9)
    store_as_release_0_2(tmp_path / "out")
    options = {"output": "new", "reuse": "out"} if reuses else {}
    for calls in (9, 0):
        (tmp_path / "calls.log").write_text("")
        assert run(trials=9, **options)[1] == 0
        assert len((tmp_path / "calls.log").read_text()) == calls
    (tmp_path / "d/a").touch()
    assert run(trials=9, output=options.get("output", "out"))[1] == 9


def test_a_lucky_draw_of_release_0_2_is_not_kept(tmp_path, caplog):
    write_goal(tmp_path, "", "1")
    run(trials=9)
    store_as_release_0_2(tmp_path / "out", lucky=3)
    assert [run(trials=9)[1] for _ in range(2)] == [9, 0]
    assert "trial 3 now gives 10.0, in place of 110.0" in caplog.text


@pytest.mark.parametrize(("source", "computed"), [("rng", 0), ("kept", 4)])
def test_noisy_trials_of_release_0_2_run_again_only_if_they_may_share_draws(tmp_path, source, computed):
    goal = f"import numpy\nkept = numpy.random.default_rng(0)\ndef f(x, rng): return {source}.normal()"
    (tmp_path / "grown_goal.py").write_text(goal)
    run(trials=4)
    store_as_release_0_2(tmp_path / "out")
    assert [run(trials=4)[1] for _ in range(2)] == [computed, 0]


def test_a_noisy_objective_is_judged_too(tmp_path, monkeypatch):
    goal = "import os\ndef f(x, rng): return int(os.environ['GROWN']) + rng.normal()"
    (tmp_path / "grown_goal.py").write_text(goal)
    for value, trials, computed in ((0, 5, 5), (0, 6, 1), (4, 7, 7)):
        monkeypatch.setenv("GROWN", str(value))
        assert run(trials=trials)[1] == computed


def test_a_file_from_the_future_counts(tmp_path):
    write_goal(tmp_path, *READERS["read at import"][:2])
    for value in (1, 2):
        (tmp_path / "w.txt").write_text(f"W = {value}")
        os.utime(tmp_path / "w.txt", (time.time() + 3600,) * 2)
        assert run()[1] == 3


def test_a_module_that_the_script_had_imported_is_judged_by_its_data_and_its_edits(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write_goal(tmp_path, *READERS["import"][:2])
    (tmp_path / "w.txt").write_text("1")
    (tmp_path / "grown_helper.py").write_text("W = int(open('w.txt').read())")
    __import__("grown_helper")
    assert 1 in run()[0]
    (tmp_path / "w.txt").write_text("2")
    assert 2 in run()[0]

    (tmp_path / "grown_other.py").write_text("W = 3")
    importlib.invalidate_caches()
    __import__("grown_other")
    (tmp_path / "grown_other.py").write_text("W = 4.0")
    write_goal(tmp_path, "from grown_other import W", "W")
    assert 4 in run()[0]


def test_a_path_that_is_spelt_out_does_not_move_with_the_code(tmp_path):
    (tmp_path / "a").mkdir()
    write_goal(tmp_path / "a", "", f"int(open('{tmp_path}/a/w.txt').read())")
    (tmp_path / "a/w.txt").write_text("1")
    run("a/grown_goal.py:f", "a/out")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (tmp_path / "a/w.txt").write_text("2")
    assert 2 in run("b/grown_goal.py:f", "b/out")[0]


def test_a_cache_that_is_replaced_whole_is_no_input(tmp_path):
    body = (
        "import os\n"
        "def W():\n"
        " Path('new').write_text(Path('cache').read_text() + '.'); os.replace('new', 'cache')\n"
        " return 1"
    )
    write_goal(tmp_path, body, "W()")
    (tmp_path / "cache").touch()
    assert [run(trials=trials)[1] for trials in (3, 4, 4)] == [3, 1, 0]


def test_a_new_sweep_point_has_the_old_ones_checked(tmp_path, monkeypatch):
    (tmp_path / "grown_goal.py").write_text("import os\ndef f(x): return int(os.environ['GROWN'])")
    for value, lengths in ((1, [2]), (2, [2, 3])):
        monkeypatch.setenv("GROWN", str(value))
        assert set(run(sweep={"problem.n": lengths})[0]) == {value}
