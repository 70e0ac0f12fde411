from collections import Counter

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.search import Start
from tests.support import assert_drawn_from, table_index


def walk(f, n, steps, plan, **settings):
    optimizer, seen = me.Optimizer(n, {"type": "annealing", **settings}, evaluations=plan), []
    for _ in range(steps):
        seen.append(optimizer.ask()[0])
        optimizer.tell(seen[-1], [f(seen[-1])])
    return np.array(seen)


@pytest.mark.parametrize("table", [[0, 1, 3, 1, 2, 2, 0.5, 4], [-np.inf, -np.inf, 3, 1, -np.inf, 2, 0, 4]])
def test_its_strings_follow_the_exact_chain(table):
    budget, start, end, table = 12, 4.0, 0.25, np.array(table, float)
    settings = load_algorithm({"type": "annealing", "start": start, "end": end})
    search = settings.start(Start(Space(3), 1, np.arange(1500), budget))
    asked = search.ask()
    assert_drawn_from(np.bincount(asked.ravel().astype(int), minlength=8), np.full(8, 1 / 8))
    chances = {(x, 0b111): 1 / 8 for x in range(8)}  # by string, and the loci that its sweep has yet to try
    for temperature in [*np.geomspace(start, end, budget - 1), end, end]:
        proposed, before, chances = np.zeros(8), chances, Counter()
        for (x, untried), chance in before.items():
            for bit in (bit for bit in (1, 2, 4) if bit & untried):
                y, share, rest = x ^ bit, chance / untried.bit_count(), untried ^ bit or 0b111
                accepted = 1 if table[y] >= table[x] else np.exp((table[y] - table[x]) / temperature)
                proposed[y] += share
                chances[y, rest] += share * accepted
                chances[x, rest] += share * (1 - accepted)
        search.tell(asked, table[asked[:, 0]])
        asked = search.ask()
        assert_drawn_from(np.bincount(asked.ravel().astype(int), minlength=8), proposed)


@pytest.mark.parametrize(
    ("settings", "plan", "start", "end"),
    [
        ({}, 400, 0.8 * 10, 0.15 * 1),
        ({}, 160, 0.4 * 10, 0.15 * 1),
        ({"start": 3}, 400, 3, 0.15),
        ({"start": 0.1}, 400, 0.1, 0.1),
        ({"end": 20}, 400, 20, 20),
        ({"start": 1e300, "end": 1e-300}, 400, 1e300, 1e-300),
    ],
)
def test_the_temperature_falls_geometrically_and_stays(settings, plan, start, end):
    """Every flip gains: by 1 in one of four, by a penalty's worth in another, and otherwise by 10."""
    optimizer = me.Optimizer(20, {"type": "annealing", **settings}, evaluations=plan)
    temperatures = []
    for value in np.cumsum(np.resize([10, 1, 10, 1e6], plan + 50)):
        optimizer.tell(optimizer.ask(), [value])
        optimizer.ask()
        temperatures.append(2 * optimizer._asker.portions.search.waiting[0][0].levels[1])
    expected = np.append(np.geomspace(start, end, plan - 1), [end] * 51)
    np.testing.assert_allclose(temperatures[20:], expected[20:], rtol=1e-9)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**7, 2.0**1023])
def test_a_power_of_two_does_not_change_the_search(scale):
    """At the largest scale, differences overflow."""
    table = np.random.default_rng(0).uniform(-1.99, 1.99, 2**6)
    table[::7] = -np.inf
    plain, scaled = (walk(lambda x, t=t: t[table_index(x)], 6, 400, 400) for t in (table, table * scale))
    assert (plain == scaled).all()


def test_each_sweep_tries_every_locus_once():
    changes = np.diff(walk(lambda _: 0, 70, 1 + 5 * 70, 100), axis=0) != 0
    assert (changes.sum(axis=1) == 1).all()
    assert (changes.reshape(5, 70, 70).sum(axis=1) == 1).all()


def test_it_reaches_every_string_of_a_plateau():
    assert len(np.unique(walk(lambda _: 0, 5, 500, 500), axis=0)) == 32


def test_it_refuses_to_warm_up():
    with pytest.raises(me.InputError, match="end: must be at most `start`, which is 1"):
        me.Optimizer(8, {"type": "annealing", "start": 1, "end": 2})
