import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maxent_eda.report.comparison import Finding
from maxent_eda.report.results import read_results
from maxent_eda.stats.design import Design
from maxent_eda.stats.intervals import Moments, mean_interval
from maxent_eda.stats.ranks import holm, midranks, signed_rank_test
from tests.report.simulated import run_of


def p_value(differences, tolerance=0.0):
    differences = np.array(differences, float)
    return signed_rank_test(differences, np.full(len(differences), tolerance)).p_value


@pytest.mark.parametrize("count", [2, 3, 30, 1000])
def test_the_interval_is_students(count):
    values = np.random.default_rng(count).normal(5, 2, count)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values) == pytest.approx((values.mean(), *expected), rel=1e-12)


def test_a_large_offset_does_not_cancel_the_spread():
    values = np.random.default_rng(1).integers(0, 5, 500).astype(float)
    moments = Moments(1)
    for chunk in np.array_split(values[:, None] + 1e12, 7):
        moments.add(chunk)
    assert moments.intervals()[:, 0] - 1e12 == pytest.approx(mean_interval(values), abs=1e-3)


def test_degenerate_samples():
    assert mean_interval(np.full(3, 0.1)) == (0.1, 0.1, 0.1)
    assert mean_interval(np.array([1.0] + [0.0] * 999)).mean == 0.001
    np.testing.assert_equal(mean_interval(np.array([2.5])), (2.5, np.nan, np.nan))
    np.testing.assert_equal(mean_interval(np.array([-np.inf, 1.0])), (-np.inf, np.nan, np.nan))


@pytest.mark.parametrize("count", [1, 2, 6, 20, 50])
def test_small_samples_match_scipys_exact_test(count):
    differences = np.random.default_rng(count).normal(0.4, 1, count)
    assert p_value(differences) == pytest.approx(stats.wilcoxon(differences, method="exact").pvalue)


def test_ties_and_zeros_match_scipys_permutation_test():
    differences = [0, 0, 1, 1, -1, 2, 2, 3, 3, -4]
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod(n_resamples=2**10)).pvalue
    assert p_value(differences) == pytest.approx(expected)


@pytest.mark.parametrize("count", [80, 3000])
def test_large_samples_with_ties_and_zeros_match_scipy(count):
    differences = np.random.default_rng(count).normal(0.5, 3, count).round()
    assert p_value(differences) == pytest.approx(stats.wilcoxon(differences).pvalue, rel=1e-9, abs=0)


@given(st.lists(st.integers(-4, 4), max_size=9))
def test_the_exact_test_counts_sign_patterns(differences):
    nonzero = np.array([value for value in differences if value])
    ranks = stats.rankdata(np.abs(nonzero))
    observed = abs(np.sign(nonzero) @ ranks)
    patterns = itertools.product([-1, 1], repeat=len(ranks))
    assert p_value(differences) == pytest.approx(
        np.mean([abs(ranks @ signs) >= observed for signs in patterns])
    )


def test_rounding_errors_make_neither_ranks_nor_signs():
    noisy = [0.1 + 0.2, -0.3, 0.3, 0.6, -1e-16, 0.7 - 0.1]
    assert p_value(noisy, tolerance=1e-12) == p_value([3, -3, 3, 6, 0, 6]) != p_value(noisy)


def test_infinite_differences_share_the_top_rank():
    assert p_value([np.inf, -np.inf, np.inf, 1, 2, -3]) == p_value([9, -9, 9, 1, 2, -3])


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


@pytest.mark.parametrize("trials", [6, 7, 8])
def test_an_observation_is_the_mean_of_its_instances_trials(trials):
    values = np.arange(1.0, trials + 1) ** 2
    expected = [values[instance::3].mean() for instance in range(3)]
    assert Design.of(trials, 3).observations(values) == pytest.approx(expected)


def simulated_fitness(rng, trials, instances):
    """Instances differ far more than the trials on one instance do. The true mean is 0."""
    return np.resize(rng.normal(0, 1, instances or trials), trials) + rng.normal(0, 0.3, trials)


@pytest.mark.parametrize(("trials", "instances"), [(5, None), (100, None), (1000, 10), (25, 10)])
def test_intervals_cover_95_percent(trials, instances):
    rng, design = np.random.default_rng(1), Design.of(trials, instances)
    estimates = [design.mean_interval(simulated_fitness(rng, trials, instances)) for _ in range(8000)]
    assert np.mean([each.low <= 0 <= each.high for each in estimates]) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("trials", "instances"), [(30, None), (200, None), (1000, 10)])
def test_equal_algorithms_are_called_different_5_percent_of_the_time(trials, instances):
    rng, pairs = np.random.default_rng(2), []
    for _ in range(800):
        finals = {label: simulated_fitness(rng, trials, instances) for label in "ab"}
        run = run_of(finals, instances=instances, evaluations=2, chunk=trials)
        pairs += read_results(run).points[0].comparisons
    assert np.mean([pair.p_holm < 0.05 for pair in pairs]) == pytest.approx(0.05, abs=0.02)
    assert np.mean([pair.mean_favours != 0 for pair in pairs]) == pytest.approx(0.05, abs=0.02)
    assert 0.025 < np.mean([pair.finding in (Finding.BETTER, Finding.WORSE) for pair in pairs]) < 0.065


def test_midranks_match_scipy_and_tie_within_a_tolerance():
    values = np.random.default_rng(0).integers(-5, 5, 40).astype(float)
    np.testing.assert_array_equal(midranks(values), stats.rankdata(values))
    assert midranks(np.array([3.0, 1.05, 1.0]), 0.1).tolist() == [3, 1.5, 1.5]
