"""Figure 1's GA with DEAP's operators, cheap copies, and fitness computed a population at a time."""

import random

import numpy as np
from deap import base, tools

from experiments.bench.numpy_ga import evaluator


class Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list):
    fitness: Fitness


def run(tables, seed):
    random.seed(seed)
    return np.array([_trial(evaluator(landscape.ravel())) for landscape in tables])


def _trial(evaluate):
    population = [Individual(random.choices((0, 1), k=64)) for _ in range(100)]
    best = 0.0
    for _ in range(50):
        values = evaluate(np.frombuffer(b"".join(map(bytes, population)), np.uint8).reshape(100, 64))
        for individual, value in zip(population, values.tolist(), strict=True):
            individual.fitness = Fitness((value,))
        best = max(best, values.max())
        population = [Individual(parent) for parent in tools.selRandom(tools.selBest(population, 20), 100)]
        for first, second in zip(population[::2], population[1::2], strict=True):
            tools.cxOnePoint(first, second)
        for child in population:
            tools.mutFlipBit(child, 0.01)
    return best
