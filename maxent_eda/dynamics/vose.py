"""Vose's map G gives the distribution of one child from the distribution of the population."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.ga import GASettings
from maxent_eda.algorithms.maxent import MaxEntSettings
from maxent_eda.compute.arrays import Floats
from maxent_eda.config.loader import load_algorithm
from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import value_at
from maxent_eda.core.values import rate_mistakes
from maxent_eda.dynamics import operators
from maxent_eda.dynamics.genotypes import check_loci, loci_of

MAX_UNIFORM_LOCI = 16
STRENGTH_KEYS = {"truncation": "keep", "tournament": "size", "proportional": "power"}


def modelled(settings: AlgorithmSettings, loci: int) -> GASettings | MaxEntSettings:
    """Return the same settings if the algorithm's next generation can be predicted exactly on `loci` bits.

    Raise InputError unless it is a `ga` or `maxent` whose children are independent draws, without restarts or
    learned cliques. Too many loci, or a mutation rate that does not suit them, raise it too.
    """
    if not isinstance(settings, GASettings | MaxEntSettings):
        raise InputError(f"dynamics has a map for the types ga and maxent, but none for {settings.type}")
    if settings.survival != "replace" or settings.unique:
        raise InputError(
            "with `survival: plus` or `unique: true` the next population is not a sample of independent "
            "children, so it has no map; use `survival: replace` and `unique: false`"
        )
    if settings.operators:
        raise InputError(f"your own {' and '.join(settings.operators)} has no map; use a built-in one")
    if isinstance(settings, MaxEntSettings) and settings.cliques == "learned":
        raise InputError("`cliques: learned` has no map; give an `order` or a list of cliques")
    if isinstance(settings, GASettings) and settings.crossover == "uniform":
        check_loci(loci, MAX_UNIFORM_LOCI, "the map of uniform crossover")
    check_loci(loci)
    for key, cause in rate_mistakes("mutation", settings.mutation, [loci]):
        raise InputError(f"{key}: {cause}")
    if settings.restart and value_at(settings.mutation, loci) == 0:
        raise InputError("a restart is no step of the map; use `restart: false`")
    return settings


@dataclass(frozen=True, eq=False)
class GenotypeMap:
    """A map gives the distribution of a child: G = mutation ∘ crossover ∘ selection.

    An EDA projects on its model where a GA crosses. Build a map with `GenotypeMap.of` or `Experiment.map`,
    and call it on a population. Tables over genotypes have locus 0 as the highest bit of the index.

    >>> from maxent_eda.dynamics import GenotypeMap
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, fitness=[0, 1, 1, 2])
    >>> print(model([0, 0, 0, 100]).round(2))
    [0.01 0.09 0.09 0.81]

    Attributes:
        fitness: The fitness of each genotype, which is maximised.
        classes: The genotypes in classes of equal fitness.
        selection: "truncation", "tournament" or "proportional".
        strength: The selection's `keep`, `size` or `power`.
        mutation: The chance that each bit flips.
        crossover: "one-point", "two-point" or "uniform"; None for an EDA.
        crossover_rate, bias: A GA's settings of these names.
        cliques, smoothing: An EDA's settings of these names, with the cliques as lists of loci.
    """

    fitness: Floats
    classes: operators.FitnessClasses
    selection: str
    strength: float
    mutation: float
    crossover: str | None = None
    crossover_rate: float = 1.0
    bias: float = 0.5
    cliques: Sequence[Sequence[int]] = ()
    smoothing: float | None = None

    @classmethod
    def of(
        cls,
        algorithm: AlgorithmSettings | Mapping[str, Any] | str,
        fitness: ArrayLike,
        blocks: Sequence[tuple[int, ...]] | None = None,
    ) -> "GenotypeMap":
        """Return the map from an algorithm's population to the distribution of one child.

        Raise InputError unless the algorithm is a `ga` or `maxent` whose children are independent draws.

        Args:
            algorithm: Its settings, written as in a config.
            fitness: The fitness of each of the 2^l genotypes, which is maximised.
            blocks: The loci of each of the problem's blocks. Only `cliques: problem` needs them.
        """
        table = np.asarray(fitness, float)
        loci = loci_of(table)
        if table.ndim != 1 or np.isnan(table).any():
            raise InputError("the fitness table must be a flat list with a number for each genotype")
        settings = modelled(
            algorithm if isinstance(algorithm, AlgorithmSettings) else load_algorithm(algorithm), loci
        )
        selection = settings.selection.type
        if selection == "proportional" and np.isinf(table).any():
            raise InputError("proportional selection needs finite fitness")
        strength = getattr(settings.selection, STRENGTH_KEYS[selection])
        shared = (
            table,
            operators.FitnessClasses(table),
            selection,
            strength,
            value_at(settings.mutation, loci),
        )
        if isinstance(settings, GASettings):
            return cls(*shared, settings.crossover, settings.crossover_rate, settings.bias)
        if settings.is_told_blocks and blocks is None:
            raise InputError("`cliques: problem` needs the loci of the problem's blocks")
        return cls(*shared, cliques=settings.fixed_cliques(loci, blocks) or (), smoothing=settings.smoothing)

    @property
    def loci(self) -> int:
        return loci_of(self.fitness)

    def __call__(self, population: ArrayLike) -> Floats:
        """Return G(x), the distribution of one child, for a population's counts or shares of shape (...,
        2^l).
        """
        x = np.asarray(population, float)
        if x.shape[-1:] != self.fitness.shape or not np.isfinite(x).all() or (x < 0).any():
            raise InputError(f"a population is {len(self.fitness)} counts or shares, none of them negative")
        if not x.any(axis=-1).all():
            raise InputError("a population cannot be empty")
        shares = operators.normalised(x.reshape(-1, x.shape[-1]))
        return self.children(*self.stages(shares)).reshape(x.shape)

    def path(self, generations: int, start: ArrayLike | None = None) -> Iterator[Floats]:
        """Yield the genotypes' shares in an infinite population, in generations 0 to `generations` − 1.

        `start` is a flat array with each genotype's count or share in generation 0, which is uniform by
        default. A path that rests on an unstable fixed point, as between two equal peaks, can leave it
        through rounding.
        """
        x = np.ones_like(self.fitness) if start is None else np.asarray(start, float)
        for generation in range(generations):
            x = self(x) if generation > 0 else operators.normalised(x)
            yield x

    def select(self, x: Floats) -> Floats:
        """Return the shares `x`, of shape (rows, genotypes), after selection."""
        if self.selection == "proportional":
            return operators.proportional(x, self.fitness, self.strength)
        by_rank = operators.truncation if self.selection == "truncation" else operators.tournament
        return by_rank(x, self.classes, self.strength)

    def stages(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the shares after selection, and those after crossover at rate 1 or the EDA's projection.

        `x` holds the genotypes' shares, a population in each row. It and both results have the shape (rows,
        genotypes). The projection is the EDA's model, fitted to the selected shares. `children` completes the
        map from the two results.
        """
        selected = self.select(x)
        if self.crossover is None:
            return selected, operators.projected(selected, self.cliques, self.smoothing)
        return selected, operators.crossed(selected, self.crossover, self.bias)

    def children(self, selected: Floats, recombined: Floats) -> Floats:
        """Return G(x) from the two results of `stages`, by applying the crossover rate and mutation."""
        rate = self.crossover_rate
        return operators.mutated((1 - rate) * selected + rate * recombined, self.mutation)
