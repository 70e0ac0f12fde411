"""Simulated annealing: Kirkpatrick, Gelatt and Vecchi, Optimization by Simulated Annealing."""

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
_HEIGHT, _TEMPERATURE, _COOLING, _END = range(4)  # the entries of `levels`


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
    """Temperatures and differences are halved throughout, since a whole difference could overflow."""

    start: float  # as given, or 0
    end: float
    start_share: float
    steps: int  # from the first move to the last


class Walk(NamedTuple):
    stream: Words
    schedule: Schedule
    moves: Ints  # in the order in which this sweep tries them
    progress: Ints  # moves so far, or -1; the place in `moves`; how much of `sample` is filled
    levels: Floats  # the fitness without that move; the temperature; its factor per step; its floor
    sample: Floats  # differences, ascending


@kernel
def _anneal(walk: Walk, candidate: Candidate) -> None:
    moves, progress, levels = walk.moves, walk.progress, walk.levels
    if progress[_STEPS] < 0:
        randomise(candidate, walk.stream)
        progress[_STEPS] = 0
    while evaluate(candidate):
        value, height = fitness(candidate), levels[_HEIGHT]
        half_loss = height / 2 - value / 2
        if progress[_SAMPLED] < _SAMPLE and 0 < abs(half_loss) < np.inf:
            _calibrate(walk, abs(half_loss))
        if value >= height or half_loss / levels[_TEMPERATURE] < exponential(next_bits(walk.stream)):
            levels[_HEIGHT] = value
        elif is_limited(candidate.rules):  # The repair may have made the flip a swap.
            assign(candidate, candidate.kept)
        else:
            make_move(candidate, moves, progress[_TURN])
        levels[_TEMPERATURE] = max(levels[_TEMPERATURE] * levels[_COOLING], levels[_END])
        progress[_STEPS] += 1
        progress[_TURN] += 1
        if progress[_TURN] == len(moves):
            progress[_TURN] = 0
            # In one fixed order, a walk on a plateau would cycle.
            list_neighbours(moves, candidate, walk.stream)
        if is_limited(candidate.rules):
            keep(candidate, candidate.genome)
        make_move(candidate, moves, progress[_TURN])


@subroutine
def _calibrate(walk: Walk, half_difference: Any) -> None:
    """Add to the sample, and move to this step's place on the schedule that it now gives."""
    sample, schedule, place = walk.sample, walk.schedule, walk.progress[_SAMPLED]
    median, octile, walk.progress[_SAMPLED] = place // 2, place // 8, place + 1
    while place and sample[place - 1] > half_difference:
        sample[place], place = sample[place - 1], place - 1
    sample[place] = half_difference

    start = schedule.start or max(schedule.start_share * sample[median], schedule.end)
    end = schedule.end or min(_END_SHARE * sample[octile], start)
    # Their ratio could underflow, and a difference of logarithms would round differently at each scale.
    (high, high_power), (low, low_power) = math.frexp(start), math.frexp(end)
    fall = (math.log(low / high) + (low_power - high_power) * math.log(2)) / schedule.steps
    temperature = max(start * math.exp(fall * (walk.progress[_STEPS] - 1)), end)
    walk.levels[_TEMPERATURE], walk.levels[_COOLING], walk.levels[_END] = temperature, math.exp(fall), end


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
        progress, levels = np.array([-1, len(moves) - 1, 0]), np.array([-np.inf, 0, 0, 0])
        return Walk(stream, self.schedule, moves, progress, levels, np.zeros(_SAMPLE))
