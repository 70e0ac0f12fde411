"""Chooses the best string from a history of noisy calls, and estimates what it is worth.

The highest of many noisy values is mostly luck. Calls that were made on a string after it had been chosen
are free of that luck, so they give the estimate where the history has them. Otherwise the string's mean is
shrunk toward the others' by empirical Bayes.

Every function here takes `genomes`, an array with a row for each call in the order of the calls, and their
`values`, which are maximised.
"""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.stats.intervals import t_quantile
from maxent_eda.stats.units import SQUARABLE, safe_mean, safe_unit

RUNS_TRIED = 4  # Each costs a ranking, and most others are an algorithm's chance repeats.
_ERRORS_TO_REFUTE = 2  # A smaller margin would often discard low estimates, and so bias the rest.
_OUTLIER_MEDIANS = 6  # which is four standard deviations of a Gaussian
_LEAST_VALUES = 12  # among which one can be called an outlier
_ERRORS_IN_INTERVAL = 2.2  # not 2, since strings are repeated for lucky values, which widens their spread
_CAUTION = 0.7  # about one standard error of the deviation, times the root of the repeats
_STEPS_PER_DEVIATION = 6  # of the grid on which the distribution of true values is fitted
_MOST_GRID_POINTS = 120  # Strings below the grid are too poor to matter.
_FITTING_ROUNDS = 50


class Estimate(NamedTuple):
    call: int  # the index of the first call on the best string
    fitness: float
    error: float  # the standard error of `fitness`


class Ranking(NamedTuple):
    """What a history says of its distinct strings. The arrays of strings are in order, best first."""

    first_calls: Ints  # the index of each string's first call
    fitness: Floats  # each string's mean, corrected for luck
    counts: Ints  # how often each string was called
    deviation: float  # the standard deviation of the noise


def estimate_best(genomes: Array, values: Floats) -> Estimate:
    """Return the best string in a history of noisy calls, with its estimated fitness and standard error.

    `genomes` has a row for each call, in order, and at least one. `values` has their results, which are
    maximised. The string is given as the index of its first call. Its fitness comes from repeats made after
    it took the lead where there are such, and is otherwise its mean, corrected for luck. The error is NaN if
    the values show no spread.
    """
    ranking = rank_strings(genomes, values)
    deviation = ranking.deviation or math.nan  # Values that are all equal say nothing of the noise.
    leader = int(ranking.first_calls[0])
    shrunk = Estimate(leader, float(ranking.fitness[0]), deviation / math.sqrt(ranking.counts[0]))
    limit = outlier_limit(ranking.fitness)
    if ranking.counts[0] == 1 and shrunk.fitness > limit:
        # Only a repeat could tell a great string from a rare large draw, so the error covers both.
        return Estimate(leader, limit, shrunk.error + (shrunk.fitness / 2 - limit / 2))
    for start in _starts_of_runs(genomes):
        own_calls = np.flatnonzero((genomes == genomes[start]).all(axis=1))
        if rank_strings(genomes[:start], values[:start]).first_calls[0] != own_calls[0]:
            continue
        fresh_values = values[own_calls[own_calls >= start]]
        error = deviation / math.sqrt(len(fresh_values))
        fresh = Estimate(int(own_calls[0]), safe_mean(fresh_values), error)
        margin = _ERRORS_TO_REFUTE * math.hypot(fresh.error, shrunk.error)
        if fresh.call == shrunk.call or shrunk.fitness - fresh.fitness < margin:
            return fresh
    return shrunk


@np.errstate(invalid="ignore", over="ignore")
def rank_strings(genomes: Array, values: Floats) -> Ranking:
    """Rank the distinct strings in a history of noisy calls, best first, by their means corrected for luck.

    `genomes` has a row for each call, and `values` has their results, which are maximised. A string is given
    as the index of its first call. One that ever gave -inf or NaN gets the fitness -inf.
    """
    _, first_calls, strings, counts = np.unique(
        _as_items(genomes), return_index=True, return_inverse=True, return_counts=True
    )
    unit = float(safe_unit(values, SQUARABLE))
    scaled = values / unit
    means = np.bincount(strings, scaled) / counts
    means[np.isnan(means)] = -np.inf
    is_finite = np.isfinite(means)
    is_repeated = (is_finite & (counts > 1))[strings]
    residuals = (scaled - means[strings])[is_repeated]
    repeats = (counts - 1)[is_finite].sum()
    deviation = _noise_deviation(residuals, repeats, means[is_finite])
    fitness = means.copy()
    if deviation:
        # Understating the noise leaves luck in the leader, which does more harm than overstating it.
        cautious = deviation * (1 + _CAUTION / math.sqrt(1 + repeats))
        fitness[is_finite] = _shrunk(means[is_finite], counts[is_finite], cautious)
    # Rare, large noise defeats the shrinking. Once it has shown, a repeated string counts without its
    # highest value, and any other must lead by twice as much as the largest such draw.
    scores = fitness
    outlier = _largest_outlier(residuals, counts[strings][is_repeated])
    if outlier:
        highest = np.full(len(means), -np.inf)
        np.maximum.at(highest, strings, scaled)
        fitness = np.fmin(fitness, means - (highest - means) / np.maximum(counts - 1, 1))
        scores = np.where(counts > 1, fitness, fitness - 2 * outlier)
    order = np.lexsort((first_calls, -means, -scores))
    return Ranking(first_calls[order], fitness[order] * unit, counts[order], deviation * unit)


