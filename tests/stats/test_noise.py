"""The estimate of the best string, from made-up histories."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_eda.stats.noise import estimate_best


def estimate(strings, values):
    return estimate_best(np.array(strings, np.uint64)[:, np.newaxis], np.array(values, float))


def test_calls_after_the_choice_give_the_estimate_and_all_repeats_its_error():
    strings = [0] * 40 + [1, 2, 3, 1, 1]
    values = [-1, 1] * 20 + [51, 20, 30, 50, 49]
    found = estimate(strings, values)
    assert (found.call, found.fitness) == (40, 49.5)
    assert found.error == pytest.approx(1 / np.sqrt(2), rel=0.03)


def test_replicates_that_a_user_planned_all_count():
    found = estimate([0, 0, 0, 1, 1, 1, 2, 2, 2], [10, 11, 12, 51, 49, 53, 30, 31, 29])
    assert (found.call, found.fitness) == (3, pytest.approx(51, abs=0.2))


def test_a_choice_that_its_own_repeats_refute_is_given_up():
    strings = [0, 1, 2] * 10 + [3] + [0] + [3] * 3
    values = [*np.tile([0, 10, 20], 10) + np.tile([-0.1, 0.1], 15), 25, 0, -np.inf, 1, 1]
    assert estimate(strings, values).call == 2


@pytest.mark.parametrize("spread", [0, 0.5, 3])
def test_shrinking_removes_the_luck_of_a_choice_among_single_calls(spread):
    """The true values have a sharp upper edge, as a search leaves them."""
    rng, misses = np.random.default_rng(0), []
    for _ in range(60):
        worth = -rng.exponential(spread, 400)
        strings = np.append(np.arange(400), rng.permutation(400)[:100])
        found = estimate(strings, worth[strings] + rng.normal(size=500))
        misses.append(found.fitness - worth[strings[found.call]])
    assert abs(np.mean(misses)) < 0.5  # The highest value is about 2.5 too high.


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-9, 9) | st.just(-np.inf)), min_size=1), st.data())
def test_the_estimate_follows_the_scale_of_the_values(calls, data):
    strings, values = np.array(calls).T
    scale = data.draw(st.sampled_from([2.0**-1000, 2.0**-20, 2.0**1000]))
    plain, scaled = estimate(strings, values), estimate(strings, values * scale)
    assert scaled.call == plain.call
    assert (scaled.fitness / scale, scaled.error / scale) == pytest.approx(plain[1:], nan_ok=True)
    is_feasible = [np.isfinite(values[strings == string]).all() for string in set(strings)]
    assert np.isfinite(plain.fitness) == any(is_feasible)
