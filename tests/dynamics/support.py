"""Slow definitions, and sources of populations."""

import random
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from maxent_eda.dynamics import GenotypeMap, Populations, Transitions
from tests.support import table_index

STRENGTH_KEYS = {"truncation": "keep", "tournament": "size", "proportional": "power"}


def selection(kind, strength):
    return {"type": kind, STRENGTH_KEYS[kind]: strength}


def ga(fitness, chosen=("tournament", 2), **settings):
    defaults = {"type": "ga", "selection": selection(*chosen), "mutation": 0.02, "crossover_rate": 0.7}
    return GenotypeMap.of(defaults | settings, fitness)


def map_of_case(case, fitness):
    """The map that a case of the reference vectors describes."""
    chosen = ("truncation", 1) if case["selection"] == "none" else (case["selection"], case["parameter"])
    settings = {"selection": selection(*chosen), "mutation": case["mutation_rate"]}
    if "order" in case:
        return GenotypeMap.of(settings | {"type": "maxent", "order": case["order"]}, fitness)
    if case["crossover"] == "none":
        return ga(fitness, crossover_rate=0, **settings)
    settings |= {"crossover": case["crossover"].replace("_", "-"), "crossover_rate": case["crossover_rate"]}
    return ga(fitness, bias=case["bias"] or 0.5, **settings)


def masks(loci, crossover, bias):
    """Each set of loci that the first parent may give, with its probability."""
    if crossover == "uniform":
        return [(bits, np.prod(np.where(bits, bias, 1 - bias))) for bits in product((0, 1), repeat=loci)]
    if crossover == "one-point":
        ranges = [(0, cut) for cut in range(1, loci)]
    else:
        ranges = list(combinations(range(loci), 2))
    return [([start <= locus < stop for locus in range(loci)], 1 / len(ranges)) for start, stop in ranges]


def slow_crossover(selected, crossover, bias):
    size = len(selected)
    first, second = np.meshgrid(np.arange(size), np.arange(size))
    children = np.zeros(size)
    for bits, chance in masks(size.bit_length() - 1, crossover, bias):
        mask = table_index(bits)
        np.add.at(children, first & mask | second & ~mask, chance * selected[first] * selected[second])
    return children


def populations_of(size, genotypes):
    """Every way to share `size` individuals among the genotypes."""
    return np.array([counts for counts in product(range(size + 1), repeat=genotypes) if sum(counts) == size])


def distributions(size, least=0.01):
    return st.lists(st.floats(least, 1), min_size=size, max_size=size).map(lambda x: np.array(x) / sum(x))


def drawn_transitions(model, genotypes, rng, runs=10, generations=10, size=100):
    """Runs of the multinomial chain of any map, from random populations."""
    history = [rng.multinomial(size, np.full(genotypes, 1 / genotypes), runs)]
    for _ in range(generations):
        expected = model(history[-1] / size)
        history.append(rng.multinomial(size, expected / expected.sum(axis=1, keepdims=True)))
    return Transitions.from_counts(np.concatenate(history[:-1]), np.concatenate(history[1:]))


def deap_populations(fitness, seed, mutpb, indpb, runs=10, generations=15, size=100):
    """DEAP's own operators: tournaments of 3, and one-point crossover of 60% of the pairs."""
    from deap import algorithms, base, tools

    class Fitness(base.Fitness):
        weights = (1.0,)

    class Individual(list):
        def __init__(self, bits):
            super().__init__(bits)
            self.fitness = Fitness()

    toolbox = base.Toolbox()
    toolbox.register("clone", Individual)
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=indpb)
    random.seed(seed)
    loci = len(fitness).bit_length() - 1
    log = np.empty((runs, generations, size), int)
    for run in log:
        population = [Individual(random.choices((0, 1), k=loci)) for _ in range(size)]
        for generation in run:
            generation[:] = table_index(population)
            for individual, genotype in zip(population, generation, strict=True):
                individual.fitness.values = (float(fitness[genotype]),)
            population = algorithms.varAnd(tools.selTournament(population, size, 3), toolbox, 0.6, mutpb)
    return Populations.from_runs(log, loci)
