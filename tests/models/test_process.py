"""The Gaussian processes, against their definitions."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from maxent_eda.gibbs.process.window_peaks import ring_maxima
from maxent_eda.models.process import MEAN_VARIANCE, Hamming, Prediction, Process
from maxent_eda.models.window_process import Windows
from tests.support import all_genomes, table_index

SIZES = np.array([2, 3, 5, 2, 4])
ALL = all_genomes(5, SIZES).astype(np.uint8)
RNG = np.random.default_rng(0)
GENOMES, VALUES = RNG.permutation(ALL)[:30], RNG.normal(size=30)
HAMMING, WINDOWS = Hamming(RNG.normal(size=8)), Windows(SIZES, 3, 0.1)


def naive_hamming(x, y):
    distance = HAMMING.weights[x != y].sum()
    return MEAN_VARIANCE + np.exp(-distance) + HAMMING.additive * (1 - distance / HAMMING.weights.sum())


def naive_windows(x, y):
    return MEAN_VARIANCE + np.mean([np.roll(x == y, -start)[:3].all() for start in range(5)])


def summed(windows, tables):
    """Each row of tables on every string."""
    parts = np.hsplit(tables, np.cumsum(windows.table_sizes)[:-1])
    return sum(
        part[:, table_index(ALL[:, scope], SIZES[scope])]
        for scope, part in zip(windows.scopes, parts, strict=True)
    )


@pytest.mark.parametrize(("covariance", "naive"), [(HAMMING, naive_hamming), (WINDOWS, naive_windows)])
def test_the_posterior_is_that_of_the_definition(covariance, naive):
    both = np.vstack([GENOMES, ALL[:9]])
    prior = np.array([[naive(x, y) for y in both] for x in both])
    noisy, cross = prior[:30, :30] + covariance.noise * np.eye(30), prior[30:, :30]
    process = Process(covariance, GENOMES, VALUES)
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


def test_drawn_tables_have_the_posteriors_mean_and_spread():
    process = Process(WINDOWS, GENOMES, VALUES)
    drawn = summed(WINDOWS, WINDOWS.draw_tables(process, 4000, 0.5, np.random.default_rng(2)))
    prediction = Prediction(process, ALL)
    # Tables leave out the constant, so compare differences from the first string.
    differences = (drawn - drawn[:, :1])[:, 1:]
    variance = (prediction.variance + prediction.variance[0] - 2 * prediction.covariance_with(0))[1:] / 4
    errors = differences.mean(axis=0) - (prediction.mean - prediction.mean[0])[1:]
    assert np.abs(errors / np.sqrt(variance / 4000)).max() < 4.5
    assert differences.var(axis=0) == pytest.approx(variance, rel=0.1)


def test_ring_maxima_are_the_best_strings_with_the_held_letters():
    rng = np.random.default_rng(3)
    for width, cut in product((1, 2, 3), range(5)):
        windows, held = Windows(SIZES, width, 0), rng.choice(ALL)
        tables, loci = rng.random((3, windows.table_sizes.sum())), (cut + np.arange(width - 1)) % 5
        values = np.where((ALL[:, loci] == held[loci]).all(axis=1), summed(windows, tables), -np.inf)
        assert ring_maxima(windows, tables, held, cut).tolist() == ALL[values.argmax(axis=1)].tolist()
