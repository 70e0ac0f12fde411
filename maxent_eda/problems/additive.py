"""Problems that are sums of tables, and their exact optima."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from maxent_eda.core.arrays import Floats, Ints, Words
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import JunctionTree, plan
from maxent_eda.problems.base import Blocks, Landscapes, Problem, Scopes
from maxent_eda.problems.lookups import Evaluator, Lookups

MAX_BLOCK_LOCI = 20
MAX_OPTIMUM_CELLS = 2**25  # table cells in the junction tree of one instance


def optimum_plan(n: int, scopes: Scopes) -> JunctionTree | None:
    return plan(n, scopes, MAX_OPTIMUM_CELLS)


def optima(tree: JunctionTree | None, tables: Floats) -> Floats:
    """The maximum for each row of tables, or NaN if it costs too much to find."""
    return np.full(len(tables), np.nan) if tree is None else maximise(tree, tables, trace=False)[0]


@dataclass
class AdditiveLandscapes(Landscapes):
    n: int
    optimum: Floats
    scale: Floats
    evaluator: Evaluator
    blocks_of: Callable[[int], Blocks]

    def evaluate(self, genomes: Words, stop_at: Floats) -> Floats:
        return self.evaluator(genomes)

    def blocks(self, row: int) -> Blocks:
        return self.blocks_of(row)


class _Solved:
    """One fixed instance, ready to evaluate."""

    def __init__(self, blocks: Blocks) -> None:
        tables = np.concatenate([np.empty(0), *blocks.tables])[np.newaxis]
        self.evaluator = Lookups(blocks.scopes).evaluator(tables)
        self.optimum = optima(optimum_plan(blocks.n, blocks.scopes), tables)[0]
        self.scale = sum(float(np.abs(table).max()) for table in blocks.tables)


@dataclass(frozen=True, kw_only=True)
class FixedInstances(Problem):
    """Instances that owe nothing to the seed. Trials get them in turn."""

    all_blocks: tuple[Blocks, ...]
    _solved: dict[int, _Solved] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, instances: Sequence[Blocks], file_hashes: dict[str, str]) -> Self:
        return cls(
            all_blocks=tuple(instances),
            lengths=tuple(sorted({blocks.n for blocks in instances})),
            instances=len(instances),
            trial_bytes=max(24 * sum(map(len, blocks.tables)) for blocks in instances),
            file_hashes=file_hashes,
        )

    def __reduce__(self) -> tuple[Callable[[bytes], "FixedInstances"], tuple[bytes]]:
        return _arrived, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps((self.all_blocks, self.file_hashes))

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [(blocks.n, blocks.scopes) for blocks in self.all_blocks]

    def batches(self, trials: Ints) -> list[Ints]:
        instance = trials % len(self.all_blocks)
        return [trials[instance == number] for number in np.unique(instance)]

    def open(self, seed: int, trials: Ints) -> Landscapes:
        number = int(trials[0]) % len(self.all_blocks)
        blocks = self.all_blocks[number]
        if number not in self._solved:
            self._solved[number] = _Solved(blocks)
        solved = self._solved[number]
        return AdditiveLandscapes(
            n=blocks.n,
            optimum=np.full(len(trials), solved.optimum),
            scale=np.full(len(trials), solved.scale, float),
            evaluator=solved.evaluator,
            blocks_of=lambda _: blocks,
        )


@lru_cache(maxsize=4)
def _arrived(packed: bytes) -> FixedInstances:
    """Every task brings a worker the same instances, and it should solve them only once."""
    return FixedInstances.of(*pickle.loads(packed))
