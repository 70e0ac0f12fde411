import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from maxent_eda.core.errors import InputError
from maxent_eda.dynamics import (
    Transitions,
    exponential_mixture,
    fit_mixture,
    hold_out,
    kl_divergence,
    linear_mixture,
    mix,
    mixtures,
    permuted_experts,
    subset_experts,
)
from maxent_eda.dynamics.verdicts import mixing_text
from tests.dynamics.support import drawn_transitions, ga
from tests.support import all_genomes, vectors

KINDS = {"exponential": exponential_mixture, "linear": linear_mixture}
FITNESS = np.random.default_rng(0).random(32)


@pytest.mark.parametrize("kind", KINDS)
def test_mixtures_match_the_reference(kind):
    for case in vectors("mixture")["evaluations"]:
        if case[kind] is None:
            with pytest.raises(InputError):
                KINDS[kind](case["experts"], case["beta"])
        else:
            assert_allclose(KINDS[kind](case["experts"], case["beta"]), case[kind], rtol=1e-12, atol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_weights_match_the_reference(kind):
    for case in vectors("mixture")["fits"]:
        result, reference = fit_mixture(case["experts"], case["next_counts"], kind), case[f"{kind}_simplex"]
        assert_allclose(result.weights, reference["beta"], rtol=0, atol=1e-6)
        assert result.loss == pytest.approx(reference["loss"], abs=1e-9)
        if kind == "exponential":
            assert_allclose(result.residuals, reference["residual"], atol=1e-6)


@given(
    st.integers(0, 10**6), st.integers(1, 30), st.sampled_from(list(KINDS)), st.sampled_from([0.1, 1, 1e6])
)
def test_no_weights_beat_the_fitted_ones(seed, count, kind, likeness):
    rng = np.random.default_rng(seed)
    experts = rng.dirichlet(np.full(8, likeness), (count, 3)) + 1e-40
    counts = rng.multinomial(30, rng.dirichlet(np.full(8, 0.3), 3))
    result = fit_mixture(experts, counts, kind)
    assert result.weights.min() >= 0 and result.weights.sum() == pytest.approx(1)
    for other in (*np.eye(count), *rng.dirichlet(np.ones(count), 5)):
        near = 0.999 * result.weights + 0.001 * other
        assert kl_divergence(counts / 30, KINDS[kind](experts, near)).sum() >= result.loss - 1e-8


@pytest.mark.parametrize("kind", KINDS)
def test_equal_experts_share_their_weight_and_are_named(kind):
    experts = [[[0.8, 0.2]], [[0.2, 0.8]], [[0.8, 0.2]]]
    result = fit_mixture(experts, [[7, 3]], kind)
    assert result.weights[0] == pytest.approx(result.weights[2], abs=1e-3)
    assert list(result.interchangeable) == [0, 2]
    assert not len(fit_mixture(experts[:2], [[7, 3]], kind).interchangeable)
    assert list(fit_mixture(experts[::2], [[7, 3]], kind).interchangeable) == [0, 1]


def test_a_larger_population_counts_for_more():
    experts = [[[0.9, 0.1]] * 2, [[0.1, 0.9]] * 2]
    weights = fit_mixture(experts, [[90, 10], [1, 9]], "linear").weights
    assert linear_mixture(experts, weights)[0, 0] == pytest.approx(91 / 110)


def test_the_linear_mixture_wins_when_an_operator_is_picked_at_random():
    experts = {"gentle": ga(FITNESS, mutation=0.005), "wild": ga(FITNESS, mutation=0.2)}
    data = drawn_transitions(
        lambda x: 0.7 * experts["gentle"](x) + 0.3 * experts["wild"](x), 32, np.random.default_rng(1), 20
    )
    parts = hold_out(data)
    result = mix(experts, *parts)
    assert result.winner == "linear"
    assert f"better, by {result.mixtures['exponential'].excess:.2g} nats" in mixing_text(result, *parts)
    assert_allclose(result.fits["linear"].weights, [0.7, 0.3], atol=0.02)
    assert result.alone["wild"].excess_low > 0


def test_permuted_experts_find_the_loci_that_interact():
    bits = all_genomes(5)
    only_selection = {"chosen": ("proportional", 1), "mutation": 0, "crossover_rate": 0}
    model = ga(np.exp(2.0 * (bits[:, 0] == bits[:, 1])), **only_selection)
    truth = ga(np.exp(1.2 * (bits[:, 0] == bits[:, 3]) + 0.8 * (bits[:, 4] == bits[:, 1])), **only_selection)
    data = drawn_transitions(truth, 32, np.random.default_rng(2), runs=60, generations=2, size=1000)
    result = mix(permuted_experts(model), *hold_out(data))
    weights = dict(zip(result.experts, result.fits["exponential"].weights, strict=True))
    assert len(weights) == 11 and result.winner == "exponential"
    assert_allclose([weights["swap 1 3"], weights["swap 0 4"]], [0.6, 0.4], atol=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_weights_do_not_depend_on_how_the_transitions_are_chunked(kind, monkeypatch):
    rng = np.random.default_rng(5)
    experts = rng.dirichlet(np.ones(8), (3, 7))
    counts = rng.multinomial(rng.integers(50, 500, 7), linear_mixture(experts, [0.5, 0.3, 0.2]))
    whole = fit_mixture(experts, counts, kind)
    monkeypatch.setattr(mixtures, "_CHUNK_CELLS", 50)
    assert_allclose(fit_mixture(experts, counts, kind).weights, whole.weights, atol=1e-8)


def test_a_search_stops_once_rounding_hides_its_progress(monkeypatch):
    rng = np.random.default_rng(8)
    experts = rng.dirichlet(np.ones(8), (5, 50))
    counts = rng.multinomial(100, experts.mean(axis=0))
    passes = []
    monkeypatch.setattr(mixtures, "_GAP", -1)
    monkeypatch.setattr(mixtures, "row_chunks", lambda rows, _: passes.append(rows) or [slice(rows)])
    assert fit_mixture(experts, counts).residuals.min() > -1e-6
    assert len(passes) < 20


def test_mixing_needs_little_more_memory_than_the_predictions():
    fitness = np.random.default_rng(6).random(1024)
    experts = {"a": ga(fitness, mutation=0.01), "b": ga(fitness, mutation=0.05)}
    data = drawn_transitions(ga(fitness), 1024, np.random.default_rng(7), runs=200)
    tracemalloc.start()
    try:
        mix(experts, *hold_out(data))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.7 * 8 * len(experts) * len(data) * 1024


def test_swapping_loci_moves_the_crossover_points_too():
    model = ga(np.ones(8), mutation=0, crossover_rate=1)
    ends = np.array([[0.5, 0, 0, 0, 0, 0, 0, 0.5]])
    assert model(ends)[0, 0b010] == 0 and model(ends)[0, 0b100] == 1 / 8
    swapped = permuted_experts(model)["swap 0 1"](ends)[0]
    assert swapped[0b010] == 1 / 8 and swapped[0b100] == 0


def test_each_subset_gets_its_own_fit():
    rng = np.random.default_rng(3)
    parts = [drawn_transitions(ga(FITNESS, mutation=rate), 32, rng) for rate in (0.01, 0.1)]
    data = Transitions.from_counts(
        np.vstack([part.parents.toarray() for part in parts]),
        np.vstack([part.children.toarray() for part in parts]),
    )
    experts = subset_experts(ga(FITNESS), data, 2)
    assert_allclose([expert.mutation for expert in experts.values()], [0.01, 0.1], rtol=0.15)


def test_held_out_transitions_are_not_trained_on():
    training, held_out = hold_out(drawn_transitions(ga(FITNESS), 32, np.random.default_rng(4)))
    assert (len(training), len(held_out)) == (75, 25) and not set(training.names) & set(held_out.names)


def test_an_expert_that_rules_out_a_child_is_named():
    data = Transitions.from_counts([[5, 0], [5, 0]], [[4, 1], [5, 0]])
    with pytest.raises(InputError, match="'strict' gives genotype 0b1 in transition 0 no probability"):
        mix({"loose": ga([1, 2]), "strict": ga([1, 2], mutation=0)}, data, data)
