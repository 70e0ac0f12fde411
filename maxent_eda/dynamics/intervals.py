"""This module gives 95% intervals for fitted parameters, and says which parameters the data leave open.

Real GAs keep both children of a mating, so their populations are not multinomial although their mean is G(x).
The intervals therefore come from the observed scatter between transitions (the sandwich).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.dynamics.genotypes import genotype_name
from maxent_eda.dynamics.loss import RIDGE, Loss
from maxent_eda.dynamics.parameters import changed, fitness_name
from maxent_eda.stats.intervals import t_quantile

_Z = 1.959963984540054  # the normal distribution's 97.5% quantile
_FEW_TRANSITIONS = 6  # If fewer inform a parameter, their scatter is a poor estimate of its variance.
_TOO_WIDE = 3  # A parameter is not determined if its half-width is this many times its scale.


@dataclass(frozen=True)
class Estimate:
    """An estimate is a fitted parameter's `value`, with its 95% interval from `low` to `high`.

    If the data cannot determine the parameter, all three are NaN and `note` says why.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, fit
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> estimate = fit(model, data).estimates["mutation"]
    >>> estimate.is_determined, estimate.low < 0.1 < estimate.high
    (True, True)
    """

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    note: str = ""

    @property
    def is_determined(self) -> bool:
        return not np.isnan(self.value)


class _Variances(NamedTuple):
    multinomial: Floats  # the variance of each estimate if children are independent
    sandwich: Floats  # its variance judged from the residuals
    transitions: Floats  # how many transitions of equal weight its information amounts to


def estimates(loss: Loss, values: Floats) -> dict[str, Estimate]:
    """Return the estimate and 95% interval of each parameter that was to be fitted, by name.

    `values` is the vector that minimises `loss`, in the order of `loss.parametric.parameters`. A parameter
    that the data cannot determine gets NaN, and a note that says why.
    """
    parametric = loss.parametric
    found = {}
    if len(values):
        # On a bound the information can be infinite, so variances are taken one mutation inside it.
        probe = parametric.inside(values, min(0.01, 1 / (loss.data.sizes.sum() * parametric.model.loci)))
        variances = _variances(loss, probe)
        for index, width in enumerate(_half_widths(variances)):
            ends = _ends(loss, values, probe, index, width, variances.multinomial[index])
            found[parametric.parameters[index].name] = _estimate(loss, values, index, width, ends)
    if "mutation" in found and found["mutation"].low <= 0.5 <= found["mutation"].high:
        erased = Estimate(note="the mutation rate may be 1/2, which erases all that happens before it")
        found |= {name: erased for name in found if name != "mutation"}
    if parametric.reference is not None:
        found = _with_reference(found, parametric.reference, parametric.model.loci)
    return found | {name: Estimate(note=reason) for name, reason in parametric.unknowable.items()}


def _variances(loss: Loss, values: Floats) -> _Variances:
    """Return, for each parameter, two variances of its estimate and its effective number of transitions.

    They are taken at `values`, the vector of the loss's free parameters. The first variance assumes
    independent children. The second is the sandwich estimate, from how far the observed transitions lie from
    their predictions. The number says how many equally informative transitions the data amount to.
    """
    inverse = np.linalg.inv(loss.derivatives(values)[1])
    shifts = []
    variances = []
    for part in loss.linearised(values):
        # This is how far a share of children of each genotype moves each estimate.
        influence = np.tensordot(inverse, part.slopes * part.weights, 1)
        influence -= np.einsum("pdk,dk->pd", influence, part.expected)[..., None]
        shifts.append(np.einsum("pdk,dk->pd", influence, part.observed))
        variances.append(np.einsum("pdk,pdk,dk->pd", influence, influence, part.expected / part.sizes))
    shift = np.hstack(shifts)
    variance = np.hstack(variances)
    # The ridge counts as a very vague observation, so what nothing else informs has a huge variance.
    vague = RIDGE * np.square(inverse).sum(axis=1)
    transitions = variance.sum(axis=1) ** 2 / np.maximum(np.square(variance).sum(axis=1), 1e-300)
    return _Variances(variance.sum(axis=1) + vague, np.square(shift).sum(axis=1), transitions)


def _half_widths(variances: _Variances) -> Floats:
    """Return half the width of each parameter's 95% interval, never less than independent children give."""
    count = np.maximum(variances.transitions, _FEW_TRANSITIONS)
    quantiles = np.array([t_quantile(each) for each in count])
    observed = quantiles * np.sqrt(variances.sandwich * count / (count - 1))
    # Rare events leave little scatter, so the model's variance is a floor. Siblings at most double it.
    floor = variances.multinomial * np.where(variances.transitions < _FEW_TRANSITIONS, 2, 1)
    widths: Floats = np.maximum(observed, _Z * np.sqrt(floor))
    return widths


