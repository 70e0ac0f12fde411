"""IOHprofiler's log format: a JSON index per algorithm and function, and a data file per dimension."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.compute.space import Space
from maxent_eda.core.files import safe_names
from maxent_eda.engine.trials import Trials
from maxent_eda.export.writing import TextFile, exporting, warn_of_noise, write_files
from maxent_eda.problems.blackbox.pbo import IOHSettings, ioh_problem
from maxent_eda.report.labels import is_problem_key, swept_text, value_label
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.store.reader import StoredRun

# IOHanalyzer picks its reader by this: the one for this layout needs 0.3.3, or in some revisions 1.0.0.
_FORMAT_VERSION = "1.0.0"
_FIRST_OWN_ID = 101  # clear of the ids of IOHprofiler's own functions
INSTANCE_IDS = 2**16  # iohinspector keeps an instance's id in 16 bits.
_NOT_THE_FUNCTION = ("n", "instance")  # IOHprofiler has its own fields for these.
_LINEAR = 3  # the id of ioh's function whose bits weigh 1, 2, ..., n
_PROBE_LOCI = 1000
_RAW_DECIMALS = 10  # as many as ioh's own logger writes
_PLAIN_STRINGS = (("alphabet", 2), ("alphabet", None), ("ones", None), ("space", None), ("feasible", None))


def export_ioh(run: StoredRun, out: Path, overwrite: bool = False) -> list[Path]:
    """Write every trial's improvements into `out` as IOHprofiler files, a folder per algorithm and point.

    Return the files' paths. If an existing file would change without `overwrite`, raise InputError and write
    nothing.
    """
    warn_of_noise(run)
    with exporting("ioh", run, out, overwrite, unlisted=ioh_files(run, is_raw=False)) as stage:
        return [out / name for name in write_files(ioh_files(run), stage)]


def ioh_files(run: StoredRun, is_raw: bool = True) -> Iterator[TextFile]:
    """Yield (relative path, pieces of text) for each file of the run's export to IOHprofiler's format.

    With `is_raw`, the fitness of an `ioh` problem is freed of its instance's scaling and shift. Without it,
    the values are as stored, which is how release 0.2 exported them.
    """
    ids = function_ids(run.manifest.points)
    for index, point in enumerate(run.manifest.points):
        function_id = ids[function_name(point)]
        stem = f"IOHprofiler_f{function_id}"
        for position, (label, safe) in enumerate(
            zip(point.algorithms, safe_names(point.algorithms), strict=True)
        ):
            # iohinspector looks for a Parquet file by replacing ".dat" anywhere in the path.
            folder = f"{index}-{position}-{safe}".replace(".", "_")
            lengths = {n for chunk in run.chunks(index, label) for n in chunk.n.tolist()}
            data_files = {n: f"{stem}_DIM{n}.dat" for n in sorted(lengths)}
            read = partial(_chunks, run, index, label, is_raw)
            for n, file in data_files.items():
                yield f"{folder}/{file}", map(_improvement_lines, read(n))
            header = _header(point, label, function_id)
            yield f"{folder}/{stem}.json", _index(header, data_files, read, point)


def function_ids(points: Sequence[StoredPoint]) -> dict[str, int]:
    """Return the number of each problem of a study in the export, by its `function_name`."""
    ids: dict[str, int] = {}
    for point in points:
        # IOHanalyzer knows a function by its id alone, and drops runs that seem to be repeats.
        keeps_id = point.problem["type"] == "ioh" and point.problem["id"] not in ids.values()
        ids.setdefault(function_name(point), point.problem["id"] if keeps_id else _FIRST_OWN_ID + len(ids))
    return ids


def algorithm_suffix(point: StoredPoint) -> str:
    """Return what follows a label in an algorithm's name at this point, such as " (population=50)"."""
    swept = {key: value for key, value in point.swept.items() if not is_problem_key(key)}
    return f" ({swept_text(swept)})" if swept else ""


def instance_number(point: StoredPoint, trial: int) -> int:
    """Return the number of the instance that a trial meets. The export has it modulo INSTANCE_IDS."""
    return int(point.problem.get("instance", trial % point.instances if point.instances else trial))


def function_name(point: StoredPoint) -> str:
    """Return the name of the point's problem in the export, which leaves out its size and instance.

    A problem with a label gets that, with its swept settings. Any other gets its type and its settings.
    """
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


def _chunks(run: StoredRun, index: int, label: str, is_raw: bool, n: int) -> Iterator[Trials]:
    """Yield, in chunks, the trials with strings of length n of the algorithm `label` at point `index`.

    With `is_raw`, the fitness of an `ioh` problem is freed of its instance's scaling and shift.
    """
    problem = run.manifest.points[index].problem
    for whole in run.chunks(index, label):
        chunk = whole.take(np.flatnonzero(whole.n == n))
        if is_raw and problem["type"] == "ioh" and problem["instance"] != 1:
            chunk = replace(
                chunk,
                best_fitness=_raw_values(chunk.best_fitness, problem["instance"]),
                improvement_to=_raw_values(chunk.improvement_to, problem["instance"]),
            )
        if len(chunk):
            yield chunk


