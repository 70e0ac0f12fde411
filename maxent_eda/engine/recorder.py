"""The recorder keeps the ledger of a batch of trials, and turns it into what is stored of them."""

from collections.abc import Callable, Sequence

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, grown
from maxent_eda.compute.kernel import bound
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.compute.tape import Do, now
from maxent_eda.engine.entropy import entropy_per_locus
from maxent_eda.engine.ledger import (
    HAS_STOPPED,
    IMPROVEMENTS,
    NOISE,
    PAUSE_AT,
    SPENT,
    Ledger,
    add_noise,
    count_batch,
)
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.base import Landscapes
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.runtime import reached_since

_LEAST_ROOM = 64  # for improvements


class Recorder:
    def __init__(
        self, landscapes: Landscapes, space: Space, budget: int, stop_at_optimum: bool, records_entropy: bool
    ) -> None:
        """Start an empty ledger, with a row for each trial of `landscapes`."""
        self.landscapes = landscapes
        self.space = space
        stop_at = landscapes.stop_at if stop_at_optimum else np.full(len(landscapes.optimum), np.nan)
        self.ledger = Ledger.blank(stop_at, space.words, budget)
        self.stopped_trials = self.ledger.counts[:, HAS_STOPPED]  # a view: 1 for stopped, otherwise 0
        self._has_noise = False
        self._budget = budget
        self._converged_at = np.zeros(len(stop_at), np.int64)
        columns = self.ledger.population_mean.shape[1] if records_entropy else 0
        self._entropy: Floats = np.full((len(stop_at), columns), np.nan)
        self._attributes: Floats = np.empty((len(stop_at), 0, 0))

    def keep_attributes(self, count: int) -> None:
        """Make room for so many of a search's attributes at each checkpoint."""
        trials, checkpoints = self.ledger.population_mean.shape
        self._attributes = np.full((trials, count, checkpoints), np.nan)

    def note_attributes(self, since: int, read: Callable[[], list[float]]) -> None:
        """Store what `read` gives at the checkpoints reached after the first `since` evaluations."""
        first, end = self.ledger.checkpoints[:-1].searchsorted((since, self.spent), side="right")
        if first < end:
            self._attributes[:, :, first:end] = np.array(read())[:, np.newaxis]

    def note_entropy(self, genomes: Words) -> None:
        """Store the entropy of the next batch, (trials, words, individuals), at the checkpoints it spans.

        That is the mean entropy per locus, for each trial. A checkpoint is a count of evaluations at which
        curves are drawn. Call it before `record`, with the whole batch even if the budget will cut that
        short. It stores nothing for a batch of one individual.
        """
        span = self.spent, self.spent + genomes.shape[2]
        first, end = np.searchsorted(self.ledger.checkpoints[:-1], span, side="right")
        if first < end and genomes.shape[2] > 1:
            self._entropy[:, first:end] = entropy_per_locus(genomes, self.space)[:, np.newaxis]

    def note_convergence(self, converged: Array, stop: bool) -> None:
        """Store the present count of evaluations for each trial that has newly converged.

        `converged` has a bool for each trial. No count is stored for a trial that has already stopped or
        spent its budget. With `stop`, the converged trials evaluate no more.
        """
        if converged.any():
            spent = self.ledger.counts[:, SPENT]
            is_new = (
                converged & (self._converged_at == 0) & (self.stopped_trials == 0) & (spent < self._budget)
            )
            self._converged_at[is_new] = spent[is_new]
            self.stopped_trials[:] |= converged & stop

    def add_noise(self, deviation: float, seed: int, trials: Ints) -> None:
        """Add Gaussian noise to all values that the algorithm is told from now on.

        `deviation` is its standard deviation. The study's `seed` and the trials' numbers, one in `trials` for
        each row of the ledger, decide the noise. So evaluation i of a trial gets the same noise whichever
        algorithm asks for it.
        """
        self._has_noise = True
        self.ledger.levels[:, NOISE] = deviation
        self.ledger.noise_streams[:] = new_streams(seed, Purpose.NOISE, trials)

    @property
    def spent(self) -> int:
        """The number of evaluations of each trial that has not stopped."""
        return self._most(SPENT)

    @property
    def has_stopped(self) -> bool:
        """Whether every trial has stopped, at its optimum or with nothing left to evaluate."""
        return bool(self.stopped_trials[0] and self.stopped_trials.all())

    def resume(self, spent: int) -> None:
        """Undo a stop at what was taken for the optimum, and set the count of evaluations to `spent`."""
        self.stopped_trials[:] = 0
        self.ledger.counts[:, SPENT] = spent

    def record(self, genomes: Words, fitness: Floats) -> Floats:
        """Count a batch, and return the values that the algorithm is told: `fitness` plus any noise.

        `genomes` is (trials, words, individuals), and the true `fitness` is (trials, individuals).
        """
        self._make_room(self._most(IMPROVEMENTS) + fitness.shape[1])
        told = self.with_noise(fitness, now)
        count_batch(self.ledger, genomes, fitness, told)
        return told

    def with_noise(self, fitness: Floats, do: Do) -> Floats:
        """Return the values to tell for the next batch to be counted. `do` gets the call that adds noise."""
        if not self._has_noise:
            return fitness
        told = np.empty_like(fitness)
        do(add_noise, self.ledger, fitness, told)
        return told

    def recording(self, genomes: Words, fitness: Floats, told: Floats) -> Callable[[], bool]:
        """Return a fast function that counts whatever batch these arrays hold.

        `genomes` is (trials, words, individuals), the others (trials, individuals). They are to be refilled
        between calls. The function returns True if all trials have stopped, or if the ledger may be full. In
        the second case, call `recording` again for a new function.
        """
        self._make_room(self._most(IMPROVEMENTS) + fitness.shape[1])
        return bound(count_batch, self.ledger, genomes, fitness, told)

    def allow(self, row: int, until: int, most: int, all_may_improve: bool = False) -> int:
        """Let sequential trial `row` make up to `most` more evaluations, and no more than `until` in all.

        `row` is the trial's row of the ledger, where this sets the count at which its kernel pauses. Return
        how many it may make, which is 0 if it is done. It also makes room for improvements, which may replace
        `self.ledger`. With `all_may_improve` there is room for one per evaluation; pass that for a Python
        objective, whose calls cannot pause when the ledger is full.
        """
        spent, _, improvements, _, has_stopped = self.ledger.counts[row].tolist()
        count: int = 0 if has_stopped else max(0, min(most, until - spent))
        self._make_room(improvements + (count if all_may_improve else min(count, _LEAST_ROOM)))
        self.ledger.counts[row, PAUSE_AT] = spent + count
        return count

    def _most(self, column: int) -> int:
        counts = self.ledger.counts
        return int(counts[0, column] if len(counts) == 1 else counts[:, column].max())

    def _make_room(self, improvements: int) -> None:
        """Grow the ledger, if need be, so that each trial can hold so many improvements."""
        if improvements > self.ledger.improvement_at.shape[1]:
            self.ledger = self.ledger._replace(
                improvement_at=grown(self.ledger.improvement_at, 2 * improvements, axis=1),
                improvement_to=grown(self.ledger.improvement_to, 2 * improvements, axis=1),
            )

    def result(self, trials: Ints, minimize: bool, learned: Sequence[bytes]) -> Trials:
        """Return what is stored of the trials, in the problem's own direction.

        `trials` has their numbers, and `learned` what the algorithm learned in each, as JSON or b"". With
        `minimize`, the ledger's maximised values are negated. A Python objective may be called again on the
        best string, outside the budget, to test for noise and to estimate that string's value.
        """
        ledger = self.ledger
        landscapes = self.landscapes
        counts = ledger.counts[:, IMPROVEMENTS].copy()
        filled = np.arange(counts.max()) < counts[:, np.newaxis]
        at = ledger.improvement_at[:, : counts.max()][filled]
        to = ledger.improvement_to[:, : counts.max()][filled]
        ends = np.cumsum(counts)
        best = to[ends - 1]
        tolerance = np.zeros(len(trials))
        estimated = np.zeros(len(trials), bool)
        for row, genome in enumerate([] if landscapes.is_exact else ledger.best_genome):
            estimate = landscapes.estimate(genome, float(best[row]))
            if estimate is not None:
                best[row] = estimate
                estimated[row] = True
            tolerance[row] = landscapes.tolerance(genome, float(best[row]), row)
        with np.errstate(invalid="ignore", over="ignore"):
            is_optimal = np.repeat(landscapes.optimum, counts) - to <= np.repeat(tolerance, counts)
        return Trials(
            trial=trials,
            best_fitness=signed(best, minimize),
            optimum=signed(landscapes.optimum, minimize),
            tolerance=tolerance,
            estimated=estimated,
            evaluations=ledger.counts[:, SPENT].copy(),
            evaluations_to_optimum=np.where(estimated, 0, reached_since(is_optimal, at, ends)),
            n=np.full(len(trials), landscapes.n),
            best_genome=ledger.best_genome,
            population_mean=signed(ledger.population_mean, minimize),
            entropy=np.where(
                np.isnan(ledger.population_mean[:, : self._entropy.shape[1]]), np.nan, self._entropy
            ),
            attributes=self._attributes,
            converged_at=self._converged_at,
            random_mean=signed(landscapes.random_mean(), minimize),
            improvement_count=counts,
            improvement_at=at,
            improvement_to=signed(to, minimize),
            learned_length=np.array([len(text) for text in learned], np.int64),
            learned_text=np.frombuffer(b"".join(learned), np.uint8),
        )
