"""Hands the missing trials of a study to workers, and stores what comes back."""

import uuid
from collections import deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from typing import NoReturn

from tqdm import tqdm

from maxent_eda.core.errors import notices
from maxent_eda.problems.additive import MAX_OPTIMUM_CELLS
from maxent_eda.store.blocks import Cell
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.study.cluster import cluster_workers
from maxent_eda.study.tasks import TASK_SECONDS, Job, Outcome
from maxent_eda.study.workers import Workers, local_workers

MAX_TASK_TRIALS = 4096


def complete(folder: ResultsFolder, workers: int, scheduler: str | None, quiet: bool) -> int:
    """Run whatever the folder lacks. Returns how many trials that was."""
    study = folder.study
    missing = {cell: gaps for cell, gaps in folder.missing().items() if gaps}
    count = sum(len(gap) for gaps in missing.values() for gap in gaps)
    total = study.trials * sum(len(point.algorithms) for point in study.points)
    if count < total:
        notices.info("%s already holds %s of the %s trials.", folder.path, f"{total - count:,}", f"{total:,}")
    if not count:
        return 0
    run = uuid.uuid4().hex
    jobs = {
        (point, algorithm): Job.of(study.points[point], list(study.points[point].algorithms)[algorithm], run)
        for point, algorithm in missing
    }
    opened: AbstractContextManager[Workers]
    if scheduler:
        opened = cluster_workers(scheduler, folder.manifest.libraries)
    else:
        opened = local_workers(min(workers, count), list(jobs.values()), count // len(jobs))
    with (
        opened as pool,
        tqdm(total=total, initial=total - count, unit="trial", disable=quiet, smoothing=0.05) as progress,
    ):
        _Dispatcher(folder, jobs, missing, pool, progress).run()
    return count


class _Dispatcher:
    """A task is offered more trials than it may finish in its time. The rest go back into the queue."""

    def __init__(
        self,
        folder: ResultsFolder,
        jobs: Mapping[Cell, Job],
        missing: Mapping[Cell, list[range]],
        workers: Workers,
        progress: "tqdm[NoReturn]",
    ) -> None:
        self.folder, self.jobs, self.workers, self.progress = folder, jobs, workers, progress
        self.queue = deque((cell, gap) for cell, gaps in missing.items() for gap in gaps)
        self.unfinished = sum(len(gap) for _, gap in self.queue)
        self.running: dict[Future[Outcome], tuple[Cell, range]] = {}
        self.told_of_unknown_optima = False

    def run(self) -> None:
        while self.queue or self.running:
            try:
                count = self.workers.count()
                while self.queue and len(self.running) < count:
                    self._submit(count)
            except Exception as error:
                self._fail(error)
            # The timeout lets workers that have just joined a cluster get a task.
            finished = wait(self.running, timeout=1, return_when=FIRST_COMPLETED).done
            failures = [failure for future in finished if (failure := self._collect(future))]
            if failures:
                self._fail(failures[0])

    def _fail(self, failure: BaseException) -> NoReturn:
        """First store what the other tasks have finished, or are about to."""
        for future in wait(self.running, timeout=2 * TASK_SECONDS).done:
            self._collect(future)
        raise failure

    def _submit(self, workers: int) -> None:
        cell, trials = self.queue.popleft()
        job = self.jobs[cell]
        # Half a fair share leaves some for whoever finishes first.
        share = self.unfinished if workers == 1 else self.unfinished // (2 * workers)
        size = min(MAX_TASK_TRIALS, max(share, min(job.width, self.unfinished // workers), 1))
        if trials[size:]:
            self.queue.appendleft((cell, trials[size:]))
        self.running[self.workers.submit(job, trials[:size])] = cell, trials[:size]

    def _collect(self, future: Future[Outcome]) -> BaseException | None:
        cell, trials = self.running.pop(future)
        if error := future.exception():
            return error
        outcome = future.result()
        if outcome.done:
            self.folder.add(cell, outcome.done, outcome.content)
            self.unfinished -= len(outcome.done)
            self.progress.update(len(outcome.done))
        if rest := trials[len(outcome.done) :]:
            self.queue.appendleft((cell, rest))
        if outcome.unknown_optima and not self.told_of_unknown_optima:
            self.told_of_unknown_optima = True
            notices.warning(
                "The exact optimum of some instances would take over %s table cells to find, "
                "so it is left empty, and with it gaps and success rates.",
                f"{MAX_OPTIMUM_CELLS:,}",
            )
        failure = outcome.failure
        return failure and type(failure)(f"{self.jobs[cell].label}: {failure}")
