"""The parts of the Gaussian process, against their definitions."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, norm

from maxent_eda.compute.space import Space
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.process.covariance import Covariance, likeness
from maxent_eda.gibbs.process.distances import Distances
from maxent_eda.gibbs.process.importance import total_effects
from maxent_eda.gibbs.process.improvement import log_improvement
from maxent_eda.gibbs.process.posterior import Process, fitted, misfit
from maxent_eda.gibbs.process.warp import BENDS, lifted, shortfalls, warped
from tests.support import all_genomes

pytestmark = pytest.mark.filterwarnings("error")

MIXED = Space(5, (2, 3, 6, 1, 4), ordered=(0, 2, 4))
SEQUENCES = Space(6, 3)
spaces = pytest.mark.parametrize("space", [MIXED, SEQUENCES], ids=["mixed", "sequences"])


def strings_of(space):
    return np.random.default_rng(0).permutation(all_genomes(space.n, space.sizes).astype(np.uint8))


def random_process(space):
    rng = np.random.default_rng(1)
    prior = Covariance(Distances(space), is_noisy=True)
    covariance = Covariance(prior.distances, True, rng.normal(size=len(prior.scores)))
    return Process(covariance, strings_of(space)[:30], rng.normal(size=30))


def naive_gaps(space, x, y):
    smooth = [
        (1 - np.cos(np.pi * (int(x[locus]) - int(y[locus])) / (space.sizes[locus] - 1))) / 2
        for locus in space.ordered
        if space.sizes[locus] > 2
    ]
    return np.append(x != y, smooth)


def naive_covariance(space, covariance, x, y):
    distance = covariance.weights @ naive_gaps(space, x, y)
    result = (1 + distance / 16) ** -16 + covariance.additive * (1 - distance / covariance.weights.sum())
    if space is SEQUENCES:
        pairs = Counter(itertools.pairwise(x))
        pairs.subtract(itertools.pairwise(y))
        result += covariance.sequence * (1 + sum(count**2 for count in pairs.values()) / 10 / 16) ** -16
    return result


@spaces
def test_the_posterior_is_that_of_the_definition(space):
    process = random_process(space)
    both = strings_of(space)[:39]
    prior = np.array([[naive_covariance(space, process.covariance, x, y) for y in both] for x in both])
    noisy = prior[:30, :30] + process.covariance.noise * np.eye(30)
    weights = np.linalg.solve(noisy, prior[:30]).T
    prediction = process.predict(both)
    assert prediction.mean == pytest.approx(weights @ process.values)
    assert process.own_means == pytest.approx(prediction.mean[:30])
    assert prediction.variance == pytest.approx(process.scale * (prior - weights @ prior[:30]).diagonal())
    density = multivariate_normal(cov=process.scale * noisy).logpdf(process.values)
    assert process.log_evidence == pytest.approx(density + 15 * np.log(2 * np.pi * np.e))


def test_the_mean_gaps_are_those_of_all_pairs():
    strings = strings_of(MIXED)
    means = np.mean([naive_gaps(MIXED, x, y) for x in strings for y in strings], axis=0)
    assert np.delete(Distances(MIXED).mean_gaps, 3) == pytest.approx(np.delete(means, 3))


@spaces
def test_the_gradient_is_that_of_the_log_posterior(space):
    process = random_process(space)
    distances = process.covariance.distances
    likenesses = likeness(distances, process.genomes, process.genomes)

    def at(scores):
        return misfit(Covariance(distances, True, scores), process.genomes, process.values, likenesses)

    scores = process.covariance.scores
    assert at(scores)[1] == pytest.approx(approx_fprime(scores, lambda scores: at(scores)[0]), abs=1e-3)


def test_believing_lowers_variances_and_keeps_means():
    process = random_process(MIXED)
    others = strings_of(MIXED)[30:]
    before = process.predict(others)
    after = process.believing(others[:4]).predict(others)
    assert after.mean == pytest.approx(before.mean)
    assert (after.variance <= before.variance + 1e-12).all()
    assert (after.variance[:4] < process.scale * process.covariance.noise).all()


def test_a_fit_finds_the_loci_that_matter_whatever_the_letters_are_called():
    space = Space(5, (2, 3, 5, 2, 4))
    strings = strings_of(space)[:80]
    values = np.random.default_rng(1).normal(size=(3, 4))[strings[:, 1], strings[:, 4]]
    prior = Covariance(Distances(space), is_noisy=False)
    found = fitted(prior, strings, values, 20)
    assert found.weights[[1, 4]].min() > 5 * found.weights[[0, 2, 3]].max()
    renamed = ((space.sizes - strings) % space.sizes).astype(np.uint8)
    assert fitted(prior, renamed, values, 20).scores == pytest.approx(found.scores)


def test_a_fit_drops_an_order_that_misleads():
    space = Space(2, (12, 12), ordered=(0, 1))
    strings = strings_of(space)[:60]
    values = np.sin(strings[:, 0] / 4) + np.random.default_rng(0).normal(size=12)[strings[:, 1]]
    weights = fitted(Covariance(Distances(space), is_noisy=False), strings, values, 40).weights
    assert weights[0] < weights[2] / 10
    assert weights[1] > weights[3]


def test_total_effects_are_those_of_enumeration():
    process = random_process(MIXED)
    every = all_genomes(MIXED.n, MIXED.sizes).astype(np.uint8)
    table = np.empty(MIXED.sizes)
    table[tuple(every.T)] = process.mean(every)
    expected = [table.var(axis=locus).mean() for locus in range(MIXED.n)]
    assert total_effects(process, Moves(MIXED, np.random.default_rng(0))) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("lead", [-12.0, -3.0, 0.0, 0.5, 4.0])
def test_the_expected_improvement_is_its_integral(lead):
    expected = quad(lambda gain: gain * norm.pdf(gain, lead, 0.5), 0, 12, epsabs=0, points=[0.01, 0.1, 4])[0]
    assert log_improvement(np.array([lead]), np.array([0.25])) == pytest.approx(np.log(expected), abs=1e-6)


def test_the_expected_improvement_ranks_strings_whose_values_are_certain():
    scores = log_improvement(np.array([-1.0, 0.0, 0.1, 2.0]), np.zeros(4))
    assert (np.diff(scores) > 0).all()
    assert scores[2:] == pytest.approx(np.log([0.1, 2]))


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=12), st.sampled_from(BENDS))
def test_any_warp_keeps_the_order_and_spans_0_to_1(values, bend):
    fitness = np.sort(values)
    assume(len(np.unique(fitness[np.isfinite(fitness)])) > 1)
    result = warped(lifted(shortfalls(fitness)), bend).values
    assert (np.diff(result) >= 0).all()
    assert (result[0], result[-1]) == (0, 1)


@pytest.mark.parametrize("bend", BENDS)
def test_a_warp_gives_its_slope(bend):
    shortfall = np.linspace(0, 3, 20_001)
    values, log_slope = warped(shortfall, bend)
    assert log_slope == pytest.approx(np.log(-np.gradient(values, shortfall)).sum(), abs=0.01)


def test_faint_values_are_lifted_and_others_are_left():
    even = shortfalls(np.linspace(-1, 1, 101))
    assert lifted(even) == pytest.approx(even)
    faint = lifted(shortfalls(np.linspace(0, 1, 101) ** 4))
    assert 1 - np.median(faint) / faint.max() == pytest.approx(0.4)
