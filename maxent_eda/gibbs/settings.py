"""The `gibbs` entry of a config. It needs no keys."""

from typing import ClassVar, Literal

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.engine.search import Search, Start
from maxent_eda.gibbs.limits import MAX_BATCH, MAX_HISTORY_LOCI, MAX_MODELLED_LOCI, MAX_SAMPLE
from maxent_eda.gibbs.parts import Part


class GibbsSettings(AlgorithmSettings):
    type: Literal["gibbs"] = "gibbs"
    without: Part | None = None  # the part to leave out, for an ablation

    revision: ClassVar[int] = 4
    is_binary: ClassVar[bool] = False
    runs_python: ClassVar[bool] = True
    libraries: ClassVar[tuple[str, ...]] = ("numpy", "scipy")

    def start(self, start: Start) -> Search:
        from maxent_eda.gibbs.search import Gibbs  # It loads SciPy, which takes a while.

        (trial,) = start.trials
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        return Gibbs(start.space, start.evaluations, rng, self.without, start.allowed)

    def trial_bytes(self, space: Space) -> int:
        """Return about the most memory that one trial takes: its regression, its history and a batch."""
        strings = space.count(MAX_SAMPLE) or MAX_SAMPLE
        model = 24 * strings**2 if space.n <= MAX_MODELLED_LOCI else 0
        return model + MAX_HISTORY_LOCI + 4 * MAX_BATCH * space.n
