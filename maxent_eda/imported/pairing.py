"""Finds the imported run of each trial at each point of a study."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_eda.algorithms.imported import ImportedSettings, PairedRuns
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import matching_files
from maxent_eda.export.iohprofiler import INSTANCE_IDS, transformation
from maxent_eda.imported.csv_files import CSVLogs
from maxent_eda.imported.improvements import rounding_errors, with_improvements
from maxent_eda.imported.iohprofiler import IOHLogs
from maxent_eda.imported.logs import Files, Log, Run
from maxent_eda.report.content.phrases import first_few
from maxent_eda.report.labels import swept_text
from maxent_eda.store.description import describe_study
from maxent_eda.store.manifest import StoredPoint
from maxent_eda.tabular.text import UNPACKERS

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
    return replace(study, points=tuple(points))


class _Source:
    """The files that one `path` matches."""

    def __init__(self, pattern: str, study: Study, described: Sequence[StoredPoint]) -> None:
        """Read the files, or for IOHprofiler their indexes. `described` has the study's points."""
        self._study = study
        self._described = described
        self._files = Files()
        self._users: dict[str, StoredPoint] = {}  # the first point that took each run, by the run's name
        # A link must not make one run count twice.
        paths = list({path.resolve(): path for path in matching_files(pattern)}.values())
        self._folder = os.path.commonpath([path.parent for path in paths])
        indexes = [path for path in paths if _suffix(path) == ".json"]
        if indexes and any(_suffix(path) not in (".json", ".dat") for path in paths):
            raise InputError(f"{pattern} must match either IOHprofiler's JSON files or CSV files, not both")
        self._logs = (IOHLogs if indexes else CSVLogs)(indexes or paths, self._files, described)

    def paired(self, index: int, algorithm: str | None) -> tuple[PairedRuns, list[str]]:
        """Return the algorithm's runs for the trials of point number `index`, and any remarks on them."""
        point = self._described[index]
        logs = self._logs_at(index, self._algorithm(algorithm))
        runs = list({run.name: run for log in logs for run in log.runs}.values())  # An index may have a copy.
        runs = with_improvements(runs, point.minimize, bool(point.problem.get("noise")))
        is_ioh = isinstance(self._logs, IOHLogs)
        chosen = (
            _by_instance(runs, point, self._study.trials) if is_ioh else _by_trial(runs, self._study.trials)
        )
        self._check_not_shared(chosen, point)
        values = np.concatenate([run.values for run in chosen])
        errors = rounding_errors(values, runs)
        if is_ioh and point.problem["type"] == "ioh" and point.problem["instance"] != 1:
            factor, shift = transformation(point.problem["instance"])
            errors = factor * errors + _SCALING_ERROR * np.nan_to_num(
                factor * abs(values) + abs(shift), posinf=0
            )
            values = factor * values + shift
        paths = dict.fromkeys(path for log in logs for path in log.paths)
        paired = PairedRuns(
            file_hashes={
                path.relative_to(self._folder).as_posix(): self._files.hashes[path] for path in paths
            },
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
        instances = {run.number for run in chosen}
        is_spare = sum(not is_ioh or run.number in instances for run in runs) > len(chosen)
        ends_early = (paired.evaluations < point.evaluations) & (paired.converged_at == 0)
        remarks = {
            "the files have more runs than the study has trials, so the later ones are not used.": is_spare,
            "the files have only improvements, so each run is taken to have spent its budget.": not all(
                run.evaluations for run in chosen
            ),
            "some runs end before the budget, and keep their last value.": (
                ends_early.any() and not point.stop_at_optimum
            ),
            "a run has found nothing until its first row, which lowers its AOCC.": any(
                run.at[0] > 1 for log in logs for run in log.runs
            ),
        }
        return paired, [remark for remark, holds in remarks.items() if holds]

    def _algorithm(self, chosen: str | None) -> str:
        """Return the name of the algorithm whose runs to take, which is `chosen` unless that is None."""
        names = self._logs.algorithms
        if chosen is None and len(names) < 2:
            return next(iter(names), "")
        if chosen is not None and (not names or any(chosen == log.algorithm for log in self._logs.logs)):
            return chosen
        if chosen in names:
            return chosen
        listed = first_few(list(map(repr, sorted(names))), _MOST_NAMED)
        lack = "several algorithms" if chosen is None else f"no algorithm {chosen!r}"
        raise InputError(f"the files have {lack}; set `algorithm` to one of {listed}")

    def _logs_at(self, index: int, algorithm: str) -> list[Log]:
        """Return the algorithm's logs for point number `index`, or raise InputError if none fits."""
        point = self._described[index]
        lengths = self._study.points[index].problem.lengths
        logs = [log for log in self._logs.at(index, point, lengths, algorithm) if log.runs]
        if not logs:
            present = list(dict.fromkeys(_in_words(log.labels) for log in self._logs.logs))
            raise InputError(
                f"the files have no runs of {algorithm or 'it'} with "
                f"{_in_words(self._logs.wanted(index, point, lengths))}. "
                f"They have {first_few(present, _MOST_NAMED) if present else 'no runs at all'}"
            )
        direction = "minimize" if point.minimize else "maximize"
        for log in logs:
            if isinstance(self._logs, IOHLogs) and log.labels["direction"] != direction:
                raise InputError(
                    f"{log.paths[0]} says {log.labels['direction']}, but the problem is to {direction}"
                )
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
        instance = point.problem.get("instance", trial % (point.instances or trials))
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
    return (path.with_suffix("") if path.suffix.lower() in UNPACKERS else path).suffix.lower()


def _in_words(labels: Mapping[str, object]) -> str:
    return "(" + ", ".join(f"{name}={value}" for name, value in labels.items()) + ")"
