"""This module says what one independent observation is: a trial, or an instance that trials share."""

from dataclasses import dataclass

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.stats.intervals import Interval, Moments, mean_interval
from maxent_eda.stats.units import Units, safe_unit


@dataclass(frozen=True)
class Design:
    """A design says how trials are spread over instances."""

    trials: int
    instances: int  # Trial t met instance t mod this. It is at most `trials`.

    @classmethod
    def of(cls, trials: int, instances: int | None) -> "Design":
        """Return the design of `trials` trials that take turns on `instances`; None gives each its own."""
        return cls(trials, min(instances or trials, trials))

    @property
    def is_grouped(self) -> bool:
        """Whether observations are instances' means rather than trials."""
        return 1 < self.instances < self.trials

    def instance_of(self, trials: Ints) -> Ints:
        return trials % self.instances

    def trials_of(self, instances: Ints) -> Ints:
        """Return how many trials met each of these instances."""
        rounds, rest = divmod(self.trials, self.instances)
        return np.where(instances < rest, rounds + 1, rounds)

    def observations(self, per_trial: Floats) -> Floats:
        """Return the independent observations in a flat array that has a value for each trial.

        They are the mean of each instance if there are several instances, but fewer than trials. Otherwise,
        as when all trials share one instance, they are the array itself.
        """
        if not self.is_grouped:
            return per_trial
        unit = safe_unit(per_trial)
        return self.totals(per_trial / unit) / self.trials_of(np.arange(self.instances)) * unit

    def totals(self, per_trial: Array) -> Floats:
        """Return the sum of a value per trial over the trials of each observation, as floats."""
        if not self.is_grouped:
            return per_trial.astype(float)
        return np.bincount(self.instance_of(np.arange(self.trials)), per_trial).astype(float)

    def mean_interval(self, per_trial: Floats) -> Interval:
        """Return the mean of the independent observations in a value per trial, with its 95% interval."""
        return mean_interval(self.observations(per_trial))


class CurveIntervals:
    """This computes `Design.mean_interval` for each column, where the trials arrive in chunks."""

    def __init__(self, design: Design, columns: int) -> None:
        self._design = design
        self._moments = Moments(columns)
        self._instance_sums = np.zeros((design.instances if design.is_grouped else 0, columns))
        self._units = Units(columns)

    @np.errstate(invalid="ignore")
    def add(self, first_trial: int, rows: Floats) -> None:
        """Add curves of shape (trials, columns), where rows[i] is that of the trial first_trial + i."""
        if not self._design.is_grouped:
            self._moments.add(rows)
            return
        rows = self._units.convert(rows, self._instance_sums)
        instance = first_trial % self._design.instances
        while len(rows):
            sums = self._instance_sums[instance : instance + len(rows)]
            sums += rows[: len(sums)]
            instance = 0
            rows = rows[len(sums) :]

    def finish(self) -> Floats:
        """Return an array of shape (3, columns): the means, and the low and high ends of their 95% intervals.

        Call it once, after all trials have been added.
        """
        if self._design.is_grouped:
            self._instance_sums /= self._design.trials_of(np.arange(self._design.instances))[:, None]
            self._moments.add(self._instance_sums * self._units.size)
        return self._moments.intervals()


class CurveMeans:
    """This computes each column's mean over the trials that have a value there. Instances weigh alike."""

    def __init__(self, design: Design, columns: int) -> None:
        self._design = design
        self._sum, self._weight = np.zeros((2, columns))
        self._units = Units(columns)

    @np.errstate(invalid="ignore")
    def add(self, trials: Ints, rows: Floats) -> None:
        """Add the curves, (trials, columns), of the trials with these numbers. NaN is a missing value."""
        rows = self._units.convert(rows, self._sum)
        missing = np.isnan(rows)
        if self._design.is_grouped or missing.any():
            shares = self._design.trials_of(self._design.instance_of(trials))
            weights = np.where(missing, 0.0, (self._design.trials_of(np.array(0)) / shares)[:, None])
            self._sum += (np.where(missing, 0.0, rows) * weights).sum(axis=0)
            self._weight += weights.sum(axis=0)
        else:
            self._sum += rows.sum(axis=0)
            self._weight += len(rows)

    @np.errstate(invalid="ignore")
    def finish(self) -> Floats:
        """Return the mean of each column, or NaN where no trial had a value."""
        return self._sum / self._weight * self._units.size
