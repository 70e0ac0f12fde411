"""Chooses the settings under an algorithm's `tune` at each point, on trials that are never reported."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import getitem

import numpy as np
from pydantic import ValidationError

from maxent_eda.algorithms.base import MAX_POPULATION, AlgorithmSettings
from maxent_eda.config.draft import lookup
from maxent_eda.config.limits import FIRST_TUNING_TRIAL, TUNING_SEED_OFFSET
from maxent_eda.config.study import Configuration, Grid, Metric, Point, Study
from maxent_eda.config.validate import lack_of_memory
from maxent_eda.core.expressions import value_at
from maxent_eda.core.values import RATE_KEYS, is_code
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.intervals import mean_interval
from maxent_eda.store.manifest import StoredTuning, Tried
from maxent_eda.store.reader import read_chunks
from maxent_eda.study.cell import Cell
from maxent_eda.study.racing import SMALLEST_POPULATION, Candidate, Performance, bisect, race

CellFor = Callable[[Point, AlgorithmSettings, range], Cell]


class Tuner:
    """The tuning of one algorithm at one point."""

    def __init__(self, study: Study, point: Point, label: str, cell_for: CellFor) -> None:
        """Prepare to tune the algorithm with this label. Iterating over `rounds` does the tuning.

        `cell_for(point, settings, trials)` must return the cell of those settings, wanting those trials.
        """
        self._study = study
        self._point = replace(point, seed=point.seed + TUNING_SEED_OFFSET)
        self._grid = point.grids[label]
        self._cell_for = cell_for
        self._cells: dict[Candidate, Cell] = {}  # for each candidate that has been tried
        self.rounds = self._rounds()

    @property
    def chosen(self) -> AlgorithmSettings:
        return self._choice.winner.configuration.settings

    def record(self) -> StoredTuning:
        """Return what the manifest keeps of the finished tuning: all that was tried, and what was chosen."""
        winner, metric = self._choice
        return StoredTuning(
            metric=metric,
            bisects=self._grid.bisects,
            solved_all=winner.trials == self._study.tuning_trials and bool(winner.performance.solved.all()),
            at_edge=list(_keys_at_edge(winner.configuration, self._grid, self._point.problem.lengths[0])),
            tried=[self._tried(candidate, metric, candidate is winner) for candidate in self._cells],
        )

    def _rounds(self) -> Iterator[list[Cell]]:
        """Tune the algorithm, yielding for each round the cells (one for each candidate) that need trials.

        The caller must store their missing trials before it resumes. The choice is made once this is
        exhausted.
        """
        for candidates in self._choose():
            for candidate in candidates:
                settings = candidate.configuration.settings
                self._cells[candidate] = self._cell_for(self._point, settings, _trials_of(candidate))
                self._cells[candidate].may_fail = candidate.may_fail
            yield [self._cells[candidate] for candidate in candidates]
            for candidate in candidates:
                if candidate.may_fail and self._cells[candidate].lacks(_trials_of(candidate)):
                    candidate.has_failed = True
                    del self._cells[candidate]
                    continue
                chunks = read_chunks(self._cells[candidate].segments, _trials_of(candidate))
                parts = map(self._performance, chunks)
                candidate.performance = Performance._make(map(np.concatenate, zip(*parts, strict=True)))

    def _choose(self) -> Iterator[list[Candidate]]:
        """Race the grid's configurations against each other, and keep the winner in `_choice`.

        If the grid asks for it, bisection first finds each one's smallest population that solves every trial.
        Those that have none are left out, unless that is all of them. Each round yields the candidates whose
        `performance` the caller must set, on as many trials as their `trials` says.
        """
        trials = self._study.tuning_trials
        candidates = []
        for configuration in self._grid.configurations:
            if not self._grid.bisects:
                candidates.append(Candidate(configuration))
                continue
            largest = self._largest_population(configuration)
            found = yield from bisect(partial(_with_population, self._grid, configuration), largest, trials)
            if found:
                candidates.append(found)
        # If no population solves every trial, all that were tried are raced.
        self._choice = yield from race(candidates or list(self._cells), trials, self._study.metric)

    def _largest_population(self, configuration: Configuration) -> int:
        """Return the largest population that bisection may try with this configuration.

        That is the lesser of the budget of evaluations and MAX_POPULATION, halved until it fits in memory or
        is at most SMALLEST_POPULATION.
        """
        size = min(self._point.evaluations, MAX_POPULATION)
        while size > SMALLEST_POPULATION:
            settings = self._grid.with_population(configuration.settings, size)
            if not lack_of_memory(self._point.problem, settings):
                break
            size //= 2
        return size

    @np.errstate(invalid="ignore", over="ignore")
    def _performance(self, trials: Trials) -> Performance:
        """Return each trial's best fitness, evaluations, success and area over the convergence curve.

        The fitness is negated if the problem is minimised. A trial has no success if its optimum is unknown
        or was beaten, or if the objective is noisy.
        """
        point = self._point
        minimize = point.problem.minimize
        fitness = signed(trials.best_fitness, minimize)
        optimum = signed(trials.optimum, minimize)
        # As in the tables, an optimum that was beaten is unknown.
        is_solvable = np.isfinite(optimum) & ~trials.estimated & (fitness - optimum <= trials.tolerance)
        solved = is_solvable & (trials.evaluations_to_optimum > 0)
        areas = trials.aocc(point.evaluations, point.bounds, minimize)
        return Performance(
            fitness=np.where(solved, optimum, fitness),
            evaluations=trials.evaluations,
            spent=trials.search_evaluations,
            solved=solved,
            is_solvable=is_solvable,
            aocc=areas if point.bounds else np.where(is_solvable, areas, np.nan),
        )

    def _tried(self, candidate: Candidate, metric: Metric, chosen: bool) -> Tried:
        """Return the manifest's record of a candidate, scored by `metric`. `chosen` says whether it won.

        The score is the mean best fitness, the mean area over the convergence curve, or, for "evaluations",
        the expected running time, which is None without a success.
        """
        performance = candidate.performance
        if metric == "evaluations":
            score = performance.ert if performance.solved.any() else None
        elif metric == "aocc":
            score = float(performance.aocc.mean())
        else:
            score = signed(mean_interval(performance.fitness).mean, self._point.problem.minimize)
        return Tried(
            settings=candidate.configuration.values,
            cell=self._cells[candidate].name,
            trials=candidate.trials,
            evaluations=int(performance.evaluations.sum()),
            score=score,
            successes=int(performance.solved.sum()) if performance.is_solvable.all() else None,
            chosen=chosen,
        )


def _trials_of(candidate: Candidate) -> range:
    return range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + candidate.trials)


def _with_population(grid: Grid, configuration: Configuration, size: int) -> Candidate:
    """Return a new candidate that has this configuration, with a population of `size`."""
    values = configuration.values | {grid.bisected: size}
    return Candidate(Configuration(values, grid.with_population(configuration.settings, size)))


def _keys_at_edge(chosen: Configuration, grid: Grid, n: int) -> Iterator[str]:
    """Yield each tuned key whose chosen number is the grid's least or greatest, and could validly go further.

    `chosen` is the grid's configuration that won. A key for which the grid offers only one number is left
    out. `n` is the length of the genome, for rates such as "2/n".
    """
    for key in chosen.values:
        numbers = {_as_number(each.settings, key, n) for each in grid.configurations}
        offered = sorted(filter(math.isfinite, numbers))
        number = _as_number(chosen.settings, key, n)
        if len(offered) > 1 and number in (offered[0], offered[-1]):
            outward = -1 if number == offered[0] else 1
            beyond = number + outward if type(number) is int else math.nextafter(number, outward * math.inf)
            if _allows(chosen.settings, key, beyond):
                yield key


def _allows(settings: AlgorithmSettings, key: str, value: float) -> bool:
    """Return whether the settings would still be valid with this value under the dotted `key`."""
    data = settings.model_dump(by_alias=True)
    *path, name = key.split(".")
    reduce(getitem, path, data)[name] = value
    try:
        settings.model_validate(data)
    except ValidationError:
        return False
    return True


def _as_number(settings: AlgorithmSettings, key: str, n: int) -> float:
    """Return the number, or the value of a rate such as "2/n", under the dotted `key`, or else NaN."""
    value = lookup(settings.model_dump(by_alias=True), tuple(key.split(".")))
    if isinstance(value, str) and key in RATE_KEYS and not is_code(value):
        return value_at(value, n)
    return value if type(value) in (int, float) else math.nan
