"""The one way from a config, in a file or in Python, to validated settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.registry import ALGORITHMS
from maxent_eda.config.bundled import find_config
from maxent_eda.config.keys import assign, find, folded
from maxent_eda.config.limits import MAX_CONFIG_BYTES
from maxent_eda.config.mistakes import Mistakes, Origin
from maxent_eda.config.overrides import Overrides, apply_overrides
from maxent_eda.config.paths import without_common_folder
from maxent_eda.config.point import SHARED_KEYS, PointReader, Reading
from maxent_eda.config.resolved import Choice, point_document, study_document, swept_values
from maxent_eda.config.schema import Reader
from maxent_eda.config.study import Point, Study
from maxent_eda.config.sweep import Axis, combinations, read_axes
from maxent_eda.config.syntax import parse
from maxent_eda.config.tree import Scalar, Section, from_python, is_null
from maxent_eda.core.errors import notices
from maxent_eda.core.text import read_text


def load_study(source: str | Path | Mapping[str, Any], overrides: Overrides = ()) -> Study:
    """From a YAML file, a bundled config's name or a mapping. InputError lists every mistake."""
    mistakes = Mistakes()
    root = _read_source(source, mistakes)
    folders = tuple(dict.fromkeys([*root.origin.folders, Path.cwd()]))
    written = {name: find(root, (name,)) for name in SHARED_KEYS}
    root = apply_overrides(root, overrides, Origin("", folders), mistakes)
    axes = read_axes(root, mistakes)
    reader = PointReader(mistakes)
    readings = {choice: reader.point(tree) for choice, tree in combinations(root, axes)}
    mistakes.raise_any()

    documents = {choice: point_document(reading) for choice, reading in readings.items()}
    sweep = swept_values(axes, documents, mistakes)
    _check_labels(axes, readings, mistakes)
    overridden = [name for name in SHARED_KEYS if find(root, (name,)) is not written[name]]
    _check_shared_keys(axes, overridden, readings, mistakes)
    mistakes.raise_any()

    document = study_document(list(documents.values()), axes, sweep)
    shown = {key: without_common_folder(values) for key, values in sweep.items()}
    points = tuple(_point(reading, choice, shown) for choice, reading in readings.items())
    return Study(document["name"], document["trials"], points, document)


def load_algorithm(source: str | Mapping[str, Any]) -> AlgorithmSettings:
    """From a type's name, or from a mapping like an entry of `algorithms`."""
    mistakes = Mistakes()
    node = from_python(source, Origin("algorithm", (Path.cwd(),)), mistakes)
    settings: AlgorithmSettings = Reader(mistakes).typed(node, ALGORITHMS, ()).value
    mistakes.raise_any()
    return settings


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
    return root if find(root, ("name",)) else assign(root, ("name",), Scalar(origin, path.stem, quoted=True))


def _check_labels(axes: list[Axis], readings: dict[Choice, Reading], mistakes: Mistakes) -> None:
    if len({tuple(reading.algorithms) for reading in readings.values()}) > 1:
        axis = next(axis for axis in axes if folded(axis.key) == ("algorithms",))
        mistakes.add(
            axis.origin, ("sweep", axis.written), "every value needs the same labels in the same order"
        )


def _check_shared_keys(
    axes: list[Axis], overridden: list[str], readings: dict[Choice, Reading], mistakes: Mistakes
) -> None:
    for name in SHARED_KEYS:
        if any(reading.uses_shared(name) for reading in readings.values()):
            continue
        cause = f"affects nothing: every algorithm sets its own {name} or has none"
        for axis in axes:
            if folded(axis.key)[0] == name:
                mistakes.add(axis.origin, ("sweep", axis.written), cause)
        if name in overridden:
            notices.warning("The override of %s %s.", name, cause)


def _point(reading: Reading, choice: Choice, sweep: dict[str, list[Any]]) -> Point:
    return Point(
        swept={key: values[index] for (key, values), index in zip(sweep.items(), choice, strict=True)},
        seed=reading.top["seed"].value,
        evaluations=reading.top["evaluations"].value,
        stop_at_optimum=reading.top["stop_at_optimum"].value,
        problem_settings=reading.problem_settings,
        problem=reading.problem,
        algorithms={label: given.value for label, given in reading.algorithms.items()},
    )
