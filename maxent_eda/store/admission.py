"""Refuses a run that would replace other results, or the user's own config.yaml, in its folder."""

import json
from pathlib import Path

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.core.errors import InputError
from maxent_eda.core.owned import ADVICE, CONFIG, PROVENANCE
from maxent_eda.store.description import differences

_MOST_DIFFERENCES_SHOWN = 10
_IN_EVERY_RESULT = (
    "trials.csv",
    "curves.csv",
    "summary.csv",
    "comparisons.csv",
    "summary.tex",
    "overview.tex",
    "figure.png",
    "figure.pdf",
    "report.html",
    PROVENANCE,
)


def has_tables(folder: Path) -> bool:
    """Return whether the folder has any of the tables, figures or reports that every run writes."""
    return any((folder / name).exists() for name in _IN_EVERY_RESULT)


def study_in(folder: Path) -> Study | None:
    """Return the study in the folder's config.yaml, or None if that is missing or invalid."""
    try:
        return load_study(folder / CONFIG)
    except InputError:
        return None


def check_same_results(folder: Path, study: Study, file_hashes: dict[str, str]) -> None:
    """Raise an `InputError` unless the folder's config.yaml describes this study, with no more trials.

    The config may ask for fewer trials than `study`, but not for more. `file_hashes` has the SHA-256 of the
    study's files by name. It is also an error if the folder has a run.json that records other hashes.
    """
    described = study_in(folder)
    if described is None:
        raise InputError(f"{folder} holds results, and no {CONFIG} that says what they are. {ADVICE}")
    found = differences(described, study, folder) or _changed_files(folder, file_hashes)
    if described.trials > study.trials:
        found.append(f"trials was {described.trials}, and {study.trials} would shrink the tables")
    if found:
        lines = "".join(f"\n  {line}" for line in found[:_MOST_DIFFERENCES_SHOWN])
        raise InputError(f"{folder} holds other results:{lines}\n{ADVICE}")


def config_differences(folder: Path, study: Study) -> list[str]:
    """Return a clause for each way in which this study differs from the folder's config.yaml.

    An example is "trials was 10, and is now 20". If the file is missing or invalid, the one clause says that
    it is not a valid config.
    """
    described = study_in(folder)
    if described is None:
        return ["it is not a valid config"]
    found = differences(described, study, folder)
    if described.trials != study.trials:
        found.append(f"trials was {described.trials}, and is now {study.trials}")
    return found


def _changed_files(folder: Path, now: dict[str, str]) -> list[str]:
    """Return "the file NAME has changed" for each file whose SHA-256 differs from the folder's run.json.

    `now` has the present SHA-256s by name. A file that only one side names counts as changed. Return [] if
    run.json is missing or damaged.
    """
    try:
        before = dict(json.loads((folder / PROVENANCE).read_bytes())["file_hashes"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return []
    return [f"the file {name} has changed" for name in before | now if before.get(name) != now.get(name)]
