"""`shuffle` and `flip` disguise a problem: they renumber its loci, and invert some of them."""

from dataclasses import dataclass, fields, replace

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load, repeat, store
from maxent_eda.compute.space import Space, letter_at
from maxent_eda.compute.streams import Purpose, new_streams, random_words
from maxent_eda.compute.tape import Do, now
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.blocks import Blocks, Counts, Scopes, Table, table_index
from maxent_eda.problems.evaluation.formula import Formula
from maxent_eda.problems.evaluation.incremental import RunningSum

_LANES = 16  # genomes


def disguised(plain: Problem, shuffle: bool, flip: bool, instances: int | None) -> Problem:
    """Return the problem with its loci renumbered at random (`shuffle`) and some inverted (`flip`).

    Trial t gets disguise t mod `instances`, or its own if that is None. With neither option, it returns
    `plain`.
    """
    if not (shuffle or flip):
        return plain
    shared = {field.name: getattr(plain, field.name) for field in fields(Problem)}
    return replace(
        _Disguised(**shared, plain=plain, shuffle=shuffle, flip=flip),
        instances=instances,
        scopes_vary=plain.scopes_vary or shuffle,
        trial_bytes=plain.trial_bytes + 32 * max(plain.lengths),
    )


def shuffled_loci(space: Space, streams: Words) -> Ints:
    """Return a random permutation of the loci for each stream, as (streams, n), and advance the streams.

    `streams` is a flat array of random states. A locus changes places only with those that have as many
    letters.
    """
    keys = random_words(streams, space.n)
    places = np.empty(keys.shape, np.int64)
    by_size = np.lexsort((keys, np.broadcast_to(space.sizes, keys.shape)))
    places[:, np.argsort(space.sizes, kind="stable")] = by_size
    return places


@dataclass(frozen=True, kw_only=True)
class _Disguised(Problem):
    plain: Problem
    shuffle: bool
    flip: bool

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [
            (n, _renumbered(scopes, self._places(n, 0, np.array([number]))[0]))
            for number, (n, scopes) in enumerate(self.plain.typical_scopes())
        ]

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        n, scopes = self.plain.scopes_of(seed, trial)
        return n, _renumbered(scopes, self._places(n, seed, self.instance_numbers(np.array([trial])))[0])

    def batches(self, trials: Ints) -> list[Ints]:
        return self.plain.batches(trials)

    def open(self, seed: int, trials: Ints) -> Landscapes:
        """Return the plain problem's landscapes for a batch of trial numbers, each in its disguise.

        A disguise renumbers the loci, inverts some of them, or both. `seed` and the trial's instance number
        fix it.
        """
        numbers = self.instance_numbers(trials)
        if isinstance(self.plain, ObjectiveProblem):
            return self._disguised_objective(self.plain, seed, numbers).open(seed, trials)
        plain = self.plain.open(seed, trials)
        places = self._places(plain.n, seed, numbers)
        inverted = self._inverted(plain.n, seed, numbers)
        return _DisguisedLandscapes(plain, self.space(plain.n), places, inverted, self.shuffle)

    def _disguised_objective(self, plain: ObjectiveProblem, seed: int, numbers: Ints) -> Problem:
        """Return a copy of `plain` whose function first undoes a shuffle and flip of the string's loci.

        `numbers` holds one instance number, which with `seed` fixes that disguise. The function is loaded
        here. The result stays an `ObjectiveProblem`, because the trial loop has a faster way to call those.
        """
        function = plain.load()
        sources = np.argsort(self._places(plain.lengths[0], seed, numbers)[0])
        (inverted,) = self._inverted(plain.lengths[0], seed, numbers)
        return replace(plain, load=lambda: lambda x: function(x.take(sources, -1) ^ inverted))

    def _places(self, n: int, seed: int, numbers: Ints) -> Ints:
        """Return the plain locus that each locus stands for, with a row for each instance in `numbers`."""
        if not self.shuffle:
            return np.tile(np.arange(n), (len(numbers), 1))
        return shuffled_loci(self.space(n), new_streams(seed, Purpose.SHUFFLE, numbers))

    def _inverted(self, n: int, seed: int, numbers: Ints) -> Ints:
        """Return 1 for each plain locus that is inverted, with a row for each instance in `numbers`."""
        if not self.flip:
            return np.zeros((len(numbers), n), np.int64)
        return (random_words(new_streams(seed, Purpose.FLIP, numbers), n) >> 63).astype(np.int64)


