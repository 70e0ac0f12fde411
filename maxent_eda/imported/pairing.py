"""Finds the imported run of each trial at each point of a study."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_eda.algorithms.imported import ImportedSettings, PairedRuns
from maxent_eda.compute.arrays import Floats
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import matching_files
from maxent_eda.core.wording import first_few
from maxent_eda.export.iohprofiler import INSTANCE_IDS, instance_number, transformation
from maxent_eda.imported.csv_files import CSVLogs
from maxent_eda.imported.improvements import rounding_errors, with_improvements
from maxent_eda.imported.iohprofiler import IOHLogs
from maxent_eda.imported.logs import Log, LogFiles, Run
from maxent_eda.report.labels import swept_text
from maxent_eda.store.description import describe_study
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.tabular.text import unpacked_name

_MOST_NAMED = 8  # algorithms, problems or instances in one message
_SCALING_ERROR = 2.0**-50  # relative, of the factor and shift of an `ioh` instance


def with_imported_runs(study: Study) -> Study:
    """Return the study with its runs in the settings of each `imported` algorithm, at each point.

    InputError is raised if a file is bad, or if any trial has no run.
    """
    uses = [
        (index, label, settings)
        for index, point in enumerate(study.points)
        for label, settings in point.algorithms.items()
        if isinstance(settings, ImportedSettings)
    ]
    if not uses:
        return study
    described = describe_study(study, Path.cwd()).points
    points = [replace(point, algorithms=dict(point.algorithms)) for point in study.points]
    sources: dict[str, _Source] = {}
    remarks: dict[str, None] = {}
    for index, label, settings in uses:
        try:
            if label in points[index].grids:
                raise InputError("imported runs cannot be tuned")
            if settings.path not in sources:
                sources[settings.path] = _Source(settings.path, study, described)
            runs, own_remarks = sources[settings.path].paired(index, settings.algorithm)
        except InputError as error:
            where = f" at {swept_text(points[index].swept)}" if points[index].swept else ""
            raise InputError(f"algorithms.{label}{where}: {error}") from None
        points[index].algorithms[label] = settings.with_runs(runs)
        remarks |= {f"{label}: {remark}": None for remark in own_remarks}
    for remark in remarks:
        notices.warning("%s", remark)
    for source in sources.values():
        if unused := source.unused():
            notices.warning(
                "Imported rows that fit no point are not used: %s.", first_few(unused, _MOST_NAMED)
            )
    return replace(study, points=tuple(points))


class _Source:
    """The files that one `path` matches."""

    def __init__(self, pattern: str, study: Study, described: Sequence[StoredPoint]) -> None:
        """Read the files, or for IOHprofiler their indexes. `described` has the study's points."""
        self._study = study
        self._described = described
        self._files = LogFiles()
        self._users: dict[str, StoredPoint] = {}  # the first point that took each run, by the run's name
        self._used: set[Log] = set()
        # A link must not make one run count twice.
        paths = list({path.resolve(): path for path in matching_files(pattern)}.values())
        self._folder = os.path.commonpath([path.parent for path in paths])
        indexes = [path for path in paths if _suffix(path) == ".json"]
        if indexes and any(_suffix(path) not in (".json", ".dat") for path in paths):
            raise InputError(f"{pattern} must match either IOHprofiler's JSON files or CSV files, not both")
        if not indexes and any(path.match("IOHprofiler_*.dat") for path in paths):
            raise InputError(f"{pattern} matches IOHprofiler's data files; give its JSON files instead")
        self._logs = (IOHLogs if indexes else CSVLogs)(indexes or paths, self._files, described)
        if not self._logs.logs:
            raise InputError(f"{pattern} has no runs at all")

    def paired(self, index: int, algorithm: str | None) -> tuple[PairedRuns, list[str]]:
        """Return the algorithm's runs for the trials of point number `index`, and any remarks on them."""
        point = self._described[index]
        logs = self._logs_at(index, self._algorithm(algorithm))
        runs = list({run.name: run for log in logs for run in log.runs}.values())  # An index may have a copy.
        runs = with_improvements(runs, point.minimize, bool(point.problem.get("noise")))
        is_ioh = isinstance(self._logs, IOHLogs)
        trials = self._study.trials
        chosen = _by_instance(runs, point, trials) if is_ioh else _by_trial(runs, trials)
        self._check_not_shared(chosen, point)
        values = np.concatenate([run.values for run in chosen])
        errors = rounding_errors(values, runs)
        if is_ioh and point.problem.get("instance", 1) != 1:
            values, errors = _transformed(values, errors, point.problem["instance"])
        hashes = {path: self._files.hashes[path] for log in logs for path in log.paths}
        paired = PairedRuns(
            file_hashes={path.relative_to(self._folder).as_posix(): hashes[path] for path in hashes},
            selection=json.dumps([[log.algorithm, log.labels] for log in logs]),
            names=[run.name for run in chosen],
            strings=[run.string for run in chosen],
            evaluations=np.array([run.evaluations or point.evaluations for run in chosen]),
            converged_at=np.array([run.converged_at for run in chosen]),
            starts=np.cumsum([0, *(len(run.at) for run in chosen)]),
            improvement_at=np.concatenate([run.at for run in chosen]),
            improvement_to=values,
            errors=errors,
        )
        remarks = list(_remarks(chosen, logs))
        numbers = {run.number for run in chosen}
        if sum(not is_ioh or run.number in numbers for run in runs) > len(chosen):
            remarks.append("the files have more runs than the study has trials, so the last are not used.")
        return paired, remarks

    def unused(self) -> list[str]:
        """Return the labels of the logs that no point has taken, among those of the algorithms in use."""
        algorithms = {log.algorithm for log in self._used}
        logs = [log for log in self._logs.logs if log.algorithm in algorithms and log not in self._used]
        return list(dict.fromkeys(_in_words(log.labels) for log in logs))

    def _algorithm(self, chosen: str | None) -> str:
        """Return the name of the algorithm whose runs to take, which is `chosen` unless that is None."""
        names = self._logs.algorithms
        if chosen is None and len(names) < 2:
            return next(iter(names), "")
        # An export adds swept values to a name, and the user may give it with or without them.
        spellings = names | {log.algorithm for log in self._logs.logs}
        if chosen is not None and (chosen in spellings or not names):
            return chosen
        listed = first_few(list(map(repr, sorted(names))), _MOST_NAMED)
        lack = "several algorithms" if chosen is None else f"no algorithm {chosen!r}"
        raise InputError(f"the files have {lack}; set `algorithm` to one of {listed}")

    def _logs_at(self, index: int, algorithm: str) -> list[Log]:
        """Return the algorithm's logs for point number `index`, or raise InputError if none fits."""
        lengths = self._study.points[index].problem.lengths
        logs = [log for log in self._logs.at(index, lengths, algorithm) if log.runs]
        if not logs:
            present = list(dict.fromkeys(_in_words(log.labels) for log in self._logs.logs))
            raise InputError(
                f"the files have no runs of {algorithm or 'it'} with "
                f"{_in_words(self._logs.wanted(index, lengths))}. "
                f"They have {first_few(present, _MOST_NAMED)}"
            )
        self._used.update(logs)
        return logs

    def _check_not_shared(self, runs: Sequence[Run], point: StoredPoint) -> None:
        """Raise InputError if a point with another problem or seed has taken any of these runs."""
        for run in runs:
            other = self._users.setdefault(run.name, point)
            if other is not point and (other.problem, other.seed) != (point.problem, point.seed):
                raise InputError(
                    f"{run.name} also fits {swept_text(other.swept)}. The files must tell those apart, as "
                    "`export` does; a CSV file needs a column for each swept key of the problem"
                )


