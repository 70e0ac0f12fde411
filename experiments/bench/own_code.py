"""This stands for what users bring. Each piece is cheap, so that our share of the cost shows."""

import numpy as np

WEIGHTS = np.random.default_rng(1).integers(-1000, 1000, 64)
LIMIT = int(WEIGHTS.sum()) // 2 - 1500
SPACE = {f"level {number}": list(range(3 + number)) for number in range(11)} | {"solvent": ["DMF", "THF"]}


def linear(x):
    """Take one string, or rows of them."""
    return x.dot(WEIGHTS)


def of_parameters(x):
    return x["level 3"] * x["level 9"] - x["level 10"] + len(x["solvent"])


def is_light(x):
    """This holds for about one random string in four, and not for the optimum of `linear`."""
    return x.dot(WEIGHTS) < LIMIT


def uniform_crossover(first, second, rng):
    return np.where(rng.random(first.shape) < 0.5, first, second)


class Walk:
    """This local search asks for one string at a time."""

    def __init__(self, n, rng, evaluations):
        self.parent = rng.integers(0, 2, (1, n))
        self.fitness = -np.inf
        self.loci = iter(rng.integers(0, n, evaluations).tolist())

    def ask(self):
        self.child = self.parent.copy()
        self.child[0, next(self.loci)] ^= 1
        return self.child

    def tell(self, genomes, fitness):
        if fitness[0] >= self.fitness:
            self.parent = self.child
            self.fitness = fitness[0]
