"""The package's own algorithms, as strategies."""

from functools import cached_property

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.ga import GASettings
from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.engine.rounds import Portions
from maxent_eda.engine.search import Start
from maxent_eda.gibbs.moves import Moves
from maxent_eda.operators.selection import Tournament

# It is fed the best strings of all strategies, so its part is to try what lies several changes from those.
STRONG_GA = GASettings(
    population=8, crossover="uniform", selection=Tournament(), survival="plus", unique=True, mutation="2/n"
)


class Borrowed:
    def __init__(self, settings: AlgorithmSettings, moves: Moves) -> None:
        self.settings = settings
        self.space = moves.space
        self.seed = int(moves.rng.integers(2**63))
        self.batch = settings.batch_size
        self.offered: tuple[Array, Floats] | None = None

    @cached_property
    def portions(self) -> Portions:
        """The algorithm itself. It starts at first use, so a run that never needs it compiles nothing."""
        search = self.settings.start(Start(self.space, self.seed, np.zeros(1, np.int64), never_ends=True))
        return Portions(search, self.settings.batch_size, np.asarray)  # They repair their own strings.

    def ask(self, count: int) -> Array:
        """Return `count` strings of the algorithm as rows, or one if it needs each value before the next."""
        if self.offered:
            self.tell(*self.offered)
            self.offered = None
        return self.space.unpack(self.portions.ask(count))

    def tell(self, genomes: Array, fitness: Floats) -> None:
        self.portions.tell(self.space.pack(genomes), fitness)

    def offer(self, genome: Array, fitness: float) -> None:
        """Keep another strategy's string. The algorithm is told the latest one when it is next asked."""
        self.offered = genome[None], np.array([fitness])
