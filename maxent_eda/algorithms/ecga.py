"""The extended compact GA follows Harik, Linkage Learning via Probabilistic Modeling in the ECGA."""

from typing import ClassVar, Literal

import numpy as np

from maxent_eda.algorithms.model_building import ModelBuilding, ModelBuildingSettings, Run
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search, Start
from maxent_eda.models.groups import GroupProduct
from maxent_eda.operators.selection import Tournament


class ECGASettings(ModelBuildingSettings):
    type: Literal["ecga"] = "ecga"

    revision: ClassVar[int] = 2

    def start(self, start: Start) -> Search:
        return ECGA(self, start)

    def trial_bytes(self, space: Space) -> int:
        return 8 * space.n * space.n + self.batch_size * (5 * space.n + 150)


class ECGA(ModelBuilding):
    tournament = Tournament(size=16)
    new_model = GroupProduct

    def replace(self, run: Run, children: Words, fitness: Floats) -> None:
        """Replace all members, or only the oldest if an `Optimizer` is told too few children."""
        staying = max(0, run.size - len(fitness))
        run.genomes = np.hstack([children, run.genomes[:, :staying]])
        run.fitness = np.append(fitness, run.fitness[:staying])
