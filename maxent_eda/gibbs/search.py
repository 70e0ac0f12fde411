"""The Gibbs algorithm: it climbs, tries to learn the fitness exactly, and otherwise backs what has worked."""

from collections.abc import Iterator

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.engine.search import Search
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.exact.learning import LEAST_BUDGET, ExactLearning
from maxent_eda.gibbs.limits import MAX_BATCH
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.portfolio import Portfolio
from maxent_eda.gibbs.process.modeller import ProcessModeller
from maxent_eda.gibbs.regression.modeller import IDLE_SHARE, RegressionModeller
from maxent_eda.gibbs.strategy import Part, Strategy

_MOST_KNOWN = 50  # After so many batches in a row of known strings, the next strategy has its turn.
_MOST_LOST = 3  # Each lost string holds up probing. It ends once so many, and one in a hundred, are lost.
_BLIND_SHARE = 0.2  # After a blind opening a model is unlikely to be found, and gets at most this share.

# A turn is a strategy, the size of its batch, and the portfolio's shares if it is a member of that.
Turn = tuple[Strategy, int, list[float] | None]


class Gibbs(Search):
    """One trial of the algorithm. The engine has packed genomes, and the strategies have rows of letters."""

    def __init__(
        self, space: Space, budget: int, rng: np.random.Generator, without: Part | None = None
    ) -> None:
        """Start a run that plans for `budget` evaluations. `without` names a part to leave out."""
        self.space = space
        self.budget = budget
        self.without = without
        moves = Moves(space, rng)
        self.archive = Archive(moves)
        self.modeller = (
            RegressionModeller(self.archive, budget, without)
            if moves.is_plain
            else ProcessModeller(self.archive, budget)
        )
        self.portfolio = Portfolio(self.modeller, moves, budget, without)
        self.opening = self.portfolio.opening
        self.exact: ExactLearning | None = None
        self.evaluations = 0
        self.proposers: dict[bytes, Strategy] = {}  # of the genomes that were asked for and not yet told
        self.round_size = 1  # the strings that the caller evaluates side by side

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
        """Plan for noisy values from now on. No model of those can be exact."""
        self.archive.is_noisy = True
        self._end_exact_learning()

    def recommendation(self) -> Words | None:
        """Return the best string of the model, which has averaged the noise, or None if there is no model."""
        choice = self.modeller.recommendation()
        return None if choice is None else self.space.pack(choice)

    def learned(self) -> str:
        """Return as JSON a summary of the best model so far, or "" if there is no model of Walsh terms.

        The model of exact learning is used while that goes on, or if it gave up but was right as far as it
        went. Otherwise the regression's model is used, or the abandoned exact one if regression has none.
        """
        is_exact_better = self.exact and (self.exact.is_active or self.exact.is_sparse)
        if isinstance(self.modeller, RegressionModeller) and self.modeller.model and not is_exact_better:
            return self.modeller.learned().to_json()
        learned = self.exact.learned() if self.exact else None
        return learned.to_json() if learned else ""

    def _next_batch(self, room: int | None) -> Array:
        """Return new strings from the first strategy that has any, or else uniform ones.

        They are (strings, n) letters, and repeat known ones only if the space has no others. There is at
        least one row, and at most `room` unless that is None. They are noted as waiting for their values,
        with their proposer. A turn that the portfolio gave is charged to that member's share.
        """
        for strategy, count, shares in self._turns(room):
            genomes = self._new_strings(strategy, min(count, MAX_BATCH))[:room]
            if len(genomes):
                for genome in genomes:
                    self.proposers[genome.tobytes()] = strategy
                if shares:
                    self.portfolio.charge(strategy, len(genomes), shares)
                break
        else:
            genomes = self.archive.any_new(room or MAX_BATCH)
        self.archive.wait_for(genomes)
        return genomes

    def _turns(self, room: int | None) -> Iterator[Turn]:
        """Yield (strategy, number of strings to ask it for, shares), in the order to try the strategies.

        `room` is the most strings that the caller wants, or None to let each strategy choose. The shares are
        the portfolio's fractions for its members, or None for a turn that is not charged to it. Those come
        first: the model's while all values are equal, then exact learning's and its checker's. Nothing is
        yielded once the space has no new strings.
        """
        if self.archive.is_exhausted:
            return
        if self.archive.is_flat:  # Nothing can be climbed, and uniform strings search best.
            yield self.modeller, room or max(2, self.evaluations // 4), None
        exact = self.exact
        if exact and exact.is_active and exact.share <= self._most_for_models:
            yield exact, room or exact.batch, None
            if exact.checker and exact.checker.is_due:
                yield exact.checker, room or exact.checker.batch, None
        shares = self._shares()
        for strategy, share in self.portfolio.in_turn(shares):
            count = min(room, max(strategy.batch, round(room * (share or 1)))) if room else strategy.batch
            yield strategy, count, shares

    @property
    def _most_for_models(self) -> float:
        return _BLIND_SHARE if self.opening.is_blind and not self.archive.is_noisy else 1.0

    def _shares(self) -> list[float]:
        """Return the fractions of the next evaluations for the model, the climber, P3 and the GA, in order.

        They sum to 1. The model gets none during exact learning, or during the opening sweep while it lacks
        data. If exact learning has given up on a sparse function, this may set the tabu search's temperature,
        and the climber gets all while that is above 0. If it has given up on any other, this sets the
        regression's `is_favoured`, which lengthens its trial period, to `exact.needs_regression`.
        """
        exact = self.exact
        portfolio = self.portfolio
        if exact and exact.is_active:
            return portfolio.shares(0.0)
        if not self.opening.is_over and not self.modeller.has_data:
            return portfolio.shares(0.0) if self.opening.is_blind else portfolio.climber_alone
        if exact and exact.is_sparse:
            # A sum of many small parts, which it cannot afford to learn, is best annealed.
            if not (exact.is_nested or self.opening.is_blind) and portfolio.anneal(self.evaluations):
                return portfolio.climber_alone
            # Regression cannot afford more terms than probing could, but it may see a trend.
            return portfolio.shares(IDLE_SHARE, exact.is_nested)
        if exact and isinstance(self.modeller, RegressionModeller):
            self.modeller.is_favoured = exact.needs_regression
        return portfolio.shares(min(self.modeller.share, self._most_for_models))

    def _new_strings(self, strategy: Strategy, count: int) -> Array:
        """Ask the strategy for `count` strings, and return the new ones as rows. There may be none.

        The rows have n letters, and neither have a value nor wait for one. The strategy is told at once any
        values that are known already. If that leaves nothing new, it is asked again, a limited number of
        times.
        """
        for _ in range(_MOST_KNOWN):
            genomes = strategy.ask(count)
            new = self.archive.are_new(genomes)
            if all(new):
                return genomes
            values = self.archive.values(genomes)
            known = ~np.isnan(values)
            if known.any():
                strategy.tell(genomes[known], values[known])
            if new.any() or not known.any():
                break
        return np.asarray(genomes[new])

    def _learn(self, proposer: Strategy | None, genomes: Array, fitness: Floats) -> None:
        """Pass `genomes`, (strings, n) letters, and their values to the proposer, archive and models.

        `proposer` is the strategy that chose them all, or None. Only strings that had no value go to the
        models. A new best string is passed to the portfolio. It may start exact learning if these values end
        the opening sweep, and ends that if too many strings that were handed out never got values.
        """
        archive = self.archive
        self.evaluations += len(fitness)
        if proposer and proposer is not self.exact:
            proposer.tell(genomes, fitness)
        best_before = archive.best_fitness
        was_flat = archive.is_flat
        new = archive.add(genomes, fitness)
        improved = archive.best_fitness > best_before
        if improved:
            self.portfolio.note_best(proposer, archive.best, archive.best_fitness)
        if self.exact and not self.exact.checker and archive.lost > _MOST_LOST + archive.count // 100:
            self._end_exact_learning()
        if any(new):
            rows = slice(None) if all(new) else new
            self.modeller.note(genomes[rows], fitness[rows], proposer in (None, self.modeller), improved)
            if self.exact:
                self.exact.note(genomes[rows], fitness[rows], proposer)
        if not self.opening.is_over and proposer and not was_flat:
            self.opening.note(len(new), improved, self.evaluations)
            if self.opening.is_over:
                self._begin_exact_learning()

    def _begin_exact_learning(self) -> None:
        """Set `exact` to a new attempt to learn the fitness exactly, where that can work.

        It does nothing unless the strings are binary with no limit on the ones, no noise is known, and at
        least `LEAST_BUDGET` evaluations per locus are left.
        """
        left = self.budget - self.evaluations
        if self.archive.moves.is_plain and not self.archive.is_noisy and left >= LEAST_BUDGET * self.space.n:
            self.exact = ExactLearning(
                self.archive, self.evaluations, self.budget, self.round_size, self.without
            )

    def _end_exact_learning(self) -> None:
        self.exact = None
        self.portfolio.tabu.temperature = 0.0
