"""A results folder during a run: whether the run may go into it, and the order in which its files change."""

import hashlib
import json
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.config.writer import config_text
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import PARTIAL_PREFIX, write_text
from maxent_eda.core.owned import (
    ADVICE,
    CONFIG,
    DYNAMICS,
    LIST,
    OUTPUTS,
    PROVENANCE,
    REPORT,
    STAGE_PREFIX,
    OwnedFiles,
    set_aside,
)
from maxent_eda.store import format1
from maxent_eda.store.description import describe_study, differences
from maxent_eda.store.manifest import MANIFEST, Manifest, file_hashes, read_manifest, write_manifest
from maxent_eda.store.segments import STORE, Segment, count_trials, find_segments, write_segment

CONFIGS = "store/configs"  # a copy of each config that has run
UNFINISHED = "store/unfinished"  # stands during a run; for --overwrite, it says of which study
CONFIG_HEADER = "# Written by maxent-eda. Running this file reproduces the folder.\n"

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


def has_store(folder: Path) -> bool:
    return bool(read_manifest(folder) or find_segments(folder) or format1.old_files(folder))


def remove_configs(folder: Path, keep: str = "") -> None:
    """Delete the store's copies of configs, except the one at `keep`. A copy is named after its content."""
    for path in (folder / CONFIGS).glob("*.yaml"):
        if path != folder / keep and path.stem == _digest(path.read_bytes()):
            path.unlink()


def remove_format_1(folder: Path) -> None:
    """Delete the trials of format 1, and what else we wrote in their archive."""
    archive = folder / format1.ARCHIVE
    OwnedFiles(archive, unlisted=lambda _: {}).remove(OUTPUTS)
    for path in format1.old_files(folder) + format1.old_files(archive):
        path.unlink()
    for name in (MANIFEST, LIST, ".lock"):
        (archive / name).unlink(missing_ok=True)
    with suppress(OSError):  # They stay if they hold files of the user's.
        (archive / STORE).rmdir()
        archive.rmdir()


