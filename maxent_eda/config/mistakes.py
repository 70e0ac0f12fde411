"""This module words a config's mistakes and collects them, so that the user hears of all at once."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from maxent_eda.config.spelling import fold, suggestion, why_not_a_number
from maxent_eda.core.errors import InputError
from maxent_eda.core.wording import shorten

MAX_MISTAKES = 100

Key = tuple[str, ...]  # the names that lead to a value, such as ("problem", "k")
Address = tuple[str | int, ...]  # a key, with the position in each list on the way

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most the limit of", "lt": "below"}
_CAUSES = {
    "missing": "is missing",
    "too_short": "has an empty list",
    "string_pattern_mismatch": "must be written file.py:name or module:name",
}


@dataclass(frozen=True)
class Origin:
    """An origin says where a value was written."""

    source: str  # a file, or the option that gave the value
    folders: tuple[Path, ...]  # where its paths are looked for, in order
    line: int = 0  # 0 if the source has no lines

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


@dataclass
class Mistakes:
    """These are the mistakes and notices so far. Each is kept once, though many points may repeat it."""

    lines: dict[str, int] = field(default_factory=dict)  # the line of each message
    notices: dict[str, None] = field(default_factory=dict)  # an ordered set

    def add(self, origin: Origin, key: Address, cause: str) -> None:
        """Record the message "origin: key: cause". At the limit of mistakes, raise InputError with all."""
        dotted = ".".join(part if part.isprintable() else repr(part) for part in key if isinstance(part, str))
        self.lines[": ".join(filter(None, [str(origin), shorten(dotted, 200), cause]))] = origin.line
        if len(self.lines) >= MAX_MISTAKES:
            raise InputError(f"{self}\nStopped at the limit of {MAX_MISTAKES} mistakes.")

    def fatal(self, origin: Origin, key: Key, cause: str) -> InputError:
        """Record a mistake that stops the reading, and return the error that lists all so far."""
        self.add(origin, key, cause)
        return InputError(str(self))

    def raise_any(self) -> None:
        if self.lines:
            raise InputError(str(self))

    def __str__(self) -> str:
        return "\n".join(sorted(self.lines, key=lambda message: self.lines[message]))


def explain(error: ValidationError, data: dict[str, Any], key: Key) -> Iterator[tuple[Address, str]]:
    """Yield (address, message) for each value that pydantic refused in `data`.

    `data` is what was validated, and `key` is where it lies in the config. An address is `key`, followed by
    the names and positions in lists that lead to the value.
    """
    errors: dict[Address, dict[str, Any]] = defaultdict(dict)
    for detail in error.errors():
        errors[(*key, *_address(detail, data))][detail["type"]] = detail
    # A list with a bad item also fails the union's other members, and may count as too short.
    outer = {address[:length] for address in errors for length in range(len(address))}
    return ((address, _cause(errors[address], address)) for address in errors if address not in outer)


def unknown_word(word: str, choices: Collection[str]) -> str:
    return f"{shorten(word)!r} is unknown; {suggestion(word, choices)}"


def unknown_label(noun: str, label: str, labels: Collection[str]) -> str:
    """Return the message for a `label` that is not among `labels`. `noun` is "algorithm" or "problem"."""
    cause = f"there is no {noun} labelled {label!r}"
    return f"{cause}; {suggestion(label, labels)}" if labels else cause


def not_one_value(value: object, address: Address) -> str:
    """Return the message for a list or mapping `value` where one value is wanted, with the likely fix.

    `address` is the value's path in the config, such as ("problem", "k"), and must not be empty.
    """
    key = [part for part in address if isinstance(part, str)]
    if not isinstance(value, list):
        return "takes one value, not a mapping; check the indentation"
    if key[0] in ("tuning", "record", "report"):
        return "takes one value, not a list"
    inner = f"{{{'.'.join(key[2:])}: [...]}}"
    fix = f"sweep: {inner} in this problem" if key[0] == "problems" else f"sweep: {{{'.'.join(key)}: [...]}}"
    if key[0] == "algorithms" and key[2:] != ["type"]:
        fix += f", or to pick the best, tune: {inner}"
    return f"takes one value, not a list; to try several, write {fix}"


def _address(detail: Any, data: Any) -> Iterator[str | int]:
    """Yield the keys and positions that lead from `data` to the value that one of pydantic's errors is about.

    `detail` is an item of `ValidationError.errors()`, and `data` is what was validated. The result is the
    error's `loc`, without the names that pydantic gives to the members of unions.
    """
    for part in detail["loc"]:
        is_key = isinstance(data, dict) and part in data
        if is_key or (isinstance(data, tuple | list) and isinstance(part, int)):
            data = data[part]
            yield part
    if detail["type"] == "missing":
        yield detail["loc"][-1]


def _cause(details: dict[str, Any], address: Address) -> str:
    """Return one message that says what is wrong with the value at `address`, its path in the config.

    `details` has the items of `ValidationError.errors()` about that value, at least one, by their "type".
    """
    value = next(iter(details.values()))["input"]
    # Each member of a union gives an error. One that accepted the value's type has the most to say.
    for kind, detail in details.items():
        if not kind.endswith("_type") and kind != "literal_error":
            may_be_digits = kind == "less_than_equal" and address[-1] == "alphabet"
            hint = "; if these digits are the letters, put them in quotes" if may_be_digits else ""
            return _CAUSES.get(kind) or _broken_rule(detail) + hint
    takes_list = "tuple_type" in details or "list_type" in details
    if value is None:
        return "has no value"
    if isinstance(value, str):
        if fold(value) == fold("bisect") and address[-1] == "population":
            return "to find it by bisection, write tune: {population: bisect} in an algorithm"
        if address[-2:-1] == ("alphabet",) and value.isalpha():
            return "a list has the number of letters of each locus; letters are one word, as in ACGT"
        if "int_type" in details or "float_type" in details:
            return why_not_a_number(value, whole="float_type" not in details)
        if "bool_type" in details:
            return f"must be true or false, not {shorten(value)!r}"
        if "literal_error" in details:
            words = re.findall("'(.*?)'", details["literal_error"]["ctx"]["expected"])
            return unknown_word(value, words) + (" (a list is allowed too)" if takes_list else "")
    if takes_list:
        return "needs a list where it has none; check the square brackets"
    if "dict_type" in details:
        return "must be a mapping such as {name: value}"
    return not_one_value(value, address)


def _broken_rule(detail: Any) -> str:
    """Return the message for an item of `ValidationError.errors()`.

    It names the bound that the value passed or, for any other error, repeats the validator's words.
    """
    context = detail.get("ctx", {})
    value = detail["input"]
    for bound, words in _BOUNDS.items():
        if bound in context:
            limit = context[bound]
            cause = f"must be {words if limit > 1 else words.removesuffix(' the limit of')} {limit:,.15g}"
            is_percent = limit == 1 and isinstance(value, float) and 1 < value <= 100
            fix = f"; for {value:g}% write {value / 100:g}" if is_percent else ""
            return f"{cause}, not {str(value).removesuffix('.0')}{fix}"
    return str(context.get("error", detail["msg"]))
