"""In Kauffman's NK landscapes, the fitness is the mean of random tables that each read k + 1 loci."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blocks import Scopes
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
_WORTH_REMEMBERING = 2**18
_WORTH_REMEMBERING_WITH_ONES = 2**21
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
        """Apply only `flip`. NK shuffles its loci as it draws them, which spares a pass over each batch."""
        return disguised(plain, False, self.flip, self.instances)

    def build(self) -> Problem:
        """Return the problem, which draws the tables of an instance only when a trial opens it."""
        sizes = self.space().sizes.astype(float)
        if self.neighbours == "adjacent":
            values = math.prod(np.roll(sizes, -place) for place in range(self.k + 1))
        else:  # an upper bound, from the loci with the most letters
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

    def scopes_of(self, seed: int, trial: int) -> tuple[int, Scopes]:
        (number,) = self.instance_numbers(np.array([trial]))
        return self.settings.n, _instance_scopes(self.settings, seed, number)

    def batches(self, trials: Ints) -> list[Ints]:
        return list(trials[:, np.newaxis]) if _shapes_vary(self.settings) else [trials]

    def draw(self, seed: int, numbers: Ints) -> Landscapes:
        """Return the landscapes of random NK instances, one for each instance in `numbers`.

        `seed` and an instance's number fix its tables and neighbours. Its optimum is NaN if it is out of
        reach. With random neighbours and loci that differ in their numbers of letters, `numbers` must hold
        only one.
        """
        layout = _layout(self.settings)
        if _shapes_vary(self.settings):  # The batch is then one trial, which needs a layout of its own.
            scopes = _instance_scopes(self.settings, seed, int(numbers[0]))
            layout = SlotLayout(layout.space, np.array(scopes), relabelled=False)
        tables = _tables(layout, seed, numbers)
        loci = _locus_of_slot(self.settings, seed, numbers)
        optimum = _cheap_optima(self.settings, tables)
        if optimum is None:
            optimum = np.empty(len(numbers))
            for row, number in enumerate(numbers.tolist()):
                own_loci = None if loci is None else loci[row]
                optimum[row] = _costly_optimum(self.settings, seed, number, tables[row : row + 1], own_loci)
        return _NKLandscapes(layout, tables, loci if layout.relabelled else None, optimum)


class _NKLandscapes(GeneratedLandscapes):
    @cached_property
    def evaluator(self) -> Evaluator:
        """Return the function of (genomes, do) that gives the batch's fitness, as `evaluate_by` does.

        It uses AVX-512 if the CPU has it and the blocks are short runs of adjacent, unshuffled bits.
        Otherwise it is the general evaluator of the base class.
        """
        blocks, size = self.layout.slots.shape
        is_ring_of_bits = self.layout.space.is_binary and self.locus_of_slot is None
        if is_ring_of_bits and size <= MAX_WINDOW_LOCI and has_avx512():
            return WindowEvaluator(self.n, self.tables.reshape(len(self.tables), blocks, -1))
        return super().evaluator


def _shapes_vary(nk: NKSettings) -> bool:
    """Return whether a block's table has other dimensions in other instances."""
    return nk.neighbours == "random" and isinstance(nk.alphabet, tuple) and len(set(nk.alphabet)) > 1


@lru_cache(maxsize=8)
def _layout(nk: NKSettings) -> SlotLayout:
    """Return the slots that each block reads, which all instances of these settings share.

    A slot is a place that each instance fills with a locus. With adjacent neighbours there is a slot for each
    locus. With random ones, each block has its own k + 1 slots.
    """
    if nk.neighbours == "adjacent":
        slots = (np.arange(nk.n if nk.wrap else nk.n - nk.k)[:, np.newaxis] + np.arange(nk.k + 1)) % nk.n
    else:
        slots = np.arange(nk.n * (nk.k + 1)).reshape(nk.n, -1)
    return SlotLayout(nk.space(), slots, relabelled=nk.scopes_vary)


@lru_cache(maxsize=8)
def _suits_ring_maxima(nk: NKSettings) -> bool:
    """Return whether `ring_maxima` may find the optima of these adjacent blocks."""
    # For bits, the size of the junction tree decides which optima are within reach, whatever finds them.
    fits = not nk.space().is_binary or nk.n << 2 * nk.k + 1 <= MAX_OPTIMUM_CELLS
    return nk.wrap and not nk.ones and fits and ring_is_within_reach(_layout(nk).block_sizes)


