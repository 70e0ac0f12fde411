"""Problems that are sums of tables, and their exact optima."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from itertools import chain
from typing import Self

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.problems.base import Blocks, Landscapes, Problem, Scopes
from maxent_eda.problems.incremental import Links, RunningSum
from maxent_eda.problems.limbs import split_into_limbs
from maxent_eda.problems.lookups import Evaluator, Lookups
from maxent_eda.problems.rounding import LARGEST_EXACT_INTEGER, sum_tolerance

MAX_BLOCK_LOCI = 20
MAX_OPTIMUM_CELLS = 2**25  # table cells in the junction tree of one instance


def optimum_plan(n: int, scopes: Scopes) -> JunctionTree | None:
    return plan(n, scopes, MAX_OPTIMUM_CELLS)


def optima(tree: JunctionTree | None, tables: Floats) -> Floats:
    """The maximum for each row of tables, or NaN if it costs too much to find."""
    return np.full(len(tables), np.nan) if tree is None else maximise(tree, tables, trace=False)[0]


def _is_exact(values: Floats) -> bool:
    return bool((values == np.trunc(values)).all() and np.abs(values).sum() < LARGEST_EXACT_INTEGER)


class AdditiveLandscapes(Landscapes):
    @abstractmethod
    def blocks(self, row: int) -> Blocks: ...

    @abstractmethod
    def running_sum(self, row: int) -> RunningSum:
        """For a sequential algorithm in the batch's trial `row`."""


class _SharedInstance(AdditiveLandscapes):
    def __init__(self, instance: "_Instance", trials: int) -> None:
        self.instance, self.n, self.is_exact = instance, instance.blocks.n, instance.is_exact
        self.optimum, self.stop_at = np.full(trials, instance.optimum), np.full(trials, instance.stop_at)

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        return self.instance.evaluate(genomes)

    def tolerance(self, genome: Words, value: float) -> float:
        # Only rounding can carry a string past a computed optimum.
        to_optimum = abs(value - self.instance.optimum) if value >= self.instance.stop_at else 0.0
        return max(self.instance.tolerance(genome, value), to_optimum)

    def blocks(self, row: int) -> Blocks:
        return self.instance.blocks

    def running_sum(self, row: int) -> RunningSum:
        return RunningSum.at_zeros(self.instance.links, self.instance.limbs)


class _Instance:
    """One fixed instance, ready to evaluate, with its optimum."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks, self.values = blocks, np.concatenate(blocks.tables)
        sizes = np.array([len(scope) for scope in blocks.scopes], np.int64)
        self.links = Links.of(blocks.n, np.fromiter(chain.from_iterable(blocks.scopes), np.int64), sizes)
        self.limbs = split_into_limbs(self.values, self.links.table_starts)
        self.is_exact = _is_exact(self.values)
        tree = optimum_plan(blocks.n, blocks.scopes)
        if self.is_exact or tree is None:
            self.optimum = self.stop_at = float(optima(tree, self.values[np.newaxis])[0])
        else:
            genome, self.optimum = self._best_genome(tree, sizes)
            self.stop_at = self.optimum - self.tolerance(genome, self.optimum)

    @cached_property
    def _evaluators(self) -> list[Evaluator]:
        lookups = Lookups(self.blocks.scopes)
        return [lookups.evaluator(limb[np.newaxis]) for limb in self.limbs]

    def evaluate(self, genomes: Words) -> Floats:
        return reduce(np.add, (evaluator(genomes) for evaluator in self._evaluators))

    def tolerance(self, genome: Words, value: float) -> float:
        bits = unpack(genome[:, np.newaxis], self.blocks.n)[0]
        return sum_tolerance(self.values[self.links.entries(bits)], value)

    def _best_genome(self, tree: JunctionTree, sizes: Ints) -> tuple[Words, float]:
        """Large entries would swamp the small ones in the tree's sums, unless each table's top is 0.

        That in turn swamps them where the best string forgoes a large entry, so both forms are solved.
        """
        tops = np.repeat(np.maximum.reduceat(self.values, self.links.table_starts), 1 << sizes)
        genomes = pack(maximise(tree, np.stack([self.values - tops, self.values]))[1])
        fitness = self.evaluate(genomes[np.newaxis])[0]
        return genomes[:, fitness.argmax()], float(fitness.max())


@dataclass(frozen=True, kw_only=True)
class FixedInstances(Problem):
    """Instances that owe nothing to the seed. Trials get them in turn."""

    all_blocks: tuple[Blocks, ...]
    _solved: dict[int, _Instance] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, instances: Sequence[Blocks], file_hashes: dict[str, str]) -> Self:
        return cls(
            all_blocks=tuple(instances),
            lengths=tuple(sorted({blocks.n for blocks in instances})),
            instances=len(instances),
            trial_bytes=max(24 * sum(map(len, blocks.tables)) for blocks in instances),
            file_hashes=file_hashes,
        )

    def __reduce__(self) -> tuple[Callable[..., "FixedInstances"], tuple[bytes, float]]:
        return _arrived, (self._packed, self.noise)

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps((self.all_blocks, self.file_hashes))

    @property
    def is_exact(self) -> bool:
        return all(_is_exact(np.concatenate(blocks.tables)) for blocks in self.all_blocks)

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [(blocks.n, blocks.scopes) for blocks in self.all_blocks]

    def batches(self, trials: Ints) -> list[Ints]:
        instance = trials % len(self.all_blocks)
        return [trials[instance == number] for number in np.unique(instance)]

    def open(self, seed: int, trials: Ints) -> Landscapes:
        number = int(trials[0]) % len(self.all_blocks)
        if number not in self._solved:
            self._solved[number] = _Instance(self.all_blocks[number])
        return _SharedInstance(self._solved[number], len(trials))


def _arrived(packed: bytes, noise: float) -> FixedInstances:
    return replace(_unpacked(packed), noise=noise)


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> FixedInstances:
    """Every task brings a worker the same instances, and it should solve them only once."""
    return FixedInstances.of(*pickle.loads(packed))
