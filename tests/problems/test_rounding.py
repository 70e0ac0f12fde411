"""Two values are equal only within the rounding error that they can have."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.evaluation.limbs import split_into_limbs
from maxent_eda.problems.files.formats.gomea import gomea_text
from tests.support import ROOT, table_index

N = 10
WEIGHTS = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3])
# Random search owes nothing to values, so every form of a problem is judged on the same strings.
BLIND = {"type": "python", "class": f"{ROOT}/tests/algorithms/random_search.py:RandomSearch"}
STUDY = {
    "trials": 12,
    "evaluations": 400,
    "algorithms": {"a": BLIND | {"options": {"density": 0.5}}, "b": BLIND | {"options": {"density": 0.55}}},
}

scales = st.sampled_from([1e-90, 1e-15, 0.1, 1 / 3, 0.5, 7.0, 1e15 / 7, 1e60])
changes = st.one_of(
    st.builds(dict, scale=scales),
    st.builds(dict, shift=st.sampled_from([-39, 1e13, -1e13, 2.0**52, 1e9 + 0.1]), scale=st.just(1.0)),
    st.builds(dict, shift=st.sampled_from([-39 * 0.1, 1e12, -1e9]), scale=st.just(0.1)),
    st.builds(dict, shift=st.just(1e15), scale=st.just(0.5)),
    st.builds(dict, penalty=st.sampled_from([1e12, 1e18, 1e100]), scale=st.sampled_from([1.0, 0.37])),
    st.builds(dict, penalty=st.sampled_from([1e12, 1e30]), scale=st.just(0.37), shift=st.just(-39 * 0.37)),
)


def run(problem, **study):
    return me.run({**STUDY, "problem": problem, **study}, workers=1, quiet=True)


def verdict(results):
    pairs, trials = results.comparisons, results.trials
    return (
        np.nan_to_num(trials["evaluations_to_optimum"]).tolist(),
        (trials["gap"] == 0).tolist(),
        [pairs[name].tolist() for name in ("wins", "ties", "losses", "p_value")],
    )


def table_problem(folder, scopes, tables):
    n = 1 + max(map(max, scopes))
    (folder / "p.txt").write_text(gomea_text(Blocks(n, scopes, [np.array(table, float) for table in tables])))
    return {"type": "file", "format": "gomea", "path": folder / "p.txt"}


def weighted_table(folder, scale=1.0, shift=0.0, penalty=0.0):
    """Strings that are penalised are never a trial's best anyway."""
    scopes = [(0,), (4, 5, 7), *((locus,) for locus in range(N))]
    tables = [[shift, shift], [-penalty] + [0] * 7, *([0, scale * weight] for weight in WEIGHTS)]
    return table_problem(folder, scopes, tables)


def objective(folder, body, optimum, n=N, sign=1):
    source = f"import numpy as np\nW = np.array({WEIGHTS.tolist()})\ndef f(x): return {sign} * ({body})"
    (folder / "goal.py").write_text(source)
    problem = {"type": "python", "function": f"{folder}/goal.py:f", "n": n, "optimum": sign * optimum}
    return problem | {"direction": "maximize" if sign > 0 else "minimize"}


def weighted_objective(folder, sign, scale=1.0, shift=0.0, penalty=0.0):
    body = f"sum({scale} * W * x) + {shift} - {penalty} * (not x[[4, 5, 7]].any())"
    return objective(folder, body, scale * 39 + shift, sign=sign)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rounding")


@pytest.fixture(scope="module")
def plain(folder):
    found = verdict(run(weighted_table(folder)))
    assert 3 < sum(found[1]) < 21 and found[2][1][0] > 0
    return found


@given(changes)
def test_scale_shift_and_penalty_change_no_verdict_on_tables(folder, plain, change):
    assert verdict(run(weighted_table(folder, **change))) == plain


@settings(max_examples=40)
@given(changes, st.sampled_from([1, -1]))
def test_scale_shift_and_penalty_change_no_verdict_on_objectives(folder, plain, change, sign):
    assert verdict(run(weighted_objective(folder, sign, **change))) == plain


