"""Hands the missing trials of some cells to workers, and stores what comes back."""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass

from maxent_eda.core.errors import notices
from maxent_eda.core.progress import Advance
from maxent_eda.operators.selection import ZeroFitness
from maxent_eda.study.cell import Cell
from maxent_eda.study.plan import Plan, StartAgain
from maxent_eda.study.tasks import TASK_SECONDS, TaskResult, run_task

MAX_TASK_TRIALS = 4096


@dataclass
class Dispatcher:
    """A task is offered more trials than it may finish in its time. The rest go back into the queue."""

    plan: Plan
    computed: int = 0  # trials, in all calls of `run`
    _has_told_of_optima: bool = False

    def run(self, cells: list[Cell], advance: Advance) -> None:
        """Compute and store the missing trials of these cells, calling `advance` with each new count done.

        `Plan.choose` must have named the cells. If a task fails, or meets unexpected noise (`StartAgain`),
        the error is raised once the other tasks have had a moment to finish and be stored. A cell with
        `may_fail` that has no fitness to select by is left incomplete instead.
        """
        if cells:
            self.plan.check_code()
        self._advance = advance
        self._queue = deque((cell, gap) for cell in cells for gap in cell.missing)
        self._unfinished = sum(len(gap) for _, gap in self._queue)
        self._running: dict[Future[TaskResult], tuple[Cell, range]] = {}
        try:
            while self._queue or self._running:
                workers = self.plan.pool.count()
                while self._queue and len(self._running) < workers:
                    self._submit(workers)
                # The timeout lets workers that have just joined a cluster get a task.
                for future in wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done:
                    self._collect(future)
                advance(0)
        except Exception:
            for future in wait(self._running, timeout=2 * TASK_SECONDS).done:
                with suppress(Exception):  # The first failure is the one to report.
                    self._collect(future)
            raise

    def _submit(self, workers: int) -> None:
        """Take some trials of one cell from the head of the queue, and start one task that runs them.

        The queue must not be empty. The task's size is chosen so that all of the pool's `workers` stay busy.
        """
        cell, trials = self._queue.popleft()
        # Half a fair share leaves some for whoever finishes first.
        share = self._unfinished if workers == 1 else self._unfinished // (2 * workers)
        one_batch = min(cell.job.width, self._unfinished // workers)
        size = min(MAX_TASK_TRIALS, max(share, one_batch, 1))
        if trials[size:]:
            self._queue.appendleft((cell, trials[size:]))
        self._running[self.plan.pool.submit(run_task, cell.job, trials[:size])] = cell, trials[:size]

    def _collect(self, future: Future[TaskResult]) -> None:
        """Store a finished task's trials, queue those that it did not reach, and raise any failure in it.

        `future` is one that `_submit` started. Nothing is stored if a file that the user's code reads has
        changed (`RunError`), or the task met unexpected noise (`StartAgain`). If the cell `may_fail`, a
        `ZeroFitness` is not raised, and the task's remaining trials are dropped.
        """
        cell, trials = self._running.pop(future)
        result = future.result()
        if result.found_noise and not cell.noisy:
            if cell.objective_key not in self.plan.noisy:
                notices.warning(
                    "%s met noise in the objective, so its trials start again as noisy.", cell.label
                )
            self.plan.noisy.add(cell.objective_key)
            raise StartAgain
        for role, read in result.inputs.items():
            self.plan.inputs.add(cell.job.codes[role], read)
        if result.done:
            cell.segments.append(self.plan.folder.add(cell.name, result.done, result.content))
            self.computed += len(result.done)
            self._unfinished -= len(result.done)
            self._advance(len(result.done))
        if result.unknown_optima and not self._has_told_of_optima:
            self._has_told_of_optima = True
            notices.warning(
                "The exact optimum of some instances would take too long to find, "
                "so it is left empty, and with it gaps and success rates."
            )
        rest = trials[len(result.done) :]
        if cell.may_fail and isinstance(result.failure, ZeroFitness):
            self._unfinished -= len(rest)
        elif result.failure:
            raise type(result.failure)(f"{cell.label}: {result.failure}")
        elif rest:
            self._queue.appendleft((cell, rest))
