"""Tells whether a function still gives its stored values, by evaluating a few of their strings again.

Without noise, any value that differs by more than rounding is a change. With noise, each string gets a
*surprise*: the square of the distance between its stored and its fresh mean, in standard errors. One stored
value may be a rare large draw, so the surprise that it can cause is capped, and most strings must be off.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median_low

import numpy as np

MOST_STRINGS = 5

_CALLS_TO_FIND_NOISE = 10
_MOST_SURPRISE = 12  # for each stored value. Noise alone gives a string a surprise of 1 on average.

AreEqual = Callable[[float, float], bool]


@dataclass
class Sample:
    """One string, with the values that are stored for it and those that it gives now."""

    stored: list[float]
    evaluate: Callable[[], float]
    slack: float = 0.0  # how far rounding may have moved a stored value
    calls_per_value: int = 1  # the number of calls that each stored value is the mean of
    fresh: list[float] = field(default_factory=list)

    def call(self, times: int = 1) -> None:
        self.fresh += [self.evaluate() for _ in range(times)]

    def difference(self) -> str:
        """Return the end of a sentence that compares the fresh values with the stored ones."""
        return f"now gives {median_low(self.fresh)!r}, in place of {median_low(self.stored)!r}"


def contradiction(
    samples: Sequence[Sample],
    are_equal: AreEqual,
    noisy: bool | None,
    repeats: Sequence[list[float]] = (),
    most_calls: int = 8,
    draws: Callable[[], bool] = bool,
) -> Sample | None:
    """Call a function again on stored strings, and return a sample that shows it has changed, or else None.

    Each sample has one string's stored values, and its `call` adds fresh ones. `are_equal(a, b)` compares two
    values. If `noisy` is False, the first sample that differs is returned at once. If it is None, which means
    unknown, up to ten extra calls look for noise. Under noise, means are compared, and while doubt remains
    each sample is called until it has `most_calls` fresh values. `repeats` has the stored values of each
    string that was called more than once, and shows how large the noise is. `draws()` tells whether the calls
    have drawn random numbers, the only sign of very rare noise.
    """
    differing = []
    for sample in samples:
        sample.call()
        stored = sample.stored[0]
        fresh = sample.fresh[0]
        if not (are_equal(stored, fresh) or abs(stored - fresh) <= sample.slack):
            if noisy is False:
                return sample
            differing.append(sample)
    if not differing:
        return None
    # Noise that is too rare to be met again explains one odd value, and no more.
    odd_values = sum(len(sample.stored) for sample in differing)
    if not noisy and not _shows_noise(differing, are_equal) and (odd_values > 1 or not draws()):
        return differing[0]
    while True:
        variance = _usual_variance([*repeats, *(sample.fresh for sample in samples)])
        surprises = [_surprise(sample, variance) for sample in samples]
        # For five strings and a known Gaussian noise, chance exceeds the first limit once in 20, and the
        # second once in 70,000.
        if sum(surprises) <= 6 + len(samples):
            return None
        if all(len(sample.fresh) >= most_calls for sample in samples):
            is_explained = sum(surprises) <= 7 + 4.6 * len(samples)
            return None if is_explained else samples[surprises.index(max(surprises))]
        for sample in samples:
            sample.call(min(len(sample.fresh), most_calls - len(sample.fresh)))


def _shows_noise(samples: list[Sample], are_equal: AreEqual) -> bool:
    """Call the function on the samples' strings in turn, and return whether one gives two different values.

    Each sample must have a value in `fresh` already. New ones are added there, and compared with its first by
    `are_equal`. The calls end at the first difference, or after ten in all.
    """
    for turn in range(_CALLS_TO_FIND_NOISE):
        sample = samples[turn % len(samples)]
        sample.call()
        if not are_equal(sample.fresh[0], sample.fresh[-1]):
            return True
    return False


def _surprise(sample: Sample, usual_variance: float) -> float:
    """Return the squared distance between a sample's stored and fresh means, in standard errors, up to a cap.

    The variance of one call is taken as the larger of `usual_variance` and the sample's own. The distance is
    reduced by the sample's `slack`, and the cap is 12 for each stored value. Values that are not finite are
    left out. If that empties one side the result is 12, and if it empties both it is 0.
    """
    most = _MOST_SURPRISE * len(sample.stored)
    stored = _finite(sample.stored)
    fresh = _finite(sample.fresh)
    if not stored or not fresh:
        return _MOST_SURPRISE if stored or fresh else 0
    distance = max(0, abs(fmean(stored) - fmean(fresh)) - sample.slack)
    squares = sum(len(each) * float(np.var(each)) for each in (stored, fresh))
    own_variance = squares / max(1, len(stored) + len(fresh) - 2)
    variance = max(usual_variance, own_variance)  # Some strings are noisier, or have met a rare large draw.
    squared_error = variance * (1 / len(fresh) + 1 / (len(stored) * sample.calls_per_value))
    if not squared_error:
        return most if distance else 0
    return min(most, distance * distance / squared_error)


def _usual_variance(groups: Sequence[list[float]]) -> float:
    """Return one pooled estimate of the variance of noise, from groups of repeated values of one string each.

    Only finite values count, and the result is 0 if no group has two. Squared distances from each group's
    median are capped, since a rare large draw would hide a change that moves every value.
    """
    repeated = [np.array(values) for values in map(_finite, groups) if len(values) > 1]
    if not repeated:
        return 0
    squares = np.concatenate([(values - np.median(values)) ** 2 for values in repeated])
    return float(np.minimum(squares, 4 * np.quantile(squares, 0.8)).sum() / (len(squares) - len(repeated)))


def _finite(values: list[float]) -> list[float]:
    return list(filter(math.isfinite, values))
