"""The manifest records the study that a folder's tables describe, and the cells that hold its trials."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from maxent_eda.compute.space import SpaceAlphabet
from maxent_eda.config.limits import FIRST_TUNING_TRIAL
from maxent_eda.config.reporting import PAGE_WIDTH, Budget, Target
from maxent_eda.config.study import Metric, Record
from maxent_eda.core.errors import InputError
from maxent_eda.core.files import write_text
from maxent_eda.core.names import MANIFEST, STORE
from maxent_eda.store.segments import FORMAT_VERSION

CONFIGS = f"{STORE}/configs"  # a copy of each config that has run, named after its content
_PLANNING_TYPES = ("annealing", "gibbs")  # the algorithms that read `Start.evaluations`
PATH_KEYS = ("path", "function", "class")  # the settings that may hold a path from the results folder


class Tried(BaseModel):
    """One configuration that tuning ran."""

    settings: dict[str, Any]  # the values of the tuned keys
    cell: str
    trials: int  # fewer for one that was dropped early
    evaluations: int  # the total that those trials spent
    score: float | None  # on those trials, by the tuning's metric; None for an ERT without a success
    successes: int | None  # None where the optimum is unknown
    chosen: bool


class StoredTuning(BaseModel):
    metric: Metric  # the one that decided: the study's, or fitness where that one was of no use
    bisects: bool
    solved_all: bool  # whether the chosen configuration solved every trial, as a bisection must
    at_edge: list[str]  # the keys whose chosen number is the least or greatest offered, and could go further
    tried: list[Tried]


class StoredPoint(BaseModel):
    swept: dict[str, Any]
    seed: int
    evaluations: int
    stop_at_optimum: bool
    problem: dict[str, Any]  # its settings, paths relative to the results folder
    algorithms: dict[str, dict[str, Any]]  # settings by label
    minimize: bool
    alphabet: SpaceAlphabet = 2
    parameters: dict[str, list[Any]] = {}  # by name, in the order of the loci: the value of each letter
    instances: int | None  # trial t met instance t mod this; None if each had its own
    told_blocks: list[str]  # the labels of algorithms that were given the blocks' loci
    file_hashes: dict[str, str]
    cells: dict[str, str] = {}  # by label
    tuning: dict[str, StoredTuning] = {}  # by label; `algorithms` has the chosen settings
    bounds: tuple[float, float] | None = None  # from `report.bounds`, the lower first
    problem_name: str = ""  # where its type has a name for it, such as "F19 IsingRing"
    problem_revision: int = 1  # Before 0.3 it was not stored, and was always 1.
    # By label, where it matters: "evaluations" if a user's class was given its budget, and "trial" if a
    # user's objective was given the trial's number.
    given: dict[str, list[str]] = {}

    def is_imported(self, label: str) -> bool:
        return bool(self.algorithms[label]["type"] == "imported")

    def is_told_budget(self, label: str) -> bool:
        """Return whether the algorithm knew its budget, so that its early steps may depend on that."""
        return self.algorithms[label]["type"] in _PLANNING_TYPES or "evaluations" in self.given.get(label, ())

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """Return this point after checking it, as pydantic does whenever one is made.

        Raise a `ValueError` if the problem or an algorithm lacks a "type", or if `cells` is not empty and has
        other labels than `algorithms`.
        """
        if not all("type" in settings for settings in (self.problem, *self.algorithms.values())):
            raise ValueError("some settings have no type")
        if self.cells and self.cells.keys() != self.algorithms.keys():
            raise ValueError("the cells are not those of the algorithms")
        return self


class Manifest(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    stream_version: int | None = None  # only in format 1
    libraries: dict[str, str] = {}  # the versions of those that the trials' numbers depend on
    config: str = ""  # the copy of its config, from the results folder
    config_digest: str = ""  # of the config.yaml that was written with it, to tell if that has been edited
    name: str
    trials: int
    points: list[StoredPoint]
    metric: Metric | None = None  # None before format 3
    baseline: str | None = None
    budget: Budget | None = None  # These four are the config's, from `report`.
    target: Target | dict[str, Target] | None = None
    width: float = PAGE_WIDTH
    styles: dict[str, dict[str, str]] = {}
    record: list[Record] = []

    @property
    def trial_ends(self) -> dict[str, int]:
        """Return the number after that of the last trial in use, for each cell of the study or its tuning."""
        ends = {cell: self.trials for point in self.points for cell in point.cells.values()}
        for tried in self.all_tried():
            ends[tried.cell] = max(ends.get(tried.cell, 0), FIRST_TUNING_TRIAL + tried.trials)
        return ends

    def all_tried(self) -> list[Tried]:
        """Return every configuration that tuning ran, at all points."""
        return [tried for point in self.points for tuning in point.tuning.values() for tried in tuning.tried]

    def all_settings(self) -> list[dict[str, Any]]:
        """Return the settings of the problem and of each algorithm, at all points."""
        return [each for point in self.points for each in (point.problem, *point.algorithms.values())]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).parent.mkdir(parents=True, exist_ok=True)
    data = manifest.model_dump()
    write_text(folder / MANIFEST, json.dumps(data | {"checksum": _checksum(data)}) + "\n")


def _checksum(data: dict[str, Any]) -> str:
    """Hash a manifest's data, since a damaged budget or direction would otherwise change tables unseen."""
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:24]


def read_manifest(folder: Path) -> Manifest | None:
    """Return the results folder's manifest, or None if it is missing or damaged.

    Raise an `InputError` if it is in a newer format than this release knows.
    """
    try:
        data = json.loads((folder / MANIFEST).read_bytes())
        if data["format_version"] <= FORMAT_VERSION:
            checksum = data.pop("checksum", None)  # Early manifests have none.
            return Manifest.model_validate(data) if checksum in (None, _checksum(data)) else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    raise InputError(f"{folder} is stored in format {data['format_version']}, which needs a newer maxent-eda")


def file_hashes(manifest: Manifest) -> dict[str, str]:
    """Return the SHA-256 of each file that the study's settings name, by the file's name.

    Where sweep points have different files of one name, the later names end in "(sweep point 3)" or the like.
    """
    hashes: dict[str, str] = {}
    for index, point in enumerate(manifest.points):
        for name, digest in point.file_hashes.items():
            if hashes.setdefault(name, digest) != digest:
                hashes[f"{name} (sweep point {index})"] = digest
    return hashes
