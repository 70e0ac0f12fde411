"""The ledger has the counts and best strings of a batch of trials. These kernels enter evaluations in it."""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.streams import normal
from maxent_eda.engine.trials import checkpoints

SPENT, PAUSE_AT, IMPROVEMENTS, _NEXT_CHECKPOINT, HAS_STOPPED = range(5)  # the columns of `counts`
_BEST_TOLD, NOISE = range(2)  # the columns of `levels`


class Ledger(NamedTuple):
    """Each array has a row for each trial, whose best string is the one with the highest value as told."""

    counts: Ints
    levels: Floats
    noise_streams: Words
    stop_at: Floats
    best_genome: Words
    improvement_at: Ints
    improvement_to: Floats  # true values
    checkpoints: Ints  # ends with a count that is never reached
    population_mean: Floats

    @classmethod
    def blank(cls, stop_at: Floats, words: int, budget: int) -> Self:
        """Return the ledger of trials that have evaluated nothing yet, for genomes of so many `words`.

        `words` is the number of 64-bit words in a genome, and `budget` is the evaluations of each trial.
        `stop_at` has for each trial the value at which it stops, or NaN if it never does. The ledger has no
        room for improvements yet.
        """
        trials = len(stop_at)
        marks = checkpoints(budget)
        return cls(
            counts=np.zeros((trials, 5), np.int64),
            levels=np.tile([-np.inf, 0.0], (trials, 1)),
            noise_streams=np.zeros(trials, np.uint64),
            stop_at=stop_at,
            best_genome=np.zeros((trials, words), np.uint64),
            improvement_at=np.empty((trials, 0), np.int64),
            improvement_to=np.empty((trials, 0)),
            checkpoints=np.append(marks, budget + 1),
            population_mean=np.full((trials, len(marks)), np.nan),
        )

    @classmethod
    def absent(cls) -> Self:
        """Return a ledger of no trials, for a step whose evaluations are not to be counted."""
        return cls.blank(np.empty(0), 1, 1)


@subroutine
def _note_best(ledger: Ledger, trial: int, evaluation: int, value: Any, told: Any) -> None:
    """Append an improvement to the trial's row, and mark the trial as stopped if it reaches `stop_at`.

    `evaluation` counts from 1. `value` is the true fitness, which is stored and compared with `stop_at`.
    `told` is that with any noise added, and becomes the value to beat. The caller must have checked that it
    is an improvement and that the row has room, and must store the best genome itself.
    """
    place = u64(ledger.counts[trial, IMPROVEMENTS])
    ledger.levels[trial, _BEST_TOLD] = told
    ledger.improvement_at[trial, place] = evaluation
    ledger.improvement_to[trial, place] = value
    ledger.counts[trial, IMPROVEMENTS] += 1
    ledger.counts[trial, HAS_STOPPED] = 1 if value >= ledger.stop_at[trial] else 0


@subroutine
def _is_at_checkpoint(ledger: Ledger, trial: int) -> Any:
    return ledger.checkpoints[u64(ledger.counts[trial, _NEXT_CHECKPOINT])] <= ledger.counts[trial, SPENT]


@subroutine
def _note_mean(ledger: Ledger, trial: int, mean: Any) -> None:
    """Store `mean` as the population's mean at each checkpoint that the trial has newly reached."""
    while _is_at_checkpoint(ledger, trial):
        ledger.population_mean[trial, u64(ledger.counts[trial, _NEXT_CHECKPOINT])] = mean
        ledger.counts[trial, _NEXT_CHECKPOINT] += 1


@subroutine
def _mean(fitness: Floats, trial: int, count: int) -> float:
    """Return the mean of `fitness[trial, :count]`."""
    a = b = c = d = 0.0  # The CPU can add four running sums side by side.
    for quad in range(count >> 2):
        i = u64(4 * quad)
        a += fitness[trial, i]
        b += fitness[trial, i + u64(1)]
        c += fitness[trial, i + u64(2)]
        d += fitness[trial, i + u64(3)]
    for i in range(count & ~3, count):
        a += fitness[trial, i]
    mean = (a + b + c + d) / count
    if not np.isfinite(mean):  # The sum may have overflowed where the mean does not.
        mean = 0.0
        for i in range(count):
            mean += fitness[trial, i] / count
    return mean


