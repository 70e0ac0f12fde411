"""Hands the missing trials of some cells to workers, and stores what comes back."""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NoReturn

from maxent_eda.core.errors import RunError, notices
from maxent_eda.core.progress import Advance
from maxent_eda.operators.selection import ZeroFitness
from maxent_eda.study.cell import Cell
from maxent_eda.study.plan import Plan, StartAgain
from maxent_eda.study.tasks import TASK_SECONDS, TaskResult, run_task
from maxent_eda.study.workers import Workers

MAX_TASK_TRIALS = 4096


class Dispatcher:
    """A task is offered more trials than it may finish in its time. The rest go back into the queue."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self.computed, self.told_of_unknown_optima = workers, 0, False

    def run(self, plan: Plan, cells: list[Cell], advance: Advance) -> None:
        self.plan, self.advance = plan, advance
        self.queue = deque((cell, gap) for cell in cells for gap in cell.missing)
        self.unfinished = sum(len(gap) for _, gap in self.queue)
        self.running: dict[Future[TaskResult], tuple[Cell, range]] = {}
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
        self.running[self.workers.submit(run_task, cell.job, trials[:size])] = cell, trials[:size]

    def _collect(self, future: Future[TaskResult]) -> BaseException | None:
        cell, trials = self.running.pop(future)
        if error := future.exception():
            return error
        result = future.result()
        if result.found_noise and not cell.is_noisy:
            if cell.objective_key not in self.plan.findings.noisy:
                notices.warning(
                    "%s met noise in the objective, so its trials start again as noisy.", cell.label
                )
            self.plan.findings.noisy.add(cell.objective_key)
            return StartAgain()
        try:
            for role, read in result.inputs.items():
                self.plan.add_inputs(cell.job.codes[role], read)
        except RunError as changed:
            return changed
        if result.done:
            cell.segments.append(self.plan.folder.add(cell.name, result.done, result.content))
            self.computed += len(result.done)
            self.unfinished -= len(result.done)
            self.advance(len(result.done))
        rest = trials[len(result.done) :]
        if cell.may_fail and isinstance(result.failure, ZeroFitness):
            self.unfinished -= len(rest)
            return None
        if rest:
            self.queue.appendleft((cell, rest))
        if result.unknown_optima and not self.told_of_unknown_optima:
            self.told_of_unknown_optima = True
            notices.warning(
                "The exact optimum of some instances would take too long to find, "
                "so it is left empty, and with it gaps and success rates."
            )
        return result.failure and type(result.failure)(f"{cell.label}: {result.failure}")
