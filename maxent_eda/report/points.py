"""The results of all algorithms at each sweep point, read from a stored run."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from maxent_eda.config.reporting import budget_at
from maxent_eda.config.study import ALL_PAIRS, Metric
from maxent_eda.core.errors import InputError, notices
from maxent_eda.report.algorithm import AlgorithmResults, read_algorithm
from maxent_eda.report.comparison import Comparison, Pair, compare_all
from maxent_eda.report.judged import JudgedTrials, Terms, judge
from maxent_eda.report.labels import PointNames, name_points
from maxent_eda.report.view import View
from maxent_eda.stats.design import Design
from maxent_eda.store.manifest import StoredPoint, StoredTuning
from maxent_eda.store.reader import StoredRun

_KEYS_THAT_KEEP_THE_OPTIMUM = ("shuffle", "flip", "noise")


@dataclass(eq=False)
class PointResults:
    """The results of all algorithms at one sweep point. A run without a sweep has one point."""

    settings: StoredPoint
    terms: Terms
    names: PointNames
    design: Design
    algorithms: list[AlgorithmResults]  # those that are shown, in the config's order
    view: View
    chunks: Callable[[str], Iterable[JudgedTrials]]  # Given an algorithm's label, it reads the trials again.
    optimum_was_beaten: bool = False
    _compared: dict[Metric, list[Comparison]] = field(default_factory=dict, init=False)

    @property
    def by_label(self) -> dict[str, AlgorithmResults]:
        return {algorithm.label: algorithm for algorithm in self.algorithms}

    def has(self, metric: Metric) -> bool:
        """Return whether every algorithm can be judged by the metric."""
        return all(algorithm.has(metric) for algorithm in self.algorithms)

    @property
    def metric(self) -> Metric:
        """The view's metric, or fitness if this point cannot supply that."""
        return self.view.metric if self.has(self.view.metric) else "fitness"

    @property
    def is_unsolved(self) -> bool:
        """Whether the point is judged by evaluations to the optimum, but no trial reached it."""
        return self.metric == "evaluations" and not any(algorithm.successes for algorithm in self.algorithms)

    @property
    def verdict_metric(self) -> Metric:
        """The point's metric, or fitness if there are no running times to judge by."""
        return "fitness" if self.is_unsolved else self.metric

    @property
    def compares_all_pairs(self) -> bool:
        return self.view.baseline == ALL_PAIRS

    @property
    def baseline(self) -> AlgorithmResults:
        """The algorithm that the view names as the baseline, or else the first."""
        return next(
            (each for each in self.algorithms if each.label == self.view.baseline), self.algorithms[0]
        )

    @property
    def pairs(self) -> list[Pair]:
        """Each algorithm with its baseline. Among all pairs, the earlier of two is the baseline."""
        if self.compares_all_pairs:
            return [(later, earlier) for earlier, later in combinations(self.algorithms, 2)]
        return [(algorithm, self.baseline) for algorithm in self.algorithms if algorithm is not self.baseline]

    def compared_by(self, metric: Metric) -> list[Comparison]:
        """Return the comparison of each pair in this metric, or none if the point cannot supply it."""
        if metric not in self._compared:
            self._compared[metric] = compare_all(self.pairs, metric) if self.has(metric) else []
        return self._compared[metric]

    @property
    def comparisons(self) -> list[Comparison]:
        return self.compared_by(self.metric)

    @property
    def tunings(self) -> dict[str, StoredTuning]:
        """The tuning of each algorithm that is shown and was tuned, by label."""
        return {
            label: self.settings.tuning[label] for label in self.by_label if label in self.settings.tuning
        }

    @property
    def knows_optima(self) -> bool:
        return all(algorithm.knows_optima for algorithm in self.algorithms)

    @property
    def is_estimated(self) -> bool:
        return any(algorithm.is_estimated for algorithm in self.algorithms)

    def hold_trials(self) -> None:
        """Let `chunks` read from memory from now on, so that the folder can be deleted."""
        held = {label: list(map(_without_curves, self.chunks(label))) for label in self.by_label}
        self.chunks = held.__getitem__


def _without_curves(trials: JudgedTrials) -> JudgedTrials:
    """Return the trials without their populations' curves, which are large, and already averaged."""
    nothing = np.empty((len(trials), 0))
    return replace(trials, population_mean=nothing, entropy=nothing, attributes=nothing[..., None])


