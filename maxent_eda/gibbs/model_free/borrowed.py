"""The package's own algorithms, as strategies."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.ga import GASettings
from maxent_eda.algorithms.hill_climber import HillClimberSettings
from maxent_eda.algorithms.p3 import P3Settings
from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.space import Space
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.search import Start
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import MAX_MIXED_CHANGES
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.strategy import Evaluated, Strategy
from maxent_eda.operators.selection import Tournament


class Borrowed(Strategy):
    settings: ClassVar[AlgorithmSettings]
    follows_the_best: ClassVar[bool] = True  # It is told each new best string that another strategy finds.

    def __init__(self, archive: Archive, without: Part | None) -> None:
        super().__init__(archive, without)
        self.space = archive.moves.space
        self.seed = int(archive.moves.rng.integers(2**63))
        self.others_best: tuple[Array, Floats] | None = None  # to be told at its next turn

    @property
    def batch(self) -> int:
        return self.settings.batch_size

    @cached_property
    def portions(self) -> Portions:
        """The algorithm itself. It starts at first use, so a run that never needs it compiles nothing."""
        search = self.settings.start(Start(self.space, self.seed, np.zeros(1, np.int64), never_ends=True))
        return Portions(search, self.settings.batch_size, None)  # They repair their own strings.

    def propose(self, count: int, diagnosis: Diagnosis) -> Array:
        """Return `count` strings of the algorithm as rows, or one if it needs each value before the next."""
        if self.others_best:
            self._tell(*self.others_best)
            self.others_best = None
        return self.space.unpack(self.portions.ask(count))

    def observe(self, evaluated: Evaluated) -> None:
        if evaluated.proposer is self:
            self._tell(evaluated.genomes, evaluated.fitness)
        elif evaluated.is_best and self.follows_the_best:
            self.others_best = self.archive.best[None], np.array([self.archive.best_fitness])

    def _tell(self, genomes: Array, fitness: Floats) -> None:
        self.portions.tell(self.space.pack(genomes), fitness)


class GA(Borrowed):
    """It is fed the best strings of all strategies, so its part is to try what lies several changes away."""

    name = "ga"
    settings = GASettings(
        population=8,
        crossover="uniform",
        selection=Tournament(),
        survival="plus",
        unique=True,
        mutation="2/n",
    )


class P3(Borrowed):
    name = "p3"
    settings = P3Settings()
    follows_the_best = False  # Its strength is its own variety.

    @classmethod
    def suits(cls, space: Space) -> bool:
        return space.neighbours <= MAX_MIXED_CHANGES


class HillClimber(Borrowed):
    """It is used only by the ablation, in place of the tabu search."""

    name = "hill-climber"
    settings = HillClimberSettings()
