"""This module writes the folder of a `dynamics` command, with its record of what was asked."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import write_text
from maxent_eda.core.lock import locked
from maxent_eda.core.names import STORE
from maxent_eda.core.owned import ADVICE, DYNAMICS, OUTPUTS, OwnedFiles
from maxent_eda.core.version import VERSION
from maxent_eda.report.unlisted import DYNAMICS_RECORD, owned_files, read_record


@dataclass(frozen=True)
class DynamicsFolder:
    path: Path
    request: dict[str, Any]  # All that decides the results. The same request may redo its own folder.
    files: Sequence[str]
    overwrite: bool
    inputs: Sequence[Path]

    def check(self) -> OwnedFiles:
        """Return the record of which files in the folder the program wrote, if it may take the new files.

        Raise InputError if it holds the results of `run`, or if an input would be lost. Without `overwrite`,
        also raise it if the folder holds results of another config or other options, or a user's file is in
        the way.
        """
        request = read_record(self.path / DYNAMICS_RECORD).get("request")
        if isinstance(request, dict) and request != self.request and not self.overwrite:
            differing = ", ".join(key for key, value in self.request.items() if request.get(key) != value)
            raise InputError(
                f"{self.path} holds results that differ in their {differing or 'request'}. {ADVICE}"
            )
        owned = owned_files(self.path)
        if owned.names(OUTPUTS) or (self.path / STORE).is_dir():
            raise InputError(f"{self.path} holds the results of `run`; choose another folder with -o")
        names = [*self.files, DYNAMICS_RECORD]
        earlier = owned.names(DYNAMICS)
        for path in (self.path / name for name in (*names, *earlier)):
            if path.exists() and any(map(path.samefile, self.inputs)):
                raise InputError(f"{path} is this command's input; choose another folder with -o")
        owned.check(names, earlier, self.overwrite)
        return owned

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Lock and check the folder, and yield an empty one to write in.

        If the context ends without an error, its files and a record of the request replace the earlier
        results.
        """
        with locked(self.path), self.check().writing(DYNAMICS, overwrite=self.overwrite) as stage:
            yield stage
            record = {"version": VERSION, "request": self.request, "files": list(self.files)}
            write_text(stage / DYNAMICS_RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
        notices.info("Results are in %s", self.path)