class ResultsFolder:
    """A locked folder that may take the study."""

    def __init__(self, owned: OwnedFiles, study: Study, overwrite: bool) -> None:
        path = owned.folder
        self.path = path
        self.study = study
        self._owned = owned
        self.manifest = describe_study(study, path)
        self.previous = read_manifest(path) or self._restored_manifest()
        self._config_copy = config_text(study, path / CONFIGS)
        self._config = CONFIG_HEADER + config_text(study, path)
        self.manifest.config = f"{CONFIGS}/{_digest(self._config_copy.encode())}.yaml"
        self.manifest.config_digest = _digest(self._config.encode())
        self._mark = f"overwrite {_digest(json.dumps([self._config, file_hashes(self.manifest)]).encode())}"
        self._is_resumed = (path / UNFINISHED).exists() and (
            path / UNFINISHED
        ).read_bytes() == self._mark.encode()
        self.starts_afresh, self._begun = overwrite and not self._is_resumed, False
        if overwrite and self._is_resumed:
            notices.info(
                "An unfinished --overwrite goes on. To start afresh again, delete %s.", path / UNFINISHED
            )
        is_stored = has_store(path)
        if self._owned.names(DYNAMICS) and not is_stored and not overwrite:
            raise InputError(f"{path} holds results of `dynamics`. {ADVICE}")
        has_tables = any((path / name).exists() for name in _IN_EVERY_RESULT)
        if has_tables and not is_stored and not overwrite:
            self._check_tables()
        self._keeps_config = self._check_users_config(is_stored or has_tables or overwrite)

    def segments(self) -> dict[str, list[Segment]]:
        """Those that the run may build on."""
        return {} if self.starts_afresh else find_segments(self.path)

    def add(self, cell: str, trials: range, content: bytes) -> Segment:
        self._begin()
        return write_segment(self.path, cell, trials, content)

    def finish(self, provenance: dict[str, Any]) -> None:
        """Turn the folder over to this study. Its tables are still to be written."""
        self._begin()
        self._owned.remove(OUTPUTS)
        self._describe()
        format1.move_to_archive(self.path)
        with self._owned.writing(PROVENANCE, overwrite=True) as stage:
            write_text(stage / PROVENANCE, json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
        self._tell_of_other_trials()

    def close(self) -> None:
        (self.path / UNFINISHED).unlink(missing_ok=True)

    def _begin(self) -> None:
        """Nothing changes before there is a trial to store, so a run that cannot start costs nothing."""
        if self._begun:
            return
        self._begun = True
        for path in (self.path / STORE).glob(PARTIAL_PREFIX + "*"):
            path.unlink()
        for path in self.path.glob(STAGE_PREFIX + "*"):  # left by a killed run
            shutil.rmtree(path)
        self._owned.save()  # Once the manifest changes, an earlier release's files could not be told.
        if self.starts_afresh:
            self._remove_trials()
        (self.path / CONFIGS).mkdir(parents=True, exist_ok=True)
        write_text(self.path / UNFINISHED, self._mark if self.starts_afresh or self._is_resumed else "")
        if not self.starts_afresh:
            format1.keep_description(self.path)
        copy = self.path / self.manifest.config
        if copy.exists() and copy.stem != _digest(copy.read_bytes()):
            set_aside(copy, _edited_config_name(copy))
        write_text(copy, self._config_copy)
        # While tables of an earlier run stand, so does its description: `report` then still works.
        if not self._owned.names(OUTPUTS) and not (self.previous and self.previous.format_version == 1):
            self._describe()

    def _remove_trials(self) -> None:
        self.previous = None
        for group in (OUTPUTS, PROVENANCE, REPORT, DYNAMICS):
            self._owned.remove(group)
        for segments in find_segments(self.path).values():
            for segment in segments:
                segment.path.unlink()
        remove_format_1(self.path)
        remove_configs(self.path)

    def _restored_manifest(self) -> Manifest | None:
        """The files of format 1 cannot be read without theirs."""
        if not format1.old_files(self.path) or read_manifest(self.path / format1.ARCHIVE):
            return None
        for study in filter(None, (self._study_of_config(), self.study)):
            if format1.restore_manifest(self.path, describe_study(study, self.path)):
                break
        return read_manifest(self.path)

    def _describe(self) -> None:
        write_manifest(self.path, self.manifest)
        if not self._keeps_config:
            with self._owned.writing(CONFIG, overwrite=True, kept_name=_edited_config_name) as stage:
                write_text(stage / CONFIG, self._config)

    def _tell_of_other_trials(self) -> None:
        """Once: when they leave the tables."""
        previous, named = self.previous, self.manifest.trial_ends
        if previous and previous.format_version == 1:
            notices.warning(
                "The trials of format 1 are kept whole in %s, which `report`, `export` and `load` open.",
                self.path / format1.ARCHIVE,
            )
            return
        before = previous.trial_ends if previous else None
        left = sum(
            count_trials(segments, named.get(cell, 0))
            for cell, segments in find_segments(self.path).items()
            if before is None or before.get(cell, 0) > named.get(cell, 0)
        )
        if not left:
            return
        config = shlex.quote(str(self.path / previous.config)) if previous else f"{self.path / CONFIGS}/..."
        folder = shlex.quote(str(self.path))
        has_files = previous is None or previous.libraries or file_hashes(previous)
        files = ", given the files and libraries that they were made with" if has_files else ""
        notices.warning(
            f"{left:,} stored trials are not in these tables, and are kept. `maxent-eda run %s -o %s` brings "
            f"them back{files}; `maxent-eda clean %s` deletes them.",
            *(config, folder, folder),
        )

    def _check_tables(self) -> None:
        """Without a store, the tables are all that is left, so only the same study may replace them."""
        described = self._study_of_config()
        if described is None:
            raise InputError(f"{self.path} holds results, and no {CONFIG} that says what they are. {ADVICE}")
        found = differences(described, self.study, self.path) or self._changed_files()
        if described.trials > self.study.trials:
            found.append(f"trials was {described.trials}, and {self.study.trials} would shrink the tables")
        if found:
            lines = "".join(f"\n  {line}" for line in found[:_MOST_DIFFERENCES_SHOWN])
            raise InputError(f"{self.path} holds other results:{lines}\n{ADVICE}")

    def _changed_files(self) -> list[str]:
        try:
            before = dict(json.loads((self.path / PROVENANCE).read_bytes())["file_hashes"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return []
        now = file_hashes(self.manifest)
        return [f"the file {name} has changed" for name in before | now if before.get(name) != now.get(name)]

    def _check_users_config(self, is_results_folder: bool) -> bool:
        """Return whether the folder has a config.yaml of the user's that describes this run, and so stays.

        One that describes another run is refused, unless it began as ours: that one will be renamed.
        """
        path = self.path / CONFIG
        if not path.exists() or self._owned.names(CONFIG) or path.read_bytes() == self._config.encode():
            return False
        found = self._config_differences()
        began_as_ours = is_results_folder and CONFIG_HEADER.strip().encode() in path.read_bytes()[:200]
        if found and not began_as_ours:
            raise InputError(
                f"{path} was not written for this folder by this program, and describes another run: "
                f"{found[0]}. Edit or move it, or choose another folder with -o."
            )
        return not found

    def _config_differences(self) -> list[str]:
        """Between the folder's config.yaml and this run."""
        described = self._study_of_config()
        if described is None:
            return ["it is not a valid config"]
        found = differences(described, self.study, self.path)
        if described.trials != self.study.trials:
            found.append(f"trials was {described.trials}, and is now {self.study.trials}")
        return found

    def _study_of_config(self) -> Study | None:
        try:
            return load_study(self.path / CONFIG)
        except InputError:
            return None


def _edited_config_name(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""  # It may be a broken link.
    return f"config-{_digest(content)}.yaml"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
