"""Finds out whether a user's objective is noisy, and gives each trial of a noisy one its own random draws."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from maxent_eda.compute.streams import Purpose, new_generator, new_streams
from maxent_eda.core.errors import RunError
from maxent_eda.engine.repair import Repair
from maxent_eda.engine.search import Start
from maxent_eda.engine.trials import Trials
from maxent_eda.operators.uniform import random_genomes
from maxent_eda.problems.blackbox.objective import Objective, ObjectiveProblem
from maxent_eda.usercode.generators import GLOBAL_GENERATORS, KeptGenerators

_latest: list[tuple[object, KeptGenerators]] = []  # the function that this process ran last


def kept_generators(problem: ObjectiveProblem) -> KeptGenerators:
    """Return the random generators that the objective keeps, and the global ones.

    The result is cached for the latest function only. Any other function is first called once on a random
    string, so that it can draw any fixed data.
    """
    function = problem.load()
    if not _latest or _latest[0][0] != function:
        generators = KeptGenerators(function, GLOBAL_GENERATORS)
        call_on_random_strings(problem, 1, times=1)
        generators.look_for_new()
        generators.note_use()
        _latest[:] = [(function, generators)]
    return _latest[0][1]


def with_own_noise(
    run_trial: Callable[[], Trials], problem: ObjectiveProblem, seed: int, trial: int
) -> Trials:
    """Return `run_trial()`, with the objective's own and global generators seeded from `seed` and `trial`.

    `seed` is the study's, and `trial` is the trial's number. Only generators known to be in use are seeded,
    and they get their earlier states back afterwards. `run_trial` is called again if it draws from another.
    """
    generators = kept_generators(problem)
    while True:
        with generators.seeded((seed, trial)):
            result = run_trial()
        # A generator that was first drawn from in this trial had no seed, so the trial must run again.
        if not generators.note_use():
            return result


def call_on_random_strings(problem: ObjectiveProblem, count: int, times: int) -> Objective:
    """Call the objective `times` times on each of `count` random strings, or until the first error.

    A `RunError` ends the calls, and is not raised. Return the `Objective` that made the calls, whose `noisy`
    says whether the problem is known to be noisy or a string was seen to give two values.
    """
    objective = Objective(problem, 0, new_generator(0, Purpose.NOISE_CHECK, 0))
    streams = new_streams(0, Purpose.NOISE_CHECK, np.zeros(1, np.int64))
    # The objective may refuse strings that the user's algorithm would never ask for.
    with suppress(RunError):
        repair = Repair(Start(objective.space, 0, np.zeros(1, np.int64)))
        objective.evaluate(np.tile(repair.allowed(random_genomes(streams, objective.space, count)), times))
    return objective
