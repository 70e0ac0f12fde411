"""The compact GA follows Harik, Lobo and Goldberg, The Compact Genetic Algorithm.

Two strings are drawn, and where they differ each frequency moves 1/population toward the better one.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from maxent_eda.algorithms.base import ConvergingSettings, Population
from maxent_eda.compute.arrays import Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import bits_of, load
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import draw_many, skip
from maxent_eda.core.settings import Mistake
from maxent_eda.engine.candidate import Candidate, evaluate, fitness, randomise, set_word
from maxent_eda.engine.rules import Rules, allows
from maxent_eda.engine.search import Search, Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.models.frequencies import AS_GOOD_AS_FIXED, Margin, margin_at, margin_mistakes
from maxent_eda.problems.base import Problem

_NOT_BEGUN, _FIRST, _SECOND = range(3)
_STEPS = 2.0**53  # the values that a uniform random number can take


class CGASettings(ConvergingSettings):
    type: Literal["cga"] = "cga"
    population: Population = 100
    margin: Margin = "1/n"

    def start(self, start: Start) -> Search:
        return CGA(self, start)

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        return margin_mistakes(self.margin, problem.lengths)

    def trial_bytes(self, space: Space) -> int:
        return 33 * space.n


class Contest(NamedTuple):
    stream: Words
    frequencies: Floats  # the chance of a 1 at each locus
    limits: Words  # the frequencies times _STEPS, rounded up; 0 past the last locus
    noise: Words  # random numbers for the loci of one word
    step: float
    margin: float
    stage: Ints  # one value: which of the two strings the candidate is
    first: Words
    first_fitness: Floats  # one value


@subroutine
def _learn(contest: Contest, second: Words, second_wins: bool) -> None:
    """Where `contest.first` and the genome `second` differ, move the frequency toward the winner's bit.

    The winner is `second` if `second_wins`, and else `contest.first`. Both are packed, (words,). A frequency
    is a locus's chance of a 1. It moves by `contest.step`, and stays at least `contest.margin` from 0 and 1.
    `contest.limits`, the frequencies as integer thresholds, is updated to match.
    """
    for word in range(len(second)):
        differing = contest.first[word] ^ second[word]
        winner = second[word] if second_wins else contest.first[word]
        while differing:
            place = u64(lowest_bit(differing))
            locus = u64(64 * word) + place
            sign = 2 * np.int64(winner >> place & u64(1)) - 1
            moved = contest.frequencies[locus] + sign * contest.step
            contest.frequencies[locus] = min(max(moved, contest.margin), 1 - contest.margin)
            contest.limits[locus] = np.int64(np.ceil(contest.frequencies[locus] * _STEPS))
            differing &= differing - u64(1)


@subroutine
def _draw_string(contest: Contest, candidate: Candidate) -> None:
    """Overwrite the candidate with a string whose bits are drawn independently from the frequencies.

    A frequency is a locus's chance of a 1. `contest.stream` advances. The string is not repaired or
    evaluated.
    """
    state = contest.stream[0]
    n = len(contest.frequencies)
    for word in range(len(candidate.genome)):
        loci = min(64, n - 64 * word)
        draw_many(skip(state, 64 * word), loci, contest.noise)
        bits = u64(0)
        for first in range(0, loci, 8):
            is_one = (load(contest.noise, first, 8) >> 11) < load(contest.limits, 64 * word + first, 8)
            bits |= bits_of(is_one) << u64(first)
        set_word(candidate, word, bits)
    contest.stream[0] = skip(state, n)


@subroutine
def _is_fixed(contest: Contest, rules: Rules | None) -> bool:
    """Return whether all frequencies are as good as 0 or 1, and spell a string within the limit on the ones.

    A frequency is a locus's chance of a 1, and must be within AS_GOOD_AS_FIXED of an end. `rules` has the
    limit, or is None without one. From a string outside the limit, the repair would go on making new ones.
    """
    loose = ones = 0
    for frequency in contest.frequencies:
        loose += 1 if min(frequency, 1 - frequency) >= AS_GOOD_AS_FIXED else 0
        ones += 1 if frequency > 0.5 else 0
    return loose == 0 and allows(rules, ones)


@kernel
def _hold_contests(contest: Contest, candidate: Candidate) -> bool:
    """Draw and evaluate pairs of strings, and move the frequencies toward the better of each pair.

    Return True when the frequencies have converged, which needs a margin of 0. Return False when `evaluate`
    refuses, because the trial must pause or wait for a value; the next call goes on.
    """
    if contest.stage[0] == _NOT_BEGUN:
        randomise(candidate, contest.stream)
        contest.stage[0] = _FIRST
    while evaluate(candidate):
        if contest.stage[0] == _FIRST:
            contest.stage[0] = _SECOND
            contest.first_fitness[0] = fitness(candidate)
            copy_genome(candidate.genome, contest.first)
        else:
            contest.stage[0] = _FIRST
            _learn(contest, candidate.genome, fitness(candidate) > contest.first_fitness[0])
            if contest.margin == 0 and _is_fixed(contest, candidate.rules):
                return True
        _draw_string(contest, candidate)
    return False


class CGA(SequentialSearch):
    step = _hold_contests

    def __init__(self, settings: CGASettings, start: Start) -> None:
        super().__init__(start)
        self.settings = settings
        self.restarts = settings.restart or start.never_ends

    def new_state(self, stream: Words) -> Contest:
        """Return a trial's first state, in which each frequency is that of a 1 among all allowed strings.

        A frequency is a locus's chance of a 1, so it starts at 1/2 without a limit on the ones. It is kept at
        least the setting `margin` from 0 and 1. `stream` holds the trial's one random state.
        """
        n = self.space.n
        margin = margin_at(self.settings.margin, n)
        frequencies = np.full(n, np.clip(self.space.limit.share_of_ones(), margin, 1 - margin))
        return Contest(
            stream=stream,
            frequencies=frequencies,
            limits=grown(np.ceil(frequencies * _STEPS).astype(np.uint64), 64 * self.space.words),
            noise=np.zeros(64, np.uint64),
            step=1 / self.settings.population,
            margin=margin,
            stage=np.full(1, _NOT_BEGUN),
            first=np.zeros(self.space.words, np.uint64),
            first_fitness=np.zeros(1),
        )

    def renew(self, row: int, state: Contest) -> Contest | None:
        return self.new_state(state.stream) if self.restarts else None
