"""What takes several sweep points to see: mean ranks, and how the ERT grows with the size."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.labels import is_size_key
from maxent_eda.report.points import PointResults
from maxent_eda.stats.intervals import UNKNOWN, Interval
from maxent_eda.stats.ranks import critical_difference, friedman_test, midranks
from maxent_eda.stats.runtime import scaling_exponent


@dataclass(frozen=True)
class Ranking:
    """The algorithms that every point has, ranked at each point by the metric in force there."""

    labels: list[str]
    ranks: Floats  # (points, algorithms); 1 is best
    critical_difference: float
    friedman_p: float

    @property
    def mean_ranks(self) -> dict[str, float]:
        return dict(zip(self.labels, self.ranks.mean(axis=0).tolist(), strict=True))


@dataclass(frozen=True)
class Scaling:
    """One algorithm on one problem at several sizes."""

    swept: dict[str, Any]  # all but the size
    algorithm: str
    points: list[PointResults]  # by size, solved or not
    erts: dict[int, Interval]  # by size, of those with a success: the ones that are fitted
    unsolved: list[int]
    unknown: list[int]  # sizes without a known optimum
    exponent: Interval  # NaN with fewer than two solved sizes

    @property
    def sizes(self) -> list[int]:
        return list(self.erts)


def rank(points: Sequence[PointResults]) -> Ranking | None:
    """None with one point or one algorithm."""
    labels = [label for label in points[0].by_label if all(label in point.by_label for point in points)]
    if len(points) < 2 or len(labels) < 2:
        return None
    ranks = np.array([_ranks_at(point, labels) for point in points])
    return Ranking(labels, ranks, critical_difference(len(labels), len(points)), friedman_test(ranks))


def _ranks_at(point: PointResults, labels: list[str]) -> Floats:
    algorithms, metric = [point.by_label[label] for label in labels], point.metric
    costs = np.array([-each.direction(metric) * each.score(metric).mean for each in algorithms])
    tolerance = np.array([each.tolerances(metric).mean() for each in algorithms])
    return midranks(np.where(np.isnan(costs), np.inf, costs), tolerance)


def fit_scalings(points: Sequence[PointResults]) -> list[Scaling]:
    """For each problem and algorithm whose successes are known at two sizes or more."""
    series: dict[tuple[str, str], dict[int, PointResults]] = defaultdict(dict)
    for point in points:
        swept = point.settings.swept
        if (key := next(filter(is_size_key, swept), None)) and swept[key] is not None:
            others = json.dumps({name: value for name, value in swept.items() if name != key})
            for label in point.by_label:
                series[others, label][int(swept[key])] = point
    scalings = [
        _fit(json.loads(others), label, dict(sorted(by_size.items())))
        for (others, label), by_size in series.items()
    ]
    return [scaling for scaling in scalings if len(scaling.points) - len(scaling.unknown) > 1]


def _fit(swept: dict[str, Any], label: str, points: dict[int, PointResults]) -> Scaling:
    known: dict[int, AlgorithmResults] = {
        size: point.by_label[label] for size, point in points.items() if point.knows_successes
    }
    solved = {size: algorithm for size, algorithm in known.items() if algorithm.successes}
    exponent = UNKNOWN
    if len(solved) > 1:
        exponent = scaling_exponent(list(solved), [algorithm.runtimes for algorithm in solved.values()])
    return Scaling(
        swept=swept,
        algorithm=label,
        points=list(points.values()),
        erts={size: algorithm.ert for size, algorithm in solved.items()},
        unsolved=[size for size in known if size not in solved],
        unknown=[size for size in points if size not in known],
        exponent=exponent,
    )
