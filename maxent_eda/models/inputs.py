"""Genomes, weights and schemata as users give them to MaxEntModel."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.core.errors import InputError
from maxent_eda.graphical.proportional import Targets
from maxent_eda.models.cliques import distinct_cliques

_ROUNDING = 1e-14


def read_genomes(genomes: Any) -> Array:
    """One genome or several, as bit strings or 0/1 values, as a boolean array of one or two dimensions."""
    if isinstance(genomes, str):
        return np.asarray(read_genomes([genomes])[0])
    try:
        array = np.asarray(genomes)
    except ValueError:
        raise InputError("the genomes differ in length") from None
    if array.ndim == 1 and array.size and all(isinstance(genome, str) for genome in array):
        strings = [genome.strip().removeprefix("0b") for genome in array]
        if len(set(map(len, strings))) > 1:
            raise InputError("the genomes differ in length")
        characters = np.frombuffer("".join(strings).encode("ascii", "replace"), np.uint8)
        array = characters.reshape(len(strings), -1) - np.uint8(ord("0"))
    if array.ndim not in (1, 2) or array.shape[-1] == 0:
        raise InputError("genomes must be bit strings, or an array of 0 and 1 with a row for each")
    ones: Array = array == 1
    valid = ones | (array == 0)
    if not valid.all():
        row, locus = np.argwhere(~np.atleast_2d(valid))[0]
        raise InputError(f"genome {row} has something other than 0 or 1 at locus {locus}")
    return ones


def read_weights(weights: Any, count: int) -> Floats:
    """The weights, scaled so that their sum cannot overflow."""
    try:
        array = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError("weights must be numbers") from None
    if array.shape != (count,):
        raise InputError(
            f"weights must be {count} numbers, one for each genome, not of the shape {array.shape}"
        )
    if not np.isfinite(array).all() or array.min() < 0 or array.max() == 0:
        raise InputError("weights must be finite, not negative, and not all zero")
    scaled: Floats = array / array.max()
    return scaled


def read_probability(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def read_schema(schema: Any, n: int) -> dict[int, int]:
    """The value of each defined locus."""
    if not isinstance(schema, str) or not schema or set(schema) - set("01*"):
        raise InputError(f"a schema is a string of 0, 1 and *, such as '1*0', not {schema!r}")
    if len(schema) != n:
        raise InputError(f"the schema {schema!r} has {len(schema)} loci, but the model has {n}")
    return {locus: int(symbol) for locus, symbol in enumerate(schema) if symbol != "*"}


def read_schemata(schemata: Mapping[str, float]) -> tuple[int, list[tuple[int, ...]], Targets]:
    """The number of loci, a scope for each set of defined loci, and the scopes' targets."""
    if not isinstance(schemata, Mapping) or not schemata:
        raise InputError("give at least one schema and its frequency, as in {'11*': 0.7}")
    n = len(str(next(iter(schemata))))
    by_loci: dict[tuple[int, ...], dict[int, float]] = {}
    for schema, frequency in schemata.items():
        defined = read_schema(schema, n)
        cell = int("0" + schema.replace("*", ""), 2)
        by_loci.setdefault(tuple(defined), {})[cell] = read_probability(
            frequency, f"the frequency of {schema}"
        )
    distinct_cliques(n, list(by_loci))  # Refuses tables too large to make.
    tables = [_scope_targets(loci, frequencies) for loci, frequencies in by_loci.items()]
    return n, list(by_loci), Targets(*(np.concatenate(part) for part in zip(*tables, strict=True)))


def _scope_targets(loci: tuple[int, ...], given: dict[int, float]) -> Targets:
    """Schemata on the same loci exclude each other, and the other cells share what they leave."""
    total, others = math.fsum(given.values()), 2 ** len(loci) - len(given)
    if total > 1 + _ROUNDING or (not others and total < 1 - _ROUNDING):
        raise InputError(
            f"the constraints cannot all hold: the schemata on the loci {list(loci)} sum to {total:.15g}, "
            f"and must sum to {'at most ' if others else ''}1"
        )
    rest = (1 - total) / others if total < 1 - _ROUNDING else 0.0
    frequencies, lumped = np.full(2 ** len(loci), rest), np.ones(2 ** len(loci), bool)
    frequencies[list(given)], lumped[list(given)] = list(given.values()), False
    return Targets(frequencies, lumped)
