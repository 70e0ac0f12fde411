"""Calls a user's objective before a study's trials, to see if it is noisy and still the same function."""

import operator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.problems.blackbox.objective import FINAL_CALLS, Objective, ObjectiveProblem
from maxent_eda.problems.fitness_values import signed
from maxent_eda.study.noise import call_on_random_strings, kept_generators
from maxent_eda.study.tasks import Job
from maxent_eda.study.variants import Variant
from maxent_eda.usercode.imports import imports
from maxent_eda.usercode.inputs import Inputs
from maxent_eda.usercode.spot_check import MOST_STRINGS, Sample, contradiction

# A stored mean may hold a rare large draw, and it takes many calls to meet another.
_MOST_CALLS = 5 * FINAL_CALLS
_REPEATED_STRINGS = 4
_NO_TRIAL = 2**62  # in place of a trial's number, for draws that no trial has made


class StoredBest(NamedTuple):
    """A stored trial's best string, and what it was worth."""

    trial: int
    genome: Words
    fitness: float
    tolerance: float


def bests_to_check(variant: Variant) -> list[StoredBest]:
    """Return the best string and its fitness for a few evenly spread trials of a stored cell, `variant`.

    Return those of all its trials if release 0.2.0 stored them as free of noise and they have not been
    checked since, because any may be a lucky draw.
    """
    by_trial = {
        int(trial): StoredBest(int(trial), genome, float(fitness), float(tolerance))
        for part in variant.trials
        if part.best_genome.size  # Imported trials have no strings.
        for trial, genome, fitness, tolerance in zip(
            part.trial, part.best_genome, part.best_fitness, part.tolerance, strict=True
        )
    }
    bests = [by_trial[trial] for trial in sorted(by_trial)]
    if variant.unconfirmed and not variant.is_noisy:
        return bests
    places = np.linspace(0, len(bests) - 1, min(len(bests), MOST_STRINGS), dtype=int)
    return [bests[place] for place in places]


def spot_check(
    job: Job, bests: list[StoredBest], noisy: bool, is_from_earlier_release: bool
) -> tuple[str, dict[str, Inputs]]:
    """Call the job's objective on stored best strings again, and compare the values.

    Return a pair: why the stored trials cannot be used, or "" if they can, and by role what the problem's
    codes read. `noisy` says whether they were stored as noisy, and `is_from_earlier_release` whether by
    release 0.2.0. If both hold, and the objective draws from a global generator or one of its own, they are
    refused whatever the values. An error in the objective is raised, since it says nothing of stored trials.
    """
    assert isinstance(job.setup.problem, ObjectiveProblem)
    problem = replace(job.setup.problem, noisy=noisy)

    def evaluate(objective: Objective, genome: Words) -> float:
        return float(signed(objective.repeat(genome, 1)[0], problem.minimize))

    with imports.running(job.run, problem.codes) as inputs:
        samples = []
        for best in bests:
            call = partial(evaluate, problem.open(job.setup.seed, np.array([best.trial])), best.genome)
            samples.append(Sample([best.fitness], call, best.tolerance, FINAL_CALLS))
        with kept_generators(problem).seeded([job.setup.seed, _NO_TRIAL]) if noisy else nullcontext():
            found = contradiction(samples, operator.eq, noisy, most_calls=_MOST_CALLS)
        if noisy and is_from_earlier_release and kept_generators(problem).is_used():
            return "release 0.2.0 let them share the draws of a generator that the objective keeps", inputs
    if found is None:
        return "", inputs
    return (
        f"the best string of trial {bests[samples.index(found)].trial} {found.difference()}. It was a lucky "
        "draw, or there is a change that no record shows, as in the environment, a database or a program "
        "that the objective runs"
    ), inputs


def shows_noise(job: Job) -> bool:
    """Call the job's objective twice on a few random strings, and return whether any gave two values."""
    assert isinstance(job.setup.problem, ObjectiveProblem)
    with imports.running(job.run, job.setup.problem.codes):
        return call_on_random_strings(job.setup.problem, _REPEATED_STRINGS, times=2).noisy
