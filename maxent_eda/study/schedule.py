"""The order of a run: the rounds of tuning, and then the trials that are reported."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from maxent_eda.config.study import Point
from maxent_eda.core.errors import notices
from maxent_eda.core.progress import progress
from maxent_eda.store.description import describe_choice
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.study.cell import Cell
from maxent_eda.study.dispatch import Dispatcher
from maxent_eda.study.plan import Findings, Plan, StartAgain
from maxent_eda.study.tuning import Tuner
from maxent_eda.study.workers import Workers
from maxent_eda.usercode.generators import GLOBAL_GENERATORS, restoring


@dataclass
class Work:
    """What completing a study took, tuning included."""

    computed: int
    reused: int
    inputs: dict[str, dict[str, str]]  # by code file, the SHA-256 of the files that it read


def complete(folder: ResultsFolder, reuse: Sequence[Path], workers: Workers, quiet: bool) -> Work:
    """Run whatever the folder lacks."""
    findings, dispatcher = Findings(), Dispatcher(workers)
    while True:
        plan = Plan(folder, reuse, workers, findings)
        with suppress(StartAgain), restoring(GLOBAL_GENERATORS, plan.has_noise):
            total = _run_reported(plan, _tune(plan, dispatcher, quiet), dispatcher, quiet)
            tunings = (tuning for point in folder.manifest.points for tuning in point.tuning.values())
            total += sum(tried.trials for tuning in tunings for tried in tuning.tried)
            return Work(dispatcher.computed, max(0, total - dispatcher.computed), plan.file_hashes())


def _tune(plan: Plan, dispatcher: Dispatcher, quiet: bool) -> list[Point]:
    """The points with their chosen settings. All tuners take their rounds together, to keep workers busy."""
    folder, study = plan.folder, plan.folder.study
    tuners = [
        {label: Tuner(study, point, label, partial(plan.cell, described, label)) for label in point.grids}
        for point, described in zip(study.points, folder.manifest.points, strict=True)
    ]
    if any(tuners):
        # The same workers serve the whole run, so they are chosen for all of it.
        cases = [(point, settings) for point in study.points for settings in point.algorithms.values()]
        dispatcher.workers.expect(cases, (study.trials + study.tuning_trials) * len(cases))
        all_rounds = [tuner.rounds for of_point in tuners for tuner in of_point.values()]
        with progress("tuning trials", None, quiet) as advance:
            while cells := [cell for rounds in all_rounds for cell in next(rounds, [])]:
                dispatcher.run(plan, _unfinished(plan, cells), advance)
    points = []
    for point, described, of_point in zip(study.points, folder.manifest.points, tuners, strict=True):
        for label, tuner in of_point.items():
            described.tuning[label] = tuner.record()
            describe_choice(described, label, tuner.chosen, folder.path)
        chosen = {label: tuner.chosen for label, tuner in of_point.items()}
        points.append(replace(point, algorithms=point.algorithms | chosen))
    return points


def _run_reported(plan: Plan, points: list[Point], dispatcher: Dispatcher, quiet: bool) -> int:
    """Returns how many trials the tables have."""
    folder, trials = plan.folder, range(plan.folder.study.trials)
    uses = [
        (described, label, plan.cell(described, label, point, settings, trials))
        for point, described in zip(points, folder.manifest.points, strict=True)
        for label, settings in point.algorithms.items()
    ]
    cells = _unfinished(plan, [cell for _, _, cell in uses])
    for described, label, cell in uses:
        described.cells[label] = cell.name
    total, count = len(trials) * len(uses), sum(len(gap) for cell in cells for gap in cell.missing)
    if count < len(trials) * len({cell for _, _, cell in uses}):
        notices.info("%s already holds %s of the %s trials.", folder.path, f"{total - count:,}", f"{total:,}")
    if count:
        dispatcher.workers.expect([(cell.point, cell.settings) for cell in cells], count)
        with progress("trials", total, quiet, done=total - count, at_once=True) as advance:
            dispatcher.run(plan, cells, advance)
    return total


def _unfinished(plan: Plan, cells: Iterable[Cell]) -> list[Cell]:
    distinct = list(dict.fromkeys(cells))
    plan.choose(distinct)
    return [cell for cell in distinct if cell.missing]
