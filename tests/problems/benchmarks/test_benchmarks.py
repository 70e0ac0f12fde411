"""Each built-in problem against its definition, plain and disguised."""

import pickle
from itertools import takewhile

import numpy as np
import pytest
from pydantic import ValidationError

from maxent_eda.compute.bits import pack
from maxent_eda.core.errors import InputError
from maxent_eda.problems.benchmarks import nk
from maxent_eda.problems.blocks import Blocks, Counts
from maxent_eda.problems.disguise import disguised
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.formula_problems import measured_problem
from maxent_eda.problems.files.clauses import clause
from maxent_eda.problems.files.declared_optima import check_optima
from maxent_eda.problems.registry import PROBLEMS
from tests.support import all_genomes, assert_drawn_from, naive_fitness


def prepare(kind, **settings):
    return PROBLEMS[kind](**settings).prepare()


def evaluate(landscapes, rows):
    return landscapes.evaluate(pack(np.stack([rows] * len(landscapes.optimum))))


def from_blocks(landscapes, row, rows):
    blocks = landscapes.blocks(row)
    return naive_fitness(blocks._replace(tables=blocks.full_tables()), rows)


def samples(n):
    """Random strings, and long runs of ones and zeros."""
    rng = np.random.default_rng(n)
    steps = np.arange(n) < np.arange(n + 1)[:, None]
    return np.vstack([rng.random((20, n)) < rng.random((20, 1)), steps, ~steps]).astype(int)


def hiff(x):
    half = len(x) // 2
    return len(x) * (len(set(x)) == 1) + (hiff(x[:half]) + hiff(x[half:]) if half else 0)


def merit(x):
    spins = 2 * np.array(x) - 1
    return len(x) ** 2 / (2 * (np.correlate(spins, spins, "full")[len(x) :] ** 2).sum())


DEFINITIONS = {
    "leading-ones": lambda x, n: len(list(takewhile(bool, x))),
    "jump": lambda x, n, size: size + sum(x) if sum(x) <= n - size or all(x) else n - sum(x),
    "trap": lambda x, n, size: sum(
        u if u == size else size - 1 - u for u in np.reshape(x, (-1, size)).sum(1)
    ),
    "hiff": lambda x, n: hiff(x),
    "labs": lambda x, n: merit(x),
}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *(("leading-ones", {"n": n}) for n in (1, 64, 65, 128)),
        *(("jump", {"n": n, "size": size}) for n, size in ((1, 1), (6, 2), (9, 9), (70, 3))),
        *(("trap", {"n": 3 * size, "size": size}) for size in (8, 30)),
        *(("hiff", {"n": n}) for n in (1, 2, 8, 128)),
        *(("labs", {"n": n}) for n in (2, 13, 64, 65, 128, 150)),
    ],
)
def test_values_follow_the_definition(kind, settings):
    rows, landscapes = samples(settings["n"]), prepare(kind, **settings).open(1, np.arange(2))
    expected = [DEFINITIONS[kind](x, **settings) for x in rows.tolist()]
    np.testing.assert_array_equal(evaluate(landscapes, rows), [expected] * 2)
    assert kind == "labs" or landscapes.optimum[0] == max(expected)


SMALL = [
    ("onemax", {"n": 9}),
    ("trap", {"n": 9, "size": 9}),
    ("leading-ones", {"n": 9}),
    ("jump", {"n": 9, "size": 3}),
    ("hiff", {"n": 8}),
    ("labs", {"n": 9}),
    ("ising", {"n": 4}),
    ("ising", {"n": 9}),
    ("ising", {"n": 16}),
    ("maxsat", {"n": 9}),
    ("nk", {"n": 9, "k": 2}),
]


@pytest.mark.parametrize("disguise", [{}, {"shuffle": True}, {"flip": True}, {"shuffle": True, "flip": True}])
@pytest.mark.parametrize(("kind", "settings"), SMALL)
def test_a_disguise_keeps_the_values_and_the_optimum(kind, settings, disguise):
    rows, trials = all_genomes(settings["n"]), np.arange(3)
    problem = pickle.loads(pickle.dumps(prepare(kind, **settings, **disguise)))
    landscapes = problem.open(1, trials)
    fitness, plain = evaluate(landscapes, rows), evaluate(prepare(kind, **settings).open(1, trials), rows)
    np.testing.assert_array_equal(fitness.max(axis=1), landscapes.optimum)
    np.testing.assert_array_equal(np.sort(fitness), np.sort(plain))
    np.testing.assert_array_equal(evaluate(problem.open(1, trials[2:]), rows)[0], fitness[2])
    if problem.has_blocks:
        np.testing.assert_array_equal(from_blocks(landscapes, 2, rows), fitness[2])


