"""The one way from a config, in a file or in Python, to validated settings."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.registry import ALGORITHMS
from maxent_eda.config.bundled import find_config
from maxent_eda.config.keys import assign, find, folded, origin_of
from maxent_eda.config.limits import MAX_CONFIG_BYTES
from maxent_eda.config.mistakes import Address, Mistakes, Origin
from maxent_eda.config.normalise import Normaliser
from maxent_eda.config.overrides import Override, Overrides, apply_overrides
from maxent_eda.config.resolved import resolved_study
from maxent_eda.config.schema import SHARED_KEYS
from maxent_eda.config.study import Study
from maxent_eda.config.sweep import Axis, combinations, read_axes
from maxent_eda.config.syntax import from_python, parse
from maxent_eda.config.tree import Node, Scalar, Section, is_null
from maxent_eda.config.validate import Validator, ValidConfig, build
from maxent_eda.core.errors import notices
from maxent_eda.core.text import read_text


def load_study(source: str | Path | Mapping[str, Any], overrides: Overrides = ()) -> Study:
    """From a YAML file, a bundled config's name or a mapping. InputError lists every mistake."""
    mistakes = Mistakes()
    root = _read_source(source, mistakes)
    root, applied = apply_overrides(root, overrides, mistakes)
    axes = read_axes(root, applied, mistakes)
    normaliser, validator, configs = Normaliser(mistakes), Validator(), {}
    for choice, tree in combinations(root, axes):
        if config := validator.config(normaliser.config(tree), partial(_refuse, tree, mistakes)):
            configs[choice] = config
    mistakes.raise_any()
    _check_effects(axes, applied, list(configs.values()), mistakes)
    return resolved_study(axes, configs, mistakes)


def load_algorithm(source: str | Mapping[str, Any]) -> AlgorithmSettings:
    """From a type's name, or from a mapping like an entry of `algorithms`."""
    mistakes = Mistakes()
    tree = from_python(source, Origin("algorithm", (Path.cwd(),)), mistakes)
    data = Normaliser(mistakes).typed(tree, ALGORITHMS, ())
    settings = build(ALGORITHMS[data["type"]], data, (), partial(_refuse, tree, mistakes)) if data else None
    mistakes.raise_any()
    assert settings
    return settings


def _refuse(tree: Node, mistakes: Mistakes, address: Address, cause: str) -> None:
    mistakes.add(origin_of(tree, address), address, cause)


def _read_source(source: str | Path | Mapping[str, Any], mistakes: Mistakes) -> Section:
    if isinstance(source, Mapping):
        root = from_python(source, Origin("config", (Path.cwd(),)), mistakes)
        assert isinstance(root, Section)
        return root
    path = find_config(source)
    origin = Origin(str(path), (path.parent.resolve(),), line=1)
    root = parse(read_text(path, MAX_CONFIG_BYTES), origin, mistakes)
    if not isinstance(root, Section):
        cause = "is empty" if is_null(root) else "is not made of 'key: value' lines"
        raise mistakes.fatal(origin, (), f"{cause}; a config needs at least 'problem' and 'algorithms'")
    if find(root, ("name",)) is None:
        return assign(root, ("name",), Scalar(path.stem, origin, quoted=True))
    return root


def _check_effects(
    axes: list[Axis], overrides: list[Override], configs: list[ValidConfig], mistakes: Mistakes
) -> None:
    """A shared key that no algorithm inherits is a mistake in a sweep, and worth a notice in an override."""
    used = {name for config in configs for names in config.inherited.values() for name in names}
    for name in (name for name in SHARED_KEYS if name not in used):
        cause = f"affects nothing: every algorithm sets its own {name} or has none"
        for axis in axes:
            if folded(axis.key)[0] == name:
                axis.refuse(cause, mistakes)
        if any(folded(key)[0] == name for key, _ in overrides):
            notices.warning("The override of %s %s.", name, cause)
