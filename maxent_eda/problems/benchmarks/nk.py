"""Kauffman's NK landscapes: the mean of random tables, each of which reads k + 1 loci."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.compute.arrays import Floats, Ints, Words, u64
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.simd import has_avx512
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import Purpose, draw, new_streams
from maxent_eda.core.alphabet import Alphabet
from maxent_eda.graphical.elimination import eliminate
from maxent_eda.problems.base import Landscapes, Problem, Scopes
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.disguise import disguised, shuffled_loci
from maxent_eda.problems.evaluation.additive import MAX_BLOCK_LOCI
from maxent_eda.problems.evaluation.generated import (
    Generated,
    GeneratedLandscapes,
    SlotLayout,
    with_other_loci,
)
from maxent_eda.problems.evaluation.lookups import LOOKUP_BITS, Evaluator
from maxent_eda.problems.evaluation.optimum import MAX_OPTIMUM_CELLS, Solver, optima, optimum_plan
from maxent_eda.problems.evaluation.rings import ring_is_within_reach, ring_maxima
from maxent_eda.problems.evaluation.windows import MAX_WINDOW_LOCI, WindowEvaluator

# Costlier optima are found one at a time, and remembered. With `ones`, a batch also shares Python's cost.
_WORTH_REMEMBERING, _WORTH_REMEMBERING_WITH_ONES = 2**18, 2**21
# Near the limit, the cells of random instances have a deviation of 1 to 2 doublings.
_HOPELESS = MAX_OPTIMUM_CELLS << 15


class NKSettings(GeneratedSettings):
    type: Literal["nk"] = "nk"
    k: int = Field(ge=0, lt=MAX_BLOCK_LOCI)
    neighbours: Literal["adjacent", "random"] = "adjacent"
    wrap: bool = True
    alphabet: Alphabet = 2

    is_random: ClassVar[bool] = True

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

    def space(self) -> Space:
        return Space(self.n, self.alphabet, self.ones)

    def disguise(self, plain: Problem) -> Problem:
        """NK renumbers its loci as it draws them, which spares a pass over each batch."""
        return disguised(plain, False, self.flip, self.instances)

    def build(self) -> Problem:
        sizes = self.space().sizes.astype(float)
        if self.neighbours == "adjacent":
            values = math.prod(np.roll(sizes, -place) for place in range(self.k + 1))
        else:  # at most
            values = sizes * np.sort(sizes)[self.n - self.k :].prod()
        cells = 2 * int(np.sum(values)) + self.n * (2**LOOKUP_BITS // max(1, LOOKUP_BITS - self.k))
        return NK(
            settings=self,
            lengths=(self.n,),
            alphabet=self.alphabet,
            ones=self.ones,
            instances=self.instances,
            scopes_vary=self.scopes_vary,
            trial_bytes=8 * cells,
        )


@dataclass(frozen=True, kw_only=True)
class NK(Generated):
    settings: NKSettings

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [self.scopes_of(seed=0, trial=0)]

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        (number,) = self.instance_numbers(np.array([trial]))
        return self.settings.n, _instance_scopes(self.settings, seed, number)

    def batches(self, trials: Ints) -> list[Ints]:
        return list(trials[:, np.newaxis]) if _shapes_vary(self.settings) else [trials]

    def draw(self, seed: int, numbers: Ints) -> Landscapes:
        nk = self.settings
        layout = _instance_layout(nk, seed, int(numbers[0]))
        tables = _tables(layout, seed, numbers)
        # Renumbering the loci does not change the optimum, so adjacent instances share one tree.
        is_adjacent = nk.neighbours == "adjacent"
        most = _WORTH_REMEMBERING_WITH_ONES if nk.ones else _WORTH_REMEMBERING
        loci = _locus_of_slot(nk, seed, numbers)
        if is_adjacent and _suits_ring_maxima(nk):
            optimum = ring_maxima(layout.block_sizes, tables)
        elif is_adjacent and (solver := _adjacent_plan(nk)) and solver.cost < most:
            optimum = optima(solver, tables)
        else:
            optimum = np.empty(len(numbers))
            for row, number in enumerate(numbers.tolist()):
                drawn = tables[row : row + 1], None if loci is None else loci[row]
                optimum[row] = _costly_optimum(nk, seed, number, *drawn)
        return _NKLandscapes(layout, tables, loci if layout.relabelled else None, optimum)


class _NKLandscapes(GeneratedLandscapes):
    def new_evaluator(self) -> Evaluator:
        blocks, size = self.layout.slots.shape
        if (
            self.layout.space.is_binary
            and self.locus_of_slot is None
            and size <= MAX_WINDOW_LOCI
            and has_avx512()
        ):
            return WindowEvaluator(self.n, self.tables.reshape(len(self.tables), blocks, -1))
        return super().new_evaluator()


def _shapes_vary(nk: NKSettings) -> bool:
    """Whether a block's table has other dimensions in other instances."""
    return nk.neighbours == "random" and isinstance(nk.alphabet, tuple) and len(set(nk.alphabet)) > 1


