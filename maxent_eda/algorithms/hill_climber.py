"""First-improvement hill climbing with restarts."""

from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.streams import below, next_bits
from maxent_eda.engine.candidate import Candidate, evaluate, fitness, flip, randomise
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch

_TURN, _UNTRIED, _FLIPPED = range(3)  # the entries of `progress`
_NONE = -1


class HillClimberSettings(AlgorithmSettings):
    type: Literal["hill-climber"] = "hill-climber"

    def start(self, start: Start) -> Search:
        return HillClimber(start)

    def trial_bytes(self, n: int) -> int:
        return 25 * n


class Climb(NamedTuple):
    stream: Words
    order: Ints  # in which the loci are tried, round and round
    progress: Ints  # the place in `order`; how many flips may still help; the locus that is being tried
    height: Floats  # one value: the fitness without that flip


@kernel
def _climb(climb: Climb, candidate: Candidate) -> None:
    n, order, height = len(climb.order), climb.order, climb.height[0]
    turn, untried, flipped = climb.progress[_TURN], climb.progress[_UNTRIED], climb.progress[_FLIPPED]
    while True:
        if untried == 0:
            untried, flipped = n, _NONE
            for i in range(n):
                other = below(next_bits(climb.stream), i + 1)
                order[i], order[other] = order[other], order[i]
            randomise(candidate, climb.stream)
        if not evaluate(candidate):
            break
        if flipped == _NONE:
            height = fitness(candidate)
        elif fitness(candidate) > height:
            height, untried = fitness(candidate), n - 1  # Undoing this flip is known not to help.
        else:
            flip(candidate, flipped)
            untried -= 1
        if untried:
            turn = turn + 1 if turn + 1 < n else 0
            flipped = order[u64(turn)]
            flip(candidate, flipped)
    climb.progress[_TURN], climb.progress[_UNTRIED], climb.progress[_FLIPPED] = turn, untried, flipped
    climb.height[0] = height


class HillClimber(SequentialSearch):
    step = _climb

    def new_state(self, stream: Words) -> Climb:
        return Climb(stream, np.arange(self.n), np.zeros(3, np.int64), np.zeros(1))
