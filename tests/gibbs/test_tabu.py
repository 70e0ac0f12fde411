"""The search on remembered losses."""

import numpy as np
import pytest

from maxent_eda.compute.space import Space
from maxent_eda.gibbs.model_free.tabu import Tabu
from maxent_eda.gibbs.moves import Moves


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("space", [Space(12), Space(5, (2, 3, 5, 4, 2))], ids=str)
def test_on_an_additive_function_its_losses_stay_true_wherever_it_moves(space, count):
    table, loci = np.random.default_rng(0).random((space.n, 5)), np.arange(space.n)
    tabu = Tabu(Moves(space, np.random.default_rng(1)))
    for _ in range(200):
        rows = tabu.ask(count)
        tabu.tell(rows, table[loci, rows].sum(axis=1))
    losses = table[tabu.loci, tabu.centre[tabu.loci]] - table[tabu.loci, tabu.letters]
    assert tabu.time > 20
    assert tabu.losses * 2.0**40 == pytest.approx(losses)
    for locus, size in enumerate(space.sizes):
        assert sorted([tabu.centre[locus], *tabu.letters[tabu.loci == locus]]) == list(range(size))


def test_where_only_ties_turn_into_gains_it_leaves_the_losses_alone():
    """A climber tries n / 2 flips for each of the n / 2 zeros of LeadingOnes."""
    spent = 0
    for seed in range(10):
        tabu, rows = Tabu(Moves(Space(60), np.random.default_rng(seed))), np.zeros(1)
        while not rows.all():
            rows = tabu.ask(1)
            tabu.tell(rows, rows.cumprod(axis=1).sum(axis=1).astype(float))
        spent += tabu.evaluations
    assert spent / 10 < 0.8 * 60**2 / 4


def test_with_a_temperature_it_takes_a_loss_with_the_chance_of_annealing():
    tabu, taken = Tabu(Moves(Space(8), np.random.default_rng(0))), 0
    tabu.temperature, trials = 0.5, 2000
    for _ in range(trials):
        tabu.offer(np.zeros(8, np.uint8), 0.0)
        tabu.losses[:], tabu.free_at[:] = 2.0**-40, 0
        tabu.tell(tabu.ask(1), np.array([-1.0]))
        taken += int(tabu.centre.any())
    assert taken / trials == pytest.approx(np.exp(-1 / 0.5), abs=0.025)


def test_it_seldom_tries_the_flips_that_it_knows_to_be_poor():
    weights = np.where(np.arange(60) < 6, 100, 1) * np.linspace(1, 2, 60)
    tabu, tries = Tabu(Moves(Space(60), np.random.default_rng(0))), np.zeros(60)
    for step in range(2000):
        rows = tabu.ask(1)
        tries += (step > 200) * (rows[0] != tabu.centre)
        tabu.tell(rows, rows @ weights)
    assert tries[:6].max() < tries[6:].min() / 3
