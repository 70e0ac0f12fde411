"""What a reader must know before trusting the numbers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from maxent_eda.core.wording import counted, listed
from maxent_eda.problems.blackbox.objective import FINAL_CALLS
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.report.algorithm import AlgorithmResults
from maxent_eda.report.content.phrases import Case, case_notes, places_text, point_noun, problem_count
from maxent_eda.report.points import PointResults
from maxent_eda.report.units import measure
from maxent_eda.stats.intervals import LEVEL
from maxent_eda.stats.runtime import MIN_SUCCESSES

_NO_PERCENTAGE = "the problem gives no bounds for a percentage; `report.bounds` sets them"


def caveats(points: Sequence[PointResults]) -> list[str]:
    """Return the notes that warn a reader of the limits of the results at these sweep points.

    A note has one or more sentences, and is given once. If it holds at only some points, it says where.
    """
    places = defaultdict(list)
    for point in points:
        for sentence in _point_caveats(point):
            places[sentence].append(point)
    everywhere = f" (At every {point_noun(points)}.)" if problem_count(points) > 1 else ""
    return (
        [
            sentence + (everywhere if len(where) == len(points) else places_text(where, points))
            for sentence, where in places.items()
        ]
        + _algorithm_caveats(points)
        + _planning_caveats(points)
    )


def has_random_instances(point: PointResults) -> bool:
    kind = PROBLEMS.get(point.settings.problem["type"])
    return kind is not None and kind.is_random


def _point_caveats(point: PointResults) -> Iterator[str]:
    """Yield a note of one or more sentences for each warning that applies to the point's results.

    They concern its metric, direction, limit on the ones, instances, noise and optimum, and algorithms that
    were told the problem's structure.
    """
    if point.metric != point.view.metric and point.has("fitness"):
        wanted = measure(point.view.metric, point.terms.goal)
        yield f"Final fitness is judged instead of {wanted}, because {_why_not_the_metric(point)}."
    if point.settings.minimize:
        yield "Fitness is minimised: lower is better."
    if (ones := point.settings.problem.get("ones")) is not None:
        counts = " to ".join(f"{count:,}" for count in (ones if isinstance(ones, list) else [ones]))
        yield f"The number of ones is limited to {counts}, and any optimum is the best within that limit."
    yield from _design_caveats(point)
    yield from _target_caveats(point)
    if not point.has("fitness"):
        yield (
            "The objective is noisy, and a string was called afresh only at the end of its trial. So at this "
            "budget there is no final fitness, test or rank, and the curves show the best noisy value so "
            f"far. Run the study with `evaluations: {point.terms.budget}` to get them."
        )
    elif point.is_estimated:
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
    has_rates = point.has("evaluations")
    if point.optimum_was_beaten:
        lacking = "gaps" if has_rates else "gaps and success rates"
        yield f"A declared optimum was beaten, so {lacking} are left empty."
        if point.settings.stop_at_optimum:
            yield "Trials stopped on reaching that wrong optimum, so their best fitness may be understated."
    elif not point.knows_optima:
        lacking = "mean gaps" if has_rates else "mean gaps or success rates"
        yield f"The optimum is not known for every trial, so there are no {lacking}."
    imported = [label for label in point.by_label if point.settings.is_imported(label)]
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
    if point.terms.target is not None:
        return _NO_PERCENTAGE
    return "the optimum is not known"


def _target_caveats(point: PointResults) -> Iterator[str]:
    """Yield a sentence if the point has a target that is unknown, out of reach, or met at once."""
    if point.terms.target is None or point.is_estimated:
        return
    first = point.algorithms[0]
    if not point.has("evaluations"):
        if point.view.metric != "evaluations":
            yield f"No trial counts as solved, because {_NO_PERCENTAGE}."
    elif (first.sign * first.goal > first.sign * first.optimum + first.tolerance).any():
        yield "The target lies beyond the optimum in some or all trials, which no algorithm can then solve."
    elif all((each.evaluations_to_optimum == 1).all() for each in point.algorithms):
        yield "Every trial's first string reached the target. If you meant a percentage, write it with %."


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
    """Return up to four notes, each of which lists the algorithms and points that it concerns.

    They say that trials converged early, that imported runs end early, that too few successes leave the ERT's
    interval without an upper end, and that infinite fitness leaves a mean without an interval.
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
        "Some imported runs end before the budget, and keep their last value: {}.": [
            Case(point, each.label, f"{count:,} of {counted(point.design.trials, 'trial')}")
            for point, each in results
            if point.settings.is_imported(each.label) and (count := _ended_early(each))
        ],
        f"The upper end of the ERT's interval is infinite with fewer than {MIN_SUCCESSES} successes: {{}}.": [
            Case(point, each.label, _successes_text(each))
            for point, each in results
            if point.metric == "evaluations" and each.successes and math.isinf(each.ert.high)
        ],
        "A mean has no interval, as trials ended at infinite fitness: {}.": [
            Case(point, each.label) for point, each in results if np.isinf(each.best_fitness).any()
        ],
    }
    return case_notes(cases_by_note, points)


def _planning_caveats(points: Sequence[PointResults]) -> list[str]:
    """Return notes that name the algorithms which were set up for another budget or target."""
    cut = [point for point in points if point.terms.is_cut]
    retargeted = [point for point in points if point.terms.target is not None]
    labels_by_note = {
        "{} planned for the whole stored budget, and may do better in a run with this one.": [
            label for point in cut for label in point.by_label if point.settings.is_told_budget(label)
        ],
        "The tuning of {} was for the whole stored budget, so other settings may suit this one better.": [
            label for point in cut for label in point.tunings
        ],
        "The tuning of {} did not aim at this target, so other settings may reach it sooner.": [
            label for point in retargeted for label in point.tunings
        ],
    }
    return [note.format(listed(dict.fromkeys(labels))) for note, labels in labels_by_note.items() if labels]


def _ended_early(algorithm: AlgorithmResults) -> int:
    """Return the number of trials that ended before the budget, though more might have improved them."""
    was_final = (algorithm.gaps() == 0) | (algorithm.converged_at > 0)
    return int(np.count_nonzero((algorithm.evaluations < algorithm.terms.budget) & ~was_final))


def _successes_text(algorithm: AlgorithmResults) -> str:
    design = algorithm.design
    if design.is_grouped:
        solved = np.count_nonzero(algorithm.runtimes.successes)
        return f"successes on {solved:,} of {design.instances:,} instances"
    return f"solved {algorithm.successes:,} of {counted(design.trials, 'trial')}"
