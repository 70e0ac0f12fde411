"""These functions check the strings and values that a user gives, and pack the strings."""

from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Words
from maxent_eda.compute.genome_text import from_user, key_text, packed
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.optimize.failures import told_fitness
from maxent_eda.problems.fitness_values import BadFitness, plain_values


def users_genomes(genomes: Any, space: Space) -> Words:
    """Return the user's string or strings packed, as (words, individuals), or raise InputError."""
    rows = from_user(genomes, space)
    check_ones(rows, space)
    for row in rows if space.feasible else ():
        if not space.allows_one(row):
            raise InputError(
                f"`feasible` is false for {key_text(space.pack(row[np.newaxis]).tobytes(), space):.1000}"
            )
    return space.pack(rows)


def starting_points(keys: list[bytes], space: Space) -> Array | None:
    """Return the packed genomes `keys` as rows of letters, from which a search for feasible strings starts.

    That is `Start.allowed`. It is None if there are no keys, or if the space has no `feasible`.
    """
    return space.unpack(packed(keys, space)) if keys and space.feasible else None


def check_ones(rows: Array, space: Space) -> None:
    """Raise InputError unless every row of letters is within the space's limit on the ones."""
    if not space.ones:
        return
    first = rows[~Space(space.n, ones=space.ones).allows(rows)][:1]
    if len(first):
        genome = key_text(space.pack(first).tobytes(), space)
        raise InputError(f"{genome:.200} has {first.sum():,} ones, but `ones` is {list(space.ones)}")


def users_fitness(fitness: Any, count: int, minimize: bool) -> list[float]:
    """Return the user's `count` values as floats, with their signs unchanged, or raise InputError.

    `fitness` has a number for each of `count` strings, or None or "failed", which become NaN. `minimize`
    only words the message.
    """
    try:
        return plain_values(fitness, count) or told_fitness(fitness, count).tolist()
    except BadFitness as error:
        where = "" if error.row is None else f" in row {error.row}"
        raise InputError(
            f"fitness must be {count} numbers, one for each genome, with {'inf' if minimize else '-inf'} for "
            f"the infeasible, and None for a failure; found {error}{where}"
        ) from None
