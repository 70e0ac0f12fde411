"""Calls on a user's objective before a study's trials: is it noisy, and is it still the same function?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.problems.objective import ObjectiveProblem
from maxent_eda.problems.values import signed
from maxent_eda.study.noise import is_noisy
from maxent_eda.usercode.loading import imports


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
        noisy = is_noisy(problem) if problem.noisy is None and seeks_noise else bool(problem.noisy)
        return noisy, [not noisy and _still_holds(problem, witness) for witness in witnesses]


def _still_holds(problem: ObjectiveProblem, witness: Witness) -> bool:
    objective = replace(problem, noisy=False).open(witness.seed, np.array([witness.trial]))
    # A failure passes on: it says nothing of the stored trials, and the new ones would meet it too.
    value: float = signed(float(objective.repeat(witness.genome, 1)[0]), problem.minimize)
    return value == witness.fitness or abs(value - witness.fitness) <= witness.tolerance
