"""Deleting the stored trials that a folder's tables do not use."""

from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.store import format1
from maxent_eda.store.folder import UNFINISHED, remove_configs, remove_format_1
from maxent_eda.store.reader import StoredRun
from maxent_eda.store.segments import count_trials, find_segments, trimmed, write_segment


class Cleaning:
    """What a locked folder holds beyond the config that ran last."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, StoredRun(folder).manifest
        if (folder / UNFINISHED).exists():
            raise InputError(
                f"the last run into {folder} has not finished; let it, or another config, finish first"
            )
        self._segments, self._named = find_segments(folder), self.manifest.trial_ends
        self.trials = sum(
            count_trials(segments, self._kept(cell)) for cell, segments in self._segments.items()
        )
        archived = format1.old_files(folder / format1.ARCHIVE)
        self._old_files = archived + format1.old_files(folder) if self.manifest.format_version > 1 else []
        self.old_trials = sum(len(format1.trials_of(path)) for path in self._old_files)

    def delete(self) -> None:
        for cell, segments in self._segments.items():
            for segment in (segment for segment in segments if segment.trials.stop > self._kept(cell)):
                kept = range(segment.trials.start, self._kept(cell))
                if kept and (content := segment.read()):
                    write_segment(
                        self.folder, cell, kept, trimmed(content, segment.trials, kept), segment.is_outdated
                    )
                segment.path.unlink()
        remove_configs(self.folder, keep=self.manifest.config)
        if self._old_files:
            remove_format_1(self.folder)

    def _kept(self, cell: str) -> int:
        return self._named.get(cell, 0)
