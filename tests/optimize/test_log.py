"""The log loses no call, whoever cuts or saves it."""

import csv
import io
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.space import Space
from maxent_eda.optimize.log import Log, opened
from maxent_eda.optimize.log_rows import Row
from tests.spreadsheets import SPREADSHEETS, VALUES
from tests.support import ROOT

WEIGHTS = np.random.default_rng(0).normal(0, 1000, 24)


def counting(weights=WEIGHTS):
    calls = []

    def f(x):
        calls.append("0b" + "".join(map(str, x)))
        return -np.inf if x[:3].all() else weights @ x

    return f, calls


def search(log, evaluations=40, n=24, **keywords):
    f, calls = counting()
    return me.maximize(f, n, evaluations, log=log, **{"algorithm": "ga", **keywords}), calls


def interrupted(log, after, **keywords):
    return search(log, callback=lambda best: best.evaluations >= after, **keywords)[1]


def cells(log):
    return list(csv.reader(io.StringIO(log.read_text())))


def save(log, rows, encoding="utf-8", end="\n", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    log.write_bytes((text.getvalue().rstrip("\r\n") + end).encode(encoding))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls.csv"


@pytest.mark.parametrize(
    "keywords", [{}, {"algorithm": "gibbs"}, {"algorithm": "hill-climber"}, {"batch": 8}]
)
def test_a_resumed_search_ends_as_an_uninterrupted_one(log, keywords):
    whole, all_calls = search(None, **keywords)
    first = interrupted(log, 15, **keywords)
    best, second = search(log, **keywords)
    assert first + second == all_calls and second
    np.testing.assert_equal(best.history, whole.history)
    assert search(log, **keywords)[1] == []


def test_a_noisy_search_resumes_into_its_race(log):
    def f(x, rng):
        return x.sum() + rng.normal()

    whole = me.minimize(f, 24, 80, algorithm="ga", log=log)
    save(log, cells(log)[:70])
    resumed = me.minimize(f, 24, 80, algorithm="ga", log=log)
    np.testing.assert_equal((resumed.history, resumed.error), (whole.history, whole.error))


def test_a_cut_anywhere_in_a_line_costs_only_that_call(log):
    whole, _ = search(None, 4, algorithm="random")
    interrupted(log, 3, evaluations=4, algorithm="random")
    data = log.read_bytes()
    for end in range(data.rindex(b"\n", 0, -1), len(data)):
        log.write_bytes(data[:end])
        best, calls = search(log, 4, algorithm="random")
        assert len(calls) == 1 + (end < data.rindex(b",x")) and log.read_bytes().startswith(data)
        np.testing.assert_equal(best.history, whole.history)


def test_a_cut_value_is_not_read_as_a_shorter_one_after_the_columns_were_moved(log):
    search(log, 5)
    save(log, [[number, genome, value, *rest] for number, value, genome, *rest in cells(log)])
    log.write_text(log.read_text().rpartition(",x")[0][:-3])
    with pytest.raises(me.InputError, match=r"calls.csv:6: .*If a crash cut"):
        search(log, 5)


def test_an_edit_is_checked_once(log):
    search(log, 5)
    for expected in (4, 0):  # One of the five calls was a repeat.
        f, calls = counting(WEIGHTS.tolist())
        me.maximize(f, 24, 5, algorithm="ga", log=log)
        assert len(calls) == expected


def test_a_counter_or_a_cache_is_no_edit_and_hides_none(log):
    state, cache = {"weight": 1, "calls": 0}, {}

    def f(x):
        state["calls"] += 1
        return state["weight"] * cache.setdefault(x.tobytes(), x.sum())

    for evaluations in (5, 5, 8):
        assert me.maximize(f, 24, evaluations, algorithm="ga", log=log).evaluations == state["calls"]
    state["weight"] = 2
    with pytest.raises(me.InputError, match="the function has changed"):
        me.maximize(f, 24, 12, algorithm="ga", log=log)


def test_a_log_that_is_deleted_under_a_search_comes_back_with_its_settings(log):
    search(log, callback=lambda best: best.evaluations == 20 and log.unlink())
    assert len(cells(log)) == 41 and search(log)[1] == []


def test_a_private_log_stays_private(log):
    log.touch(0o600)
    search(log, 5)
    assert log.stat().st_mode & 0o777 == 0o600


def test_a_cut_line_that_a_spreadsheet_has_padded_is_named(log):
    search(log, 5)
    save(log, [*cells(log), ["6", "3.1", "", "", ""]])
    with pytest.raises(me.InputError, match=r"calls.csv:7: .*If a crash cut"):
        search(log, 6)


def test_kill_9_costs_only_the_call_under_way_and_frees_the_log(log):
    script = f"""
import os, maxent_eda as me
def f(x, calls=[]):
    calls.append(x)
    if len(calls) == 12:
        os.kill(os.getpid(), 9)
    return x.sum()
me.maximize(f, 24, 40, algorithm="random", log={str(log)!r})
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == -signal.SIGKILL
    calls = []

    def f(x):
        calls.append(x)
        return x.sum()

    assert me.maximize(f, 24, 40, algorithm="random", log=log).evaluations == 40
    assert len(calls) == 5 + 29  # The first five show that the edit changed no value.


def decimal_commas(rows):
    return [[number, value.replace(".", ","), *rest] for number, value, *rest in rows]


SAVED = {
    "bom, crlf, no last newline": lambda log, rows: save(log, rows, "utf-8-sig", end=""),
    "semicolons": lambda log, rows: save(log, decimal_commas(rows), delimiter=";"),
    "thousands": lambda log, rows: save(
        log, [[a, f"{float(b):,}" if "." in b else b, *c] for a, b, *c in rows]
    ),
    "exponents": lambda log, rows: save(log, [rows[0], *([f"{int(a):.1E}", *b] for a, *b in rows[1:])]),
    "unicode text": lambda log, rows: save(log, rows, "utf-16", delimiter="\t"),
    "quoted": lambda log, rows: save(log, rows, quoting=csv.QUOTE_ALL),
    "padded": lambda log, rows: save(
        log, [[*row, "", ""] for row in [["Run 1"], *rows[:5], [""] * 5, *rows[5:]]]
    ),
    "sorted": lambda log, rows: save(log, [rows[0], *sorted(rows[1:], key=lambda row: row[1])]),
    "with notes": lambda log, rows: save(log, [["my notes", *row[::-1]] for row in rows]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_spreadsheet_may_save_it(log, form):
    whole, all_calls = search(None)
    first = interrupted(log, 15)
    SAVED[form](log, cells(log))
    best, second = search(log)
    assert first + second == all_calls and search(log)[1] == []
    np.testing.assert_equal(best.history, whole.history)
    assert log.read_text().count("my notes") == (16 if form == "with notes" else 0)


@pytest.mark.parametrize(
    "change", [{"rounded": 1}, {"seed": 2}, {"algorithm": "hill-climber"}, {"evaluations": 50}]
)
def test_rows_that_cannot_be_replayed_count_and_are_not_paid_for_again(log, change):
    first, change = interrupted(log, 15), dict(change)
    if change.pop("rounded", None):
        header, *rows = cells(log)
        save(log, [header, *([a, b if b.isalpha() else f"{float(b):.1f}", *rest] for a, b, *rest in rows)])
    second = interrupted(log, 25, **change)
    best, third = search(log, **change)
    assert best.history["genome"].tolist() == first + second + third
    assert best.evaluations == change.get("evaluations", 40) and best.error == 0
    assert not set(first) & set(second + third)


def test_a_log_of_release_0_2_0_is_replayed(log):
    calls = []

    def f(x):
        calls.append(x)
        return x @ np.arange(10) / 4

    log.write_bytes((ROOT / "tests/optimize/log-0.2.0.csv").read_bytes())
    logged = [row[2] for row in cells(log)[1:]]
    best = me.maximize(f, 10, 12, algorithm="random", noisy=False, log=log)
    assert len(logged) == 8 and len(calls) == 5 + 4  # Five check that the function is the same.
    whole = me.maximize(f, 10, 12, algorithm="random", noisy=False)
    assert best.history["genome"][:8].tolist() == logged
    np.testing.assert_equal(best.history, whole.history)


def test_a_search_that_started_from_earlier_rows_resumes_as_an_uninterrupted_one(log):
    interrupted(log, 15)
    earlier = log.read_bytes()
    whole = search(log, seed=2)[1]
    log.write_bytes(earlier)
    assert interrupted(log, 25, seed=2) + search(log, seed=2)[1] == whole


def test_calls_that_extend_a_log_draw_new_noise(log):
    for evaluations in (10, 20):
        best = me.maximize(lambda x, rng: rng.random(), 24, evaluations, algorithm="random", log=log)
    assert len(set(best.history["fitness"])) == 20


def test_a_smaller_budget_calls_nothing(log):
    whole, _ = search(log)
    best, calls = search(log, 10)
    assert (best.fitness, best.evaluations, calls) == (whole.fitness, 40, [])


def test_the_log_of_another_problem_is_refused_and_left_alone(log):
    search(log, 5)
    before, (f, _) = log.read_bytes(), counting()
    for cause, call in {
        "its n is 24, and not 25": lambda: search(log, n=25),
        "its alphabet": lambda: search(log, alphabet=3),
        "its ones": lambda: search(log, ones=3),
        "its direction": lambda: me.minimize(f, 24, log=log),
        "its function is 'f', and not 'sum'": lambda: me.maximize(sum, 24, log=log),
        "the function has changed": lambda: me.maximize(counting(WEIGHTS + 1)[0], 24, log=log),
    }.items():
        with pytest.raises(me.InputError, match=cause):
            call()
    assert log.read_bytes() == before


def test_one_writer_at_a_time(log):
    with opened(log, Space(24), False, None), pytest.raises(me.InputError, match=r"calls\.csv is busy"):
        search(log)


def test_saving_an_old_copy_over_a_running_search_loses_nothing(log):
    copies = []

    def save_old_copy(best):
        copies.append(log.read_bytes())
        if best.evaluations == 20:
            log.write_bytes(copies[5])

    search(log, callback=save_old_copy)
    assert len(cells(log)) == 41 and search(log)[1] == []


def test_a_lab_fills_in_the_log_between_rounds(log):
    def lab():
        return me.Optimizer(5, "ga", alphabet="ACGT", direction="minimize", log=log)

    plate = lab().ask(6)
    assert lab().pending == plate and lab().best is None
    header, *rows = cells(log)
    for row, value in zip(rows, ["2,5", "failed", "infeasible", "1,25", "", ""], strict=True):
        row[1] = value
    save(log, [[*header, "well"], *([*row, f"A{row[0]}"] for row in rows)], delimiter=";")
    optimizer = lab()
    assert (optimizer.best.x, optimizer.best.fitness, optimizer.pending) == (plate[3], 1.25, plate[4:])
    second = optimizer.ask(300)
    assert len({*plate, *second}) == 306
    lab().tell([plate[5], "AAAAA"], [0.5, 7])
    assert optimizer.best.x == plate[5] and (optimizer.best.evaluations, optimizer.best.failures) == (6, 1)
    assert log.read_text().splitlines()[6].startswith(f"6;0,5;{plate[5]};") and ";A6\n" in log.read_text()


@pytest.mark.parametrize(("value", "cause"), [('"1,234"', "thousands"), ("12 mg", "not a plain number")])
def test_an_unclear_value_is_named(log, value, cause):
    log.write_text(f"genome,fitness\nGAT,0.5\nCAT,{value}\n")
    with pytest.raises(me.InputError, match=f"calls.csv:3: .*{cause}"):
        me.Optimizer(3, "ga", alphabet="ACGT", log=log)


def read(log):
    return Log(log, Space(3, "ACGT"), False, None)


def values(log):
    return [None if row.is_pending else row.value for row in read(log).rows]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("genome,fitness\nGAT,0,5\n", "has 3 cells"),
        ("genome,fitness,check,evaluation,settings\nGAT,0,5\n", "decimal comma"),
        ("genome,fitness\nGAT,1e999\n", "not a plain number"),
        ("genome,fitness,note\nGAX,1", "is not a string"),
        ('genome,fitness,check,note\nGAT,1,,"odd', "a quote"),
        (
            'genome,fitness,settings\nGAT,1,"{""serial"": 1, ""start"": null}"\n',
            "`settings` has been changed",
        ),
    ],
)
def test_a_slip_is_named_and_the_file_left_alone(log, text, cause):
    log.write_text(text)
    with pytest.raises(me.InputError, match=f"calls.csv:2: .*{cause}"):
        read(log)
    assert log.read_text() == text


@pytest.mark.parametrize("saved", ["123.456", "123456"])
def test_a_point_that_a_spreadsheet_took_for_thousands_is_noticed(log, saved):
    read(log).add([Row(1, bytes(8), 1.23456)])
    save(log, [[cell.replace("1.23456", saved) for cell in row] for row in cells(log)], delimiter=";")
    with pytest.raises(me.InputError, match=r"calls.csv:2: the fitness was written as 1\.23456"):
        read(log)


@pytest.mark.parametrize(
    "text",
    [
        'genome,fitness,check,note\nGAT,1,,\nCAT,,,5" dish',
        'genome,fitness,check,note\nGAT,1,,\nCAT,,,"two\nlines"',
        "genome fitness\nGAT 1\nCAT\n",
        "genome,fitness\nGAT,1\ngenome,fitness\nCAT,\n",
        "evaluation,genome,fitness\n1,GAT,1\n2,CAT,\n2,CAT,\n",
    ],
)
def test_a_typed_log_can_be_filled_in_and_extended(log, text):
    log.write_text(text)
    first = read(log)
    assert first.fill([(first.rows[1].key, 2.5)]) == []
    first.add([Row(3, bytes(8), np.nan, is_pending=True), Row(4, bytes(8), 4.0)])
    assert values(log) == [1, 2.5, None, 4]


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([None, 0.5, -np.inf, 7.0])), max_size=8))
def test_a_log_that_is_kept_open_is_the_one_that_would_be_read(tmp_path_factory, steps):
    log = tmp_path_factory.getbasetemp() / "kept.csv"
    log.write_text('A title\n\ngenome;fitness;note\nGAT;;"two\nlines, é"\n# a remark\nCAT;1,5;\n', "utf-8")
    kept = read(log)
    for number, value in steps:
        key = number.to_bytes(8, "little")
        if value is None:
            kept.add([Row(kept.last + 1, key, np.nan, is_pending=True)], {"seed": 1} if number else None)
        else:
            kept.fill([(kept.rows[0].key, value), (key, value)])
    assert kept.is_current()
    fresh = read(log)
    assert repr(fresh.rows) == repr(kept.rows)
    assert (fresh.last, fresh.keys, fresh.pending) == (kept.last, kept.keys, kept.pending)
    assert '"two\nlines, é"' in log.read_text("utf-8") and "# a remark\n" in log.read_text("utf-8")


def test_an_optimizer_reads_its_log_again_only_after_an_edit(log, monkeypatch):
    optimizer, loads, load = me.Optimizer(8, "random", log=log), [], Log._load
    monkeypatch.setattr(Log, "_load", lambda self: loads.append(load(self)))
    for value in (1.25, 2.25, 3.25):
        optimizer.tell(optimizer.ask(1), [value])
        optimizer = pickle.loads(pickle.dumps(optimizer))
    assert optimizer.best.fitness == 3.25 and not loads
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(b"1.25", b"9.25"))
    os.utime(
        log, ns=(before.st_atime_ns, before.st_mtime_ns)
    )  # Neither its size nor its time shows the edit.
    assert optimizer.best.fitness == 9.25 and len(loads) == 1


def test_a_long_genome_is_read_back(log):
    optimizer = me.Optimizer(140_000, "random", log=log)
    optimizer.tell(genomes := optimizer.ask(1), [7])
    np.testing.assert_equal(me.Optimizer(140_000, "random", log=log).best.x, genomes[0])


@settings(max_examples=100)
@given(st.lists(VALUES, min_size=1, max_size=4), SPREADSHEETS)
def test_a_spreadsheets_values_are_read_right_unless_they_are_unclear(tmp_path_factory, typed, sheet):
    log = tmp_path_factory.getbasetemp() / "typed.csv"
    log.write_text(sheet.csv([["genome", "fitness"], *(["GAT", value] for value in typed)]), "utf-8")
    try:
        opened_log = read(log)
    except me.InputError:
        assert sheet.may_be_unclear(typed)
    else:
        opened_log.add([Row(1, bytes(8), 0.25)])
        assert values(log) == [*typed, 0.25]


@settings(max_examples=200)
@given(st.integers(0, 90), st.integers(0, 5), st.text('01 \n-.,;"e#A²\0', max_size=4))
def test_a_damaged_log_is_left_alone_or_can_be_extended(tmp_path_factory, start, length, inserted):
    log = tmp_path_factory.getbasetemp() / "damaged.csv"
    rows = '1,0.5,GAT,x3e0205bf,"{""n"": 3, ""serial"": 1}"\n2,,CAT,,\n3,infeasible,TTT,,\n'
    text = "evaluation,fitness,genome,check,settings\n" + rows[:start] + inserted + rows[start + length :]
    log.write_text(text, "utf-8")
    try:
        damaged = read(log)
    except me.InputError:
        assert log.read_text("utf-8") == text
    else:
        damaged.add([Row(damaged.last + 1, bytes(8), 1.125)])
        assert repr(read(log).rows) == repr(damaged.rows)
