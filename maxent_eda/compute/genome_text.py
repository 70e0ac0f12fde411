"""Genomes as users see them: in Python, and as text that a spreadsheet leaves alone.

| alphabet | in Python | as text |
|---|---|---|
| 2 | integers | `0b0110` |
| other numbers | integers | `[0 3 11 2]` |
| letters | a `str` | `GATC`; `[G-TC]` if the alphabet has digits or signs, as numbers and formulas do |

Words such as `[TRUE]` and `[NA]` get the brackets too. A table of 0s and 1s keeps the `0b` even if some
locus has only one of them.
"""

import re
import reprlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words
from maxent_eda.compute.bits import unpack
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.core.errors import InputError
from maxent_eda.tabular.table import plain_genotype

# What pandas, R or a spreadsheet in some language would read as a missing value or a truth value.
_WORDS = re.compile("nan|NaN|(?i:na|null|none|true|false|wahr|falsch|vrai|faux|vero|falso|waar|onwaar)")
_as_numbers = np.vectorize(lambda value: value if isinstance(value, Real) else -1, otypes=[float])


def genome_texts(genomes: Words, lengths: Ints, alphabet: SpaceAlphabet = 2) -> Array:
    """The text of each row of an (individuals, words) array, locus 0 first, as an array of UTF-8 bytes."""
    space = Space(int(lengths.max()), alphabet)
    if space.letters or not space.is_binary:
        rows = zip(for_user(space.unpack(genomes.T), space), lengths.tolist(), strict=True)
        return np.array([_text(row[:length], space).encode() for row, length in rows], bytes)
    letters = np.empty((len(genomes), 2 + space.n), np.uint8)
    letters[:, :2] = tuple(b"0b")
    letters[:, 2:] = unpack(genomes.T, space.n) + ord("0")
    if lengths.min() < space.n:
        letters[:, 2:][np.arange(space.n) >= lengths[:, None]] = 0  # NumPy drops trailing zero bytes.
    return letters.view(f"S{2 + space.n}")[:, 0]


def key_text(key: bytes, space: Space) -> str:
    """Of one packed genome's bytes."""
    texts = genome_texts(np.frombuffer(key, np.uint64)[np.newaxis], np.array([space.n]), space.alphabet)
    return str(texts[0].decode())


def _text(genome: Any, space: Space) -> str:
    """Return the text of one row that `for_user` gave."""
    if not space.letters:
        return f"[{' '.join(map(str, genome.tolist()))}]"
    if space.letters == "01" and isinstance(space.alphabet, tuple):
        return f"0b{genome}"
    return f"{genome}" if space.letters.isalpha() and not _WORDS.fullmatch(genome) else f"[{genome}]"


def from_text(text: str, space: Space) -> list[int]:
    """The letters of a genome as `genome_texts` writes it, or as a person would."""
    letters: list[int] = _read(text, space, reprlib.repr(text)).tolist()
    return letters


def _read(text: str, space: Space, name: str) -> Array:
    letters, n = space.letters, space.n
    symbols: Sequence[str]
    if letters:
        word = text[1:-1] if len(text) == n + 2 and text[0] + text[-1] == "[]" else text
        # Case matters only where the alphabet has both.
        symbols = word.upper() if letters.isupper() else word.lower() if letters.islower() else word
    elif space.is_binary:
        symbols = plain_genotype(text).removeprefix("0b")
    else:
        symbols = (text[1:-1] if text[:1] + text[-1:] == "[]" else text).replace(",", " ").split()
    if len(symbols) != n:
        raise _refusal(name, space, f"its length is {len(symbols):,}")
    if isinstance(symbols, str):
        characters = space.characters if letters else np.array([["0", "1"]])
        matches = characters.view(np.uint32) == np.array([symbols]).view(np.uint32)[:, np.newaxis]
        row = np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
    else:
        row = np.array([int(symbol[:9]) if symbol.isdecimal() else -1 for symbol in symbols])
    if (wrong := (row < 0) | (row >= space.sizes)).any():
        raise _refusal(name, space, f"it has {symbols[wrong.argmax()]!r:.20} at locus {wrong.argmax()}")
    return row.astype(np.uint8)


def _refusal(name: str, space: Space, cause: str) -> InputError:
    return InputError(f"{name} is not a string of {described(space)}: {cause}")


def described(space: Space) -> str:
    if space.letters:
        letters = "their own loci in `alphabet`" if isinstance(space.alphabet, tuple) else space.letters
        return f"{space.n:,} letters of {letters}"
    if space.is_binary:
        return f"{space.n:,} 0/1 values"
    if space.sizes.min() < space.sizes.max():
        return f"{space.n:,} whole numbers from 0, each below its entry in `alphabet`"
    return f"{space.n:,} whole numbers from 0 to {space.sizes[0] - 1}"


def for_user(rows: Array, space: Space) -> Ints | list[str]:
    """Letters of shape (rows, n) as a new int64 array, or as a `str` for each row."""
    if not space.letters:
        return rows.astype(np.int64)
    characters = np.ascontiguousarray(space.characters[np.arange(space.n), rows])
    words: list[str] = characters.view(f"U{space.n}")[:, 0].tolist()
    return words


def from_user(values: Any, space: Space) -> Array:
    """One genome or more, as numbers or as text, to uint8 of shape (rows, n). It does not look at `ones`."""
    try:
        rows = np.asarray(values)
    except ValueError:
        rows = np.empty(0)
    is_column = rows.shape[1:] in ((), (1,))
    if rows.dtype.kind in "UO" and is_column and all(isinstance(text, str) for text in rows.flat):
        rows = np.array([_read(str(text), space, f"genome {row}") for row, text in enumerate(rows.flat)])
    rows = np.atleast_2d(rows)
    if rows.shape[1:] == (space.n,) and len(rows) and rows.dtype.kind in "biufO":
        numbers = _as_numbers(rows) if rows.dtype == object else rows
        is_letter = (numbers >= 0) & (numbers < space.sizes)
        if numbers.dtype.kind == "f":
            is_letter &= numbers == np.floor(numbers)
        if is_letter.all():
            return rows.astype(np.uint8)
        row, locus = np.argwhere(~is_letter)[0]
        raise _refusal(f"genome {row}", space, f"it has {rows.item(row, locus)!r:.20} at locus {locus}")
    wanted = "strings" if space.letters else f"of shape (rows, {space.n})"
    raise InputError(
        f"genomes must be {wanted}, with at least one row, each of {described(space)}; "
        f"found {reprlib.repr(values)}"
    )
