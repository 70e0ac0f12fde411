"""Users see genomes as Python values, and as text that a spreadsheet leaves alone.

| alphabet | in Python | as text |
|---|---|---|
| 2 | integers | `0b0110` |
| other numbers | integers | `[0 3 11 2]` |
| letters | a `str` | `GATC`; `[G-TC]` if the alphabet has digits or signs, as numbers and formulas do |
| named parameters, as in parameters.py | a `dict` | a JSON object |

Words such as `[TRUE]` and `[NA]` get the brackets too. A table of 0s and 1s keeps the `0b` even if some
locus has only one of them.
"""

import re
import reprlib
from numbers import Real
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Array, Ints, Words
from maxent_eda.compute.bits import unpack
from maxent_eda.compute.packing import unpack_into
from maxent_eda.compute.parameters import as_dicts, as_json, from_dicts
from maxent_eda.compute.space import Space, SpaceAlphabet
from maxent_eda.core.errors import InputError
from maxent_eda.tabular.table import plain_genotype

# What pandas, R or a spreadsheet in some language would read as a missing value or a truth value.
_WORDS = re.compile("nan|NaN|(?i:na|null|none|true|false|wahr|falsch|vrai|faux|vero|falso|waar|onwaar)")
_as_numbers = np.vectorize(lambda value: value if isinstance(value, Real) else -1, otypes=[float])


def genome_texts(genomes: Words, lengths: Ints, alphabet: SpaceAlphabet = 2) -> Array:
    """Return the text of each packed genome, locus 0 first, as an array of UTF-8 byte strings.

    `genomes` has the shape (individuals, words), and `lengths` has the number of loci of each. `alphabet` is
    a number of letters or the letters as text, for all loci or in a tuple for each. Bits are written as
    `0b0110`, other numbers as `[0 3 11]`, and letters as `GATC`, in brackets if a spreadsheet might alter
    them.
    """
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


def packed(keys: list[bytes], space: Space) -> Words:
    """Return as (words, individuals) the genomes whose packed bytes are `keys`."""
    return _words_by_row(keys, space).T.copy()


def _words_by_row(keys: list[bytes], space: Space) -> Words:
    """Return the genomes whose packed bytes are `keys` as a read-only array, (individuals, words)."""
    return np.frombuffer(b"".join(keys), np.uint64).reshape(len(keys), space.words)


def key_text(key: bytes, space: Space) -> str:
    """Return the text of a packed genome that is given as bytes, as `genome_bytes` makes them."""
    (string,) = users_strings([key], space)
    if space.parameters:
        return as_json(string)
    if space.is_binary and not space.letters:
        digits: bytes = (string + ord("0")).astype(np.uint8).tobytes()
        return "0b" + digits.decode()
    return _text(string, space)


def _text(genome: Any, space: Space) -> str:
    """Return one genome as text that a spreadsheet leaves alone.

    `genome` is a `str` if the space has letters, and otherwise an array of numbers, written as "[0 2 1]". A
    `str` follows `0b` if each locus has its own letters and all are 0 or 1. Otherwise it gets brackets if the
    alphabet has digits or signs, or if it spells a word such as NA or TRUE.
    """
    if not space.letters:
        return f"[{' '.join(map(str, genome.tolist()))}]"
    if space.letters == "01" and isinstance(space.alphabet, tuple):
        return f"0b{genome}"
    return f"{genome}" if space.letters.isalpha() and not _WORDS.fullmatch(genome) else f"[{genome}]"


def from_text(text: str, space: Space, name: str = "") -> Array:
    """Return the n letter numbers, as uint8, of a genome that `genome_texts` or a person wrote.

    A letter's number is its position in its locus's alphabet. For a wrong length or letter, it raises an
    InputError that calls the text `name`, or else quotes it. It does not check the limit on the ones.
    """
    name = name or reprlib.repr(text)
    symbols = _symbols(text, space)
    if len(symbols) != space.n:
        raise _refusal(name, space, f"its length is {len(symbols):,}")
    if isinstance(symbols, str):
        characters = space.characters if space.letters else np.array([["0", "1"]])
        matches = characters.view(np.uint32) == np.array([symbols]).view(np.uint32)[:, np.newaxis]
        row = np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
    else:
        row = np.array([int(symbol[:9]) if symbol.isdecimal() else -1 for symbol in symbols])
    if (wrong := (row < 0) | (row >= space.sizes)).any():
        raise _refusal(name, space, f"it has {symbols[wrong.argmax()]!r:.20} at locus {wrong.argmax()}")
    return row.astype(np.uint8)


def _symbols(text: str, space: Space) -> str | list[str]:
    """Split a genome's text into one symbol for each locus, without brackets or `0b`. Nothing is checked.

    It returns a `str` with a character for each locus if the space has letters or is binary, and otherwise a
    list of numbers as text. Letters take the alphabet's case, unless that has both.
    """
    has_brackets = text.startswith("[") and text.endswith("]")
    if space.letters:
        word = text[1:-1] if has_brackets and len(text) == space.n + 2 else text
        # Case matters only where the alphabet has both.
        if space.letters.isupper():
            return word.upper()
        return word.lower() if space.letters.islower() else word
    if space.is_binary:
        return plain_genotype(text).removeprefix("0b")
    return (text[1:-1] if has_brackets else text).replace(",", " ").split()


def _refusal(name: str, space: Space, cause: str) -> InputError:
    return InputError(f"{name} is not a string of {described(space)}: {cause}")


def described(space: Space) -> str:
    """Return the words for what a string of the space holds, such as "8 letters of ACGT", for a message."""
    if space.letters:
        letters = "their own loci in `alphabet`" if isinstance(space.alphabet, tuple) else space.letters
        return f"{space.n:,} letters of {letters}"
    if space.is_binary:
        return f"{space.n:,} 0/1 values"
    if space.sizes.min() < space.sizes.max():
        return f"{space.n:,} whole numbers from 0, each below its entry in `alphabet`"
    return f"{space.n:,} whole numbers from 0 to {space.sizes[0] - 1}"


def for_user(rows: Array, space: Space) -> Any:
    """Convert letter numbers of shape (rows, n) to the form that a user's code gets.

    That is a new dict for each row if the space has parameters, a `str` for each if the alphabet is text, and
    otherwise a new int64 array.
    """
    if space.parameters:
        return as_dicts(rows, space.parameters)
    if not space.letters:
        return rows.astype(np.int64)
    characters = np.ascontiguousarray(space.characters[np.arange(space.n), rows])
    words: list[str] = characters.view(f"U{space.n}")[:, 0].tolist()
    return words


def users_strings(keys: list[bytes], space: Space) -> Any:
    """Return the genomes whose packed bytes are `keys` in the form that `for_user` gives."""
    rows = np.empty((len(keys), space.n), np.int64)
    unpack_into(_words_by_row(keys, space), space.width, rows)
    return for_user(rows, space) if space.parameters or space.letters else rows


def from_user(values: Any, space: Space) -> Array:
    """Convert one genome or several, as a user writes them, to uint8 letter numbers of shape (rows, n).

    It raises InputError for a wrong shape or letter, but does not check the limit on the ones.
    """
    if space.parameters:
        return from_dicts(values, space.parameters)
    try:
        rows = np.asarray(values)
    except ValueError:
        rows = np.empty(0)
    is_column = rows.shape[1:] in ((), (1,))
    if rows.dtype.kind in "UO" and is_column and all(isinstance(text, str) for text in rows.flat):
        rows = np.array([from_text(str(text), space, f"genome {row}") for row, text in enumerate(rows.flat)])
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
