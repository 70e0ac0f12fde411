"""The one way from a config, in a file or in Python, to validated settings."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.compute.space import Space
from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.config.bundled import find_config
from maxent_eda.config.keys import as_section, assign, entries_of, find, folded, origin_of
from maxent_eda.config.limits import MAX_CASES, MAX_CONFIG_BYTES, MAX_POINTS
from maxent_eda.config.mistakes import Address, Mistakes, Origin
from maxent_eda.config.normalise import Normaliser
from maxent_eda.config.overrides import Override, Overrides, apply_overrides
from maxent_eda.config.problems import Part, read_parts
from maxent_eda.config.resolved import ValidPoint, resolved_study
from maxent_eda.config.schema import SHARED_KEYS
from maxent_eda.config.sections import read_sections
from maxent_eda.config.study import Study
from maxent_eda.config.sweep import Axis, Choice, combinations, count, read_sweep
from maxent_eda.config.syntax import from_python, parse
from maxent_eda.config.tree import Node, Scalar, Section, is_null
from maxent_eda.config.tune import Entry, TuneReader
from maxent_eda.config.validate import Validator, ValidConfig, Written, build
from maxent_eda.core.alphabet import Alphabet, Ones, space_mistake
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.settings import Settings
from maxent_eda.tabular.text import read_text


def load_study(source: str | Path | Mapping[str, Any], overrides: Overrides = ()) -> Study:
    """From a YAML file, a bundled config's name or a mapping. InputError lists every mistake."""
    mistakes = Mistakes()
    root = _read_source(source, mistakes)
    root, applied = apply_overrides(root, overrides, mistakes)
    axes = read_sweep(root, applied, mistakes)
    parts = read_parts(root, axes, applied, mistakes)
    trees = _point_trees(root, parts, TuneReader(axes, applied, mistakes), mistakes)
    normaliser, points = Normaliser(mistakes), []
    labels = {entry.label: None for *_, entries in trees for entry in entries}
    sections = read_sections(root, labels, normaliser, partial(_refuse, root, mistakes))
    tuned = {entry.label for *_, entries in trees for entry in entries if entry.axes}
    validator = Validator(dict.fromkeys(tuned, sections.tuning.trials))
    for part, choice, tree, entries in trees:
        mistakes.written_at = part.written_at
        data = normaliser.config(tree, is_labelled=part.label is not None)
        configurations = _configurations(tree, entries, normaliser)
        if config := validator.config(data, configurations, partial(_refuse, tree, mistakes), part.label):
            points.append(ValidPoint(part, choice, entries, config))
    mistakes.written_at = {}
    mistakes.raise_any()
    _check_effects(axes, applied, [point.config for point in points], mistakes)
    return resolved_study(axes, points, sections, mistakes)


def load_algorithm(source: str | Mapping[str, Any]) -> AlgorithmSettings:
    """From a type's name, or from a mapping like an entry of `algorithms`."""
    mistakes = Mistakes()
    tree = from_python(source, Origin("algorithm", (Path.cwd(),)), mistakes)
    if find(tree, ("tune",)) is not None:
        cause = "needs the trials of a study, and this is a single search; set the keys, or tune with `run`"
        raise mistakes.fatal(tree.origin, ("tune",), cause)
    data = Normaliser(mistakes).typed(tree, ALGORITHMS, ())
    settings = build(ALGORITHMS[data["type"]], data, (), partial(_refuse, tree, mistakes)) if data else None
    mistakes.raise_any()
    assert settings
    return settings


class _SpaceSettings(Settings):
    alphabet: Alphabet = 2
    ones: Ones | None = None


def load_space(n: int, alphabet: Any, ones: Any) -> Space:
    """From the arguments of a call, which are written like the keys of a problem."""
    mistakes = Mistakes()
    tree = from_python({"alphabet": alphabet, "ones": ones}, Origin("", ()), mistakes)
    assert isinstance(tree, Section)
    data = Normaliser(mistakes).fields({str(name): node for name, node in tree.items()}, _SpaceSettings, ())
    settings = build(_SpaceSettings, data, (), partial(_refuse, tree, mistakes))
    mistakes.raise_any()
    assert settings
    if mistake := space_mistake(n, settings.alphabet, settings.ones):
        raise InputError(": ".join(mistake))
    return Space(n, settings.alphabet, settings.ones)


def _point_trees(
    root: Section, parts: list[Part], tunes: TuneReader, mistakes: Mistakes
) -> list[tuple[Part, Choice, Section, list[Entry]]]:
    """All before any is validated, so that a study past the limits is refused quickly."""
    axes = [axis for part in parts for axis in part.axes.values()]
    origin, key = (axes[0].origin, ("sweep",)) if axes else (root.origin, ("algorithms",))
    points = sum(count(part.axes.values()) for part in parts)
    if points > MAX_POINTS:
        cause = f"has more combinations than the limit of {MAX_POINTS:,}"
        raise mistakes.fatal(origin, key if axes else ("problems",), cause)
    trees, cases = [], 0
    for part in parts:
        for choice, tree in combinations(part.tree, list(part.axes.values())):
            entries = [
                tunes.entry(str(label), node) for label, node in entries_of(tree, "algorithms").items()
            ]
            trees.append((part, choice, tree, entries))
            cases += (each := sum(count(entry.axes) for entry in entries))
            if cases > MAX_CASES:
                what = "algorithms" if each == len(entries) else "algorithms and tuned configurations"
                cause = f"{points:,} points times {each:,} {what} is past the limit of {MAX_CASES:,}"
                raise mistakes.fatal(origin, key, cause)
    return trees


def _configurations(tree: Section, entries: list[Entry], normaliser: Normaliser) -> Iterator[Written]:
    def refuse(entry: Entry, node: Node, address: Address, cause: str) -> None:
        _refuse(assign(tree, entry.key, node), normaliser.mistakes, address, cause)

    for entry in entries:
        nodes = [entry.node]
        if entry.axes:
            nodes = [
                node for _, node in combinations(as_section(entry.node, entry.key), entry.axes, entry.key)
            ]
        for node in nodes:
            yield entry.label, normaliser.algorithm(entry.label, node), partial(refuse, entry, node)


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
    """Refuse a swept top-level key that would label rows which never used it.

    An override that changes nothing gets a notice.
    """
    used = {name for config in configs for names in config.inherited.values() for name in names}
    for name in SHARED_KEYS:
        labels = {
            label: None for config in configs for label, unset in config.ignored.items() if name in unset
        }
        if labels:
            keys = ", ".join(f"algorithms.{label}.{name}" for label in labels)
            cause = f"does not reach {', '.join(labels)}: only ga and maxent inherit it. Set or sweep {keys}"
        elif name not in used:
            cause = f"affects nothing: every algorithm sets its own {name} or has none"
        else:
            continue
        for axis in axes:
            if folded(axis.key)[0] == name:
                axis.refuse(cause, mistakes)
        if any(folded(key)[0] == name for key, _ in overrides):
            notices.warning("The override of %s %s.", name, cause)
