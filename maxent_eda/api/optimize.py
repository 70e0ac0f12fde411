"""Optimising one function, in one call or step by step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from maxent_eda.algorithms.base import Start, Starter
from maxent_eda.config.limits import MAX_EVALUATIONS, MAX_TRIAL_BYTES
from maxent_eda.config.loader import load_algorithm
from maxent_eda.core.arrays import Array, Floats, Ints
from maxent_eda.core.bits import as_genomes, pack, unpack
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.learned import Learned
from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.objective import ObjectiveProblem, as_numbers
from maxent_eda.runner.loop import run_trials

Algorithm = str | Mapping[str, Any]
DEFAULT_ALGORITHM = "gibbs"


@dataclass(frozen=True)
class Best:
    x: Ints
    fitness: float
    evaluations: int  # how many were spent
    found_at: int  # the evaluation that first gave this fitness
    learned: Learned | None  # what the algorithm found out about the function, if it keeps a model


def maximize(
    f: Callable[..., Any],
    n: int,
    evaluations: int = 5000,
    seed: int = 1,
    *,
    algorithm: Algorithm = DEFAULT_ALGORITHM,
    vectorized: bool = False,
    optimum: float | None = None,
) -> Best:
    """The best string of n bits found for `f`. It is trial 0 of the same settings in a config.

        best = maximize(lambda x: x[:10].sum() - x[10:].sum(), n=20, evaluations=500)

    `f` takes a 0/1 array, or with `vectorized` a row for each string. The search spends exactly
    `evaluations`, unless it is given an `optimum` and reaches it.
    """
    return _optimize(f, n, evaluations, seed, algorithm, vectorized, optimum, minimize=False)


def minimize(
    f: Callable[..., Any],
    n: int,
    evaluations: int = 5000,
    seed: int = 1,
    *,
    algorithm: Algorithm = DEFAULT_ALGORITHM,
    vectorized: bool = False,
    optimum: float | None = None,
) -> Best:
    """As `maximize`, for the lowest value. It visits the same strings as maximising -f."""
    return _optimize(f, n, evaluations, seed, algorithm, vectorized, optimum, minimize=True)


def _optimize(
    f: Callable[..., Any],
    n: int,
    evaluations: int,
    seed: int,
    algorithm: Algorithm,
    vectorized: bool,
    optimum: float | None,
    minimize: bool,
) -> Best:
    n, seed = _whole("n", n, 1, MAX_LOCI), _whole("seed", seed, 0, np.inf)
    evaluations = _whole("evaluations", evaluations, 1, MAX_EVALUATIONS)
    if not isinstance(optimum, Real | None):
        raise InputError(f"optimum must be a number, not {optimum!r}")
    problem = ObjectiveProblem(
        load=lambda: f, lengths=(n,), vectorized=vectorized, minimize=minimize, optimum=optimum
    )
    starter = _starter(algorithm, problem)
    trial = run_trials(problem, starter, seed, np.zeros(1, np.int64), evaluations, stop_at_optimum=True)
    fitness, learned = float(trial.best_fitness[0]), trial.learned(0)
    if (-1 if minimize else 1) * (fitness - trial.optimum[0]) > trial.tolerance[0]:
        notices.warning("The search stopped at %r, which beats the declared optimum %r.", fitness, optimum)
    return Best(
        x=unpack(trial.best_genome.T, n)[0].astype(np.int64),
        fitness=fitness,
        evaluations=int(trial.evaluations[0]),
        found_at=int(trial.improvement_at[-1]),
        learned=Learned.from_json(learned) if learned else None,
    )


class Optimizer:
    """An algorithm for a loop of your own. It maximises, and can be pickled between calls.

    optimizer = Optimizer(n=64, algorithm={"type": "maxent", "order": 4}, seed=1)
    genomes = optimizer.ask()
    optimizer.tell(genomes, genomes.sum(axis=1))
    """

    def __init__(self, n: int, algorithm: Algorithm = DEFAULT_ALGORITHM, seed: int = 1) -> None:
        self.n = _whole("n", n, 1, MAX_LOCI)
        black_box = ObjectiveProblem(load=lambda: sum, lengths=(self.n,), vectorized=False, optimum=None)
        start = Start(self.n, _whole("seed", seed, 0, np.inf), np.zeros(1, np.int64))
        self._search = _starter(algorithm, black_box)(start)
        self._told: list[tuple[Array, Floats]] = []

    def ask(self) -> Ints:
        """Strings to evaluate, a row each."""
        self._hand_over()
        return unpack(self._search.ask()[0], self.n).astype(np.int64)

    def tell(self, genomes: ArrayLike, fitness: ArrayLike) -> None:
        """All that is told before the next `ask`, at once or piece by piece, is one generation."""
        rows, values = as_genomes(genomes, self.n), as_numbers(fitness)
        if rows is None:
            raise InputError(f"genomes must be 0/1 values of shape (rows, {self.n}), with at least one row")
        if values is None or np.atleast_1d(values).shape != (len(rows),):
            raise InputError(f"fitness must be {len(rows)} numbers, one for each genome")
        if np.isnan(values).any():
            raise InputError(
                f"the fitness of row {np.isnan(values).argmax()} is NaN; use -inf for the infeasible"
            )
        self._told.append((rows.astype(bool), np.atleast_1d(values)))

    def _hand_over(self) -> None:
        if self._told:
            rows, values = (np.concatenate(parts)[np.newaxis] for parts in zip(*self._told, strict=True))
            self._told = []
            self._search.tell(pack(rows), values)

    @property
    def learned(self) -> Learned | None:
        self._hand_over()
        text = self._search.learned()
        return Learned.from_json(text) if text else None


def _starter(algorithm: Algorithm, problem: ObjectiveProblem) -> Starter:
    settings = load_algorithm(algorithm)
    mistakes = [f"{key}: {cause}" for key, cause in settings.mistakes(problem)]
    if settings.trial_bytes(problem.lengths[0]) > MAX_TRIAL_BYTES:
        mistakes.append(f"the search would need more memory than the limit of {MAX_TRIAL_BYTES:,} bytes")
    if mistakes:
        raise InputError("\n".join(mistakes))
    return settings.prepare()[0]


def _whole(name: str, value: Any, lowest: int, highest: float) -> int:
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    if not is_number or not lowest <= value <= highest or value % 1 != 0:
        upto = "up" if highest == np.inf else f"to {highest:,}"
        raise InputError(f"{name} must be a whole number from {lowest} {upto}, not {value!r}")
    return int(value)
