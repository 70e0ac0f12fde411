"""This module puts the parameters of a map that a fit may change into one vector."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.genotypes import check_loci, genotype_name
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import GenotypeMap

NAMES = ("mutation", "crossover_rate", "selection", "fitness")
RATES = NAMES[:2]
MAX_FITNESS_LOCI = 8

_LOG_FITNESS_RANGE = 15.0


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    guesses: tuple[float, ...]  # These are tried beside the starting value, in case that lies on a plateau.
    why_undetermined: str  # what to tell the user if the data leave it open


_MUTATION = Parameter("mutation", 0, 1, (0.003, 0.03, 0.3, 0.9), "there are too few individuals")
_CROSSOVER_RATE = Parameter(
    "crossover_rate",
    0,
    1,
    (0.5,),
    "crossover changes too little in these populations: the selected parents are nearly alike, "
    "or their loci nearly independent",
)
_TOO_ALIKE = "these populations differ too little in fitness for {} selection to show"
_STRENGTHS = {
    "truncation": Parameter("selection", 1e-9, 1, (0.1, 0.3, 0.6, 0.999), _TOO_ALIKE.format("truncation")),
    "tournament": Parameter("selection", 1, 1e9, (1.5, 4, 12), _TOO_ALIKE.format("tournament")),
    "proportional": Parameter("selection", 0, 1e9, (0.5, 3, 15), _TOO_ALIKE.format("proportional")),
}
_FIELDS = {"mutation": "mutation", "crossover_rate": "crossover_rate", "selection": "strength"}


class ParametricMap:
    """This is a map as a function of its free parameters. A fitness is held as its logarithm."""

    def __init__(self, model: GenotypeMap, free: Collection[str] | None, data: Transitions) -> None:
        """Free the parameters of `model` that `free` names, out of NAMES; None frees the rates that it has.

        Those that no data could give stay fixed, and are listed in `unknowable`. `data` decides which
        genotype the others' fitness is relative to. Raise InputError for a wrong name, or data of another
        length.
        """
        names = _checked_names(model, free)
        if data.genotypes != len(model.fitness):
            raise InputError(
                f"the populations have {data.genotypes} genotypes, but the map has {len(model.fitness)}"
            )
        self.model = model
        self.reference: int | None = None  # the genotype whose fitness is the unit
        self.unknowable: dict[str, str] = {}  # parameters that were freed but that no data can give, and why
        if "fitness" in names and model.selection != "proportional":
            self.unknowable["fitness"] = (
                f"{model.selection} selection sees only the order of the fitness values, "
                "so no data can give the values; the config's order was used"
            )
        elif {"fitness", "selection"} <= names:
            self.unknowable["selection"] = (
                f"only fitness^power acts, so the fitness is given for the config's power, {model.strength:g}"
            )
        names -= set(self.unknowable)
        scalars = (_MUTATION, _CROSSOVER_RATE, _STRENGTHS[model.selection])
        self.parameters = [parameter for parameter in scalars if parameter.name in names]
        start = [getattr(model, _FIELDS[parameter.name]) for parameter in self.parameters]
        if "fitness" in names:
            start += self._add_fitness(data)
        self.is_fitness = np.array([parameter.name not in _FIELDS for parameter in self.parameters], bool)
        self.low = np.array([parameter.low for parameter in self.parameters], float)
        self.high = np.array([parameter.high for parameter in self.parameters], float)
        self.given = np.array(start, float)
        # A search starts off the bounds, and with every genotype within a factor e of the reference.
        self.start = self.inside(np.where(self.is_fitness, self.given.clip(-1, 1), self.given), 1e-3)

    def _add_fitness(self, data: Transitions) -> list[float]:
        """Append to `parameters` the log fitness of each genotype but one, and return their present values.

        That one is stored as `reference`, and is the genotype that most often meets others among the parents
        in `data`. The values are log(fitness / the reference's) in the model, or all 0 if any fitness is not
        positive. Raise InputError for more than MAX_FITNESS_LOCI loci.
        """
        loci = self.model.loci
        fitness = self.model.fitness
        check_loci(loci, MAX_FITNESS_LOCI, "fitting the fitness table")
        # Only ratios of fitness show, so the reference is the genotype that most often competes with others.
        meetings = sum((x * (1 - x)).sum(axis=0) for _, x, _ in data.chunks())
        self.reference = int(np.argmax(meetings))
        others = [genotype for genotype in range(2**loci) if genotype != self.reference]
        why = "too seldom among the parents, or never selected"
        self.parameters += [
            Parameter(fitness_name(genotype, loci), -_LOG_FITNESS_RANGE, _LOG_FITNESS_RANGE, (), why)
            for genotype in others
        ]
        if fitness.min() <= 0:
            return [0.0] * len(others)
        return list(np.log(fitness[others] / fitness[self.reference]))

    def at(self, values: Floats) -> GenotypeMap:
        """Return the map whose free parameters have these values, in the order of `parameters`.

        A fitness is given as the logarithm of its ratio to that of the genotype `reference`.
        """
        pairs = zip(self.parameters, values.tolist(), strict=True)
        changes = {_FIELDS[parameter.name]: value for parameter, value in pairs if parameter.name in _FIELDS}
        if self.reference is not None:
            changes["fitness"] = np.exp(np.insert(values[self.is_fitness], self.reference, 0.0))
        return replace(self.model, **changes)

    def inside(self, values: Floats, margin: float) -> Floats:
        """Return the values clipped to lie at least `margin` inside their bounds."""
        return values.clip(self.low + margin, self.high - margin)

    def scales(self, values: Floats) -> Floats:
        """Return the size of a large change in each parameter: 2 for a log fitness, else at least 1 and its
        value.
        """
        return np.where(self.is_fitness, 2.0, np.maximum(1.0, values))


def fitness_name(genotype: int, loci: int) -> str:
    return f"fitness[{genotype_name(genotype, loci)}]"


def changed(values: Floats, index: int, value: float) -> Floats:
    """Return a copy of `values` that has `value` at `index`."""
    result = values.copy()
    result[index] = value
    return result


def _checked_names(model: GenotypeMap, free: Collection[str] | None) -> set[str]:
    """Return the names in `free` as a set or, for None, the mutation rate and a GA's crossover rate.

    Raise InputError for a name that is unknown, or that the model does not have.
    """
    if free is None:
        return set(RATES) if model.crossover else {"mutation"}
    names = {free} if isinstance(free, str) else set(free)
    if unknown := names - set(NAMES):
        raise InputError(f"cannot free {min(unknown)!r}; the parameters are {', '.join(NAMES)}")
    if "crossover_rate" in names and not model.crossover:
        raise InputError("cannot free crossover_rate: the model is a maxent algorithm, which never crosses")
    return names
