"""Randomised local search changes one random locus, and keeps the result unless it is worse.

See Doerr and Doerr, The Impact of Random Initialization on the Runtime of Randomized Search Heuristics.
"""

from typing import ClassVar, Literal, NamedTuple

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import below, next_bits
from maxent_eda.engine.candidate import Candidate, assign, evaluate, fitness, keep, randomise
from maxent_eda.engine.rules import is_limited, letter_width
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.operators.moves import make_move, random_move


class RLSSettings(AlgorithmSettings):
    type: Literal["rls"] = "rls"

    is_binary: ClassVar[bool] = False

    def start(self, start: Start) -> Search:
        return RLS(start)

    def trial_bytes(self, space: Space) -> int:
        return 17 * space.n


class Walk(NamedTuple):
    stream: Words
    loci: Ints  # those that can change
    move: Ints  # one value: the move that undoes the change on trial
    fitness: Floats  # one value: the fitness without that change; NaN at first


@kernel
def _walk_on(walk: Walk, candidate: Candidate) -> None:
    """Try one random change after another, and undo each that does harm, until `evaluate` refuses."""
    if np.isnan(walk.fitness[0]):
        randomise(candidate, walk.stream)
        walk.fitness[0] = -np.inf
    while evaluate(candidate):
        if fitness(candidate) >= walk.fitness[0]:
            walk.fitness[0] = fitness(candidate)
        elif is_limited(candidate.rules):  # The repair may have made the flip a swap.
            assign(candidate, candidate.kept)
        else:
            make_move(candidate, walk.move, 0)
        if is_limited(candidate.rules):
            keep(candidate, candidate.genome)
        walk.move[0] = walk.loci[below(next_bits(walk.stream), len(walk.loci))]
        if letter_width(candidate.rules) > 1:
            walk.move[0] = random_move(candidate, walk.move[0], walk.stream)
        make_move(candidate, walk.move, 0)


class RLS(SequentialSearch):
    step = _walk_on

    def new_state(self, stream: Words) -> Walk:
        sizes = self.space.sizes
        loci = np.flatnonzero(sizes > 1) if sizes.max() > 1 else np.arange(self.n)
        return Walk(stream, loci, np.zeros(1, np.int64), np.array([np.nan]))
