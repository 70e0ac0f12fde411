"""This module validates the keys `alphabet` and `ones`, as users write them."""

import re
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from maxent_eda.core.settings import Mistake

MAX_LETTERS = 256  # of one locus

_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# These names would otherwise pass for their own letters.
_NAMES = {
    "dna": "ACGT",
    "rna": "ACGU",
    "protein": _AMINO_ACIDS,
    "amino": _AMINO_ACIDS,
    "binary": "2",
    "bits": "2",
}
_SIZE = re.compile(r"[1-9][0-9]{0,2}")


def _checked_letters(letters: str) -> str:
    """Return an alphabet that is written as a text of 2 to 256 distinct letters, such as "ACGT", as it is.

    Raise ValueError for any other text, for one with a space, a comma, * or an unprintable character, and for
    one that seems meant as a name ("dna"), a number ("20") or a range ("a-z").
    """
    if meant := _NAMES.get(letters.lower()):
        raise ValueError(f"takes letters or their number, not a name; for {letters} write {meant}")
    if _SIZE.fullmatch(letters) and 2 <= int(letters) <= MAX_LETTERS and letters not in ("12", "123"):
        raise ValueError(f"is the text {letters!r}; for {letters} letters, write it without quotes")
    if re.fullmatch(r"(\w[-–]\w)+|[0-9]+\.[0-9]+", letters):
        raise ValueError(f"must be a whole number, or every letter as in ACGT, not {letters[:60]!r}")
    if not 2 <= len(letters) <= MAX_LETTERS:
        raise ValueError(f"needs from 2 to {MAX_LETTERS} letters, as in ACGT, not {len(letters):,}")
    if any(letter.isspace() or letter in ",*" or not letter.isprintable() for letter in letters):
        raise ValueError(f"must be written like ACGT, without spaces, commas or *, not {letters[:60]!r}")
    if repeated := next((letter for letter in letters if letters.count(letter) > 1), None):
        raise ValueError(f"has the letter {repeated} twice")
    return letters


def _low_and_high(ones: int | tuple[int, ...]) -> tuple[int, ...]:
    limits = (ones, ones) if isinstance(ones, int) else ones
    if len(limits) != 2 or limits[0] > limits[1]:
        raise ValueError("must be one number, or [low, high] with the lower first")
    return limits


_Size = Annotated[int, Field(ge=2, le=MAX_LETTERS)]
_Count = Annotated[int, Field(ge=0)]

Letters = Annotated[str, AfterValidator(_checked_letters)]
Alphabet = _Size | tuple[_Size, ...] | Letters  # a number of letters, one for each locus, or the letters
if TYPE_CHECKING:
    Ones = tuple[int, ...]  # once it is validated
else:
    Ones = Annotated[_Count | tuple[_Count, ...], AfterValidator(_low_and_high)]


def space_mistake(
    n: int, alphabet: Alphabet | tuple[str, ...], ones: tuple[int, ...] | None
) -> Mistake | None:
    """Return (key, cause) for the first conflict between `n`, `alphabet` and `ones`, or None if they agree.

    `n` is the number of loci. `alphabet` is a number of letters, the letters as a text, or a tuple with an
    entry for each locus. `ones` is the (least, most) number of 1s in a string, or None. Each must already
    have been validated on its own. The key is "alphabet" or "ones", and the cause is a clause for a message.
    """
    if isinstance(alphabet, tuple) and len(alphabet) != n:
        return "alphabet", f"needs one number for each of the {n:,} loci, but has {len(alphabet):,}"
    sizes = set(alphabet) if isinstance(alphabet, tuple) else {alphabet}
    if ones and sizes != {2}:
        return "ones", "applies only to strings of 0s and 1s"
    if ones and ones[0] > n:
        return "ones", f"asks for at least {ones[0]:,} ones, but n is {n:,}"
    return None