@kernel
def count_batch(ledger: Ledger, genomes: Words, fitness: Floats, told: Floats) -> bool:
    """Enter a batch's evaluations, improvements and best genome in the ledger, until each trial stops.

    `genomes` is (trials, words, individuals). The true `fitness`, and the values `told` to the algorithm, are
    (trials, individuals). An improvement is a new highest `told`, and the ledger must have room for one per
    individual. The batch's mean fitness is stored at any checkpoints that it reaches. Return True if all
    trials have stopped, or if one may lack room for the improvements of another batch.
    """
    room = ledger.improvement_at.shape[1] - fitness.shape[1]
    is_full = False
    all_have_stopped = True
    for trial in range(len(fitness)):
        count = 0 if ledger.counts[trial, HAS_STOPPED] else fitness.shape[1]
        spent = ledger.counts[trial, SPENT]
        best = ledger.levels[trial, _BEST_TOLD]
        improves = spent == 0
        for i in range(count):  # This pass has no branch, so it is much faster than the next.
            improves |= told[trial, i] > best
        for i in range(count if improves else 0):
            if told[trial, i] > best or spent + i == 0:
                best = told[trial, i]
                _note_best(ledger, trial, spent + i + 1, fitness[trial, i], best)
                for word in range(genomes.shape[1]):
                    ledger.best_genome[trial, word] = genomes[trial, word, i]
                if ledger.counts[trial, HAS_STOPPED]:
                    count = i + 1
                    break
        ledger.counts[trial, SPENT] = spent + count
        if _is_at_checkpoint(ledger, trial):
            _note_mean(ledger, trial, _mean(fitness, trial, count))
        is_full |= ledger.counts[trial, IMPROVEMENTS] > room
        all_have_stopped &= ledger.counts[trial, HAS_STOPPED] != 0
    return is_full or all_have_stopped


@kernel
def add_noise(ledger: Ledger, fitness: Floats, told: Floats) -> None:
    """Fill `told` with `fitness` plus each trial's Gaussian noise. Both are (trials, individuals)."""
    for trial in range(len(fitness)):
        for i in range(fitness.shape[1]):
            told[trial, i] = fitness[trial, i] + _noise(ledger, trial, ledger.counts[trial, SPENT] + i)


@subroutine
def _noise(ledger: Ledger, trial: Any, evaluations_before: Any) -> Any:
    return ledger.levels[trial, NOISE] * normal(ledger.noise_streams[trial], evaluations_before)


@subroutine
def may_evaluate(ledger: Ledger, trial: Any) -> Any:
    return ledger.counts[u64(trial), SPENT] < ledger.counts[u64(trial), PAUSE_AT]


@subroutine
def count_evaluation(ledger: Ledger, row: Any, genome: Words, value: Any) -> Any:
    """Enter one evaluation of the packed `genome`, whose true fitness is `value`, in the ledger's `row`.

    `row` is the trial's index, and `genome` is (words,). Return the value that the algorithm is told, which
    includes any noise. If that is the highest so far, the improvement and the genome are stored. The trial is
    then paused if it has reached `stop_at` or has no room for another improvement.
    """
    trial = u64(row)
    spent = ledger.counts[trial, SPENT]
    told = value + _noise(ledger, trial, spent) if ledger.levels[trial, NOISE] else value
    ledger.counts[trial, SPENT] = spent + 1
    if told > ledger.levels[trial, _BEST_TOLD] or spent == 0:
        _note_best(ledger, trial, spent + 1, value, told)
        copy_genome(genome, ledger.best_genome[trial])
        is_full = ledger.counts[trial, IMPROVEMENTS] == ledger.improvement_at.shape[1]
        if is_full or ledger.counts[trial, HAS_STOPPED]:
            ledger.counts[trial, PAUSE_AT] = 0
    _note_mean(ledger, trial, value)
    return told
