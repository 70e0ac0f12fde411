"""Format 1, which stored trials by their position in one study. It is read where it lies.

A run into such a folder copies the trials that it can vouch for into cells, and then moves the old files to
ARCHIVE, which opens as a results folder of its own. No step removes a trial, so any may be the last.
"""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from maxent_eda.config.algorithm_types import ALGORITHMS
from maxent_eda.engine.trials import Trials
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.store.cells import cell_key, identity
from maxent_eda.store.manifest import Manifest, StoredPoint, read_manifest, write_manifest
from maxent_eda.store.segments import STORE, Segment, by_cell, encode

ARCHIVE = "store/format-1"

_NAME = re.compile(r"p\d+-a\d+-t\d+-\d+-[0-9a-f]{32}\.npz")
_PATH_KEYS = ("path", "function", "class")
_GENERATION = "type population selection mutation survival unique"
_KEYS = {  # that each type had
    "nk": "type n k neighbours wrap shuffle instances",
    "onemax": "type n",
    "trap": "type n size",
    "file": "type path format",
    "ioh": "type id n instance",
    "python": "type function n vectorized direction optimum scale",
    "python class": "type class options",
    "ga": f"{_GENERATION} crossover crossover_rate bias",
    "maxent": f"{_GENERATION} order wrap cliques smoothing",
    "gibbs": "type",
    "hill-climber": "type",
}
# These have revision 1 while they give the trials of format 1. The rest read files that were not recorded.
_REUSABLE = {"nk", "onemax", "trap", "file", "ga", "maxent", "hill-climber", "gibbs"}


@dataclass(frozen=True)
class OldSegment(Segment):
    place: str
    stream_version: int | None
    point: StoredPoint = field(hash=False)

    def load(self) -> Trials | None:
        content, place = self.path.read_bytes(), f"{self.place}-t{self.trials.start}-{self.trials.stop}"
        described = [place, self.stream_version, _checksummed(self.point)]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode() + content).hexdigest()
        if self.path.name != f"{place}-{digest[:32]}.npz":
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return Trials.of(dict(arrays))

    def read(self) -> bytes | None:
        """As this release would store it, or None if its tolerance took a lower value for the optimum."""
        if (trials := self.load()) is None:
            return None
        optimum, tolerance = (
            np.repeat(row, trials.improvement_count) for row in (trials.optimum, trials.tolerance)
        )
        shortfall = np.abs(optimum - trials.improvement_to)
        if ((shortfall > 0) & (shortfall <= 2 * tolerance)).any():
            return None
        return encode(replace(trials, tolerance=np.zeros(len(trials))), {})


def old_files(folder: Path) -> list[Path]:
    return [path for path in (folder / STORE).glob("p*.npz") if _NAME.fullmatch(path.name)]


def old_segments(folders: list[Path], manifest: Manifest) -> dict[str, list[Segment]]:
    """By `place`."""
    points = {
        place(index, position): point
        for index, point in enumerate(manifest.points)
        for position in range(len(point.algorithms))
    }
    places = {path: path.name.partition("-t")[0] for folder in folders for path in old_files(folder)}
    return by_cell(
        OldSegment(path, at, trials_of(path), True, at, manifest.stream_version, points[at])
        for path, at in places.items()
        if at in points
    )


def trials_of(path: Path) -> range:
    first, end, _checksum = path.name.partition("-t")[2].split("-")
    return range(int(first), int(end))


def place(point: int, algorithm: int) -> str:
    return f"p{point}-a{algorithm}"


def reusable_segments(folder: Path) -> Iterator[Segment]:
    """The folder's old trials, under the keys of the cells that they belong to if their sums are exact."""
    manifests = (read_manifest(path) for path in (folder, folder / ARCHIVE))
    manifest = next((found for found in manifests if found and found.stream_version == 1), None)
    if manifest is None:
        return
    segments = old_segments([folder, folder / ARCHIVE], manifest)
    for index, point in enumerate(manifest.points):
        for position, (label, algorithm) in enumerate(point.algorithms.items()):
            own = segments.get(place(index, position), [])
            # A checksum that holds also shows that the manifest is undamaged.
            if {point.problem.get("type"), algorithm.get("type")} <= _REUSABLE and any(
                each.load() for each in own
            ):
                key = _key(point, label, manifest.libraries)
                yield from (replace(segment, cell=key) for segment in own)


def restore_manifest(folder: Path, guess: Manifest) -> bool:
    """Write a lost manifest again, if the checksums of the folder's old files confirm this study."""
    guess = guess.model_copy(update={"format_version": 1, "stream_version": 1}, deep=True)
    for settings in _all_settings(guess):
        kind = "python class" if "class" in settings else settings["type"]
        for key in settings.keys() - set(_KEYS.get(kind, "").split()):
            del settings[key]
    for point in guess.points:
        point.problem_revision = 1
    cells = old_segments([folder], guess).values()
    if is_confirmed := any(segments[0].load() for segments in cells):
        write_manifest(folder, guess)
    return is_confirmed


def keep_description(folder: Path) -> None:
    """Before the folder's manifest is replaced."""
    manifest = read_manifest(folder)
    if manifest and manifest.format_version == 1:
        for settings in _all_settings(manifest):
            for key in settings.keys() & _PATH_KEYS:
                if key == "path" or settings[key].rpartition(":")[0].lower().endswith(".py"):
                    settings[key] = str(PurePosixPath("../..", settings[key]))
        write_manifest(folder / ARCHIVE, manifest)


def move_to_archive(folder: Path) -> None:
    """After the folder's manifest is replaced. Files that nothing describes stay where they are."""
    if read_manifest(folder / ARCHIVE):
        for path in old_files(folder):
            path.replace(folder / ARCHIVE / STORE / path.name)


def _all_settings(manifest: Manifest) -> Iterator[dict[str, Any]]:
    for point in manifest.points:
        yield from (point.problem, *point.algorithms.values())


def _checksummed(point: StoredPoint) -> dict[str, Any]:
    """What a checksum of format 1 covers. Its keys cannot change."""

    def without_folders(settings: dict[str, Any]) -> dict[str, Any]:
        return {
            key: PurePosixPath(value).name if key in _PATH_KEYS else value for key, value in settings.items()
        }

    return {
        "seed": point.seed,
        "evaluations": point.evaluations,
        "stop_at_optimum": point.stop_at_optimum,
        "problem": without_folders(point.problem),
        "the algorithms' labels": list(point.algorithms),
        "algorithms": {label: without_folders(settings) for label, settings in point.algorithms.items()},
        "the file": point.file_hashes,
    }


def _key(point: StoredPoint, label: str, libraries: dict[str, str]) -> str:
    """With the revisions and libraries of that time, so it matches no cell once one of them has changed."""
    of_algorithms = tuple(f" (of {other})" for other in point.algorithms)
    hashes = [digest for name, digest in point.file_hashes.items() if not name.endswith(of_algorithms)]
    problem = identity(PROBLEMS[point.problem["type"]].model_validate(point.problem), hashes)
    algorithm = identity(
        ALGORITHMS[point.algorithms[label]["type"]].model_validate(point.algorithms[label]), []
    )
    for part in (problem, algorithm):
        part |= {
            "revision": 1,
            "engine": 1,
            "libraries": {name: libraries.get(name) for name in part["libraries"]},
        }
    return cell_key(problem, algorithm, point.seed, point.evaluations, point.stop_at_optimum)
