"""Other alphabets, limits on the ones, and batches of a given size."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.compute.space import Space
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.process import strategy
from tests.gibbs.runs import GibbsOnRows, search
from tests.support import all_genomes, assert_drawn_from, table_index

pytestmark = pytest.mark.filterwarnings("error")


def additive(n, letters):
    table = np.random.default_rng(1).random((n, letters))
    return lambda rows: table[np.arange(n), rows].sum(axis=1), table


@pytest.mark.parametrize("sample", [20, 500])
@pytest.mark.parametrize("space", [Space(7), Space(4, (2, 3, 5, 4)), Space(9, 2, (2, 3))], ids=str)
def test_every_string_comes_once_before_any_comes_again(space, sample, monkeypatch):
    monkeypatch.setattr(strategy, "MAX_PROCESS_SAMPLE", sample)
    every, rng = all_genomes(space.n, space.sizes), np.random.default_rng(0)
    values = rng.random(len(every))
    every = every[np.isin(every.sum(axis=1), space.ones)] if space.ones else every
    gibbs, asked, waiting = GibbsOnRows(space, 200, rng), [every[:5]], every[:0]
    gibbs.tell(every[:5], values[table_index(every[:5], space.sizes)])
    while left := len(every) - sum(map(len, asked)):
        asked.append(gibbs.ask_for(count := min(left, rng.integers(1, 12))))
        assert len(asked[-1]) == count
        told, waiting = np.array_split(rng.permutation(np.vstack([waiting, asked[-1]])), 2)
        gibbs.tell(told, values[table_index(told, space.sizes)])
    assert sorted(np.vstack(asked).tolist()) == every.tolist()
    assert len(gibbs.ask_for(300)) == 300


def test_it_finds_the_best_of_many_letters_in_a_few_rounds():
    f, table = additive(4, 20)
    gibbs, _ = search(f, Space(4, 20), 192, batch=48)
    assert gibbs.archive.best.tolist() == table.argmax(axis=1).tolist()
    assert gibbs.learned() is None


@pytest.mark.parametrize("penalty", [-np.inf, -1e9])
def test_it_learns_to_avoid_the_infeasible(penalty):
    f, table = additive(6, 4)
    good = table[0].argmin()
    gibbs, visited = search(lambda rows: np.where(rows[:, 0] == good, f(rows), penalty), Space(6, 4), 120, 8)
    assert gibbs.archive.best.tolist() == [good, *table[1:].argmax(axis=1)]
    assert (visited[-64:, 0] == good).mean() > 0.6


@pytest.mark.parametrize("seed", range(4))
def test_it_starts_from_the_one_feasible_string_that_it_is_given(seed):
    gibbs = GibbsOnRows(Space(30, 4), 60, np.random.default_rng(seed))
    gibbs.tell(np.zeros((1, 30)), np.zeros(1))
    for _ in range(15):
        changes = ((rows := gibbs.ask_for(4)) > 0).sum(axis=1)
        gibbs.tell(rows, np.where(changes <= 3, changes, -np.inf))
    assert gibbs.archive.best_fitness == 3


def test_it_chooses_a_subset_and_never_passes_the_limit():
    weights = np.random.default_rng(0).permutation(30)
    gibbs, visited = search(lambda rows: rows @ weights, Space(30, 2, (2, 5)), 100)
    assert gibbs.archive.best_fitness == 29 + 28 + 27 + 26 + 25
    assert set(visited.sum(axis=1)) <= {2, 3, 4, 5}


def test_it_solves_adjacent_interactions_of_letters_exactly():
    tables, loci = np.random.default_rng(0).random((20, 4, 4)), np.arange(20)
    paths = np.where(np.eye(4), 0, -np.inf)
    for table in tables:
        paths = (paths[:, :, None] + table).max(axis=1)
    gibbs, _ = search(lambda x: tables[loci, x, np.roll(x, -1, 1)].sum(axis=1), Space(20, 4), 300, 10)
    assert gibbs.archive.best_fitness == pytest.approx(paths.diagonal().max())
    assert pickle.loads(pickle.dumps(gibbs)).ask_for(3).tolist() == gibbs.ask_for(3).tolist()


def test_it_climbs_on_letters_without_a_model(monkeypatch):
    monkeypatch.setattr(strategy, "MAX_PROCESS_LOCI", 0)
    f, table = additive(20, 5)
    assert search(f, Space(20, 5), 1000)[0].archive.best.tolist() == table.argmax(axis=1).tolist()


def test_its_recommendation_averages_the_noise():
    rng = np.random.default_rng(0)

    def noisy(rows):
        return (rows == 1).sum(axis=1) + rng.normal(0, 0.7, len(rows))

    runs = [search(noisy, Space(6, 3), 150, 30, seed)[0] for seed in range(8)]
    assert sum((gibbs.strategies["process"].recommendation() == 1).all() for gibbs in runs) >= 7
    assert sum((gibbs.archive.best == 1).all() for gibbs in runs) <= 4


@settings(max_examples=25)
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=20), st.integers(0, 9))
def test_any_values_are_accepted(values, seed):
    table = np.random.default_rng(seed).choice(values, 3**4)
    gibbs, visited = search(lambda rows: table[table_index(rows, 3)], Space(4, 3), 48, 12, seed)
    assert gibbs.archive.best_fitness == table[table_index(visited, 3)].max()
    choice = gibbs.strategies["process"].recommendation()
    assert choice is None or table[table_index(choice, 3)] > -np.inf


def test_gaps_at_random_are_no_pattern():
    f, rng = additive(4, 20)[0], np.random.default_rng(0)
    gibbs, _ = search(lambda x: np.where(rng.random(len(x)) < 0.2, -np.inf, f(x)), Space(4, 20), 144, 48)
    assert not gibbs.strategies["process"].has_pattern


def test_a_first_round_has_each_letter_equally_often_and_is_uniform():
    sizes = np.array([2, 3, 5])
    moves = Moves(Space(3, tuple(sizes.tolist())), np.random.default_rng(0))
    rounds = np.array([moves.least_used(np.zeros((0, 3), np.uint8), 7) for _ in range(1500)])
    for locus, size in enumerate(sizes):
        assert {np.ptp(np.bincount(letters, minlength=size)) for letters in rounds[:, :, locus]} == {1}
    assert_drawn_from(np.bincount(table_index(rounds[:, 6], sizes)), np.full(30, 1 / 30))
