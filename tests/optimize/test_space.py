"""With a `space`, a string is a dict wherever it goes in or out, and the log has a column for each name."""

import csv
import io
import pickle

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.gibbs.search import Gibbs

SPACE = {"solvent": ["DMF", "THF", "water"], "dry": [False, True], "only": [1], "celsius": [120, 12, 60]}
AWKWARD = {
    "text": [
        "",
        "TRUE",
        "1",
        'a,"b";c',
        "two\nlines",
        "=1+1",
        "+x",
        "-O2",
        "@a",
        " pad ",
        "é",
        None,
        1,
        True,
    ],
    "--Rate": np.logspace(-5.1, 3.1, 7),
    "layer": [False, True],
    "layers": [-np.inf, -0.5, 0, 1, 10, 1e-10, 0.1],
}


def score(p):
    return p["celsius"] / 7 + (p["solvent"] == "THF") + 2 * p["dry"]


def search(space=SPACE, f=score, **keywords):
    calls = []

    def counted(p):
        calls.append(p)
        return f(p)

    return me.maximize(counted, space=space, **{"evaluations": 12, "noisy": False, **keywords}), calls


def rows_of(history):
    columns = [column.tolist() for name, column in history.items() if name not in ("evaluation", "fitness")]
    return list(zip(*columns, strict=True))


def cells(log):
    return list(csv.reader(io.StringIO(log.read_text("utf-8-sig"))))


def save(log, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    log.write_bytes(text.getvalue().encode())


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls.csv"


@pytest.mark.parametrize("name", sorted(set(SEARCHES) - {"python"}))
def test_every_algorithm_that_takes_the_alphabet_gets_dicts(name):
    space = SPACE
    if SEARCHES[name].is_binary:
        with pytest.raises(me.InputError, match=r"for binary strings.*`solvent`"):
            search(algorithm=name)
        space = {"solvent": ["DMF", "THF"], "dry": [False, True], "only": [1, 2], "celsius": [120, 12]}
    best, calls = search(space, algorithm=name, evaluations=500)
    assert best.fitness == score(best.x) == 120 / 7 + 3
    assert list(best.history) == ["evaluation", *space, "fitness"]
    assert repr(rows_of(best.history)) == repr([tuple(p.values()) for p in calls])


def test_a_users_class_gets_letters():
    class Last:
        def __init__(self, n, rng, alphabet):
            self.alphabet = alphabet

        def ask(self):
            return np.array(self.alphabet) - 1

        def tell(self, genomes, fitness):
            assert genomes.tolist() == [[2, 1, 0, 2]]

    best, _ = search(algorithm={"type": "python", "class": Last})
    assert best.x == {"solvent": "water", "dry": True, "only": 1, "celsius": 120}


def test_a_space_of_one_string_costs_one_call():
    best, calls = search({"a": [None], "b": ["x"]}, lambda p: 1)
    assert calls == [best.x] == [{"a": None, "b": "x"}]


def test_initial_takes_a_dict_several_or_several_with_values():
    first = {"celsius": np.int64(60), "solvent": "DMF", "dry": np.False_, "only": 1.0}
    second = first | {"dry": True}
    assert search(initial=first)[1][0] == first
    assert search(initial=[first, second])[1][:2] == [first, second]
    for initial in [(first, 99), ([first], [99]), ([first, second], [99, 0])]:
        best, calls = search(initial=initial)
        assert (best.x, best.found_at) == (first, 0) and first not in calls


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": 4}, "n cannot stand beside space"),
        ({"alphabet": 2}, "alphabet cannot stand beside space"),
        ({"ones": 1}, "ones cannot stand beside space"),
        ({"space": None}, "as n, or named parameters"),
        ({"space": {}}, "must map names"),
        ({"space": {1: [1]}}, "must be text"),
        ({"space": {"Fitness": [1]}}, "`Fitness` clashes with the column `fitness`"),
        ({"space": {"pH": [1], "ph": [1]}}, "`ph` clashes with the column `pH`"),
        ({"space": {"a": [1]}, "initial": {"a": 2}}, "2 is not a value of `a`"),
        ({"space": {"a": [1]}, "initial": [{}]}, "no value for `a`"),
        ({"space": {"a": [1]}, "initial": {"a": 1, "b": 1}}, "'b' is not a parameter"),
        ({"initial": [0, 1, 0, 1]}, "give a dict"),
    ],
)
def test_misuse_is_refused(keywords, message):
    with pytest.raises(me.InputError, match=message):
        search(**keywords)


def test_an_optimizer_asks_for_dicts_until_it_is_exhausted():
    optimizer = me.Optimizer(space=SPACE)
    for _ in range(6):
        strings = optimizer.ask(3)
        optimizer = pickle.loads(pickle.dumps(optimizer))
        assert optimizer.pending == strings and not optimizer.exhausted
        optimizer.tell(strings[0], score(strings[0]))
        optimizer.tell(strings[1:], [score(strings[1]), None])
    assert optimizer.exhausted and optimizer.best.failures == 6


def test_importance_is_found_late_from_all_values_and_leaves_the_search_alone(monkeypatch):
    told = []

    def importance(search):
        told.append(search.evaluations)
        search.archive.moves.rng.random()
        return np.arange(4) / 6

    monkeypatch.setattr(Gibbs, "importance", importance)
    best, _ = search(batch=4)
    assert not told
    assert pickle.loads(pickle.dumps(best)).importance == dict(zip(SPACE, np.arange(4) / 6, strict=True))
    assert told == [12]
    assert list(me.maximize(np.sum, 4, 8).importance) == [0, 1, 2, 3]
    assert search(algorithm="ga")[0].importance is None
    watched, _ = search(batch=4, callback=lambda best: not best.importance)
    assert rows_of(watched.history) == rows_of(best.history)


