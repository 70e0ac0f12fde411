"""This module is the one way from a config, in a file or in Python, to validated settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.space import Space
from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.config.build import build, build_typed
from maxent_eda.config.bundled import find_config
from maxent_eda.config.draft import Draft, normalised
from maxent_eda.config.limits import MAX_CONFIG_BYTES
from maxent_eda.config.mistakes import Mistakes, Origin
from maxent_eda.config.overrides import Overrides, apply_overrides
from maxent_eda.config.resolved import resolved_study
from maxent_eda.config.study import Study
from maxent_eda.config.syntax import Reader, Text
from maxent_eda.config.validate import check_problems
from maxent_eda.core.alphabet import Alphabet, Ones, space_mistake
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.settings import Settings
from maxent_eda.tabular.text import read_text


def load_study(source: str | Path | Mapping[str, Any], overrides: Overrides = ()) -> Study:
    """Return the study in a YAML file, a bundled config or a mapping. InputError lists every mistake.

    `overrides` are "KEY=VALUE" texts as for `--set`, or values by dotted key.
    """
    draft = _from_python(source, "config") if isinstance(source, Mapping) else _from_file(find_config(source))
    draft = apply_overrides(draft, overrides)
    check_problems(draft)
    study = resolved_study(draft)
    for notice in draft.mistakes.notices:
        notices.warning("%s", notice)
    return study


def load_algorithm(source: str | Mapping[str, Any]) -> AlgorithmSettings:
    """Return the settings for a type's name, such as "ga", or for a mapping such as {"type": "ga"}.

    The mapping is like an entry of a config's `algorithms`, but may not have `tune`. Mistakes raise
    InputError.
    """
    draft = _from_python(source, "algorithm")
    if draft.has("tune"):
        cause = "needs the trials of a study, and this is a single search; set the keys, or tune with `run`"
        raise draft.mistakes.fatal(draft.origin, ("tune",), cause)
    settings = build_typed(draft, (), SEARCHES)
    draft.mistakes.raise_any()
    assert settings
    return settings


class _SpaceSettings(Settings):
    alphabet: Alphabet = 2
    ones: Ones | None = None


def load_space(n: int, alphabet: Any, ones: Any) -> Space:
    """Return the space of strings of `n` loci, or raise InputError if the arguments do not make one.

    `alphabet` is a number of letters, a list with that number for each locus, or a word such as "ACGT".
    `ones` is how many ones a string must have: a number, a pair [least, most], or None for no limit.
    """
    draft = _from_python({"alphabet": alphabet, "ones": ones}, "")
    settings = build(draft, (), _SpaceSettings)
    draft.mistakes.raise_any()
    assert settings
    if mistake := space_mistake(n, settings.alphabet, settings.ones):
        raise InputError(": ".join(mistake))
    return Space(n, settings.alphabet, settings.ones)


def _from_python(data: object, name: str) -> Draft:
    """Return a config in Python data as a draft. `name` stands for a file's name in its messages."""
    origin = Origin(name, (Path.cwd(),))
    mistakes = Mistakes()
    return Draft(
        normalised(Reader(origin, mistakes).from_python(data), (), origin, mistakes), origin, mistakes
    )


def _from_file(path: Path) -> Draft:
    """Return a YAML file as a draft, whose `name` is the file's stem unless the file gives one.

    Raise InputError if the file cannot be read, is not valid YAML, or is not a mapping.
    """
    origin = Origin(str(path), (path.parent.resolve(),), line=1)
    mistakes = Mistakes()
    data = Reader(origin, mistakes).from_yaml(read_text(path, MAX_CONFIG_BYTES))
    if not isinstance(data, dict):
        cause = "is empty" if data is None else "is not made of 'key: value' lines"
        raise mistakes.fatal(origin, (), f"{cause}; a config needs at least 'problem' and 'algorithms'")
    draft = Draft(normalised(data, (), origin, mistakes), origin, mistakes)
    if draft.has("name"):
        return draft
    return draft.with_value(("name",), Text(path.stem, origin, quoted=True), origin)
