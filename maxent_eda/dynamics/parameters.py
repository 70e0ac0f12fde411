"""The parameters of a map that a fit may change, as one vector."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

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
    guesses: tuple[float, ...] = ()  # tried beside the starting value, in case that lies on a plateau
    scale: float = 1.0  # a change of this size, or of the value's own size, is a large one
    genotype: int | None = None  # for a fitness, which is held as its logarithm


_MUTATION = Parameter("mutation", 0, 1, (0.003, 0.03, 0.3, 0.9))
_CROSSOVER_RATE = Parameter("crossover_rate", 0, 1, (0.5,))
_STRENGTHS = {
    "truncation": Parameter("selection", 1e-9, 1, (0.1, 0.3, 0.6, 0.999)),
    "tournament": Parameter("selection", 1, 1e9, (1.5, 4, 12)),
    "proportional": Parameter("selection", 0, 1e9, (0.5, 3, 15)),
}
_FIELDS = {"mutation": "mutation", "crossover_rate": "crossover_rate", "selection": "strength"}


class ParametricMap:
    """`model` as a function of the vector of its free parameters."""

    def __init__(self, model: GenotypeMap, free: Collection[str] | None, data: Transitions) -> None:
        names = _checked_names(model, free)
        data.check_genotypes(len(model.fitness))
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
        self.low = np.array([parameter.low for parameter in self.parameters], float)
        self.high = np.array([parameter.high for parameter in self.parameters], float)
        self.given = np.array(start, float)
        # A search starts off the bounds, and with every genotype within a factor e of the reference.
        self.start = self.inside(np.where(self.low < 0, self.given.clip(-1, 1), self.given), 1e-3)

    def _add_fitness(self, data: Transitions) -> list[float]:
        loci, fitness = self.model.loci, self.model.fitness
        check_loci(loci, MAX_FITNESS_LOCI, "fitting the fitness table")
        # Only ratios of fitness show, so the reference is the genotype that most often competes with others.
        meetings = sum((x * (1 - x)).sum(axis=0) for _, x, _ in data.chunks())
        self.reference = int(np.argmax(meetings))
        others = [genotype for genotype in range(2**loci) if genotype != self.reference]
        limit = _LOG_FITNESS_RANGE
        self.parameters += [
            Parameter(fitness_name(genotype, loci), -limit, limit, scale=2, genotype=genotype)
            for genotype in others
        ]
        if fitness.min() <= 0:
            return [0.0] * len(others)
        return list(np.log(fitness[others] / fitness[self.reference]))

    def at(self, values: Floats) -> GenotypeMap:
        changes: dict[str, Any] = {}
        if self.reference is not None:
            logs = values[len(values) - len(self.model.fitness) + 1 :]
            changes["fitness"] = np.exp(np.insert(logs, self.reference, 0.0))
        for parameter, value in zip(self.parameters, values, strict=True):
            if parameter.genotype is None:
                changes[_FIELDS[parameter.name]] = float(value)
        return replace(self.model, **changes)

    def inside(self, values: Floats, margin: float) -> Floats:
        return values.clip(self.low + margin, self.high - margin)

    def scales(self, values: Floats) -> Floats:
        return np.array(
            [
                parameter.scale if parameter.genotype is not None else max(parameter.scale, value)
                for parameter, value in zip(self.parameters, values, strict=True)
            ]
        )


def fitness_name(genotype: int, loci: int) -> str:
    return f"fitness[{genotype_name(genotype, loci)}]"


def changed(values: Floats, index: int, value: float) -> Floats:
    result = values.copy()
    result[index] = value
    return result


def _checked_names(model: GenotypeMap, free: Collection[str] | None) -> set[str]:
    if free is None:
        return set(RATES) if model.crossover else {"mutation"}
    names = {free} if isinstance(free, str) else set(free)
    if unknown := names - set(NAMES):
        raise InputError(f"cannot free {min(unknown)!r}; the parameters are {', '.join(NAMES)}")
    if "crossover_rate" in names and not model.crossover:
        raise InputError("cannot free crossover_rate: the model is a maxent algorithm, which never crosses")
    return names
