"""Orders a run: first the rounds of tuning, and then the trials that are reported."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point
from maxent_eda.core.errors import notices
from maxent_eda.core.progress import progress
from maxent_eda.store.description import describe_choice
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.study.cell import Cell
from maxent_eda.study.checks import given_names
from maxent_eda.study.dispatch import Dispatcher
from maxent_eda.study.plan import Plan, StartAgain
from maxent_eda.study.tasks import runs_python
from maxent_eda.study.tuning import Tuner
from maxent_eda.usercode.generators import GLOBAL_GENERATORS, restoring
from maxent_eda.workers.pool import Pool

# Kernels release the GIL but the loop around them needs it, which caps what threads can gain. Processes
# take a second or two to start, which only a long run repays.
_EVALUATED_BITS_WORTH_PROCESSES = 1e10


@dataclass
class Work:
    """What completing a study took, tuning included."""

    computed: int  # trials
    reused: int
    inputs: dict[str, dict[str, str]]  # by code file, the SHA-256 of the files that it read


def complete(folder: ResultsFolder, reuse: Sequence[Path], pool: Pool, quiet: bool) -> Work:
    """Store all trials that the folder's study lacks, and fill in the cells and tuning of `folder.manifest`.

    Trials are copied from the folders to `reuse` where possible, and otherwise computed in the `pool`.
    `quiet` hides the progress bar. Return the counts of computed and reused trials, and the digests of the
    files that the user's code read.
    """
    plan = Plan(folder, reuse, pool)
    dispatcher = Dispatcher(plan)
    while True:
        plan.begin()
        with suppress(StartAgain), restoring(GLOBAL_GENERATORS, plan.has_noise):
            points = _tune(plan, dispatcher, quiet)
            total = _run_reported(plan, points, dispatcher, quiet)
            total += sum(tried.trials for tried in folder.manifest.all_tried())
            return Work(dispatcher.computed, max(0, total - dispatcher.computed), plan.inputs.digests())


def _tune(plan: Plan, dispatcher: Dispatcher, quiet: bool) -> list[Point]:
    """Run any tuning, record it in the manifest, and return all points with their chosen settings.

    Each point is one problem of the study with its algorithms. The `dispatcher` runs the trials, and `quiet`
    hides their progress.
    """
    folder = plan.folder
    study = folder.study
    tuners = [
        {label: Tuner(study, point, label, partial(plan.cell, described, label)) for label in point.grids}
        for point, described in zip(study.points, folder.manifest.points, strict=True)
    ]
    if any(tuners):
        # The same workers serve the whole run, so they are chosen for all of it.
        cases = [(point, settings) for point in study.points for settings in point.algorithms.values()]
        _expect(plan.pool, cases, (study.trials + study.tuning_trials) * len(cases))
        # All tuners take their rounds together, to keep the workers busy.
        all_rounds = [tuner.rounds for of_point in tuners for tuner in of_point.values()]
        with progress("tuning trials", None, quiet) as advance:
            while cells := [cell for rounds in all_rounds for cell in next(rounds, [])]:
                dispatcher.run(_unfinished(plan, cells), advance)
    points = []
    for point, described, of_point in zip(study.points, folder.manifest.points, tuners, strict=True):
        for label, tuner in of_point.items():
            described.tuning[label] = tuner.record()
            describe_choice(described, label, tuner.chosen, folder.path)
        chosen = {label: tuner.chosen for label, tuner in of_point.items()}
        points.append(replace(point, algorithms=point.algorithms | chosen))
    return points


def _run_reported(plan: Plan, points: list[Point], dispatcher: Dispatcher, quiet: bool) -> int:
    """Run the missing trials of every algorithm at these tuned points, and name their cells in the manifest.

    Return how many trials the tables will have, whether they were stored before or not.
    """
    folder = plan.folder
    trials = range(folder.study.trials)
    uses = [
        (described, label, plan.cell(described, label, point, settings, trials))
        for point, described in zip(points, folder.manifest.points, strict=True)
        for label, settings in point.algorithms.items()
    ]
    cells = _unfinished(plan, [cell for _, _, cell in uses])
    for described, label, cell in uses:
        described.cells[label] = cell.name
    total = len(trials) * len(uses)
    missing = sum(len(gap) for cell in cells for gap in cell.missing)
    if missing < len(trials) * len({cell for _, _, cell in uses}):
        notices.info(
            "%s already holds %s of the %s trials.", folder.path, f"{total - missing:,}", f"{total:,}"
        )
    if missing:
        _expect(plan.pool, [(cell.point, cell.settings) for cell in cells], missing)
        with progress("trials", total, quiet, done=total - missing, at_once=True) as advance:
            dispatcher.run(cells, advance)
    _describe_given(plan, uses)
    return total


def _describe_given(plan: Plan, uses: Iterable[tuple[StoredPoint, str, Cell]]) -> None:
    """Record in the manifest what each class, and each objective that was tuned on, is told of its trial.

    The report needs that, and must not import the code. What the last run recorded of a cell still holds.
    """
    earlier = plan.folder.previous.points if plan.folder.previous else []
    known = {point.cells[label]: names for point in earlier for label, names in point.given.items()}
    for described, label, cell in uses:
        if "algorithm" in cell.job.codes or ("problem" in cell.job.codes and label in described.tuning):
            if cell.name not in known:
                known[cell.name] = plan.pool.call(given_names, cell.job, cell.settings)
            described.given[label] = known[cell.name]


def _unfinished(plan: Plan, cells: Iterable[Cell]) -> list[Cell]:
    """Give the cells their stored trials, and return those that still lack some, each once."""
    distinct = list(dict.fromkeys(cells))
    plan.choose(distinct)
    distinct.sort(key=lambda cell: not cell.job.imported)  # A mistake in imported runs then shows at once.
    return [cell for cell in distinct if cell.missing]


def _expect(pool: Pool, cases: Sequence[tuple[Point, AlgorithmSettings]], trials: int) -> None:
    """Tell the pool that so many trials in all are coming, of these algorithms at these points."""
    bits = trials * fmean(point.evaluations * max(point.problem.lengths) for point, _ in cases)
    pool.expect(trials, any(runs_python(*case) for case in cases), bits > _EVALUATED_BITS_WORTH_PROCESSES)
