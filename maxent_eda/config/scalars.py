"""Numbers and truth values as people type them. YAML's own rules make 1e-2 text and 010 eight."""

import math
import re
from decimal import Decimal

from maxent_eda.config.limits import MAX_DIGITS
from maxent_eda.config.mistakes import shorten
from maxent_eda.config.tree import Scalar

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,4}})?")
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_INFINITY = re.compile(r"([-+]?)\.?inf(?:inity)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[,.' \xa0\u202f][0-9]{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class BadValue(Exception):
    """Its text is the cause, and the likely fix."""


def to_int(text: str) -> int:
    if _GROUPED.fullmatch(text):  # 1.000 too: to half the world it is a thousand
        raise _not_a_number(text, "a whole number")
    number = _decimal(text, "a whole number")
    if number.adjusted() >= MAX_DIGITS:
        raise BadValue(f"has more digits than the limit of {MAX_DIGITS}")
    if number != int(number):
        raise BadValue(f"must be a whole number, not {text}")
    return int(number)


def to_float(text: str, allow_infinite: bool = False) -> float:
    if allow_infinite and (infinity := _INFINITY.fullmatch(text)):
        return float(infinity[1] + "inf")
    number = float(_decimal(text, "a number")) + 0.0  # without the sign of -0
    if not math.isfinite(number):
        raise BadValue(f"{text} is too large")
    return number


def to_bool(text: str) -> bool:
    truth = (_TRUTH | {"1": True, "0": False}).get(text.lower())
    if truth is None:
        raise BadValue(f"must be true or false, not {shorten(text)!r}")
    return truth


def to_text(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise BadValue("is not Unicode text")
    return text


def untyped(scalar: Scalar) -> str | float | bool | None:
    """A value that no settings class describes, such as an option of a user's algorithm."""
    text = scalar.text
    if scalar.quoted:
        return to_text(text)
    if scalar.is_null:
        return None
    if text.lower() in _TRUTH:
        return to_bool(text)
    if _INTEGER.fullmatch(text):
        return to_int(text)
    if (
        _NUMBER.fullmatch(text)
        or _DECIMAL_COMMA.fullmatch(text)
        or text.lower().lstrip("+-") in (".inf", ".nan")
    ):
        return to_float(text, allow_infinite=True)
    return to_text(text)


def _decimal(text: str, wanted: str) -> Decimal:
    if len(text) > 4 * MAX_DIGITS:
        raise BadValue(f"must be {wanted} within the limit of {MAX_DIGITS} digits")
    spelt = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(spelt):
        raise _not_a_number(text, wanted)
    return Decimal(spelt)


def _not_a_number(text: str, wanted: str) -> BadValue:
    fixes = []
    if _GROUPED.fullmatch(text):
        fixes.append(re.sub(r"\D", "", text) + " without separators")
    if _DECIMAL_COMMA.fullmatch(text) and not (fixes and "whole" in wanted):
        fixes.append(text.replace(",", ".") + " with a decimal point")
    if percent := re.fullmatch(r"([0-9]+\.?[0-9]*) ?%", text[:20]):
        fixes.append(f"{float(percent[1]) / 100:g}")
    if ratio := re.fullmatch(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,9})", text):
        fixes.append(repr(int(ratio[1]) / int(ratio[2])))
    if power := re.fullmatch(r"10(?:\^|\*\*)(-?[0-9]+)", text):
        fixes.append(f"1e{power[1]}")
    fix = "; write " + " or ".join(fixes) if fixes else ""
    return BadValue(f"must be {wanted}, not {shorten(text)!r}{fix}")
