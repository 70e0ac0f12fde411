"""`FixedInstances` is a problem whose instances are given sums of tables. It finds their exact optima."""

import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from typing import Self

import numpy as np

from maxent_eda.compute.allowed import cell_chances, mean_within
from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.compute.tape import Do, now
from maxent_eda.problems.base import InstancesInTurn, Landscapes
from maxent_eda.problems.blocks import Blocks, Counts, Scopes, Table
from maxent_eda.problems.evaluation.incremental import Links, RunningSum, visit
from maxent_eda.problems.evaluation.limbs import split_into_limbs
from maxent_eda.problems.evaluation.lookups import Evaluator, Lookups
from maxent_eda.problems.evaluation.optimum import MAX_OPTIMUM_CELLS, optima, optimum_plan
from maxent_eda.problems.fitness_values import signed
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER, sum_tolerance

MAX_BLOCK_LOCI = 20


def _are_whole(values: Floats) -> bool:
    return bool((values == np.trunc(values)).all())


class _SharedInstance(Landscapes):
    """These are the landscapes of a batch in which every trial has the same instance."""

    is_compiled = True

    def __init__(self, instance: "_Instance", trials: int) -> None:
        self.instance = instance
        self.n = instance.blocks.n
        self.is_exact = instance.is_exact
        self.optimum = np.full(trials, instance.optimum)
        self.stop_at = np.full(trials, instance.stop_at)
        self._evaluate = instance.evaluator()

    def evaluate_by(self, genomes: Words, do: Do) -> Floats:
        return self._evaluate(genomes, do)

    def random_mean(self) -> Floats:
        return np.full(len(self.optimum), self.instance.random_mean)

    def tolerance(self, genome: Words, value: float, row: int = 0) -> float:
        """Return how far rounding may have moved `value`, the fitness of one packed genome.

        `genome` has the shape (words,). If the value counts as the optimum, the result covers the distance
        between the two. `row` is not used, since all trials have the same instance.
        """
        instance = self.instance
        # A value above a computed optimum is rounding error. One above a declared optimum may be real.
        highest = 2 * instance.optimum - instance.stop_at if instance.is_declared else np.inf
        to_optimum = abs(value - instance.optimum) if instance.stop_at <= value <= highest else 0.0
        return max(instance.tolerance(genome, value), to_optimum)

    def blocks(self, row: int) -> Blocks:
        return self.instance.blocks

    def tracker(self, row: int) -> RunningSum:
        return RunningSum.at_zeros(self.instance.links, self.instance.limbs)


