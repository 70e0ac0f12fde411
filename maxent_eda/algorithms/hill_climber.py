"""First-improvement hill climbing with restarts."""

from typing import Literal

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import last_word_mask, word_count
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.streams import Purpose, below, draw, new_streams, skip
from maxent_eda.engine.search import Search, Start


class HillClimberSettings(AlgorithmSettings):
    type: Literal["hill-climber"] = "hill-climber"

    def start(self, start: Start) -> Search:
        return HillClimber(start)

    def trial_bytes(self, n: int) -> int:
        return 9 * n


class HillClimber(Search):
    """Tries the loci round and round in a random order, and restarts once no flip can help."""

    def __init__(self, start: Start) -> None:
        trials = len(start.trials)
        self.last_word_mask = last_word_mask(start.n)
        self.streams = new_streams(start.seed, Purpose.SEARCH, start.trials)
        self.order = np.tile(np.arange(start.n), (trials, 1))
        self.turn = np.zeros(trials, np.int64)
        self.untried = np.zeros(trials, np.int64)  # flips that may still help; 0 asks for a restart
        self.current = np.zeros((trials, word_count(start.n)), np.uint64)
        self.height = np.zeros(trials)

    def ask(self) -> Words:
        genomes = self.current[:, :, np.newaxis].copy()
        _propose(self.order, self.turn, self.untried, self.last_word_mask, self.streams, genomes)
        return genomes

    def tell(self, genomes: Words, fitness: Floats) -> None:
        _climb(genomes, fitness, self.order.shape[1], self.untried, self.current, self.height)


@kernel
def _propose(order: Ints, turn: Ints, untried: Ints, mask: np.uint64, streams: Words, genomes: Words) -> None:
    n, words = order.shape[1], genomes.shape[1]
    for trial in range(len(genomes)):
        if untried[trial]:
            turn[trial] = (turn[trial] + 1) % n
            locus = order[trial, turn[trial]]
            genomes[trial, locus >> 6, 0] ^= u64(1) << u64(locus & 63)
            continue
        state = streams[trial]
        for i in range(n):
            other = below(draw(state, i), i + 1)
            order[trial, i], order[trial, other] = order[trial, other], order[trial, i]
        for word in range(words):
            genomes[trial, word, 0] = draw(state, n + word)
        genomes[trial, words - 1, 0] &= mask
        streams[trial] = skip(state, n + words)


@kernel
def _climb(genomes: Words, fitness: Floats, n: int, untried: Ints, current: Words, height: Floats) -> None:
    for trial in range(len(genomes)):
        for i in range(fitness.shape[1]):
            if untried[trial] and fitness[trial, i] <= height[trial]:
                untried[trial] -= 1
                continue
            untried[trial] = n - 1 if untried[trial] else n  # Undoing the last flip is known not to help.
            height[trial] = fitness[trial, i]
            for word in range(genomes.shape[1]):
                current[trial, word] = genomes[trial, word, i]
