"""Read and check the genomes, weights and schemata that users give to MaxEntModel."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.compute.genome_text import described, from_text, from_user
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.core.alphabet import MAX_LETTERS, Alphabet, space_mistake
from maxent_eda.core.errors import InputError
from maxent_eda.graphical.elimination import table_cells
from maxent_eda.graphical.proportional import Targets
from maxent_eda.models.cliques import distinct_cliques

_ROUNDING = 1e-14
_ALPHABET: TypeAdapter[Alphabet] = TypeAdapter(Alphabet)


def read_alphabet(alphabet: Any) -> Alphabet:
    """Return a user's alphabet, checked, or raise InputError.

    It is a number of letters, one such number for each locus, or the letters as text.
    """
    try:
        plain = alphabet.tolist() if isinstance(alphabet, np.ndarray) else alphabet
        return _ALPHABET.validate_python(plain, strict=isinstance(plain, str))
    except ValidationError as error:
        causes = (str(found["ctx"]["error"]) for found in error.errors() if found["type"] == "value_error")
        usage = (
            f"must be a number from 2 to {MAX_LETTERS}, a list of one for each locus, or letters such as ACGT"
        )
        raise InputError(f"alphabet {next(causes, usage)}") from None


def _space(n: int, alphabet: SpaceAlphabet) -> Space:
    if mistake := space_mistake(n, alphabet, None):
        raise InputError(" ".join(mistake))
    return Space(n, alphabet)


def _symbols(text: str, alphabet: SpaceAlphabet) -> Sequence[str]:
    """Split a genome or schema into a symbol for each locus.

    If the `alphabet` is text, each character is a symbol, apart from enclosing brackets that are not letters.
    Otherwise the symbols are single characters after any "0b", unless spaces, commas or brackets set them
    apart. They are not checked against the alphabet.
    """
    text = text.strip()
    if isinstance(alphabet, str):
        return text if {"[", "]"} & {*alphabet} else text.removeprefix("[").removesuffix("]")
    return re.findall(r"[^\s,\[\]]+", text) if re.search(r"[\s,\[]", text) else text.removeprefix("0b")


def _joined(symbols: Sequence[str], space: Space) -> str:
    """Return a genome's symbols as the text that `from_text` reads."""
    if space.letters or space.is_binary:
        return symbols if isinstance(symbols, str) else "".join(symbols)
    return " ".join(symbols)


def read_genomes(genomes: Any, alphabet: SpaceAlphabet, n: int | None = None) -> tuple[Space, Array]:
    """Return the space of a user's genomes, and their letters: (n,) for one, (rows, n) for several.

    A genome is a text or a row of numbers, and the letters are returned as numbers from 0. Raise InputError
    if the genomes differ in length, do not fit the alphabet, or have not `n` loci where `n` is given.
    """
    try:
        array = np.asarray(genomes)
    except ValueError:
        raise InputError("the genomes differ in length") from None
    rows = array.tolist() if array.dtype.kind in "UO" else array
    shape = array.shape
    is_text = array.size and all(isinstance(cell, str) for cell in array.flat)
    if is_text and array.ndim < 2:
        rows = [_symbols(str(genome), alphabet) for genome in array.flat]
        shape = *shape, len(rows[0])
        if len(set(map(len, rows))) > 1:
            raise InputError("the genomes differ in length")
    if len(shape) not in (1, 2) or shape[-1] == 0:
        raise InputError("genomes must be strings, or an array of numbers with a row for each")
    if n not in (None, shape[-1]):
        raise InputError(f"the genomes have {shape[-1]} loci, but the model has {n}")
    space = _space(shape[-1], alphabet)
    if is_text:
        rows = [_joined(symbols, space) for symbols in rows]
    return space, (from_user(rows, space) if array.size else np.zeros(0, np.uint8)).reshape(shape)


def read_weights(weights: Any, count: int) -> Floats:
    """Return a user's `count` weights, divided by the largest so that their sum cannot overflow.

    None means equal weights. Raise InputError unless they are finite, not negative and not all zero.
    """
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


def read_schema(schema: Any, space: Space) -> dict[int, int]:
    """Return {locus: letter's number} for each locus that is not * in a schema such as "1*0".

    Raise InputError unless the schema is text with a letter of the space, or *, for each of its loci.
    """
    symbols = _symbols(schema, space.alphabet) if isinstance(schema, str) else []
    if symbols and len(symbols) != space.n:
        raise InputError(f"the schema {schema!r} has {len(symbols)} loci, but the model has {space.n}")
    first = space.letters[:1] or "0"
    try:
        letters = from_text(_joined([first if symbol == "*" else symbol for symbol in symbols], space), space)
    except InputError:
        raise InputError(
            f"a schema is a string of {described(space)}, with * for any, not {schema!r}"
        ) from None
    return {locus: int(letters[locus]) for locus, symbol in enumerate(symbols) if symbol != "*"}


def read_schemata(
    schemata: Mapping[str, float], alphabet: Alphabet
) -> tuple[Space, list[tuple[int, ...]], Targets]:
    """Turn a user's schemata and their frequencies into constraints, or raise InputError.

    A schema is text such as "1*0", which defines the loci that are not *. Return the schemata's space, each
    distinct tuple of defined loci, and the wanted frequencies in the tables over those tuples, end to end.
    """
    if not isinstance(schemata, Mapping) or not schemata:
        raise InputError("give at least one schema and its frequency, as in {'11*': 0.7}")
    space = _space(len(_symbols(str(next(iter(schemata))), alphabet)) or 1, alphabet)
    sizes = space.sizes.tolist()
    by_loci: dict[tuple[int, ...], dict[int, float]] = {}
    for schema, frequency in schemata.items():
        defined = read_schema(schema, space)
        cell = 0
        for locus, letter in defined.items():
            cell = cell * sizes[locus] + letter
        given = read_probability(frequency, f"the frequency of {schema}")
        if by_loci.setdefault(tuple(defined), {}).setdefault(cell, given) != given:
            raise InputError(f"the constraints cannot all hold: the schema {schema!r} has two frequencies")
    distinct_cliques(space, list(by_loci))  # It refuses tables that are too large to make.
    tables = [_scope_targets(loci, table_cells(sizes, loci), given) for loci, given in by_loci.items()]
    return space, list(by_loci), Targets(*(np.concatenate(part) for part in zip(*tables, strict=True)))


def _scope_targets(loci: tuple[int, ...], cells: int, given: dict[int, float]) -> Targets:
    """Return the targets of a table of so many `cells` over these loci, with the `given` frequencies by cell.

    The other cells share what is left equally, and are marked as lumped: only their sum is fixed. Raise
    InputError if the sum of all cannot be 1. `loci` serves only to word that error.
    """
    total = math.fsum(given.values())
    others = cells - len(given)
    if total > 1 + _ROUNDING or (not others and total < 1 - _ROUNDING):
        raise InputError(
            f"the constraints cannot all hold: the schemata on the loci {list(loci)} sum to {total:.15g}, "
            f"and must sum to {'at most ' if others else ''}1"
        )
    rest = (1 - total) / others if total < 1 - _ROUNDING else 0.0
    frequencies = np.full(cells, rest)
    frequencies[list(given)] = list(given.values())
    lumped = np.ones(cells, bool)
    lumped[list(given)] = False
    return Targets(frequencies, lumped)
