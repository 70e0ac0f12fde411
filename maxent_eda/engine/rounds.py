"""This module decides what a batch is in a single search: how many strings it has, and which.

`Rounds` builds from an algorithm's portions the batches that `maximize` evaluates side by side.
Genomes have the shape (words, individuals), except in the methods of `Search`.
"""

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.engine.loop import Loop
from maxent_eda.engine.portions import Portions
from maxent_eda.engine.search import Search

_MOST_IDLE_ASKS = 1000  # in a row, for strings that are all known


class Stop(Exception):
    """Ends a search before its budget does. Nothing is wrong."""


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
        # Once a caller sets this, calls may fail. It must keep it up to date, and none of these is repeated.
        self.failed: set[bytes] | None = None
        self._tried: set[bytes] = set()  # the strings that have had a call, if calls may fail
        self._repeated = 0  # strings at the start of the latest round, which the search is not told

    @property
    def is_needed(self) -> bool:
        """Whether the rounds differ from the search's own batches."""
        is_resized = self.unit > 1 or (self._batch and not self.portions.is_sequential)
        return bool(is_resized or self.known or self._first.size or self.failed is not None)

    def tell_known(self, genomes: Words, fitness: Floats) -> None:
        """Tell the search these values now, and again in place of any call that it wants on them.

        NaN stands for a call that failed.
        """
        fitness = np.where(np.isnan(fitness), -np.inf, fitness)
        self.known = dict(zip(genome_bytes(genomes), fitness.tolist(), strict=True))
        self.portions.tell(genomes, fitness)

    def ask(self) -> Words:
        """Return the next packed genomes to evaluate side by side, as (1, words, individuals).

        Planned repeats come first, then the user's initial strings, and then the search's. A round has the
        user's `batch` size, or else about the search's own, rounded up to a multiple of the workers. It keeps
        within the budget that is left. Raise `Stop` if the round has no initial strings and the search gives
        only strings whose values are known. If it gives too few others, the round is smaller.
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
        try:
            while genomes.shape[1] < wanted:
                taken = users if self.failed is None else genomes
                genomes = np.hstack([genomes, self._new(wanted - genomes.shape[1], taken)])
        except Stop:
            if not genomes.size:
                raise
        checked = users.shape[1] if genomes.shape[1] > users.shape[1] else 0  # the search's first, if any
        repeats = ([genomes[:, [checked]]] * self.checks + self.repeats)[:repeated]
        self.repeats = []
        self.checks = 0
        self.size = min(genomes.shape[1], most) + repeated
        return np.ascontiguousarray(np.hstack([*repeats, genomes[:, :most]])[np.newaxis])

    def tell(self, genomes: Words, fitness: Floats) -> None:
        if self.failed is not None:
            self._tried.update(genome_bytes(genomes[0]))
        self.portions.tell(genomes[0, :, self._repeated :], fitness[0, self._repeated :])

    def evaluate(self, genomes: Words, count: int) -> None:
        """Make `count` calls of the objective, cycling through the packed `genomes`, (words, individuals).

        `count` is the total, and at least 1. The calls form batches of their own. They count toward the
        budget, which the caller must see that they fit. The search is not told their values. A string drops
        out once it has failed, and the calls end if none is left.
        """
        size = self._batch if self._batch and self._loop.search is self else count
        if self.failed is not None:
            size = self.unit
        for start in range(0, count, size):
            if self.failed:
                genomes = genomes[:, [key not in self.failed for key in genome_bytes(genomes)]]
            if not genomes.size:
                return
            places = np.arange(start, min(start + size, count)) % genomes.shape[1]
            self._loop.evaluate(np.ascontiguousarray(genomes[np.newaxis, :, places]))

    def expect_noise(self) -> None:
        self.known = {}  # One value no longer settles what a string is worth.
        self.portions.search.expect_noise()

    def _new(self, count: int | None, taken: Words) -> Words:
        """Return packed genomes from the search, as (words, individuals), that still need to be evaluated.

        It asks for `count`, or for the search's own batch if that is None. It leaves out those in `taken`,
        which is (words, individuals) too, and those that have failed or have a value in `self.known`, which
        the search is told instead. If calls may fail, a string's first call has a round to show that before
        any other. It asks again until at least one is left, and raises `Stop` after too many tries.
        """
        in_round = set(genome_bytes(taken)) - self._tried
        failed = self.failed or set()
        for _ in range(_MOST_IDLE_ASKS + 100 * len(self.known) + len(failed)):
            genomes = self.portions.ask(count)
            if not self.known and not in_round and self.failed is None:
                return genomes
            keys = genome_bytes(genomes)
            values = np.array([self.known.get(key, -np.inf if key in failed else np.nan) for key in keys])
            is_known = ~np.isnan(values)
            self.portions.tell(genomes[:, is_known], values[is_known])
            new = []
            for place in np.flatnonzero(~is_known).tolist():
                if keys[place] not in in_round:
                    new.append(place)
                if self.failed is not None and keys[place] not in self._tried:
                    in_round.add(keys[place])
            if new:
                return genomes[:, new]
        raise Stop("the algorithm asks only for strings whose values are known")
