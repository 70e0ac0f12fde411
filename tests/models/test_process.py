"""The Gaussian processes, against their definitions."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from maxent_eda.models.process import MEAN_VARIANCE, Hamming, Prediction, Process
from tests.support import all_genomes

SIZES = np.array([2, 3, 5, 2, 4])
ALL = all_genomes(5, SIZES).astype(np.uint8)
RNG = np.random.default_rng(0)
GENOMES, VALUES = RNG.permutation(ALL)[:30], RNG.normal(size=30)
HAMMING = Hamming(RNG.normal(size=8))


def naive_hamming(x, y):
    distance = HAMMING.weights[x != y].sum()
    return MEAN_VARIANCE + np.exp(-distance) + HAMMING.additive * (1 - distance / HAMMING.weights.sum())


def test_the_posterior_is_that_of_the_definition():
    both = np.vstack([GENOMES, ALL[:9]])
    prior = np.array([[naive_hamming(x, y) for y in both] for x in both])
    noisy, cross = prior[:30, :30] + HAMMING.noise * np.eye(30), prior[30:, :30]
    process = Process(HAMMING, GENOMES, VALUES)
    prediction = Prediction(process, ALL[:9])
    expected = process.scale * (prior[30:, 30:] - cross @ np.linalg.solve(noisy, cross.T))
    assert prediction.mean == pytest.approx(cross @ np.linalg.solve(noisy, VALUES))
    assert prediction.variance == pytest.approx(expected.diagonal())
    assert prediction.covariance_with(4) == pytest.approx(expected[4])
    density = multivariate_normal(cov=process.scale * noisy).logpdf(VALUES)
    assert process.log_evidence == pytest.approx(density + 15 * np.log(2 * np.pi * np.e))


def test_the_gradient_is_that_of_the_log_posterior():
    expected = approx_fprime(
        HAMMING.scores, lambda scores: Hamming(scores).negative_log_posterior(GENOMES, VALUES)[0]
    )
    assert HAMMING.negative_log_posterior(GENOMES, VALUES)[1] == pytest.approx(expected, abs=1e-3)


def test_a_fit_finds_the_loci_that_matter_whatever_the_letters_are_called():
    values = np.random.default_rng(1).normal(size=(3, 4))[ALL[::3, 1], ALL[::3, 4]]
    fitted = Hamming.prior(5).fitted(ALL[::3], values)
    assert fitted.weights[[1, 4]].min() > 5 * fitted.weights[[0, 2, 3]].max()
    renamed = ((SIZES - ALL[::3]) % SIZES).astype(np.uint8)
    assert Hamming.prior(5).fitted(renamed, values).scores == pytest.approx(fitted.scores)
