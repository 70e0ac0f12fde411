import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.config.loader import load_study
from maxent_eda.config.writer import config_text, plain_settings

AWKWARD = ["no", "1", "1e3", "0,5", "<<", "a.b", "=1+1", "~", "二阶", " x ", "a\n\tb", "*x", "#", "x" * 200]
TEXT = st.sampled_from(AWKWARD) | st.text(min_size=1).filter(str.strip)
OPTIONS = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
SWEEPS = [
    {},
    {"population": [10, 20], "problem.k": [1, 2]},
    {"selection.keep": [0.1, 0.9], "seed": [0, 2**70]},
    {"selection.type": ["truncation", "tournament"]},
    {"selection": ["tournament", {"keep": 1}], "evaluations": [5]},
    {"problem.type": ["onemax", "nk"]},
    {"problem.n": [4, 8], "problem": [{"type": "onemax"}, {"type": "trap", "size": 2}]},
    {"algorithms.first.type": ["maxent", "hill-climber", "ga"], "mutation": [0, 1e-7]},
    {"algorithms.first": ["ga", {"type": "maxent", "population": 5}], "population": [7, 8]},
    {"algorithms.first": [{"type": "ga", "tune": {"population": [4, 8]}}, {"type": "ga", "population": 5}]},
    {"algorithms.second.type": ["ga", "umda"]},
    {"algorithms.second.type": ["ea", "ga"]},
    {"algorithms.first.selection.size": [2, 3], "algorithms.first.cliques": [[[0, 1]], "problem", None]},
]


def essence(study):
    points = [
        (p.swept, p.seed, p.evaluations, p.stop_at_optimum, p.problem_settings, list(p.algorithms.items()))
        for p in study.points
    ]
    sections = study.metric, study.report.baseline, study.record, study.tuning_trials
    return (
        study.name,
        study.trials,
        points,
        sections,
        [(list(p.swept), p.grids, p.bounds) for p in study.points],
    )


def assert_round_trip(study, folder):
    text = config_text(study, folder)
    (folder / "config.yaml").write_text(text, encoding="utf-8")
    again = load_study(folder / "config.yaml")
    assert essence(again) == essence(study)
    assert config_text(again, folder) == text


@pytest.mark.parametrize("sweep", SWEEPS)
def test_sweeps_round_trip(tmp_path, sweep):
    algorithms = {"first": {"type": "maxent", "survival": "plus"}, "second": "ga"}
    config = {"problem": {"type": "nk", "n": 8, "k": 3}, "algorithms": algorithms, "sweep": sweep}
    assert_round_trip(load_study(config), tmp_path)


@given(label=TEXT, options=st.dictionaries(TEXT, OPTIONS, max_size=3))
def test_any_label_and_options_round_trip(tmp_path_factory, label, options):
    config = {
        "problem": {"type": "onemax", "n": 8},
        "algorithms": {label: {"type": "python", "class": "json:JSONDecoder", "options": options}},
        "sweep": {f"algorithms.{label}.options.Swept": [1, "1", True]},
    }
    study = load_study(config)
    assert study.points[1].algorithms[label].options == options | {"Swept": "1"}
    assert_round_trip(study, tmp_path_factory.mktemp("results"))


def some(**keys):
    """Mappings with any of the keys, each with one of its values."""
    return st.fixed_dictionaries({}, optional={key: st.sampled_from(values) for key, values in keys.items()})


TUNES = some(
    population=["bisect", [4], [4, 8]], mutation=[[0, "1/n"]], crossover=[["uniform", "two-point"]]
).flatmap(
    lambda tune: st.sampled_from(
        [
            tune,
            tune | {"selection": ["tournament", {"keep": 1}]},
            tune | {"selection": {"keep": [0.5]}},
            tune | {"selection.type": ["truncation", "tournament"]},
        ]
    )
)
OWN = some(
    evaluations=[7], sweep=[{"n": [4]}, {"problem.n": [4, 8], "flip": [0, 1]}, {"evaluations": [1, 2]}]
)


