"""Makes trials of imported runs, by judging their improvements on the instances that the trials meet."""

import math
from typing import NamedTuple

import numpy as np

from maxent_eda.algorithms.imported import PairedRuns
from maxent_eda.compute.arrays import Floats, Ints, Words
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.engine.loop import Setup
from maxent_eda.engine.trials import Trials, checkpoints
from maxent_eda.problems.base import Landscapes
from maxent_eda.problems.blackbox.objective import Objective
from maxent_eda.problems.fitness_values import signed
from maxent_eda.problems.rounding_error import SINGLE_EPSILON, BlackBoxRounding
from maxent_eda.stats.runtime import reached_since


class _String(NamedTuple):
    """A run's best string, as the trial's own instance values it."""

    fitness: float
    tolerance: float
    estimate: float | None  # the mean of fresh calls, if the objective is noisy


class _Trial(NamedTuple):
    """What is stored of one run, with maximised values."""

    at: Ints
    to: Floats
    best_fitness: float
    tolerance: float
    evaluations: int
    evaluations_to_optimum: int


def replay(setup: Setup, runs: PairedRuns, trials: Ints) -> Trials:
    """Return the trials with these numbers, which are one batch, from their imported runs.

    They have no best strings, and nothing is known of their populations. InputError is raised for a run that
    cannot have been made on its trial's instance.
    """
    landscapes = setup.problem.open(setup.seed, trials)
    strings = _evaluated(
        [runs.strings[trial] for trial in trials], landscapes, setup.problem.space(landscapes.n)
    )
    made = [
        _trial(setup, runs, trial, landscapes, float(landscapes.optimum[row]), strings[row])
        for row, trial in enumerate(trials.tolist())
    ]
    minimize = setup.problem.minimize
    evaluations = np.array([each.evaluations for each in made])
    converged_at = runs.converged_at[trials]
    return Trials.of(
        {
            "trial": trials,
            "best_fitness": signed(np.array([each.best_fitness for each in made]), minimize),
            "optimum": signed(landscapes.optimum, minimize),
            "tolerance": np.array([each.tolerance for each in made]),
            "estimated": np.full(len(trials), _is_noisy(landscapes)),
            "evaluations": evaluations,
            "evaluations_to_optimum": np.array([each.evaluations_to_optimum for each in made]),
            "n": np.full(len(trials), landscapes.n),
            "best_genome": np.empty((len(trials), 0), np.uint64),
            "population_mean": np.full((len(trials), len(checkpoints(setup.evaluations))), np.nan),
            "converged_at": np.where(converged_at <= evaluations, converged_at, 0),
            "random_mean": signed(landscapes.random_mean(), minimize),
            "improvement_count": np.array([len(each.at) for each in made]),
            "improvement_at": np.concatenate([each.at for each in made]),
            "improvement_to": signed(np.concatenate([each.to for each in made]), minimize),
            "learned_length": np.zeros(len(trials), np.int64),
            "learned_text": np.empty(0, np.uint8),
        }
    )


def _is_noisy(landscapes: Landscapes) -> bool:
    return isinstance(landscapes, Objective) and landscapes.noisy


def _evaluated(strings: list[bytes], landscapes: Landscapes, space: Space) -> list[_String | None]:
    """Evaluate the string of each trial of the batch. A trial without one gets None.

    A string that the problem does not allow gets the fitness NaN.
    """
    if not any(strings):
        return [None] * len(strings)
    rows = np.array([np.frombuffer(each[: space.n].ljust(space.n, b"\0"), np.uint8) for each in strings])
    is_allowed = np.array([len(each) == space.n for each in strings])
    is_allowed &= (rows < space.sizes).all(axis=1)
    is_allowed[is_allowed.copy()] = space.allows(rows[is_allowed])
    rows[~is_allowed] = 0
    genomes: Words = space.pack(rows[:, np.newaxis])
    fitness = landscapes.evaluate(genomes)[:, 0].tolist() if is_allowed.any() else []
    evaluated: list[_String | None] = []
    for row, string in enumerate(strings):
        if not is_allowed[row]:
            evaluated.append(_String(math.nan, 0.0, None) if string else None)
        elif landscapes.is_exact:
            evaluated.append(_String(fitness[row], 0.0, None))
        else:
            estimate = landscapes.estimate(genomes[row, :, 0], fitness[row])
            tolerance = landscapes.tolerance(genomes[row, :, 0], fitness[row], row)
            evaluated.append(_String(fitness[row], tolerance, estimate))
    return evaluated


def _trial(
    setup: Setup, runs: PairedRuns, trial: int, landscapes: Landscapes, optimum: float, string: _String | None
) -> _Trial:
    """Return a trial's run, cut at the budget, or with `stop_at_optimum` where it reaches its `optimum`."""
    name = f"trial {trial}, {runs.names[trial]},"
    own = slice(*runs.starts[trial : trial + 2])
    at = runs.improvement_at[own]
    to = runs.improvement_to[own]
    end = int(np.searchsorted(at, setup.evaluations, side="right"))
    evaluations = min(int(runs.evaluations[trial]), setup.evaluations)
    if _is_noisy(landscapes):
        if string is None or string.estimate is None or end < len(at):
            raise InputError(
                f"the objective is noisy, so the best value of {name} is partly luck. Its log "
                "must have its best string within the budget, as IOHprofiler's does"
            )
        return _Trial(at, to, string.estimate, string.tolerance, evaluations, 0)
    tolerances = runs.errors[own] + max(
        _arithmetic_error(landscapes, to, optimum), string.tolerance if string else 0
    )
    minimize = setup.problem.minimize
    if string and not (string.fitness == to[-1] or abs(string.fitness - to[-1]) <= tolerances[-1]):
        here = "is not allowed" if math.isnan(string.fitness) else f"has {signed(string.fitness, minimize)!r}"
        raise InputError(
            f"{name} ends at {signed(float(to[-1]), minimize)!r}, but its best string {here} on the trial's "
            "instance. It met another problem, seed or instance, or its log has noise or misses improvements"
        )
    gaps = optimum - to
    if (gaps < -tolerances).any():
        raise InputError(
            f"{name} reaches {signed(float(to.max()), minimize)!r}, beyond the optimum "
            f"{signed(optimum, minimize)!r} of the trial's instance. Check the problem, the seed and the sign"
        )
    is_optimal = gaps <= tolerances
    if setup.stop_at_optimum and is_optimal[:end].any():
        end = int(is_optimal.argmax()) + 1
        evaluations = int(at[end - 1])
    (solved_at,) = reached_since(is_optimal[:end], at[:end], np.array([end]))
    to = np.where(np.abs(gaps) <= runs.errors[own], optimum, to)[:end]
    return _Trial(at[:end], to, to[-1], tolerances[end - 1], evaluations, solved_at)


def _arithmetic_error(landscapes: Landscapes, values: Floats, optimum: float) -> float:
    """Return the rounding error that a run's last value, or the optimum, can have from being computed."""
    last = float(values[-1])
    if last.is_integer() and (optimum.is_integer() or math.isnan(optimum)):
        return 0.0
    rounding = BlackBoxRounding(landscapes.n, optimum, None)
    if isinstance(landscapes, Objective):
        rounding = landscapes.rounding
        with np.errstate(over="ignore"):
            if (values == values.astype(np.float32)).all():
                rounding.epsilon = SINGLE_EPSILON
    rounding.observe(values.tolist())
    return max(rounding.tolerance(last), rounding.tolerance(optimum))
