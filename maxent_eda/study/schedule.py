"""Hands the missing trials of a study to workers, and stores what comes back."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from maxent_eda.core.errors import RunError, notices
from maxent_eda.core.progress import Advance, progress
from maxent_eda.store.folder import ResultsFolder
from maxent_eda.study.plan import Cell, Plan
from maxent_eda.study.tasks import TASK_SECONDS, TaskResult, run_task
from maxent_eda.study.variants import KnownInputs
from maxent_eda.study.workers import Workers

MAX_TASK_TRIALS = 4096


@dataclass
class Work:
    """What completing a study took."""

    computed: int
    reused: int
    inputs: dict[str, dict[str, str]]  # by code file, the SHA-256 of the files that it read


class _NoiseFound(Exception):
    """An objective that was taken for noise-free gave one string two values."""


def complete(folder: ResultsFolder, reuse: Sequence[Path], workers: Workers, quiet: bool) -> Work:
    """Run whatever the folder lacks."""
    plan, computed = Plan(folder, reuse), 0
    total = len(plan.trials) * sum(len(cell.uses) for cell in plan.cells)
    while True:
        inputs = plan.choose(workers)
        cells = list({cell.name: cell for cell in plan.cells if plan.missing(cell)}.values())
        count = sum(len(gap) for cell in cells for gap in plan.missing(cell))
        if count < len(plan.trials) * len(plan.cells):
            notices.info(
                "%s already holds %s of the %s trials.", folder.path, f"{total - count:,}", f"{total:,}"
            )
        if count:
            workers.expect([cell.job for cell in cells], count)
            with progress("trials", total, quiet, done=total - count, at_once=True) as advance:
                dispatcher = _Dispatcher(plan, cells, inputs, workers, advance)
                try:
                    dispatcher.run()
                except _NoiseFound:
                    computed += count - dispatcher.unfinished
                    continue
        return Work(computed + count, max(0, total - computed - count), inputs.file_hashes())


class _Dispatcher:
    """A task is offered more trials than it may finish in its time. The rest go back into the queue."""

    def __init__(
        self, plan: Plan, cells: list[Cell], inputs: KnownInputs, workers: Workers, advance: Advance
    ) -> None:
        self.plan, self.inputs, self.workers, self.advance = plan, inputs, workers, advance
        self.queue = deque((cell, gap) for cell in cells for gap in plan.missing(cell))
        self.unfinished = sum(len(gap) for _, gap in self.queue)
        self.running: dict[Future[TaskResult], tuple[Cell, range, bool]] = {}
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
            self.advance(0)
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
        # Half a fair share leaves some for whoever finishes first.
        share = self.unfinished if workers == 1 else self.unfinished // (2 * workers)
        size = min(MAX_TASK_TRIALS, max(share, min(cell.job.width, self.unfinished // workers), 1))
        if trials[size:]:
            self.queue.appendleft((cell, trials[size:]))
        self.running[self.workers.submit(run_task, cell.job, trials[:size])] = (
            cell,
            trials[:size],
            cell.is_noisy,
        )

    def _collect(self, future: Future[TaskResult]) -> BaseException | None:
        cell, trials, was_noisy = self.running.pop(future)
        if error := future.exception():
            return error
        result = future.result()
        if result.found_noise and not was_noisy:
            if not cell.is_noisy:
                notices.warning(
                    "%s met noise in the objective, so its trials start again as noisy.", cell.label
                )
            self.plan.treat_as_noisy(cell.objective_key)
            return _NoiseFound()
        try:
            for role, read in result.inputs.items():
                self.inputs.check(cell.job.codes[role], read)
        except RunError as changed:
            return changed
        if result.done:
            self.plan.folder.add(cell.name, result.done, result.content)
            self.unfinished -= len(result.done)
            self.advance(len(result.done))
        if rest := trials[len(result.done) :]:
            self.queue.appendleft((cell, rest))
        if result.unknown_optima and not self.told_of_unknown_optima:
            self.told_of_unknown_optima = True
            notices.warning(
                "The exact optimum of some instances would take too long to find, "
                "so it is left empty, and with it gaps and success rates."
            )
        return result.failure and type(result.failure)(f"{cell.label}: {result.failure}")
