"""An algorithm has batches of its own, its generations. `Portions` hands those out in any size.

Genomes have the shape (words, individuals), except in the methods of `Search`.
"""

import copy

import numpy as np

from maxent_eda.compute.arrays import Floats, Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.core.errors import InputError
from maxent_eda.engine.repair import Repair
from maxent_eda.engine.search import Search
from maxent_eda.engine.sequential import SequentialSearch

BATCH_ALGORITHMS = ("gibbs", "ga", "maxent", "umda", "pbil", "ecga", "hboa", "random")


class Portions:
    """Hands out a search's generations in portions, and tells it about a generation's worth at a time.

    A population that was told four values would shrink to four.
    """

    def __init__(self, search: Search, generation: int, repair: Repair | None) -> None:
        """Wrap a single trial's `search`, whose first batch has about `generation` strings.

        Each string passes through `repair`, if there is one, before it is handed out.
        """
        self.search = search
        self.is_sequential = isinstance(search, SequentialSearch)
        self.takes_any_count = type(search).ask_for is not Search.ask_for
        self._generation = generation
        self._repair = repair
        # A sequential search keeps within `ones` by itself, so without `feasible` its strings need no arrays.
        self._is_direct = self.is_sequential and not (repair and repair.space.feasible)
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
            return self._allowed(self.search.ask_for(count)[0])
        genomes = self._own_batch() if self._spare is None else self._spare
        while count and genomes.shape[1] < count and not self.is_sequential:
            genomes = np.hstack([genomes, self._own_batch()])
        self._spare = genomes[:, count:] if count and genomes.shape[1] > count else None
        if self._repair and self._repair.space.feasible:
            # Only now do they count as used, since spare ones may be dropped.
            return self._allowed(genomes[:, :count].copy())
        return genomes[:, :count]

    def tell(self, genomes: Words, fitness: Floats) -> None:
        """Hold `genomes`, (words, individuals), and their values until they are passed on to the search."""
        if len(fitness):
            if self._repair:
                self._repair.note(genomes)
            self._held.append((genomes, fitness))
            self._held_count += len(fitness)

    def ask_keys(self, count: int | None) -> list[bytes]:
        """Return the bytes of each genome that `ask` gives."""
        if self._is_direct and not self._held:
            return [self.search.ask_key()]  # type: ignore[attr-defined]
        return genome_bytes(self.ask(count))

    def tell_keys(self, keys: list[bytes], values: list[float]) -> None:
        """Do as `tell` does, for genomes that are given as bytes."""
        is_lone = self._is_direct and len(keys) == 1 and not self._held
        if keys and not (is_lone and self.search.answer(keys[0], values[0])):  # type: ignore[attr-defined]
            self.tell(np.frombuffer(b"".join(keys), np.uint64).reshape(len(keys), -1).T, np.array(values))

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

    @property
    def has_importance(self) -> bool:
        """Whether the search is of a kind that can say how much each locus matters."""
        return type(self.search).importance is not Search.importance

    def importance(self, untold: tuple[Words, Floats] | None = None) -> Floats | None:
        """Return the `importance` of a copy of the search that has been told all values.

        Those are the ones held back, and any in `untold`, which is a batch as `Search.tell` takes it.
        """
        informed = copy.copy(self)
        informed.search = copy.deepcopy(self.search)
        informed.pass_on()
        if untold:
            informed.search.tell(untold[0].copy(), untold[1].copy())
        return informed.search.importance()

    def _own_batch(self) -> Words:
        batch = self.search.ask()
        genomes: Words = (self._repair.within_ones(batch) if self._repair else batch)[0]
        self._generation = genomes.shape[1]
        return genomes

    def _allowed(self, genomes: Words) -> Words:
        return self._repair.allowed(genomes[np.newaxis])[0] if self._repair else genomes
