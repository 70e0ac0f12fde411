"""A log is checked when its function or data has changed, and is refused only if its values have."""

import csv
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import maxent_eda as me

COUNT = "open('calls.txt', 'a').write('.')"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("LOGGED_WEIGHT", "1")
    Path("data").mkdir()
    Path("w.txt").write_text("1")
    Path("logged_helper.py").write_text("W = 1")
    Path("logged_reader.py").write_text("W = int(open('w.txt').read())")
    yield
    forget_modules()


def forget_modules():
    for name in ("logged_helper", "logged_reader"):
        sys.modules.pop(name, None)


def search(value, top="", evaluations=12, **keywords):
    """Run a script afresh. Return how many calls it made."""
    forget_modules()
    source = (
        f"import functools, glob, os, subprocess, types\n{top}\ndef f(x, rng):\n {COUNT}\n return {value}\n"
    )
    Path("job.py").write_text(source)
    Path("calls.txt").write_text("")
    exec(compile(source, str(Path("job.py").absolute()), "exec"), names := {"__name__": "__main__"})
    me.maximize(names["f"], 12, evaluations, **{"algorithm": "random", "log": "log.csv", **keywords})
    return len(Path("calls.txt").read_text())


def change_all(monkeypatch):
    Path("w.txt").write_text("-2")
    Path("logged_helper.py").write_text("W = -2")
    Path("data/new").touch()
    monkeypatch.setenv("LOGGED_WEIGHT", "-2")


def rows():
    with Path("log.csv").open(newline="") as file:
        return list(csv.reader(file))


def save(table):
    with Path("log.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)


READ = "int(open('w.txt').read())"
CACHED = f"W = functools.cache(lambda: {READ})"
# The top of a script, its weight, what a message names, and the calls that resuming it unchanged costs.
READERS = {
    "in a call": ("", READ, "w.txt", 0),
    "before the search": (f"W = {READ}", "W", r"w.txt, `f.W`", 0),
    "on first use": (CACHED, "W()", "w.txt", 0),
    "into a cache before the search": (CACHED + "; W()", "W()", "w.txt.*the cache of", 5),
    "by a module": ("import logged_reader", "logged_reader.W", "w.txt", 0),
    "module": ("from logged_helper import W", "W", "logged_helper.py", 0),
    "late import": ("", "__import__('logged_helper').W", "logged_helper.py", 0),
    "folder": ("", "(1 + len(next(os.walk('data'))[2]))", "data", 0),
    "environment": ("", "int(os.environ['LOGGED_WEIGHT'])", "LOGGED_WEIGHT", 0),
    "subprocess": ("", "int(subprocess.check_output('cat w.*', shell=True))", "a subprocess", 5),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_log_names_the_data_that_has_changed(reader, monkeypatch):
    top, weight, named, cost = READERS[reader]
    search(f"{weight} * x.sum()", top)
    assert search(f"{weight} * x.sum()", top) == cost
    change_all(monkeypatch)
    before = Path("log.csv").read_bytes()
    with pytest.raises(me.InputError, match=named):
        search(f"{weight} * x.sum()", top, 20)
    assert Path("log.csv").read_bytes() == before


@pytest.mark.parametrize("where", ["processes", "threads"])
def test_what_workers_read_is_recorded(where, monkeypatch):
    with ThreadPoolExecutor(2) as threads:
        keywords = {"workers": 2} if where == "processes" else {"executor": threads}
        search(f"{READ} * x.sum()", **keywords)
    assert search(f"{READ} * x.sum()") == 0
    change_all(monkeypatch)
    with pytest.raises(me.InputError, match=r"w\.txt"):
        search(f"{READ} * x.sum()")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x.sum()", "x.sum() + (x.sum() < 5)"),
        ("x.sum()", "min(x.sum(), 7)"),
        ("x[1:].sum()", "x.sum()"),
        ("x.sum() if x[0] else -1e9", "x.sum() if x[0] else -1e6"),
        ("x.sum() + rng.normal()", "rng.normal() - x.sum()"),
        ("x.sum() + rng.normal()", "x.sum() + 8 + rng.normal()"),
    ],
)
def test_an_edit_to_some_values_is_refused(before, after):
    search(before, evaluations=40)
    with pytest.raises(me.InputError, match="a change in `f`"):
        search(after, evaluations=50)


def test_an_object_that_counts_calls_hides_no_edit():
    top = "state = types.SimpleNamespace(calls=[], weight={})"
    value = "state.calls.append(1) or state.weight * x.sum()"
    search(value, top.format(1))
    assert search(value, top.format(1)) == 0
    with pytest.raises(me.InputError, match=r"`f\.state`"):
        search(value, top.format(-1))


