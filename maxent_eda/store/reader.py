"""Reading the trials of a results folder."""

from collections.abc import Iterator
from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.engine.trials import Trials
from maxent_eda.store import format1
from maxent_eda.store.manifest import read_manifest
from maxent_eda.store.segments import find_segments

CHUNK_TRIALS = 1024


class StoredRun:
    """The trials that the folder's last config names."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        if manifest is None:
            lacks = (
                "has lost its index"
                if find_segments(folder) or format1.old_files(folder)
                else "holds no stored trials"
            )
            raise InputError(f"{folder} {lacks}; `maxent-eda run CONFIG -o {folder}` makes what is missing")
        self.folder, self.manifest = folder, manifest
        if manifest.format_version == 1:
            self._segments = format1.old_segments([folder], manifest)
            for index, point in enumerate(manifest.points):
                point.cells = {label: format1.place(index, at) for at, label in enumerate(point.algorithms)}
        else:
            self._segments = find_segments(folder)

    def chunks(self, point_index: int, label: str) -> Iterator[Trials]:
        """All trials in order. The chunks do not follow the files, so neither do the roundings of sums."""
        parts, position, total = [], 0, self.manifest.trials
        for segment in self._segments.get(self.manifest.points[point_index].cells[label], []):
            if position == total or position not in segment.trials or (stored := segment.load()) is None:
                continue
            first, end = segment.trials.start, min(segment.trials.stop, total)
            while position < end:
                stop = min(end, (position // CHUNK_TRIALS + 1) * CHUNK_TRIALS)
                parts.append(stored.take(slice(position - first, stop - first)))
                position = stop
                if position % CHUNK_TRIALS == 0 or position == total:
                    yield Trials.join(parts)
                    parts = []
        if position < total:
            raise InputError(
                f"{self.folder} is unfinished or damaged: it lacks trial {position} of {label}. "
                "Run the same config into it again to complete it."
            )
