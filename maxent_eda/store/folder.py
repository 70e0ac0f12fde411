"""Changes the files of a results folder during a run, in an order that any interruption leaves usable."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from maxent_eda.config.study import Study
from maxent_eda.config.writer import config_text
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import PARTIAL_PREFIX, write_text
from maxent_eda.core.names import STORE
from maxent_eda.core.owned import (
    ADVICE,
    CONFIG,
    DYNAMICS,
    OUTPUTS,
    PROVENANCE,
    REPORT,
    STAGE_PREFIX,
    OwnedFiles,
    set_aside,
)
from maxent_eda.store import format1
from maxent_eda.store.admission import check_same_results, config_differences, has_tables, study_in
from maxent_eda.store.archive import archive_manifest, archive_path, archive_segments, remove_old_formats
from maxent_eda.store.description import describe_study
from maxent_eda.store.manifest import CONFIGS, Manifest, file_hashes, read_manifest, write_manifest
from maxent_eda.store.segments import FORMAT_VERSION, Segment, has_segments, list_segments, write_segment
from maxent_eda.store.unused import tell_of_unused_trials

UNFINISHED = f"{STORE}/unfinished"  # It stands during a run. For --overwrite, it holds a hash of the study.
CONFIG_HEADER = "# Written by maxent-eda. Running this file reproduces the folder.\n"


def has_store(folder: Path) -> bool:
    """Return whether the folder has a manifest or stored trials, in any format."""
    return read_manifest(folder) is not None or has_segments(folder)


def remove_configs(folder: Path, keep: str = "") -> None:
    """Delete the store's unedited copies of configs, except the one at the relative path `keep`."""
    for path in (folder / CONFIGS).glob("*.yaml"):
        if path != folder / keep and path.stem == config_digest(path.read_bytes()):
            path.unlink()


