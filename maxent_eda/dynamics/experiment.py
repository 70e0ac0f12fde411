"""A config as dynamics sees it: one landscape, a map for each algorithm, and runs of the real algorithms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.compute.arrays import Array, Floats, Ints, Words
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.genotypes import check_loci, from_bits, to_bits
from maxent_eda.dynamics.populations import Populations
from maxent_eda.dynamics.vose import GenotypeMap, modelled
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.problems.base import Landscapes, Problem
from maxent_eda.problems.blocks import Blocks
from maxent_eda.usercode.imports import imports

MAX_INDIVIDUALS = 10**8  # trials × evaluations, for each algorithm

_BATCH_INDIVIDUALS = 2**16
_RECHECKED = 256


class Experiment:
    """A config, given as a path, a bundled name or a mapping, on instance 0 of its problem."""

    def __init__(
        self, config: str | Path | Mapping[str, Any], overrides: Sequence[str] | Mapping[str, Any] = ()
    ) -> None:
        self.study = load_study(config, overrides)
        if len(self.study.points) > 1:
            raise InputError("dynamics studies one setting at a time; remove the config's `sweep`")
        self.point = self.study.points[0]
        self.labels = list(self.point.algorithms)
        if not (space := self.point.problem.space()).is_binary:
            raise InputError(
                f"dynamics is for binary strings, but the problem has {space.sizes.max()} letters"
            )
        if space.ones:
            raise InputError(
                "dynamics follows all binary strings, and has no limit on the ones; remove `ones`"
            )
        check_loci(min(self.point.problem.lengths))
        imports.begin_run(uuid4().hex)
        self._instance = self.point.problem.open(self.point.seed, np.zeros(1, np.int64))
        self.loci = self._instance.n
        check_loci(self.loci)

    @cached_property
    def fitness(self) -> Floats:
        """Of every genotype, exactly as the runner evaluates it. A minimised problem's is negated."""
        genotypes = np.arange(2**self.loci)
        parts = np.array_split(genotypes, -(-len(genotypes) // _BATCH_INDIVIDUALS))
        table = np.concatenate([self._evaluate(part) for part in parts])
        again = genotypes[:: max(1, len(genotypes) // _RECHECKED) | 1]
        pairs = zip(again.tolist(), self._evaluate(again).tolist(), strict=True)
        if self.point.problem.noise or not all(self._is_near(table, *pair) for pair in pairs):
            raise InputError("dynamics needs one fitness for each genotype, but this problem is noisy")
        return table

    @property
    def optimal(self) -> Array:
        """Which genotypes have the best fitness, to within the rounding of its sums."""
        best = int(self.fitness.argmax())
        is_optimal: Array = self.fitness >= self.fitness[best] - self._tolerance(best, self.fitness[best])
        return is_optimal

    def _is_near(self, table: Floats, genotype: int, value: float) -> bool:
        known = float(table[genotype])
        return known == value or abs(known - value) <= max(
            self._tolerance(genotype, each) for each in (known, value)
        )

    def _tolerance(self, genotype: int, value: float) -> float:
        return self._instance.tolerance(pack(to_bits(np.array([genotype]), self.loci))[:, 0], value)

    def settings(self, label: str) -> GenerationalSettings:
        if label not in self.labels:
            raise InputError(f"the config has no algorithm {label!r}, only {', '.join(self.labels)}")
        with _about(label):
            if label in self.point.grids:
                raise InputError("dynamics does not tune; set the keys of `tune` to single values")
            return modelled(self.point.algorithms[label], self.loci)

    def map(self, label: str | None = None) -> GenotypeMap:
        """The map of an algorithm; by default, of the first."""
        label = self.labels[0] if label is None else label
        settings = self.settings(label)
        blocks = self._instance.blocks(0) if settings.is_told_blocks else None
        fitness = self.fitness
        with _about(label):
            return GenotypeMap.of(settings, fitness, blocks.scopes if blocks else None)

    def generations(self, label: str) -> int:
        """How many populations a run has, the random first one included."""
        population, evaluations = self.settings(label).population, self.point.evaluations
        if evaluations < population:
            raise InputError(f"algorithms.{label}: {evaluations} evaluations are less than one population")
        if self.study.trials * evaluations > MAX_INDIVIDUALS:
            raise InputError(
                f"a simulation keeps every individual, and is limited to trials × evaluations = "
                f"{MAX_INDIVIDUALS:,}, but this has {self.study.trials * evaluations:,}"
            )
        return evaluations // population

    def simulate(self, label: str | None = None, progress: Callable[[int], Any] | None = None) -> Populations:
        """The populations of `trials` runs of the real algorithm. `progress` is told of finished runs."""
        label = self.labels[0] if label is None else label
        settings, generations, trials = self.settings(label), self.generations(label), self.study.trials
        genotypes = np.empty((trials, generations, settings.population), np.int32)
        step = max(1, _BATCH_INDIVIDUALS // settings.population)
        for start in range(0, trials, step):
            runs = np.arange(start, min(start + step, trials))
            genotypes[runs] = self._run(settings, runs, generations)
            if progress:
                progress(len(runs))
        return Populations.from_runs(genotypes, self.loci)

    def _run(self, settings: GenerationalSettings, runs: Ints, generations: int) -> Array:
        seen: list[Ints] = []
        problem = _TableProblem(lengths=(self.loci,), table=self.fitness, instance=self._instance)
        evaluations, told_blocks = generations * settings.population, settings.is_told_blocks
        loop = Loop(
            Setup(problem, settings.start, self.point.seed, evaluations, told_blocks=told_blocks), runs
        )
        loop.watch = lambda genomes, _: seen.append(_indices(genomes, self.loci))
        loop.advance(evaluations)
        return np.stack(seen, axis=1)

    def _evaluate(self, genotypes: Ints) -> Floats:
        genomes = pack(to_bits(genotypes, self.loci)[None])
        fitness: Floats = self._instance.evaluate(genomes)[0]
        return fitness


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"algorithms.{label}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class _TableProblem(Problem):
    """Gives every trial the one instance, from the same table as the maps, so that both see the same ties."""

    table: Floats
    instance: Landscapes

    def open(self, seed: int, trials: Ints) -> Landscapes:
        return _TableLandscapes(self, len(trials))


class _TableLandscapes(Landscapes):
    def __init__(self, problem: _TableProblem, trials: int) -> None:
        self._problem = problem
        self.n = problem.instance.n
        self.optimum = self.stop_at = np.full(trials, np.nan)

    def evaluate(self, genomes: Words, stop: bool = False) -> Floats:
        return self._problem.table[_indices(genomes, self.n)]

    def blocks(self, row: int) -> Blocks | None:
        return self._problem.instance.blocks(0)


def _indices(genomes: Words, loci: int) -> Ints:
    return from_bits(unpack(genomes, loci))