@settings(max_examples=20)
@given(
    labels=st.lists(
        TEXT.filter(lambda text: text not in ("last", "all")), min_size=2, max_size=2, unique=True
    ),
    own=st.tuples(OWN, OWN),
    tune=TUNES,
    sweep=some(**{"problem.N": [[8, 16]], "problem.k": [[1], [1, 2]], "evaluations": [[3, 4]]}),
    sections=some(tuning=[{"trials": 5}], record=["entropy"], stop_at_optimum=[True]),
    report=some(metric=["aocc"], baseline=["all", "last"], bounds=[[0, 1e-7], {"last": [-1, 2]}]),
    fixed=some(**{"problems.last.n": [32], "problem.flip": [True], "algorithms.last.population": [6]}),
)
def test_problems_and_grids_round_trip(tmp_path_factory, labels, own, tune, sweep, sections, report, fixed):
    problems = {
        labels[0]: {"type": "nk", "n": 8, "k": 3} | own[0],
        labels[1]: {"type": "onemax", "n": 8} | own[1],
        "last": {"type": "hiff", "n": 8},
    }
    algorithms = {
        labels[0]: {"type": "ga", "tune": tune},
        "last": {"type": "gomea", "tune": {"population": [2]}},
    }
    config = {"problems": problems, "algorithms": algorithms, "sweep": sweep, "report": report} | sections
    assert_round_trip(load_study(config, fixed), tmp_path_factory.mktemp("results"))


def test_paths_survive_glob_characters_and_links(tmp_path):
    home, far = tmp_path / "a[1]*", tmp_path / "far" / "away [2]"
    (home / "data[x]").mkdir(parents=True)
    far.mkdir(parents=True)
    (home / "results").symlink_to(far)
    for name in ("g[1].txt", "g1.txt", "g2.txt"):
        (home / "data[x]" / name).write_text("2 1\n1 2 1")
    (home / "mine.py").touch()
    (home / "study.yaml").write_text(
        "problem: {type: file, format: maxcut}\nalgorithms: {a: {type: python, class: 'mine.py:A'}}\n"
        "sweep: {problem.path: ['data[x]/g[1].txt', 'data[x]/g?.txt']}"
    )
    study = load_study(home / "study.yaml")
    assert [list(point.problem.file_hashes) for point in study.points] == [["g[1].txt"], ["g1.txt", "g2.txt"]]
    assert study.points[1].swept == {"problem.path": "g?.txt"}
    assert_round_trip(study, home / "results")
    assert str(tmp_path) not in config_text(study, home / "results")
    plain = plain_settings(study.points[0].algorithms["a"], home / "results")
    assert json.loads(json.dumps(plain)) == {
        "type": "python",
        "class": "../../a[1]*/mine.py:A",
        "options": {},
        "depends": [],
    }


@pytest.mark.parametrize("depends", ["data/*.csv", "[data/*.csv]"])
def test_depends_is_a_list_of_paths(load, tmp_path, depends):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.csv").touch()
    keys = f"type: python, depends: {depends}"
    study = load(
        f"problem: {{{keys}, function: 'math:fsum', n: 4}}\n"
        f"algorithms: {{a: {{{keys}, class: 'json:JSONDecoder'}}}}"
    )
    for each in (study.points[0].problem_settings, study.points[0].algorithms["a"]):
        assert each.depends == (str(tmp_path.resolve() / "data" / "*.csv"),)
        assert plain_settings(each, tmp_path / "results")["depends"] == ["../data/*.csv"]


def test_a_folder_named_with_a_tilde_is_not_taken_for_a_home_folder(load, tmp_path):
    (tmp_path / "~").mkdir()
    (tmp_path / "~" / "g.txt").write_text("2 1\n1 2 1")
    study = load(f"problem: {{type: file, format: maxcut, path: '{tmp_path}/~/g.txt'}}\nalgorithms: ga")
    assert_round_trip(study, tmp_path)


def test_a_tilde_is_the_home_folder(load, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / "mine.py").touch()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    study = load("problem: {type: python, function: '~/mine.py:f', n: 4}\nalgorithms: ga")
    assert study.points[0].problem_settings.function == f"{home.resolve() / 'mine.py'}:f"


def test_defaults_are_written_out(tmp_path):
    document = yaml.safe_load(config_text(load_study("figure1"), tmp_path))
    assert document["problem"]["neighbours"] == "adjacent"
    assert document["algorithms"]["ga"]["crossover_rate"] == 1


def test_noise_comes_after_a_problems_own_keys(load):
    study = load("problem: {noise: 1, type: trap, n: 8, size: 4}\nalgorithms: [ga]")
    assert list(study.document["problem"]) == [
        "type",
        "n",
        "size",
        "ones",
        "shuffle",
        "flip",
        "instances",
        "noise",
    ]
