"""What the user is told about a model."""

from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.gibbs.checker import Checker
from maxent_eda.gibbs.limits import MAX_REPORTED_PAIRS
from maxent_eda.gibbs.memory import Seen
from maxent_eda.gibbs.model import Model, Unseen
from maxent_eda.gibbs.polynomial import Polynomial, loci_of, step_of
from maxent_eda.gibbs.walsh import orders, pairs_within
from maxent_eda.models.learned import Learned
from maxent_eda.stats.ranks import midranks

_STANDARD_ERRORS = 4.0  # among thousands of weights that are truly 0, the largest estimate comes near this
_NEGLIGIBLE = 1e-4  # of the values' standard deviation
_ROUNDING_STRENGTH = 0.45  # in steps. Rounding adds a deviation of about 0.29, and an edge of a cut 0.5.
_LEAST_CHECKS = 8  # Rounding spoils a third of predictions or more.
_SPARSITY = 8  # strings in the space for each term of a model that is more than a list of the values


def summarise(
    model: Model, record: Unseen, seen: Seen, checker: Checker | None = None, probed: Polynomial | None = None
) -> Learned:
    """Describe a model. It is exact only if it has passed its `checker` and agrees with every value told.

    `probed` is the polynomial that the model was made from, if any.
    """
    genomes, fitness = seen.history()
    # A finished model that has never erred shows that the values were not rounded. Windows fit any values
    # until they are finished, so only later checks count for them.
    is_tested = checker and checker.is_exact and (probed or checker.passed >= _LEAST_CHECKS)
    is_unrounded = is_tested and _SPARSITY * len(model.terms) < seen.size
    unseen, n = record.pairs, model.peaks.n
    order = orders(model.terms, n)
    unit = 1.0 if model.link.is_bent else model.link.unit
    effects = np.zeros(n)
    effects[model.terms[order == 1, 0]] = np.abs(model.weights[order == 1])
    actual, predicted = _in_deviations(model.link(unseen) if model.link.is_bent and len(unseen) else unseen).T
    varies = len(actual) > 2 and np.ptp(actual) > 0
    if not is_tested and len(unseen) and model.error:
        # A model of the wrong shape, such as windows that fit the rounding, is too sure of its terms.
        missed = np.mean(np.diff(model.link(unseen)) ** 2)
        model = replace(model, deviations=model.deviations * np.sqrt(max(1.0, missed / model.error)))
    learned = Learned(
        structure=model.structure,
        order=int(order[np.abs(model.weights) > _NEGLIGIBLE].max(initial=0)),
        terms=len(model.terms),
        evaluations=model.evaluations,
        transformed=model.link.is_bent,
        effects=_short(effects * (effects > _NEGLIGIBLE), unit),
        interactions=_interactions(model, unit, 0.0 if is_unrounded else step_of(fitness), probed),
        unseen_actual=_short(actual),
        unseen_predicted=_short(predicted),
        unseen_r2=round(float(1 - np.mean((actual - predicted) ** 2)), 6) if varies else None,
        unseen_rank_correlation=_rank_correlation(actual, predicted) if varies else None,
    )
    if not (checker and checker.is_trusted and checker.is_exact and seen.has_whole_history):
        return learned
    loci = [term[:count] for term, count in zip(model.terms.tolist(), order.tolist(), strict=True)]
    terms = zip(loci, (model.weights * unit).tolist(), strict=True)
    walsh = [(own, weight) for own, weight in terms if not own or abs(weight) > checker.rounding / len(loci)]
    claim = replace(
        learned,
        exact=True,
        tolerance=2 * checker.rounding,  # The terms left out can add as much again.
        optimum=checker.optimum,
        walsh=walsh,
        evaluations=seen.count,
    )
    return claim if claim.checked(genomes, fitness).exact else learned


def _interactions(
    model: Model, unit: float, step: float, probed: Polynomial | None
) -> list[tuple[int, int, float]]:
    """Return (locus, locus, strength in `unit`), strongest first, of the pairs that clearly interact.

    A pair needs a term that stands clear of its posterior error, and must not be explained by values that
    were rounded to `step`.
    """
    n = model.peaks.n
    rows, listed = pairs_within(model.terms, n)
    pairs, places = np.unique(listed, return_inverse=True)
    strengths = np.sqrt(np.bincount(places, model.weights[rows] ** 2))
    errors = np.sqrt(np.mean(model.deviations**2, axis=1))
    clear = np.abs(model.weights) > np.maximum(_STANDARD_ERRORS * errors, _NEGLIGIBLE)
    is_sure = np.bincount(places, clear[rows]) > 0
    is_sure &= strengths > _ROUNDING_STRENGTH * step / model.link.unit
    if probed:  # It fits the rounding exactly, and so has no posterior error.
        within = (combinations(loci_of(term), 2) for term in probed.beyond_rounding(step))
        is_sure &= np.isin(pairs, [n * low + high for high, low in chain.from_iterable(within)])
    sure = np.flatnonzero(is_sure)
    kept = sure[np.argsort(-strengths[sure], kind="stable")[:MAX_REPORTED_PAIRS]]
    first, second = np.divmod(pairs[kept], n)
    return list(zip(first.tolist(), second.tolist(), _short(strengths[kept], unit), strict=True))


def _in_deviations(unseen: Floats) -> Floats:
    if not len(unseen) or not unseen[:, 0].any():
        return unseen
    with np.errstate(over="ignore"):
        scaled = np.clip(unseen / np.abs(unseen[:, 0]).max(), -1e100, 1e100)
    return np.asarray((scaled - scaled[:, 0].mean()) / (scaled[:, 0].std() or 1.0))


def _rank_correlation(actual: Floats, predicted: Floats) -> float | None:
    """Spearman's, with values that differ only by the fit's rounding as ties."""
    columns = np.round([actual, predicted], 4)
    if not np.ptp(columns, axis=1).all():
        return None
    return round(float(np.corrcoef(midranks(columns[0]), midranks(columns[1]))[0, 1]), 6)


def _short(numbers: Floats, unit: float = 1.0) -> list[float]:
    return [float(f"{min(unit * number, 1e308):.4g}") for number in numbers.tolist()]
