"""The results of a whole study: its points, the mean ranks, and how the ERT grows with the size."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_eda.config.study import Metric, Record
from maxent_eda.report.algorithm import ranks_by
from maxent_eda.report.labels import is_size_key
from maxent_eda.report.points import PointResults
from maxent_eda.report.view import View
from maxent_eda.stats.intervals import UNKNOWN, Interval
from maxent_eda.stats.ranks import critical_difference, friedman_test
from maxent_eda.stats.runtime import scaling_exponent


@dataclass(frozen=True)
class Ranking:
    """The ranks of the algorithms that every point has. Each point ranks them by its own metric."""

    mean_ranks: dict[str, float]  # by label; 1 is best
    critical_difference: float
    friedman_p: float
    points: Sequence[PointResults] = ()  # those that have a result to rank by

    @property
    def best(self) -> list[str]:
        """The labels of the algorithms that share the best mean rank."""
        least = min(self.mean_ranks.values())
        return [label for label, rank in self.mean_ranks.items() if math.isclose(rank, least)]


@dataclass(frozen=True)
class Scaling:
    """How the ERT of one algorithm on one problem grows with the size."""

    algorithm: str
    point: PointResults  # the one with the smallest size
    erts: dict[int, Interval]  # by ascending size, of the sizes with a success, which are those fitted
    unsolved: list[int]  # the sizes without a success
    unknown: list[int]  # the sizes without a known optimum
    exponent: Interval  # NaN with fewer than two solved sizes


@dataclass(eq=False)
class StudyResults:
    """The numbers from which every table, sentence and figure is made."""

    name: str
    record: list[Record]
    view: View
    points: list[PointResults]

    @property
    def metric(self) -> Metric:
        """The view's metric, or fitness if no point can supply that."""
        return self.view.metric if any(point.has(self.view.metric) for point in self.points) else "fitness"

    @cached_property
    def ranking(self) -> Ranking | None:
        """Return the algorithms' mean ranks over the points, with Friedman's p and the critical difference.

        Only algorithms that every point has are ranked. Return None with fewer than two of them, or fewer
        than two points.
        """
        points = [point for point in self.points if point.has(point.metric)]
        labels = [
            label for label in self.points[0].by_label if all(label in point.by_label for point in points)
        ]
        if len(points) < 2 or len(labels) < 2:
            return None
        ranks = np.array(
            [ranks_by(point.metric, [point.by_label[label] for label in labels]) for point in points]
        )
        mean_ranks = dict(zip(labels, ranks.mean(axis=0).tolist(), strict=True))
        return Ranking(
            mean_ranks, critical_difference(len(labels), len(points)), friedman_test(ranks), points
        )

    @cached_property
    def scalings(self) -> list[Scaling]:
        """Return how each algorithm's expected running time on each problem grows as a power of the size.

        A fit is listed if at least two swept sizes have a known optimum, whether or not they were solved.
        Points that differ in another swept key are fitted apart.
        """
        series: dict[tuple[str, str], dict[int, PointResults]] = defaultdict(dict)
        for point in self.points:
            swept = point.settings.swept
            size = next((value for key, value in swept.items() if is_size_key(key)), None)
            others = json.dumps({key: value for key, value in swept.items() if not is_size_key(key)})
            if size is not None:
                for label in point.by_label:
                    series[others, label][int(size)] = point
        fits = [_fit(label, by_size) for (_, label), by_size in series.items()]
        return [fit for fit in fits if len(fit.erts) + len(fit.unsolved) > 1]

    @property
    def has_solved_sizes(self) -> bool:
        return any(scaling.erts for scaling in self.scalings)


def _fit(label: str, by_size: dict[int, PointResults]) -> Scaling:
    """Return how the expected running time of the algorithm `label` grows as a power of the size n.

    `by_size` has one problem's point at each n. Only the sizes with a success are fitted, and the exponent is
    NaN with fewer than two of them.
    """
    sizes = sorted(by_size)
    known = {size: by_size[size].by_label[label] for size in sizes if by_size[size].has("evaluations")}
    solved = {size: algorithm for size, algorithm in known.items() if algorithm.successes}
    runtimes = [algorithm.runtimes for algorithm in solved.values()]
    return Scaling(
        algorithm=label,
        point=by_size[sizes[0]],
        erts={size: algorithm.ert for size, algorithm in solved.items()},
        unsolved=[size for size in known if size not in solved],
        unknown=[size for size in sizes if size not in known],
        exponent=scaling_exponent(list(solved), runtimes) if len(solved) > 1 else UNKNOWN,
    )
