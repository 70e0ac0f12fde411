"""This module learns a map's parameters from logged transitions."""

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
    """This is what `fit` returns.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, fit
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> result = fit(model, data)
    >>> round(result.model.mutation, 3), result.goodness().fits
    (0.1, True)

    Attributes:
        model: The map with the fitted values. Those that are not determined are arbitrary in it.
        estimates: An `Estimate` for each freed parameter, by name.
        loss: "kl" or "squared".
        data: The transitions that were fitted.
        parametric: The map as a function of the free parameters, which `goodness` may fit again.
    """

    model: GenotypeMap
    estimates: dict[str, Estimate]
    loss: LossName
    data: Transitions
    parametric: ParametricMap

    def goodness(self, seed: int = 1) -> Goodness:
        """Test whether any values of the free parameters explain the data, by a bootstrap with this `seed`.

        The KL fit has the best chance, so that is tested even if this fit used the squared loss.
        """
        model = self.model
        if self.loss != "kl":
            model = self.parametric.at(minimise(Loss(self.parametric, self.data, "kl")).values)
        fitted = sum(1 for estimate in self.estimates.values() if estimate.low < estimate.high)
        return goodness_of_fit(model, self.data, fitted, seed)


def fit(
    model: GenotypeMap, data: Transitions, free: Collection[str] | None = None, loss: LossName = "kl"
) -> Fit:
    """Estimate a map's parameters from logged transitions, with 95% intervals.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, fit
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> round(fit(model, data, free=["mutation"]).estimates["mutation"].value, 3)
    0.1

    Args:
        model: The map whose values the search starts from. Those that are not free stay as they are.
        data: The transitions to explain.
        free: Any of "mutation", "crossover_rate", "selection" and "fitness". The default is the first two, or
            for an EDA only the first.
        loss: "kl" for maximum likelihood, which raises InputError if no values make every child possible, or
            "squared" for least squares.
    """
    objective = Loss(ParametricMap(model, free, data), data, loss)
    values = _best_values(objective)
    return Fit(
        objective.parametric.at(values), estimates(objective, values), loss, data, objective.parametric
    )


def fitted_map(model: GenotypeMap, data: Transitions, free: Collection[str] | None = None) -> GenotypeMap:
    """Return the map that `fit` would find by the KL loss, without the work of finding intervals."""
    objective = Loss(ParametricMap(model, free, data), data, "kl")
    return objective.parametric.at(_best_values(objective))


def cramer_rao_bound(
    model: GenotypeMap, data: Transitions, free: Collection[str] | None = None
) -> dict[str, float]:
    """Return the least standard error that an unbiased estimate of each free parameter can have, by name.

    For a fitness it is the error of the logarithm.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, cramer_rao_bound
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> round(cramer_rao_bound(model, data, free=["mutation"])["mutation"], 4)
    0.0106

    Args:
        model: The map that is taken to be the truth.
        data: The transitions. Only their parents and their numbers of children matter.
        free: The parameters that are estimated together, as for `fit`.
    """
    parametric = ParametricMap(model, free, data)
    _, information = Loss(parametric, data, "kl").derivatives(parametric.inside(parametric.given, 1e-12))
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    return {
        parameter.name: float(error) for parameter, error in zip(parametric.parameters, errors, strict=True)
    }


def _best_values(loss: Loss) -> Floats:
    """Return the vector of free parameters with the least `loss` that a local search finds.

    Raise InputError if the loss is infinite at every start, as the KL loss is when an observed child is
    impossible.
    """
    best = minimise(loss)
    if not np.isfinite(best.loss):
        model = loss.parametric.at(best.values)
        raise InputError(
            f"the model gives {loss.data.impossible_child(model)} no probability: with mutation "
            f"{model.mutation:g}, its selection and variation cannot make that child from the generation "
            "before. Free `mutation`, or set another rate"
        )
    return best.values
