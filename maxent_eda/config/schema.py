"""This module defines the top-level keys, and reads from a settings class what each of its keys allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, AllowInfNan, Field, JsonValue, create_model
from pydantic.fields import FieldInfo

from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.config.limits import MAX_ATTRIBUTE_LENGTH, MAX_EVALUATIONS, MAX_NAME_BYTES, MAX_TRIALS
from maxent_eda.config.study import Study
from maxent_eda.core.settings import HoldsPath, Settings
from maxent_eda.core.values import MAY_DEPEND_ON_N

SHARED_KEYS = ("population", "selection", "mutation")  # top-level defaults for GenerationalSettings
SECTIONS = ("problem", "algorithms", "problems", "sweep", "tuning", "record", "report")
PROBLEM_EXTRAS = ("evaluations", "sweep")  # the keys that an entry of `problems` has besides its type's
_REPORTS_NAMES = ("best", "population", "figure", "curves", "scaling", "ranks", "ecdf", "learned")


def _folder_name(name: str) -> str:
    """Return `name` if it can be the name of one folder, and raise ValueError if not."""
    if "/" in name or "\\" in name or not name.strip(". ") or any(letter < " " for letter in name):
        raise ValueError(
            f"{name!r} must be the name of one folder, without slashes; choose another place with -o"
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"is longer than the limit of {MAX_NAME_BYTES} bytes")
    return name


def _attribute(name: str) -> str:
    if not name.isidentifier() or len(name) > MAX_ATTRIBUTE_LENGTH:
        raise ValueError(f"must be entropy, or the name of an attribute of your class, not {name[:60]!r}")
    if name.lower() in _REPORTS_NAMES:
        raise ValueError(
            f"the report has a curve or figure {name!r} already; give the attribute another name"
        )
    return name


Evaluations = Annotated[int, Field(ge=1, le=MAX_EVALUATIONS), MAY_DEPEND_ON_N]


class RunSettings(Settings):
    name: Annotated[str, AfterValidator(_folder_name)] = "study"
    seed: int = Field(1, ge=0)
    trials: int = Field(100, ge=1, le=MAX_TRIALS)
    evaluations: Evaluations = 5000
    stop_at_optimum: bool = False


_SHARED_FIELDS: dict[str, Any] = {
    name: (info.annotation, info)
    for name, info in GenerationalSettings.model_fields.items()
    if name in SHARED_KEYS
}
TopLevelSettings = create_model("TopLevelSettings", __base__=RunSettings, **_SHARED_FIELDS)


class BudgetSettings(Settings):
    """An entry of `problems` may have a budget of its own."""

    evaluations: Evaluations


class TuningSettings(Settings):
    trials: int = Field(Study.tuning_trials, ge=1, le=MAX_TRIALS)


class RecordSettings(Settings):
    record: tuple[Literal["entropy"] | Annotated[str, AfterValidator(_attribute)], ...] | None = None


@dataclass
class Allowed:
    """These are the forms in which the value of one key can be written."""

    types: list[Any] = field(default_factory=list)  # such as int; Any where the data is the user's own
    words: list[str] = field(default_factory=list)
    classes: list[type[Settings]] = field(default_factory=list)
    items: "Allowed | None" = None  # of a sequence
    sequence: type = tuple
    values: "Allowed | None" = None  # of a dict
    path: HoldsPath | None = None
    infinite: bool = False

    def add(self, annotation: Any) -> "Allowed":
        """Add the forms that a type annotation or a pydantic field allows, and return this object."""
        shape = get_origin(annotation)
        arguments = get_args(annotation)
        if isinstance(annotation, FieldInfo):
            for part in (annotation.annotation, *annotation.metadata):
                self.add(part)
        elif shape in (Annotated, Union, UnionType):
            for part in arguments:
                self.add(part)
        elif shape is Literal:
            self.words += arguments
        elif shape in (tuple, list, Sequence):
            self.items = Allowed().add(arguments[0])
            self.sequence = list if shape is list else tuple
        elif shape in (dict, Mapping):
            self.values = Allowed().add(arguments[1])
        elif isinstance(annotation, HoldsPath):
            self.path = annotation
        elif isinstance(annotation, AllowInfNan):
            self.infinite = annotation.allow_inf_nan
        elif isinstance(annotation, type) and issubclass(annotation, Settings):
            self.classes.append(annotation)
        elif isinstance(annotation, type) or annotation is JsonValue:
            self.types.append(Any if annotation is JsonValue else annotation)
        return self


@cache
def keys_of(settings: type[Settings]) -> dict[str, Allowed]:
    """Return what each key of a settings class allows, by the key's name in a config."""
    return {info.alias or name: Allowed().add(info) for name, info in settings.model_fields.items()}
