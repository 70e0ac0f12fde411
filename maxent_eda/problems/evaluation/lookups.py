"""`Lookups` evaluates a sum of tables on a batch of packed genomes.

Neighbouring blocks are merged into look-ups of up to 256 entries, which turns the 64 blocks of Figure 1
into 13. A look-up's index is in mixed radix, its first locus lowest. It is put together from runs of
consecutive bits of the genome. Genomes are first cut into pieces of 16 bits, so that a vector holds many.

Merging pays because the tables of a fitness are fixed. A model's may change in every generation, so
graphical/layout.py finds their cells in another way.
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
        """Return a function of (genomes, do) that gives each genome's fitness as the sum of these tables.

        `tables` holds the blocks' tables end to end, in a row for each trial or in one row for all. If this
        object was made with `relabelled`, its scopes name placeholders, called slots, and `locus_of_slot`
        (trials, slots) gives the locus in each.

        The function takes packed genomes, (trials, words, individuals), and returns (trials, individuals). It
        fills that through `do(function, *arguments)`, which makes a call at once or records it to be run
        later.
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

    A scope is the loci that one block reads, and `sizes` has the number of letters of each locus. A group is
    a run of consecutive scopes, and a scope with more patterns is a group of its own. It returns each group's
    sorted loci and its scopes.
    """
    groups: list[tuple[set[int], list[tuple[int, ...]]]] = []
    for scope in scopes:
        if not groups or math.prod(map(sizes.__getitem__, groups[-1][0].union(scope))) > 2**LOOKUP_BITS:
            groups.append((set(), []))
        groups[-1][0].update(scope)
        groups[-1][1].append(scope)
    return [(sorted(loci), members) for loci, members in groups]


def _runs(loci: list[int], strides: list[int], width: int, single_loci: bool) -> list[list[int]]:
    """Return the runs of consecutive genome bits from which the index into a table on `loci` is computed.

    Each run is [first bit, mask, stride], and adds (genome >> first bit & mask) * stride to the index. `loci`
    is sorted, `strides[i]` is how far the index moves when the letter at `loci[i]` rises by 1, and each locus
    takes `width` bits. No run crosses a multiple of 16 bits. With `single_loci`, each locus is its own run.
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
    """Return, for each index under `size` into a merged table, the matching index into one block's table.

    The merged table covers the loci of several blocks. `digits` has a pair for each of this block's loci, the
    most significant first: the locus's stride in the merged table's index, and its number of letters.
    """
    indices = np.arange(size, dtype=np.uint32)
    entries: Array = np.zeros_like(indices)
    for stride, letters in digits:
        entries = entries * letters + indices // stride % letters
    return entries


@kernel
def _merge(tables: Floats, merges: Ints, entries: Array, merged: Floats) -> None:
    """Sum groups of blocks' tables into larger tables, called look-ups, and write them into `merged`.

    `tables` and `merged` have a row for each trial, with its tables or its look-ups end to end. `merged` need
    not be cleared. `merges` is (blocks, 5), in the order of adding. A row has where the block's look-up
    starts, the look-up's size before (0 at first) and after the block is added, where the block's table
    starts, and where its list in the flat `entries` starts. That list has the block's entry for each of the
    look-up's.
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

    A look-up is a table, and the fitness is the sum of one entry from each. Its index is the sum, over its
    runs of genome bits, of (genome >> first bit & mask) * stride. `merged` has the look-ups end to end, and
    `places` the first bit of each run; each has a row for each trial or one for all. `runs`, (runs, 2), has
    the masks and strides. `firsts`, (look-ups + 1, 2), has each look-up's first entry and first run, and then
    their ends. The number of look-ups must be a multiple of 4.

    `pieces` (4 * words rows) and `indices` (at least 4 rows) are working space of the dtype of `runs`, and
    need not be cleared. Their columns are the individuals, rounded up to a multiple of 64.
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
