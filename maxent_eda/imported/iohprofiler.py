"""Reads IOHprofiler's logs: a JSON index of the runs, and a data file of their rows for each dimension."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from maxent_eda.compute.arrays import Floats
from maxent_eda.config.limits import MAX_EVALUATIONS
from maxent_eda.core.errors import InputError
from maxent_eda.export.iohprofiler import algorithm_suffix, function_ids, function_name
from maxent_eda.imported.logs import Log, Run
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.tabular.text import Files

_HEADING = re.compile(r"\s*(evaluations[ \t].*)\n\s*(.*)")  # and the first row below it


def _letters(x: Any) -> bytes:
    """Return a JSON list of letters as bytes, or b"" if it is something else, such as real numbers."""
    try:
        return bytes(x) if isinstance(x, list) else b""
    except (TypeError, ValueError):
        return b""


class _Best(BaseModel):
    y: float = math.nan
    x: Annotated[bytes, BeforeValidator(_letters)] = b""


class _Entry(BaseModel):
    instance: int
    evals: int = Field(ge=1, le=MAX_EVALUATIONS)
    best: _Best = _Best()
    converged_at: int = Field(0, ge=0, le=MAX_EVALUATIONS)


class _Scenario(BaseModel):
    dimension: int
    path: str = Field(pattern=r"^[^\x00]{1,255}$")
    runs: list[_Entry]


class _Algorithm(BaseModel):
    name: str


class _Index(BaseModel):
    function_id: int
    function_name: str
    maximization: bool
    algorithm: _Algorithm
    scenarios: list[_Scenario]


class IOHLogs:
    """The logs in some of IOHprofiler's JSON files, for the points of one study."""

    def __init__(self, paths: Sequence[Path], files: Files, points: Sequence[StoredPoint]) -> None:
        self._points = points
        self.logs = [log for path in paths for log in _read_index(path, files)]
        self._ids = function_ids(points)
        self._by_function: dict[tuple[str | None, object], list[Log]] = defaultdict(list)
        for log in self.logs:
            name = log.labels["function"]
            self._by_function[log.algorithm, name].append(log)
            if name not in self._ids:  # A function that has the name of one problem is no other problem.
                self._by_function[log.algorithm, log.labels["id"]].append(log)
        endings = set(map(algorithm_suffix, points))
        names = {log.algorithm or "" for log in self.logs}
        self.algorithms = {min((name.removesuffix(ending) for ending in endings), key=len) for name in names}

    def at(self, index: int, lengths: Sequence[int], algorithm: str) -> list[Log]:
        """Return the algorithm's logs for point number `index`, whose instances have these `lengths`."""
        point = self._points[index]
        name = function_name(point)
        own_id = point.problem["id"] if point.problem["type"] == "ioh" else None
        keys = product((algorithm + algorithm_suffix(point), algorithm), (name, own_id, self._ids[name]))
        choices = ([log for log in self._by_function[key] if log.labels["n"] in lengths] for key in keys)
        logs: list[Log] = next(filter(None, choices), [])
        direction = "minimize" if point.minimize else "maximize"
        for log in logs:
            if (theirs := log.labels["direction"]) != direction:
                raise InputError(f"{log.paths[0]} says {theirs}, but the problem is to {direction}")
        return logs

    def wanted(self, index: int, lengths: Sequence[int]) -> dict[str, object]:
        """Return the labels that a log of this point would have, for a message."""
        name = function_name(self._points[index])
        return {"function": name, "id": self._ids[name], "n": " or ".join(map(str, lengths))}


def _read_index(path: Path, files: Files) -> list[Log]:
    """Return a log for each dimension in a JSON file. Their data files are not read yet."""
    try:
        index = _Index.model_validate_json(files.text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}: is not an index of IOHprofiler's: {place} {first['msg']}") from None
    logs = []
    for scenario in index.scenarios:
        data = PurePosixPath(scenario.path.replace("\\", "/"))
        if data.is_absolute() or ".." in data.parts:
            raise InputError(f"{path}: its data file {scenario.path!r} must be in its own folder, or below")
        labels = {
            "function": index.function_name,
            "id": index.function_id,
            "n": scenario.dimension,
            "direction": "maximize" if index.maximization else "minimize",
        }
        read = partial(_read_runs, path.parent / data, scenario.runs, index.maximization, files)
        logs.append(Log((path, path.parent / data), index.algorithm.name, dict(labels), read))
    return logs


def _read_runs(path: Path, entries: list[_Entry], maximize: bool, files: Files) -> list[Run]:
    """Return the runs in a data file, which its index lists as `entries`."""
    rows, is_best_so_far, numeral = _read_rows(path, files.text(path))
    starts = np.flatnonzero(np.isnan(rows[:, 0]))
    if len(starts) != len(entries):
        raise InputError(
            f"{path}: has {len(starts):,} runs, but its JSON file lists {len(entries):,}, so they cannot be "
            "told apart. Log every improvement, and close the logger after the last run"
        )
    rows[starts] = 1
    counts, values = rows.T.copy()
    is_valid = (counts >= 1) & (counts <= MAX_EVALUATIONS) & (counts == np.floor(counts)) & ~np.isnan(values)
    if not is_valid.all():
        count, value = rows[is_valid.argmin()]
        raise InputError(f"{path}: a row needs an evaluation from 1 and a value, but has {count:g} {value:g}")
    evaluations = counts.astype(np.int64)
    ends = [*starts[1:].tolist(), len(rows)]
    runs = []
    for number, (entry, start, end) in enumerate(zip(entries, starts.tolist(), ends, strict=True), 1):
        name = f"run {number} of {path}"
        at = evaluations[start + 1 : end]
        own = values[start + 1 : end]
        if not len(at) or at[-1] > entry.evals:
            raise InputError(f"{name} has rows that do not fit the {entry.evals:,} evaluations in its index")
        string = entry.best.x
        if is_best_so_far or at[-1] < entry.evals:
            best = own.max() if maximize else own.min()
            if not math.isclose(best, entry.best.y, rel_tol=1e-9, abs_tol=1e-6):
                if at[-1] < entry.evals and not math.isnan(entry.best.y):
                    raise InputError(f"{name} is cut short: it lacks the best value of its index")
                string = b""  # The index has only the best of the evaluations that have a row.
        runs.append(
            Run(
                name,
                entry.instance,
                at,
                own,
                is_best_so_far,
                numeral,
                entry.evals,
                entry.converged_at,
                string,
            )
        )
    return runs


def _read_rows(path: Path, text: str) -> tuple[Floats, bool, str]:
    """Return a data file's rows as (evaluation, value), with NaN for the heading that starts each run.

    Also return whether the values are the best so far, and the text of the first.
    """
    heading = _HEADING.match(text)
    columns = heading[1].split() if heading else []
    wanted = "raw_y_best" if "raw_y_best" in columns else "raw_y"
    if not heading or wanted not in columns:
        raise InputError(f"{path}:1: must start with the heading `evaluations raw_y`")
    place = columns.index(wanted)
    numbers = io.BytesIO(text.replace(heading[1], "nan " * len(columns)).encode())
    try:
        rows = np.loadtxt(numbers, usecols=(0, place), comments=None, ndmin=2, encoding="utf-8")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return rows, wanted == "raw_y_best", "".join(heading[2].split()[place : place + 1])
