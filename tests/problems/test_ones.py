"""Optima and random means within a limit on the ones, against enumeration."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.bits import pack
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.problems.blocks import Blocks, Counts
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.optimum import optimum_plan
from maxent_eda.problems.registry import PROBLEMS
from tests.problems.test_random_mean import SAMPLES
from tests.support import all_genomes, naive_fitness

EXACT = [
    {"type": "nk", "n": 9, "k": 2, "shuffle": True},
    {"type": "nk", "n": 9, "k": 2, "neighbours": "random"},
    {"type": "onemax", "n": 9},
    {"type": "trap", "n": 12, "size": 4, "shuffle": True},
    {"type": "jump", "n": 10, "size": 3},
    {"type": "hiff", "n": 8},
    {"type": "ising", "n": 9},
    {"type": "maxsat", "n": 9},
    {"type": "leading-ones", "n": 9},
    *({"type": "file", "format": path.stem, "path": str(path)} for path in SAMPLES),
]


def prepare(problem, **keys):
    return PROBLEMS[problem["type"]](**problem, **keys).prepare()


def values_within(landscapes, low, high):
    rows = all_genomes(landscapes.n)
    rows = rows[(low <= rows.sum(axis=1)) & (rows.sum(axis=1) <= high)]
    values = landscapes.evaluate(pack(rows[np.newaxis]))
    return values[np.isfinite(values)]


@pytest.mark.parametrize("problem", EXACT, ids=lambda problem: problem.get("format", problem["type"]))
def test_the_optimum_and_mean_are_those_of_the_strings_within_the_limit(problem):
    free = prepare(problem).open(1, np.array([2]))
    n = free.n
    for low, high in [*((count, count) for count in range(n + 1)), (0, n // 2), (1, n - 1), (n // 2, 99)]:
        if not len(values := values_within(free, low, high)):
            with pytest.raises(InputError, match=r"no genotype .* within `ones`"):
                prepare(problem, ones=(low, high))
            continue
        limited = pickle.loads(pickle.dumps(prepare(problem, ones=(low, high))))
        assert limited.space() == Space(n, 2, (low, high))
        landscapes = limited.open(1, np.array([2]))
        assert values_within(landscapes, low, high).tolist() == values.tolist()
        assert landscapes.optimum == values.max() >= landscapes.stop_at
        assert landscapes.random_mean() == pytest.approx(values.mean(), abs=1e-11)


@given(st.lists(st.lists(st.integers(0, 7), unique=True, max_size=4), min_size=1, max_size=7), st.data())
def test_any_tables_are_maximised_within_the_limit(scopes, data):
    low = data.draw(st.integers(0, 8))
    high = data.draw(st.integers(low, 8))
    tables = [
        np.random.default_rng(seed).integers(0, 9, (3, 2 ** len(scope))) for seed, scope in enumerate(scopes)
    ]
    optima, genomes = optimum_plan(Space(8, 2, (low, high)), scopes).maximise(np.hstack(tables) * 1.0, True)
    rows = np.array([row for row in all_genomes(8) if low <= row.sum() <= high])
    for lane, genome in enumerate(genomes):
        blocks = Blocks(8, scopes, [table[lane] for table in tables])
        assert optima[lane] == naive_fitness(blocks, rows).max() == naive_fitness(blocks, genome[np.newaxis])
        assert low <= genome.sum() <= high


def test_the_mean_of_a_long_clause_with_negated_loci():
    table = Counts(np.arange(10.0) ** 2, (True, False, False) * 3)
    landscapes = FixedInstances.of([Blocks(11, [tuple(range(9))], [table])], {}, ones=(2, 4)).open(
        1, np.arange(1)
    )
    assert landscapes.random_mean() == pytest.approx(values_within(landscapes, 2, 4).mean())


@pytest.mark.parametrize("ones", [(3, 7), (4990, 4997), (2400, 2600)])
def test_the_mean_of_long_strings_is_right_in_either_tail(ones):
    strings = {count: math.comb(5000, count) for count in range(ones[0], ones[1] + 1)}
    mean = sum(count * many for count, many in strings.items()) / sum(strings.values())
    landscapes = prepare({"type": "onemax", "n": 5000}, ones=ones).open(1, np.arange(1))
    assert landscapes.random_mean() == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize("problem", [{"type": "labs", "n": 12}, {"type": "ioh", "id": 1, "n": 12}], ids=str)
def test_a_black_box_has_a_sampled_mean_and_no_optimum(problem):
    landscapes = prepare(problem, ones=(1, 3)).open(1, np.arange(1))
    values = values_within(landscapes, 1, 3)
    assert landscapes.random_mean() == pytest.approx(values.mean(), abs=3 * values.std() / 32)
    assert np.isnan(landscapes.optimum)


def test_an_optimum_of_all_strings_never_stands_in(tmp_path, caplog):
    edges = [f"{first} {second} 1" for first in range(1, 41) for second in range(1, first)]
    (path := tmp_path / "complete.txt").write_text("\n".join([f"40 {len(edges)}", *edges]) + "\n")
    problem = {"type": "file", "format": "maxcut", "path": str(path), "optimum": 400.0}
    assert prepare(problem, ones=(0, 40)).open(1, np.arange(1)).optimum == 400
    assert np.isnan(prepare(problem, ones=(0, 5)).open(1, np.arange(1)).optimum)
    assert "not used with `ones`" in caplog.text
