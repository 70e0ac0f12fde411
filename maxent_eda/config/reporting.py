"""These are the settings of the section `report`. The command line and `load` read theirs alike."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from maxent_eda.config.mistakes import unknown_word
from maxent_eda.config.spelling import to_float, to_int, why_not_a_number
from maxent_eda.core.errors import InputError
from maxent_eda.core.expressions import count_at, is_expression, plain_spelling
from maxent_eda.core.settings import Settings
from maxent_eda.core.wording import shorten

Metric = Literal["fitness", "evaluations", "aocc"]
Budget = int | str  # a number of evaluations, or an expression in n
Target = float | str  # a fitness, or a percentage such as "95%"

PAGE_WIDTH = 7.0  # inches: both columns of a paper

_DOLLAR = re.compile(r"(?<!\\)\$")
_LINESTYLES = {"solid": "-", "dashed": "--", "dashdot": "-.", "dotted": ":", "none": "none"}
_MARKERS = ("none", *"os^v<>DdPXphH8*.+x1234|_")


def read_budget(value: object) -> Budget:
    """Return the whole number or the expression that a value spells, or raise InputError."""
    text = str(value).strip()
    if is_expression(text):
        return plain_spelling(text)
    count = to_int(text)
    if count is None:
        raise InputError(why_not_a_number(text, whole=True))
    if count < 1:
        raise InputError(f"must be at least 1, not {count}")
    return count


def budget_at(budget: Budget, lengths: Collection[int], stored: int) -> int:
    """Return the budget in evaluations, or raise InputError if it is not from 1 to the `stored` budget.

    `lengths` has each n among the instances of the problem.
    """
    counts = {budget} if isinstance(budget, int) else {count_at(budget, n) for n in lengths}
    if len(counts) > 1:
        raise InputError(f"{budget} has no single value, since the problem's instances differ in n")
    (count,) = counts
    asked = f"{count:,}" if isinstance(budget, int) else f"{budget}, which is {count:,},"
    if count < 1:
        raise InputError(f"{asked} must be at least 1")
    if count > stored:
        raise InputError(f"{asked} is more than the trials' {stored:,} evaluations")
    return count


def read_target(value: object) -> Target:
    """Return the fitness that a value spells, or its percentage as in "95%". Otherwise raise InputError."""
    text = str(value).strip()
    digits = text.removesuffix("%").rstrip()
    number = to_float(digits, allow_infinite=False)
    if number is None:
        raise InputError(why_not_a_number(digits, whole=False).replace("number", "fitness or a percentage"))
    if digits == text:
        return number
    if not 0 <= number <= 100:
        raise InputError(f"a percentage must be from 0 to 100, not {shorten(text)}")
    return f"{number:.15g}%"


def maths_parts(name: str) -> list[str]:
    r"""Split a style's name at its dollar signs: text, maths, text and so on. In text, `\$` becomes `$`."""
    return [part if index % 2 else part.replace(r"\$", "$") for index, part in enumerate(_DOLLAR.split(name))]


class Style(Settings):
    """A style says how an algorithm looks in figures. LaTeX tables use its name too."""

    name: str | None = Field(None, max_length=200)
    color: str | None = None
    marker: str | None = None
    linestyle: str | None = None

    @field_validator("name")
    @classmethod
    def _can_be_set(cls, name: str | None) -> str | None:
        if name is None:
            return None
        if not name.strip():
            raise ValueError("cannot be empty")
        if not name.replace("\N{NO-BREAK SPACE}", " ").isprintable():
            raise ValueError(r"has a control character; write maths such as \beta in 'single quotes'")
        parts = maths_parts(name)
        if len(parts) % 2 == 0:
            raise ValueError(r"has a $ that is never closed; for a dollar sign, write \$")
        for maths in parts[1::2]:
            _check_maths(maths)
        return name

    @field_validator("color")
    @classmethod
    def _is_a_colour(cls, colour: str | None) -> str:
        from matplotlib.colors import is_color_like

        if colour is None:
            raise ValueError('has no value; a # starts a comment, so write "#0072b2" in quotes')
        for spelling in (colour, colour.lower()):
            if is_color_like(spelling):
                return spelling
        raise ValueError(f'must be a name such as red, or a code such as "#0072b2", not {shorten(colour)!r}')

    @field_validator("marker")
    @classmethod
    def _is_a_marker(cls, marker: str | None) -> str | None:
        return None if marker is None else _one_of(marker, _MARKERS)

    @field_validator("linestyle")
    @classmethod
    def _is_a_linestyle(cls, linestyle: str | None) -> str | None:
        if linestyle is None or linestyle in _LINESTYLES.values():
            return linestyle
        return _LINESTYLES[_one_of(linestyle, _LINESTYLES)]


def _one_of(word: str, choices: Collection[str]) -> str:
    """Return the word, in lower case unless it is one of the choices as it is, or raise ValueError."""
    for spelling in (word, word.lower()):
        if spelling in choices:
            return spelling
    raise ValueError(unknown_word(word, choices))


def _check_maths(maths: str) -> None:
    """Raise ValueError unless matplotlib can set the maths, which is what stood between two dollar signs."""
    from matplotlib.mathtext import MathTextParser

    if not maths.strip():
        raise ValueError("has nothing between two $; write maths between single dollar signs")
    try:
        MathTextParser("path").parse(f"${maths}$")
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"^\w+Exception: |(, found.*|\s+\(at char.*)$", "", str(error).splitlines()[-1])
        hint = "; check its braces" if cause.startswith("Expected") else f": {cause}"
        raise ValueError(f"cannot set ${shorten(maths)}${hint}") from None


def _ordered(bounds: tuple[float, ...]) -> tuple[float, ...]:
    if len(bounds) != 2 or bounds[0] == bounds[1]:
        raise ValueError("must be two different numbers, as in [0, 100]")
    return tuple(sorted(bounds))


_Bounds = Annotated[tuple[float, ...], AfterValidator(_ordered)]
_Target = Annotated[Target, AfterValidator(read_target)]


class ReportSettings(Settings):
    metric: Metric | None = None
    baseline: str | None = None
    bounds: _Bounds | dict[str, _Bounds] | None = None
    budget: Annotated[Budget, AfterValidator(read_budget)] | None = None
    target: _Target | dict[str, _Target] | None = None
    width: float = Field(PAGE_WIDTH, ge=3, le=20)
    styles: dict[str, Style] = Field(default_factory=dict)

    def changed(self) -> dict[str, Any]:
        """Return as plain data the settings that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)
