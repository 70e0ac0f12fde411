"""`shuffle` and `flip`: the same problem with its loci renumbered, and some of them inverted."""

from dataclasses import dataclass, fields, replace

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.lanes import load, repeat, store
from maxent_eda.compute.space import Space, letter_at
from maxent_eda.compute.streams import Purpose, new_streams, random_words
from maxent_eda.compute.tape import Do, now
from maxent_eda.problems.base import Blocks, Counts, Landscapes, Problem, Scopes, Table, table_index
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.evaluation.formula import Formula
from maxent_eda.problems.evaluation.incremental import RunningSum

_LANES = 16  # genomes


def disguised(plain: Problem, shuffle: bool, flip: bool, instances: int | None) -> Problem:
    """Trial t gets disguise t mod `instances`, or its own."""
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
    """A permutation for each stream. Loci change places only with those that have as many letters."""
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

    @property
    def is_exact(self) -> bool:
        return self.plain.is_exact

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [
            (n, _renumbered(scopes, self._draw(n, 0, np.array([number]))[0][0]))
            for number, (n, scopes) in enumerate(self.plain.typical_scopes())
        ]

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        n, scopes = self.plain.scopes_of(seed, trial)
        return n, _renumbered(scopes, self._draw(n, seed, self.instance_numbers(np.array([trial])))[0][0])

    def batches(self, trials: Ints) -> list[Ints]:
        return self.plain.batches(trials)

    def open(self, seed: int, trials: Ints) -> Landscapes:
        numbers = self.instance_numbers(trials)
        if isinstance(objective := self.plain, ObjectiveProblem):
            # It stays an objective, which the trial loop has its fastest way to call.
            (places,), (inverted,) = self._draw(objective.lengths[0], seed, numbers)
            function, sources = objective.load(), np.argsort(places)
            return replace(objective, load=lambda: lambda x: function(x.take(sources, -1) ^ inverted)).open(
                seed, trials
            )
        plain = self.plain.open(seed, trials)
        return _DisguisedLandscapes(
            plain, self.space(plain.n), *self._draw(plain.n, seed, numbers), self.shuffle
        )

    def _draw(self, n: int, seed: int, numbers: Ints) -> tuple[Ints, Ints]:
        """For each instance: the plain locus behind each locus, and which plain loci are inverted."""
        places, inverted = np.tile(np.arange(n), (len(numbers), 1)), np.zeros((len(numbers), n), np.int64)
        if self.shuffle:
            places = shuffled_loci(self.space(n), new_streams(seed, Purpose.SHUFFLE, numbers))
        if self.flip:
            inverted = (random_words(new_streams(seed, Purpose.FLIP, numbers), n) >> 63).astype(np.int64)
        return places, inverted


class _DisguisedLandscapes(Landscapes):
    def __init__(
        self, plain: Landscapes, space: Space, places: Ints, inverted: Ints, is_shuffled: bool
    ) -> None:
        self.plain, self.places, self.inverted, self.is_shuffled = plain, places, inverted, is_shuffled
        self.n, self.is_exact, self.is_compiled = plain.n, plain.is_exact, plain.is_compiled
        self.optimum, self.stop_at = plain.optimum, plain.stop_at
        self.sources = np.argsort(places, axis=1)
        self.width, self.masks = space.width, space.pack(inverted[:, np.newaxis])

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        return self.plain.evaluate_by(self._undisguised(genomes, slice(None), do), do)

    def random_mean(self) -> Floats:
        return self.plain.random_mean()

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        batch = np.ascontiguousarray(genome[np.newaxis, :, np.newaxis])
        return self.plain.tolerance(self._undisguised(batch, slice(row, row + 1), now).ravel(), value, row)

    def blocks(self, row: int) -> Blocks | None:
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
        plain = np.empty(genomes.shape, np.uint64)
        if self.is_shuffled:
            do(_move_loci, genomes, self.sources[rows], self.width, self.masks[rows], plain)
        else:
            do(np.bitwise_xor, genomes, self.masks[rows], plain)
        return plain


def _renumbered(scopes: Scopes, places: Ints) -> Scopes:
    locus_at = np.argsort(places).tolist()
    return [tuple(locus_at[place] for place in scope) for scope in scopes]


def _flipped(table: Table, inverted: list[int]) -> Table:
    if isinstance(table, Counts):
        return Counts(table.values, tuple(np.not_equal(table.negated, inverted).tolist()))
    flipped: Floats = table[np.arange(len(table)) ^ table_index(inverted)]
    return flipped


@kernel
def _move_loci(genomes: Words, sources: Ints, width: int, masks: Words, moved: Words) -> None:
    """Locus i comes from `sources[trial, i]`. The bits of `masks` are then inverted."""
    words, count = genomes.shape[1:]
    mask, per_word = u64((1 << width) - 1), 64 // width
    for trial in range(len(genomes)):
        own = genomes[trial].reshape(-1)
        for word in range(words):
            loci, inverted = sources[trial, word * per_word : (word + 1) * per_word], masks[trial, word, 0]
            for first in range(0, count if count >= _LANES else 0, _LANES):
                at, some = min(first, count - _LANES), repeat(u64(0), _LANES)  # The last two may overlap.
                for place in range(len(loci)):
                    bit = loci[place] * width
                    some = (
                        some
                        | (load(own, (bit >> 6) * count + at, _LANES) >> (bit & 63) & mask) << place * width
                    )
                store(moved[trial, word], at, some ^ inverted)
            for i in range(count if count < _LANES else 0):
                one = u64(0)
                for place in range(len(loci)):
                    one |= u64(letter_at(genomes[trial, :, i], loci[place], width)) << u64(place * width)
                moved[trial, word, i] = one ^ inverted
