"""The base of every settings class, and the value types that they share."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class HoldsPath:
    """Marks a text field that the config loader resolves against the config's folder."""

    suffix: str = ""  # With ".py", only the part before the colon of `file.py:name` is a path.


MAX_LOCI = 1_000_000

Probability = Annotated[float, Field(ge=0, le=1)]
Loci = Annotated[int, Field(ge=1, le=MAX_LOCI)]
PathPattern = Annotated[str, HoldsPath()]
CodeReference = Annotated[str, HoldsPath(".py"), Field(pattern=r"^.+:[^\W\d][\w.]*$")]

Mistake = tuple[str, str]  # the key, and what is wrong with its value
