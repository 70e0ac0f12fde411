"""These functions check the strings and values that a user gives, and pack the strings."""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words
from maxent_eda.compute.genome_text import from_user, key_text
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.problems.fitness_values import BadFitness, as_fitness


def users_genomes(genomes: Any, space: Space) -> Words:
    """Return the user's string or strings packed, as (words, individuals), or raise InputError."""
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
    """Return the user's `count` values as floats, with their signs unchanged, or raise InputError.

    `fitness` has a number for each of `count` strings, and the result is (count,). `minimize` only words the
    message.
    """
    try:
        return as_fitness(fitness, count)
    except BadFitness as error:
        where = "" if error.row is None else f" in row {error.row}"
        raise InputError(
            f"fitness must be {count} numbers, one for each genome, with {'inf' if minimize else '-inf'} for "
            f"the infeasible; found {error}{where}"
        ) from None


def packed(keys: list[bytes], space: Space) -> Words:
    """Return as (words, individuals) the genomes whose packed bytes are `keys`."""
    return np.frombuffer(b"".join(keys), np.uint64).reshape(len(keys), space.words).T.copy()