def _header(point: StoredPoint, label: str, function_id: int) -> dict[str, Any]:
    """Return the top-level fields of an IOHprofiler JSON file, for the algorithm `label` at this point.

    They describe the problem and the algorithm, but no runs. `function_id` is the problem's id in the export.
    """
    # There are no `experiment_attributes`: iohinspector passes their values through eval.
    return {
        "version": _FORMAT_VERSION,
        "suite": "PBO" if point.problem["type"] == "ioh" else "maxent-eda",
        "function_id": function_id,
        "function_name": function_name(point),
        "maximization": not point.minimize,
        "algorithm": {
            "name": label + algorithm_suffix(point),
            "info": value_label(point.algorithms[label]),
        },
        "attributes": ["evaluations", "raw_y"],
    }


def _index(
    header: dict[str, Any],
    data_files: dict[int, str],
    read: Callable[[int], Iterator[Trials]],
    point: StoredPoint,
) -> Iterator[str]:
    """Yield, in pieces, the text of the IOHprofiler JSON file that lists one algorithm's runs at `point`.

    `header` has the top-level fields that come before the runs. `data_files` has the name of the .dat file
    for each string length n, and `read(n)` yields the chunks of trials of that length.
    """
    yield json.dumps(header).removesuffix("}") + ', "scenarios": ['
    for scenario, (n, name) in enumerate(data_files.items()):
        yield ("," if scenario else "") + f'\n{{"dimension": {n}, "path": "{name}", "runs": ['
        for number, chunk in enumerate(read(n)):
            yield (",\n" if number else "\n") + ",\n".join(_run_entries(chunk, point))
        yield "]}"
    yield "]}\n"


def _run_entries(chunk: Trials, point: StoredPoint) -> Iterator[str]:
    """Yield a JSON object for each trial, with its instance, its evaluations and its best string and value.

    These are the `runs` of an IOHprofiler JSON file. The trials are from `point`, and all their strings must
    have one length.
    """
    found_at = chunk.improvement_at[np.cumsum(chunk.improvement_count) - 1].tolist()
    strings: list[list[int]] = [[]] * len(chunk)  # Imported trials have none.
    if chunk.best_genome.size:
        strings = Space(int(chunk.n[0]), point.alphabet).unpack(chunk.best_genome.T).tolist()
    for row, letters in enumerate(strings):
        entry = {
            "instance": instance_number(point, int(chunk.trial[row])) % INSTANCE_IDS,
            "evals": int(chunk.evaluations[row]),
            "best": {"evals": found_at[row], "y": float(chunk.best_fitness[row]), "x": letters},
        }
        if chunk.converged_at[row]:
            entry["converged_at"] = int(chunk.converged_at[row])
        # JSON has no Infinity, and R's parser refuses the word. All readers round 1e999 to it.
        yield json.dumps(entry).replace("Infinity", "1e999")


def _raw_values(values: Floats, instance: int) -> Floats:
    """Return the fitness values without the scaling and shift that this `ioh` instance number applied.

    The results are rounded, to remove the floating-point error that this leaves.
    """
    factor, shift = transformation(instance)
    raw = (values - shift) / factor
    whole = np.round(raw)
    is_whole = np.isclose(raw, whole, rtol=1e-14, atol=0)
    return np.where(is_whole, whole, np.round(raw, _RAW_DECIMALS)) + 0.0  # Adding turns -0.0 into 0.0.


@cache
def transformation(instance: int) -> tuple[float, float]:
    """Return (factor, shift), with which this `ioh` instance turns a value y into factor * y + shift.

    They are the same for every function.
    """

    def probe(n: int, bit: int) -> tuple[float, float]:
        """Return the raw and the transformed value of a string of n equal bits."""
        function = ioh_problem(IOHSettings(id=_LINEAR, n=n, instance=instance))
        value = function([bit] * n)
        return function.state.current_internal.y, value

    # The raw value 0 gives the shift exactly, and a large one gives the factor to its last digit.
    _, shift = min(probe(1, 0), probe(1, 1))
    raw, value = max(probe(_PROBE_LOCI, 0), probe(_PROBE_LOCI, 1))
    return (value - shift) / raw, shift


def _improvement_lines(chunk: Trials) -> str:
    """Return the text of these trials in an IOHprofiler .dat file.

    Each trial has a heading, and a line of evaluation count and value for each improvement. If it ran on
    after the last one, a line repeats that value at its final evaluation.
    """
    at = chunk.improvement_at.tolist()
    to = chunk.improvement_to.tolist()
    spans = pairwise([0, *np.cumsum(chunk.improvement_count).tolist()])
    lines = []
    for (start, end), spent in zip(spans, chunk.evaluations.tolist(), strict=True):
        # Readers find the start of a run by its line for evaluation 1, which always counts as an improvement.
        lines.append("evaluations raw_y\n")
        lines += (f"{at[i]} {to[i]!r}\n" for i in range(start, end))
        if at[end - 1] < spent:
            lines.append(f"{spent} {to[end - 1]!r}\n")
    return "".join(lines)
