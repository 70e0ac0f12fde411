"""Every string that a search asks for passes through a `Repair` before it is evaluated."""

from itertools import chain

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.compute.genome_text import packed
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.streams import Purpose, new_generator, new_streams
from maxent_eda.compute.tape import Do
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.feasible import allowed_near, nearby
from maxent_eda.engine.limit import repair_batch, repaired
from maxent_eda.engine.search import Start

_MOST_ANCHORS = 1024
_ANCHOR_LOCI = 2**20
_MOST_NEARBY = 64  # strings of each kind that are tried in search of a new one


class Repair:
    """Replaces each string that is not allowed by a near one that is. The search is told that one's value.

    Batches have the shape (trials, words, individuals). A space with a `feasible` has only one trial.
    """

    def __init__(self, start: Start) -> None:
        self.space = start.space
        self._streams = new_streams(start.seed, Purpose.REPAIR, start.trials)
        self._guard = None if self.space.feasible is None else _Guard(start)
        if start.allowed is not None:
            self.note(self.space.pack(start.allowed))

    def allowed(self, genomes: Words) -> Words:
        """Return the batch with only allowed strings."""
        if self.space.is_limited:
            genomes = self.within_ones(genomes)
        return self._guard.feasible(genomes) if self._guard else genomes

    def within_ones(self, genomes: Words) -> Words:
        """Return the batch within the limit on the ones. Its strings may still be infeasible."""
        return repaired(genomes, self.space, self._streams)

    def within_ones_by(self, genomes: Words, do: Do) -> None:
        """Hand `do` the call that does `within_ones` in place, if the space has a limit."""
        if self.space.is_limited:
            do(repair_batch, genomes, genomes, self.space.limit, self._streams[:, np.newaxis])

    def note(self, genomes: Words) -> None:
        """Take these allowed strings, (words, individuals), as used, and as places to move out from."""
        if self._guard:
            for key, row in zip(genome_bytes(genomes), self.space.unpack(genomes), strict=True):
                self._guard.use(key, row)


class _Guard:
    """Walks from the nearest recent feasible string toward an infeasible one, and ends on an unused string.

    Where few strings are feasible, most walks end where they began, and a search would only pay for repeats.
    """

    def __init__(self, start: Start) -> None:
        (trial,) = start.trials
        self._space = start.space
        self._rng = new_generator(start.seed, Purpose.REPAIR, trial)
        self._coverage = Coverage(start.space)
        room = max(1, min(_MOST_ANCHORS, _ANCHOR_LOCI // start.n))
        self._anchors = np.empty((room, start.n), np.uint8)  # the latest used strings, written in a ring

    def use(self, key: bytes, row: Array) -> None:
        """Note an allowed string, which is given both as packed bytes and as letters."""
        used = self._coverage.used
        if key not in used:
            self._anchors[len(used) % len(self._anchors)] = row
            used.add(key)

    def feasible(self, genomes: Words) -> Words:
        """Return the batch, (1, words, individuals), with its infeasible strings replaced."""
        rows = self._space.unpack(genomes[0])
        rejected = []
        for place, key in enumerate(genome_bytes(genomes[0])):
            if key in self._coverage.used or self._space.allows_one(rows[place]):
                self.use(key, rows[place])
            else:
                rejected.append(place)
        for place in rejected:
            rows[place] = self._replacement(rows[place])
            self.use(self._key(rows[place]), rows[place])
        return self._space.pack(rows[np.newaxis]) if rejected else genomes

    def _replacement(self, target: Array) -> Array:
        """Return an allowed string near the infeasible `target`: an unused one, unless none is left."""
        space = self._space
        used = self._coverage.used
        if not used:
            return allowed_near(space, target, None, self._rng)
        anchors = self._anchors[: len(used)]
        anchor: Array = anchors[_nearest(anchors, target)]
        unused = self._coverage.unused()
        if unused is None:
            return anchor
        near = allowed_near(space, target, anchor, self._rng)
        if self._key(near) not in used:
            return near
        # A walk from elsewhere often ends as near, and keeps the search from circling a few strings.
        other = allowed_near(space, target, self._rng.choice(anchors), self._rng)
        if np.count_nonzero(other != target) <= np.count_nonzero(near != target) + 1:
            near = other
        around = (nearby(space, centre, _MOST_NEARBY, self._rng) for centre in (target, near))
        for row in chain([near], chain.from_iterable(around)):
            if space.allows_one(row) and self._key(row) not in used:
                return row
        return np.asarray(space.unpack(packed([unused], space))[0])

    def _key(self, row: Array) -> bytes:
        return self._space.pack(row[np.newaxis]).tobytes()


@kernel
def _nearest(rows: Array, target: Array) -> int:
    """Return the number of the first of `rows` that differs from `target` at the fewest loci."""
    nearest = 0
    least = len(target)
    for row in range(len(rows)):
        distance = 0
        for locus in range(len(target)):
            distance += rows[row, locus] != target[locus]
        if distance < least:
            nearest = row
            least = distance
    return nearest
