"""The alphabet of a measured landscape is inferred from its genotypes."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from itertools import chain
from statistics import median_high

from maxent_eda.core.alphabet import MAX_LETTERS
from maxent_eda.core.errors import InputError

BITS = "01"
# Slips of the hand grow more slowly than a table. A letter that r genotypes have is taken for one
# if a typical letter is in at least this many times r² of them.
_RARITY = 6


def letters_of(genotypes: Collection[str], blame: Callable[[str, str], InputError]) -> str:
    """Return the sorted letters that occur in the genotypes, or "01" if they have only 0s and 1s.

    A letter may be a typo if it is rare, is no plain letter or digit, or is a digit among letters or the
    reverse. Then, or if there are too few or too many letters, it raises the error that
    `blame(genotype, cause)` returns.
    """
    having = Counter(chain.from_iterable(map(set, genotypes)))
    if having.keys() <= set(BITS):
        return BITS
    commonest, most = having.most_common(1)[0]
    typical = max(median_high(having.values()), most // 4)  # Many different slips pull the median down.
    usual = [
        letter
        for letter in sorted(having)
        if letter.isalnum()
        and unicodedata.is_normalized("NFKC", letter)  # A full-width Ａ is no second letter beside A.
        and letter.isdigit() == commonest.isdigit()
        and _RARITY * having[letter] ** 2 > typical
    ]
    if doubtful := having.keys() - usual:
        genotype = next(genotype for genotype in genotypes if not doubtful.isdisjoint(genotype))
        letter = min(doubtful.intersection(genotype))
        guess = "a stop codon" if letter in "*_" else "a typo"
        cause = (
            f"has {letter!r}, which is in {having[letter]:,} of the {len(genotypes):,} genotypes "
            f"and may be {guess}"
        )
        if len(usual) > 1:
            cause += f'; correct it, or to leave such genotypes out write alphabet: "{"".join(usual)}"'
        if letter not in "*," and letter.isprintable():
            cause += ". If it is a letter, write all the letters in `alphabet`"
        raise blame(genotype, cause)
    if not 2 <= len(usual) <= MAX_LETTERS:
        cause = f"and the others have {len(usual):,} letters, but an alphabet needs from 2 to {MAX_LETTERS}"
        raise blame(next(iter(genotypes)), cause)
    return "".join(usual)