@pytest.mark.parametrize("count", [1, 15, 16, 37])
@pytest.mark.parametrize("alphabet", [2, 3, 20])
def test_every_letter_of_a_batch_moves_to_its_place(alphabet, count):
    tables = list(np.random.default_rng(1).integers(10**9, size=(70, alphabet)).astype(float))
    plain = FixedInstances.of([Blocks(70, [(locus,) for locus in range(70)], tables)], {}, alphabet=alphabet)
    problem = disguised(plain, shuffle=True, flip=alphabet == 2, instances=None)
    landscapes, space = problem.open(1, np.arange(2)), problem.space()
    rows = np.random.default_rng(0).integers(alphabet, size=(2, count, 70))
    for trial, fitness in enumerate(landscapes.evaluate(space.pack(rows))):
        blocks = landscapes.blocks(trial)
        expected = [
            sum(table[row[locus]] for (locus,), table in zip(blocks.scopes, blocks.tables, strict=True))
            for row in rows[trial]
        ]
        assert fitness.tolist() == expected


def test_each_instance_has_its_own_uniform_disguise():
    rows, settings = all_genomes(3), {"n": 3, "shuffle": True, "flip": True}
    fitness = evaluate(prepare("leading-ones", **settings).open(1, np.arange(2000)), rows)
    assert_drawn_from(np.unique(fitness, axis=0, return_counts=True)[1], [1 / 48] * 48)
    shared = prepare("leading-ones", **settings, instances=3)
    np.testing.assert_array_equal(evaluate(shared.open(1, np.arange(6)), rows), fitness[[0, 1, 2] * 2])
    assert (shared.instances, prepare("leading-ones", **settings).instances) == (3, None)
    assert prepare("leading-ones", n=3, instances=3).instances == 1


def test_several_files_stay_the_instances(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("9 8\n" + "".join(f"{i} {i + 1} {2**i}\n" for i in range(1, 9)))
    for name, instances, distinct in (("*.txt", 2, 2), ("a.txt", None, 4)):
        problem = prepare("file", path=str(tmp_path / name), format="maxcut", shuffle=True, flip=True)
        seen = {evaluate(problem.open(1, np.array([trial])), all_genomes(9)).tobytes() for trial in range(4)}
        assert (problem.instances, len(seen)) == (instances, distinct)


def test_ioh_is_disguised_like_any_other():
    pytest.importorskip("ioh")
    rows, trial, settings = samples(70), np.array([3]), {"n": 70, "shuffle": True, "flip": True}
    np.testing.assert_array_equal(
        evaluate(prepare("ioh", id=2, **settings).open(1, trial), rows),
        evaluate(prepare("leading-ones", **settings).open(1, trial), rows),
    )


def test_the_published_merit_factors_are_those_of_enumeration():
    for n in range(2, 20):
        landscapes = prepare("labs", n=n).open(1, np.arange(1))
        assert (
            landscapes.evaluate(np.arange(2**n, dtype=np.uint64)[None, None]).max() == landscapes.optimum[0]
        )
    assert np.isnan(prepare("labs", n=67).open(1, np.arange(1)).optimum[0])


def test_ising_is_a_torus_of_fair_couplings():
    problem = prepare("ising", n=400)
    landscapes = problem.open(1, np.arange(1))
    _, scopes, tables = landscapes.blocks(0)
    cells = [(row, column) for row in range(20) for column in range(20)]
    edges = [
        (20 * r + c, other) for r, c in cells for other in (20 * r + (c + 1) % 20, (r + 1) % 20 * 20 + c)
    ]
    assert problem.minimize and scopes == edges and np.isnan(landscapes.optimum[0])
    couplings, counts = np.unique(tables, axis=0, return_counts=True)
    assert couplings.tolist() == [[-1, 1, 1, -1], [1, -1, -1, 1]]
    assert_drawn_from(counts, [0.5, 0.5])


@pytest.mark.parametrize("n", [64, 100])
def test_large_tori_have_their_optimum(n):
    assert 1.2 * n < prepare("ising", n=n).open(1, np.arange(1)).optimum[0] < 1.6 * n


def test_the_planted_solution_satisfies_half_the_literals():
    landscapes, rows = prepare("maxsat", n=5, ratio=1000).open(1, np.arange(1)), all_genomes(5)
    (solution,) = rows[evaluate(landscapes, rows)[0] == 5000]
    _, scopes, tables = landscapes.blocks(0)
    is_true = solution[np.array(scopes)] != all_genomes(3)[np.argmin(tables, axis=1)]
    assert_drawn_from(np.bincount(is_true.sum(axis=1)), [0, 4 / 6, 1 / 6, 1 / 6])
    assert_drawn_from(np.unique(scopes, axis=0, return_counts=True)[1], [1 / 60] * 60)
    assert [prepare("maxsat", n=n).open(1, np.arange(1)).optimum[0] for n in (40, 100)] == [170, 427]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("hiff", {"n": 12}),
        ("ising", {"n": 12}),
        ("ising", {"n": 1}),
        ("labs", {"n": 1}),
        ("jump", {"n": 3, "size": 4}),
        ("maxsat", {"n": 2}),
        ("maxsat", {"n": 3, "ratio": 0.3}),
    ],
)
def test_impossible_sizes_are_refused(kind, settings):
    with pytest.raises(ValidationError):
        prepare(kind, **settings)


