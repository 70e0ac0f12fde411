"""IOHprofiler's log format: a JSON index per algorithm and function, and a data file per dimension."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import notices
from maxent_eda.core.files import safe_names
from maxent_eda.engine.trials import Trials
from maxent_eda.export.writing import TextFile, write_export
from maxent_eda.problems.blackbox.pbo import IOHSettings, ioh_problem
from maxent_eda.report.labels import is_problem_key, swept_text, value_label
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.reader import StoredRun

# IOHanalyzer picks its reader by this: the one for this layout needs 0.3.3, or in some revisions 1.0.0.
_FORMAT_VERSION = "1.0.0"
_FIRST_OWN_ID = 101  # clear of the ids of IOHprofiler's own functions
_INSTANCE_IDS = 2**16  # iohinspector keeps an instance's id in 16 bits
_NOT_THE_FUNCTION = ("n", "instance")  # IOHprofiler has its own fields for these
_LINEAR = 3  # the id of ioh's function whose bits weigh 1, 2, ..., n
_PROBE_LOCI = 1000
_RAW_DECIMALS = 10  # as many as ioh's own logger writes
_PLAIN_STRINGS = (("alphabet", 2), ("alphabet", None), ("ones", None))


def export_ioh(run: StoredRun, out: Path, overwrite: bool = False) -> list[Path]:
    """Write every trial's improvements as IOHprofiler files, a folder per algorithm and sweep point."""
    _warn_of_noise(run)
    return write_export("ioh", run, ioh_files(run), Path(out), overwrite, ioh_files(run, is_raw=False))


def _warn_of_noise(run: StoredRun) -> None:
    points = run.manifest.points
    if any(
        chunk.estimated.any()
        for index, point in enumerate(points)
        if point.problem["type"] == "python"
        for label in point.algorithms
        for chunk in run.chunks(index, label)
    ):
        notices.warning(
            "The objective is noisy, so the exported values are single draws, the best so far, which flatter "
            "every algorithm. Only each run's best y is a mean of fresh calls."
        )
    if any(point.problem.get("noise") for point in points):
        notices.warning(
            "The problem has noise, so the exported values are the true ones of the recommended string, and "
            "can fall. A reader that takes the best so far will overstate them."
        )


def ioh_files(run: StoredRun, is_raw: bool = True) -> Iterator[TextFile]:
    """Yield the files of an export. Unless `is_raw`, the values are as stored, as 0.2 exported them."""
    functions: dict[str, int] = {}
    for index, point in enumerate(run.manifest.points):
        name = _function_name(point)
        if name not in functions:
            # IOHanalyzer knows a function by its id alone, and drops runs that seem to be repeats.
            keeps_id = point.problem["type"] == "ioh" and point.problem["id"] not in functions.values()
            functions[name] = point.problem["id"] if keeps_id else _FIRST_OWN_ID + len(functions)
        for position, (label, safe) in enumerate(
            zip(point.algorithms, safe_names(point.algorithms), strict=True)
        ):
            folder = f"{index}-{position}-{safe}"
            yield from _AlgorithmLog(run, index, label, functions[name], name, is_raw).files(folder)


def _function_name(point: StoredPoint) -> str:
    """The problem's label and what is swept in it, or without a label all its settings."""
    label = point.swept.get("problem")
    if not isinstance(label, str):
        settings = {key: item for key, item in point.problem.items() if (key, item) not in _PLAIN_STRINGS}
        return value_label({key: item for key, item in settings.items() if key not in _NOT_THE_FUNCTION})
    swept = {
        key: value
        for key, value in point.swept.items()
        if is_problem_key(key) and key.lower().partition(".")[2] not in ("", *_NOT_THE_FUNCTION)
    }
    return f"{label} ({swept_text(swept)})" if swept else label


