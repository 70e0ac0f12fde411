"""These types are for settings that take a number or, in its place, an expression in n or a user's code."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeGuard

from pydantic import AfterValidator, BeforeValidator, WrapValidator
from pydantic_core import PydanticKnownError

from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import is_expression, plain_spelling, value_at
from maxent_eda.core.settings import CodeReference, Mistake, Probability

RATE_KEYS = ("mutation", "margin")
CODE_KEYS = ("function", "feasible", "optimum", "class", "crossover", "mutation")  # may name a user's code


def is_code(value: object) -> TypeGuard[str]:
    """Return whether the value of one of the CODE_KEYS names code, as "file.py:name" or "module:name"."""
    return isinstance(value, str) and ":" in value


def _meant_as_code(value: object) -> object:
    if is_code(value) or (isinstance(value, str) and value.lower().endswith(".py")):
        return value
    raise PydanticKnownError("string_type")  # The message then comes from the setting's other forms.


def _expression(text: str) -> str:
    if not is_expression(text):
        raise PydanticKnownError("float_type")  # It was meant as a number, and gets a number's message.
    return plain_spelling(text)


def _count_or_expression(value: Any, as_count: Callable[[Any], int]) -> int | str:
    return plain_spelling(value) if isinstance(value, str) and is_expression(value) else as_count(value)


Code = Annotated[CodeReference, BeforeValidator(_meant_as_code)]
Expression = Annotated[str, AfterValidator(_expression)]

# A rate keeps its expression, since the instances of one problem may differ in n.
Rate = Probability | Expression
RateOrCode = Probability | Code | Expression

# Put last in `Annotated[int, ...]`, this lets a count be written as an expression. The config's loader
# replaces that by its value, in config/counts.py, so all other code sees an int.
MAY_DEPEND_ON_N = WrapValidator(_count_or_expression)


def rate_mistakes(key: str, rate: float | str, lengths: Iterable[int], most: float = 1) -> Iterator[Mistake]:
    """Yield (key, cause) if an expression is not from 0 to `most` on strings of each of these lengths."""
    for n in () if is_code(rate) else lengths:
        try:
            value = value_at(rate, n)
        except InputError as error:
            yield key, str(error)
            return
        if not 0 <= value <= most:
            bound = "at least 0" if value < 0 else f"at most {most:g}"
            yield key, f"must be {bound}, but {rate} is {value:g} where n is {n}"
            return
