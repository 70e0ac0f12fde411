"""A rate is a probability that is written as a number, or as a multiple of 1/n such as `2.5/n`."""

import math
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticKnownError

from maxent_eda.core.settings import Mistake, Probability


def _plain_spelling(text: str) -> str:
    """Return a multiple of 1/n in its one spelling, such as "1/n" for "1.0 / N", or "2.5/n".

    Raise ValueError for any other text, such as a plain number or a negative multiple.
    """
    written, slash, divisor = (part.strip() for part in text.partition("/"))
    if not slash or not re.search("[a-z]", divisor, re.IGNORECASE):
        raise PydanticKnownError("float_type")  # It was meant as a number, and gets a number's message.
    try:
        multiple = float(written)
    except ValueError:
        multiple = math.nan
    if divisor.lower() != "n" or not 0 <= multiple < math.inf:
        fix = "; use a decimal point" if "," in written else ""
        raise ValueError(f"must be written like 0.01, 1/n or 2.5/n, not {text[:60]!r}{fix}")
    return repr(multiple + 0.0).removesuffix(".0") + "/n"


Rate = Probability | Annotated[str, AfterValidator(_plain_spelling)]


def rate_at(rate: Rate, n: int) -> float:
    """Return the probability that a rate gives on strings of n loci."""
    return float(rate.removesuffix("/n")) / n if isinstance(rate, str) else rate


def rate_mistakes(key: str, rate: Rate, n: int) -> Iterator[Mistake]:
    """Yield (key, cause) if the rate is above 1 at `n`, which is the problem's shortest length."""
    if rate_at(rate, n) > 1:
        yield key, f"must be at most 1, but {rate} is {rate_at(rate, n):g} where n is {n}"
