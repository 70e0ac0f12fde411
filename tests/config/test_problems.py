import pytest

BASE = """algorithms: [ga]
problems:
  NK: {k: 3}
  trap.5: {type: trap, n: 60, size: 5, evaluations: 900}
  hiff: {sweep: {N: [8, 16]}}
"""
SWEEP = "sweep: {problem.n: [10, 20]}\n"


def sizes(study):
    for point in study.points:
        assert point.swept.get("problem.n") in (None, point.problem_settings.n)
    return [(point.swept["problem"], point.problem_settings.n) for point in study.points]


def test_a_problems_own_sweep_replaces_the_shared_values(load):
    study = load(BASE + "sweep: {seed: [4], problem.n: [10, 20], problem.k: [2]}")
    assert sizes(study) == [("NK", 10), ("NK", 20), ("trap.5", 10), ("trap.5", 20), ("hiff", 8), ("hiff", 16)]
    assert list(study.points[0].swept) == ["problem", "seed", "problem.n", "problem.k"]
    assert list(study.points[-1].swept) == ["problem", "seed", "problem.n"]
    assert [point.evaluations for point in study.points[::2]] == [5000, 900, 5000]
    assert study.points[0].problem_settings.k == 2 and {point.seed for point in study.points} == {4}


def test_a_problems_own_budget_stands_against_the_shared_one(load, caplog):
    study = load(BASE + "sweep: {problem.n: [10], evaluations: [1, 2]}")
    assert [point.evaluations for point in study.points] == [1, 2, 900, 1, 2, 1, 2]
    assert [point.evaluations for point in load(BASE + SWEEP, ["evaluations=7"]).points[::2]] == [7, 900, 7]
    assert "does not reach trap.5" in caplog.text
    assert {point.evaluations for point in load(BASE + SWEEP, ["problem.evaluations=7"]).points} == {7}


def test_overrides_of_one_problem_and_of_all(load, caplog):
    study = load(BASE + SWEEP, ["problems.trap.5.n=30", "problems.hiff.sweep.n=[4]", "problem.k=1"])
    assert sizes(study) == [("NK", 10), ("NK", 20), ("trap.5", 30), ("hiff", 4)]
    assert study.points[0].problem_settings.k == 1 and "fixes problems.trap.5.n" in caplog.text
    study = load(BASE + SWEEP, ["problem.n=8", "problem.size=4"])
    assert sizes(study) == [("NK", 8), ("trap.5", 8), ("hiff", 8)]


def test_bounds_by_label(load):
    study = load(BASE + SWEEP + "report: {bounds: {NK: [0, 1]}}", ["report.bounds.trap.5=[2, 3]"])
    assert [point.bounds for point in study.points[::2]] == [(0, 1), (2, 3), None]


@pytest.mark.parametrize(
    ("problems", "labels"),
    [
        ("[OneMax, leading_ones]", ["onemax", "leading-ones"]),
        ("hiff", ["hiff"]),
        ("[{type: hiff, ones: null}, {type: hiff, Ones: 2}]", ["hiff ones=null", "hiff Ones=2"]),
        ("[{type: nk, k: 1}, hiff, {type: nk, k: 2}]", ["nk k=1", "hiff", "nk k=2"]),
        ("[{type: trap, size: 2}, {type: trap, size: 2, flip: yes}]", ["trap", "trap flip=yes"]),
        (
            "[{type: hiff, sweep: {n: [2]}}, {type: hiff, sweep: {n: [8]}}, labs]",
            ["hiff 1", "hiff 2", "labs"],
        ),
    ],
)
def test_labels_of_a_list(load, problems, labels):
    study = load(f"algorithms: [ga]\nproblems: {problems}\nsweep: {{problem.n: [4]}}")
    assert [point.swept["problem"] for point in study.points] == labels


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        ("problem: onemax", [], "7: problem: cannot stand beside 'problems'"),
        ("", ["sweep.problem.ratio=[4]"], "sweep.problem.ratio: is a key of none of the problems"),
        ("", ["problem.ratio=4"], "problem.ratio: is a key of none of the problems"),
        ("", ["sweep.problem.type=[nk]"], "list each problem"),
        ("", ["problems.hiff.sweep.type=[nk]"], "list each problem"),
        ("", ["sweep.problems.NK.k=[1]"], "its own sweep"),
        ("", ["sweep.problem.n=[10, 12]"], "4: problems.trap.5.size: "),
        ("", ["problems.NK.k=15"], "--set: problems.NK.k: must be less than n, which is 10"),
        ("", ["problems.hiff.flip=[0, 1]"], "write sweep: {flip: [...]} in this problem"),
        ("", ["problems.nk.k=1"], "no problem labelled 'nk'; did you mean 'NK'"),
        ("", ["problems.NK.evaluations=0"], "problems.NK.evaluations: must be at least 1"),
        ("", ["problems.NK.swep={k: [1]}"], "did you mean 'sweep'"),
        ("", ["problems.NK.sweep.k=[1, 01]"], "problems.NK.sweep.k: has the value 1 twice"),
        ("", ["problems.NK.sweep.k=[1]", "sweep.problem.k=[2]"], "affects nothing"),
        ("", ["problems.x={n: 4}"], "problems.x.type: is missing"),
        ("", ["problems={type: onemax, n: 4}"], "needs a label for each problem"),
        ("", ["problems=[]", "sweep="], "problems: needs lines of 'label: settings'"),
        ("", ["problems=[{a: {type: onemax}}]"], "remove the '-'"),
        ("", ["problems=[onemax, onemax]"], "the same onemax twice"),
        ("", ["algorithms.m={type: maxent, cliques: [[9]]}"], "(on the problem 'hiff')"),
        ("report: {bounds: {trap: [0, 1]}}", [], "did you mean 'trap.5'"),
    ],
)
def test_refusals(refusal, text, overrides, expected):
    (message,) = refusal(BASE + SWEEP + text, overrides)
    assert expected in message


def test_an_ioh_problem_in_a_list_is_labelled_by_its_name(load):
    pytest.importorskip("ioh")
    text = "algorithms: [ga]\nproblems: [{type: ioh, id: 1}, {type: ioh, id: 23}]"
    points = load(text, ["problem.n=9", "problems.F1 OneMax.n=5"]).points
    assert [point.swept["problem"] for point in points] == [point.problem.name for point in points]
    assert [point.problem_settings.n for point in points] == [5, 9]