def _cheap_optima(nk: NKSettings, tables: Floats) -> Floats | None:
    """Return the optimum of each row of `tables`, or None if the instances are better solved one by one.

    `tables` is (instances, entries), and a row has one NK instance's tables end to end. The result is None
    for random neighbours, and where the optimum is costly or out of reach.
    """
    if nk.neighbours == "random":
        return None
    if _suits_ring_maxima(nk):
        return ring_maxima(_layout(nk).block_sizes, tables)
    # Renumbering the loci does not change the optimum, so adjacent instances share one tree.
    solver = _adjacent_plan(nk)
    most = _WORTH_REMEMBERING_WITH_ONES if nk.ones else _WORTH_REMEMBERING
    return optima(solver, tables) if solver and solver.cost < most else None


@lru_cache(maxsize=8)
def _adjacent_plan(nk: NKSettings) -> Solver | None:
    return optimum_plan(nk.space(), _layout(nk).scopes())


def _tables(layout: SlotLayout, seed: int, numbers: Ints) -> Floats:
    """Return a row for each instance in `numbers`, with its tables end to end."""
    tables = np.empty((len(numbers), layout.table_starts[-1]))
    _draw_tables(new_streams(seed, Purpose.TABLES, numbers), float(len(layout.slots)), tables)
    return tables


@kernel
def _draw_tables(streams: Words, blocks: float, tables: Floats) -> None:
    """Fill each row of `tables` from its stream with numbers that are uniform on [0, 1 / blocks).

    `tables` is (instances, entries), and `streams` has one random state for each row, which does not advance.
    `blocks` is the number of tables in an instance. The numbers are multiples of 2^-53, so a sum of one from
    each table is exact in any order.
    """
    for row in range(len(tables)):
        state = streams[row]
        for cell in range(tables.shape[1]):
            bits = draw(state, cell)
            # Its top 53 bits, in two parts, since vectors convert only int32.
            whole = np.int32(bits >> u64(33)) * 2.0**22 + np.int32(bits >> u64(11) & u64(2**22 - 1))
            # Below 2^53 a quotient never rounds up to a whole number, so this is integer division.
            tables[row, cell] = np.floor(whole / blocks) * 2.0**-53


def _locus_of_slot(nk: NKSettings, seed: int, numbers: Ints) -> Ints | None:
    """Draw which loci the blocks read in each NK instance in `numbers`, and return (instances, slots).

    A slot is a place that an instance fills with a locus. With random neighbours, each block in turn has k +
    1 slots. With shuffled adjacent ones there are n slots, of which each block reads k + 1 in a row. It
    returns None for unshuffled adjacent neighbours, where slot i always holds locus i.
    """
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
    """Return whether one random instance is so far out of reach that it is no use to try the others."""
    return eliminate(nk.n, _instance_scopes(nk, seed=0, number=0), _HOPELESS, nk.space().sizes) is None


@lru_cache(maxsize=2**16)
def _remembered_optimum(nk: NKSettings, seed: int, number: int) -> list[float]:
    """Return the list in which `_costly_optimum` keeps this instance's optimum. It is empty at first."""
    return []


def _costly_optimum(nk: NKSettings, seed: int, number: int, tables: Floats, loci: Ints | None) -> float:
    """Return the optimum of the seed's instance `number`, or NaN if it is out of reach.

    `tables`, of shape (1, entries), has the instance's tables end to end. With random neighbours, `loci` has
    the k + 1 loci of each block, end to end; with adjacent ones it is not read and may be None. The result is
    remembered by `nk`, `seed` and `number`, so a later call does not solve the instance again.
    """
    remembered = _remembered_optimum(nk, seed, number)
    if not remembered:
        if nk.neighbours == "adjacent":
            solver = _adjacent_plan(nk)
        else:
            solver = None if _is_hopeless(nk) else optimum_plan(_layout(nk).space, _layout(nk).scopes(loci))
        remembered.append(float(optima(solver, tables)[0]))
    return remembered[0]
