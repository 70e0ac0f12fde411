"""This module measures a whole convergence curve."""

import numpy as np

from maxent_eda.compute.arrays import Floats, Ints


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def progress(values: Floats, worst: Floats, best: Floats) -> Floats:
    """Return how far each value lies on the way from `worst` to `best`, clipped to [0, 1].

    The three arrays are broadcast. The result is NaN where the bounds are equal or not finite.
    """
    # Halving first keeps the differences finite.
    span = best / 2 - worst / 2
    share = np.clip((values / 2 - worst / 2) / span, 0, 1)
    return np.where(np.isfinite(span) & (span != 0), share, np.nan)


def aocc(counts: Ints, at: Ints, to: Floats, budget: int, worst: Floats, best: Floats) -> Floats:
    """Return each trial's area over the convergence curve: the mean `progress` of its best value so far.

    Progress goes from 0 at worst[t] to 1 at best[t] for trial t, and the mean is over evaluations 1 to
    `budget`. Trial t improved counts[t] times, at least once. `at` and `to` are flat, with counts.sum()
    entries, trial after trial: the evaluation of each improvement, counted from 1, and the value reached. The
    result is NaN where a trial's bounds are equal or not finite.
    """
    ends = np.cumsum(counts)
    until = np.roll(at, -1)
    until[ends - 1] = budget + 1
    shares = progress(to, np.repeat(worst, counts), np.repeat(best, counts))
    return np.add.reduceat(shares * (until - at), ends - counts) / budget
