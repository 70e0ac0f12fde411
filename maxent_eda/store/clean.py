"""Deletes the stored trials that a folder's tables do not use."""

from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.store.archive import old_segments, remove_old_formats
from maxent_eda.store.folder import UNFINISHED, remove_configs
from maxent_eda.store.reader import StoredRun
from maxent_eda.store.segments import count_trials, find_segments, write_segment


class Cleaning:
    """What a locked folder holds beyond the config that ran last."""

    def __init__(self, folder: Path) -> None:
        """Count the folder's unused `trials`, and its `old_trials` in earlier formats. Delete nothing yet.

        Raise an `InputError` if its last run has not finished.
        """
        self._folder = folder
        self._manifest = StoredRun(folder).manifest
        if (folder / UNFINISHED).exists():
            raise InputError(
                f"the last run into {folder} has not finished; let it, or another config, finish first"
            )
        version = self._manifest.format_version
        self._ends = self._manifest.trial_ends
        self._cells = find_segments(folder, version) if version > 1 else {}  # Format 1 held only one study.
        self.trials = sum(count_trials(each, self._ends.get(cell, 0)) for cell, each in self._cells.items())
        self.old_trials = sum(
            len(segment.trials) for older in range(1, version) for segment in old_segments(folder, older)
        )

    def delete(self) -> None:
        """Delete the trials that the folder's tables do not use, and the stored copies of other configs.

        That includes all trials in formats older than the manifest's. A file that is partly in use is
        rewritten with that part. A copy of a config that the user has edited is kept.
        """
        version = self._manifest.format_version
        for cell, segments in self._cells.items():
            for segment in segments:
                kept = range(segment.trials.start, self._ends.get(cell, 0))
                if segment.trials.stop <= kept.stop:
                    continue
                content = segment.copy(kept, {}) if kept else None
                if content:
                    write_segment(self._folder, cell, kept, content, version)
                segment.path.unlink()
        remove_configs(self._folder, keep=self._manifest.config)
        remove_old_formats(self._folder, range(1, version))
