import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.config.bundled import bundled_names, bundled_path
from maxent_eda.config.loader import load_algorithm, load_study
from maxent_eda.config.mistakes import Mistakes, Origin
from maxent_eda.config.syntax import Reader
from maxent_eda.core.errors import InputError
from maxent_eda.operators.selection import Proportional, Tournament, Truncation

PROBLEM = "problem: {type: nk, n: 16, k: 3}\n"
GA = "algorithms: {ga: {type: ga}}\n"
BASE = PROBLEM + GA
DICT = {"problem": {"type": "nk", "n": 16, "k": 3}, "algorithms": {"ga": {"type": "ga"}}}


def test_defaults(load):
    study = load(BASE)
    (point,) = study.points
    assert (study.name, study.trials, point.seed, point.evaluations) == ("study", 100, 1, 5000)
    ga = point.algorithms["ga"]
    assert (ga.population, ga.selection, ga.mutation) == (100, Truncation(keep=0.2), 0.01)
    assert point.swept == {} and not point.stop_at_optimum


def test_shared_keys_fill_only_what_has_them_and_sets_none(load):
    study = load(
        PROBLEM + "population: 30\nselection: tournament\n"
        "algorithms: {a: ga, b: {type: maxent, population: 7, selection: {power: 2}}, hill-climber: }"
    )
    a, b, climber = study.points[0].algorithms.values()
    assert (a.population, a.selection) == (30, Tournament(size=2))
    assert (b.population, b.selection) == (7, Proportional(power=2))
    assert climber.type == "hill-climber"


@pytest.mark.parametrize(
    ("key", "text", "meant"),
    [
        ("mutation", "1e-2", 0.01),
        ("mutation", ".5", 0.5),
        ("evaluations", "5e3", 5000),
        ("evaluations", "2.5E+3", 2500),
        ("trials", "1_000", 1000),
        ("trials", "'20'", 20),
        ("seed", "010", 10),
        ("seed", "09", 9),
        ("seed", "0", 0),
        ("seed", str(2**128 + 1), 2**128 + 1),
        ("seed", "1e30", 10**30),
        ("name", "010", "010"),
        ("name", "No", "No"),
        ("stop_at_optimum", "Yes", True),
    ],
)
def test_values_mean_what_was_typed(load, key, text, meant):
    value = load(f"{BASE}{key}: {text}").document[key]
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize(
    "text",
    [
        "Problem: {Type: NK, N: 16, K: 3, Neighbors: ADJACENT}\n"
        "ALGORITHMS: {ga: {TYPE: GA, Crossover: One_Point}}",
        "\ufeff" + BASE.replace("\n", "\r\n"),
        BASE.replace("\n", "\r"),
        ("# 二阶 Ω 🧬\n" + BASE).encode("utf-16"),
        BASE.encode("utf-16-be"),
        BASE.encode("utf-32"),
        "---\n" + PROBLEM + "\t\n\t# note\n" + GA + "---\n",
        PROBLEM + "algorithms: [ga]",
        PROBLEM + "algorithms: {ga: {crossover-rate: 1}}",
        "base: &b {type: nk, n: 8, k: 3}\nproblem: {N: 16, <<: *b}\n" + GA,
        "a: &a {n: 16}\nb: &b {n: 8, k: 3, Type: trap}\nproblem: {type: nk, <<: [*a, *b]}\n" + GA,
    ],
)
def test_same_as_the_clean_file(load, text):
    assert load(text).document == load(BASE).document


