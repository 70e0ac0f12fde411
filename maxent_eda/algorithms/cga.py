"""Harik, Lobo and Goldberg, The Compact Genetic Algorithm.

Two strings are drawn, and where they differ each frequency moves 1/population toward the better one.
"""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from maxent_eda.algorithms.base import ConvergingSettings
from maxent_eda.algorithms.generational import MAX_POPULATION
from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome, word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import bits_of, load
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import draw_many, skip
from maxent_eda.engine.candidate import Candidate, evaluate, fitness, randomise, set_word
from maxent_eda.engine.rules import Rules, allows
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.models.frequencies import AS_GOOD_AS_FIXED, Margin, margin_at

_NOT_BEGUN, _FIRST, _SECOND = range(3)
_STEPS = 2.0**53  # of a uniform random number


class CGASettings(ConvergingSettings):
    type: Literal["cga"] = "cga"
    population: int = Field(100, ge=1, le=MAX_POPULATION)
    margin: Margin = "1/n"

    def start(self, start: Start) -> Search:
        return CGA(start, self.population, margin_at(self.margin, start.n), self.restart or start.never_ends)

    @property
    def may_converge(self) -> bool:
        return margin_at(self.margin, 1) == 0

    def trial_bytes(self, space: Space) -> int:
        return 33 * space.n


class Contest(NamedTuple):
    stream: Words
    frequencies: Floats
    limits: Words  # the frequencies in steps, rounded up; 0 past the last locus
    noise: Words  # for the loci of one word
    step: float
    margin: float
    entrant: Ints  # one value: which of the two strings the candidate is
    first: Words
    first_fitness: Floats  # one value


@subroutine
def _learn(contest: Contest, second: Words, second_wins: bool) -> None:
    for word in range(len(second)):
        differing = contest.first[word] ^ second[word]
        winner = second[word] if second_wins else contest.first[word]
        while differing:
            place = u64(lowest_bit(differing))
            locus, sign = u64(64 * word) + place, 2 * np.int64(winner >> place & u64(1)) - 1
            moved = contest.frequencies[locus] + sign * contest.step
            contest.frequencies[locus] = min(max(moved, contest.margin), 1 - contest.margin)
            contest.limits[locus] = np.int64(np.ceil(contest.frequencies[locus] * _STEPS))
            differing &= differing - u64(1)


@subroutine
def _draw_string(contest: Contest, candidate: Candidate) -> None:
    state, n = contest.stream[0], len(contest.frequencies)
    for word in range(len(candidate.genome)):
        bits, loci = u64(0), min(64, n - 64 * word)
        draw_many(skip(state, 64 * word), loci, contest.noise)
        for first in range(0, loci, 8):
            is_one = load(contest.noise, first, 8) >> 11 < load(contest.limits, 64 * word + first, 8)
            bits |= bits_of(is_one) << u64(first)
        set_word(candidate, word, bits)
    contest.stream[0] = skip(state, n)


@subroutine
def _is_fixed(contest: Contest, rules: Rules | None) -> bool:
    """On a string within the limit. The repair would go on making new strings of any other."""
    loose = ones = 0
    for frequency in contest.frequencies:
        loose += min(frequency, 1 - frequency) >= AS_GOOD_AS_FIXED
        ones += frequency > 0.5
    return loose == 0 and allows(rules, ones)


@kernel
def _hold_contests(contest: Contest, candidate: Candidate) -> bool:
    if contest.entrant[0] == _NOT_BEGUN:
        randomise(candidate, contest.stream)
        contest.entrant[0] = _FIRST
    while evaluate(candidate):
        if contest.entrant[0] == _FIRST:
            contest.entrant[0], contest.first_fitness[0] = _SECOND, fitness(candidate)
            copy_genome(candidate.genome, contest.first)
        else:
            contest.entrant[0] = _FIRST
            _learn(contest, candidate.genome, fitness(candidate) > contest.first_fitness[0])
            if contest.margin == 0 and _is_fixed(contest, candidate.rules):
                return True
        _draw_string(contest, candidate)
    return False


class CGA(SequentialSearch):
    step = _hold_contests

    def __init__(self, start: Start, population: int, margin: float, restart: bool) -> None:
        super().__init__(start)
        self.population, self.margin, self.restart = population, margin, restart

    def new_state(self, stream: Words) -> Contest:
        entrant, first = np.full(1, _NOT_BEGUN), np.zeros(word_count(self.n), np.uint64)
        frequencies = np.full(self.n, np.clip(self.space.limit.share_of_ones(), self.margin, 1 - self.margin))
        limits, noise = np.zeros(64 * len(first), np.uint64), np.zeros(64, np.uint64)
        limits[: self.n] = np.ceil(frequencies * _STEPS)
        return Contest(
            stream, frequencies, limits, noise, 1 / self.population, self.margin, entrant, first, np.zeros(1)
        )

    def renew(self, row: int, state: Contest) -> Contest | None:
        return self.new_state(state.stream) if self.restart else None
