"""`tune`: each algorithm's settings at each point, chosen on trials that are never reported."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import getitem
from typing import Any

import numpy as np
from pydantic import ValidationError

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.generational import MAX_POPULATION
from maxent_eda.config.limits import FIRST_TUNING_TRIAL, TUNING_SEED_OFFSET
from maxent_eda.config.study import Configuration, Grid, Metric, Point, Study
from maxent_eda.config.validate import lack_of_memory
from maxent_eda.core.rate import rate_at
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.fitness_values import signed
from maxent_eda.stats.intervals import mean_interval
from maxent_eda.store.manifest import StoredTuning, Tried
from maxent_eda.store.reader import read_chunks
from maxent_eda.study.cell import Cell
from maxent_eda.study.racing import SMALLEST_POPULATION, Choice, Entrant, Performance, bisect, race

CellFor = Callable[[Point, AlgorithmSettings, range], Cell]


class Tuner:
    """One algorithm at one point. `cell_for` gives the cell of these settings, with at least these trials."""

    def __init__(self, study: Study, point: Point, label: str, cell_for: CellFor) -> None:
        self._point, self._cell_for = replace(point, seed=point.seed + TUNING_SEED_OFFSET), cell_for
        self._grid, self._trials, self._metric = point.grids[label], study.tuning_trials, study.metric
        self._cells: dict[Entrant, Cell] = {}  # of all that have been tried
        self._choice: Choice
        self.rounds = self._rounds()

    @property
    def chosen(self) -> AlgorithmSettings:
        return self._choice.winner.configuration.settings

    def record(self) -> StoredTuning:
        winner, metric = self._choice
        return StoredTuning(
            metric=metric,
            bisects=self._grid.bisects,
            solved_all=winner.trials == self._trials and bool(winner.performance.solved.all()),
            at_edge=list(_keys_at_edge(winner.configuration, self._grid, self._point.problem.lengths[0])),
            tried=[self._tried(entrant, metric, entrant is winner) for entrant in self._cells],
        )

    def _rounds(self) -> Iterator[list[Cell]]:
        """The cells of each round must have their trials before the next round is asked for."""
        for entrants in self._choose():
            for entrant in entrants:
                settings = entrant.configuration.settings
                self._cells[entrant] = self._cell_for(self._point, settings, _trials_of(entrant))
                self._cells[entrant].may_fail = entrant.may_fail
            yield [self._cells[entrant] for entrant in entrants]
            for entrant in entrants:
                if entrant.may_fail and self._cells[entrant].lacks(_trials_of(entrant)):
                    entrant.has_failed = True
                    del self._cells[entrant]
                    continue
                chunks = read_chunks(self._cells[entrant].segments, _trials_of(entrant))
                parts = map(self._performance, chunks)
                entrant.performance = Performance._make(map(np.concatenate, zip(*parts, strict=True)))

    def _choose(self) -> Iterator[list[Entrant]]:
        entrants = []
        for configuration in self._grid.configurations:
            if not self._grid.bisects:
                entrants.append(Entrant(configuration))
                continue
            largest = self._largest_population(configuration)
            if found := (yield from bisect(partial(_with_population, configuration), largest, self._trials)):
                entrants.append(found)
        self._choice = yield from race(entrants or list(self._cells), self._trials, self._metric)

    def _largest_population(self, configuration: Configuration) -> int:
        """That fits the budget and the memory."""
        size, problem = min(self._point.evaluations, MAX_POPULATION), self._point.problem
        while size > SMALLEST_POPULATION:
            settings = _with_population(configuration, size).configuration.settings
            if not lack_of_memory(problem, settings):
                break
            size //= 2
        return size

    @np.errstate(invalid="ignore", over="ignore")
    def _performance(self, trials: Trials) -> Performance:
        point, minimize = self._point, self._point.problem.minimize
        fitness, optimum = signed(trials.best_fitness, minimize), signed(trials.optimum, minimize)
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

    def _tried(self, entrant: Entrant, metric: Metric, chosen: bool) -> Tried:
        performance = entrant.performance
        if metric == "evaluations":
            score = performance.ert if performance.solved.any() else None
        elif metric == "aocc":
            score = float(performance.aocc.mean())
        else:
            score = signed(mean_interval(performance.fitness).mean, self._point.problem.minimize)
        return Tried(
            settings=entrant.configuration.values,
            cell=self._cells[entrant].name,
            trials=entrant.trials,
            evaluations=int(performance.evaluations.sum()),
            score=score,
            successes=int(performance.solved.sum()) if performance.is_solvable.all() else None,
            chosen=chosen,
        )


def _trials_of(entrant: Entrant) -> range:
    return range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + entrant.trials)


def _with_population(configuration: Configuration, size: int) -> Entrant:
    population = {"population": size}
    return Entrant(
        Configuration(configuration.values | population, configuration.settings.model_copy(update=population))
    )


def _keys_at_edge(chosen: Configuration, grid: Grid, n: int) -> Iterator[str]:
    for key, value in chosen.values.items():
        numbers = {_as_number(each.values.get(key), n) for each in grid.configurations}
        offered, number = sorted(filter(math.isfinite, numbers)), _as_number(value, n)
        if len(offered) > 1 and number in (offered[0], offered[-1]):
            outward = -1 if number == offered[0] else 1
            beyond = value + outward if type(value) is int else math.nextafter(number, outward * math.inf)
            if _allows(chosen.settings, key, beyond):
                yield key


def _allows(settings: AlgorithmSettings, key: str, value: float) -> bool:
    data = settings.model_dump(by_alias=True)
    *path, name = key.split(".")
    reduce(getitem, path, data)[name] = value
    try:
        settings.model_validate(data)
    except ValidationError:
        return False
    return True


def _as_number(value: Any, n: int) -> float:
    """NaN for a value that has no place on a scale."""
    if isinstance(value, str):
        return rate_at(value, n) if re.fullmatch(r"[\d.]+/n", value) else math.nan
    return float(value) if type(value) in (int, float) else math.nan
