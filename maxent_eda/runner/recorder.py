"""Counts the evaluations of a batch of trials, and keeps what is stored of them."""

from collections.abc import Sequence

import numpy as np

from maxent_eda.core.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.core.bits import word_count
from maxent_eda.core.kernel import kernel, subroutine
from maxent_eda.problems.base import RELATIVE_TOLERANCE, Landscapes
from maxent_eda.store.trials import Trials, checkpoints

_IMPROVEMENTS, _REACHED_AT = range(2)  # the rows of `tallies`
_BEST, _TARGET = range(2)  # the rows of `levels`


class Recorder:
    def __init__(self, landscapes: Landscapes, budget: int, stop_at_optimum: bool) -> None:
        trials = len(landscapes.optimum)
        self.landscapes, self.budget, self.stop_at_optimum = landscapes, budget, stop_at_optimum
        self.spent = 0
        self.finished = False
        self.checkpoints = checkpoints(budget)
        self.population_mean = np.full((trials, len(self.checkpoints)), np.nan)
        self.tallies = np.zeros((2, trials), np.int64)
        self.reached_at = self.tallies[_REACHED_AT]
        self.levels = np.full((2, trials), -np.inf)
        self.best_genome = np.zeros((trials, word_count(landscapes.n)), np.uint64)
        self.longest = 0
        self.improvement_at, self.improvement_to = np.empty((trials, 0), np.int64), np.empty((trials, 0))
        self.levels[_TARGET] = landscapes.optimum - RELATIVE_TOLERANCE * landscapes.scale
        self.stop_at = self.levels[_TARGET] if stop_at_optimum else np.full(trials, np.nan)

    def record(self, genomes: Words, fitness: Floats) -> None:
        count = fitness.shape[1]
        if self.longest + count > self.improvement_at.shape[1]:
            self.improvement_at = _widened(self.improvement_at, 2 * (self.longest + count))
            self.improvement_to = _widened(self.improvement_to, 2 * (self.longest + count))
        self.longest, running = _record(
            genomes,
            fitness,
            self.spent,
            self.stop_at_optimum,
            self.checkpoints,
            self.population_mean,
            self.tallies,
            self.levels,
            self.best_genome,
            self.improvement_at,
            self.improvement_to,
        )
        self.spent += count
        self.finished = self.spent == self.budget or not running

    def result(self, trials: Ints, minimize: bool, learned: Sequence[bytes]) -> Trials:
        def in_own_direction(values: Floats) -> Floats:
            return 0.0 + (-values if minimize else values)  # Adding 0 turns -0.0 into 0.0.

        counts, reached_at = self.tallies
        best = self.levels[_BEST]
        filled = np.arange(self.longest) < counts[:, np.newaxis]
        scale = self.landscapes.scale
        scale = np.where((scale == 0) & np.isfinite(best), np.abs(best), scale)
        return Trials(
            trial=trials,
            best_fitness=in_own_direction(best),
            optimum=in_own_direction(self.landscapes.optimum),
            tolerance=RELATIVE_TOLERANCE * scale,
            evaluations=np.where(self.stop_at_optimum & (reached_at > 0), reached_at, self.budget),
            evaluations_to_optimum=reached_at,
            n=np.full(len(trials), self.landscapes.n),
            best_genome=self.best_genome,
            population_mean=in_own_direction(self.population_mean),
            improvement_count=counts,
            improvement_at=self.improvement_at[:, : self.longest][filled],
            improvement_to=in_own_direction(self.improvement_to[:, : self.longest][filled]),
            learned_length=np.array([len(text) for text in learned], np.int64),
            learned_text=np.frombuffer(b"".join(learned), np.uint8),
        )


def _widened(array: Array, width: int) -> Array:
    wider = np.empty((len(array), width), array.dtype)
    wider[:, : array.shape[1]] = array
    return wider


@subroutine
def _mean(fitness: Floats, trial: int, count: int) -> float:
    """Four running sums, which the CPU can add side by side."""
    a = b = c = d = 0.0
    for quad in range(count >> 2):
        i = u64(4 * quad)
        a, b = a + fitness[trial, i], b + fitness[trial, i + u64(1)]
        c, d = c + fitness[trial, i + u64(2)], d + fitness[trial, i + u64(3)]
    for i in range(count & ~3, count):
        a += fitness[trial, i]
    return (a + b + c + d) / count


@kernel
def _record(
    genomes: Words,
    fitness: Floats,
    spent: int,
    stop_at_optimum: bool,
    checkpoints: Ints,
    population_mean: Floats,
    tallies: Ints,
    levels: Floats,
    best_genome: Words,
    improvement_at: Ints,
    improvement_to: Floats,
) -> tuple[int, int]:
    """Returns the length of the longest list of improvements, and how many trials go on."""
    first_checkpoint = longest = running = 0
    while checkpoints[first_checkpoint] <= spent:
        first_checkpoint += 1
    for trial in range(len(fitness)):
        count = 0 if stop_at_optimum and tallies[_REACHED_AT, trial] else fitness.shape[1]
        best, improves = levels[_BEST, trial], spent == 0
        for i in range(count):
            improves |= fitness[trial, i] > best
        for i in range(count if improves else 0):
            if fitness[trial, i] > best or spent + i == 0:
                best = levels[_BEST, trial] = fitness[trial, i]
                improvement_at[trial, tallies[_IMPROVEMENTS, trial]] = spent + i + 1
                improvement_to[trial, tallies[_IMPROVEMENTS, trial]] = best
                tallies[_IMPROVEMENTS, trial] += 1
                for word in range(genomes.shape[1]):
                    best_genome[trial, word] = genomes[trial, word, i]
                if best >= levels[_TARGET, trial] and not tallies[_REACHED_AT, trial]:
                    tallies[_REACHED_AT, trial] = spent + i + 1
                    if stop_at_optimum:
                        count = i + 1
                        break
        if checkpoints[first_checkpoint] <= spent + count:
            mean, checkpoint = _mean(fitness, trial, count), first_checkpoint
            while checkpoint < len(checkpoints) and checkpoints[checkpoint] <= spent + count:
                population_mean[trial, checkpoint] = mean
                checkpoint += 1
        longest = max(longest, tallies[_IMPROVEMENTS, trial])
        running += not (stop_at_optimum and tallies[_REACHED_AT, trial])
    return longest, running
