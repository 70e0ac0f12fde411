import numpy as np
import pytest
from scipy import stats

import maxent_eda as me
from maxent_eda.algorithms.rls import RLSSettings
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.problems.benchmarks.classics import LeadingOnesSettings, OneMaxSettings
from tests.support import assert_drawn_from

N = 50
HARMONIC = np.append(0, np.cumsum(1 / np.arange(1, N + 1)))


@pytest.mark.parametrize(
    ("problem", "steps"),
    [
        # With k zeros at the start, it collects k of n coupons.
        (OneMaxSettings, N * stats.binom(N, 0.5).pmf(np.arange(N + 1)) @ HARMONIC),
        # Half of the loci are wrong when their turn comes, and each takes n steps to hit.
        (LeadingOnesSettings, N**2 / 2),
    ],
)
def test_the_mean_time_is_that_of_the_theory(problem, steps):
    setup = Setup(problem(n=N).prepare(), RLSSettings().start, 1, 10**5, stop_at_optimum=True)
    times = Loop(setup, np.arange(4000)).run().evaluations_to_optimum
    assert abs(times.mean() - (1 + steps)) < 3.5 * stats.sem(times)


def neighbours(count, **space):
    """Return the first string, and those that follow if each is worse."""
    optimizer = me.Optimizer(algorithm="rls", **space)
    asked = []
    for value in [1] + [0] * count:
        asked.append(optimizer.ask()[0])
        optimizer.tell([asked[-1]], [value])
    return asked[0], np.array(asked[1:])


def test_a_locus_that_can_change_gets_any_other_letter():
    first, others = neighbours(600, space={"a": [0, 1], "b": [0], "c": [0, 1, 2, 3]})
    changes = [[(name, other[name]) for name in first if other[name] != first[name]] for other in others]
    assert {len(change) for change in changes} == {1}
    counts = [changes.count(change) for change in sorted(map(list, set(map(tuple, changes))))]
    assert_drawn_from(np.array(counts), np.array([3, 1, 1, 1]) / 6)


def test_with_a_fixed_number_of_ones_it_tries_every_swap():
    first, others = neighbours(600, n=5, ones=2)
    assert ((others != first).sum(axis=1) == 2).all() and (others.sum(axis=1) == 2).all()
    assert_drawn_from(np.unique(others, axis=0, return_counts=True)[1], np.full(6, 1 / 6))


def test_it_crosses_a_plateau():
    optimizer = me.Optimizer(8, "rls")
    asked = []
    for _ in range(30):
        asked.append(optimizer.ask()[0])
        optimizer.tell([asked[-1]], [0])
    assert (np.abs(np.diff(asked, axis=0)).sum(axis=1) == 1).all()