@dataclass(frozen=True)
class _AlgorithmLog:
    """The trials of one algorithm at one sweep point."""

    run: StoredRun
    index: int
    label: str
    function_id: int
    function_name: str
    is_raw: bool

    @property
    def point(self) -> StoredPoint:
        return self.run.manifest.points[self.index]

    def files(self, folder: str) -> Iterator[TextFile]:
        lengths = {n for chunk in self.run.chunks(self.index, self.label) for n in chunk.n.tolist()}
        stem = f"IOHprofiler_f{self.function_id}"
        data_files = {n: f"{stem}_DIM{n}.dat" for n in sorted(lengths)}
        # iohinspector looks for a Parquet file by replacing ".dat" anywhere in the path.
        folder = folder.replace(".", "_")
        for n, name in data_files.items():
            yield f"{folder}/{name}", map(_improvement_lines, self._chunks(n))
        yield f"{folder}/{stem}.json", self._index(data_files)

    def _chunks(self, n: int) -> Iterator[Trials]:
        for chunk in self.run.chunks(self.index, self.label):
            if len(rows := np.flatnonzero(chunk.n == n)):
                yield self._untransformed(chunk.take(rows))

    def _untransformed(self, chunk: Trials) -> Trials:
        """Return the trials with the values that an `ioh` function had before its instance changed them."""
        problem = self.point.problem
        if not self.is_raw or problem["type"] != "ioh" or problem["instance"] == 1:
            return chunk
        return replace(
            chunk,
            best_fitness=_raw_values(chunk.best_fitness, problem["instance"]),
            improvement_to=_raw_values(chunk.improvement_to, problem["instance"]),
        )

    def _index(self, data_files: dict[int, str]) -> Iterator[str]:
        """JSON in pieces, because the list of runs can be long."""
        yield json.dumps(self._header()).removesuffix("}") + ', "scenarios": ['
        for scenario, (n, name) in enumerate(data_files.items()):
            yield ("," if scenario else "") + f'\n{{"dimension": {n}, "path": "{name}", "runs": ['
            for number, chunk in enumerate(self._chunks(n)):
                yield (",\n" if number else "\n") + ",\n".join(map(_run_json, self._runs(chunk)))
            yield "]}"
        yield "]}\n"

    def _header(self) -> dict[str, Any]:
        # There are no `experiment_attributes`: iohinspector passes their values through eval.
        swept = {key: value for key, value in self.point.swept.items() if not is_problem_key(key)}
        return {
            "version": _FORMAT_VERSION,
            "suite": "PBO" if self.point.problem["type"] == "ioh" else "maxent-eda",
            "function_id": self.function_id,
            "function_name": self.function_name,
            "maximization": not self.point.minimize,
            "algorithm": {
                "name": f"{self.label} ({swept_text(swept)})" if swept else self.label,
                "info": value_label(self.point.algorithms[self.label]),
            },
            "attributes": ["evaluations", "raw_y"],
        }

    def _runs(self, chunk: Trials) -> Iterator[dict[str, Any]]:
        found_at = chunk.improvement_at[np.cumsum(chunk.improvement_count) - 1].tolist()
        instances = (chunk.trial % (self.point.instances or self.run.manifest.trials)).tolist()
        space = Space(int(chunk.n[0]), self.point.alphabet)  # A chunk has one length.
        for row, letters in enumerate(space.unpack(chunk.best_genome.T).tolist()):
            yield {
                "instance": self.point.problem.get("instance", instances[row]) % _INSTANCE_IDS,
                "evals": int(chunk.evaluations[row]),
                "best": {"evals": found_at[row], "y": float(chunk.best_fitness[row]), "x": letters},
            }


def _raw_values(values: Floats, instance: int) -> Floats:
    """Undo the scaling and the shift of an `ioh` instance, and round off the error that they left."""
    factor, shift = _transformation(instance)
    raw = (values - shift) / factor
    whole = np.round(raw)
    is_whole = np.isclose(raw, whole, rtol=1e-14, atol=0)
    return np.where(is_whole, whole, np.round(raw, _RAW_DECIMALS)) + 0.0  # Adding turns -0.0 into 0.0.


@cache
def _transformation(instance: int) -> tuple[float, float]:
    """Return the factor and the shift that an `ioh` instance applies to the values of every function."""

    def probe(n: int, bit: int) -> tuple[float, float]:
        """Return the raw and the transformed value of a string of n equal bits."""
        function = ioh_problem(IOHSettings(id=_LINEAR, n=n, instance=instance))
        value = function([bit] * n)
        return function.state.current_internal.y, value

    # The raw value 0 gives the shift exactly, and a large one gives the factor to its last digit.
    _, shift = min(probe(1, 0), probe(1, 1))
    raw, value = max(probe(_PROBE_LOCI, 0), probe(_PROBE_LOCI, 1))
    return (value - shift) / raw, shift


def _run_json(run: dict[str, Any]) -> str:
    """JSON has no Infinity, and R's parser refuses the word. All readers round 1e999 to it."""
    return json.dumps(run).replace("Infinity", "1e999")


def _improvement_lines(chunk: Trials) -> str:
    """Readers find the start of a run by its line for evaluation 1, which always counts as an improvement."""
    at, to = chunk.improvement_at.tolist(), chunk.improvement_to.tolist()
    lines, start = [], 0
    for end, spent in zip(
        np.cumsum(chunk.improvement_count).tolist(), chunk.evaluations.tolist(), strict=True
    ):
        lines.append("evaluations raw_y\n")
        lines += (f"{at[i]} {to[i]!r}\n" for i in range(start, end))
        if at[end - 1] < spent:
            lines.append(f"{spent} {to[end - 1]!r}\n")
        start = end
    return "".join(lines)