def _remarks(runs: Sequence[Run], logs: Sequence[Log]) -> Iterator[str]:
    """Yield what is assumed of these runs, which come from the `logs`, where their rows do not tell."""
    if not all(run.evaluations for run in runs):
        yield "the files have only improvements, so each run is taken to have spent its budget."
    if any(run.at[0] > 1 for log in logs for run in log.runs):
        yield "a run counts as having found nothing until its first row, which lowers its AOCC."


def _transformed(raw: Floats, errors: Floats, instance: int) -> tuple[Floats, Floats]:
    """Return the fitness that this `ioh` instance makes of `raw` values, and its rounding errors."""
    factor, shift = transformation(instance)
    sizes = np.nan_to_num(factor * np.abs(raw) + abs(shift), posinf=0)
    return factor * raw + shift, factor * errors + _SCALING_ERROR * sizes


def _by_trial(runs: Sequence[Run], trials: int) -> list[Run]:
    """Return the one run that has each trial's number."""
    by_number: dict[int, Run] = {}
    for run in runs:
        if (first := by_number.setdefault(run.number, run)) is not run:
            raise InputError(f"{first.name} and {run.name} are both trial {run.number}")
    for trial in range(trials):
        if trial not in by_number:
            raise InputError(
                f"there is no run for trial {trial}. The study has trials 0 to {trials - 1}, and the files "
                f"have {len(runs):,} from {min(by_number)} to {max(by_number)}"
            )
    return [by_number[trial] for trial in range(trials)]


def _by_instance(runs: Sequence[Run], point: StoredPoint, trials: int) -> list[Run]:
    """Return for each trial the next run that has its instance, numbered as `export` does."""
    queues: dict[int, deque[Run]] = defaultdict(deque)
    # A lone instance may have any number, since the runs' strings will show whether they met it.
    is_lone = point.instances == 1 and point.problem["type"] != "ioh" and all(run.string for run in runs)
    for run in sorted(runs, key=lambda run: run.number) if is_lone else runs:
        queues[0 if is_lone else run.number % INSTANCE_IDS].append(run)
    chosen = []
    for trial in range(trials):
        instance = instance_number(point, trial)
        if not queues[instance % INSTANCE_IDS]:
            present = first_few(list(map(str, sorted({run.number for run in runs}))), _MOST_NAMED)
            raise InputError(
                f"there is no run left for trial {trial} of 0 to {trials - 1}, which meets instance "
                f"{instance}. The files have {len(runs):,} runs, of instances {present}"
            )
        chosen.append(queues[instance % INSTANCE_IDS].popleft())
    return chosen


def _suffix(path: Path) -> str:
    """Return the file's suffix in lower case, without that of any compression."""
    return unpacked_name(path).suffix.lower()


def _in_words(labels: Mapping[str, object]) -> str:
    return "(" + ", ".join(f"{name}={value}" for name, value in labels.items()) + ")"
