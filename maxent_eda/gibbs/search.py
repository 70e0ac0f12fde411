"""The Gibbs algorithm: it climbs, tries to learn the fitness exactly, and otherwise backs what has worked."""

from collections.abc import Iterator

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, new_generator
from maxent_eda.engine.search import Search, Start
from maxent_eda.gibbs.exact import LEAST_BUDGET, ExactLearning, Pace
from maxent_eda.gibbs.limits import MAX_BATCH
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.modeller import IDLE_SHARE, Modeller
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.portfolio import Portfolio, Source
from maxent_eda.gibbs.process_modeller import ProcessModeller
from maxent_eda.gibbs.settings import Part
from maxent_eda.gibbs.summary import summarise
from maxent_eda.models.learned import Learned

_MOST_KNOWN = 50  # answers from memory in a row; then the next source has its turn
_MOST_LOST = 3  # strings, and one in a hundred; each holds up probing for a while
_BLIND_SHARE = 0.2  # the most for models after a blind opening, since they are a long shot then

# A source, the size of its batch, and the portfolio's shares if it is one of those.
Turn = tuple[Source, int, list[float] | None]


class Gibbs:
    def __init__(
        self, space: Space, budget: int, rng: np.random.Generator, without: Part | None = None
    ) -> None:
        self.n, self.budget, self.without = space.n, budget, without
        self.moves = moves = Moves(space, rng)
        self.seen = seen = Seen(moves)
        self.modeller = (
            Modeller(seen, budget, without) if moves.is_plain else ProcessModeller(moves, seen, budget)
        )
        self.portfolio = Portfolio(self.modeller, moves, budget, without)
        self.exact: ExactLearning | None = None
        self.evaluations = 0
        self.opening = self.portfolio.opening
        self.sources: dict[bytes, Source] = {}  # of the genomes that were asked for and not yet told
        self.latest: Array | None = None  # the last batch; if it is told at once, it need not be awaited
        self.round = 1  # the strings that the caller evaluates side by side

    def ask(self) -> Array:
        """A batch of its own size."""
        self._await_untold()
        return self._proposals(None)

    def ask_for(self, count: int) -> Array:
        """Exactly so many genomes. None is known or waiting for its value, until the space has no others."""
        batches, left, self.round = [], count, count
        while left:
            self._await_untold()
            batches.append(self._proposals(min(left, MAX_BATCH)))
            left -= len(batches[-1])
        return np.vstack(batches)

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """In any order. Genomes that it did not ask for go to the model."""
        genomes = genomes.astype(np.uint8)
        if self.latest is not None and genomes.tobytes() == self.latest.tobytes():
            self.latest = None
        self._await_untold()
        self.seen.stop_waiting(genomes)
        sources = [self.sources.pop(genome.tobytes(), None) for genome in genomes]
        if len(self.sources) > 2 * len(self.seen.waiting):  # Some were lost.
            self.sources = {key: source for key, source in self.sources.items() if key in self.seen.waiting}
        for source in (distinct := dict.fromkeys(sources)):
            rows = [own is source for own in sources] if len(distinct) > 1 else slice(None)
            self._learn(source, genomes[rows], fitness[rows])

    def expect_noise(self) -> None:
        """Plan for noisy values from now on. No model of those can be exact."""
        self.seen.is_noisy = True
        self._end_exact_learning()

    def learned(self) -> Learned | None:
        exact, modeller = self.exact, self.modeller
        if (
            isinstance(modeller, Modeller)
            and modeller.model
            and not (exact and (exact.is_active or exact.is_sparse))
        ):
            return summarise(modeller.model, modeller.unseen(), self.seen)
        return exact.learned() if exact else None

    def _await_untold(self) -> None:
        if self.latest is not None:
            self.seen.wait_for([genome.tobytes() for genome in self.latest])
            self.latest = None

    def _proposals(self, room: int | None) -> Array:
        """From the first source that has any new strings; at most `room` of them."""
        for source, count, shares in () if self.seen.is_exhausted else self._turns(room):
            if len(genomes := self._new(source, min(count, MAX_BATCH))[:room]):
                for genome in genomes:
                    self.sources[genome.tobytes()] = source
                if shares:
                    self.portfolio.charge(source, len(genomes), shares)
                break
        else:
            genomes = self.seen.any_new(room or MAX_BATCH)
        self.latest = genomes.astype(np.uint8)
        return genomes

    def _turns(self, room: int | None) -> Iterator[Turn]:
        """The sources in the order of their claims."""
        exact = self.exact
        if self.seen.is_flat:  # Nothing can be climbed, and uniform strings search best.
            yield self.modeller, room or max(2, self.evaluations // 4), None
        if exact and exact.is_active and exact.share <= self._most_for_models:
            yield exact, room or 0, None
            if exact.checker and exact.checker.is_due:
                yield exact.checker, room or exact.checker.batch, None
        shares = self._shares()
        for source, batch, share in self.portfolio.in_turn(shares):
            yield source, min(room, max(batch, round(room * (share or 1)))) if room else batch, shares

    @property
    def _most_for_models(self) -> float:
        return _BLIND_SHARE if self.opening.is_blind and not self.seen.is_noisy else 1.0

    def _shares(self) -> list[float]:
        exact, modeller, portfolio, opening = self.exact, self.modeller, self.portfolio, self.opening
        if exact and exact.is_active:
            return portfolio.shares(0.0)
        if not opening.is_over and not modeller.has_data:
            return portfolio.shares(0.0) if opening.is_blind else portfolio.climber_alone
        if exact and exact.is_sparse:
            # A sum of many small parts, which it cannot afford to learn, is best annealed.
            if not (exact.is_nested or opening.is_blind) and portfolio.anneals(self.evaluations):
                return portfolio.climber_alone
            # Regression cannot afford more terms than probing could, but it may see a trend.
            return portfolio.shares(IDLE_SHARE, exact.is_nested)
        if exact and isinstance(modeller, Modeller):
            modeller.is_favoured = exact.needs_regression
        return portfolio.shares(min(modeller.share, self._most_for_models))

    def _new(self, source: Source, count: int) -> Array:
        """A source is told at once the values that are known already."""
        for _ in range(_MOST_KNOWN):
            genomes = source.ask(count)
            if all(new := self.seen.are_new(genomes)):
                return genomes
            values = self.seen.values(genomes)
            if (known := ~np.isnan(values)).any():
                source.tell(genomes[known], values[known])
            if new.any() or not known.any():
                break
        return np.asarray(genomes[new])

    def _learn(self, source: Source | None, genomes: Array, fitness: Floats) -> None:
        seen, exact, modeller = self.seen, self.exact, self.modeller
        self.evaluations += len(fitness)
        if source and source is not exact:
            source.tell(genomes, fitness)
        best_before, was_flat = seen.best_fitness, seen.is_flat
        new = seen.add(genomes, fitness)
        if improved := seen.best_fitness > best_before:
            self.portfolio.note_best(source, seen.best, seen.best_fitness)
        if exact and not exact.checker and seen.lost > _MOST_LOST + seen.count // 100:
            self._end_exact_learning()
        if not all(new):
            genomes, fitness = genomes[new], fitness[new]
        if len(fitness):
            modeller.note(genomes, fitness, source in (None, modeller), improved)
            if self.exact:
                self.exact.note(genomes, fitness, source)
        if not self.opening.is_over and source and not was_flat:
            self.opening.note(len(new), improved, self.evaluations)
            if self.opening.is_over:
                self._begin_exact_learning()

    def _begin_exact_learning(self) -> None:
        can_be_exact = self.moves.is_plain and not self.seen.is_noisy
        if can_be_exact and self.budget - self.evaluations >= LEAST_BUDGET * self.n:
            self.exact = ExactLearning(
                self.seen, Pace(self.evaluations, self.budget, self.round), self.without
            )

    def _end_exact_learning(self) -> None:
        self.exact = None
        self.portfolio.tabu.heat = 0.0


class GibbsTrial(Search):
    def __init__(self, start: Start, without: Part | None) -> None:
        (trial,) = start.trials
        rng = new_generator(start.seed, Purpose.SEARCH, trial)
        self.algorithm, self.space = Gibbs(start.space, start.evaluations, rng, without), start.space

    def ask(self) -> Words:
        return self.space.pack(self.algorithm.ask()[np.newaxis])

    def ask_for(self, count: int) -> Words:
        return self.space.pack(self.algorithm.ask_for(count)[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.algorithm.tell(self.space.unpack(genomes[0]), fitness[0].copy())

    def expect_noise(self) -> None:
        self.algorithm.expect_noise()

    def recommendation(self) -> Words | None:
        """The choice of the model, which has averaged the noise of all evaluations."""
        choice = self.algorithm.modeller.recommendation()
        return None if choice is None else self.space.pack(choice)

    def learned(self) -> str:
        learned = self.algorithm.learned()
        return learned.to_json() if learned else ""
