"""Figure 1's GA in pymoo, with vectorised fitness and no search for duplicates."""

import numpy as np
from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.core.problem import Problem
from pymoo.core.selection import Selection
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

from experiments.bench.numpy_ga import evaluator


class Landscape(Problem):
    def __init__(self, tables):
        super().__init__(n_var=64, n_obj=1, xl=0, xu=1, vtype=bool)
        self.fitness = evaluator(tables.ravel())
        self.best = 0.0

    def _evaluate(self, genomes, out, *args, **kwargs):
        values = self.fitness(genomes)
        self.best = max(self.best, values.max())
        out["F"] = -values


class Truncation(Selection):
    def _do(self, problem, population, matings, parents, random_state=None, **kwargs):
        return random_state.choice(np.argsort(population.get("F")[:, 0])[:20], (matings, parents))


class Generational(GeneticAlgorithm):
    def _advance(self, infills=None, **kwargs):
        self.pop = infills


def run(tables, seed):
    best = []
    for trial, landscape in enumerate(map(Landscape, tables)):
        algorithm = Generational(
            pop_size=100,
            sampling=BinaryRandomSampling(),
            selection=Truncation(),
            crossover=SinglePointCrossover(prob=1.0),
            mutation=BitflipMutation(prob=1.0, prob_var=0.01),
            eliminate_duplicates=False,
        )
        minimize(landscape, algorithm, ("n_eval", 5000), seed=1000 * seed + trial, copy_algorithm=False)
        best.append(landscape.best)
    return np.array(best)
