"""The strings that have been evaluated, and those that wait for their values, in bounded memory."""

import math
from itertools import chain, repeat

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.engine.repair import Repair
from maxent_eda.engine.search import Start
from maxent_eda.gibbs.limits import MAX_BATCH, MAX_HISTORY_LOCI, MAX_SEEN
from maxent_eda.gibbs.moves import Moves

_DRAWS_PER_KNOWN = 25  # So many uniform draws miss the last new genome with a chance of exp(−25).
# A genome is taken as lost once so many later ones have been told. Probing would wait for it for ever.
_PATIENCE = 100
_PATIENCE_PER_WAITING = 10


class Archive:
    """It keeps the best genome, and the values of the latest by their hashes, so none is paid for twice."""

    def __init__(self, moves: Moves, allowed: Array | None = None) -> None:
        """Start with no values, in the space of `moves`. Until one comes, `best` is a random string.

        `allowed` has any strings of the user's that the space's `feasible` allows.
        """
        self.moves = moves
        self.repair: Repair | None = None
        if moves.space.feasible:
            seed = int(moves.rng.integers(2**63))
            self.repair = Repair(Start(moves.space, seed, np.zeros(1, np.int64), allowed=allowed))
        self.keys = moves.rng.integers(0, 2**64, moves.space.n, np.uint64)  # A hash is genome @ keys.
        self.waiting: dict[bytes, int] = {}  # each genome without a value, and the `count` to give it up at
        self.count = 0  # distinct genomes that were told
        self.lost = 0  # genomes that were given up
        self.recent: dict[int, float] = {}  # values by hash; when it is full, it replaces `older`
        self.older: dict[int, float] = {}  # It shares no key with `recent`.
        self.space_size = moves.space.count(4 * MAX_SEEN) or math.inf  # No larger one could be used up.
        # This is what `known_count` was when a search for a new feasible string last found none.
        self._none_feasible_at: int | None = None
        self.best: Array = moves.uniform(1)[0]
        self.best_fitness = -math.inf
        self.worst_fitness = math.inf
        self.has_whole_history = True
        self._told_letters = bytearray()
        self._told_values: list[float] = []

    @property
    def is_flat(self) -> bool:
        """Whether all values so far are equal."""
        return self.worst_fitness >= self.best_fitness

    @property
    def known_count(self) -> int:
        """The number of strings whose values it holds or waits for."""
        return len(self.recent) + len(self.older) + len(self.waiting)

    @property
    def is_exhausted(self) -> bool:
        """Whether every allowed string has a value or waits for one, as far as is known."""
        return self.known_count >= self.space_size or self.known_count == self._none_feasible_at

    def add(self, genomes: Array, fitness: Floats) -> list[bool]:
        """Record one or more `genomes`, (strings, n) letters, and their values. Return which were new.

        `fitness` has a value for each row. A string is new if it had no value, and otherwise takes its latest
        one. The best string and the history are updated too.
        """
        self._note_as_used(genomes)
        values = fitness.tolist()
        new = []
        for key, value in zip(self._hashes(genomes), values, strict=True):
            new.append(self.older.pop(key, None) is None and key not in self.recent)
            self.recent[key] = value
        self.count += sum(new)
        self.has_whole_history &= len(self._told_letters) + genomes.size <= MAX_HISTORY_LOCI
        if self.has_whole_history:
            self._told_letters += genomes.tobytes()
            self._told_values += values
        if len(self.recent) > MAX_SEEN:
            self.older = self.recent
            self.recent = {}
        self.worst_fitness = min(self.worst_fitness, *values)
        if max(values) > self.best_fitness:
            self.best_fitness = max(values)
            self.best = genomes[values.index(self.best_fitness)].copy()
        return new

    def history(self) -> tuple[Array, Floats]:
        """Return the genomes that were told, as rows, and their values. Past a limit, only the first ones."""
        genomes = np.array(self._told_letters, np.uint8).reshape(-1, len(self.keys))
        return genomes, self.told_values()

    def told_values(self) -> Floats:
        """Return the values of `history`, without a copy of its genomes."""
        return np.array(self._told_values)

    def values(self, genomes: Array) -> Floats:
        """Return the latest value of each row of `genomes`, (strings, n) letters, or NaN if it has none.

        A string that the space's `feasible` rejects has −∞, and so a strategy learns that at no cost.
        """
        keys = self._hashes(genomes)
        values = np.array([self.recent.get(key, self.older.get(key, math.nan)) for key in keys])
        return np.where(self.moves.space.allows(genomes), values, -np.inf) if self.repair else values

    def wait_for(self, genomes: Array) -> None:
        """Note that these rows were handed out, so that they no longer count as new."""
        self._note_as_used(genomes)
        due = self.count + _PATIENCE + _PATIENCE_PER_WAITING * (len(self.waiting) + len(genomes))
        self.waiting.update({genome.tobytes(): due for genome in genomes})

    def stop_waiting(self, genomes: Array) -> None:
        """Take the rows of `genomes`, (strings, n) letters, off the strings that wait for their values.

        Other strings are given up, and counted in `lost`, once too many later ones have been told.
        """
        for genome in genomes:
            self.waiting.pop(genome.tobytes(), None)
        while self.waiting and next(iter(self.waiting.values())) < self.count:
            del self.waiting[next(iter(self.waiting))]
            self.lost += 1

    def waiting_genomes(self) -> Array:
        """Return the strings that were handed out and have no value yet, as (strings, n) letters."""
        return np.frombuffer(b"".join(self.waiting), np.uint8).reshape(-1, len(self.keys))

    def are_new(self, genomes: Array) -> Array:
        """Return a bool array that says for each row of `genomes`, (strings, n) letters, whether it is new.

        It is new unless the archive holds its value, it was handed out and waits for one, it is a copy of a
        row above it, or the space's `feasible` rejects it. Nothing is recorded.
        """
        above: set[int] = set()
        new = []
        for row, key in enumerate(self._hashes(genomes)):
            is_known = key in self.recent or key in self.older or key in above
            new.append(not (is_known or (self.waiting and genomes[row].tobytes() in self.waiting)))
            above.add(key)
        is_new = np.array(new, bool)
        if self.repair:
            is_new[new] = self.moves.space.allows(genomes[is_new])
        return is_new

    def feasible_near(self, genomes: Array) -> Array:
        """Return the rows, with an unused feasible string nearby in place of each that `feasible` rejects."""
        if not self.repair:
            return genomes
        space = self.moves.space
        return np.asarray(space.unpack(self.repair.allowed(space.pack(genomes[np.newaxis]))[0]))

    def any_new(self, count: int) -> Array:
        """Return from one to `count` uniformly random strings, as (strings, n) letters.

        If the space has any left, they are strings that neither have a value nor wait for one. If `feasible`
        rejects what is drawn, they are feasible strings near that. Once no new feasible string is found, they
        are drawn from the known ones.
        """
        if self.repair and self.is_exhausted:
            return self._any_known(count)
        draws = 0 if self.is_exhausted else _DRAWS_PER_KNOWN * (self.known_count + 1)
        for size in chain([count], repeat(MAX_BATCH, math.ceil(draws / MAX_BATCH))):
            genomes = self.moves.uniform(size)
            new = self.are_new(genomes)
            if new.any():
                return np.asarray(genomes[new][:count])
            rejected = genomes[~self.moves.space.allows(genomes)]
            if len(rejected):
                return self._new_near(rejected[:count])
        return self._new_near(self.moves.uniform(count))

    def _new_near(self, genomes: Array) -> Array:
        """Return new feasible strings near the rows, or the rows themselves if there is no `feasible`.

        If none is new, the archive counts as exhausted, and known strings are returned instead.
        """
        if not self.repair:
            return genomes
        near = self.feasible_near(genomes)
        new = self.are_new(near)
        if new.any():
            return np.asarray(near[new])
        self._none_feasible_at = self.known_count
        return self._any_known(len(genomes))

    def _any_known(self, count: int) -> Array:
        """Return `count` uniform draws from the strings that have a value or wait for one.

        Repairing random strings instead would favour those beside infeasible ones, however poor they are.
        """
        known = np.vstack([self.history()[0], self.waiting_genomes()])
        _, distinct = np.unique(known.dot(self.keys), return_index=True)
        return np.asarray(known[self.moves.rng.choice(distinct, count)])

    def _note_as_used(self, genomes: Array) -> None:
        if self.repair:
            self.repair.note(self.moves.space.pack(genomes))

    def _hashes(self, genomes: Array) -> list[int]:
        hashes: list[int] = genomes.dot(self.keys).tolist()
        return hashes