def _ends(
    loss: Loss, values: Floats, probe: Floats, index: int, width: float, variance: float
) -> tuple[float, float]:
    """Return the (low, high) ends of the 95% interval of parameter `index`, within its bounds.

    They are values[index] ± width, but skewed upwards, as Wilson's are, where the variance grows with the
    parameter. `values` is the fitted vector, and `probe` is that vector moved just inside the bounds.
    `variance` is that of this parameter's estimate at `probe`, if children are independent.
    """
    parameter = loss.parametric.parameters[index]
    value = values[index]
    growth = 0.0
    above = min(probe[index] + width, (probe[index] + parameter.high) / 2)
    if not loss.parametric.is_fitness[index] and width > 0.1 * value and above - probe[index] > width / 10:
        ratio = _variances(loss, changed(probe, index, above)).multinomial[index] / variance
        growth = max(0.0, (ratio - 1) / (above - probe[index]))
    shift = width**2 * growth / 2
    radius = np.sqrt(shift**2 + width**2 * max(0.0, 1 + growth * (value - probe[index])))
    return max(parameter.low, value + shift - radius), min(parameter.high, value + shift + radius)


def _estimate(loss: Loss, values: Floats, index: int, width: float, ends: tuple[float, float]) -> Estimate:
    """Return the estimate of parameter `index`, from the fitted vector `values` and its interval's `ends`.

    It is NaN, with a note, if the interval is the whole range, if its half-width `width` is too large, or if
    the parameter is the selection and keeping only the best fits as well. A fitness is passed in as a
    logarithm, and returned as a fitness.
    """
    parametric = loss.parametric
    parameter = parametric.parameters[index]
    value = values[index]
    if parameter.name == "selection" and _could_be_strongest(loss, values, index):
        return Estimate(note="selection that keeps only the best explains the data as well")
    if ends == (parameter.low, parameter.high) or width > _TOO_WIDE * parametric.scales(values)[index]:
        return Estimate(note=parameter.why_undetermined)
    numbers = np.exp((value, *ends)) if parametric.is_fitness[index] else (value, *ends)
    return Estimate(float(numbers[0]), float(numbers[1]), float(numbers[2]))


def _could_be_strongest(loss: Loss, values: Floats, index: int) -> bool:
    """Return whether selection that keeps only the best is about as likely as the fitted selection.

    `values` is the fitted vector of the loss's free parameters, and `index` is the selection's place in it.
    This is a 95% likelihood-ratio test with the others fixed. The likelihood levels off there, which its
    curvature does not show.
    """
    parameter = loss.parametric.parameters[index]
    strongest = parameter.low if loss.parametric.model.selection == "truncation" else parameter.high
    likelihood = Loss(loss.parametric, loss.data, "kl")
    return bool(likelihood(changed(values, index, strongest)) < likelihood(values) + _Z**2 / 2)


def _with_reference(found: dict[str, Estimate], reference: int, loci: int) -> dict[str, Estimate]:
    """Return the estimates with the fitness of the genotype `reference` added as 1, and in order."""
    note = f"fitness is known only up to a factor, and is given relative to {genotype_name(reference, loci)}"
    found = found | {fitness_name(reference, loci): Estimate(1.0, 1.0, 1.0, note)}
    return {name: found[name] for name in sorted(found, key=lambda name: name if "[" in name else "")}
