"""This is the univariate marginal distribution algorithm.

It follows Mühlenbein and Paaß, From Recombination of Genes to the Estimation of Distributions I.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal

from maxent_eda.algorithms.base import ConvergingSettings, Population, PopulationSearch
from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Mistake
from maxent_eda.engine.search import Search, Start
from maxent_eda.models.frequencies import Frequencies, Margin, margin_at, margin_mistakes
from maxent_eda.operators.selection import Selection, Truncation, selection_mistakes
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.problems.base import Problem


class UnivariateSettings(ConvergingSettings):
    population: Population = 200
    selection: Selection = Truncation(keep=0.1)
    margin: Margin = "1/n"

    is_binary: ClassVar[bool] = False

    @property
    def batch_size(self) -> int:
        return self.population

    def trial_bytes(self, space: Space) -> int:
        tables = 3072 * space.words if space.is_binary and not space.ones else 48 * int(space.sizes.sum())
        return 8 * self.population * (4 * space.words + 12) + tables

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        yield from margin_mistakes(self.margin, problem.lengths)
        yield from selection_mistakes(self.selection, problem.minimize)
        try:
            Frequencies(problem.space(), margin=0.0, rate=1.0)
        except InputError as error:
            yield "type", str(error)


class UMDASettings(UnivariateSettings):
    type: Literal["umda"] = "umda"

    def start(self, start: Start) -> Search:
        return Univariate(self, start, rate=1.0)


class Univariate(PopulationSearch):
    """Each generation moves the frequencies toward the selected strings' by the share `rate`."""

    def __init__(self, settings: UnivariateSettings, start: Start, rate: float) -> None:
        super().__init__(start)
        self.settings = settings
        self.has_learned = False
        margin = margin_at(settings.margin, start.n)
        self.model = Frequencies(start.space, margin, rate)
        self.may_converge = margin == 0

    def ask(self) -> Words:
        if not self.has_learned:
            return random_genomes(self.first_streams, self.space, self.settings.population)
        return self.model.sample(self.streams, self.settings.population)

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.model.fit(self.settings.selection.select(genomes, fitness))
        self.has_learned = True
        if self.settings.restart and self.may_converge:
            self.model.reset(self.model.are_fixed())

    def has_converged(self) -> Array | None:
        return self.model.are_fixed() if self.may_converge else None
