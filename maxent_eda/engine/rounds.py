"""This module decides what a batch is in a single search: how many strings it has, and which.

An algorithm has batches of its own, its generations. `Portions` hands those out in any size that a caller
wants. `Rounds` builds from portions the batches that `maximize` evaluates side by side.
Genomes have the shape (words, individuals), except in the methods of `Search`.
"""

from collections.abc import Callable
from contextlib import nullcontext, suppress

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.core.errors import InputError
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.search import Search
from maxent_eda.engine.sequential import SequentialSearch

BATCH_ALGORITHMS = ("gibbs", "ga", "maxent", "umda", "pbil", "ecga", "hboa", "random")

_MOST_IDLE_ASKS = 1000  # in a row, for strings that are all known


class Stop(Exception):
    """Ends a search before its budget does. Nothing is wrong."""


class Portions:
    """Hands out a search's generations in portions, and tells it about a generation's worth at a time.

    A population that was told four values would shrink to four.
    """

    def __init__(self, search: Search, generation: int, repair: Callable[[Words], Words]) -> None:
        """Wrap a single trial's `search`, whose first batch has about `generation` strings.

        Each of its batches, (1, words, individuals), passes through `repair` before it is handed out.
        """
        self.search = search
        self.is_sequential = isinstance(search, SequentialSearch)
        self.takes_any_count = type(search).ask_for is not Search.ask_for
        self._generation = generation
        self._repair = repair
        self._spare: Words | None = None  # asked for, and not yet handed out
        self._held: list[tuple[Words, Floats]] = []  # told, and not yet passed on
        self._held_count = 0

    def check_count(self, count: int, algorithm: str) -> None:
        """Raise InputError if `count` strings at once is more than the search can give.

        A sequential search gives only one, and any other gives any number. `algorithm` is its name, for the
        message.
        """
        if count > 1 and self.is_sequential:
            raise InputError(
                f"{algorithm} needs each value before it chooses a string, so it cannot give {count:,} at "
                f"once. These can: {', '.join(BATCH_ALGORITHMS)}, and ea with several `children`"
            )

    def ask(self, count: int | None = None) -> Words:
        """Return `count` genomes as (words, count), or by default the rest of the search's own batch.

        A sequential search gives only one. The search is first given the values that `tell` has held back, if
        they make about a generation or if it defines `ask_for`.
        """
        # A generation ends with the portion that brings it nearest to its size.
        lacking = self._generation - self._held_count
        portion = min(count or self._generation, self._generation)
        if self.takes_any_count or 2 * lacking <= portion:
            self.pass_on()
        if count and self.takes_any_count:
            asked: Words = self._repair(self.search.ask_for(count))[0]
            return asked
        genomes = self._own_batch() if self._spare is None else self._spare
        while count and genomes.shape[1] < count and not self.is_sequential:
            genomes = np.hstack([genomes, self._own_batch()])
        self._spare = genomes[:, count:] if count and genomes.shape[1] > count else None
        return genomes[:, :count]

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Hold `genomes`, (words, individuals), and their values until they are passed on to the search."""
        if len(fitness):
            self._held.append((genomes, fitness))
            self._held_count += len(fitness)

    def pass_on(self) -> None:
        """Tell the search, as one generation, all the values that `tell` has held back.

        The genomes of its last batch that were not yet handed out are dropped. With no values, it does
        nothing.
        """
        if self._held:
            genomes, fitness = self._held[0]
            if len(self._held) > 1:
                genomes, fitness = (np.concatenate(parts, -1) for parts in zip(*self._held, strict=True))
            self._held = []
            self._held_count = 0
            self._spare = None
            self.search.tell(genomes[np.newaxis].copy(), fitness[np.newaxis].copy())

    def _own_batch(self) -> Words:
        genomes: Words = self._repair(self.search.ask())[0]
        self._generation = genomes.shape[1]
        return genomes


class Rounds(Search):
    """Fills each round with any repeats, then the user's strings, then the search's.

    It takes the place of a loop's search only if it `is_needed`, since the search alone is faster.
    """

    def __init__(self, loop: Loop, portions: Portions, batch: int | None, workers: int, first: Words) -> None:
        """Plan the rounds of `loop`, whose search is wrapped in `portions`.

        A round has `batch` strings, or without that the search's own number, rounded up to a multiple of
        `workers`. The genomes `first`, (words, individuals), come before any of the search's.
        """
        self._loop = loop
        self.portions = portions
        self._batch = batch
        self._first = first
        self.unit = batch or workers  # Every round is a multiple of it, as far as the budget allows.
        self.size = self.unit  # of the latest round
        self.known: dict[bytes, float] = {}  # The search gets these values for nothing.
        self.repeats: list[Words] = []  # for the next round, each of shape (words, 1)
        self.checks = 0  # The next round has one of its strings so many more times, to look for noise.
        self._repeated = 0  # strings at the start of the latest round, which the search is not told

    @property
    def is_needed(self) -> bool:
        """Whether the rounds differ from the search's own batches."""
        is_resized = self.unit > 1 or (self._batch and not self.portions.is_sequential)
        return bool(is_resized or self.known or self._first.size)

    def tell_known(self, genomes: Words, fitness: Floats) -> None:
        """Tell the search these values now, and again in place of any call that it wants on them."""
        self.known = dict(zip(genome_bytes(genomes), fitness.tolist(), strict=True))
        self.portions.tell(genomes, fitness)

    def ask(self) -> Words:
        """Return the next packed genomes to evaluate side by side, as (1, words, individuals).

        Planned repeats come first, then the user's initial strings, and then the search's. A round has the
        user's `batch` size, or else about the search's own, rounded up to a multiple of the workers. It keeps
        within the budget that is left. Raise `Stop` if the round has no initial strings and the search gives
        only strings whose values are known.
        """
        room = self._loop.left
        self._repeated = repeated = min(len(self.repeats) + self.checks, min(self.unit, room) - 1)
        most = min(self._batch or room, room) - repeated
        users, self._first = np.hsplit(self._first, [most])
        genomes = users
        if not self._batch and not users.size:
            genomes = self._new(None, users)
            if repeated and not self.portions.takes_any_count:
                genomes = genomes[:, : max(self.unit, genomes.shape[1]) - repeated]
        size = max(genomes.shape[1] + repeated, 1)
        size += -size % self.unit  # so that no worker idles
        wanted = min(size - repeated, most)
        with suppress(Stop) if users.size else nullcontext():  # The user's may be the only new strings.
            while genomes.shape[1] < wanted:
                genomes = np.hstack([genomes, self._new(wanted - genomes.shape[1], users)])
        checked = users.shape[1] if genomes.shape[1] > users.shape[1] else 0  # the search's first, if any
        repeats = ([genomes[:, [checked]]] * self.checks + self.repeats)[:repeated]
        self.repeats = []
        self.checks = 0
        self.size = min(genomes.shape[1], most) + repeated
        return np.ascontiguousarray(np.hstack([*repeats, genomes[:, :most]])[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        self.portions.tell(genomes[0, :, self._repeated :], fitness[0, self._repeated :])

    def evaluate(self, genomes: Words, count: int) -> None:
        """Make `count` calls of the objective, cycling through the packed `genomes`, (words, individuals).

        `count` is the total, and at least 1. The calls form batches of their own. They count toward the
        budget, which the caller must see that they fit. The search is not told their values.
        """
        calls = genomes[np.newaxis, :, np.arange(count) % genomes.shape[1]]
        size = self._batch if self._batch and self._loop.search is self else count
        for start in range(0, count, size):
            self._loop.evaluate(np.ascontiguousarray(calls[:, :, start : start + size]))

    def expect_noise(self) -> None:
        self.known = {}  # One value no longer settles what a string is worth.
        self.portions.search.expect_noise()

    def _new(self, count: int | None, taken: Words) -> Words:
        """Return packed genomes from the search, as (words, individuals), that still need to be evaluated.

        It asks for `count`, or for the search's own batch if that is None. It leaves out those in `taken`,
        which is (words, individuals) too, and those with a value in `self.known`, which the search is told
        instead. It asks again until at least one is left, and raises `Stop` after too many tries.
        """
        in_round = set(genome_bytes(taken))
        for _ in range(_MOST_IDLE_ASKS + 100 * len(self.known)):
            genomes = self.portions.ask(count)
            if not self.known and not in_round:
                return genomes
            keys = genome_bytes(genomes)
            values = np.array([self.known.get(key, np.nan) for key in keys])
            is_known = ~np.isnan(values)
            self.portions.tell(genomes[:, is_known], values[is_known])
            new = genomes[:, [key not in self.known and key not in in_round for key in keys]]
            if new.size:
                return new
        raise Stop("the algorithm asks only for strings whose values are known")
