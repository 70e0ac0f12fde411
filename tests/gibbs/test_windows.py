"""The tables on adjacent loci against their definitions, and the search by them on letters."""

from itertools import product

import numpy as np
import pytest

from maxent_eda.compute.space import Space
from maxent_eda.gibbs.windows.letters import best_windows
from maxent_eda.gibbs.windows.ring import MEAN_VARIANCE, Windows
from maxent_eda.gibbs.windows.tables import WindowTables
from tests.gibbs.runs import search
from tests.support import all_genomes, table_index

pytestmark = pytest.mark.filterwarnings("error")

SIZES = np.array([2, 3, 5, 2, 4])
ALL = all_genomes(5, SIZES).astype(np.uint8)


def summed(windows, tables):
    """Return the sum of each row of tables on every string."""
    parts = np.hsplit(tables, np.cumsum(windows.table_sizes)[:-1])
    return sum(
        part[:, table_index(ALL[:, scope], SIZES[scope])]
        for scope, part in zip(windows.scopes, parts, strict=True)
    )


def pairs_of_letters(n, letters, shuffle=False):
    """Return a sum of random tables on the pairs of a ring, as a function of rows, and its maximum."""
    rng = np.random.default_rng(0)
    tables = rng.random((n, letters, letters))
    loci = rng.permutation(n) if shuffle else np.arange(n)
    paths = np.where(np.eye(letters), 0, -np.inf)
    for table in tables:
        paths = (paths[:, :, None] + table).max(axis=1)

    def fitness(rows):
        return tables[np.arange(n), rows[:, loci], rows[:, np.roll(loci, -1)]].sum(axis=1)

    return fitness, paths.diagonal().max()


@pytest.mark.parametrize("noise", [0, 0.3])
def test_updated_tables_have_the_mean_and_the_spread_of_the_gaussian_posterior(noise, monkeypatch):
    monkeypatch.setattr("maxent_eda.gibbs.windows.tables.DRAWS", 3000)
    rng = np.random.default_rng(0)
    known = rng.permutation(len(ALL))[:24]
    values = rng.normal(size=24)
    values = (values - values.mean()) / values.std()
    windows = Windows(SIZES, 3)
    tables = WindowTables(windows, noise, 25, values, rng)
    for rows in np.split(np.arange(24), [1, 10]):
        tables.note(ALL[known[rows]], values[rows])
        assert tables.catch_up()

    agrees = ALL[:, None] == ALL
    prior = MEAN_VARIANCE + np.mean([np.roll(agrees, -i, 2)[..., :3].all(axis=2) for i in range(5)], axis=0)
    inverse = np.linalg.inv(prior[np.ix_(known, known)] + noise * np.eye(24))
    mean = prior[:, known] @ inverse @ values
    variance = (
        (prior - prior[:, known] @ inverse @ prior[known]).diagonal() * (values @ inverse @ values) / 24
    )
    assert summed(windows, tables.draws(1, 0))[0] == pytest.approx(mean)
    assert summed(windows, tables.draws(3000, 0.5)).var(axis=0) == pytest.approx(variance / 4, 0.15, 1e-9)


def test_maxima_are_the_best_strings_with_the_held_letters():
    rng = np.random.default_rng(3)
    for width, cut in product((1, 2, 3), range(5)):
        windows = Windows(SIZES, width)
        held = rng.choice(ALL)
        tables = rng.random((3, windows.table_sizes.sum()))
        loci = (cut + np.arange(width - 1)) % 5
        values = np.where((ALL[:, loci] == held[loci]).all(axis=1), summed(windows, tables), -np.inf)
        assert windows.maxima(tables, held, cut).tolist() == ALL[values.argmax(axis=1)].tolist()


@pytest.mark.parametrize(("deviation", "noise"), [(0, 1e-6), (0.2, 3e-2)])
def test_the_evidence_finds_the_width_and_the_noise_and_refuses_scattered_pairs(deviation, noise):
    rng = np.random.default_rng(1)
    genomes = rng.integers(0, 3, (300, 16), np.uint8)
    errors = rng.normal(0, deviation, 300)
    candidates = [Windows(np.full(16, 3), width) for width in (1, 2, 3, 4)]
    windows, found_noise = best_windows(candidates, genomes, pairs_of_letters(16, 3)[0](genomes) + errors)
    assert (windows.width, found_noise) == (2, noise)
    assert best_windows(candidates, genomes, pairs_of_letters(16, 3, True)[0](genomes) + errors) is None


@pytest.mark.parametrize("penalty", [-np.inf, -1e9])
def test_penalties_do_not_hide_the_windows(penalty):
    fitness, optimum = pairs_of_letters(20, 4)
    rng = np.random.default_rng(0)
    _, visited = search(
        lambda rows: np.where(rng.random(len(rows)) < 0.05, penalty, fitness(rows)), Space(20, 4), 400, 20
    )
    assert fitness(visited).max() == pytest.approx(optimum)


def test_under_noise_the_mean_tables_recommend_a_string_near_the_optimum():
    fitness, optimum = pairs_of_letters(20, 4)
    rng = np.random.default_rng(0)

    def noisy_fitness(rows):
        return fitness(rows) + rng.normal(0, 0.2, len(rows))

    gaps = []
    for seed in range(40):
        gibbs, _ = search(noisy_fitness, Space(20, 4), 500, 20, seed, noisy=True)
        gaps.append(optimum - fitness(gibbs.strategies["windows"].recommendation())[0])
    # Single gaps have a mean of 0.06 and a deviation of 0.13. The luckiest string's mean gap is 0.15.
    assert np.mean(gaps) < 0.12