def test_labels_and_options_keep_their_spelling(load, tmp_path):
    (tmp_path / "Mine.py").write_text("raise SystemExit('imported')")
    study = load(
        "problem: {type: python, function: Mine.py:f, n: 4, direction: Minimise, optimum: -.inf}\n"
        "algorithms: {no: ga, 1: ga, 01: ga, GA: ga, ga: ga, null: {type: python, class: Mine.py:A,"
        " options: {Step_Size: 1e-3, Mode: One_Point, n: 010, text: '1', flags: [no, ~]}}}"
    )
    (point,) = study.points
    assert list(point.algorithms) == ["no", "1", "01", "GA", "ga", "null"]
    options = {"Step_Size": 0.001, "Mode": "One_Point", "n": 10, "text": "1", "flags": [False, None]}
    assert point.algorithms["null"].options == options
    assert point.problem_settings.function == f"{tmp_path.resolve() / 'Mine.py'}:f"
    assert point.problem.minimize and point.problem_settings.optimum == -np.inf


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + "mutation: 0,01", ["3: mutation:", "write 0.01"]),
        (
            PROBLEM + "algorithms:\n a: {type: ga, mutation: 0,01}",
            ["3: algorithms.a.mutation:", "write 0.01"],
        ),
        (BASE + "sweep: {mutation: [0,01, 0.1]}", ["3: mutation:", "write 0.01"]),
        (BASE + "sweep: {evaluations: [500, 1,000]}", ["3: evaluations:", "write 1000"]),
        (BASE + "trials: 1,000", ["3: trials:", "write 1000"]),
        (BASE + "trials: 1.000", ["3: trials:", "write 1000"]),
        (BASE + "trials: 2.5", ["3: trials:", "whole number"]),
        (BASE + "trials: true", ["3: trials:", "whole number"]),
        (BASE + "trials:", ["3: trials: has no value"]),
        (BASE + "mutation: .nan", ["3: mutation:", "a number"]),
        (BASE + "selection: {keep: 1/64}", ["3: selection.keep:", "write 0.015625"]),
        (BASE + "selection: {type: tournament, size: .inf}", ["3: selection.size:"]),
        (BASE + "selection: {keep: 20}", ["3: selection.keep:", "write 0.2"]),
        (BASE + "seed: -1", ["3: seed:", "at least 0"]),
        (BASE + "seed: 1\nSeed: 2", ["4: seed:", "twice", "line 3"]),
        (BASE + "seed: 1\nseed: 2", ["4: seed:", "twice", "line 3"]),
        (BASE + "populaton: 50", ["3: populaton:", "'population'"]),
        (BASE + "populaton: &p 50\nseed: *p", ["3: populaton:", "'population'"]),
        (BASE + "population: [50, 100]", ["3: population:", "sweep"]),
        (BASE + "order: 2", ["3: order:", "maxent"]),
        (BASE + "name: ../up", ["3: name:", "one folder"]),
        (BASE + "name: ..", ["3: name:", "one folder"]),
        (BASE + "seed:1\ntrials: 2", ["3", "space after the colon"]),
        (BASE + "seed: !!python/name:os.system 1", ["3: seed:", "tag"]),
        (BASE + "seed: \x01", ["3:", "character"]),
        (BASE + "---\n" + BASE, ["4:", "second document"]),
        ((BASE + "# é").encode("cp1252"), ["3:", "UTF-8"]),
        (PROBLEM + "algorithms:\n\tga: ga", ["3: ga:", "tab"]),
        (PROBLEM + "algorithms:\n  ga:\n" + "\xa0" * 4 + "mutation: 0", ["4: mutation:", "non-breaking"]),
        (PROBLEM + "algorithms: {a: {type: maxnet}}", ["2: algorithms.a.type:", "'maxent'"]),
        (PROBLEM + "algorithms: {a: {type: maxent, cliques: [[0, 16]]}}", ["2: algorithms.a.cliques:", "16"]),
        (
            PROBLEM + "algorithms: {a: {type: python, class: gone.py:A}}",
            ["2: algorithms.a.class:", "gone.py"],
        ),
        (PROBLEM + "algorithms: {}", ["2: algorithms:"]),
        (PROBLEM, ["1: algorithms: is missing"]),
        (GA + "problem:\n  type: nk\n  n: 4\n  k: 4", ["5: problem.k:", "less than n"]),
        (GA + "problem: {type: nk, n: 4}", ["2: problem.k: is missing"]),
        (GA + "problem: {type: file, path: gone.cnf, format: dimacs}", ["2: problem.path:", "no file"]),
        ("# nothing", ["1: is empty"]),
    ],
)
def test_one_mistake_gives_one_message(refusal, text, expected):
    (message,) = refusal(text)
    assert all(part in message for part in expected), message


def test_every_mistake_at_once_and_shared_ones_once(refusal):
    messages = refusal(
        "trials: 1,000\nmutation: 2\nproblem: {type: nk, n: 3, k: 3, wrap: maybe}\n"
        "algorithms:\n\ta: {type: ga, crosover: uniform}\n\tb: maxent\nsweep: {seed: [1, 2]}",
        ["evaluations=0"],
    )
    places = sorted(": ".join(message.split(": ")[:2]) for message in messages)
    assert places == [
        "--set: evaluations",
        "1: trials",
        "2: mutation",
        "3: problem.k",
        "3: problem.wrap",
        "5: a",
        "5: algorithms.a.crosover",
        "6: b",
    ]


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}, *a{i}]\n" for i in range(20))
CHAIN = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99))
HUNDRED = list(range(2, 103))


@pytest.mark.parametrize(
    "text",
    [
        BOMB,
        CHAIN,
        "seed: " + "[" * 100_000,
        BASE + "#" * 2**22,
        BASE + "trials: 1e9",
        BASE + "evaluations: 1e13",
        BASE + "seed: 1e9999",
        BASE + "seed: " + "9" * 5000,
        BASE + f"sweep: {{seed: {HUNDRED}, population: {HUNDRED}}}",
        GA + "problem: {type: nk, n: 1e6, k: 18}",
        GA + "problem: {type: nk, n: 1e6, k: 1}\npopulation: 1e6",
    ],
    ids=range(11),
)
def test_limits_are_named(refusal, text):
    (message,) = refusal(text)
    assert "limit" in message and len(message) < 400


