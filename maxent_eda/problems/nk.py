"""Kauffman's NK landscapes: the mean of random tables, each of which reads k + 1 loci."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.compute.simd import has_avx512
from maxent_eda.compute.streams import Purpose, new_streams, random_words
from maxent_eda.core.settings import Loci
from maxent_eda.graphical.tree import JunctionTree
from maxent_eda.problems.additive import MAX_BLOCK_LOCI, AdditiveLandscapes, optima, optimum_plan
from maxent_eda.problems.base import Blocks, BuiltInSettings, Landscapes, Problem, Scopes
from maxent_eda.problems.lookups import LOOKUP_BITS, Evaluator, Lookups
from maxent_eda.problems.windows import MAX_WINDOW_LOCI, Windows

_WORTH_REMEMBERING = 2**18  # cells in the tree of an optimum


class NKSettings(BuiltInSettings):
    type: Literal["nk"] = "nk"
    n: Loci
    k: int = Field(ge=0, lt=MAX_BLOCK_LOCI)
    neighbours: Literal["adjacent", "random"] = "adjacent"
    wrap: bool = True
    shuffle: bool = False
    instances: int | None = Field(None, ge=1, lt=2**63)

    @field_validator("k")
    @classmethod
    def _less_than_n(cls, k: int, info: ValidationInfo) -> int:
        if k >= info.data.get("n", k + 1):
            raise ValueError(f"must be less than n, which is {info.data['n']}")
        return k

    @field_validator("wrap")
    @classmethod
    def _needs_adjacency(cls, wrap: bool, info: ValidationInfo) -> bool:
        if not wrap and info.data.get("neighbours") == "random":
            raise ValueError("applies to adjacent neighbours only; leave it out")
        return wrap

    @property
    def scopes_vary(self) -> bool:
        return self.shuffle or self.neighbours == "random"

    def build(self) -> Problem:
        cells = self.n * (2 ** (self.k + 2) + 2**LOOKUP_BITS // max(1, LOOKUP_BITS - self.k))
        return NK(
            settings=self,
            lengths=(self.n,),
            instances=self.instances,
            scopes_vary=self.scopes_vary,
            trial_bytes=8 * cells,
        )


@dataclass(frozen=True, kw_only=True)
class NK(Problem):
    settings: NKSettings

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [(self.settings.n, _instance_scopes(self.settings, seed=0, number=0))]

    def open(self, seed: int, trials: Ints) -> Landscapes:
        nk = self.settings
        numbers = trials if nk.instances is None else trials % nk.instances
        tables = _tables(nk, seed, numbers)
        # Renumbering the loci does not change the optimum, so adjacent instances share one tree.
        if nk.neighbours == "adjacent" and (tree := _adjacent_plan(nk)) and tree.cells < _WORTH_REMEMBERING:
            optimum = optima(tree, tables)
        else:
            optimum = np.array([_costly_optimum(nk, seed, int(number)) for number in numbers])

        def blocks(row: int) -> Blocks:
            scopes = _instance_scopes(nk, seed, int(numbers[row]))
            return Blocks(nk.n, scopes, list(tables[row].reshape(len(scopes), -1)))

        return AdditiveLandscapes(
            n=nk.n,
            optimum=optimum,
            stop_at=optimum,
            evaluator=_evaluator(nk, tables, _locus_of_slot(nk, seed, numbers)),
            blocks_of=blocks,
        )


def _block_count(nk: NKSettings) -> int:
    return nk.n if nk.wrap else nk.n - nk.k


def _scopes(loci: Ints) -> list[tuple[int, ...]]:
    return [tuple(scope) for scope in loci.tolist()]


def _slots(nk: NKSettings) -> Ints:
    """The slots that each block reads. All instances share them, and differ in the locus behind a slot."""
    if nk.neighbours == "adjacent":
        return (np.arange(_block_count(nk))[:, np.newaxis] + np.arange(nk.k + 1)) % nk.n
    return np.arange(nk.n * (nk.k + 1)).reshape(nk.n, -1)


def _evaluator(nk: NKSettings, tables: Floats, locus_of_slot: Ints | None) -> Evaluator:
    if locus_of_slot is None and nk.k < MAX_WINDOW_LOCI and has_avx512():
        return Windows(nk.n, tables.reshape(len(tables), _block_count(nk), -1))
    return _lookups(nk).evaluator(tables, locus_of_slot)


@lru_cache(maxsize=8)
def _lookups(nk: NKSettings) -> Lookups:
    return Lookups(_scopes(_slots(nk)), relabelled=nk.scopes_vary)


@lru_cache(maxsize=8)
def _adjacent_plan(nk: NKSettings) -> JunctionTree | None:
    return optimum_plan(nk.n, _scopes(_slots(nk)))


def _tables(nk: NKSettings, seed: int, numbers: Ints) -> Floats:
    """Uniform on [0, 1 / blocks), in multiples of 2^-53: every sum is then exact, in whatever order."""
    blocks = _block_count(nk)
    words = random_words(new_streams(seed, Purpose.TABLES, numbers), blocks << (nk.k + 1))
    words //= np.uint64(blocks << 11)
    return np.multiply(words.view(np.int64), 2.0**-53, dtype=np.float64)


def _locus_of_slot(nk: NKSettings, seed: int, numbers: Ints) -> Ints | None:
    if not nk.scopes_vary:
        return None
    streams = new_streams(seed, Purpose.STRUCTURE, numbers)
    loci = np.tile(np.arange(nk.n), (len(numbers), 1))
    if nk.neighbours == "random":
        chosen = loci[:, :, np.newaxis]
        for taken in range(1, nk.k + 1):
            # Draw a rank among the loci that a block does not read yet, then step over those that it does.
            locus = (random_words(streams, nk.n) % np.uint64(nk.n - taken)).astype(np.int64)
            for earlier in np.sort(chosen, axis=2).transpose(2, 0, 1):
                locus += locus >= earlier
            chosen = np.dstack([chosen, locus])
        loci = chosen.reshape(len(numbers), -1)
    if nk.shuffle:
        renumbering = np.argsort(random_words(streams, nk.n), axis=1, kind="stable")
        loci = np.take_along_axis(renumbering, loci, axis=1)
    return loci


def _instance_scopes(nk: NKSettings, seed: int, number: int) -> Scopes:
    locus_of_slot = _locus_of_slot(nk, seed, np.array([number]))
    return _scopes(_slots(nk) if locus_of_slot is None else locus_of_slot[0][_slots(nk)])


@lru_cache(maxsize=2**16)
def _costly_optimum(nk: NKSettings, seed: int, number: int) -> float:
    """Found once for all the algorithms, trials and sweep points that meet the instance."""
    adjacent = nk.neighbours == "adjacent"
    tree = _adjacent_plan(nk) if adjacent else optimum_plan(nk.n, _instance_scopes(nk, seed, number))
    return float(optima(tree, _tables(nk, seed, np.array([number])))[0])
