"""Noise alone seldom passes for a change, and a change well above the noise seldom passes for none."""

import operator

import numpy as np
import pytest

from maxent_eda.usercode.spot_check import Sample, contradiction

NOISES = {
    "gaussian": (lambda rng: rng.normal(), 1),
    "pass or fail": (lambda rng: float(rng.random() < 0.9), 0.3),
    "rare and large": (lambda rng: rng.normal() + 100 * (rng.random() < 0.02), 14),
}


def refusals(noise, shift, count):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(count):
        repeats = [[noise(rng) for _ in range(12)] for _ in range(2)]
        stored = [repeats[0], *([noise(rng)] for _ in range(4))]
        samples = [Sample(values, lambda: noise(rng) + shift) for values in stored]
        refused += contradiction(samples, operator.eq, True, repeats) is not None
    return refused / count


@pytest.mark.parametrize("kind", NOISES)
def test_both_errors_are_rare(kind):
    noise, deviation = NOISES[kind]
    assert refusals(noise, 0, 1000) <= 0.003
    assert refusals(noise, 5 * deviation, 100) >= 0.9


def test_noise_that_the_stored_values_did_not_show_is_found():
    draws = iter([1, 1, 1, 0, *[0, 1] * 10])
    assert contradiction([Sample([0], lambda: next(draws))], operator.eq, None) is None
    assert contradiction([Sample([0], lambda: 1)], operator.eq, None)


@pytest.mark.parametrize(("odd", "holds"), [([[9]], True), ([[9], [9]], False), ([[9, 9]], False)])
def test_draws_that_show_no_noise_explain_only_one_odd_value(odd, holds):
    samples = [Sample(stored, lambda: 1) for stored in [*odd, [1], [1], [1], [1]][:5]]
    assert (contradiction(samples, operator.eq, None, draws=lambda: True) is None) == holds
