class RandomSearch:
    def __init__(self, n, rng, density):
        self.n, self.rng, self.density = n, rng, density

    def ask(self):
        return self.rng.random((100, self.n)) < self.density

    def tell(self, genomes, fitness):
        pass
