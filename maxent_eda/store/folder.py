"""Taking charge of a results folder: whether a run may go into it, and what is left to do."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from maxent_eda.config.loader import load_study
from maxent_eda.config.study import Study
from maxent_eda.config.writer import config_text
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import PARTIAL_PREFIX, write_text
from maxent_eda.store.blocks import STORE, Cell, find_blocks, read_block, write_block
from maxent_eda.store.description import describe_study
from maxent_eda.store.differences import changed_files, differences
from maxent_eda.store.manifest import MANIFEST, Manifest, file_hashes, manifest_text, read_manifest

CONFIG = "config.yaml"
PROVENANCE = "run.json"
_CONFIG_HEADER = "# Written by maxent-eda. Running this file reproduces the folder.\n"
_ADVICE = "Choose another folder with -o, or start afresh with --overwrite."
_MOST_DIFFERENCES_SHOWN = 10


class ResultsFolder:
    """A locked folder that agrees with the study. `outputs` names the files that are made from the trials."""

    def __init__(self, path: Path, study: Study, outputs: Sequence[str], overwrite: bool) -> None:
        self.path, self.study = path, study
        self.manifest = describe_study(study, path)
        self._outputs = [path / name for name in (*outputs, PROVENANCE)]
        self._overwrite, self._begun = overwrite, False
        has_results = self._has_tables() or bool(find_blocks(path))
        if has_results and not overwrite:
            self._check_results()
        self._keep_config = self._check_users_config(has_results)

    def missing(self) -> dict[Cell, list[range]]:
        """The trials still to run. Damaged blocks are deleted, and so count as missing."""
        stored = defaultdict(list)
        for block in [] if self._overwrite else find_blocks(self.path):
            if read_block(self.manifest, block) is None:
                notices.warning("%s is damaged, so its trials will run again.", block.path)
                block.path.unlink()
            else:
                stored[block.cell].append(block.trials)
        return {
            (point_index, algorithm): list(_gaps(stored[point_index, algorithm], self.study.trials))
            for point_index, point in enumerate(self.study.points)
            for algorithm in range(len(point.algorithms))
        }

    def add(self, cell: Cell, trials: range, content: bytes) -> None:
        self._begin()
        write_block(self.path, self.manifest, cell, trials, content)

    def finish(self, provenance: dict[str, Any]) -> None:
        self._begin()
        write_text(self.path / MANIFEST, manifest_text(self.manifest))
        self._write_config()
        write_text(self.path / PROVENANCE, json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")

    def _has_tables(self) -> bool:
        return any(path.exists() for path in self._outputs)

    def _begin(self) -> None:
        """Nothing changes before there is a trial to store, so a run that cannot start costs nothing."""
        if self._begun:
            return
        self._begun = True
        stale = list((self.path / STORE).glob(PARTIAL_PREFIX + "*"))
        if self._overwrite:
            stale += [*self._outputs, *(block.path for block in find_blocks(self.path))]
        for path in stale:
            path.unlink(missing_ok=True)
        (self.path / STORE).mkdir(exist_ok=True)
        # While tables of an earlier run stand, so does its description: `report` then still works.
        if not (self._has_tables() and find_blocks(self.path) and read_manifest(self.path)):
            write_text(self.path / MANIFEST, manifest_text(self.manifest))
        if not self._has_tables():
            self._write_config()

    def _check_results(self) -> None:
        stored = read_manifest(self.path) or self._described_by_config()
        if stored is None:
            raise InputError(f"{self.path} holds results, and no {CONFIG} that says what they are. {_ADVICE}")
        found = differences(stored, self.manifest, self.path) or self._files_changed_since_tables()
        if self._has_tables() and stored.trials > self.study.trials:
            found.append(f"trials was {stored.trials}, and {self.study.trials} would shrink the tables")
        if found:
            lines = "".join(f"\n  {line}" for line in found[:_MOST_DIFFERENCES_SHOWN])
            raise InputError(f"{self.path} holds other results:{lines}\n{_ADVICE}")

    def _files_changed_since_tables(self) -> list[str]:
        """Without a store, only run.json remembers what the problem and code files held."""
        try:
            recorded = dict(json.loads((self.path / PROVENANCE).read_bytes())["file_hashes"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return []
        return changed_files(recorded, file_hashes(self.manifest))

    def _check_users_config(self, has_results: bool) -> bool:
        """Whether there is a config.yaml of the user's. It stays as it is, so it must describe this run."""
        path = self.path / CONFIG
        looks_ours = not path.exists() or path.read_bytes().startswith(_CONFIG_HEADER.strip().encode())
        if looks_ours and (has_results or self._overwrite or not path.exists()):
            return False
        described = self._described_by_config()
        found = (
            differences(described, self.manifest, self.path) if described else ["it is not a valid config"]
        )
        if described and described.trials != self.study.trials:
            found.append(f"trials was {described.trials}, and is now {self.study.trials}")
        if found:
            raise InputError(
                f"{path} was not written for this folder by this program, and describes another run: "
                f"{found[0]}. Edit or move it, or choose another folder with -o."
            )
        return not looks_ours

    def _described_by_config(self) -> Manifest | None:
        try:
            return describe_study(load_study(self.path / CONFIG), self.path)
        except InputError:
            return None

    def _write_config(self) -> None:
        if not self._keep_config:
            write_text(self.path / CONFIG, _CONFIG_HEADER + config_text(self.study, self.path))


def _gaps(stored: list[range], total: int) -> Iterator[range]:
    position = 0
    for trials in [*stored, range(total, total)]:
        if position < min(trials.start, total):
            yield range(position, min(trials.start, total))
        position = max(position, trials.stop)
