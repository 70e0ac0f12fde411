"""This is the self-adjusting (1+(λ,λ)) GA.

It follows Doerr, Doerr and Ebel, From Black-Box Complexity to Designing New Genetic Algorithms, with the
changes of Goldman and Punch, Parameter-less Population Pyramid.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, next_bits, unit
from maxent_eda.engine.candidate import (
    Candidate,
    assign,
    evaluate,
    fitness,
    flip,
    keep,
    randomise,
)
from maxent_eda.engine.rules import is_limited
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.flips import Flips, draw_flips_at

# With these factors, λ stays level if one generation in five improves.
_SHRINK = 1.5
_GROW = _SHRINK**0.25
_PARENT, _MUTANT, _BEST, _CHILD = range(4)  # the rows of `genomes`
_MADE, _FLIPS, _DISTANCE, _BEST_DISTANCE = range(4)  # the entries of `progress`


class LambdaLambdaSettings(AlgorithmSettings):
    type: Literal["lambda-lambda"] = "lambda-lambda"

    def start(self, start: Start) -> Search:
        return LambdaLambda(start)

    def trial_bytes(self, space: Space) -> int:
        return 34 * space.n


class Generation(NamedTuple):
    stream: Words
    genomes: Words  # the parent, the best mutant, the best of all offspring, and the latest crossed child
    fitness: Floats  # of the first three of those
    size: Floats  # one value: λ, or NaN before the first string
    # The offspring so far, or 0 at a random start; the flips of each mutant; and how far from the parent
    # the candidate and the best offspring are.
    progress: Ints
    flips: Flips
    order: Ints  # all loci; a mutant flips the first ones


@kernel
def _mutate_and_cross(state: Generation, candidate: Candidate) -> None:
    """Run the (1+(λ,λ)) GA until the trial must pause or wait for a value. `state` lets the next call go on.

    A generation makes λ mutants, and then λ crosses of the parent with the best mutant. The best of all
    replaces the parent unless it is worse. λ shrinks after a gain, and otherwise grows. Once it passes n, the
    run restarts from a random string.
    """
    progress = state.progress
    values = state.fitness
    if np.isnan(state.size[0]):
        _restart(state, candidate)
    while evaluate(candidate):
        made = progress[_MADE]
        value = fitness(candidate)
        mutants = int(state.size[0] + 0.5)
        if made == 0:
            _store(state, _PARENT, candidate.genome, value)
        elif made == 1 or (value, progress[_DISTANCE]) > (values[_BEST], progress[_BEST_DISTANCE]):
            _store(state, _BEST, candidate.genome, value)
            progress[_BEST_DISTANCE] = progress[_DISTANCE]
        if made == mutants:
            _store(state, _MUTANT, state.genomes[_BEST], values[_BEST])
        while mutants <= made < 2 * mutants and not _cross(state):  # A copy is not evaluated.
            made += 1
        if made == 2 * mutants:
            made = 0
            improved = values[_BEST] > values[_PARENT]
            state.size[0] = max(1.0, state.size[0] / _SHRINK) if improved else state.size[0] * _GROW
            if values[_BEST] >= values[_PARENT]:
                _store(state, _PARENT, state.genomes[_BEST], values[_BEST])
        if state.size[0] > len(state.order):
            _restart(state, candidate)
            continue
        if is_limited(candidate.rules):  # The repair will then spare what is new in the offspring.
            keep(candidate, state.genomes[_PARENT])
        assign(candidate, state.genomes[_PARENT if made < mutants else _CHILD])
        if made < mutants:
            _mutate(state, candidate, made == 0)
        progress[_MADE] = made + 1


@subroutine
def _restart(state: Generation, candidate: Candidate) -> None:
    state.size[0] = 1.0
    state.progress[_MADE] = 0
    randomise(candidate, state.stream)


@subroutine
def _store(state: Generation, row: Any, genome: Words, value: Any) -> None:
    state.fitness[row] = value
    copy_genome(genome, state.genomes[row])


@subroutine
def _mutate(state: Generation, candidate: Candidate, is_first: Any) -> None:
    """Flip some distinct random loci of the candidate, and record their number in `state.progress`.

    The candidate must hold the parent. If `is_first`, this is the generation's first mutant, and the number
    is drawn from Binomial(n, λ/n), but never 0, where λ is `state.size[0]`. Otherwise the last number is used
    again. Nothing is evaluated.
    """
    order = state.order
    count = 0 if is_first else state.progress[_FLIPS]
    while count == 0:
        count = draw_flips_at(state.flips, state.size[0] / len(order), state.stream)
    state.progress[_FLIPS] = state.progress[_DISTANCE] = count
    for i in range(count):
        other = i + np.int64(below(next_bits(state.stream), len(order) - i))
        order[i], order[other] = order[other], order[i]
        flip(candidate, order[i])


@subroutine
def _cross(state: Generation) -> Any:
    """Make a child of the parent that takes each bit of the best mutant with the chance 1/λ.

    λ is `state.size[0]`. The parent and the mutant are read from their rows of `state.genomes`, and the child
    is written to its own row there. Its Hamming distance from the parent goes into `state.progress`. Return
    whether it differs from both the parent and the mutant.
    """
    chance = 1 / state.size[0]
    taken = differences = 0
    for word in range(state.genomes.shape[1]):
        child = state.genomes[_PARENT, word]
        differing = child ^ state.genomes[_MUTANT, word]
        while differing:
            rest = differing & (differing - u64(1))
            takes = unit(next_bits(state.stream)) < chance
            child ^= (differing ^ rest) * u64(takes)  # It is used as a number, to avoid a random branch.
            taken += takes
            differences += 1
            differing = rest
        state.genomes[_CHILD, word] = child
    state.progress[_DISTANCE] = taken
    return 0 < taken < differences


class LambdaLambda(SequentialSearch):
    step = _mutate_and_cross

    def new_state(self, stream: Words) -> Generation:
        """Return a trial's state before its first string. `stream` holds the trial's one random state."""
        return Generation(
            stream=stream,
            genomes=np.zeros((4, self.space.words), np.uint64),
            fitness=np.zeros(3),
            size=np.array([np.nan]),
            progress=np.zeros(4, np.int64),
            flips=Flips.new(self.space.n),
            order=np.arange(self.space.n),
        )
