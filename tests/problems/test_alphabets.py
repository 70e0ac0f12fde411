"""Problems with more than two letters, against naive sums and enumeration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.genome_text import from_text, key_text
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.problems.benchmarks.classics import OneMaxSettings
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.evaluation.incremental import change_locus, current_value
from maxent_eda.problems.evaluation.optimum import optima, optimum_plan
from maxent_eda.problems.files.settings import FileSettings
from tests.problems.evaluation.test_additive import KINDS


def all_strings(sizes):
    return np.indices(sizes).reshape(len(sizes), -1).T


def opened(settings, trials=3):
    problem = settings.prepare()
    return problem.space(), [problem.open(7, batch) for batch in problem.batches(np.arange(trials))]


def evaluate(landscapes, space, rows):
    return landscapes.evaluate(space.pack(np.stack([rows] * len(landscapes.optimum))))


def naive_fitness(blocks, space, rows):
    return sum(
        table.reshape(space.sizes[list(scope)])[tuple(rows[:, scope].T)]
        for scope, table in zip(blocks.scopes, blocks.tables, strict=True)
    )


@kernel
def follow(total, changes, fitness):
    for row in range(len(changes)):
        for locus in range(changes.shape[1]):
            change_locus(total, locus, changes[row, locus])
        fitness[row] = current_value(total)


@pytest.mark.parametrize(
    "settings",
    [
        *(
            NKSettings(n=n, k=k, alphabet=alphabet, **kind)
            for kind in KINDS
            for n, k, alphabet in [
                (70, 3, 4),
                (35, 1, "ACG"),
                (19, 1, 20),
                (33, 2, (2, 4, 5) * 11),
                (9, 0, 256),
            ]
        ),
        OneMaxSettings(n=70, alphabet="ACGT"),
        OneMaxSettings(n=30, alphabet=(2, 16, 5) * 10, shuffle=True),
    ],
)
def test_batches_and_single_changes_give_the_sum_of_the_tables(settings):
    space, batches = opened(settings)
    rows = np.random.default_rng(0).integers(0, space.sizes, (21, space.n))
    for landscapes in batches:
        for trial, fitness in enumerate(evaluate(landscapes, space, rows)):
            follow(landscapes.tracker(trial), np.diff(rows, axis=0, prepend=0), followed := np.empty(21))
            expected = naive_fitness(landscapes.blocks(trial), space, rows)
            assert fitness.tolist() == followed.tolist() == expected.tolist()


@given(
    st.lists(st.sampled_from([2, 3, 5]), min_size=1, max_size=6), st.integers(0, 4), st.sampled_from(KINDS)
)
def test_the_optimum_and_mean_of_nk_are_those_of_enumeration(sizes, k, kind):
    space, batches = opened(NKSettings(n=len(sizes), k=k % len(sizes), alphabet=tuple(sizes), **kind))
    for landscapes in batches:
        values = evaluate(landscapes, space, all_strings(sizes))
        assert landscapes.optimum.tolist() == values.max(axis=1).tolist()
        assert landscapes.random_mean() == pytest.approx(values.mean(axis=1), rel=1e-12)


@pytest.mark.parametrize(("n", "k", "alphabet"), [(64, 2, 4), (12, 3, 4), (21, 2, (2, 3, 5) * 7)])
def test_a_long_ring_has_the_optimum_of_the_junction_tree(n, k, alphabet):
    space, (landscapes,) = opened(NKSettings(n=n, k=k, alphabet=alphabet), trials=32)
    solver = optimum_plan(space, landscapes.blocks(0).scopes)
    assert landscapes.optimum.tolist() == optima(solver, landscapes.tables).tolist()


def test_onemax_counts_the_last_letters():
    space, (landscapes,) = opened(OneMaxSettings(n=3, alphabet=(2, 3, 5)), trials=1)
    assert evaluate(landscapes, space, np.array([[1, 2, 4], [1, 1, 1], [0, 0, 4]])).tolist() == [[3, 1, 1]]
    assert landscapes.optimum == 3
    assert landscapes.random_mean() == pytest.approx(1 / 2 + 1 / 3 + 1 / 5)


def test_a_shuffled_table_of_letters_keeps_each_value(tmp_path):
    rows = np.random.default_rng(0).integers(0, 5, (50, 20))
    lines = (f"{''.join('AFINV'[letter] for letter in row)},{value}" for value, row in enumerate(rows))
    (path := tmp_path / "table.csv").write_text("\n".join(["sequence,fitness", *lines]))
    space, (landscapes,) = opened(FileSettings(path=str(path), format="table", shuffle=True), trials=1)
    assert space == Space(20, "AFINV")
    assert evaluate(landscapes, space, rows[:, landscapes.places[0]]).tolist() == [list(range(50))]
    assert (evaluate(landscapes, space, rows) == -np.inf).all()
    assert (landscapes.optimum, landscapes.random_mean()) == (49, pytest.approx(24.5))


@pytest.mark.parametrize(("word", "text"), [("TRUE", "[TRUE]"), ("NA", "[NA]"), ("NAN", "NAN")])
def test_words_that_readers_convert_are_bracketed(word, text):
    space = Space(len(word), "AENRTU")
    assert key_text(space.pack(np.array([from_text(text, space)])).tobytes(), space) == text
