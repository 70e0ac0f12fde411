"""A user's algorithm, for the tests."""


class OnePlusOne:
    def __init__(self, n, rng, flips=1):
        self.rng, self.rate = rng, flips / n
        self.x, self.fitness = rng.integers(0, 2, n), -float("inf")

    def ask(self):
        return self.x ^ (self.rng.random(len(self.x)) < self.rate)

    def tell(self, genomes, fitness):
        if fitness[0] >= self.fitness:
            self.x, self.fitness = genomes[0], fitness[0]
