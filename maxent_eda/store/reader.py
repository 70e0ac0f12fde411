"""Reads the trials of a results folder, in any format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.trials import Trials
from maxent_eda.store import format1
from maxent_eda.store.manifest import read_manifest
from maxent_eda.store.segments import Segment, find_segments, has_segments

CHUNK_TRIALS = 1024


class MissingTrial(RunError):
    """No intact segment holds a wanted trial."""


class StoredRun:
    """The trials that a folder's last config names."""

    def __init__(self, folder: Path) -> None:
        """Read the results folder's manifest and list its segments. Without one, raise an `InputError`."""
        manifest = read_manifest(folder)
        if manifest is None:
            lacks = "has lost its index" if has_segments(folder) else "holds no stored trials"
            raise InputError(f"{folder} {lacks}; `maxent-eda run CONFIG -o {folder}` makes what is missing")
        self.folder = folder
        self.manifest = manifest
        if manifest.format_version == 1:
            self._segments = format1.find_segments(folder, manifest)
            for index, point in enumerate(manifest.points):
                point.cells = format1.cell_names(index, point)
        else:
            self._segments = find_segments(folder, manifest.format_version)

    def chunks(self, point_index: int, label: str) -> Iterator[Trials]:
        """Yield all trials of the algorithm with this label at one point of the study, in order, in chunks.

        Raise an `InputError` on reaching a trial that is missing or damaged.
        """
        segments = self._segments.get(self.manifest.points[point_index].cells.get(label, ""), [])
        try:
            yield from read_chunks(segments, range(self.manifest.trials))
        except FileNotFoundError:
            raise InputError(f"{self.folder} has changed since it was opened; open it again") from None
        except MissingTrial as missing:
            raise InputError(
                f"{self.folder} is unfinished or damaged: it lacks {missing} of {label}. "
                "Run the same config into it again to complete it."
            ) from None


def read_chunks(segments: Iterable[Segment], wanted: range) -> Iterator[Trials]:
    """Yield the trials with the `wanted` numbers from one cell's files, `segments`, in order and in chunks.

    The files may overlap and come in any order. Raise `MissingTrial` on reaching a trial that no intact one
    holds. Chunks end at multiples of CHUNK_TRIALS, so that the rounding of sums does not depend on the files.
    """
    parts = []
    position = wanted.start
    for segment in sorted(segments, key=lambda segment: (segment.trials.start, -segment.trials.stop)):
        is_next = position < wanted.stop and position in segment.trials
        stored = segment.load() if is_next else None
        first = segment.trials.start
        end = min(segment.trials.stop, wanted.stop)
        while stored is not None and position < end:
            stop = min(end, (position // CHUNK_TRIALS + 1) * CHUNK_TRIALS)
            parts.append(stored.take(slice(position - first, stop - first)))
            position = stop
            if position % CHUNK_TRIALS == 0 or position == wanted.stop:
                yield Trials.join(parts)
                parts = []
    if position < wanted.stop:
        raise MissingTrial(f"trial {position}")
