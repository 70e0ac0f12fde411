"""This module has the base of every settings class, and the value types that they share."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A subclass's fields are the keys of a config, and their annotations say how a value may be written."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    last_keys: ClassVar[tuple[str, ...]] = ()  # inherited keys to write after those of a subclass


Kind = TypeVar("Kind", bound=Settings)


def by_type(*kinds: type[Kind]) -> dict[str, type[Kind]]:
    """Return settings classes by each name that their key `type` allows."""
    return {name: kind for kind in kinds for name in get_args(kind.model_fields["type"].annotation)}


@dataclass(frozen=True)
class HoldsPath:
    """This marks a text field that the config loader resolves against the config's folder."""

    suffix: str = ""  # With ".py", only the part before the colon of `file.py:name` is a path.


MAX_LOCI = 1_000_000

Probability = Annotated[float, Field(ge=0, le=1)]
Loci = Annotated[int, Field(ge=1, le=MAX_LOCI)]
PathPattern = Annotated[str, HoldsPath()]
CodeReference = Annotated[str, HoldsPath(".py"), Field(pattern=r"^.+:[^\W\d][\w.]*$")]

Mistake = tuple[str, str]  # the key, and what is wrong with its value