@pytest.mark.parametrize(
    "noise", ["0.1", "rng.normal()", "(rng.random() < 0.8)", "99 * (rng.random() < 0.05)"]
)
def test_a_harmless_edit_costs_five_calls_once(noise, caplog):
    search(f"x.sum() + {noise}", evaluations=40)
    assert [search(f"{noise} + sum(x)", evaluations=40) for _ in range(2)] == [5, 0]
    assert "a change in `f`" in caplog.text


@pytest.mark.parametrize("workers", [1, 2])
def test_one_rare_draw_is_no_change_if_the_function_draws(workers):
    search("x.sum()")
    table = rows()
    table[6][1] = "100"
    save(table)
    with pytest.raises(me.InputError, match="in place of 100"):
        search("x.sum() + 0 * W()", "import random; W = functools.cache(random.random)", workers=workers)
    search("x.sum() + 100 * (G.random() < 1e-6)", "import random; G = random.Random(1)", workers=workers)
    assert len(rows()) == len(table)


@pytest.mark.parametrize(
    "top",
    [
        "def W():\n try: return int(open('over' + 'ride.txt').read())\n except OSError: return 1",
        "def W(): return -1 if os.path.exists('override.txt') else 1",
    ],
)
def test_an_optional_file_that_appears_is_a_change(top):
    search("W() * x.sum()", top)
    assert search("W() * x.sum()", top) == 0
    Path("override.txt").write_text("-1")
    with pytest.raises(me.InputError, match=r"a change in override\.txt"):
        search("W() * x.sum()", top)


def test_a_librarys_search_for_its_own_settings_is_not_recorded():
    value = "x.sum() + 0 * len(configparser.ConfigParser().read('.config/' + 'tool.ini'))"
    search(value, "import configparser")
    Path(".config").mkdir()
    Path(".config/tool.ini").write_text("")
    assert search(value, "import configparser") == 0


def test_neither_the_log_nor_an_import_changes_a_listed_folder():
    value = "x.sum() + 0 * len([*os.listdir(), *glob.glob('*.csv'), __import__('logged_helper')])"
    search(value)
    Path("__pycache__").mkdir()
    assert search(value) == 0


def test_data_that_changes_during_a_search_is_kept_out_of_the_log():
    def edit(best):
        if best.evaluations == 8:
            Path("w.txt").write_text("100")

    with pytest.raises(me.InputError, match=r"w\.txt during the search") as caught:
        search(f"{READ} * x.sum()", callback=edit)
    assert len(rows()) == 1 + 8 and caught.value.best.fitness <= 12


def test_a_harmless_change_during_a_search_is_checked_once():
    def edit(best):
        Path("w.txt").write_text("1" + " " * best.evaluations)

    assert search(f"{READ} * x.sum()", callback=edit, noisy=False, seed=2) <= 12 + 2
    assert len(rows()) == 1 + 12


@pytest.mark.parametrize("kept", [slice(1, None), slice(4, 5), slice(None, 2, -1)])
def test_any_row_knows_its_problem(kept):
    search("x.sum()")
    header, *table = rows()
    save([header, *table[kept]])
    with pytest.raises(me.InputError, match="its direction"):
        me.Optimizer(12, direction="minimize", log="log.csv")
    with pytest.raises(me.InputError, match="the function has changed"):
        search("-x.sum()")


def test_deleting_the_first_row_costs_only_that_call():
    search("x.sum()", noisy=False)
    header, _, *table = rows()
    save([header, *table])
    assert search("x.sum()", noisy=False) == 1


def test_a_log_of_release_0_2_is_checked_once_and_goes_on():
    search("x.sum()", noisy=False)
    header, *table = rows()
    settings = json.loads(table[0][-1]) | {"code": "0123456789abcdef", "state": []}
    del settings["record"]
    save([header, [*table[0][:-1], json.dumps(settings)], *([*row[:-1], ""] for row in table[1:9])])
    assert [search("x.sum()", noisy=False) for _ in range(2)] == [5 + 3, 0]
    assert [row[:3] for row in rows()[1:]] == [row[:3] for row in table]


def test_a_record_holds_no_values_and_fits_in_a_cell():
    for number in range(400):
        Path(f"data/{number}").touch()
    search(
        "x.sum() + len([open(name).read() for name in glob.glob('data/*')] + [KEY])",
        "KEY = {'secret': 'word'}",
    )
    assert "secret" not in Path("log.csv").read_text()
    assert max(len(row[-1]) for row in rows()) < 32_767
