"""What a reader must know before trusting the numbers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from maxent_eda.problems.blackbox.objective import FINAL_CALLS
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.content.phrases import MEASURES, Case, Names, counted, listed
from maxent_eda.report.points import PointResults
from maxent_eda.stats.intervals import LEVEL
from maxent_eda.stats.runtime import MIN_SUCCESSES


def caveats(points: Sequence[PointResults], names: Names) -> list[str]:
    found: dict[str, list[PointResults]] = defaultdict(list)
    for point in points:
        for sentence in _point_caveats(point):
            found[sentence].append(point)
    return [
        *(sentence + _where(where, points, names) for sentence, where in found.items()),
        *_converged(points, names),
        *_unbounded(points, names),
        *_infinite(points, names),
    ]


def has_random_instances(point: PointResults) -> bool:
    kind = PROBLEMS.get(point.settings.problem["type"])
    return kind is not None and kind.is_random


def _where(where: Sequence[PointResults], points: Sequence[PointResults], names: Names) -> str:
    if len(where) == len(points):
        return f" (At every {names.unit}.)" if names.problem_count > 1 and len(points) > 1 else ""
    return f" (At {names.places(where)}.)"


def _point_caveats(point: PointResults) -> Iterator[str]:
    if point.metric != point.view.metric:
        wanted = MEASURES[point.view.metric]
        yield f"Final fitness is judged instead of {wanted}, because {_why_not_the_metric(point)}."
    if point.settings.minimize:
        yield "Fitness is minimised: lower is better."
    if (ones := point.settings.problem.get("ones")) is not None:
        counts = " to ".join(f"{count:,}" for count in (ones if isinstance(ones, list) else [ones]))
        yield f"The number of ones is limited to {counts}, and any optimum is the best within that limit."
    yield from _design(point)
    if point.is_estimated:
        yield (
            f"The objective is noisy, so each final fitness is the mean of {FINAL_CALLS} fresh calls on the "
            "final string, and no trial counts as solved. The curves show the best noisy value so far, "
            "which flatters every algorithm."
        )
    elif point.noise:
        yield (
            f"The algorithms were told values with noise of deviation {point.noise:g}. Tables and curves "
            "show the true value of the string that was best as told."
        )
    if point.optimum_was_beaten:
        yield "A declared optimum was beaten, so gaps and success rates are left empty."
        if point.settings.stop_at_optimum:
            yield "Trials stopped on reaching that wrong optimum, so their best fitness may be understated."
    elif not point.knows_optima:
        yield "The optimum is not known for every trial, so there are no mean gaps or success rates."
    told = [label for label in point.settings.told_blocks if label in point.by_label]
    if len(told) == 1:
        yield f"{told[0]} was told the loci of the problem's blocks, so it is not a black-box algorithm."
    elif told:
        yield f"{listed(told)} were told the loci of the problem's blocks, so none is a black-box algorithm."


def _why_not_the_metric(point: PointResults) -> str:
    if point.is_estimated:
        return "the objective is noisy"
    if point.view.metric == "aocc":
        return "the problem gives no bounds to scale the curves by; `report.bounds` sets them"
    return "the optimum is not known"


def _design(point: PointResults) -> Iterator[str]:
    design, kind = point.design, point.settings.problem["type"]
    are_files = kind == "file" and point.settings.instances is not None
    if design.instances == 1:
        unless = ", unless the objective varies by trial" if kind == "python" else ""
        yield f"There is one instance, so these results hold for that instance alone{unless}."
    elif not (are_files or has_random_instances(point)):
        yield "There is one instance, shuffled or flipped, so these results hold for that instance alone."
    if design.is_grouped:
        yield (
            f"The {design.trials:,} trials share {design.instances:,} instances, "
            "so means, intervals and tests use per-instance means."
        )
    count, unit = (design.instances, "instances") if design.is_grouped else (design.trials, "trials")
    smallest_p = len(point.pairs) * 2.0 ** (1 - count)
    if count > 1 and smallest_p >= LEVEL:
        yield f"{count} {unit} are too few for the rank test to detect any difference."


def _converged(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    cases = [
        Case(point, each.label, f"{each.converged:,} of {counted(point.design.trials, 'trial')}")
        for point in points
        for each in point.algorithms
        if each.converged
    ]
    if cases:
        has_ert = any(case.point.knows_successes for case in cases)
        yield (
            f"Some trials converged early, and could make no new string: {names.cases(cases, points)}. "
            + ("The ERT counts their evaluations only up to there. " if has_ert else "")
            + "With `restart: true` they would start afresh."
        )


def _unbounded(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    cases = [
        Case(point, each.label, _solved(each))
        for point in points
        for each in point.algorithms
        if point.metric == "evaluations" and each.successes and math.isinf(each.ert.high)
    ]
    if cases:
        yield (
            f"The upper end of the ERT's interval is infinite with fewer than {MIN_SUCCESSES} successes: "
            f"{names.cases(cases, points)}."
        )


def _solved(algorithm: AlgorithmResults) -> str:
    design = algorithm.design
    if design.is_grouped:
        return f"successes on {(algorithm.runtimes.successes > 0).sum():,} of {design.instances:,} instances"
    return f"solved {algorithm.successes:,} of {counted(design.trials, 'trial')}"


def _infinite(points: Sequence[PointResults], names: Names) -> Iterator[str]:
    cases = [
        Case(point, each.label)
        for point in points
        for each in point.algorithms
        if not math.isfinite(each.best.mean)
    ]
    if cases:
        yield f"A mean has no interval, as trials ended at infinite fitness: {names.cases(cases, points)}."
