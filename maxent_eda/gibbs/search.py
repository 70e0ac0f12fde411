"""The Gibbs algorithm: it asks its strategies for strings by their shares, and shows them all the values."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import MAX_BATCH
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.parts import Part
from maxent_eda.gibbs.scheduler import Scheduler
from maxent_eda.gibbs.shares import shares
from maxent_eda.gibbs.strategies import STRATEGIES
from maxent_eda.gibbs.strategy import Evaluated, Strategy

_MOST_KNOWN = 50  # After so many batches in a row of known strings, the next strategy has its turn.


class Gibbs(Search):
    """One trial of the algorithm. The engine has packed genomes, and the strategies have rows of letters."""

    def __init__(
        self,
        space: Space,
        budget: int,
        rng: np.random.Generator,
        without: Part | None = None,
        allowed: Array | None = None,
    ) -> None:
        """Start a run that plans for `budget` evaluations.

        `without` names a part to leave out. `allowed` has rows of the user's that `space.feasible` allows.
        """
        self.space = space
        self.budget = budget
        self.archive = Archive(Moves(space, rng), allowed)
        self.strategies = {
            kind.name: kind(self.archive, without)
            for kind in STRATEGIES
            if kind.suits(space) and kind.name != without
        }
        self.scheduler = Scheduler(self.strategies)
        self.evaluations = 0
        self.proposers: dict[bytes, Strategy] = {}  # of the genomes that were asked for and not yet told
        self.round_size = 1  # the strings that the caller evaluates side by side
        self.is_noisy = False

    def ask(self) -> Words:
        """Return the next genomes, as (1, words, individuals), in a batch of a size that suits the search."""
        return self.space.pack(self._next_batch(None)[np.newaxis])

    def ask_for(self, count: int) -> Words:
        """Return exactly `count` packed genomes, as (1, words, count), and note that they await values.

        No genome has been evaluated or handed out before, unless the space has no others. `count` is also
        kept as the number of strings that the caller evaluates side by side.
        """
        self.round_size = count
        batches = []
        while count:
            batches.append(self._next_batch(min(count, MAX_BATCH)))
            count -= len(batches[-1])
        return self.space.pack(np.vstack(batches)[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Learn the `fitness`, (1, individuals), of `genomes`, (1, words, individuals).

        They may come in any order, and need not have been asked for.
        """
        strings = self.space.unpack(genomes[0])
        values = fitness[0].copy()
        self.evaluations += len(values)
        self.archive.stop_waiting(strings)
        proposers = [self.proposers.pop(string.tobytes(), None) for string in strings]
        waiting = self.archive.waiting
        if len(self.proposers) > 2 * len(waiting):  # Some were lost.
            self.proposers = {key: proposer for key, proposer in self.proposers.items() if key in waiting}
        distinct = dict.fromkeys(proposers)
        for proposer in distinct:
            rows = [own is proposer for own in proposers] if len(distinct) > 1 else slice(None)
            self._learn(proposer, strings[rows], values[rows])

    def expect_noise(self) -> None:
        self.is_noisy = True

    def recommendation(self) -> Words | None:
        """Return the best string of a model, which has averaged the noise, or None if there is no model."""
        for strategy in self.strategies.values():
            choice = strategy.recommendation()
            if choice is not None:
                return self.space.pack(choice)
        return None

    def importance(self) -> Floats | None:
        """Return each locus's share of the total effects in the last model that predicts, or None."""
        for strategy in reversed(self.strategies.values()):
            effects = strategy.importance()
            if effects is not None and effects.any():
                return np.asarray(effects / effects.sum())
        return None

    def learned(self) -> str:
        """Return as JSON the model of the last strategy in the list that has one to show, or else ""."""
        diagnosis = self.diagnosis()
        for strategy in reversed(self.strategies.values()):
            learned = strategy.learned(diagnosis)
            if learned is not None:
                return learned.to_json()
        return ""

    def diagnosis(self) -> Diagnosis:
        """Return what is known now, with the findings of every strategy."""
        diagnosis = Diagnosis(
            n=self.space.n,
            neighbours=self.space.neighbours,
            budget=self.budget,
            evaluations=self.evaluations,
            round_size=self.round_size,
            is_noisy=self.is_noisy,
            is_flat=self.archive.is_flat,
        )
        for strategy in self.strategies.values():
            diagnosis = strategy.diagnose(diagnosis)
        return diagnosis

    def _next_batch(self, room: int | None) -> Array:
        """Return the strings of the strategy whose turn it is, or uniform ones if no strategy has any.

        They are (strings, n) letters, and repeat known ones only if the space has no others. There is at
        least one row, and at most `room` unless that is None. They are noted as waiting for their values.
        """
        records = {} if self.archive.is_exhausted else dict(self.scheduler.records)
        diagnosis = self.diagnosis()
        while fractions := shares(diagnosis, records):
            name = self.scheduler.most_owed(fractions)
            strategy = self.strategies[name]
            count = strategy.batch
            if room:
                count = min(room, max(count, round(room * fractions[name])))
            genomes = self._new_strings(strategy, min(count, MAX_BATCH), diagnosis)[:room]
            if len(genomes):
                self.scheduler.charge(name, len(genomes), fractions)
                for genome in genomes:
                    self.proposers[genome.tobytes()] = strategy
                break
            del records[name]
            diagnosis = self.diagnosis()  # It may have passed its turn because it has given up.
        else:
            # Batches grow, since a long plateau would otherwise take a long time.
            genomes = self.archive.any_new(room or min(max(2, self.evaluations // 4), MAX_BATCH))
        self.archive.wait_for(genomes)
        return genomes

    def _new_strings(self, strategy: Strategy, count: int, diagnosis: Diagnosis) -> Array:
        """Ask the strategy for `count` strings, and return the new ones as rows. There may be none.

        The rows have n letters, and neither have a value nor wait for one. The strategy is told at once any
        values that are known already. If that leaves nothing new, it is asked again, a limited number of
        times.
        """
        for _ in range(_MOST_KNOWN):
            genomes = strategy.propose(count, diagnosis)
            new = self.archive.are_new(genomes)
            if all(new):
                return genomes
            values = self.archive.values(genomes)
            known = ~np.isnan(values)
            if known.any():
                strategy.observe(Evaluated(genomes[known], values[known], strategy, is_new=False))
            if new.any() or not known.any():
                break
        return np.asarray(genomes[new])

    def _learn(self, proposer: Strategy | None, genomes: Array, fitness: Floats) -> None:
        """Add `genomes`, (strings, n) letters, and their values to the archive, and show the strategies.

        `proposer` is the strategy that chose them all, or None. Only it is shown strings that had a value.
        """
        best_before = self.archive.best_fitness
        new = self.archive.add(genomes, fitness)
        is_best = self.archive.best_fitness > best_before
        if is_best and proposer:
            self.scheduler.credit(proposer.name)
        if not all(new):
            if proposer:
                old = np.logical_not(new)
                proposer.observe(Evaluated(genomes[old], fitness[old], proposer, is_new=False))
            genomes = genomes[new]
            fitness = fitness[new]
        if len(fitness):
            evaluated = Evaluated(genomes, fitness, proposer, is_new=True, is_best=is_best)
            for strategy in self.strategies.values():
                strategy.observe(evaluated)
