"""A generated problem is a random sum of tables, of which each trial in a batch may have its own."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from maxent_eda.compute.allowed import cell_chances
from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import random_words
from maxent_eda.compute.tape import Do
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blocks import Blocks, Scopes
from maxent_eda.problems.evaluation.incremental import Links, RunningSum
from maxent_eda.problems.evaluation.lookups import Evaluator, Lookups


@dataclass(frozen=True, kw_only=True)
class Generated(Problem):
    """This problem draws its instances from the seed. No sum of its table entries may round."""

    @abstractmethod
    def draw(self, seed: int, numbers: Ints) -> Landscapes:
        """Return the landscapes of the seed's instances with these numbers."""

    @abstractmethod
    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        """Return n and the blocks' scopes in one trial, without finding its optimum."""

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [self.scopes_of(seed=0, trial=0)]

    def open(self, seed: int, trials: Ints) -> Landscapes:
        return self.draw(seed, self.instance_numbers(trials))


class SlotLayout:
    """A layout says which slots each block reads, in all instances of a problem.

    `slots` is (blocks, loci of a block). Slot i holds locus i, unless the layout is `relabelled`: each
    instance then says which locus is in each slot, and that locus has as many letters as locus i mod n.
    """

    def __init__(self, space: Space, slots: Ints, relabelled: bool) -> None:
        self.space = space
        self.slots = slots
        self.relabelled = relabelled
        self.slot_sizes = np.resize(space.sizes, slots.max() + 1)
        self.block_sizes = self.slot_sizes[slots]
        self.table_starts = np.append(0, np.cumsum(self.block_sizes.prod(axis=1)))

    def scopes(self, locus_of_slot: Ints | None = None) -> Scopes:
        loci = self.slots if locus_of_slot is None else locus_of_slot[self.slots]
        return [tuple(scope) for scope in loci.tolist()]

    def links(self, locus_of_slot: Ints | None) -> Links:
        return self._shared_links if locus_of_slot is None else self._links(locus_of_slot[self.slots])

    @cached_property
    def lookups(self) -> Lookups:
        return Lookups(self.scopes(), self.slot_sizes.tolist(), self.space.width, self.relabelled)

    @cached_property
    def _shared_links(self) -> Links:
        return self._links(self.slots)

    def _links(self, loci: Ints) -> Links:
        return Links.of(self.space.sizes, loci.ravel(), np.full(len(loci), loci.shape[1]))


class GeneratedLandscapes(Landscapes):
    is_compiled = True

    def __init__(
        self, layout: SlotLayout, tables: Floats, locus_of_slot: Ints | None, optimum: Floats
    ) -> None:
        """Take arrays with a row for each trial. A row of `tables` has the trial's tables end to end."""
        self.n = layout.space.n
        self.layout = layout
        self.tables = tables
        self.locus_of_slot = locus_of_slot
        self.optimum = self.stop_at = optimum

    @cached_property
    def evaluator(self) -> Evaluator:
        return self.layout.lookups.evaluator(self.tables, self.locus_of_slot)

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        return self.evaluator(genomes, do)

    def random_mean(self) -> Floats:
        """Return each trial's exact mean fitness over uniformly random allowed strings."""
        cells = np.diff(self.layout.table_starts)
        if ones := self.layout.space.allowed_ones:
            chances = cell_chances(self.n, ones, self.layout.slots.shape[1])
            means: Floats = (self.tables * np.tile(chances, len(cells))).sum(axis=1)
        elif cells.min() < cells.max():
            means = (self.tables / np.repeat(cells, cells)).sum(axis=1)
        else:
            means = self.tables.sum(axis=1) / cells[0]
        return means

    def blocks(self, row: int) -> Blocks:
        tables = [self.tables[row, start:end] for start, end in pairwise(self.layout.table_starts.tolist())]
        return Blocks(self.n, self.layout.scopes(self._loci(row)), tables)

    def tracker(self, row: int) -> RunningSum:
        return RunningSum.at_zeros(self.layout.links(self._loci(row)), self.tables[row : row + 1])

    def _loci(self, row: int) -> Ints | None:
        return None if self.locus_of_slot is None else self.locus_of_slot[row]


def draw_below(streams: Words, count: int, bound: int) -> Ints:
    """Return `count` random integers under `bound` from each stream, and advance the streams."""
    return (random_words(streams, count) % np.uint64(bound)).astype(np.int64)


def with_other_loci(first: Ints, others: int, n: int, streams: Words) -> Ints:
    """Return random scopes of distinct loci under n, of shape (instances, blocks, 1 + others).

    `first` (instances, blocks) has the first locus of each scope. Each instance has a stream, which advances.
    """
    chosen = first[:, :, np.newaxis]
    for taken in range(1, others + 1):
        # Draw a rank among the loci that a block does not read yet, then step over those that it does.
        locus = draw_below(streams, first.shape[1], n - taken)
        for earlier in np.sort(chosen, axis=2).transpose(2, 0, 1):
            locus += locus >= earlier  # Adding the comparison is faster than indexing by it.
        chosen = np.dstack([chosen, locus])
    return chosen
