import pytest

from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError
from maxent_eda.operators.selection import Tournament, Truncation

BASE = """problem: {type: nk, n: 16, k: 3}
selection: {type: truncation, keep: 0.5}
algorithms: {ga: ga, ga.2: {type: ga, mutation: 0}, k=2: {type: maxent, mutation: 0}}
"""


def test_every_combination_under_the_keys_as_written(load):
    study = load(BASE + "sweep: {Population: [5e1,100], problem.k: [2, 03]}")
    assert [point.swept for point in study.points] == [
        {"Population": size, "problem.k": k} for size in (50, 100) for k in (2, 3)
    ]
    for point in study.points:
        assert point.problem_settings.k == point.swept["problem.k"]
        assert {settings.population for settings in point.algorithms.values()} == {point.swept["Population"]}
    assert study.points[0].problem is study.points[2].problem


def test_labels_with_dots_and_equals_signs(load):
    overrides = ["algorithms.k=2.order=4", "algorithms.new.1={type: ga}", "sweep.algorithms.k=2.wrap=[no]"]
    study = load(BASE + "sweep: {algorithms.ga.2.crossover: [Two_Point]}", overrides)
    (point,) = study.points
    assert point.swept == {"algorithms.ga.2.crossover": "two-point", "algorithms.k=2.wrap": False}
    assert list(point.algorithms) == ["ga", "ga.2", "k=2", "new.1"]
    assert [point.algorithms[label].crossover for label in ("ga", "ga.2")] == ["one-point", "two-point"]
    assert point.algorithms["k=2"].order == 4


def test_whole_mappings_and_types(load):
    study = load(BASE + "sweep: {selection: [tournament, {keep: 0.8}], problem: {type: [nk, onemax]}}")
    assert study.points[1].swept == {"selection": {"type": "tournament", "size": 2}, "problem.type": "onemax"}
    assert study.points[2].algorithms["ga"].selection == Truncation(keep=0.8)


def test_changing_a_type_drops_the_old_types_keys(load):
    (point,) = load(BASE, ["selection.size=3", "selection.type=tournament", "problem.type=onemax"]).points
    assert point.algorithms["ga"].selection == Tournament(size=3)
    assert point.problem_settings.n == 16


def test_an_override_leaves_other_users_of_an_anchor_alone(load):
    text = "problem: {type: onemax, n: 4}\nalgorithms: {a: &x {type: maxent}, b: *x}"
    algorithms = load(text, ["algorithms.a.order=3"]).points[0].algorithms
    assert [settings.order for settings in algorithms.values()] == [3, 2]


@pytest.mark.parametrize(
    ("swept", "override"),
    [
        ("Population: [10, 20]", "population=30"),
        ("problem: {k: [1, 2]}", "problem={type: nk, n: 8, k: 5}"),
        ("selection.type: [truncation, proportional]", "selection=tournament"),
    ],
)
def test_an_override_fixes_a_swept_key(load, caplog, swept, override):
    study = load(f"{BASE}sweep: {{{swept}}}", [override])
    assert study.document == load(BASE, [override]).document
    assert "not swept" in caplog.text


@pytest.mark.parametrize(
    ("sweep", "overrides", "expected"),
    [
        ("trials: [1, 2]", [], "sweep.trials: cannot be swept"),
        ("name: [a, b]", [], "sweep.name: cannot be swept"),
        ("population: 50", [], "needs a list"),
        ("population: []", [], "needs a list"),
        ("population: [100, 1e2]", [], "100 twice"),
        ("selection: [tournament, {size: 2}]", [], "twice"),
        ("seed: [1], Seed: [2]", [], "twice"),
        ("problem.n: [16, 3]", [], "less than n, which is 3"),
        ("problem.neighbour: [random]", [], "'neighbours'"),
        ("algorithms.gaa.bias: [0.5]", [], "no algorithm labelled 'gaa'"),
        ("algorithms: [{a: ga}, {b: ga}]", [], "same labels"),
        ("mutation: [0.1, 0.2]", ["algorithms.ga.mutation=0"], "sweep.mutation: affects nothing"),
        ("selection: [tournament]", ["selection.keep=0.1"], "--set: selection.keep: would have no effect"),
        ("", ["trials"], "KEY=VALUE"),
        ("", ["problem.type=onemax", "problem.k=2"], "--set: problem.k: is a key of nk"),
    ],
)
def test_refusals(refusal, sweep, overrides, expected):
    (message,) = refusal(f"{BASE}sweep: {{{sweep}}}", overrides)
    assert expected in message


def test_an_overridden_path_may_be_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.cut").write_text("2 1\n1 2 1")
    study = load_study("figure1", ["problem.type=file", "problem.path=*.cut", "problem.format=Max-Cut"])
    assert list(study.points[0].problem.file_hashes) == ["g.cut"]


@pytest.mark.parametrize(
    ("kind", "key", "values"),
    [
        *((kind, "population", [20, 300]) for kind in ("umda", "pbil", "cga", "ecga", "hboa", "gomea")),
        ("pbil", "selection", ["tournament", "truncation"]),
        ("umda", "selection.keep", [0.2, 0.5]),
        ("ea", "mutation", [0.1, 0.2]),
    ],
)
def test_a_swept_key_labels_no_algorithm_that_takes_its_own_default_instead(kind, key, values):
    name = key.partition(".")[0]
    config = {"problem": {"type": "onemax", "n": 8}, "sweep": {key: values}}
    for others in ({}, {"ga": "ga", "p3": "p3"}):
        with pytest.raises(InputError, match=rf"sweep\.{key}: does not reach x: .* algorithms\.x\.{name}$"):
            load_study(config | {"algorithms": {**others, "x": kind}})
    config["algorithms"] = {"ga": "ga", "p3": "p3", "x": kind}
    for remedy in ({f"algorithms.x.{key}": values[0]}, {"algorithms.x.tune": {key: values}}):
        assert len(load_study(config, remedy).points) == 2
    config["sweep"][f"algorithms.x.{key}"] = values
    assert len(load_study(config).points) == 4


def test_an_override_that_passes_an_algorithm_by_gets_a_notice(caplog):
    load_study({"problem": {"type": "onemax", "n": 8}, "algorithms": ["ga", "umda"]}, ["population=20"])
    assert "The override of population does not reach umda" in caplog.text
