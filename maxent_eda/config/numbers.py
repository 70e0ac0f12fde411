"""Numbers as people type them. YAML's own rules make 1e-2 text and 010 eight; pydantic's make 1.000 one."""

import math
import re
from decimal import Decimal

from maxent_eda.config.limits import MAX_DIGITS
from maxent_eda.config.mistakes import shorten

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_NUMBER = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,4}})?")
_INFINITY = re.compile(r"([-+]?)\.?inf(?:inity)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[,.' \xa0\u202f][0-9]{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")


def to_int(text: str) -> int | None:
    number = _decimal(text)
    # 1.000 is grouped too: to half the world it is a thousand.
    if number is None or _GROUPED.fullmatch(text) or number.adjusted() >= MAX_DIGITS:
        return None
    return int(number) if number == int(number) else None


def to_float(text: str, allow_infinite: bool) -> float | None:
    if allow_infinite and (infinity := _INFINITY.fullmatch(text)):
        return float(infinity[1] + "inf")
    number = _decimal(text)
    return None if number is None or math.isinf(number) else float(number) + 0.0  # without the sign of -0


def number_type(text: str) -> type | None:
    """The type of number that a text looks like, where no settings class says what it should be."""
    if _INTEGER.fullmatch(text):
        return int
    is_special = text.lower().lstrip("+-") in (".inf", ".nan")
    return float if is_special or _NUMBER.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text) else None


def why_not_a_number(text: str, whole: bool) -> str:
    """The cause, and the likely fix."""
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
