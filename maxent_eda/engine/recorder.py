"""Counts the evaluations of a batch of trials, and keeps what is stored of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import bound, kernel, subroutine
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams, normal
from maxent_eda.engine.entropy import entropy_per_locus
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.problems.base import Landscapes
from maxent_eda.problems.values import signed

_SPENT, _PAUSE_AT, _IMPROVEMENTS, _NEXT_CHECKPOINT, _HAS_STOPPED = range(5)  # the columns of `counts`
_BEST_TOLD, _NOISE = range(2)  # the columns of `levels`
_LEAST_ROOM = 64  # for improvements


class Ledger(NamedTuple):
    """A row for each trial. A trial's best string is the one with the highest value as told."""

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
        trials, marks = len(stop_at), checkpoints(budget)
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
        return cls.blank(np.empty(0), 1, 1)


class Recorder:
    def __init__(self, landscapes: Landscapes, space: Space, budget: int, stop_at_optimum: bool) -> None:
        self.landscapes, self.space = landscapes, space
        stop_at = landscapes.stop_at if stop_at_optimum else np.full(len(landscapes.optimum), np.nan)
        self.ledger = Ledger.blank(stop_at, space.words, budget)
        self.stopped_trials = self.ledger.counts[:, _HAS_STOPPED]
        self._has_noise, self._budget = False, budget
        self._converged_at = np.zeros(len(stop_at), np.int64)
        self._entropy: Floats = np.empty((len(stop_at), 0))

    def add_entropy(self) -> None:
        self._entropy = np.full_like(self.ledger.population_mean, np.nan)

    def note_entropy(self, genomes: Words) -> None:
        """Of the batch that is about to be counted, whole even if the budget cuts it short."""
        span = self.spent, self.spent + genomes.shape[2]
        first, end = np.searchsorted(self.ledger.checkpoints[:-1], span, side="right")
        if first < end and genomes.shape[2] > 1:
            self._entropy[:, first:end] = entropy_per_locus(genomes, self.space)[:, np.newaxis]

    def note_convergence(self, converged: Array, stop: bool) -> None:
        """With `stop`, the trials that have converged evaluate no more."""
        if converged.any():
            spent = self.ledger.counts[:, _SPENT]
            is_new = (
                converged & (self._converged_at == 0) & (self.stopped_trials == 0) & (spent < self._budget)
            )
            self._converged_at[is_new] = spent[is_new]
            self.stopped_trials[:] |= converged & stop

    def add_noise(self, deviation: float, seed: int, trials: Ints) -> None:
        """Evaluation i of a trial gets the same noise whichever algorithm asks for it."""
        self.ledger.levels[:, _NOISE], self._has_noise = deviation, True
        self.ledger.noise_streams[:] = new_streams(seed, Purpose.NOISE, trials)

    @property
    def spent(self) -> int:
        """By the trials that have not stopped."""
        return self._most(_SPENT)

    @property
    def has_stopped(self) -> bool:
        """Whether every trial has stopped, at its optimum or with nothing left to evaluate."""
        return bool(self.stopped_trials[0] and self.stopped_trials.all())

    def resume(self, spent: int) -> None:
        """Go on after stopping, in the middle of a batch, at what was taken for the optimum."""
        self.stopped_trials[:], self.ledger.counts[:, _SPENT] = False, spent

    def record(self, genomes: Words, fitness: Floats) -> Floats:
        """Count a batch. Returns the values that the algorithm is told."""
        self._make_room(self._most(_IMPROVEMENTS) + fitness.shape[1])
        told = fitness
        if self._has_noise:
            _add_noise(self.ledger, fitness, told := np.empty_like(fitness))
        _record(self.ledger, genomes, fitness, told)
        return told

    def recording(self, genomes: Words, fitness: Floats) -> Callable[[], bool]:
        """`record`, without noise, of whatever these arrays hold. Once it returns True, ask for another."""
        self._make_room(self._most(_IMPROVEMENTS) + fitness.shape[1])
        return bound(_record, self.ledger, genomes, fitness, fitness)

    def allow(self, row: int, until: int, most: int, all_may_improve: bool = False) -> int:
        """Let a sequential trial go on for at most so many evaluations. Returns how many; 0 if it is done.

        A kernel that evaluates for itself pauses when it has no room for improvements. A Python objective's
        calls cannot, so `all_may_improve` makes room for them all.
        """
        spent, _, improvements, _, has_stopped = self.ledger.counts[row].tolist()
        count: int = 0 if has_stopped else max(0, min(most, until - spent))
        self._make_room(improvements + (count if all_may_improve else min(count, _LEAST_ROOM)))
        self.ledger.counts[row, _PAUSE_AT] = spent + count
        return count

    def _most(self, column: int) -> int:
        counts = self.ledger.counts
        return int(counts[0, column] if len(counts) == 1 else counts[:, column].max())

    def _make_room(self, improvements: int) -> None:
        if improvements > self.ledger.improvement_at.shape[1]:
            self.ledger = self.ledger._replace(
                improvement_at=grown(self.ledger.improvement_at, 2 * improvements, axis=1),
                improvement_to=grown(self.ledger.improvement_to, 2 * improvements, axis=1),
            )

    def result(self, trials: Ints, minimize: bool, learned: Sequence[bytes]) -> Trials:
        ledger, landscapes = self.ledger, self.landscapes
        counts = ledger.counts[:, _IMPROVEMENTS].copy()
        filled = np.arange(counts.max()) < counts[:, np.newaxis]
        at = ledger.improvement_at[:, : counts.max()][filled]
        to = ledger.improvement_to[:, : counts.max()][filled]
        ends = np.cumsum(counts)
        best, tolerance, estimated = to[ends - 1], np.zeros(len(trials)), np.zeros(len(trials), bool)
        for row, genome in enumerate([] if landscapes.is_exact else ledger.best_genome):
            if (estimate := landscapes.estimate(genome, float(best[row]))) is not None:
                best[row], estimated[row] = estimate, True
            tolerance[row] = landscapes.tolerance(genome, float(best[row]), row)
        with np.errstate(invalid="ignore", over="ignore"):
            is_optimal = np.repeat(landscapes.optimum, counts) - to <= np.repeat(tolerance, counts)
        return Trials(
            trial=trials,
            best_fitness=signed(best, minimize),
            optimum=signed(landscapes.optimum, minimize),
            tolerance=tolerance,
            estimated=estimated,
            evaluations=ledger.counts[:, _SPENT].copy(),
            evaluations_to_optimum=np.where(estimated, 0, _optimal_since(is_optimal, at, ends)),
            n=np.full(len(trials), landscapes.n),
            best_genome=ledger.best_genome,
            population_mean=signed(ledger.population_mean, minimize),
            entropy=np.where(
                np.isnan(ledger.population_mean[:, : self._entropy.shape[1]]), np.nan, self._entropy
            ),
            converged_at=self._converged_at,
            random_mean=signed(landscapes.random_mean(), minimize),
            improvement_count=counts,
            improvement_at=at,
            improvement_to=signed(to, minimize),
            learned_length=np.array([len(text) for text in learned], np.int64),
            learned_text=np.frombuffer(b"".join(learned), np.uint8),
        )


