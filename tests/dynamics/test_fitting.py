from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from maxent_eda.core.errors import InputError
from maxent_eda.dynamics import GenotypeMap, Transitions, cramer_rao_bound, fit, goodness_of_fit
from maxent_eda.dynamics.goodness import _TestedChildren
from tests.dynamics.support import deap_populations, drawn_transitions, ga, selection
from tests.support import all_genomes, assert_drawn_from

FITNESS = np.random.default_rng(0).uniform(0.2, 1, 32)
THREE = ("mutation", "crossover_rate", "selection")
SELECTIONS = [("tournament", 2.5), ("truncation", 0.43), ("proportional", 1.7)]


def logs(model, seed=0, **sizes):
    return drawn_transitions(model, len(model.fitness), np.random.default_rng(seed), **sizes)


def exact_logs(model):
    parents = logs(model, runs=5, generations=3).parents.toarray()
    return Transitions.from_counts(parents, np.round(1e10 * model(parents)))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("loss", ["kl", "squared"])
@pytest.mark.parametrize("chosen", SELECTIONS)
@pytest.mark.parametrize("start", [(0, 0), (0.5, 1), (1, 0.1)])
def test_both_losses_recover_exact_data_from_any_start(loss, chosen, start):
    model = ga(FITNESS, (chosen[0], 1), mutation=start[0], crossover_rate=start[1])
    found = fit(model, exact_logs(ga(FITNESS, chosen)), THREE, loss).estimates
    assert_allclose([found[name].value for name in THREE], [0.02, 0.7, chosen[1]], rtol=1e-4)


@pytest.mark.parametrize("loss", ["kl", "squared"])
def test_truncations_local_minima_do_not_trap_the_fit(loss):
    for seed in range(5):
        truth = ga(FITNESS, ("truncation", 0.88), mutation=0.11)
        data = logs(truth, seed, runs=4, generations=8, size=1000)
        found = fit(ga(FITNESS, ("truncation", 0.2)), data, THREE, loss).estimates
        assert found["selection"].value == pytest.approx(0.88, abs=0.02)


def test_the_kl_fit_reaches_the_cramer_rao_bound_and_intervals_cover():
    truth, repeats = ga(FITNESS), 150
    errors, covered = {"kl": [], "squared": []}, {"kl": [], "squared": []}
    for seed in range(repeats):
        data = logs(truth, seed)
        for loss in errors:
            pairs = list(zip(fit(truth, data, THREE, loss).estimates.values(), (0.02, 0.7, 2), strict=True))
            errors[loss].append([found.value - value for found, value in pairs])
            covered[loss].append([covers(*pair) for pair in pairs])
    bound = np.array(list(cramer_rao_bound(truth, logs(truth, runs=1000), THREE).values())) * 10
    kl, squared = (np.sqrt(np.mean(np.square(errors[loss]), axis=0)) for loss in errors)
    assert_allclose(kl, bound, rtol=0.2)
    assert (squared > kl).all()
    for hits in covered.values():
        assert 0.925 < np.mean(hits) < 0.985


def test_intervals_widen_when_children_come_in_identical_groups():
    truth = ga(FITNESS)
    data = logs(truth, runs=40)
    copied = Transitions.from_counts(data.parents.toarray(), 9 * data.children.toarray())
    plain, ninefold = (fit(truth, each).estimates["mutation"] for each in (data, copied))
    assert ninefold.high - ninefold.low == pytest.approx(plain.high - plain.low, rel=0.15)


def test_no_mutation_is_estimated_as_zero_with_room_for_a_few_unseen_flips():
    data = logs(ga(FITNESS, mutation=0, crossover_rate=0))
    found = fit(ga(FITNESS), data).estimates
    assert found["mutation"].value == found["mutation"].low == found["crossover_rate"].value == 0
    assert 2 < found["mutation"].high * data.sizes.sum() * 5 < 20


def test_an_edas_mutation_and_selection_are_recovered():
    settings = {"type": "maxent", "selection": selection("tournament", 3), "mutation": 0.03}
    truth = GenotypeMap.of(settings, FITNESS)
    data, start = logs(truth, runs=4, generations=5, size=2000), replace(truth, mutation=0.1, strength=2)
    assert list(fit(start, data).estimates) == ["mutation"]
    found = fit(start, data, ["mutation", "selection"]).estimates
    assert_allclose([found["mutation"].value, found["selection"].value], [0.03, 3], rtol=0.05)
    with pytest.raises(InputError, match="never crosses"):
        fit(start, data, ["crossover_rate"])


def test_a_fitness_table_is_recovered_up_to_its_scale():
    fitness = FITNESS[:16]
    data = logs(ga(fitness, ("proportional", 1), mutation=0.1), runs=40, generations=3, size=1000)
    result = fit(ga(np.ones(16), ("proportional", 1)), data, [*THREE, "fitness"])
    table = [result.estimates[f"fitness[0b{genotype:04b}]"] for genotype in range(16)]
    (reference,) = (genotype for genotype, found in enumerate(table) if found.low == found.high == 1)
    truth = fitness / fitness[reference]
    assert_allclose([found.value for found in table], truth, rtol=0.2)
    assert sum(map(covers, table, truth)) >= 14
    assert "power" in result.estimates["selection"].note and result.goodness().fits


def test_the_fitness_of_a_genotype_that_is_never_a_parent_is_not_determined():
    truth = ga([1, 2, 3, 4], ("proportional", 1))
    parents = np.array([[50, 30, 20, 0], [20, 50, 30, 0]])
    data = Transitions.from_counts(parents, np.round(1e6 * truth(parents)))
    found = list(fit(truth, data, ["fitness"]).estimates.values())
    assert [estimate.is_determined for estimate in found] == [True, True, True, False]
    assert found[2].value / found[0].value == pytest.approx(3, rel=1e-3)


