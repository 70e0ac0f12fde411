"""The trial loop. Every evaluation of every algorithm passes through here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.streams import Purpose, new_streams
from maxent_eda.engine.recorder import Recorder, add_noise
from maxent_eda.engine.search import Start, Starter
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.base import Problem


@dataclass(frozen=True)
class Setup:
    """All that decides the trials of one algorithm on one problem."""

    problem: Problem
    starter: Starter
    seed: int
    evaluations: int
    stop_at_optimum: bool = False
    told_blocks: bool = False


class Loop:
    """One of the problem's batches of trials, advancing in step."""

    def __init__(self, setup: Setup, trials: Ints) -> None:
        problem = setup.problem
        if setup.told_blocks and problem.scopes_vary and len(trials) > 1:
            raise ValueError("trials whose blocks differ cannot be told them in one batch")
        self.setup, self.trials = setup, trials
        self.landscapes = problem.open(setup.seed, trials)
        blocks = self.landscapes.blocks(0) if setup.told_blocks else None
        scopes = blocks.scopes if blocks else None
        self.search = setup.starter(Start(self.landscapes.n, setup.seed, trials, scopes))
        self.recorder = Recorder(self.landscapes, setup.evaluations, setup.stop_at_optimum)
        self.spent = 0
        self.budget = setup.evaluations  # of the search; lowering it leaves the rest for `evaluate`
        self.has_stopped = False
        self.watch: Callable[[Words, Floats], None] | None = None  # sees each batch, and its true values
        self._asked: Words | None = None

    @property
    def finished(self) -> bool:
        return self.has_stopped or self.spent >= self.budget

    def run(self) -> Trials:
        self.advance(self.budget)
        learned = [self.search.learned().encode()] * len(self.trials)
        return self.recorder.result(self.trials, self.setup.problem.minimize, learned)

    def advance(self, until: int) -> None:
        """Search until so many evaluations are spent. Only the budget cuts a batch short."""
        while self.spent < until and not self.finished:
            genomes, self._asked = self.next_batch(), None
            if genomes.shape[2] > (left := self.budget - self.spent):
                genomes = np.ascontiguousarray(genomes[:, :, :left])
            told = self.evaluate(genomes)
            if not self.finished:
                if self.setup.stop_at_optimum:
                    # Trials that have stopped idle on with their batch, and must not fail it.
                    told = np.where(self.recorder.has_stopped[:, np.newaxis], 1.0, told)
                self.search.tell(genomes, told)

    def resume(self, spent: int) -> None:
        """Go on after stopping at what was taken for the optimum, in the middle of a batch."""
        self.has_stopped, self.spent = False, spent
        self.recorder.has_stopped[:], self.recorder.spent[:] = False, spent

    def next_batch(self) -> Words:
        if self._asked is None:
            self._asked = self.search.ask()
        return self._asked

    def evaluate(self, genomes: Words) -> Floats:
        """Spend evaluations on these genomes. Returns their values as an algorithm may know them."""
        told = fitness = self.landscapes.evaluate(genomes, self.setup.stop_at_optimum)
        if noise := self.setup.problem.noise:
            told = np.empty_like(fitness)
            add_noise(
                fitness, noise, new_streams(self.setup.seed, Purpose.NOISE, self.trials), self.spent, told
            )
        self.has_stopped = not self.recorder.record(genomes, fitness, told)
        self.spent += genomes.shape[2]
        if self.watch:
            self.watch(genomes, fitness)
        return told
