from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from maxent_eda.core.errors import InputError
from maxent_eda.dynamics import GenotypeMap, operators
from tests.dynamics.support import distributions, ga, map_of_case, selection, slow_crossover
from tests.support import all_genomes, vectors

CROSSOVERS = ("one-point", "two-point", "uniform")


@pytest.mark.parametrize("name", ["vose_map", "vose_two_point"])
def test_the_ga_matches_exact_rationals(name):
    reference = vectors(name)
    for case in reference["cases"]:
        given = reference["inputs"][case["input"]]
        model, x = map_of_case(case, given["fitness"]), np.array([given["counts"]]) / sum(given["counts"])
        assert_allclose(model.select(x)[0], case["selected"], rtol=1e-12, atol=0)
        unmutated = map_of_case(case | {"mutation_rate": 0}, given["fitness"])
        assert_allclose(unmutated(given["counts"]), case["crossed"], rtol=1e-12, atol=0)
        assert_allclose(model(given["counts"]), case["G"], rtol=1e-12, atol=0)


def test_the_eda_matches_exact_rationals():
    reference = vectors("eda_map")
    counts, fitness = reference["input"]["counts"], reference["input"]["fitness"]
    for case in reference["cases"]:
        unmutated = map_of_case(case | {"mutation_rate": 0}, fitness)
        assert_allclose(unmutated(counts), case["projected"], rtol=1e-12, atol=0)
        assert_allclose(map_of_case(case, fitness)(counts), case["G"], rtol=1e-12, atol=0)


@given(st.integers(2, 5), st.sampled_from(CROSSOVERS), st.floats(0, 1), st.integers(0, 999))
def test_crossover_equals_the_sum_over_parents_and_masks(loci, crossover, bias, seed):
    rows = np.random.default_rng(seed).dirichlet(np.full(2**loci, 0.2), 3)
    slow = [slow_crossover(row, crossover, bias) for row in rows]
    assert_allclose(operators.crossed(rows, crossover, bias), slow, rtol=1e-11, atol=1e-290)


def test_uniform_crossover_of_many_rows_equals_that_of_each():
    rows = np.random.default_rng(0).dirichlet(np.ones(64), 300)
    assert_allclose(operators.crossed(rows, "uniform", 0.3)[-1], slow_crossover(rows[-1], "uniform", 0.3))


@given(st.integers(1, 9), st.floats(0, 1))
def test_mutation_equals_its_full_matrix(loci, rate):
    rows, genomes = np.random.default_rng(loci).dirichlet(np.ones(2**loci), 2), all_genomes(loci)
    flips = genomes @ (1 - genomes).T + (1 - genomes) @ genomes.T
    assert_allclose(operators.mutated(rows, rate), rows @ (rate**flips * (1 - rate) ** (loci - flips)))


@given(distributions(4), st.lists(st.integers(0, 2), min_size=4, max_size=4), st.integers(1, 4))
def test_a_tournament_equals_the_sum_over_entrants(x, fitness, size):
    wins = np.zeros(4)
    for entrants in product(range(4), repeat=size):
        best = [k for k in entrants if fitness[k] == max(fitness[k] for k in entrants)]
        np.add.at(wins, best, x[list(entrants)].prod() / len(best))
    assert_allclose(ga(fitness, ("tournament", size)).select(x[None])[0], wins)


def test_a_rare_best_genotype_keeps_its_relative_accuracy():
    model = ga([0, 1], ("tournament", 3), mutation=0)
    assert model([1, 1e-30])[1] == pytest.approx(3e-30, rel=1e-12, abs=0)


def test_truncation_admits_nobody_through_rounding():
    counts = [93, 1, 1, 1, 1, 1, 1, 1]
    assert ga(range(8), ("truncation", 0.07), mutation=0, crossover_rate=0)(counts)[0] == 0


def test_only_exactly_equal_fitness_ties():
    assert list(ga([0.3, 0.1 + 0.2], ("truncation", 0.5), mutation=0)([1, 1])) == [0, 1]
    assert list(ga([0.3, 0.3], ("truncation", 0.5), mutation=0)([1, 1])) == [0.5, 0.5]


@pytest.mark.parametrize("crossover", CROSSOVERS)
def test_a_long_path_starts_uniform_and_stays_a_distribution(crossover):
    path = np.array(list(ga(np.random.default_rng(0).random(32), crossover=crossover).path(200)))
    assert path.shape == (200, 32) and (path[0] == 1 / 32).all() and path.min() > 0
    assert_allclose(path.sum(axis=1), 1, rtol=1e-13)


@pytest.mark.parametrize(
    ("settings", "fitness", "cause"),
    [
        ({"type": "ga", "survival": "plus"}, np.ones(4), "independent"),
        ({"type": "maxent", "unique": True}, np.ones(4), "independent"),
        ({"type": "ga", "mutation": 0, "restart": True}, np.ones(4), "restart"),
        ({"type": "maxent", "cliques": "learned"}, np.ones(4), "no map"),
        ({"type": "maxent", "cliques": "problem"}, np.ones(4), "blocks"),
        ({"type": "hill-climber"}, np.ones(4), "none for hill-climber"),
        ({"type": "ga", "crossover": "uniform"}, np.ones(2**17), "limited to 16"),
        ({"type": "ga"}, np.ones(6), "not 6"),
        ({"type": "ga"}, [0, np.nan], "a number for each"),
    ],
)
def test_what_has_no_map_is_refused(settings, fitness, cause):
    with pytest.raises(InputError, match=cause):
        GenotypeMap.of(settings, fitness)


@pytest.mark.parametrize(("fitness", "counts"), [([-1, 1], [1, 1]), ([0, 1], [5, 0])])
def test_proportional_selection_refuses_negative_or_all_zero_fitness(fitness, counts):
    with pytest.raises(InputError, match="proportional selection needs"):
        GenotypeMap.of({"type": "ga", "selection": selection("proportional", 1)}, fitness)(counts)


@pytest.mark.parametrize("population", [[1, 2, 3], [0, 0], [-1, 2], [np.nan, 1]])
def test_what_is_no_population_is_refused(population):
    with pytest.raises(InputError, match="a population"):
        ga([0, 1])(population)
