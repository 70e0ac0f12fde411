"""Simulated annealing follows Kirkpatrick, Gelatt and Vecchi, Optimization by Simulated Annealing.

Temperatures and differences of fitness are halved throughout, since a whole difference could overflow.
"""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import exponential, next_bits
from maxent_eda.engine.candidate import Candidate, assign, evaluate, fitness, keep, randomise
from maxent_eda.engine.rules import is_limited
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.moves import list_neighbours, make_move

# Default temperatures come from the first differences that are finite and not 0. The constants were chosen
# on NK, Ising, MAX-SAT, QUBO, independent sets, traps and linear functions, at 4 to 600 flips per locus.
_SAMPLE = 128
_START_SHARE = 0.8  # of their median
_HOT_SWEEPS = 16  # A shorter run starts cooler in proportion, as it has no time to settle.
_END_SHARE = 0.15  # of their lowest octile, which penalties leave alone where they would raise the median

_STEPS, _TURN, _SAMPLED = range(3)  # the entries of `progress`
_FITNESS, _TEMPERATURE, _COOLING, _END = range(4)  # the entries of `levels`


class AnnealingSettings(AlgorithmSettings):
    type: Literal["annealing"] = "annealing"
    first_temperature: float | None = Field(None, gt=0, alias="start")
    last_temperature: float | None = Field(None, gt=0, alias="end")

    is_binary: ClassVar[bool] = False

    @field_validator("last_temperature")
    @classmethod
    def _cools(cls, end: float | None, info: ValidationInfo) -> float | None:
        start = info.data.get("first_temperature")
        if start and end and end > start:
            raise ValueError(f"must be at most `start`, which is {start:g}")
        return end

    def start(self, start: Start) -> Search:
        return Annealing(self, start)

    def trial_bytes(self, space: Space) -> int:
        return 17 * space.n + 8 * space.neighbours


class Schedule(NamedTuple):
    start: float  # half of the given temperature, or 0 if it is to be estimated
    end: float
    start_share: float  # the estimate of `start`, as a share of the median difference
    steps: int  # from the first move to the last


class Walk(NamedTuple):
    stream: Words
    schedule: Schedule
    moves: Ints  # all moves, in the order in which this sweep tries them
    progress: Ints  # moves so far, or -1; the place in `moves`; how much of `sample` is filled
    levels: Floats  # the fitness without that move; the temperature; its factor per step; its floor
    sample: Floats  # differences of fitness, ascending


@kernel
def _anneal(walk: Walk, candidate: Candidate) -> None:
    """Try one move after another on the candidate, keep each by the Metropolis rule, and cool after each.

    It begins at a random string, and returns when `evaluate` refuses, because the trial must pause or wait
    for a value. `walk` changes in place, and lets the next call go on.
    """
    progress = walk.progress
    levels = walk.levels
    if progress[_STEPS] < 0:
        randomise(candidate, walk.stream)
        progress[_STEPS] = 0
    while evaluate(candidate):
        value = fitness(candidate)
        before = levels[_FITNESS]
        half_loss = before / 2 - value / 2
        if progress[_SAMPLED] < _SAMPLE and 0 < abs(half_loss) < np.inf:
            _calibrate(walk, abs(half_loss))
        if value >= before or half_loss / levels[_TEMPERATURE] < exponential(next_bits(walk.stream)):
            levels[_FITNESS] = value
        elif is_limited(candidate.rules):  # The repair may have made the flip a swap.
            assign(candidate, candidate.kept)
        else:
            make_move(candidate, walk.moves, progress[_TURN])
        levels[_TEMPERATURE] = max(levels[_TEMPERATURE] * levels[_COOLING], levels[_END])
        progress[_STEPS] += 1
        progress[_TURN] += 1
        if progress[_TURN] == len(walk.moves):
            progress[_TURN] = 0
            # In one fixed order, a walk on a plateau would cycle.
            list_neighbours(walk.moves, candidate, walk.stream)
        if is_limited(candidate.rules):
            keep(candidate, candidate.genome)
        make_move(candidate, walk.moves, progress[_TURN])


@subroutine
def _calibrate(walk: Walk, half_difference: Any) -> None:
    """Insert half a difference of fitness into the sorted `walk.sample`, and estimate the schedule again.

    `half_difference` is half the absolute change of fitness in a move, and is positive and finite.
    `walk.sample` must have room for it. The first temperature is a share of the sample's median, and the last
    a share of its lowest octile, unless the user gave them. From these it sets the present temperature, the
    cooling factor per step and the last temperature in `walk.levels`.
    """
    place = last = walk.progress[_SAMPLED]
    walk.progress[_SAMPLED] += 1
    while place and walk.sample[place - 1] > half_difference:
        walk.sample[place] = walk.sample[place - 1]
        place -= 1
    walk.sample[place] = half_difference

    given = walk.schedule
    start = given.start if given.start > 0 else max(given.start_share * walk.sample[last // 2], given.end)
    end = given.end if given.end > 0 else min(_END_SHARE * walk.sample[last // 8], start)
    # Their ratio could underflow, and a difference of logarithms would round differently at each scale.
    high, high_power = math.frexp(start)
    low, low_power = math.frexp(end)
    fall = (math.log(low / high) + (low_power - high_power) * math.log(2)) / given.steps
    walk.levels[_TEMPERATURE] = max(start * math.exp(fall * (walk.progress[_STEPS] - 1)), end)
    walk.levels[_COOLING] = math.exp(fall)
    walk.levels[_END] = end


class Annealing(SequentialSearch):
    step = _anneal

    def __init__(self, settings: AnnealingSettings, start: Start) -> None:
        super().__init__(start)
        first, last = (
            max(given / 2, math.ulp(0)) if given else 0.0
            for given in (settings.first_temperature, settings.last_temperature)
        )
        share = _START_SHARE * min(1, start.evaluations / (_HOT_SWEEPS * start.space.neighbours))
        self.schedule = Schedule(first, last, share, max(1, start.evaluations - 2))

    def new_state(self, stream: Words) -> Walk:
        moves = np.arange(self.space.neighbours)
        progress = np.array([-1, len(moves) - 1, 0])
        return Walk(stream, self.schedule, moves, progress, np.array([-np.inf, 0, 0, 0]), np.zeros(_SAMPLE))