def costs(n, clauses, **keys):
    scopes, tables = zip(*(clause(literals, 0, weight) for weight, literals in clauses), strict=True)
    return FixedInstances.of([Blocks(n, scopes, tables)], {"a": ""}, minimize=True, **keys)


@pytest.mark.parametrize("n", [10, 70])
def test_clauses_of_any_length_cost_their_weight(n):
    clauses = [(1, range(1, n + 1)), (2, range(-n, 0)), (4, [1, 1, -2]), (8, [3, -3]), (16, []), (0.5, [-1])]
    clauses.append((32, [-1, -2, *range(3, n + 1)]))
    rows = all_genomes(n) if n == 10 else samples(n)
    expected = [
        sum(weight for weight, literals in clauses if not any(x[abs(v) - 1] == (v > 0) for v in literals))
        for x in rows
    ]
    landscapes = pickle.loads(pickle.dumps(costs(n, clauses))).open(1, np.arange(1))
    assert isinstance(landscapes.blocks(0).tables[0], Counts)
    np.testing.assert_array_equal(-evaluate(landscapes, rows)[0], expected)
    np.testing.assert_equal(-landscapes.optimum[0], min(expected) if n == 10 else np.nan)


def test_a_declared_optimum_only_stands_in_for_an_exact_one():
    clauses = [(3, [1]), (5, [-1])]
    check_optima(costs(40, clauses, declared=[3]), [3])
    with pytest.raises(InputError, match="of a is given as 4, but it is exactly 3"):
        check_optima(costs(40, clauses, declared=[4]), [4])
    hard = costs(40, [*clauses, (0.1, range(1, 41))], declared=[4])
    check_optima(hard, [4])
    landscapes = hard.open(1, np.arange(1))
    assert landscapes.optimum[0] == -4
    assert landscapes.tolerance(np.array([2], np.uint64), -3.0) == 0  # so it is seen to be beaten


def test_a_sum_that_misses_a_declared_optimum_only_by_rounding_reaches_it():
    landscapes = costs(40, [(0.1, []), (0.2, []), (1e-9, range(1, 41))], declared=[0.3]).open(1, np.arange(1))
    rounded, worse = evaluate(landscapes, np.array([[1] * 40, [0] * 40]))[0]
    assert worse < landscapes.stop_at[0] <= rounded < landscapes.optimum[0] == -0.3


def test_the_tolerance_is_that_of_the_disguised_string():
    plain = FixedInstances.of([Blocks(1, [(0,)], [np.array([-1e12 / 3, 0.0])])], {})
    landscapes = disguised(plain, False, True, None).open(1, np.arange(9))
    values = evaluate(landscapes, np.zeros((1, 1)))[:, 0]
    tolerances = [
        landscapes.tolerance(np.zeros(1, np.uint64), value, row) for row, value in enumerate(values)
    ]
    assert len(set(values)) == 2 and [tolerance > 0 for tolerance in tolerances] == list(values < 0)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [3, 64, 130])
def test_a_measured_landscape_has_only_its_rows(n, sign):
    rng = np.random.default_rng(n)
    rows = rng.permutation(np.unique(samples(n), axis=0))
    fitness = rng.normal(size=len(rows))
    problem = measured_problem([(rows[:1], np.ones(1)), (rows[1:-2], fitness[1:-2])], {}, minimize=sign < 0)
    landscapes, expected = problem.open(1, np.array([3])), [-np.inf, *sign * fitness[1:-2], -np.inf, -np.inf]
    np.testing.assert_array_equal(evaluate(landscapes, rows)[0], expected)
    assert landscapes.optimum[0] == max(expected)


def test_hopeless_random_instances_are_not_tried_one_by_one(monkeypatch):
    monkeypatch.setattr(nk, "optimum_plan", lambda *_: pytest.fail("an instance was tried"))
    assert np.isnan(prepare("nk", n=400, k=3, neighbours="random").open(1, np.arange(50)).optimum).all()