def awkward_log(log):
    optimizer = me.Optimizer(space=AWKWARD, algorithm="random", log=log)
    strings = [{name: values[at % len(values)] for name, values in AWKWARD.items()} for at in range(14)]
    optimizer.tell(strings, np.arange(14) / 4)
    return repr(rows_of(optimizer.best.history))


def logged(log, space=AWKWARD, **keywords):
    best = me.Optimizer(space=space, algorithm="random", log=log, **keywords).best
    return rows_of(best.history) if best else []


def test_awkward_values_survive_a_spreadsheet(log, caplog):
    wanted = awkward_log(log)

    def resaved(cell):
        assert cell[0] not in "=+-@" or float(cell)
        try:
            return f"{float(cell):.15g}".replace(".", ",").upper()
        except ValueError:
            return cell.upper() if cell in ("True", "False") else cell

    rows = cells(log)
    assert rows[0] == ["evaluation", "fitness", "text", "[--Rate]", "layer", "layers", "check", "settings"]
    assert repr(logged(log)) == wanted
    save(log, [[resaved(cell) for cell in reversed(row)] for row in rows], delimiter=";")
    assert repr(logged(log)) == wanted and not caplog.records


@pytest.mark.parametrize("last", [120, 1e-10, -0.5, "ab", "a,b", None])
@pytest.mark.parametrize("is_padded", [False, True])
def test_a_cut_row_is_never_read_as_another(log, last, is_padded):
    space = {"a": [1, 12], "b": [1, 12, 120, 0, 0.1, 1e-10, -0.5, "a", "ab", "a,b", "N", None]}
    me.Optimizer(space=space, algorithm="random", log=log).tell(
        [{"a": 1, "b": 1}, {"a": 12, "b": last}], [5, 25]
    )
    text = log.read_text()
    start = text.rindex("\n2,") + 1
    for end in range(start, text.index("{", start) + 2):
        log.write_text(text[:end])
        if is_padded:
            save(log, [(row + [""] * 6)[:6] for row in cells(log)])
        try:
            rows = logged(log, space)
        except me.InputError as error:
            assert is_padded and ("delete it" in str(error) or "empty it" in str(error))
        else:
            assert rows in ([(1, 1)], [(1, 1), (12, last)])
    assert is_padded or logged(log, space) == [(1, 1), (12, last)]


def test_a_table_that_a_person_wrote_serves_as_a_log(log):
    log.write_text("Evaluation,notes,A,fitness,b\n1,first,x,0.5,1\n2,,y,failed,12\n,,y,2,1")
    space = {"a": ["x", "y"], "b": [1, 12]}
    for _ in range(2):
        assert logged(log, space) == [("y", 1), ("x", 1), ("y", 12)]


def test_a_resumed_search_ends_as_an_uninterrupted_one(log):
    keywords = {"feasible": lambda p: p["solvent"] != "water" or p["celsius"] < 100, "batch": 3}
    _, wanted = search(**keywords)
    search(log=log, callback=lambda best: best.evaluations >= 6, **keywords)
    best, calls = search(log=log, **keywords)
    assert calls[-6:] == wanted[6:] and rows_of(best.history) == [tuple(p.values()) for p in wanted]


def test_a_log_serves_after_values_are_added_and_parameters_reordered(log, caplog):
    _, first = search(log=log)
    wider = dict(
        reversed((SPACE | {"celsius": [12, 30.5, 60, 120], "solvent": ["MeOH", *SPACE["solvent"]]}).items())
    )
    best, calls = search(wider, log=log, evaluations=20)
    assert rows_of(best.history)[:12] == [tuple(reversed(p.values())) for p in first]
    assert not any(p in first for p in calls[-8:]) and len(cells(log)) == 21
    assert "not used" not in caplog.text


@pytest.mark.parametrize(
    "narrower", [{"space": SPACE | {"celsius": [12, 60]}}, {"feasible": lambda p: p["celsius"] < 100}]
)
def test_rows_that_are_now_outside_stay_and_are_not_used(log, narrower, caplog):
    first, _ = search(log=log, algorithm="random")
    before = cells(log)
    outside = (first.history["celsius"] == 120).sum()
    best, calls = search(log=log, algorithm="random", **narrower)
    assert outside and caplog.text.count(f"Such rows, {outside} in all, stay in the file") == 1
    assert all(p["celsius"] < 100 for p in calls) and best.history["celsius"].max() < 100
    assert [row[:-1] for row in cells(log)[:13]] == [row[:-1] for row in before]
    assert [row[0] for row in cells(log)[1:]] == [str(number) for number in range(1, 13 + outside)]
    assert search(log=log)[0].evaluations == 12 + outside


def test_an_optimizer_gives_one_notice_of_unused_rows(log, caplog):
    search(log=log)
    optimizer = me.Optimizer(space=SPACE, log=log, feasible=lambda p: p["dry"])
    optimizer.tell(optimizer.ask(1), 0)
    assert optimizer.best.x["dry"] and caplog.text.count("not used") == 1


@pytest.mark.parametrize("space", [SPACE | {"more": [1]}, {"solvent": ["DMF"]}])
def test_a_log_of_other_parameters_is_refused_and_left_alone(log, space):
    search(log=log)
    before = log.read_bytes()
    with pytest.raises(me.InputError, match="log of another"):
        search(space, log=log)
    assert log.read_bytes() == before
