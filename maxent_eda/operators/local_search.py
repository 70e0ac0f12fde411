"""First-improvement hill climbing, for use inside a step."""

from typing import NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.streams import shuffle
from maxent_eda.engine.candidate import Candidate, evaluate, fitness, flip, randomise

_TURN, _UNTRIED, _FLIPPED = range(3)  # the entries of `progress`
_NONE = -1


class Climb(NamedTuple):
    order: Ints  # in which the loci are tried, round and round
    progress: Ints  # the place in `order`; how many flips may still help; the locus that is being tried
    height: Floats  # one value: the fitness without that flip

    @classmethod
    def new(cls, n: int) -> Self:
        return cls(np.arange(n), np.zeros(3, np.int64), np.zeros(1))


@subroutine
def climb_from_random(climb: Climb, candidate: Candidate, stream: Words) -> bool:
    """True when the candidate is a local optimum, worth `climb.height[0]`. The next call starts anew.

    False when the step must return. The next call then goes on.
    """
    n, height = len(climb.order), climb.height[0]
    turn, untried, flipped = climb.progress[_TURN], climb.progress[_UNTRIED], climb.progress[_FLIPPED]
    if untried == 0:
        untried, flipped = n, _NONE
        shuffle(climb.order, n, stream)
        randomise(candidate, stream)
    while untried and evaluate(candidate):
        if flipped == _NONE:
            height = fitness(candidate)
        elif fitness(candidate) > height:
            height, untried = fitness(candidate), n - 1  # Undoing this flip is known not to help.
        else:
            flip(candidate, flipped)
            untried -= 1
        if untried:
            turn = turn + 1 if turn + 1 < n else 0
            flipped = climb.order[u64(turn)]
            flip(candidate, flipped)
    climb.progress[_TURN], climb.progress[_UNTRIED], climb.progress[_FLIPPED] = turn, untried, flipped
    climb.height[0] = height
    return bool(untried == 0)