def algorithm_names(points: Sequence[PointResults]) -> dict[str, str]:
    """Return the name to show for each algorithm at any of the points, by label.

    The name is the label, with "(told the blocks)" if any point gave it the problem's structure.
    """
    names: dict[str, str] = {}
    for point in points:
        for label in point.by_label:
            if label not in names or label in point.settings.told_blocks:
                names[label] = point.names.algorithms[label]
    return names


def read_points(run: StoredRun, view: View) -> list[PointResults]:
    """Read the run's trials, and return the points that the view shows, each with the algorithms it shows.

    A declared optimum that any trial beat, shown or not, becomes unknown, with a warning.
    """
    points = []
    by_problem = defaultdict(list)
    all_names = name_points(run.manifest.points)
    all_terms = [_terms(run, index, view, names) for index, names in enumerate(all_names)]
    for index, (settings, terms) in enumerate(zip(run.manifest.points, all_terms, strict=True)):
        design = Design.of(run.manifest.trials, settings.instances)
        chunks = partial(_judged_chunks, run, index, terms)
        algorithms = [
            read_algorithm(label, settings, design, terms, chunks(label)) for label in settings.algorithms
        ]
        points.append(PointResults(settings, terms, all_names[index], design, algorithms, view, chunks))
        plain = {
            key: item for key, item in settings.problem.items() if key not in _KEYS_THAT_KEEP_THE_OPTIMUM
        }
        by_problem[json.dumps(plain, sort_keys=True)].append(points[-1])
    for same_problem in by_problem.values():
        _withdraw_beaten_optima(same_problem)
    # Nothing was left out until now, since a trial that is not shown may prove an optimum wrong.
    for point in points:
        point.algorithms = [each for each in point.algorithms if each.label in view.algorithms]
    return [point for index, point in enumerate(points) if point.algorithms and index in view.points]


def _terms(run: StoredRun, index: int, view: View, names: PointNames) -> Terms:
    """Return the view's budget and target at the point `index`. Too large a budget is an InputError."""
    point = run.manifest.points[index]
    budget = point.evaluations
    if view.budget is not None and index in view.points:
        lengths = {point.problem["n"]} if point.problem.get("n") else set()
        if isinstance(view.budget, str) and not lengths:  # Files say their n themselves.
            lengths = {
                n for chunk in run.chunks(index, next(iter(point.algorithms))) for n in chunk.n.tolist()
            }
        try:
            budget = budget_at(view.budget, lengths, point.evaluations)
        except InputError as error:
            where = f" (at {names.point}; `--only` chooses other points)" if names.point else ""
            raise InputError(f"budget: {error}{where}") from None
    return Terms(budget, point.evaluations, view.target_at(point))


def _judged_chunks(run: StoredRun, index: int, terms: Terms, label: str) -> Iterator[JudgedTrials]:
    return (judge(chunk, run.manifest.points[index], terms) for chunk in run.chunks(index, label))


def _withdraw_beaten_optima(points: list[PointResults]) -> None:
    """Make unknown each declared optimum that some trial beat, with a warning.

    The points share one problem. They are changed in place, for every algorithm that met that optimum.
    """
    algorithms = [each for point in points for each in point.algorithms]
    beaters = [each for each in algorithms if each.beats_optimum.any()]
    if not beaters:
        return
    example = beaters[0]
    trial = int(np.argmax(example.beats_optimum))
    notices.warning(
        "The declared optimum %r is wrong: %s reached %r in trial %d. "
        "The optimum, gaps and success rates that derive from it are left empty.%s",
        float(example.optimum[trial]),
        example.label,
        float(example.stored_best[trial]),
        trial,
        " Trials stopped on reaching it, so their fitness is too poor: correct it, and run them again."
        if any(point.settings.stop_at_optimum for point in points)
        else "",
    )
    is_beaten = np.any([each.beats_optimum for each in beaters], axis=0)
    # An optimum is declared for each instance file, or else once for all trials.
    instances = example.design.instance_of(np.arange(len(is_beaten)))
    declarations = example.optimum if points[0].settings.instances is None else instances
    is_affected = np.isin(declarations, declarations[is_beaten])
    for point in points:
        point.algorithms = [each.without_optimum(is_affected, point.settings) for each in point.algorithms]
        point.optimum_was_beaten = True
