import pytest

from maxent_eda.report.labels import name_points
from tests.report.simulated import point

NK, ONEMAX = {"type": "nk", "n": 64, "k": 8, "neighbours": "random"}, {"type": "onemax", "n": 9}


def at(swept, problem=NK, name=""):
    return point({}, swept=swept, problem=problem, problem_name=name)[0]


def listed(*problems):
    return [at({"problem": problem}, problem) for problem in problems]


@pytest.mark.parametrize(
    ("points", "names", "problems"),
    [
        ([at({})], [""], ["nk"]),
        (listed(NK, ONEMAX), ["nk", "onemax"], ["nk", "onemax"]),
        (
            listed(NK, NK | {"k": 2, "n": 32}, ONEMAX),
            ["nk(n=64, k=8)", "nk(n=32, k=2)", "onemax"],
            ["nk(k=8)", "nk(k=2)", "onemax"],
        ),
        (
            [at({"problem": NK, "problem.n": n}, NK | {"n": n}) for n in (8, 16)],
            ["nk, problem.n=8", "nk, problem.n=16"],
            ["nk", "nk"],
        ),
        (
            [at({"problem": "rugged", "problem.k": 8, "population": 5}), at({"problem": "easy"}, ONEMAX)],
            ["rugged, problem.k=8, population=5", "easy"],
            ["rugged, problem.k=8", "easy"],
        ),
        ([at({"problem.k": 8})], ["problem.k=8"], ["nk, problem.k=8"]),
        (
            [
                at({"problem.id": 19}, {"type": "ioh"}, "F19 IsingRing"),
                at({"problem.id": 2}, {"type": "ioh"}),
            ],
            ["F19 IsingRing", "F2"],
            ["F19 IsingRing", "F2"],
        ),
    ],
)
def test_points_and_problems_have_short_names(points, names, problems):
    assert [each.point for each in name_points(points)] == names
    assert [each.problem for each in name_points(points)] == problems


def test_a_table_gets_a_short_cell_for_each_swept_key():
    problem = {"type": "ioh", "id": 19, "n": 16}
    points = [
        at({"problem": problem, "selection": {"type": "truncation", "keep": 0.2}}, problem, "F19 IsingRing")
    ]
    assert name_points(points)[0].swept == {"problem": "F19 IsingRing", "selection": "truncation(keep=0.2)"}