class _DisguisedLandscapes(Landscapes):
    def __init__(
        self, plain: Landscapes, space: Space, places: Ints, inverted: Ints, is_shuffled: bool
    ) -> None:
        self.plain = plain
        self.places = places
        self.inverted = inverted
        self.is_shuffled = is_shuffled
        self.n = plain.n
        self.is_exact = plain.is_exact
        self.is_compiled = plain.is_compiled
        self.optimum = plain.optimum
        self.stop_at = plain.stop_at
        self.sources = np.argsort(places, axis=1)
        self.width = space.width
        self.masks = space.pack(inverted[:, np.newaxis])

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        return self.plain.evaluate_by(self._undisguised(genomes, slice(None), do), do)

    def random_mean(self) -> Floats:
        return self.plain.random_mean()

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        batch = np.ascontiguousarray(genome[np.newaxis, :, np.newaxis])
        return self.plain.tolerance(self._undisguised(batch, slice(row, row + 1), now).ravel(), value, row)

    def blocks(self, row: int) -> Blocks | None:
        """Return the tables of the batch's trial `row` as the search sees them, or None if it has none.

        Their loci are renumbered and their entries rearranged, as the trial's `shuffle` and `flip` demand.
        """
        if (plain := self.plain.blocks(row)) is None:
            return None
        inverted = self.inverted[row].tolist()
        tables = [
            _flipped(table, [inverted[locus] for locus in scope])
            for scope, table in zip(plain.scopes, plain.tables, strict=True)
        ]
        return Blocks(self.n, _renumbered(plain.scopes, self.places[row]), tables)

    def tracker(self, row: int) -> RunningSum | Formula:
        return self.plain.tracker(row).disguised(self.places[row], self.inverted[row])

    def _undisguised(self, genomes: Words, rows: slice, do: Do) -> Words:
        """Return the genomes with their shuffle and flip undone, as the plain problem reads them.

        Both are packed as (trials, words, individuals), and `rows` says which of the batch's trials they
        belong to. The result is filled by `do(function, *arguments)`, which makes that call at once or
        records it to be run later.
        """
        plain = np.empty(genomes.shape, np.uint64)
        if self.is_shuffled:
            do(_move_loci, genomes, self.sources[rows], self.width, self.masks[rows], plain)
        else:
            do(np.bitwise_xor, genomes, self.masks[rows], plain)
        return plain


def _renumbered(scopes: Scopes, places: Ints) -> Scopes:
    """Return the plain problem's scopes in disguised loci, where locus i stands for `places[i]`."""
    locus_at = np.argsort(places).tolist()
    return [tuple(locus_at[place] for place in scope) for scope in scopes]


def _flipped(table: Table, inverted: list[int]) -> Table:
    """Return the table as it reads once the loci of its block that have a 1 in `inverted` are inverted."""
    if isinstance(table, Counts):
        return Counts(table.values, tuple(np.not_equal(table.negated, inverted).tolist()))
    return table.take(np.arange(len(table)) ^ table_index(inverted))


@kernel
def _move_loci(genomes: Words, sources: Ints, width: int, masks: Words, moved: Words) -> None:
    """Fill `moved` with the genomes, taking locus i from `sources[trial, i]`, and then XOR it with `masks`.

    `genomes` and `moved` are distinct arrays, packed as (trials, words, individuals) with `width` bits for
    each locus. `sources` is (trials, n), and `masks` is (trials, words, 1).
    """
    words, count = genomes.shape[1:]
    mask = u64((1 << width) - 1)
    per_word = 64 // width
    for trial in range(len(genomes)):
        own = genomes[trial].reshape(-1)
        for word in range(words):
            loci = sources[trial, word * per_word : (word + 1) * per_word]
            inverted = masks[trial, word, 0]
            if count < _LANES:
                for i in range(count):
                    one = u64(0)
                    for place in range(len(loci)):
                        one |= u64(letter_at(genomes[trial, :, i], loci[place], width)) << u64(place * width)
                    moved[trial, word, i] = one ^ inverted
            else:
                for first in range(0, count, _LANES):
                    at = min(first, count - _LANES)  # The last two vectors may overlap.
                    vector = repeat(u64(0), _LANES)
                    for place in range(len(loci)):
                        bit = loci[place] * width
                        letters = load(own, (bit >> 6) * count + at, _LANES) >> (bit & 63) & mask
                        vector = vector | letters << place * width
                    store(moved[trial, word], at, vector ^ inverted)
