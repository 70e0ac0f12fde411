"""The trial loop. Every evaluation of every algorithm passes through here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.compute.tape import Tape
from maxent_eda.compute.turns import Poll, never_stop
from maxent_eda.engine.limit import repaired
from maxent_eda.engine.recorder import Recorder
from maxent_eda.engine.search import Start, Starter
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blackbox.objective import Objective, ObjectiveProblem

# Raise it with any change to this package that gives the trials of every algorithm other numbers.
REVISION = 1

# A kernel cannot see Ctrl-C, so it returns after this many evaluations times loci: a few milliseconds for
# single flips, and under a second if every locus changes each time.
_LOCI_PER_TURN = 2**25
_CALLS_PER_TURN = 2**12  # of a Python objective; fewer for long genomes, which are kept until the turn ends


@dataclass(frozen=True)
class Setup:
    """All that decides the trials of one algorithm on one problem."""

    problem: Problem
    starter: Starter
    seed: int
    evaluations: int
    stop_at_optimum: bool = False
    told_blocks: bool = False
    never_ends: bool = False
    records_entropy: bool = False


class Loop:
    """One of the problem's batches of trials."""

    def __init__(self, setup: Setup, trials: Ints, poll: Poll = never_stop) -> None:
        """`poll` is called many times a second, and can raise to end the loop."""
        problem = setup.problem
        if setup.told_blocks and problem.scopes_vary and len(trials) > 1:
            raise ValueError("trials whose blocks differ cannot be told them in one batch")
        self.setup, self.trials, self.poll = setup, trials, poll
        self.landscapes = problem.open(setup.seed, trials)
        self.space = problem.space(self.landscapes.n)
        blocks = self.landscapes.blocks(0) if setup.told_blocks else None
        scopes = blocks.scopes if blocks else None
        start = Start(self.space, setup.seed, trials, setup.evaluations, setup.never_ends, scopes, poll)
        self.search = setup.starter(start)
        if problem.noise or (isinstance(problem, ObjectiveProblem) and problem.noisy):
            self.search.expect_noise()
        self.recorder = Recorder(self.landscapes, self.space, setup.evaluations, setup.stop_at_optimum)
        if setup.records_entropy:
            self.recorder.add_entropy()
        if problem.noise:
            self.recorder.add_noise(problem.noise, setup.seed, trials)
        self.budget = setup.evaluations  # of the search; lowering it leaves the rest for `evaluate`
        self.watch: Callable[[Words, Floats], None] | None = None  # sees each batch, and its true values
        self._asked: Words | None = None
        self._repair_streams = new_streams(setup.seed, Purpose.REPAIR, trials)

    @property
    def finished(self) -> bool:
        return self.recorder.has_stopped or self.recorder.spent >= self.budget

    def run(self) -> Trials:
        self.advance(self.budget)
        learned = [self.search.learned().encode()] * len(self.trials)
        return self.recorder.result(self.trials, self.setup.problem.minimize, learned)

    def advance(self, until: int) -> None:
        """Search until so many evaluations are spent. Only the budget cuts a batch short."""
        search, landscapes = self.search, self.landscapes
        if isinstance(search, SequentialSearch) and not self.watch:
            if isinstance(landscapes, Objective):
                return self._step_with_objective(search, landscapes, min(until, self.budget))
            if landscapes.is_compiled and until >= self.budget:
                return self._step_in_kernel(search, landscapes)
        if landscapes.is_compiled and not (
            self.watch or self.setup.records_entropy or self.setup.problem.noise
        ):
            self._step_by_tape(min(until, self.budget))
        return self._step_in_batches(min(until, self.budget))

    def next_batch(self) -> Words:
        if self._asked is None:
            self._asked = self.repaired(self.search.ask())
        return self._asked

    def repaired(self, genomes: Words) -> Words:
        """A batch within `ones`. Whatever is evaluated must have passed through here."""
        return repaired(genomes, self.space, self._repair_streams) if self.space.is_limited else genomes

    def evaluate(self, genomes: Words) -> Floats:
        """Spend evaluations on these genomes. Returns their values as an algorithm may know them."""
        self.poll()
        fitness = self.landscapes.evaluate(genomes, self.setup.stop_at_optimum)
        if self.watch:
            self.watch(genomes, fitness)
        return self.recorder.record(genomes, fitness)

    def _step_by_tape(self, until: int) -> None:
        """All but the last batch of `_step_in_batches`, or none if the search cannot go on a tape."""
        recorder, poll, evaluation, breeding = self.recorder, self.poll, Tape(), Tape()
        if self.finished or (genomes := self.next_batch()).shape[2] >= until - recorder.spent:
            return
        fitness = self.landscapes.evaluate_by(genomes, evaluation.add)
        if self.setup.stop_at_optimum and len(fitness) > 1:
            breeding.add(self._idle, fitness)
        if not self.search.advance_by(genomes, fitness, breeding.add):
            return
        record = recorder.recording(genomes, fitness)
        for _ in range((until - recorder.spent - 1) // genomes.shape[2]):
            poll()
            for call in evaluation:
                call()
            if record():
                if recorder.has_stopped:
                    return
                record = recorder.recording(genomes, fitness)
            for call in breeding:
                call()

    def _idle(self, told: Floats) -> None:
        """Trials that have stopped idle on with their batch, and must not fail it."""
        told[self.recorder.stopped_trials != 0] = 1.0

    def _step_in_batches(self, until: int) -> None:
        """All trials advance in step, and so share Python's cost per generation."""
        recorder, search, setup = self.recorder, self.search, self.setup
        spent = until if recorder.has_stopped else recorder.spent
        while spent < until:
            genomes, self._asked = self.next_batch(), None
            if setup.records_entropy:
                recorder.note_entropy(genomes)
            if genomes.shape[2] > self.budget - spent:
                genomes = np.ascontiguousarray(genomes[:, :, : self.budget - spent])
            told = self.evaluate(genomes)
            if (spent := recorder.spent) >= self.budget or recorder.has_stopped:
                return
            if setup.stop_at_optimum and len(told) > 1:
                self._idle(told := told.copy())
            search.tell(genomes, told)
            if (converged := search.has_converged()) is not None:
                recorder.note_convergence(converged, isinstance(search, SequentialSearch))
                if recorder.has_stopped:
                    return

    def _step_in_kernel(self, search: SequentialSearch, landscapes: Landscapes) -> None:
        recorder, step, turn = self.recorder, type(search).step, 1 + _LOCI_PER_TURN // landscapes.n
        for row in range(len(self.trials)):
            state, candidate = search.begin(row, landscapes.tracker(row), recorder.ledger)
            while recorder.allow(row, self.budget, turn):
                self.poll()
                if step(state, candidate._replace(ledger=recorder.ledger)):
                    state = search.renew(row, state)
                    if state is None:
                        recorder.note_convergence(self.trials == self.trials[row], stop=True)

    def _step_with_objective(self, search: SequentialSearch, objective: Objective, until: int) -> None:
        recorder, stop, value = self.recorder, self.setup.stop_at_optimum, objective.value
        turn = min(_CALLS_PER_TURN, 1 + _LOCI_PER_TURN // objective.n)
        while count := recorder.allow(0, until, turn, all_may_improve=True):
            self.poll()
            step, candidate = search.counting_step(recorder.ledger)
            supplied, string, key = candidate.supplied.data, candidate.bits.copy, candidate.genome.tobytes
            for _ in range(count):
                supplied[0] = value(string(), key())  # type: ignore[call-overload]
                if step():
                    search.renew_until_waiting(0)
                    recorder.note_convergence(search.has_converged(), stop=True)
                    break
                if stop and objective.reached:
                    break
            objective.flush()
