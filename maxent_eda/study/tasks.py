"""A worker's *task* is about a second of consecutive trials of one cell."""

import gc
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.imported import PairedRuns
from maxent_eda.compute.arrays import Ints
from maxent_eda.config.study import Point
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.store.segments import encode
from maxent_eda.study.noise import with_own_noise
from maxent_eda.study.replay import replay
from maxent_eda.study.variants import stored_inputs
from maxent_eda.usercode.imports import imports
from maxent_eda.usercode.inputs import Inputs
from maxent_eda.usercode.loading import UserCode
from maxent_eda.workers.pool import stop_if_cancelled

TASK_SECONDS = 1.0
# Trials advance in step to share Python's cost per generation, within these bounds on a batch.
_BATCH_GENOMES = 9_600
_BATCH_BYTES = 12 * 2**20
_BATCH_EVALUATED_BITS = 10**9
_BATCH_TRIALS = 256


@dataclass(frozen=True)
class Job:
    """One cell, complete enough to run on a machine without our files."""

    run: str  # a unique name of the run
    setup: Setup
    codes: dict[str, UserCode]  # the user's, by role, such as "problem", "algorithm" or "crossover"
    runs_python: bool
    width: int  # trials in a batch
    imported: PairedRuns | None = None  # runs that take the place of a search


def runs_python(point: Point, settings: AlgorithmSettings) -> bool:
    return settings.runs_python or bool(settings.operators) or point.problem.runs_python


def batch_width(point: Point, settings: AlgorithmSettings) -> int:
    """Return how many trials of this algorithm at this point should run in step, as one batch of arrays.

    It is from 1 to 256, within limits on memory and time. It is 1 if the algorithm or the problem runs Python
    code for each trial, or if the trials cannot share a batch.
    """
    problem = point.problem
    n = max(problem.lengths)
    if (
        settings.runs_alone
        or runs_python(point, settings)
        or (settings.is_told_blocks and problem.scopes_vary)
    ):
        return 1
    bounds = (
        _BATCH_GENOMES // settings.batch_size,
        _BATCH_BYTES // (1 + problem.trial_bytes + settings.trial_bytes(problem.space(n))),
        _BATCH_EVALUATED_BITS // (point.evaluations * max(n, 64)),
        _BATCH_TRIALS,
    )
    return max(1, min(bounds))


@dataclass
class TaskResult:
    done: range  # the first of the trials asked for, as many as the time allowed
    content: bytes = b""  # those trials, encoded as a segment
    inputs: dict[str, Inputs] = field(default_factory=dict)  # what each of the job's codes has read
    found_noise: bool = False
    unknown_optima: bool = False
    failure: Exception | None = None  # It comes with the trials before it, which are kept.


def prepare_worker() -> None:
    """In a new worker process, exempt this module and all that it imports from garbage collection."""
    gc.freeze()  # loky collects garbage every second, and searching our imports would take a tenth of that.


def run_task(job: Job, trials: range) -> TaskResult:
    """Run the job's trials with these numbers, in order, until all are done or TASK_SECONDS have passed.

    The time is checked after each batch. The result's `done` has the numbers of the finished trials, and its
    `content` has them encoded for the store. An `InputError` or `RunError` is not raised, but returned as the
    `failure`, with the batches before it.
    """
    parts: list[Trials] = []
    result = TaskResult(trials[:0])
    deadline = time.monotonic() + TASK_SECONDS
    watching: AbstractContextManager[dict[str, Inputs]]
    watching = imports.running(job.run, job.codes) if job.runs_python else nullcontext({})
    with watching as result.inputs:
        try:
            for start in range(0, len(trials), job.width):
                batches = job.setup.problem.batches(np.array(trials[start : start + job.width]))
                parts += [_run_batch(job, batch) for batch in batches]
                result.done = trials[: start + job.width]
                if time.monotonic() > deadline:
                    break
        except (InputError, RunError) as error:
            result.failure = error
    if parts:
        finished = Trials.join(parts)
        if (np.diff(finished.trial) < 0).any():
            finished = finished.take(np.argsort(finished.trial))
        result.content = encode(finished, stored_inputs(result.inputs))
        result.found_noise = bool(finished.estimated.any())
        result.unknown_optima = not job.setup.problem.runs_python and bool(np.isnan(finished.optimum).any())
    return result


def _run_batch(job: Job, trials: Ints) -> Trials:
    """Run in step the trials whose numbers are in the 1-D array `trials`, and return their results.

    For a noisy objective of the user's, `trials` must have one number, which also seeds its generators.
    """
    setup = job.setup

    def run() -> Trials:
        if job.imported:
            return replay(setup, job.imported, trials)
        return Loop(setup, trials, stop_if_cancelled).run()

    if isinstance(setup.problem, ObjectiveProblem) and setup.problem.noisy:
        return with_own_noise(run, setup.problem, setup.seed, int(trials[0]))
    return run()
