"""95% intervals for fitted parameters, and which parameters the data leave open.

Real GAs keep both children of a mating, so their populations are not multinomial although their mean is
G(x). The intervals therefore come from the observed scatter between transitions (the sandwich).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.dynamics.genotypes import genotype_name
from maxent_eda.dynamics.loss import RIDGE, Loss
from maxent_eda.dynamics.parameters import Parameter, changed, fitness_name
from maxent_eda.stats.intervals import t_quantile

_Z = 1.959963984540054
_FEW_TRANSITIONS = 6  # if fewer inform a parameter, their scatter is a poor estimate of its variance
_TOO_WIDE = 3  # a parameter is not determined if its half-width is this many times its scale


@dataclass(frozen=True)
class Estimate:
    """A parameter and its 95% interval. If the data cannot determine it, NaN, and `note` says why."""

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
    """Each free parameter at the loss's minimum `values`."""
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
    inverse = np.linalg.inv(loss.derivatives(values)[1])
    shifts, variances = [], []
    for part in loss.linearised(values):
        # How far a share of children of each genotype moves each estimate.
        influence = np.tensordot(inverse, part.slopes * part.weights, 1)
        influence -= np.einsum("pdk,dk->pd", influence, part.expected)[..., None]
        shifts.append(np.einsum("pdk,dk->pd", influence, part.observed))
        variances.append(np.einsum("pdk,pdk,dk->pd", influence, influence, part.expected / part.sizes))
    shift, variance = np.hstack(shifts), np.hstack(variances)
    # The ridge counts as a very vague observation, so what nothing else informs has a huge variance.
    vague = RIDGE * np.square(inverse).sum(axis=1)
    transitions = variance.sum(axis=1) ** 2 / np.maximum(np.square(variance).sum(axis=1), 1e-300)
    return _Variances(variance.sum(axis=1) + vague, np.square(shift).sum(axis=1), transitions)


def _half_widths(variances: _Variances) -> Floats:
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
    """Value ± width, skewed as Wilson's interval is where the variance grows with the parameter."""
    parameter, value = loss.parametric.parameters[index], values[index]
    growth, above = 0.0, min(probe[index] + width, (probe[index] + parameter.high) / 2)
    if parameter.genotype is None and width > 0.1 * value and above - probe[index] > width / 10:
        ratio = _variances(loss, changed(probe, index, above)).multinomial[index] / variance
        growth = max(0.0, (ratio - 1) / (above - probe[index]))
    shift = width**2 * growth / 2
    radius = np.sqrt(shift**2 + width**2 * max(0.0, 1 + growth * (value - probe[index])))
    return max(parameter.low, value + shift - radius), min(parameter.high, value + shift + radius)


def _estimate(loss: Loss, values: Floats, index: int, width: float, ends: tuple[float, float]) -> Estimate:
    parametric = loss.parametric
    parameter, value = parametric.parameters[index], values[index]
    if parameter.name == "selection" and _could_be_strongest(loss, values, index):
        return Estimate(note="selection that keeps only the best explains the data as well")
    if ends == (parameter.low, parameter.high) or width > _TOO_WIDE * parametric.scales(values)[index]:
        return Estimate(note=_reason(parameter, parametric.model.selection))
    numbers = (value, *ends) if parameter.genotype is None else np.exp((value, *ends))
    return Estimate(float(numbers[0]), float(numbers[1]), float(numbers[2]))


def _could_be_strongest(loss: Loss, values: Floats, index: int) -> bool:
    """The likelihood levels off towards the strongest selection, which its curvature does not show."""
    parametric = loss.parametric
    parameter = parametric.parameters[index]
    strongest = parameter.low if parametric.model.selection == "truncation" else parameter.high
    likelihood = Loss(parametric, loss.data, "kl")
    return bool(likelihood(changed(values, index, strongest)) < likelihood(values) + _Z**2 / 2)


def _reason(parameter: Parameter, selection: str) -> str:
    if parameter.genotype is not None:
        return "too seldom among the parents, or never selected"
    if parameter.name == "crossover_rate":
        return (
            "crossover changes too little in these populations: the selected parents are nearly alike, "
            "or their loci nearly independent"
        )
    if parameter.name == "selection":
        return f"these populations differ too little in fitness for {selection} selection to show"
    return "there are too few individuals"


def _with_reference(found: dict[str, Estimate], reference: int, loci: int) -> dict[str, Estimate]:
    note = f"fitness is known only up to a factor, and is given relative to {genotype_name(reference, loci)}"
    found = found | {fitness_name(reference, loci): Estimate(1.0, 1.0, 1.0, note)}
    return {name: found[name] for name in sorted(found, key=lambda name: name if "[" in name else "")}