def _optimal_since(is_optimal: Array, at: Ints, ends: Ints) -> Ints:
    """For each trial, the evaluation from which its best string stayed optimal, or 0.

    Under noise a trial can give up the optimum for a string that was luckier.
    """
    starts = np.append(0, ends[:-1])
    after_last_miss = np.maximum.reduceat(np.where(is_optimal, 0, np.arange(1, len(at) + 1)), starts)
    first = np.maximum(after_last_miss, starts)
    return np.where(first < ends, at[np.minimum(first, ends - 1)], 0)


@subroutine
def _note_best(ledger: Ledger, trial: int, evaluation: int, value: Any, told: Any) -> None:
    place = u64(ledger.counts[trial, _IMPROVEMENTS])
    ledger.levels[trial, _BEST_TOLD] = told
    ledger.improvement_at[trial, place] = evaluation
    ledger.improvement_to[trial, place] = value
    ledger.counts[trial, _IMPROVEMENTS] += 1
    ledger.counts[trial, _HAS_STOPPED] = value >= ledger.stop_at[trial]


@subroutine
def _is_at_checkpoint(ledger: Ledger, trial: int) -> Any:
    return ledger.checkpoints[u64(ledger.counts[trial, _NEXT_CHECKPOINT])] <= ledger.counts[trial, _SPENT]


