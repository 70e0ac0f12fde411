"""Learning a map's parameters from logged transitions."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.goodness import Goodness, goodness_of_fit
from maxent_eda.dynamics.intervals import Estimate, estimates
from maxent_eda.dynamics.loss import Loss, LossName, minimise
from maxent_eda.dynamics.parameters import ParametricMap
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import GenotypeMap


@dataclass(frozen=True, eq=False)
class Fit:
    model: GenotypeMap  # with the fitted values; those that are not determined are arbitrary in it
    estimates: dict[str, Estimate]
    loss: LossName
    data: Transitions
    parametric: ParametricMap

    def goodness(self, seed: int = 1) -> Goodness:
        """Test whether any values of the free parameters explain the data; the KL fit has the best chance."""
        model = self.model
        if self.loss != "kl":
            model = self.parametric.at(minimise(Loss(self.parametric, self.data, "kl"))[0])
        fitted = sum(estimate.low < estimate.high for estimate in self.estimates.values())
        return goodness_of_fit(model, self.data, fitted, seed)


def fit(
    model: GenotypeMap, data: Transitions, free: Collection[str] | None = None, loss: LossName = "kl"
) -> Fit:
    """Estimate the `free` parameters, starting from the model's own.

    They are any of mutation, crossover_rate, selection and fitness; by default the first two.
    """
    objective = Loss(ParametricMap(model, free, data), data, loss)
    values = _best_values(objective)
    return Fit(
        objective.parametric.at(values), estimates(objective, values), loss, data, objective.parametric
    )


def fitted_map(model: GenotypeMap, data: Transitions, free: Collection[str] | None = None) -> GenotypeMap:
    """The map of the KL fit, without the work of finding intervals."""
    objective = Loss(ParametricMap(model, free, data), data, "kl")
    return objective.parametric.at(_best_values(objective))


def cramer_rao_bound(
    model: GenotypeMap, data: Transitions, free: Collection[str] | None = None
) -> dict[str, float]:
    """The least standard error of each free parameter, if `model` is the truth and these the parents.

    For a fitness it is the error of the logarithm.
    """
    parametric = ParametricMap(model, free, data)
    _, information = Loss(parametric, data, "kl").derivatives(parametric.inside(parametric.given, 1e-12))
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    return {
        parameter.name: float(error) for parameter, error in zip(parametric.parameters, errors, strict=True)
    }


def _best_values(loss: Loss) -> Floats:
    values, least = minimise(loss)
    if not np.isfinite(least):
        model = loss.parametric.at(values)
        raise InputError(
            f"the model gives {loss.impossible_child(values)} no probability: with mutation "
            f"{model.mutation:g}, its selection and variation cannot make that child from the generation "
            "before. Free `mutation`, or set another rate"
        )
    return values