@np.errstate(over="ignore")
def outlier_limit(values: Floats) -> float:
    """Return the highest value that is no outlier if the flat array has high outliers, and else infinity.

    Outliers lie in about the top tenth, above a gap that is over twice as wide as its lower edge is above the
    median. Only finite values count, and 12 or fewer give infinity.
    """
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) <= _LEAST_VALUES:
        return math.inf
    top = ordered[-2 - len(ordered) // 10 :]
    above_median = top[:-1] - ordered[len(ordered) // 2]
    below_gaps = top[:-1][(np.diff(top) > 2 * above_median) & (above_median > 0)]
    return float(below_gaps.min(initial=math.inf))


def _noise_deviation(residuals: Floats, repeats: int, means: Floats) -> float:
    """Return the standard deviation of the noise, pooled over all repeated strings.

    `residuals` has, for each call on a repeated string, its value less that string's mean. `repeats` is the
    total number of calls after each string's first, and `means` has every string's mean. Few repeats may
    understate the noise, so it is widened by Student's t, though not beyond the standard deviation of
    `means`. If no repeat has differed, the result is that deviation over √(2 · (1 + repeats)).
    """
    spread = float(means.std()) if len(means) else 0.0
    if not residuals.any():
        # No repeat has disagreed yet. Taking half of the variance for noise limits the harm either way.
        return spread / math.sqrt(2 * (1 + repeats))
    pooled = math.sqrt(residuals @ residuals / repeats)
    return max(pooled, min(pooled * t_quantile(repeats + 1) / _ERRORS_IN_INTERVAL, spread))


def _largest_outlier(residuals: Floats, counts: Ints) -> float:
    """Return how far the luckiest call lay above the mean of its string's other calls, if unusually far.

    Otherwise, or with no repeats, return 0. `residuals` has each value of a repeated string less that
    string's mean, and `counts` has, for each residual, the number of calls on its string.
    """
    if not len(residuals):
        return 0.0
    excesses = residuals * counts / (counts - 1)
    is_outlier = excesses.max() > _OUTLIER_MEDIANS * np.median(np.abs(excesses))
    return float(excesses.max()) if is_outlier else 0.0


def _shrunk(means: Floats, counts: Ints, deviation: float) -> Floats:
    """Return the posterior mean of each string's true value, where string i had means[i] in counts[i] calls.

    `deviation` is the standard deviation of one call's noise, and must be above 0. Strings far below the best
    keep their means.

    The prior is a mixture of narrow Gaussians on a grid, fitted to the means by EM: Kiefer and Wolfowitz's
    nonparametric maximum likelihood. A single Gaussian would not do, since a search leaves a long tail of
    poor strings and a sharp edge at the best ones.
    """
    step = deviation / _STEPS_PER_DEVIATION
    heights = np.maximum((means - means.max()) / step, -(2.0**40))  # in steps, from the highest mean
    # Strings with the same count and nearly the same mean are fitted as one group, which bounds the work.
    groups, group_of, sizes = np.unique(
        np.round(heights) + 1j * counts, return_inverse=True, return_counts=True
    )
    offsets = np.arange(3 * _STEPS_PER_DEVIATION)
    grid = np.unique(groups.real[-(_MOST_GRID_POINTS**2) :, np.newaxis] - offsets)[-_MOST_GRID_POINTS:]
    is_on_grid = groups.real >= grid[0]
    noise_variance = _STEPS_PER_DEVIATION**2 / groups.imag[is_on_grid, np.newaxis]
    variance = noise_variance + 1  # Each Gaussian of the prior is one step wide.
    distances = groups.real[is_on_grid, np.newaxis] - grid
    likelihoods = np.exp(-(distances**2) / (2 * variance))
    weights = np.ones(len(grid))
    for _ in range(_FITTING_ROUNDS):
        weights *= (sizes[is_on_grid] / (likelihoods @ weights)) @ likelihoods
    luck = np.zeros(len(groups))
    luck[is_on_grid] = (
        (likelihoods * distances * noise_variance / variance) @ weights / (likelihoods @ weights)
    )
    return means - step * luck[group_of]


def _starts_of_runs(genomes: Array) -> list[int]:
    """Return the indices at which two or more equal rows of `genomes` start, if that string came earlier too.

    `genomes` has a row for each call, in order. At most RUNS_TRIED indices are returned, by falling product
    of the number of equal rows and the index, so that long and late runs come first.
    """
    items = _as_items(genomes)
    starts = np.flatnonzero(np.append(True, items[1:] != items[:-1]))
    lengths = np.diff(starts, append=len(items))
    _, first_calls = np.unique(items, return_index=True)
    is_run = (lengths > 1) & ~np.isin(starts, first_calls)
    order = np.argsort(-(lengths * starts)[is_run], kind="stable")
    main_starts: list[int] = starts[is_run][order[:RUNS_TRIED]].tolist()
    return main_starts


def _as_items(genomes: Array) -> Array:
    """Return a one-dimensional array with an item for each row, which sorts much faster than rows do."""
    rows = np.ascontiguousarray(genomes)
    if rows.shape[1] == 1:
        return rows[:, 0]
    return rows.view((np.void, rows.shape[1] * rows.itemsize))[:, 0]
