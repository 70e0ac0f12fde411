"""Checks the arguments that `maximize` and `Optimizer` share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.genome_text import from_user, key_text
from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_algorithm
from maxent_eda.config.validate import misfits
from maxent_eda.core.errors import InputError
from maxent_eda.engine.search import Search
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.problems.base import Problem
from maxent_eda.problems.fitness_values import BadFitness, as_fitness

Algorithm = str | Mapping[str, Any]
DEFAULT_ALGORITHM = "gibbs"
BATCH_ALGORITHMS = ("gibbs", "ga", "maxent", "umda", "pbil", "ecga", "hboa", "random")


def algorithm_for(algorithm: Algorithm, problem: Problem) -> AlgorithmSettings:
    settings = load_algorithm(algorithm)
    if mistakes := [f"{key}: {cause}" if key else cause for key, cause in misfits(settings, problem)]:
        raise InputError("\n".join(mistakes))
    return settings


def check_batch(search: Search, name: str, count: int) -> None:
    if count > 1 and isinstance(search, SequentialSearch):
        raise InputError(
            f"{name} needs each value before it chooses a string, so it cannot give {count:,} at once. "
            f"These can: {', '.join(BATCH_ALGORITHMS)}, and ea with several `children`"
        )


def whole_argument(name: str, value: Any, lowest: int, highest: float = np.inf) -> int:
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    if not is_number or not lowest <= value <= highest or value % 1 != 0:
        upto = "up" if highest == np.inf else f"to {highest:,}"
        raise InputError(f"{name} must be a whole number from {lowest} {upto}, not {value!r}")
    return int(value)


def users_genomes(genomes: Any, space: Space) -> Words:
    """Packed, as (words, individuals)."""
    rows = from_user(genomes, space)
    check_ones(rows, space)
    return space.pack(rows)


def check_ones(rows: Array, space: Space) -> None:
    """Raise InputError unless the space allows every row of letters."""
    if space.ones and not space.allows(rows).all():
        first = rows[~space.allows(rows)][:1]
        genome = key_text(space.pack(first).tobytes(), space)
        raise InputError(f"{genome:.200} has {first.sum():,} ones, but `ones` is {list(space.ones)}")


def users_fitness(fitness: Any, count: int, minimize: bool) -> Floats:
    """In the problem's own direction."""
    try:
        return as_fitness(fitness, count)
    except BadFitness as error:
        where = "" if error.row is None else f" in row {error.row}"
        raise InputError(
            f"fitness must be {count} numbers, one for each genome, with {'inf' if minimize else '-inf'} for "
            f"the infeasible; found {error}{where}"
        ) from None


def packed(keys: list[bytes], space: Space) -> Words:
    """The inverse of `genome_bytes`."""
    return np.frombuffer(b"".join(keys), np.uint64).reshape(len(keys), space.words).T.copy()
