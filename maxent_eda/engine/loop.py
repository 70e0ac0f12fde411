"""Every evaluation of every algorithm passes through this trial loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.blas import one_blas_thread
from maxent_eda.compute.tape import Tape
from maxent_eda.compute.turns import Poll, never_stop
from maxent_eda.engine.recorder import Recorder
from maxent_eda.engine.repair import Repair
from maxent_eda.engine.search import LeaveTape, Start, Starter
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blackbox.objective import Objective, ObjectiveProblem

# Raise it with any change to this package that gives the trials of every algorithm other numbers.
REVISION = 1

# A kernel cannot see Ctrl-C, so it returns after this many evaluations times loci: a few milliseconds for
# single flips, and under a second if every locus changes each time.
_LOCI_PER_TURN = 2**25
_CALLS_PER_TURN = 2**12  # of a Python objective; fewer for long genomes, which are kept until the turn ends
_BATCHES_OFF_TAPE = 50  # before a search that has left the tape gets a new one, which takes time to record


@dataclass(frozen=True)
class Setup:
    """This is all that decides the trials of one algorithm on one problem."""

    problem: Problem
    starter: Starter
    seed: int
    evaluations: int
    stop_at_optimum: bool = False
    told_blocks: bool = False
    never_ends: bool = False
    records_entropy: bool = False
    attributes: tuple[str, ...] = ()  # of a user's class, to record
    allowed: Array | None = None  # as in `Start`


class Loop:
    """Runs one algorithm on a batch of trials of one problem."""

    def __init__(
        self, setup: Setup, trials: Ints, poll: Poll = never_stop, landscapes: Landscapes | None = None
    ) -> None:
        """Start the algorithm on the trials with these numbers. Nothing is evaluated yet.

        `poll` is called many times a second, and can raise to end the loop. `landscapes` evaluates the
        strings, and is by default what the problem opens for these trials.
        """
        problem = setup.problem
        if setup.told_blocks and problem.scopes_vary and len(trials) > 1:
            raise ValueError("trials whose blocks differ cannot be told them in one batch")
        self.setup = setup
        self.trials = trials
        self.poll = poll
        self.landscapes = landscapes or problem.open(setup.seed, trials)
        self.space = problem.space(self.landscapes.n)
        blocks = self.landscapes.blocks(0) if setup.told_blocks else None
        scopes = blocks.scopes if blocks else None
        start = Start(
            self.space, setup.seed, trials, setup.evaluations, setup.never_ends, scopes, poll, setup.allowed
        )
        self.search = setup.starter(start)
        if problem.noise or (isinstance(problem, ObjectiveProblem) and problem.noisy):
            self.search.expect_noise()
        self.recorder = Recorder(
            self.landscapes, self.space, setup.evaluations, setup.stop_at_optimum, setup.records_entropy
        )
        if setup.attributes:
            self.recorder.keep_attributes(len(setup.attributes))
        if problem.noise:
            self.recorder.add_noise(problem.noise, setup.seed, trials)
        self.budget = setup.evaluations  # of the search; lowering it leaves the rest for `evaluate`
        self.watch: Callable[[Words, Floats], None] | None = None  # sees each batch, and its true values
        self._asked: Words | None = None
        self.repair = Repair(start)  # Whatever is evaluated must have passed through it.
        self.untold: tuple[Words, Floats] | None = None  # the batch that ended the search, and its values

    @property
    def left(self) -> int:
        """The evaluations that the search may still spend."""
        return self.budget - self.recorder.spent

    @property
    def finished(self) -> bool:
        return self.recorder.has_stopped or self.left <= 0

    def run(self) -> Trials:
        """Search until the budget is spent or all trials have stopped, and return their results."""
        # The batch that ends a stretch is never on the tape, so the attributes are read after its `tell`.
        for until in checkpoints(self.budget).tolist() if self.setup.attributes else [self.budget]:
            self.advance(until)
        learned = [self.search.learned().encode()] * len(self.trials)
        return self.recorder.result(self.trials, self.setup.problem.minimize, learned)

    def advance(self, until: int) -> None:
        """Search until each trial has spent `until` evaluations in all, or has stopped.

        An `until` above `self.budget` counts as that. The last batch may go past `until`, since only the
        budget cuts a batch short.
        """
        until = min(until, self.budget)
        needs_python = self.watch or self.space.feasible is not None
        sequential = self.search if isinstance(self.search, SequentialSearch) and not needs_python else None
        if sequential and isinstance(self.landscapes, Objective):
            self._step_with_objective(sequential, self.landscapes, until)
        elif sequential and self.landscapes.is_compiled and until == self.budget:
            self._step_in_kernel(sequential)
        else:
            while self._step_by_tape(until):
                pause = _BATCHES_OFF_TAPE * self.next_batch().shape[2]
                self._step_in_batches(min(until, self.recorder.spent + pause))
            self._step_in_batches(until)

    def next_batch(self) -> Words:
        """Return the batch that the search will evaluate next. Looking at it does not use it up."""
        if self._asked is None:
            self._asked = self.repair.allowed(self.search.ask())
        return self._asked

    def evaluate(self, genomes: Words) -> Floats:
        """Evaluate and count `genomes`, (trials, words, individuals), without telling the search.

        Return their values as an algorithm may know them, with any noise, as (trials, individuals).
        """
        self.poll()
        fitness = self.landscapes.evaluate(genomes, self.setup.stop_at_optimum)
        if self.watch:
            self.watch(genomes, fitness)
        return self.recorder.record(genomes, fitness)

    def _step_by_tape(self, until: int) -> bool:
        """Run all but the last batch before `until` evaluations, by replaying recorded kernel calls.

        `until` counts each trial's evaluations from its start. This is a faster way to the result of
        `_step_in_batches`, which must follow it. It ends early if all trials stop. It evaluates nothing if
        the problem or the search cannot be recorded. Return whether it ended because the search left the
        tape, as for a batch of another size.
        """
        if self.finished or not self._fits_tape():
            return False
        genomes = self.next_batch()
        batches = (until - self.recorder.spent - 1) // genomes.shape[2]
        if batches < 1:
            return False
        evaluation = Tape()
        breeding = Tape()
        fitness = self.landscapes.evaluate_by(genomes, evaluation.add)
        told = self.recorder.with_noise(fitness, evaluation.add)
        if self.setup.stop_at_optimum and len(fitness) > 1:
            breeding.add(self._mask_stopped_trials, told)
        if not self.search.advance_by(genomes, told, breeding.add):
            return False
        self.repair.within_ones_by(genomes, breeding.add)

        def replay() -> None:
            record = self.recorder.recording(genomes, fitness, told)
            for _ in range(batches):
                self.poll()
                for call in evaluation:
                    call()
                if record():
                    if self.recorder.has_stopped:
                        return
                    record = self.recorder.recording(genomes, fitness, told)
                for call in breeding:
                    call()

        if self.search.uses_blas and self.landscapes.is_compiled:
            replay = one_blas_thread(replay)
        elif self.search.uses_blas:  # A user's objective keeps its own threads.
            breeding[:] = map(one_blas_thread, breeding)
        try:
            replay()
        except LeaveTape as left:
            self._asked = self.repair.allowed(*left.args)
            return True
        return False

    def _fits_tape(self) -> bool:
        """Return whether the evaluation of the next batch can go on a tape, and is worth it."""
        if self.watch or self.setup.records_entropy or self.space.feasible is not None:
            return False
        if type(self.landscapes) is Objective and self.landscapes.before_calls is None:
            return self.search.uses_blas and self.next_batch().shape[2] == 1
        return self.landscapes.is_compiled

    def _mask_stopped_trials(self, told: Floats) -> None:
        """Set the rows of stopped trials to 1. They breed on with their batch, and must not make it fail."""
        told[self.recorder.stopped_trials != 0] = 1.0

    def _step_in_batches(self, until: int) -> None:
        """Ask, evaluate and tell until the trials have spent `until` evaluations in all, or have stopped.

        `until` is per trial, and the last batch may go past it. A batch that ends the budget is cut to fit
        it. The search is not told that batch, or one in which the last trial stops. Trials that converge are
        noted, and those of a sequential search then stop.
        """
        recorder = self.recorder
        spent = until if recorder.has_stopped else recorder.spent
        while spent < until:
            genomes = self.next_batch()
            self._asked = None
            if self.setup.records_entropy:
                recorder.note_entropy(genomes)
            if genomes.shape[2] > self.budget - spent:
                genomes = np.ascontiguousarray(genomes[:, :, : self.budget - spent])
            told = self.evaluate(genomes)
            spent_before = spent
            spent = recorder.spent
            if spent >= self.budget or recorder.has_stopped:
                self.untold = genomes[:, :, : spent - spent_before], told[:, : spent - spent_before]
                self._note_attributes(spent_before)
                return
            if self.setup.stop_at_optimum and len(told) > 1:
                told = told.copy()
                self._mask_stopped_trials(told)
            self.search.tell(genomes, told)
            self._note_attributes(spent_before)
            converged = self.search.has_converged()
            if converged is not None:
                recorder.note_convergence(converged, stop=isinstance(self.search, SequentialSearch))
                if recorder.has_stopped:
                    return

    def _note_attributes(self, since: int) -> None:
        """Record the search's attributes at the checkpoints that it has reached after `since` evaluations."""
        if self.setup.attributes:
            self.recorder.note_attributes(since, lambda: self.search.attributes(self.setup.attributes))

    def _step_in_kernel(self, search: SequentialSearch) -> None:
        """Run each trial in turn from its start to its end, with a compiled problem inside the kernel.

        `search` is `self.search`, and must not have begun. A trial ends when it has spent the budget, stops
        at its optimum, or converges. The results go into `self.recorder`.
        """
        turn = 1 + _LOCI_PER_TURN // self.space.n
        for row in range(len(self.trials)):
            state, candidate = search.begin(row, self.landscapes.tracker(row), self.recorder.ledger)
            while self.recorder.allow(row, self.budget, turn):
                self.poll()
                if type(search).step(state, candidate._replace(ledger=self.recorder.ledger)):
                    state = search.renew(row, state)
                    if state is None:
                        self.recorder.note_convergence(self.trials == self.trials[row], stop=True)

    def _step_with_objective(self, search: SequentialSearch, objective: Objective, until: int) -> None:
        """Alternate a call of the Python objective with a step of the search, in a single trial.

        `search` is `self.search`, and `objective` is `self.landscapes`. It ends when the trial has spent
        `until` evaluations in all, or has stopped at its optimum or by converging. The results go into
        `self.recorder`.
        """
        turn = min(_CALLS_PER_TURN, 1 + _LOCI_PER_TURN // objective.n)
        while count := self.recorder.allow(0, until, turn, all_may_improve=True):
            self.poll()
            step, candidate = search.counting_step(self.recorder.ledger)
            # These are looked up once, since the loop below runs for every evaluation.
            stops_at_optimum = self.setup.stop_at_optimum
            value_of = objective.value
            supplied = candidate.supplied.data
            letters = candidate.bits.copy
            key = candidate.genome.tobytes
            for _ in range(count):
                supplied[0] = value_of(letters(), key())  # type: ignore[call-overload]
                if step():
                    search.renew_until_waiting(0)
                    self.recorder.note_convergence(search.has_converged(), stop=True)
                    break
                if stops_at_optimum and objective.reached:
                    break
            objective.flush()
