"""Shioya and Uchida's statements, against sums over every possible next population."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import entr, gammaln

from maxent_eda.dynamics import (
    alpha_divergence,
    concentration_bound,
    exponential_mixture,
    fit_mixture,
    kl_divergence,
    log_transition_probability,
    quadratic_divergence,
)
from tests.dynamics.support import distributions, map_of_case, populations_of
from tests.support import vectors

maps, sizes, alphas = distributions(4), st.integers(1, 6), st.floats(0.01, 0.99)
experts = st.lists(maps, min_size=3, max_size=3).map(np.array)


def law(expected, size):
    return np.exp(log_transition_probability(populations_of(size, len(expected)), expected))


def test_transitions_match_the_reference():
    for case in vectors("multinomial")["cases"]:
        expected = map_of_case(case, case["fitness"])(case["counts"])
        for transition in case["transitions"]:
            counts = np.array(transition["next_counts"])
            y, log_probability = counts / counts.sum(), log_transition_probability(counts, expected)
            possible = transition["probability"] > 0
            assert_allclose(np.exp(log_probability), transition["probability"], rtol=1e-12)
            assert_allclose(log_probability, transition["log_probability"] if possible else -np.inf, 1e-12)
            assert_allclose(
                kl_divergence(y, expected), transition["kl"] if possible else np.inf, 1e-12, 1e-15
            )
            assert_allclose(quadratic_divergence(y, expected), transition["squared_error"], 1e-12, 1e-15)


@given(maps, sizes)
def test_the_law_sums_to_one_and_meets_eq_4_corrected(expected, size):
    counts = populations_of(size, 4)
    orderings = gammaln(size + 1) - gammaln(counts + 1).sum(axis=1)
    per_child = kl_divergence(counts / size, expected) + entr(counts / size).sum(axis=1)
    assert law(expected, size).sum() == pytest.approx(1)
    assert_allclose(-np.log(law(expected, size)), size * per_child - orderings, atol=1e-10)


@given(maps, st.integers(1, 12), st.floats(0, 3))
def test_the_concentration_bound_holds(expected, size, epsilon):
    far = kl_divergence(populations_of(size, 4) / size, expected) > epsilon
    assert law(expected, size)[far].sum() <= concentration_bound(size, 4, epsilon) + 1e-12


def test_the_concentration_bound_counts_the_populations():
    assert concentration_bound(10, 4, 1.5) == pytest.approx(len(populations_of(10, 4)) * np.exp(-15))
    assert concentration_bound(10, 2**20, 0.1) == 1


@given(maps, maps, sizes)
def test_theorem_1_holds_with_equality(truth, learned, size):
    between_laws = kl_divergence(law(truth, size), law(learned, size))
    assert between_laws == pytest.approx(size * kl_divergence(truth, learned), abs=1e-11)
    assert quadratic_divergence(truth, learned) <= np.abs(truth - learned).sum() ** 2 / 2 + 1e-15
    assert np.abs(truth - learned).sum() ** 2 / 2 <= between_laws / size + 1e-12


@given(maps, maps, sizes, alphas)
def test_eq_23_and_eq_27(truth, learned, size, alpha):
    scale, between_maps = alpha * (1 - alpha), alpha_divergence(truth, learned, alpha)
    between_laws = alpha_divergence(law(truth, size), law(learned, size), alpha)
    assert between_laws == pytest.approx((1 - (1 - scale * between_maps) ** size) / scale, abs=1e-10)
    assert between_maps <= kl_divergence(truth, learned) / (1 - alpha) + 1e-12


@given(maps, maps)
def test_the_alpha_divergence_ends_in_the_two_kl_divergences(p, q):
    for end, near in ((0, 1e-6), (1, 1 - 1e-6)):
        assert alpha_divergence(p, q, end) == pytest.approx(alpha_divergence(p, q, near), abs=1e-4)


@given(experts, distributions(3), sizes)
def test_theorem_2(experts, weights, size):
    product = np.prod(
        [law(expert, size) ** weight for expert, weight in zip(experts, weights, strict=True)], 0
    )
    assert_allclose(law(exponential_mixture(experts, weights), size), product / product.sum(), rtol=1e-10)


@given(experts, distributions(3), maps)
def test_eq_19(experts, weights, y):
    log_normaliser = np.log(np.prod(experts ** weights[:, None], axis=0).sum())
    mixed = kl_divergence(y, exponential_mixture(experts, weights))
    assert mixed == pytest.approx(weights @ kl_divergence(y, experts) + log_normaliser, abs=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 4))
def test_eq_21_holds_for_the_sum_over_the_data(seed, count, transitions):
    rng = np.random.default_rng(seed)
    experts = rng.dirichlet(np.ones(4), (count, transitions))
    counts = rng.multinomial(20, rng.dirichlet(np.ones(4), transitions))
    result, y = fit_mixture(experts, counts), counts / 20
    mixed = exponential_mixture(experts, result.weights)
    residuals = (kl_divergence(y, experts) - kl_divergence(mixed, experts) - kl_divergence(y, mixed)).sum(1)
    assert_allclose(result.residuals, residuals, atol=1e-10)
    assert residuals.min() > -1e-6 and np.abs(residuals[result.weights > 1e-3]).max() < 1e-5
    for weights in rng.dirichlet(np.full(count, 0.5), 20):
        assert kl_divergence(y, exponential_mixture(experts, weights)).sum() >= result.loss - 1e-9
