"""What the user is told about a model."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.limits import MAX_REPORTED_PAIRS
from maxent_eda.gibbs.rounding import false_strength
from maxent_eda.gibbs.walsh.model import Model, Unseen
from maxent_eda.gibbs.walsh.terms import orders, pairs_within
from maxent_eda.models.learned import Learned
from maxent_eda.stats.ranks import midranks

_STANDARD_ERRORS = 4.0  # Among thousands of weights that are truly 0, the largest estimate comes near this.
_NEGLIGIBLE = 1e-4  # in standard deviations of the values


def summarise(
    model: Model,
    unseen: Unseen,
    step: float,
    clear_terms: list[list[int]] | None = None,
    is_tested: bool = False,
) -> Learned:
    """Describe a model for the user, with no claim that it is exact. `unseen` holds its latest predictions.

    `step` is the step to which the fitness may have been rounded, or 0. An interacting pair of loci is left
    out if that rounding could have made it or, where `clear_terms` is given, if it is in none of those lists
    of loci. `is_tested` says that the model has passed checks. Otherwise its posterior errors are widened to
    match the errors of its predictions.
    """
    order = orders(model.terms, model.peaks.n)
    unit = 1.0 if model.link.is_bent else model.link.unit
    effects = np.zeros(model.peaks.n)
    effects[model.terms[order == 1, 0]] = np.abs(model.weights[order == 1])
    pairs = unseen.pairs
    actual, predicted = _in_deviations(model.link(pairs) if model.link.is_bent and len(pairs) else pairs).T
    varies = len(actual) > 2 and np.ptp(actual) > 0
    if not is_tested and len(pairs) and model.error:
        # A model of the wrong shape, such as windows that fit the rounding, is too sure of its terms.
        missed = np.mean(np.diff(model.link(pairs)) ** 2)
        model = replace(model, deviations=model.deviations * np.sqrt(max(1.0, missed / model.error)))
    return Learned(
        structure=model.structure,
        order=int(order[np.abs(model.weights) > _NEGLIGIBLE].max(initial=0)),
        terms=len(model.terms),
        evaluations=model.evaluations,
        transformed=model.link.is_bent,
        effects=_four_digits(np.where(effects > _NEGLIGIBLE, effects, 0.0), unit),
        interactions=_interactions(model, unit, step, clear_terms),
        unseen_actual=_four_digits(actual),
        unseen_predicted=_four_digits(predicted),
        unseen_r2=round(float(1 - np.mean((actual - predicted) ** 2)), 6) if varies else None,
        unseen_rank_correlation=_rank_correlation(actual, predicted) if varies else None,
    )


def _interactions(
    model: Model, unit: float, step: float, clear_terms: list[list[int]] | None
) -> list[tuple[int, int, float]]:
    """Return (locus, locus, strength times `unit`), strongest first, for the pairs that clearly interact.

    A pair's strength is the root of the summed squared weights of the terms that hold it. It needs a term
    that stands clear of its posterior error, and must not be explained by fitness that was rounded to `step`,
    which may be 0. If `clear_terms` is given, the pair must also be in one of those lists of loci. At most
    `MAX_REPORTED_PAIRS` are returned, with four significant digits.
    """
    n = model.peaks.n
    rows, listed = pairs_within(model.terms, n)
    pairs, places = np.unique(listed, return_inverse=True)
    strengths = np.sqrt(np.bincount(places, model.weights[rows] ** 2))
    errors = np.sqrt(np.mean(model.deviations**2, axis=1))
    clear = np.abs(model.weights) > np.maximum(_STANDARD_ERRORS * errors, _NEGLIGIBLE)
    is_sure = np.bincount(places, clear[rows]) > 0
    is_sure &= strengths > false_strength(step) / model.link.unit
    if clear_terms is not None:
        within = [n * low + high for loci in clear_terms for low, high in combinations(sorted(loci), 2)]
        is_sure &= np.isin(pairs, within)
    sure = np.flatnonzero(is_sure)
    kept = sure[np.argsort(-strengths[sure], kind="stable")[:MAX_REPORTED_PAIRS]]
    first, second = np.divmod(pairs[kept], n)
    return list(zip(first.tolist(), second.tolist(), _four_digits(strengths[kept], unit), strict=True))


def _in_deviations(pairs: Floats) -> Floats:
    """Return rows of (actual, predicted) in standard deviations of the actual values from their mean.

    `pairs` and the result are (strings, 2). If the actual values are all equal, they become 0.
    """
    if not pairs[:, 0].any():
        return pairs
    with np.errstate(over="ignore"):
        scaled = np.clip(pairs / np.abs(pairs[:, 0]).max(), -1e100, 1e100)
    return np.asarray((scaled - scaled[:, 0].mean()) / (scaled[:, 0].std() or 1.0))


def _rank_correlation(actual: Floats, predicted: Floats) -> float | None:
    """Return Spearman's correlation, or None if either side is constant. Values tie at four decimals."""
    columns = np.round([actual, predicted], 4)
    if not np.ptp(columns, axis=1).all():
        return None
    return round(float(np.corrcoef(midranks(columns[0]), midranks(columns[1]))[0, 1]), 6)


def _four_digits(numbers: Floats, unit: float = 1.0) -> list[float]:
    return [float(f"{min(unit * number, 1e308):.4g}") for number in numbers.tolist()]
