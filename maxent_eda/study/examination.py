"""Calls on a user's objective before a study's trials: is it noisy, and is it still the same function?"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.streams import Purpose, new_generator, new_streams
from maxent_eda.core.errors import RunError
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.problems.objective import Objective, ObjectiveProblem
from maxent_eda.problems.values import signed
from maxent_eda.usercode.loading import imports

_REPEATED_STRINGS = 4


class Witness(NamedTuple):
    """A stored trial's best string, and what it was worth."""

    seed: int
    trial: int
    genome: Words
    fitness: float
    tolerance: float


def examine(
    run: str, problem: ObjectiveProblem, witnesses: list[Witness], seeks_noise: bool
) -> tuple[bool, list[bool]]:
    """Whether the objective is noisy, and which witnesses still have their value."""
    assert problem.code
    with imports.running(run, {"problem": problem.code}):
        noisy = _is_noisy(problem) if problem.noisy is None and seeks_noise else bool(problem.noisy)
        return noisy, [not noisy and _still_holds(problem, witness) for witness in witnesses]


def _is_noisy(problem: ObjectiveProblem) -> bool:
    objective = Objective(problem, 0, new_generator(0, Purpose.NOISE_CHECK, 0))
    streams = new_streams(0, Purpose.NOISE_CHECK, np.zeros(1, np.int64))
    # The objective may refuse strings that the user's algorithm would never ask for.
    with suppress(RunError):
        objective.evaluate(np.tile(random_genomes(streams, problem.space(objective.n), _REPEATED_STRINGS), 2))
    return objective.noisy


def _still_holds(problem: ObjectiveProblem, witness: Witness) -> bool:
    objective = replace(problem, noisy=False).open(witness.seed, np.array([witness.trial]))
    # A failure passes on: it says nothing of the stored trials, and the new ones would meet it too.
    value: float = signed(float(objective.repeat(witness.genome, 1)[0]), problem.minimize)
    return value == witness.fitness or abs(value - witness.fitness) <= witness.tolerance