@subroutine
def _note_mean(ledger: Ledger, trial: int, mean: Any) -> None:
    while _is_at_checkpoint(ledger, trial):
        ledger.population_mean[trial, u64(ledger.counts[trial, _NEXT_CHECKPOINT])] = mean
        ledger.counts[trial, _NEXT_CHECKPOINT] += 1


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
    mean = (a + b + c + d) / count
    if not np.isfinite(mean):  # The sum may have overflowed where the mean does not.
        mean = 0.0
        for i in range(count):
            mean += fitness[trial, i] / count
    return mean


@kernel
def _record(ledger: Ledger, genomes: Words, fitness: Floats, told: Floats) -> bool:
    """Returns whether all trials have stopped, or one may lack room for the improvements of another batch."""
    room, is_full, stopped = ledger.improvement_at.shape[1] - fitness.shape[1], False, 0
    for trial in range(len(fitness)):
        count = 0 if ledger.counts[trial, _HAS_STOPPED] else fitness.shape[1]
        spent, best = ledger.counts[trial, _SPENT], ledger.levels[trial, _BEST_TOLD]
        improves = spent == 0
        for i in range(count):
            improves |= told[trial, i] > best
        for i in range(count if improves else 0):
            if told[trial, i] > best or spent + i == 0:
                best = told[trial, i]
                _note_best(ledger, trial, spent + i + 1, fitness[trial, i], best)
                for word in range(genomes.shape[1]):
                    ledger.best_genome[trial, word] = genomes[trial, word, i]
                if ledger.counts[trial, _HAS_STOPPED]:
                    count = i + 1
                    break
        ledger.counts[trial, _SPENT] = spent + count
        if _is_at_checkpoint(ledger, trial):
            _note_mean(ledger, trial, _mean(fitness, trial, count))
        is_full |= ledger.counts[trial, _IMPROVEMENTS] > room
        stopped += ledger.counts[trial, _HAS_STOPPED]
    return is_full or stopped == len(fitness)


@kernel
def _add_noise(ledger: Ledger, fitness: Floats, told: Floats) -> None:
    for trial in range(len(fitness)):
        for i in range(fitness.shape[1]):
            told[trial, i] = fitness[trial, i] + _noise(ledger, trial, ledger.counts[trial, _SPENT] + i)


@subroutine
def _noise(ledger: Ledger, trial: Any, evaluations_before: Any) -> Any:
    return ledger.levels[trial, _NOISE] * normal(ledger.noise_streams[trial], evaluations_before)


@subroutine
def may_evaluate(ledger: Ledger, trial: Any) -> Any:
    return ledger.counts[u64(trial), _SPENT] < ledger.counts[u64(trial), _PAUSE_AT]


@subroutine
def count_evaluation(ledger: Ledger, row: Any, genome: Words, value: Any) -> Any:
    """`_record` for a batch of one. Returns the value that the algorithm is told."""
    trial = u64(row)
    spent = ledger.counts[trial, _SPENT]
    told = value + _noise(ledger, trial, spent) if ledger.levels[trial, _NOISE] else value
    ledger.counts[trial, _SPENT] = spent + 1
    if told > ledger.levels[trial, _BEST_TOLD] or spent == 0:
        _note_best(ledger, trial, spent + 1, value, told)
        copy_genome(genome, ledger.best_genome[trial])
        is_full = ledger.counts[trial, _IMPROVEMENTS] == ledger.improvement_at.shape[1]
        if is_full or ledger.counts[trial, _HAS_STOPPED]:
            ledger.counts[trial, _PAUSE_AT] = 0
    _note_mean(ledger, trial, value)
    return told
