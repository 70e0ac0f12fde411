"""Taking over trials that an earlier format stored."""

from dataclasses import replace

import numpy as np

from maxent_eda.problems.fitness_values import signed
from maxent_eda.store.format1 import OldSegment
from maxent_eda.store.segments import Segment, decode, decode_inputs, encode, trimmed
from maxent_eda.study.cell import Cell
from maxent_eda.study.tasks import Job, run_task
from maxent_eda.study.workers import Workers


def usable_outdated(segments: list[Segment], cell: Cell, workers: Workers) -> list[Segment]:
    """Those that are known to be what this release would compute, once they are `upgraded`."""
    if cell.settings.may_converge:  # Earlier formats did not record convergence.
        return []
    first = [segment for segment in segments if isinstance(segment, OldSegment)]
    if first and not (cell.job.setup.problem.is_exact and _are_reproduced(first, cell.job, workers)):
        return [segment for segment in segments if not isinstance(segment, OldSegment)]
    return segments


def upgraded(job: Job, content: bytes, numbers: range) -> bytes:
    """With `random_mean` added, which the problem alone decides."""
    trials, problem, means = decode(content, numbers), job.setup.problem, np.full(len(numbers), np.nan)
    for start in range(0, 0 if problem.code else len(numbers), job.width):  # A user's objective has none.
        for batch in problem.batches(trials.trial[start : start + job.width]):
            means[batch - numbers.start] = problem.open(job.setup.seed, batch).random_mean()
    return encode(replace(trials, random_mean=signed(means, problem.minimize)), decode_inputs(content))


def _are_reproduced(segments: list[OldSegment], job: Job, workers: Workers) -> bool:
    """Not every change of numbers was marked in format 1, so its first and last trials are run again."""
    ends = {segments[0].trials[0]: segments[0], segments[-1].trials[-1]: segments[-1]}
    for number, segment in ends.items():
        content, one = segment.read(), range(number, number + 1)
        again = workers.call(run_task, job, one)
        if not content or not again.done:
            return False
        stored = workers.call(upgraded, job, trimmed(content, segment.trials, one), one)
        if not decode(stored, one).equals(decode(again.content, one)):
            return False
    return True
