"""Evaluates a sum of tables on packed genomes.

Neighbouring blocks are merged into look-ups of up to 8 bits, which turns the 64 blocks of Figure 1 into
13. A look-up's index is put together from runs of consecutive bits of the genome.
"""

from collections.abc import Sequence

import numpy as np

from maxent_eda.core.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.core.kernel import kernel
from maxent_eda.core.simd import LANES, add_looked_up

LOOKUP_BITS = 8


class Lookups:
    """How to evaluate any tables on these scopes.

    With `relabelled`, the scopes name slots, and each trial says which locus a slot reads.
    """

    def __init__(self, scopes: Sequence[tuple[int, ...]], relabelled: bool = False) -> None:
        groups = _group(scopes)
        self.starts = np.cumsum([0] + [2 ** len(loci) for loci, _ in groups])
        runs = [_runs(loci, single_bits=relabelled) for loci, _ in groups]
        self.run_ends = np.cumsum([len(some) for some in runs], dtype=np.int64)
        self._runs = np.array([run for some in runs for run in some], np.int64).reshape(-1, 3)

        # Blocks that sit alike in their look-ups share one list of the entries to add.
        patterns: dict[tuple[int, tuple[int, ...]], int] = {}
        entries, merges, entry_count, table_start = [np.empty(0, np.uint32)], [], 0, 0
        for lookup, (loci, members) in enumerate(groups):
            for scope in members:
                pattern = len(loci), tuple(loci.index(locus) for locus in scope)
                if pattern not in patterns:
                    patterns[pattern] = entry_count
                    entries.append(_block_entries(*pattern))
                    entry_count += len(entries[-1])
                merges.append((self.starts[lookup], 2 ** len(loci), table_start, patterns[pattern]))
                table_start += 2 ** len(scope)
        self._merges = np.array(merges, np.int64).reshape(-1, 4)
        self._entries = np.concatenate(entries).astype(np.uint64)

    def merge(self, tables: Floats) -> Floats:
        """Look-up tables from the blocks' tables. Both have a row per trial, with the tables end to end."""
        merged = np.zeros((len(tables), self.starts[-1]))
        _merge(tables, self._merges, self._entries, merged)
        return merged

    def runs(self, locus_of_slot: Ints | None = None) -> Ints:
        """(trials, runs, 3): each run's first locus, its length, and its place in the index."""
        if locus_of_slot is None:
            return self._runs[np.newaxis]
        runs = np.repeat(self._runs[np.newaxis], len(locus_of_slot), axis=0)
        runs[:, :, 0] = locus_of_slot[:, self._runs[:, 0]]
        return runs

    def evaluate(self, genomes: Words, merged: Floats, runs: Ints) -> Floats:
        """If `merged` or `runs` has a single row, it serves every trial."""
        trials, _, count = genomes.shape
        fitness = np.zeros((trials, count))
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


def _block_entries(width: int, places: tuple[int, ...]) -> Array:
    """For each entry of a look-up, the entry of a block whose loci are at these places of the index."""
    indices = np.arange(2**width, dtype=np.uint32)
    entries = np.zeros_like(indices)
    for place in places:
        entries = entries << 1 | (indices >> place & 1)
    return entries


@kernel
def _merge(tables: Floats, merges: Ints, entries: Words, merged: Floats) -> None:
    for trial in range(len(tables)):
        for block in range(len(merges)):
            start, size = merges[block, 0], merges[block, 1]
            table_start, first_entry = merges[block, 2], merges[block, 3]
            whole = size - size % LANES
            at, table_at = trial * merged.shape[1] + start, trial * tables.shape[1] + table_start
            for i in range(0, whole, LANES):
                add_looked_up(merged, at + i, tables, table_at, entries, first_entry + i, 0, ~u64(0))
            for i in range(whole, size):
                merged[trial, start + i] += tables[trial, u64(table_start) + entries[first_entry + i]]


@kernel
def _evaluate(
    genomes: Words, merged: Floats, starts: Ints, runs: Ints, run_ends: Ints, index: Words, fitness: Floats
) -> None:
    trials, words, count = genomes.shape
    whole = count - count % LANES
    all_words, all_tables = genomes.reshape(-1), merged.reshape(-1)
    for trial in range(trials):
        layout, first_run = min(trial, len(runs) - 1), 0
        for lookup in range(len(run_ends)):
            table_at = min(trial, len(merged) - 1) * merged.shape[1] + starts[lookup]
            if run_ends[lookup] - first_run == 1:
                locus = runs[layout, first_run, 0]
                keys, keys_at, shift = all_words, (trial * words + (locus >> 6)) * count, u64(locus & 63)
            else:
                for i in range(count):
                    index[i] = 0
                for run in range(first_run, run_ends[lookup]):
                    word, shift = u64(runs[layout, run, 0] >> 6), u64(runs[layout, run, 0] & 63)
                    mask, place = u64((1 << runs[layout, run, 1]) - 1), u64(runs[layout, run, 2])
                    for i in range(count):
                        index[i] |= (genomes[trial, word, i] >> shift & mask) << place
                keys, keys_at, shift = index, 0, u64(0)
            mask = u64(starts[lookup + 1] - starts[lookup] - 1)
            for i in range(0, whole, LANES):
                add_looked_up(fitness, trial * count + i, merged, table_at, keys, keys_at + i, shift, mask)
            for i in range(whole, count):
                fitness[trial, u64(i)] += all_tables[u64(table_at) + (keys[u64(keys_at + i)] >> shift & mask)]
            first_run = run_ends[lookup]
