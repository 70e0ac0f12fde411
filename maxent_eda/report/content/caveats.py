"""What a reader must know before trusting the numbers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from maxent_eda.problems.blackbox.objective import FINAL_CALLS
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.content.phrases import (
    Case,
    case_notes,
    counted,
    listed,
    places_text,
    point_noun,
    problem_count,
)
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import MEASURES
from maxent_eda.stats.intervals import LEVEL
from maxent_eda.stats.runtime import MIN_SUCCESSES


def caveats(points: Sequence[PointResults]) -> list[str]:
    """Return the notes that warn a reader of the limits of the results at these sweep points.

    A note has one or more sentences, and is given once. If it holds at only some points, it says where.
    """
    places = defaultdict(list)
    for point in points:
        for sentence in _point_caveats(point):
            places[sentence].append(point)
    everywhere = f" (At every {point_noun(points)}.)" if problem_count(points) > 1 else ""
    return [
        sentence + (everywhere if len(where) == len(points) else places_text(where, points))
        for sentence, where in places.items()
    ] + _algorithm_caveats(points)


def has_random_instances(point: PointResults) -> bool:
    kind = PROBLEMS.get(point.settings.problem["type"])
    return kind is not None and kind.is_random


def _point_caveats(point: PointResults) -> Iterator[str]:
    """Yield a note of one or more sentences for each warning that applies to the point's results.

    They concern its metric, direction, limit on the ones, instances, noise and optimum, and algorithms that
    were told the problem's structure.
    """
    if point.metric != point.view.metric:
        wanted = MEASURES[point.view.metric]
        yield f"Final fitness is judged instead of {wanted}, because {_why_not_the_metric(point)}."
    if point.settings.minimize:
        yield "Fitness is minimised: lower is better."
    if (ones := point.settings.problem.get("ones")) is not None:
        counts = " to ".join(f"{count:,}" for count in (ones if isinstance(ones, list) else [ones]))
        yield f"The number of ones is limited to {counts}, and any optimum is the best within that limit."
    yield from _design_caveats(point)
    if point.is_estimated:
        yield (
            f"The objective is noisy, so each final fitness is the mean of {FINAL_CALLS} fresh calls on the "
            "final string, and no trial counts as solved. The curves show the best noisy value so far, "
            "which flatters every algorithm."
        )
    elif noise := point.settings.problem.get("noise"):
        yield (
            f"The algorithms were told values with noise of deviation {noise:g}. Tables and curves "
            "show the true value of the string that was best as told."
        )
    if point.optimum_was_beaten:
        yield "A declared optimum was beaten, so gaps and success rates are left empty."
        if point.settings.stop_at_optimum:
            yield "Trials stopped on reaching that wrong optimum, so their best fitness may be understated."
    elif not point.knows_optima:
        yield "The optimum is not known for every trial, so there are no mean gaps or success rates."
    imported = [label for label in point.by_label if point.settings.algorithms[label]["type"] == "imported"]
    if imported:
        yield f"We did not make the runs of {listed(imported)}: they were imported from files."
    told = [label for label in point.settings.told_blocks if label in point.by_label]
    if len(told) == 1:
        yield f"{told[0]} was told the loci of the problem's blocks, so it is not a black-box algorithm."
    elif told:
        yield f"{listed(told)} were told the loci of the problem's blocks, so none is a black-box algorithm."


def _why_not_the_metric(point: PointResults) -> str:
    """Return the clause that says why the point cannot be judged by the metric that the view asks for."""
    if point.is_estimated:
        return "the objective is noisy"
    if point.view.metric == "aocc":
        return "the problem gives no bounds to scale the curves by; `report.bounds` sets them"
    return "the optimum is not known"


def _design_caveats(point: PointResults) -> Iterator[str]:
    """Yield up to three sentences, one for each of these limits of the point's trials that applies.

    The results hold for one instance alone, perhaps shuffled or flipped. Trials share instances, so
    statistics use per-instance means. There are several trials (or shared instances), but too few for the
    rank test ever to be significant after Holm's correction.
    """
    design = point.design
    kind = point.settings.problem["type"]
    has_several_files = kind == "file" and point.settings.instances is not None
    if design.instances == 1:
        unless = ", unless the objective varies by trial" if kind == "python" else ""
        yield f"There is one instance, so these results hold for that instance alone{unless}."
    elif not (has_several_files or has_random_instances(point)):
        yield "There is one instance, shuffled or flipped, so these results hold for that instance alone."
    if design.is_grouped:
        yield (
            f"The {design.trials:,} trials share {design.instances:,} instances, "
            "so means, intervals and tests use per-instance means."
        )
    count = design.instances if design.is_grouped else design.trials
    smallest_p = len(point.pairs) * 2.0 ** (1 - count)
    if count > 1 and smallest_p >= LEVEL:
        noun = "instances" if design.is_grouped else "trials"
        yield f"{count} {noun} are too few for the rank test to detect any difference."


def _algorithm_caveats(points: Sequence[PointResults]) -> list[str]:
    """Return up to three notes, each of which lists the algorithms and points that it concerns.

    They say that trials converged early, that too few successes leave the expected running time's interval
    without an upper end, and that infinite fitness leaves a mean without an interval.
    """
    results = [(point, each) for point in points for each in point.algorithms]
    converged = [
        Case(point, each.label, f"{each.converged:,} of {counted(point.design.trials, 'trial')}")
        for point, each in results
        if each.converged
    ]
    has_ert = any(case.point.has("evaluations") for case in converged)
    convergence = (
        "Some trials converged early, and could make no new string: {}. "
        + ("The ERT counts their evaluations only up to there. " if has_ert else "")
        + "With `restart: true` they would start afresh."
    )
    cases_by_note = {
        convergence: converged,
        f"The upper end of the ERT's interval is infinite with fewer than {MIN_SUCCESSES} successes: {{}}.": [
            Case(point, each.label, _successes_text(each))
            for point, each in results
            if point.metric == "evaluations" and each.successes and math.isinf(each.ert.high)
        ],
        "A mean has no interval, as trials ended at infinite fitness: {}.": [
            Case(point, each.label) for point, each in results if not math.isfinite(each.best.mean)
        ],
    }
    return case_notes(cases_by_note, points)


def _successes_text(algorithm: AlgorithmResults) -> str:
    design = algorithm.design
    if design.is_grouped:
        solved = np.count_nonzero(algorithm.runtimes.successes)
        return f"successes on {solved:,} of {design.instances:,} instances"
    return f"solved {algorithm.successes:,} of {counted(design.trials, 'trial')}"
