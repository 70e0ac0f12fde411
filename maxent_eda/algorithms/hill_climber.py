"""This hill climber keeps the first improvement that it finds, and restarts at each local optimum.

It follows Goldman and Punch, Parameter-less Population Pyramid.
"""

from typing import ClassVar, Literal, NamedTuple

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Words
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.engine.candidate import Candidate
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.local_search import Climb, climb_from_random


class HillClimberSettings(AlgorithmSettings):
    type: Literal["hill-climber"] = "hill-climber"

    is_binary: ClassVar[bool] = False

    def start(self, start: Start) -> Search:
        return HillClimber(start)

    def trial_bytes(self, space: Space) -> int:
        return 17 * space.n + 8 * space.neighbours


class Restarts(NamedTuple):
    stream: Words
    climb: Climb


@kernel
def _climb_again_and_again(state: Restarts, candidate: Candidate) -> None:
    while climb_from_random(state.climb, candidate, state.stream):
        pass


class HillClimber(SequentialSearch):
    step = _climb_again_and_again

    def new_state(self, stream: Words) -> Restarts:
        return Restarts(stream, Climb.new(self.space))