class ResultsFolder:
    """A locked folder that a study runs into.

    Nothing changes before there is a trial to store, so a run that cannot start costs nothing.
    """

    def __init__(self, owned: OwnedFiles, study: Study, overwrite: bool) -> None:
        """Prepare to run the study into `owned.folder`, or raise an `InputError` if that would lose work.

        With `overwrite`, the folder's earlier results are deleted when the first new trials are stored.
        """
        path = owned.folder
        self.path = path
        self.study = study
        self._owned = owned
        self._has_begun = False
        self.previous = read_manifest(path) or self._restored_manifest()
        self.manifest = describe_study(study, path)
        self._config_copy = config_text(study, path / CONFIGS)
        self._config = CONFIG_HEADER + config_text(study, path)
        self.manifest.config = f"{CONFIGS}/{config_digest(self._config_copy.encode())}.yaml"
        self.manifest.config_digest = config_digest(self._config.encode())

        hashes = file_hashes(self.manifest)
        unfinished = path / UNFINISHED
        mark = f"overwrite {config_digest(json.dumps([self._config, hashes]).encode())}"
        resumes_overwrite = unfinished.exists() and unfinished.read_bytes() == mark.encode()
        self._mark = mark if overwrite or resumes_overwrite else ""
        self.starts_afresh = overwrite and not resumes_overwrite
        if overwrite and resumes_overwrite:
            notices.info("An unfinished --overwrite goes on. To start afresh again, delete %s.", unfinished)

        may_replace = overwrite or has_store(path)
        if not may_replace and owned.names(DYNAMICS):
            raise InputError(f"{path} holds results of `dynamics`. {ADVICE}")
        if not may_replace and has_tables(path):  # The tables are all that is left of their trials.
            check_same_results(path, study, hashes)
        self._keeps_config = self._check_users_config(may_replace or has_tables(path))

    def add(self, cell: str, trials: range, content: bytes) -> Segment:
        """Store `content`, from `encode`, as these trials of the cell with this name."""
        self._begin()
        return write_segment(self.path, cell, trials, content)

    def finish(self, provenance: dict[str, Any]) -> None:
        """Write the manifest, config.yaml, and `provenance` as run.json, once all trials are stored.

        A config.yaml of the user's that describes this run stays. The earlier tables are deleted, and the
        caller must write the new ones and then call `close`. Trials of earlier formats move to their archive,
        and a warning tells of any trials that have left the tables.
        """
        self._begin()
        self._owned.remove(OUTPUTS)
        self._write_manifest_and_config()
        archive_segments(self.path)
        with self._owned.writing(PROVENANCE, overwrite=True, is_last=False) as stage:
            write_text(stage / PROVENANCE, json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
        tell_of_unused_trials(self.path, self.previous, self.manifest)

    def close(self) -> None:
        """Mark the run as finished, once its tables are written."""
        (self.path / UNFINISHED).unlink(missing_ok=True)

    def _begin(self) -> None:
        """Make the folder ready for trials, on the first call only.

        This clears away what a killed run left, carries out any overwrite, marks the run as unfinished and
        stores its config. The manifest is written now unless earlier results still need theirs.
        """
        if self._has_begun:
            return
        self._has_begun = True
        for path in (self.path / STORE).glob(PARTIAL_PREFIX + "*"):
            path.unlink()
        for path in self.path.glob(STAGE_PREFIX + "*"):
            shutil.rmtree(path)
        self._owned.save()  # Once the manifest changes, an earlier release's files could not be told.
        if self.starts_afresh:
            self._remove_results()
        (self.path / CONFIGS).mkdir(parents=True, exist_ok=True)
        write_text(self.path / UNFINISHED, self._mark)
        copy = self.path / self.manifest.config
        if copy.exists() and copy.stem != config_digest(copy.read_bytes()):
            set_aside(copy, _edited_config_name(copy))
        write_text(copy, self._config_copy)
        if self.previous and self.previous.format_version < FORMAT_VERSION:
            archive_manifest(self.path, self.previous)
        elif not self._owned.names(OUTPUTS):  # While earlier tables stand, `report` must still work.
            self._write_manifest_and_config()

    def _remove_results(self) -> None:
        """Delete all trials, stored configs, tables and reports of ours here, and forget the last run."""
        self.previous = None
        for group in (OUTPUTS, PROVENANCE, REPORT, DYNAMICS):
            self._owned.remove(group)
        for segment in list_segments(self.path):
            segment.path.unlink()
        remove_old_formats(self.path)
        remove_configs(self.path)

    def _restored_manifest(self) -> Manifest | None:
        """Write and return a manifest for trials of format 1 that have lost theirs, or else return None.

        A manifest is guessed from the folder's config.yaml, and then from this run's study. It is written
        only if the trials' checksums confirm it. Nothing is done if the archive of format 1 has a manifest.
        """
        if not list_segments(self.path, [1]) or read_manifest(archive_path(self.path, 1)):
            return None
        for study in (study_in(self.path), self.study):
            if study and format1.restore_manifest(self.path, describe_study(study, self.path)):
                break
        return read_manifest(self.path)

    def _write_manifest_and_config(self) -> None:
        """Write the study's manifest and its config.yaml into the folder.

        A config.yaml of the user's that describes this run stays as it is, and only the manifest is written.
        Any other config.yaml that the user has edited is renamed first.
        """
        write_manifest(self.path, self.manifest)
        if not self._keeps_config:
            with self._owned.writing(
                CONFIG, overwrite=True, is_last=False, kept_name=_edited_config_name
            ) as stage:
                write_text(stage / CONFIG, self._config)

    def _check_users_config(self, is_results_folder: bool) -> bool:
        """Return whether the folder has a config.yaml of the user's that describes this run, and so stays.

        An unedited one of ours gives False. One that describes another run raises an `InputError`, unless it
        began as ours and `is_results_folder` is true, which means that the folder holds results or is to be
        overwritten. That gives False, and the file is renamed later.
        """
        path = self.path / CONFIG
        if not path.exists() or self._owned.names(CONFIG) or path.read_bytes() == self._config.encode():
            return False
        found = config_differences(self.path, self.study)
        began_as_ours = is_results_folder and CONFIG_HEADER.strip().encode() in path.read_bytes()[:200]
        if found and not began_as_ours:
            raise InputError(
                f"{path} was not written for this folder by this program, and describes another run: "
                f"{found[0]}. Edit or move it, or choose another folder with -o."
            )
        return not found


def _edited_config_name(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""  # It may be a broken link.
    return f"config-{config_digest(content)}.yaml"


def config_digest(data: bytes) -> str:
    """Return the short hash by which a results folder knows the text of a config."""
    return hashlib.sha256(data).hexdigest()[:12]