class _Instance:
    """This is one fixed instance, as maximised, ready to evaluate and with its optimum."""

    def __init__(self, blocks: Blocks, space: Space, known: float | None, declared: float | None) -> None:
        self.blocks = blocks
        self.space = space
        self.values = blocks.values()
        self.has_counts = any(isinstance(table, Counts) for table in blocks.tables)
        self.links = _links(blocks, space)
        self.limbs = split_into_limbs(self.values, _table_starts(blocks.tables))
        # No sum of small whole numbers rounds.
        self.is_exact = _are_whole(self.values) and bool(np.abs(self.values).sum() < LARGEST_EXACT_INTEGER)
        self.optimum, self.stop_at = self._solve() if known is None else (known, known)
        self.is_declared = declared is not None and math.isnan(self.optimum)
        if declared is not None and self.is_declared:
            self.optimum = declared
            self.stop_at = declared - (0.0 if _are_whole(self.values) else 2 * math.ulp(declared))

    def evaluator(self) -> Evaluator:
        """Return a function of (genomes, do) that gives this instance's fitness. Threads must not share it.

        It takes packed genomes, (trials, words, individuals), and returns an array, (trials, individuals).
        That is filled through `do(function, *arguments)`, which makes a call at once or records it to be run
        later.
        """
        if not self.has_counts:
            return self._sum_limbs
        total = RunningSum.at_zeros(self.links, self.limbs)
        current = np.zeros(self.space.words, np.uint64)

        def by_visiting(genomes: Words, do: Do) -> Floats:
            fitness = np.empty(genomes.shape[::2])
            do(visit, total, current, genomes, fitness)
            return fitness

        return by_visiting

    def _sum_limbs(self, genomes: Words, do: Do) -> Floats:
        fitness = self._by_lookups[0](genomes, do)
        for evaluate in self._by_lookups[1:]:
            do(np.add, fitness, evaluate(genomes, do), fitness)
        return fitness

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def random_mean(self) -> float:
        """The mean fitness of uniformly random allowed strings, or NaN if it costs too much to find."""
        tables = self.blocks.tables
        if ones := self.space.allowed_ones:
            return _mean_within_limit(self.space.n, ones, tables)
        sizes = list(map(len, tables))
        means = np.add.reduceat(self.values / np.repeat(sizes, sizes), _table_starts(tables))
        for block, table in enumerate(tables):
            if isinstance(table, Counts):
                means[block] = table.mean()
        return float(means.sum())

    @cached_property
    def _by_lookups(self) -> list[Evaluator]:
        lookups = Lookups(self.blocks.scopes, self.space.sizes.tolist(), self.space.width)
        return [lookups.evaluator(limb[np.newaxis]) for limb in self.limbs]

    def tolerance(self, genome: Words, value: float) -> float:
        letters = self.space.unpack(genome[:, np.newaxis])[0]
        return sum_tolerance(self.values[self.links.entries(letters)], value)

    def _solve(self) -> tuple[float, float]:
        """Return the exact optimum and the least value that counts as it, or two NaNs if out of reach.

        Both are maximised values. The second is lower only by the rounding error of the optimum's sum.
        """
        if self.has_counts and sum(2 ** len(scope) for scope in self.blocks.scopes) > MAX_OPTIMUM_CELLS:
            return np.nan, np.nan
        solver = optimum_plan(self.space, self.blocks.scopes)
        if solver is None:
            return np.nan, np.nan
        tables = self.blocks.full_tables()
        values = np.concatenate(tables)
        if self.is_exact:
            optimum = float(optima(solver, values[np.newaxis])[0])
            return optimum, optimum
        # Large entries would swamp the small ones in the tree's sums, unless each table's top is 0. That
        # in turn swamps them where the best string forgoes a large entry, so both forms are solved.
        tops = np.repeat(np.maximum.reduceat(values, _table_starts(tables)), list(map(len, tables)))
        genomes = self.space.pack(solver.maximise(np.stack([values - tops, values]), True)[1])
        fitness = self.evaluator()(genomes[np.newaxis], now)[0]
        optimum = float(fitness.max())
        return optimum, optimum - self.tolerance(genomes[:, fitness.argmax()], optimum)


def _mean_within_limit(n: int, ones: range, tables: Sequence[Table]) -> float:
    """Return the mean sum of the tables over the strings of n bits whose number of ones is in `ones`.

    Each table belongs to a block of distinct loci, and it does not matter which. The result is NaN if the
    mean of a long `Counts` table would cost too much.
    """
    chances = cache(partial(cell_chances, n, ones))
    distinct = {id(table): table for table in tables}  # Blocks often share one.
    means = {
        identity: mean_within(n, ones, table.values, sum(table.negated))
        if isinstance(table, Counts)
        else (chances(len(table).bit_length() - 1) * table).sum()
        for identity, table in distinct.items()
    }
    return float(sum(means[id(table)] for table in tables))


def _table_starts(tables: Sequence[Table]) -> Ints:
    return np.cumsum([0, *map(len, tables)])[:-1]