def test_reading_stops_after_a_hundred_mistakes(refusal):
    messages = refusal(BASE + "".join(f"key{number}: 1\n" for number in range(500)))
    assert len(messages) == 101 and "limit" in messages[-1]


def test_python_values(tmp_path):
    (tmp_path / "g.txt").write_text("3 1\n1 2 1\n")
    study = load_study(
        {
            "problem": {"type": "file", "path": tmp_path / "g.txt", "format": "maxcut"},
            "algorithms": {1: {"type": "maxent", "cliques": np.array([[0, 1], [1, 2]]), "unique": np.True_}},
            "mutation": np.float32(0.01),
            "sweep": {"population": np.arange(10, 30, 10), "seed": (np.uint64(2**64 - 1),)},
        },
        {"trials": np.int8(3), "algorithms.1.smoothing": 1e-3},
    )
    settings = study.points[1].algorithms["1"]
    assert (settings.cliques, settings.unique, settings.mutation) == (((0, 1), (1, 2)), True, 0.01)
    assert (study.trials, settings.smoothing, settings.population) == (3, 0.001, 20)
    assert study.points[1].seed == 2**64 - 1


@pytest.mark.parametrize("key", [0, 0.5, (0, 1), None, np.int64(3)])
def test_a_key_in_options_is_not_turned_into_text(key):
    algorithm = {"type": "python", "class": "json:JSONDecoder"}
    with pytest.raises(InputError, match=r"options\.weights: keys in options are text"):
        load_algorithm(algorithm | {"options": {"weights": [{key: 1.5}]}})
    options = {"weights": {str(key): 1.5}}
    assert load_algorithm(algorithm | {"options": options}).options == options


@pytest.mark.parametrize("weights", ["{KEY: 1.5}", "{<<: {KEY: 1.5}}"])
def test_a_number_needs_quotes_to_be_a_key_in_options(load, refusal, weights):
    text = "algorithms: ga\nproblem: {type: python, function: 'json:dumps', n: 4, options: {w: WEIGHTS}}"
    text = text.replace("WEIGHTS", weights)
    assert refusal(text.replace("KEY", "0")) == [
        "2: problem.options.w: keys in options are text; write '0' in quotes, or use a list"
    ]
    assert load(text.replace("KEY", "'0'")).points[0].problem.options == {"w": {"0": 1.5}}


def test_python_mistakes():
    loop = {}
    loop["loop"] = loop
    for change, cause in [({"seed": True}, "whole"), ({"seed": len}, "file.py"), (loop, "deeper")]:
        with pytest.raises(InputError, match=cause):
            load_study(DICT | change)


def test_an_empty_path_is_not_the_configs_folder(refusal):
    assert refusal(GA + "problem: {type: file, path: '', format: dimacs}") == [
        "2: problem.path: has no value"
    ]


def test_a_bad_value_hides_no_other_mistake_of_its_algorithm(refusal):
    messages = refusal(PROBLEM + "algorithms: {a: {type: maxent, mutation: x, cliques: [[16]]}}")
    assert [message.split(": ")[1] for message in messages] == [
        "algorithms.a.mutation",
        "algorithms.a.cliques",
    ]


def test_load_algorithm():
    assert load_algorithm("Hill_Climber").type == "hill-climber"
    assert load_algorithm({"Type": "maxent", "order": np.int64(4)}).order == 4
    with pytest.raises(InputError, match="did you mean 'order'"):
        load_algorithm({"type": "maxent", "ordr": 4})


def test_bundled_configs_load_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("figure1").mkdir()
    assert "figure1" in bundled_names() and bundled_path("figure1").name == "figure1.yaml"
    assert load_study("figure1").trials == 1000
    with pytest.raises(InputError, match="did you mean 'figure1'"):
        load_study("figur1")


WORDS = st.sampled_from(
    [
        "problem",
        "algorithms",
        "sweep",
        "selection",
        "type",
        "n",
        "k",
        "nk",
        "ga",
        "maxent",
        "python",
        "file",
        "path",
        "format",
        "dimacs",
        "cliques",
        "keep",
        "options",
        "class",
        "a.py:A",
        "population",
        "problem.k",
        "algorithms.ga.type",
        "selection.type",
        "0",
        "1",
        "-1",
        "1e400",
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-2, 20) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.dictionaries(st.lists(WORDS, min_size=1, max_size=3).map(".".join), VALUES, max_size=2))
def test_any_data_loads_or_is_refused(overrides):
    with contextlib.suppress(InputError):
        assert load_study(DICT, overrides).points


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"{}[],:-?#'\"\n\t 01!|%", ": ", "&a ", "*a", "<<: ", "---", "é"])))
def test_any_text_parses_or_is_refused(pieces):
    with contextlib.suppress(InputError):
        data = Reader(Origin("file", (), 1), Mistakes()).from_yaml("".join(pieces))
        assert isinstance(data, dict | list | None) or data.origin.line >= 1
