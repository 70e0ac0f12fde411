"""Gets from one trial's search as many strings as a caller can evaluate at once, whatever its own batch."""

from collections.abc import Callable

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.search import Search

_MOST_IDLE_ASKS = 1000  # in a row, for strings that are all known


class Stop(Exception):
    """Ends a search before its budget does. Nothing is wrong."""


class Portions:
    """Hands out a search's generations in portions, and tells it about a generation's worth at a time.

    A population that was told four values would shrink to four. Genomes have the shape (words, individuals).
    """

    def __init__(self, search: Search, generation: int, repair: Callable[[Words], Words]) -> None:
        """`generation` is about the size of the search's first batch."""
        self.search, self._generation, self._repair = search, generation, repair
        self.takes_any_count = type(search).ask_for is not Search.ask_for
        self._spare: Words | None = None  # asked for, and not yet handed out
        self._held: list[tuple[Words, Floats]] = []
        self._held_count = 0

    def ask(self, count: int | None = None) -> Words:
        """By default a batch of the search's own size."""
        # A generation ends with the portion that brings it nearest to its size.
        lacking = self._generation - self._held_count
        portion = min(count or self._generation, self._generation)
        if self.takes_any_count or 2 * lacking <= portion:
            self.pass_on()
        if count and self.takes_any_count:
            asked: Words = self._repair(self.search.ask_for(count))[0]
            return asked
        genomes = self._own_batch() if self._spare is None else self._spare
        while count and genomes.shape[1] < count:
            genomes = np.hstack([genomes, self._own_batch()])
        self._spare = genomes[:, count:] if count and genomes.shape[1] > count else None
        return genomes[:, :count]

    def tell(self, genomes: Words, fitness: Floats) -> None:
        if len(fitness):
            self._held.append((genomes, fitness))
            self._held_count += len(fitness)

    def pass_on(self) -> None:
        """All that is held, as one generation."""
        if self._held:
            genomes, fitness = self._held[0]
            if len(self._held) > 1:
                genomes, fitness = (np.concatenate(parts, -1) for parts in zip(*self._held, strict=True))
            self._held, self._held_count, self._spare = [], 0, None
            self.search.tell(genomes[np.newaxis].copy(), fitness[np.newaxis].copy())

    def _own_batch(self) -> Words:
        genomes: Words = self._repair(self.search.ask())[0]
        self._generation = genomes.shape[1]
        return genomes


class Rounds(Search):
    """Fills each round with any repeats, then the user's strings, then the search's."""

    def __init__(self, portions: Portions, batch: int | None, workers: int, first: Words) -> None:
        self.portions, self.batch, self._first = portions, batch, first
        self.unit = batch or workers  # Every round is a multiple of it, as far as the budget allows.
        self.size = self.unit  # of the latest round
        self.room = 0  # in the budget
        self.known: dict[bytes, float] = {}  # The search gets these values for nothing.
        self.repeats: list[Words] = []  # for the next round, each of shape (words, 1)
        self.repeats_of_first = 0  # of the next round's first string
        self._repeated = 0

    def ask(self) -> Words:
        repeated = min(len(self.repeats) + self.repeats_of_first, min(self.unit, self.room) - 1)
        most = min(self.batch or self.room, self.room) - repeated
        genomes, self._first = self._first[:, :most], self._first[:, most:]
        if not self.batch and not genomes.size:
            genomes = self._new(None)
            if repeated and not self.portions.takes_any_count:
                genomes = genomes[:, : max(self.unit, genomes.shape[1]) - repeated]
        size = max(genomes.shape[1] + repeated, 1)
        size += -size % self.unit  # so that no worker idles
        while (missing := min(size - repeated, most) - genomes.shape[1]) > 0:
            genomes = np.hstack([genomes, self._new(missing)])
        repeats = ([genomes[:, :1]] * self.repeats_of_first + self.repeats)[:repeated]
        self.repeats, self.repeats_of_first, self._repeated = [], 0, repeated
        self.size = min(genomes.shape[1], most) + repeated
        return np.ascontiguousarray(np.hstack([*repeats, genomes[:, :most]])[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.portions.tell(genomes[0, :, self._repeated :], fitness[0, self._repeated :])

    def expect_noise(self) -> None:
        self.portions.search.expect_noise()

    def recommendation(self) -> Words | None:
        return self.portions.search.recommendation()

    def learned(self) -> str:
        return self.portions.search.learned()

    def _new(self, count: int | None) -> Words:
        """At least one string whose value is unknown, and at most `count`."""
        for _ in range(_MOST_IDLE_ASKS + 100 * len(self.known)):
            genomes = self.portions.ask(count)
            if not self.known:
                return genomes
            values = np.array([self.known.get(key, np.nan) for key in genome_bytes(genomes)])
            is_new = np.isnan(values)
            self.portions.tell(genomes[:, ~is_new], values[~is_new])
            if is_new.any():
                return genomes[:, is_new]
        raise Stop("the algorithm asks only for strings whose values are known")
