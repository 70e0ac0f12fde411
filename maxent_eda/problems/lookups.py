"""Evaluates a sum of tables on packed genomes.

Neighbouring blocks are merged into look-ups of up to 8 bits, which turns the 64 blocks of Figure 1 into
13. A look-up's index is put together from runs of consecutive bits of the genome.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel

LOOKUP_BITS = 8

Evaluator = Callable[[Words], Floats]


class Lookups:
    """How to evaluate any tables on these scopes.

    With `relabelled`, the scopes name slots, and each trial says which locus a slot reads.
    """

    def __init__(self, scopes: Sequence[tuple[int, ...]], relabelled: bool = False) -> None:
        groups = _group(scopes)
        self.starts = np.cumsum([0] + [2 ** len(loci) for loci, _ in groups])
        runs = [_runs(loci, single_bits=relabelled) for loci, _ in groups]
        self.run_ends = np.cumsum([len(some) for some in runs], dtype=np.int64)
        # A run is its first locus, its length, and its place in the index.
        self._runs = np.array([run for some in runs for run in some], np.int64).reshape(-1, 3)

        # Blocks that sit alike in their look-ups share one list of the entries to add.
        patterns: dict[tuple[int, tuple[int, ...]], int] = {}
        entries, merges, entry_count, table_start = [np.empty(0, np.uint32)], [], 0, 0
        for start, (loci, members) in zip(self.starts, groups, strict=False):
            size = 0
            for scope in members:
                places = tuple(loci.index(locus) for locus in scope)
                old_size, size = size, max(size, 2 ** (max(places, default=-1) + 1))
                if (size, places) not in patterns:
                    patterns[size, places] = entry_count
                    entries.append(_block_entries(size, places))
                    entry_count += size
                merges.append((start, old_size, size, table_start, patterns[size, places]))
                table_start += 2 ** len(scope)
        self._merges = np.array(merges, np.int64).reshape(-1, 5)
        self._entries = np.concatenate(entries)

    def evaluator(self, tables: Floats, locus_of_slot: Ints | None = None) -> Evaluator:
        """`tables` holds the blocks' tables end to end, in a row for each trial or in one row for all."""
        merged = np.empty((len(tables), self.starts[-1]))
        _merge(tables, self._merges, self._entries, merged)
        runs = self._runs[np.newaxis]
        if locus_of_slot is not None:
            runs = np.repeat(runs, len(locus_of_slot), axis=0)
            runs[:, :, 0] = locus_of_slot[:, self._runs[:, 0]]
        return partial(self._evaluate, merged, runs)

    def _evaluate(self, merged: Floats, runs: Ints, genomes: Words) -> Floats:
        trials, _, count = genomes.shape
        fitness = np.empty((trials, count))
        _evaluate(genomes, merged, self.starts, runs, self.run_ends, np.empty(count, np.uint64), fitness)
        return fitness


def _group(scopes: Sequence[tuple[int, ...]]) -> list[tuple[list[int], list[tuple[int, ...]]]]:
    groups: list[tuple[set[int], list[tuple[int, ...]]]] = []
    for scope in scopes:
        if not groups or len(groups[-1][0].union(scope)) > LOOKUP_BITS:
            groups.append((set(), []))
        groups[-1][0].update(scope)
        groups[-1][1].append(scope)
    return [(sorted(loci), members) for loci, members in groups]


def _runs(loci: list[int], single_bits: bool) -> list[list[int]]:
    runs: list[list[int]] = []
    for place, locus in enumerate(loci):
        if runs and not single_bits and locus == loci[place - 1] + 1 and locus % 64:
            runs[-1][1] += 1
        else:
            runs.append([locus, 1, place])
    return runs or [[0, 0, 0]]


def _block_entries(size: int, places: tuple[int, ...]) -> Array:
    """For each entry of a look-up, the entry of a block whose loci are at these places of the index."""
    indices = np.arange(size, dtype=np.uint32)
    entries: Array = np.zeros_like(indices)
    for place in places:
        entries = entries << 1 | (indices >> place & 1)
    return entries


@kernel
def _merge(tables: Floats, merges: Ints, entries: Array, merged: Floats) -> None:
    """A look-up's table grows as blocks bring in higher bits; the part so far repeats across the new bits."""
    for trial in range(len(tables)):
        for block in range(len(merges)):
            start, old_size, size = u64(merges[block, 0]), u64(merges[block, 1]), u64(merges[block, 2])
            table_start, first_entry = u64(merges[block, 3]), u64(merges[block, 4])
            for step in range(size):
                i = size - u64(step + 1)
                so_far = merged[trial, start + (i & (old_size - u64(1)))] if old_size else 0.0
                merged[trial, start + i] = so_far + tables[trial, table_start + entries[first_entry + i]]


@kernel
def _evaluate(
    genomes: Words, merged: Floats, starts: Ints, runs: Ints, run_ends: Ints, index: Words, fitness: Floats
) -> None:
    # Scalar loads on purpose: on many CPUs a vector gather takes twice as long.
    count = genomes.shape[2]
    for trial in range(len(genomes)):
        own_tables, own_runs, first_run = u64(min(trial, len(merged) - 1)), u64(min(trial, len(runs) - 1)), 0
        for i in range(count):
            fitness[trial, i] = 0.0
        for lookup in range(len(run_ends)):
            table = merged[own_tables, starts[lookup] :]
            last_run = run_ends[lookup] - 1
            for run in range(first_run, last_run + 1):
                word, shift = u64(runs[own_runs, run, 0] >> 6), u64(runs[own_runs, run, 0] & 63)
                mask, place = u64((1 << runs[own_runs, run, 1]) - 1), u64(runs[own_runs, run, 2])
                if first_run == last_run:
                    for i in range(count):
                        fitness[trial, i] += table[genomes[trial, word, i] >> shift & mask]
                else:
                    earlier = ~u64(0) if run > first_run else u64(0)
                    for i in range(count):
                        index[i] = index[i] & earlier | (genomes[trial, word, i] >> shift & mask) << place
            for i in range(count if first_run < last_run else 0):
                fitness[trial, i] += table[index[i]]
            first_run = last_run + 1
