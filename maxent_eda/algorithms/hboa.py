"""This is the hierarchical Bayesian optimization algorithm.

It follows Pelikan and Goldberg, Escaping Hierarchical Traps with Competent Genetic Algorithms.
"""

from typing import ClassVar, Literal

from maxent_eda.algorithms.model_building import ModelBuilding, ModelBuildingSettings, Run
from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search, Start
from maxent_eda.models.decision_trees import DecisionTrees
from maxent_eda.operators.niching import replace_nearest
from maxent_eda.operators.selection import Tournament


class HBOASettings(ModelBuildingSettings):
    type: Literal["hboa"] = "hboa"

    revision: ClassVar[int] = 2

    def start(self, start: Start) -> Search:
        return HBOA(self, start)

    def trial_bytes(self, space: Space) -> int:
        return 2 * space.n * space.n + self.batch_size * (48 * space.words + 300)


class HBOA(ModelBuilding):
    tournament = Tournament(size=2)
    new_model = DecisionTrees

    def replace(self, run: Run, children: Words, fitness: Floats) -> None:
        window = max(1, min(self.space.n, len(run.fitness) // 20))
        replace_nearest(
            run.genomes, run.fitness, children, fitness, window=window, stream=self.streams, poll=self.poll
        )