def _links(blocks: Blocks, space: Space) -> Links:
    """Return the index that says which blocks read each locus, and how the locus moves their entries."""
    lengths = np.array([len(scope) for scope in blocks.scopes], np.int64)
    loci = np.fromiter(chain.from_iterable(blocks.scopes), np.int64)
    signs = np.zeros_like(loci)
    for end, table in zip(np.cumsum(lengths).tolist(), blocks.tables, strict=True):
        if isinstance(table, Counts):
            signs[end - len(table.negated) : end] = np.where(table.negated, -1, 1)
    return Links.of(space.sizes, loci, lengths, signs)


def _negated(blocks: Blocks) -> Blocks:
    """Return the blocks of a minimised problem as they are maximised, with every value negated."""
    tables: list[Table] = [
        Counts(signed(table.values, True), table.negated)
        if isinstance(table, Counts)
        else signed(table, True)
        for table in blocks.tables
    ]
    return blocks._replace(tables=tables)


@dataclass(frozen=True, kw_only=True)
class FixedInstances(InstancesInTurn):
    """Each instance is a sum of tables. The tables and optima here are in the problem's own direction."""

    all_blocks: tuple[Blocks, ...]
    declared: tuple[float | None, ...]
    known: float | None
    _solved: dict[int, _Instance] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(
        cls,
        instances: Sequence[Blocks],
        file_hashes: dict[str, str],
        minimize: bool = False,
        declared: Sequence[float | None] = (),
        *,
        known: float | None = None,
        alphabet: SpaceAlphabet = 2,
        ones: tuple[int, ...] | None = None,
    ) -> Self:
        """Return the problem whose trials take these sums of tables in turn.

        `file_hashes` has the SHA-256 of each file that was read, by name. `known` is an optimum of all
        instances that needs no search; NaN also spares the search. `declared` has an optimum or None for each
        instance, which is used only if the exact one is out of reach. Tables and optima are in the problem's
        own direction, and the optima are those within `ones`, the least and the most ones.
        """
        return cls(
            all_blocks=tuple(instances),
            declared=tuple(declared) or (None,) * len(instances),
            known=known,
            alphabet=alphabet,
            ones=ones,
            minimize=minimize,
            lengths=tuple(sorted({blocks.n for blocks in instances})),
            instances=len(instances),
            trial_bytes=max(24 * sum(map(len, blocks.tables)) for blocks in instances),
            file_hashes=file_hashes,
        )

    def __reduce__(self) -> tuple[Callable[..., "FixedInstances"], tuple[bytes, float]]:
        return _unpickled_with_noise, (self._pickled, self.noise)

    @cached_property
    def _pickled(self) -> bytes:
        keywords = {"known": self.known, "alphabet": self.alphabet, "ones": self.ones}
        return pickle.dumps(((self.all_blocks, self.file_hashes, self.minimize, self.declared), keywords))

    def typical_scopes(self) -> list[tuple[int, Scopes]]:
        return [(blocks.n, blocks.scopes) for blocks in self.all_blocks]

    def open(self, seed: int, trials: Ints) -> Landscapes:
        return _SharedInstance(self._instance(self.instance_numbers(trials)[0]), len(trials))

    def _instance(self, number: int) -> _Instance:
        """Return the instance with this number, as maximised. It is solved on first use, and then kept."""
        if number not in self._solved:
            blocks = self.all_blocks[number]
            known, declared = (
                None if optimum is None else signed(float(optimum), self.minimize)
                for optimum in (self.known, self.declared[number])
            )
            maximised = _negated(blocks) if self.minimize else blocks
            self._solved[number] = _Instance(maximised, self.space(blocks.n), known, declared)
        return self._solved[number]


def _unpickled_with_noise(packed: bytes, noise: float) -> FixedInstances:
    return replace(_unpickled(packed), noise=noise)


@lru_cache(maxsize=4)
def _unpickled(packed: bytes) -> FixedInstances:
    """Return the pickled problem. Each task brings it again, and the cache spares solving it again."""
    arguments, keywords = pickle.loads(packed)
    return FixedInstances.of(*arguments, **keywords)
