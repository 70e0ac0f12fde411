"""What a worker does: about a second of consecutive trials of one algorithm at one sweep point."""

import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.config.study import Point
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.usercode import imports
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.trials import Trials
from maxent_eda.store.blocks import encode

TASK_SECONDS = 1.0
# Trials advance in step to share Python's cost per generation, within these bounds on a batch.
_BATCH_GENOMES = 19_200
_BATCH_BYTES = 10 * 2**20
_BATCH_EVALUATED_BITS = 10**9
_BATCH_TRIALS = 256

# A Dask worker may have many threads, and users' code is never called from two at once.
_running_python = threading.RLock()


@dataclass(frozen=True)
class Job:
    """One algorithm at one sweep point, complete enough to run on a machine without our files."""

    run: str  # tells one run's jobs from the next's
    label: str
    setup: Setup
    runs_python: bool
    width: int  # trials in a batch

    @classmethod
    def of(cls, point: Point, label: str, run: str) -> Self:
        settings = point.algorithms[label]
        runs_python = settings.runs_python or point.problem.runs_python
        alone = runs_python or (settings.is_told_blocks and point.problem.scopes_vary)
        return cls(
            run=run,
            label=label,
            setup=Setup(
                problem=point.problem,
                starter=settings.prepare()[0],
                seed=point.seed,
                evaluations=point.evaluations,
                stop_at_optimum=point.stop_at_optimum,
                told_blocks=settings.is_told_blocks,
            ),
            runs_python=runs_python,
            width=1 if alone else _width(point, settings),
        )


def _width(point: Point, settings: AlgorithmSettings) -> int:
    n = max(point.problem.lengths)
    bounds = (
        _BATCH_GENOMES // settings.batch_size,
        _BATCH_BYTES // (1 + point.problem.trial_bytes + settings.trial_bytes(n)),
        _BATCH_EVALUATED_BITS // (point.evaluations * max(n, 64)),
        _BATCH_TRIALS,
    )
    return max(1, min(bounds))


@dataclass
class Outcome:
    done: range  # the first of the trials asked for, as many as the time allowed
    content: bytes = b""
    unknown_optima: bool = False
    failure: Exception | None = None  # It comes with the trials before it, which are kept.


def run_task(job: Job, trials: range, cancelled: threading.Event | None = None) -> Outcome:
    def stop_if_cancelled() -> None:
        if cancelled and cancelled.is_set():
            raise RunError("cancelled")

    parts: list[Trials] = []
    outcome = Outcome(trials[:0])
    deadline = time.monotonic() + TASK_SECONDS
    try:
        for start in range(0, len(trials), job.width):
            numbers = np.array(trials[start : start + job.width])
            with _running_python if job.runs_python else nullcontext():
                if job.runs_python:
                    imports.begin_run(job.run)
                for batch in job.setup.problem.batches(numbers):
                    parts.append(Loop(job.setup, batch, stop_if_cancelled).run())
            outcome.done = trials[: start + job.width]
            if time.monotonic() > deadline:
                break
    except (InputError, RunError) as error:
        outcome.failure = error
    if parts:
        finished = Trials.join(parts)
        if (np.diff(finished.trial) < 0).any():
            finished = finished.take(np.argsort(finished.trial))
        outcome.content = encode(finished)
        outcome.unknown_optima = job.setup.problem.has_blocks and bool(np.isnan(finished.optimum).any())
    return outcome
