"""This module reads words and numbers however people spell them, and suggests what a misspelling meant.

Numbers have rules of their own here, since YAML reads 1e-2 as text and 010 as eight, and pydantic reads
1.000 as one.
"""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from functools import lru_cache

from maxent_eda.config.limits import MAX_DIGITS
from maxent_eda.core.wording import shorten

NULLS = ("", "~", "null", "Null", "NULL")
TRUTH_VALUES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_NUMBER = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,4}})?")
_INFINITY = re.compile(r"([-+]?)\.?inf(?:inity)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[,.' \xa0\u202f][0-9]{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")


@lru_cache(maxsize=1024)
def fold(word: str) -> str:
    """Return a form that is the same whatever the word's case, separators, or British or American ending."""
    plain = unicodedata.normalize("NFKC", word).casefold()
    return re.sub(r"[-‐–_\s]", "", plain).replace("our", "or").replace("ise", "ize")


def match(word: str, names: Collection[str]) -> str | None:
    """Return the name of which `word` is a spelling, or None."""
    return str(word) if word in names else next((name for name in names if fold(name) == fold(word)), None)


def nearest(word: str, names: Collection[str]) -> str | None:
    """Return the name that `word` misspells, abbreviates or extends, or None if no name is close."""
    by_fold = {fold(name): name for name in names}
    typed = fold(word[:60])
    close = difflib.get_close_matches(typed, by_fold, n=1, cutoff=0.7)
    close += [name for name in by_fold if min(len(name), len(typed)) > 2 and (name in typed or typed in name)]
    return by_fold[close[0]] if close else None


def suggestion(word: str, names: Collection[str]) -> str:
    """Return the end of an error message: "did you mean ...?" or, if no name is close, all the names."""
    near = nearest(word, names)
    return f"did you mean {near!r}?" if near else "choose from " + ", ".join(names)


def to_int(text: str) -> int | None:
    """Return the whole number that a text such as 5e3 spells, or None. 1.000 is ambiguous, and gives None."""
    number = _decimal(text)
    if number is None or _GROUPED.fullmatch(text) or number.adjusted() >= MAX_DIGITS:
        return None
    return int(number) if number == int(number) else None


def to_float(text: str, allow_infinite: bool) -> float | None:
    """Return the number that a text spells, or None."""
    if allow_infinite and (infinity := _INFINITY.fullmatch(text)):
        return float(infinity[1] + "inf")
    number = _decimal(text)
    return None if number is None or math.isinf(number) else float(number) + 0.0  # The sum turns -0 into 0.


def number_type(text: str) -> type | None:
    """Return `int` or `float` if the text looks like such a number, even a mistyped one, and else None."""
    if _INTEGER.fullmatch(text):
        return int
    is_special = text.lower().lstrip("+-") in (".inf", ".nan")
    return float if is_special or _NUMBER.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text) else None


def is_text(word: str) -> bool:
    """Return whether a word without quotes is text, as opposed to a number, a truth value or null."""
    return word.lower() not in TRUTH_VALUES and word not in NULLS and number_type(word) is None


def why_not_a_number(text: str, whole: bool) -> str:
    """Return the message for a text that was refused as a number, with the likely fix.

    `whole` says that a whole number was wanted.
    """
    number = _decimal(text)
    if number is not None and number.adjusted() >= MAX_DIGITS:
        return f"has more digits than the limit of {MAX_DIGITS}" if whole else f"{shorten(text)} is too large"
    fixes = []
    if _GROUPED.fullmatch(text):
        fixes.append(re.sub(r"\D", "", text) + " without separators")
    if _DECIMAL_COMMA.fullmatch(text) and not (fixes and whole):
        fixes.append(text.replace(",", ".") + " with a decimal point")
    if percent := re.fullmatch(r"([0-9]+\.?[0-9]*) ?%", text[:20]):
        fixes.append(f"{float(percent[1]) / 100:g}")
    if ratio := re.fullmatch(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,9})", text):
        fixes.append(repr(int(ratio[1]) / int(ratio[2])))
    if power := re.fullmatch(r"10(?:\^|\*\*)(-?[0-9]+)", text):
        fixes.append(f"1e{power[1]}")
    fix = "; write " + shorten(" or ".join(fixes), 200) if fixes else ""
    return f"must be {'a whole number' if whole else 'a number'}, not {shorten(text)!r}{fix}"


def _decimal(text: str) -> Decimal | None:
    spelt = text.strip().replace("−", "-")
    return Decimal(spelt) if _NUMBER.fullmatch(spelt) else None
