"""This module turns a config into one landscape, and into a map and real runs of each algorithm."""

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
from maxent_eda.compute.bits import pack
from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.genotypes import check_loci, from_packed, to_bits
from maxent_eda.dynamics.passes import row_chunks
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
    """An experiment is a config's algorithms on instance 0 of its problem.

    >>> from maxent_eda.dynamics import Experiment
    >>> experiment = Experiment("dynamics", {"problem.n": 4, "trials": 2})
    >>> experiment.map("ga").loci, len(experiment.fitness)
    (4, 16)

    Args:
        config: A path, the name of a bundled config, or a mapping.
        overrides: Values to change in it, as a mapping from dotted keys or as texts such as "problem.n=4".

    Attributes:
        labels: The algorithms' labels, in the config's order.
        loci: The length of the strings.
    """

    def __init__(
        self, config: str | Path | Mapping[str, Any], overrides: Sequence[str] | Mapping[str, Any] = ()
    ) -> None:
        """Load the config with its overrides, and open instance 0 of its problem.

        Raise InputError for a sweep, for other letters than bits, for a limit on the ones, or for too many
        loci.
        """
        self.study = load_study(config, overrides)
        if len(self.study.points) > 1:
            raise InputError("dynamics studies one setting at a time; remove the config's `sweep`")
        self.point = self.study.points[0]
        self.labels = list(self.point.algorithms)
        space = self.point.problem.space()
        if not space.is_binary:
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
        """Return a flat array with the fitness of every binary string, negated if the problem is minimised.

        A string's index is its value in binary, with locus 0 as the highest bit. A noisy problem raises
        InputError.
        """
        genotypes = np.arange(2**self.loci)
        parts = np.array_split(genotypes, -(-len(genotypes) // _BATCH_INDIVIDUALS))
        table = np.concatenate([self._evaluate(part) for part in parts])
        again = genotypes[:: (len(genotypes) // _RECHECKED) | 1]  # An odd step varies the last loci too.
        agreements = map(self._agree, again.tolist(), table[again].tolist(), self._evaluate(again).tolist())
        if self.point.problem.noise or not all(agreements):
            raise InputError("dynamics needs one fitness for each genotype, but this problem is noisy")
        return table

    @property
    def optimal(self) -> Array:
        """A mask of the genotypes that have the best fitness, to within the rounding of its sums."""
        best = int(self.fitness.argmax())
        is_optimal: Array = self.fitness >= self.fitness[best] - self._tolerance(best, self.fitness[best])
        return is_optimal

    def _agree(self, genotype: int, first: float, second: float) -> bool:
        """Return whether two values of a genotype differ by no more than rounding."""
        return first == second or abs(first - second) <= max(
            self._tolerance(genotype, first), self._tolerance(genotype, second)
        )

    def _tolerance(self, genotype: int, value: float) -> float:
        return self._instance.tolerance(pack(to_bits(np.array([genotype]), self.loci))[:, 0], value)

    def settings(self, label: str) -> GenerationalSettings:
        """Return the settings of the config's algorithm `label`.

        Raise InputError if it is unknown or tuned, or is not a `ga` or `maxent` whose next generation can be
        predicted exactly.
        """
        if label not in self.labels:
            raise InputError(f"the config has no algorithm {label!r}, only {', '.join(self.labels)}")
        with _naming_algorithm(label):
            if label in self.point.grids:
                raise InputError("dynamics does not tune; set the keys of `tune` to single values")
            return modelled(self.point.algorithms[label], self.loci)

    def map(self, label: str | None = None) -> GenotypeMap:
        """Return the function from a population to the distribution of one child, on this problem.

        It is that of the algorithm `label`, by default the first. Raise InputError if the algorithm has none.
        """
        label = self.labels[0] if label is None else label
        settings = self.settings(label)
        blocks = self._instance.blocks(0) if settings.is_told_blocks else None
        fitness = self.fitness
        with _naming_algorithm(label):
            return GenotypeMap.of(settings, fitness, blocks.scopes if blocks else None)

    def generations(self, label: str) -> int:
        """Return how many populations a run of the algorithm `label` has, the random first one included.

        Raise InputError if the budget is less than one population, or a simulation would be too large.
        """
        population = self.settings(label).population
        evaluations = self.point.evaluations
        if evaluations < population:
            raise InputError(f"algorithms.{label}: {evaluations} evaluations are less than one population")
        if self.study.trials * evaluations > MAX_INDIVIDUALS:
            raise InputError(
                f"a simulation keeps every individual, and is limited to trials × evaluations = "
                f"{MAX_INDIVIDUALS:,}, but this has {self.study.trials * evaluations:,}"
            )
        return evaluations // population

    def simulate(self, label: str | None = None, progress: Callable[[int], Any] | None = None) -> Populations:
        """Run the algorithm `label`, by default the first, `trials` times, and return all its populations.

        `trials` is the config's. `progress` is called with the number of runs in each batch that finishes.
        """
        label = self.labels[0] if label is None else label
        settings = self.settings(label)
        generations = self.generations(label)
        trials = self.study.trials
        genotypes = np.empty((trials, generations, settings.population), np.int32)
        for batch in row_chunks(trials, _BATCH_INDIVIDUALS // settings.population):
            runs = np.arange(batch.start, batch.stop)
            genotypes[runs] = self._run(settings, runs, generations)
            if progress:
                progress(len(runs))
        return Populations.from_runs(genotypes, self.loci)

    def _run(self, settings: GenerationalSettings, runs: Ints, generations: int) -> Array:
        """Run the trials with the numbers `runs`, and return the index of every individual's genotype.

        Each trial has `generations` populations, the random first one included. An index is the string's
        value in binary. The result has the shape (runs, generations, individuals).
        """
        seen: list[Ints] = []
        problem = _TableProblem(lengths=(self.loci,), table=self.fitness, instance=self._instance)
        evaluations = generations * settings.population
        setup = Setup(
            problem, settings.start, self.point.seed, evaluations, told_blocks=settings.is_told_blocks
        )
        loop = Loop(setup, runs)
        loop.watch = lambda genomes, _: seen.append(from_packed(genomes, self.loci))
        loop.advance(evaluations)
        return np.stack(seen, axis=1)

    def _evaluate(self, genotypes: Ints) -> Floats:
        genomes = pack(to_bits(genotypes, self.loci)[None])
        return self._instance.evaluate(genomes).ravel()


@contextmanager
def _naming_algorithm(label: str) -> Iterator[None]:
    """Within this context, put `algorithms.<label>:` before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"algorithms.{label}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class _TableProblem(Problem):
    """This gives every trial the one instance, from the maps' table, so that both see the same ties."""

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
        return self._problem.table[from_packed(genomes, self.n)]

    def blocks(self, row: int) -> Blocks | None:
        return self._problem.instance.blocks(0)
