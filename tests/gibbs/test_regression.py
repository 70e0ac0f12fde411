"""The parts of the model, each against a slow definition."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maxent_eda.gibbs.regression.link_fitting import best_link
from maxent_eda.gibbs.regression.posterior import Posterior, Regression
from maxent_eda.gibbs.regression.sparse import SparseHypothesis
from maxent_eda.gibbs.regression.windows import WindowHypothesis, window_terms
from maxent_eda.gibbs.walsh.link import Link
from maxent_eda.gibbs.walsh.model import Model
from maxent_eda.gibbs.walsh.terms import Design, inner_products
from tests.support import all_genomes


def as_sets(terms, n):
    return [frozenset(row[row < n].tolist()) for row in terms]


def naive_signs(terms, genomes):
    return np.array(
        [(-1.0) ** genomes[:, sorted(loci)].sum(axis=1) for loci in as_sets(terms, genomes.shape[1])]
    )


def standardised(values):
    return (values - values.mean()) / values.std()


def window_sample(n, width, size, seed=0):
    rng = np.random.default_rng(seed)
    terms, variances = window_terms(n, width)
    genomes = rng.integers(0, 2, (size, n))
    return genomes, standardised(rng.normal(0, np.sqrt(variances)) @ naive_signs(terms, genomes))


@given(st.integers(1, 9), st.integers(1, 5))
def test_window_terms_are_the_subsets_of_windows(n, width):
    width = min(width, n)
    windows = [{(first + step) % n for step in range(width)} for first in range(n)]
    subsets = {
        frozenset(part)
        for window in windows
        for size in range(width + 1)
        for part in combinations(window, size)
    }
    terms, variances = window_terms(n, width)
    assert len(terms) == len(subsets)
    assert set(as_sets(terms, n)) == subsets
    holding = np.array([sum(loci <= window for window in windows) for loci in as_sets(terms[1:], n)])
    assert variances[1:] == pytest.approx(holding / holding.sum())


@given(st.integers(1, 200), st.integers(0, 100))
def test_the_design_and_its_products(size, seed):
    rng = np.random.default_rng(seed)
    terms, genomes = window_terms(20, 3)[0], rng.integers(0, 2, (size, 20))
    design, signs = Design(terms, genomes), naive_signs(terms, genomes)
    assert (design.signs == signs).all()
    assert (inner_products(design.packed, design.packed, design.size) == signs @ signs.T).all()
    weights, values = rng.random((len(terms), 2)), rng.random(size)
    assert design.predict(weights) == pytest.approx(signs.T @ weights)
    assert design.correlate(values) == pytest.approx(signs @ values)


@pytest.mark.parametrize("size", [20, 90], ids=["by genomes", "by terms"])
def test_the_posterior_is_the_gaussian_one(size):
    genomes, values = window_sample(10, 3, size)
    terms, variances = window_terms(10, 3)
    posterior = Posterior(Regression(Design(terms, genomes), variances), 0.1)
    assert posterior.by_terms == (size == 90)
    signs = naive_signs(terms, genomes)
    covariance = signs.T * variances @ signs + 0.1 * np.eye(size)
    scale = values @ np.linalg.solve(covariance, values) / size
    density = stats.multivariate_normal(cov=scale * covariance).logpdf(values)
    assert posterior.log_evidence(values) == pytest.approx(density + size * np.log(2 * np.pi * np.e) / 2)
    spread = np.linalg.inv(signs @ signs.T / 0.1 + np.diag(1 / variances))
    assert posterior.weights(values) == pytest.approx(spread @ signs @ values / 0.1)

    draws = posterior.deviations(values, 2000, np.random.default_rng(1))
    white = np.linalg.solve(np.linalg.cholesky(scale * spread), draws)
    assert stats.kstest(white.ravel(), "norm").pvalue > 1e-4
    assert np.abs(np.cov(white) - np.eye(len(terms))).max() < 0.15


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("n", "width"), [(1, 1), (3, 3), (11, 4)])
def test_peaks_are_the_maxima(n, width, exact, monkeypatch):
    rng = np.random.default_rng(n)
    terms = np.sort(np.append(rng.permutation(n), n)[window_terms(n, width)[0]], axis=1)
    weights = rng.normal(size=(len(terms), 20))
    if not exact:
        monkeypatch.setattr("maxent_eda.gibbs.walsh.peaks.MAX_TREE_CELLS", 0)
    for own in weights.T[: 20 if exact else 5]:
        model = Model.noise_free("sparse", terms, own, np.zeros((len(terms), 1)), n, 0)
        assert (model.peaks.tree is not None) == exact
        found = own @ naive_signs(terms, model.peak(1, np.zeros(n, np.uint8), rng)[None])
        assert found == pytest.approx((own @ naive_signs(terms, all_genomes(n))).max())


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_evidence_finds_the_width_and_the_noise(width, noise):
    genomes, values = window_sample(24, width, 400)
    values += noise * np.random.default_rng(5).normal(size=400)
    windows = WindowHypothesis(24)
    windows.fit(genomes[:200], values[:200], 200)
    posterior = windows.fit(genomes, values, 400)
    assert windows.width == width
    assert posterior.noise * posterior.misfit(values) / 400 == pytest.approx(noise**2, rel=0.5, abs=1e-6)


def test_the_link_undoes_a_bend_and_leaves_a_line_alone():
    genomes, values = window_sample(16, 2, 300)
    terms, variances = window_terms(16, 2)
    posterior = Posterior(Regression(Design(terms, genomes), variances), 0.01)
    bent = np.exp(2 * values)
    link = best_link(posterior, bent)
    assert np.corrcoef(bent, values)[0, 1] < 0.8
    assert np.corrcoef(link(bent), values)[0, 1] > 0.9995
    assert link.inverse(link(bent)) == pytest.approx(bent)
    assert not best_link(posterior, 7 * values + 3).is_bent
    assert Link.straight(7 * values + 3).unit == pytest.approx(7)


def test_sparse_terms_are_recovered_exactly():
    rng = np.random.default_rng(0)
    truth = {(3,): 1.0, (0, 17): -0.8, (5, 29): 0.05, (0, 9, 17): 0.6, (2, 11): 0.5, (2, 11, 20): 0.7}
    genomes = rng.integers(0, 2, (200, 30))
    values = sum(weight * (-1.0) ** genomes[:, list(loci)].sum(axis=1) for loci, weight in truth.items())
    sparse = SparseHypothesis(30)
    for _ in range(3):
        posterior = sparse.fit(genomes, standardised(values), np.inf)
    weights = posterior.weights(values)
    found = {tuple(sorted(loci)): w for loci, w in zip(as_sets(sparse.terms, 30), weights, strict=True)}
    assert {loci: w for loci, w in found.items() if loci and abs(w) > 1e-3} == pytest.approx(truth, abs=1e-3)