@pytest.mark.parametrize("loss", ["kl", "squared"])
def test_the_crossover_rate_of_a_product_distribution_is_not_determined(loss):
    truth = ga(2.0 ** all_genomes(4).sum(axis=1), ("proportional", 1))
    parents = np.full((30, 16), 10)
    data = Transitions.from_counts(parents, np.random.default_rng(0).multinomial(160, truth(parents)))
    found = fit(truth, data, loss=loss).estimates
    assert np.isnan(found["crossover_rate"].value) and "independent" in found["crossover_rate"].note
    assert found["mutation"].is_determined


def test_nothing_else_is_determined_at_mutation_one_half():
    found = fit(ga(FITNESS), logs(ga(FITNESS, mutation=0.5)), THREE).estimates
    assert [found[name].is_determined for name in THREE] == [True, False, False]


@pytest.mark.parametrize(
    ("truth", "name", "reason"),
    [
        (ga(FITNESS), "fitness", "only the order"),
        (ga(np.ones(8)), "selection", ""),
        (ga(FITNESS, ("truncation", 0.001)), "selection", "only the best"),
        (ga(FITNESS, ("tournament", 1e6)), "selection", "only the best"),
        (ga([1, 2]), "crossover_rate", "too little"),
    ],
)
def test_other_parameters_that_the_data_cannot_show(truth, name, reason):
    found = fit(truth, logs(truth), [name]).estimates[name]
    assert not found.is_determined and found.note and reason in found.note


def test_an_impossible_child_is_named():
    model, data = ga([1, 2, 3, 4], mutation=0), Transitions.from_counts([[9, 0, 0, 0]], [[8, 1, 0, 0]])
    with pytest.raises(InputError, match="genotype 0b01 in transition 0 no probability"):
        fit(model, data, ["crossover_rate"])
    verdict = fit(model, data, ["crossover_rate"], "squared").goodness()
    assert not verdict.fits and "0b01" in verdict.cause


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.sampled_from(SELECTIONS),
    st.sets(st.sampled_from(["crossover_rate", "selection", "fitness"])),
    st.sampled_from(["kl", "squared"]),
)
def test_any_scrap_of_data_gives_an_interval_or_a_reason(seed, loci, chosen, free, loss):
    rng = np.random.default_rng(seed)
    shape = (2, rng.integers(1, 5))
    counts = rng.multinomial(rng.integers(1, 30), rng.dirichlet(np.full(2**loci, 0.3), shape))
    result = fit(ga(FITNESS[: 2**loci], chosen), Transitions.from_counts(*counts), {"mutation", *free}, loss)
    for found in result.estimates.values():
        assert covers(found, found.value) if found.is_determined else found.note
    assert 0 <= result.goodness().p_value <= 1


@pytest.mark.parametrize("crossover", ["one-point", "two-point", "uniform"])
def test_the_bootstraps_children_are_draws_from_the_map(crossover):
    model = ga(FITNESS[:16], crossover=crossover, bias=0.2 if crossover == "uniform" else 0.5)
    parents = np.zeros((2, 16))
    parents[0, [0, 15]], parents[1, [3, 4, 9]] = 1, 1
    sample = _TestedChildren(
        model, Transitions.from_counts(parents, parents * 3333), np.random.default_rng(0)
    )
    for simulate in (sample.independent_children, sample.sibling_children):
        counts = np.bincount(simulate(), minlength=32).reshape(2, 16)
        assert list(counts.sum(axis=1)) == [6666, 9999]
        for row, expected in zip(counts, model(parents), strict=True):
            assert_drawn_from(row, expected)


def test_the_right_model_is_seldom_rejected():
    truth = ga(FITNESS)
    p_values = [fit(truth, logs(truth, seed, runs=3)).goodness(seed).p_value for seed in range(40)]
    assert sum(p <= 0.01 for p in p_values) <= 1 and 0.35 < np.mean(p_values) < 0.75


@pytest.mark.parametrize(
    "truth", [ga(FITNESS, crossover="uniform"), ga(FITNESS[::-1]), ga(FITNESS, ("truncation", 0.5))]
)
def test_a_wrong_crossover_fitness_or_selection_is_rejected(truth):
    assert not fit(ga(FITNESS), logs(truth), THREE).goodness().fits


def test_huge_populations_are_tested_on_a_sample():
    truth = ga(FITNESS)
    verdict = goodness_of_fit(truth, logs(truth, runs=2, generations=2, size=10**9))
    assert verdict.fits and verdict.children == 100_000


@pytest.mark.parametrize("loss", ["kl", "squared"])
def test_deaps_settings_are_recovered(loss):
    pytest.importorskip("deap")
    data = deap_populations(FITNESS, seed=1, mutpb=1, indpb=0.03).transitions()
    result = fit(ga(FITNESS, mutation=0.1, crossover_rate=1), data, THREE, loss)
    assert all(map(covers, result.estimates.values(), (0.03, 0.6, 3)))
    assert_allclose([found.value for found in result.estimates.values()], (0.03, 0.6, 3), rtol=0.1)
    assert result.goodness().fits


def test_deap_mutating_a_fifth_of_the_children_is_a_misfit():
    pytest.importorskip("deap")
    data = deap_populations(FITNESS, seed=1, mutpb=0.2, indpb=0.05).transitions()
    verdict = fit(ga(FITNESS, ("tournament", 3)), data).goodness()
    assert not verdict.fits and "only some children" in verdict.cause