@pytest.mark.parametrize(
    ("body", "optimum", "n"),
    [
        ("int(''.join(map(str, x)), 2)", 2**50 - 1, 50),
        ("int(''.join(map(str, x)), 2) / 2**50", 1 - 2**-50, 50),
        ("10**13 + int(x.sum())", 10**13 + 16, 16),
        ("-1e-15 * (40 - x.sum())", 0, 40),
        ("-0.37 * (30 - x.sum()) - 1e100 * (3 - x[:3].sum())", 0, 30),
        ("1e15 + x.sum() / 4", 1e15 + 5, 20),
        ("1e14 + 0.1 * x.sum()", 1e14 + 2, 20),
        ("-1e-10 * (20 - x.sum()) - 1e6 * (3 - x[:3].sum())", 0, 20),
        ("sum(0.1 * x)", 100.0, 1000),
        ("sum(0.1 * x) - 6.4", 0, 64),
        ("sum(0.1 * x) - 6.3", 0.1, 64),
        ("-(sum(0.1 * x) - 6.4) ** 2", 0, 64),
        ("(0.1 * x).astype('f4').cumsum()[-1]", 6.4, 64),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_trial_stops_at_the_optimum_and_not_before(tmp_path, body, optimum, n, sign):
    problem = objective(tmp_path, body, optimum, n, sign)
    trials = run(
        problem, trials=3, algorithms=["hill-climber"], stop_at_optimum=True, evaluations=2000
    ).trials
    assert trials["best_genome"].tolist() == ["0b" + "1" * n] * 3
    assert trials["gap"].tolist() == [0] * 3
    assert trials["evaluations"].tolist() == trials["evaluations_to_optimum"].tolist()


@given(st.integers(0, 999), st.sampled_from([8, 64, 300]), st.sampled_from([0, 10]))
def test_an_optimum_summed_in_another_order_is_reached(seed, n, floor):
    tables = floor + np.random.default_rng(seed).random((n, 2))
    optimum = math.fsum(tables.max(axis=1))
    best = me.maximize(
        lambda x: sum(tables[np.arange(n), x].tolist()), n, 2 * n, algorithm="hill-climber", optimum=optimum
    )
    assert best.evaluations < 2 * n and (best.x == tables.argmax(axis=1)).all()


@pytest.mark.parametrize("large", [0, 1e12, 3e12])
def test_optima_that_add_other_terms_are_equal(tmp_path, large):
    # The strings 0 and 1 are both worth 0.3.
    problem = table_problem(tmp_path, [(0,)] * 3, [[0.3, large + 0.1], [0, 0.2], [0, -large]])
    results = run(problem, evaluations=1, algorithms=["ga", "hill-climber"])
    assert set(results.trials["best_genome"]) == {"0b0", "0b1"}
    assert results.summary["success_rate"].tolist() == [1, 1]
    assert results.comparisons["ties"] == 12


@given(
    st.lists(st.floats(-1e100, 1e100), min_size=6, max_size=6),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_limbs_sum_exactly(values, choices):
    limbs = split_into_limbs(np.array(values), np.array([0, 2, 4]))
    assert [sum(map(Fraction, column)) for column in limbs.T] == list(map(Fraction, values))
    for terms in limbs[:, np.array([0, 2, 4]) + choices]:
        assert Fraction(sum(terms)) == Fraction(sum(terms[::-1])) == sum(map(Fraction, terms))


def test_a_large_constant_hides_no_optimum(tmp_path):
    tables = np.random.default_rng(0).integers(0, 1000, (7, 4)) / 1000
    scopes = [(locus, locus + 1) for locus in range(7)]
    problem = table_problem(tmp_path, [(0,), *scopes], [[1e12, 1e12], *tables])
    trials = run(problem, algorithms=["hill-climber"], evaluations=12, trials=100).trials
    rows = np.array([list(map(int, genome[2:])) for genome in trials["best_genome"]])
    worth = sum(table[table_index(rows[:, scope])] for scope, table in zip(scopes, tables, strict=True))
    assert (trials["gap"] == 0).tolist() == (worth > trials["optimum"] - 1e12 - 5e-4).tolist()
    assert 0 < (trials["gap"] == 0).sum() < 100


@pytest.mark.parametrize("penalty", ["1e18", "1e30 * (1 + x.sum())"])
def test_a_lone_feasible_string_is_not_taken_for_zero(tmp_path, penalty):
    trials = run(objective(tmp_path, f"-3.7 if x[:5].all() else -{penalty}", 0), stop_at_optimum=True).trials
    assert trials["gap"].tolist() == [3.7] * 24


def test_a_value_that_only_later_counts_as_the_optimum_leaves_no_call_unmade(tmp_path):
    """The first string falls short by a rounding error, which shows once the scale of the others is known."""
    (tmp_path / "goal.py").write_text(
        "calls = []\n"
        "def f(x):\n"
        "    calls.append(x)\n"
        "    return -2.0**-55 if len(calls) <= 2 else -0.1 * (1 + x.sum())\n"
    )
    problem = {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": N, "optimum": 0, "noisy": False}
    ga = {"ga": {"population": 2}}
    results = run(problem, trials=1, algorithms=ga, stop_at_optimum=True, evaluations=40)
    assert results.trials["evaluations_to_optimum"].tolist() == [1]
    assert not np.isinf(results.curves["population_mean"]).any()
