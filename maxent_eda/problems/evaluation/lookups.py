"""`Lookups` evaluates a sum of tables on a batch of packed genomes.

Neighbouring blocks are merged into look-ups of up to 256 entries, which turns the 64 blocks of Figure 1
into 13. A look-up's index is in mixed radix, its first locus lowest. It is put together from runs of
consecutive bits of the genome. Genomes are first cut into pieces of 16 bits, so that a vector holds many.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from operator import mul

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load, store
from maxent_eda.compute.tape import Do

LOOKUP_BITS = 8
_LANES = 64  # genomes
_AT_ONCE = 4  # look-ups, which then wait for memory together

Evaluator = Callable[[Words, Do], Floats]
_Digits = tuple[tuple[int, int], ...]  # for each locus of a block, its stride in an index, and its letters


class Lookups:
    """This is a plan for evaluating any tables on the given scopes.

    `sizes` has the letters of each locus, and `width` is the bits that one takes in a genome.
    With `relabelled`, the scopes name slots, and each trial says which locus a slot reads.
    """

    def __init__(
        self, scopes: Sequence[tuple[int, ...]], sizes: list[int], width: int, relabelled: bool = False
    ) -> None:
        groups = _group(scopes, sizes)
        self._width = width
        strides = [list(accumulate((sizes[locus] for locus in loci), mul, initial=1)) for loci, _ in groups]
        starts = np.cumsum([0] + [some[-1] for some in strides])
        runs = [_runs(loci, some, width, relabelled) for (loci, _), some in zip(groups, strides, strict=True)]
        # Look-ups that only make up the number have no runs, and read a 0 that follows all tables.
        firsts = np.stack([starts, np.cumsum([0, *map(len, runs)])], axis=1)
        self._firsts = np.pad(firsts, ((0, -len(groups) % _AT_ONCE), (0, 0)), mode="edge")
        every_run = np.array([run for some in runs for run in some], np.uint32).reshape(-1, 3)
        self._places = every_run[np.newaxis, :, 0].copy()
        self._runs = every_run[:, 1:].astype(np.uint16 if np.diff(starts).max() <= 2**16 else np.uint32)

        # Blocks that sit alike in their look-ups share one list of the entries to add.
        patterns: dict[tuple[int, _Digits], int] = {}
        entries = [np.empty(0, np.uint32)]
        merges = []
        entry_count = 0
        table_start = 0
        for start, (loci, members), own_strides in zip(starts, groups, strides, strict=False):
            size = 0
            for scope in members:
                digits = tuple((own_strides[loci.index(locus)], sizes[locus]) for locus in scope)
                old_size = size
                size = max(size, math.prod(max(digits, default=())))
                if (size, digits) not in patterns:
                    patterns[size, digits] = entry_count
                    entries.append(_block_entries(size, digits))
                    entry_count += size
                merges.append((start, old_size, size, table_start, patterns[size, digits]))
                table_start += math.prod(map(sizes.__getitem__, scope))
        self._merges = np.array(merges, np.int64).reshape(-1, 5)
        self._entries = np.concatenate(entries)

    def evaluator(self, tables: Floats, locus_of_slot: Ints | None = None) -> Evaluator:
        """Return a function of (genomes, do) that sums these tables, as `Landscapes.evaluate_by` does.

        `tables` holds the blocks' tables end to end, in a row for each trial or in one row for all. If the
        scopes name slots, `locus_of_slot` (trials, slots) gives the locus in each. The function takes packed
        genomes, (trials, words, individuals), and returns their fitness, (trials, individuals).
        """
        merged = np.empty((len(tables), self._firsts[-1, 0] + 1))
        places = self._places
        merged[:, -1] = 0
        _merge(tables, self._merges, self._entries, merged)
        if locus_of_slot is not None:
            places = (locus_of_slot.take(places[0] // self._width, axis=1) * self._width).astype(np.uint32)
        return partial(self._evaluate, merged, places)

    def _evaluate(self, merged: Floats, places: Array, genomes: Words, do: Do) -> Floats:
        trials, words, count = genomes.shape
        fitness = np.empty((trials, count))
        rows = np.empty((_AT_ONCE + 4 * words, count + -count % _LANES), self._runs.dtype)
        do(_evaluate, genomes, merged, self._firsts, places, self._runs, rows[_AT_ONCE:], rows, fitness)
        return fitness


def _group(
    scopes: Sequence[tuple[int, ...]], sizes: list[int]
) -> list[tuple[list[int], list[tuple[int, ...]]]]:
    """Split the scopes, in order, into groups whose loci have at most 256 patterns together.

    It returns each group's sorted loci and its scopes. `sizes` has the number of letters of each locus. A
    scope with more patterns is a group of its own.
    """
    groups: list[tuple[set[int], list[tuple[int, ...]]]] = []
    for scope in scopes:
        if not groups or math.prod(map(sizes.__getitem__, groups[-1][0].union(scope))) > 2**LOOKUP_BITS:
            groups.append((set(), []))
        groups[-1][0].update(scope)
        groups[-1][1].append(scope)
    return [(sorted(loci), members) for loci, members in groups]


def _runs(loci: list[int], strides: list[int], width: int, single_loci: bool) -> list[list[int]]:
    """Return the runs of consecutive genome bits that make up a look-up's index.

    Each is [first bit, mask, stride]. `loci` are the look-up's sorted loci, `strides` their steps in its
    index, and `width` the bits of a locus. With `single_loci`, each locus is a run of its own.
    """
    runs: list[list[int]] = []
    for locus, stride in zip(loci, strides, strict=False):
        first, bits, lowest = runs[-1] if runs and not single_loci else (0, 0, 0)
        # A run stays within a piece, and passes a locus only if every value of its bits is a letter.
        if stride == lowest << bits and locus * width == first + bits and locus * width % 16:
            runs[-1][1] += width
        else:
            runs.append([locus * width, width, stride])
    return [[first, 2**bits - 1, stride] for first, bits, stride in runs]


def _block_entries(size: int, digits: _Digits) -> Array:
    """Return, for each of the first `size` entries of a look-up, the entry of one block's table.

    `digits` has, for each of the block's loci, its stride in the look-up's index and its number of letters.
    """
    indices = np.arange(size, dtype=np.uint32)
    entries: Array = np.zeros_like(indices)
    for stride, letters in digits:
        entries = entries * letters + indices // stride % letters
    return entries


@kernel
def _merge(tables: Floats, merges: Ints, entries: Array, merged: Floats) -> None:
    """Fill each row of `merged` with the look-ups' tables, made from the same row of `tables`.

    A look-up is the sum of some blocks' tables. A row of `merges` describes a block: where its look-up
    starts, the look-up's size before and after the block is added, where the block's table starts, and where
    its list in `entries` starts. That list has the block's entry for each of the look-up's.
    """
    for trial in range(len(tables)):
        for block in range(len(merges)):
            start = u64(merges[block, 0])
            old_size = u64(merges[block, 1])
            size = u64(merges[block, 2])
            table_start = u64(merges[block, 3])
            first_entry = u64(merges[block, 4])
            # The look-up grows as a block brings in higher loci. The part so far repeats for their letters.
            for i in range(old_size if old_size else size, size):
                merged[trial, start + i] = merged[trial, start + i - old_size]
            for i in range(size):
                so_far = merged[trial, start + i] if old_size else 0.0
                merged[trial, start + i] = so_far + tables[trial, table_start + entries[first_entry + i]]


@kernel
def _evaluate(
    genomes: Words,
    merged: Floats,
    firsts: Ints,
    places: Array,
    runs: Array,
    pieces: Array,
    indices: Array,
    fitness: Floats,
) -> None:
    """Fill `fitness` (trials, individuals) for packed `genomes` (trials, words, individuals) by look-ups.

    `merged` has the look-ups' tables, and `places` the first bit of each run; each has a row for each trial
    or one for all. A row of `firsts` has a look-up's first entry and first run, and one of `runs` a run's
    mask and stride. `pieces` and `indices` are working space, with a column for each individual.
    """
    count = genomes.shape[2]
    lanes = pieces.shape[1]
    for trial in range(len(genomes)):
        own = trial if len(merged) > 1 else 0
        own_places = trial if len(places) > 1 else 0
        for i in range(count):
            fitness[trial, i] = 0.0
        for word in range(genomes.shape[1]):
            for i in range(count):
                whole = genomes[trial, word, i]
                piece = u64(4 * word)
                pieces[piece, i] = whole
                pieces[piece + u64(1), i] = whole >> u64(16)
                pieces[piece + u64(2), i] = whole >> u64(32)
                pieces[piece + u64(3), i] = whole >> u64(48)
        for lookup in range(0, len(firsts) - 1, _AT_ONCE):
            for row in range(_AT_ONCE):
                first = u64(firsts[u64(lookup + row), 1])
                end = u64(firsts[u64(lookup + row + 1), 1])
                for at in range(0, count, _LANES):
                    index = load(pieces, at, _LANES) & 0
                    for run in range(first, end):
                        place = places[own_places, run]
                        bits = load(pieces, (place >> 4) * lanes + at, _LANES) >> (place & 15)
                        index = index + (bits & runs[run, 0]) * runs[run, 1]
                    store(indices, row * lanes + at, index)
            # Scalar loads on purpose: on many CPUs a vector gather takes twice as long.
            a = u64(firsts[lookup, 0])
            b = u64(firsts[lookup + 1, 0])
            c = u64(firsts[lookup + 2, 0])
            d = u64(firsts[lookup + 3, 0])
            for i in range(count):
                total = merged[own, a + indices[0, i]] + merged[own, b + indices[1, i]]
                total += merged[own, c + indices[2, i]] + merged[own, d + indices[3, i]]
                fitness[trial, i] += total
