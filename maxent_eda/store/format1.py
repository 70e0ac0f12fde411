"""Reads format 1, which named its segments by their position in one study. Its manifest must explain them."""

import hashlib
import io
import json
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from maxent_eda.engine.trials import Trials
from maxent_eda.store.manifest import PATH_KEYS, Manifest, StoredPoint, write_manifest
from maxent_eda.store.segments import Segment, by_cell, list_segments

_GENERATION = "type population selection mutation survival unique"
_KEYS = {  # the settings that each type had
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


@dataclass(frozen=True)
class _Segment(Segment):
    stream_version: int | None
    point: StoredPoint = field(hash=False)

    def load(self) -> Trials | None:
        """Return the trials, or None unless the name's checksum fits the file and the point's settings."""
        content = self.path.read_bytes()
        place, _, checksum = self.path.stem.rpartition("-")
        described = [place, self.stream_version, _checksummed(self.point)]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode() + content).hexdigest()
        if checksum != digest[:32]:
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return Trials.of(dict(arrays))


def cell_names(index: int, point: StoredPoint) -> dict[str, str]:
    """Return the name of each algorithm's cell, by its label, at the point with this index in the study."""
    return {label: f"p{index}-a{position}" for position, label in enumerate(point.algorithms)}


def find_segments(folder: Path, manifest: Manifest) -> dict[str, list[Segment]]:
    """Return the folder's files of trials in format 1 that belong to the manifest's study, by cell.

    A cell is one algorithm at one point, and is named by their positions, as in "p0-a1". Each list is in the
    order of trials. The files are not read or checked here.
    """
    points = {
        name: point
        for index, point in enumerate(manifest.points)
        for name in cell_names(index, point).values()
    }
    return by_cell(
        _Segment(each.path, each.cell, each.trials, manifest.stream_version, points[each.cell])
        for each in list_segments(folder, [1])
        if each.cell in points
    )


def restore_manifest(folder: Path, guess: Manifest) -> bool:
    """Write `guess` as the lost manifest of a folder in format 1 if it fits, and return whether it did.

    `guess` is today's manifest of a study that may have made the folder's trials. It fits if, for some cell,
    the checksum of the first file of trials agrees with its settings. A copy in format 1 is written, and
    `guess` is left unchanged.
    """
    guess = guess.model_copy(update={"format_version": 1, "stream_version": 1}, deep=True)
    for settings in guess.all_settings():
        kind = "python class" if "class" in settings else settings["type"]
        for key in settings.keys() - set(_KEYS.get(kind, "").split()):
            del settings[key]
    for point in guess.points:
        point.problem_revision = 1
    is_confirmed = any(segments[0].load() for segments in find_segments(folder, guess).values())
    if is_confirmed:
        write_manifest(folder, guess)
    return is_confirmed


def _checksummed(point: StoredPoint) -> dict[str, Any]:
    """Return the point's settings as a checksum of format 1 covers them, with paths cut to file names."""

    def without_folders(settings: dict[str, Any]) -> dict[str, Any]:
        return {
            key: PurePosixPath(value).name if key in PATH_KEYS else value for key, value in settings.items()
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