@lru_cache(maxsize=8)
def _layout(nk: NKSettings) -> SlotLayout:
    if nk.neighbours == "adjacent":
        slots = (np.arange(nk.n if nk.wrap else nk.n - nk.k)[:, np.newaxis] + np.arange(nk.k + 1)) % nk.n
    else:
        slots = np.arange(nk.n * (nk.k + 1)).reshape(nk.n, -1)
    return SlotLayout(nk.space(), slots, relabelled=nk.scopes_vary)


def _instance_layout(nk: NKSettings, seed: int, number: int) -> SlotLayout:
    if _shapes_vary(nk):
        return SlotLayout(nk.space(), np.array(_instance_scopes(nk, seed, number)), relabelled=False)
    return _layout(nk)


@lru_cache(maxsize=8)
def _suits_ring_maxima(nk: NKSettings) -> bool:
    """For bits, the size of the junction tree still decides which optima are within reach."""
    fits = not nk.space().is_binary or nk.n << 2 * nk.k + 1 <= MAX_OPTIMUM_CELLS
    return nk.wrap and not nk.ones and fits and ring_is_within_reach(_layout(nk).block_sizes)


@lru_cache(maxsize=8)
def _adjacent_plan(nk: NKSettings) -> Solver | None:
    return optimum_plan(nk.space(), _layout(nk).scopes())


def _tables(layout: SlotLayout, seed: int, numbers: Ints) -> Floats:
    """Uniform on [0, 1 / blocks), in multiples of 2^-53: every sum is then exact, in whatever order."""
    tables = np.empty((len(numbers), layout.table_starts[-1]))
    _draw_tables(new_streams(seed, Purpose.TABLES, numbers), float(len(layout.slots)), tables)
    return tables


@kernel
def _draw_tables(streams: Words, blocks: float, tables: Floats) -> None:
    for row in range(len(tables)):
        state = streams[row]
        for cell in range(tables.shape[1]):
            bits = draw(state, cell)
            # Its top 53 bits, in two parts, since vectors convert only int32.
            whole = np.int32(bits >> u64(33)) * 2.0**22 + np.int32(bits >> u64(11) & u64(2**22 - 1))
            # Below 2^53 a quotient never rounds up to a whole number, so this is integer division.
            tables[row, cell] = np.floor(whole / blocks) * 2.0**-53


def _locus_of_slot(nk: NKSettings, seed: int, numbers: Ints) -> Ints | None:
    if not nk.scopes_vary:
        return None
    streams = new_streams(seed, Purpose.STRUCTURE, numbers)
    loci = np.tile(np.arange(nk.n), (len(numbers), 1))
    if nk.neighbours == "random":
        loci = with_other_loci(loci, nk.k, nk.n, streams).reshape(len(numbers), -1)
    if nk.shuffle:
        loci = np.take_along_axis(shuffled_loci(nk.space(), streams), loci, axis=1)
    return loci


def _instance_scopes(nk: NKSettings, seed: int, number: int) -> Scopes:
    locus_of_slot = _locus_of_slot(nk, seed, np.array([number]))
    return _layout(nk).scopes(None if locus_of_slot is None else locus_of_slot[0])


@lru_cache(maxsize=64)
def _is_hopeless(nk: NKSettings) -> bool:
    """Whether one random instance is so far out of reach that it is no use to try the others."""
    return eliminate(nk.n, _instance_scopes(nk, seed=0, number=0), _HOPELESS, nk.space().sizes) is None


@lru_cache(maxsize=2**16)
def _remembered_optimum(nk: NKSettings, seed: int, number: int) -> list[float]:
    """Empty until it is found."""
    return []


def _costly_optimum(nk: NKSettings, seed: int, number: int, tables: Floats, loci: Ints | None) -> float:
    """Found once for all the algorithms, trials and sweep points that meet the instance."""
    if not (remembered := _remembered_optimum(nk, seed, number)):
        if nk.neighbours == "adjacent":
            solver = _adjacent_plan(nk)
        else:
            solver = None if _is_hopeless(nk) else optimum_plan(_layout(nk).space, _layout(nk).scopes(loci))
        remembered.append(float(optima(solver, tables)[0]))
    return remembered[0]
