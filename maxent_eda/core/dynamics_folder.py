"""The folder of a `dynamics` command, and its record of what was asked. `run` reads that record too."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import write_text
from maxent_eda.core.lock import locked
from maxent_eda.core.staging import ADVICE, Destination
from maxent_eda.core.text import read_text
from maxent_eda.core.version import VERSION

RECORD = "dynamics.json"
RUN_STORE = "store"  # a subfolder of this name marks the results of `run`

# An edited record must not make us delete anything else.
_OUR_FILES = re.compile(
    r"\w[\w.=+-]*/(populations|expected)\.csv"
    r"|(fit|calibration|weights|losses)\.csv|verdict\.txt|figure\.(png|pdf)"
)


def has_run_tables(folder: Path) -> bool:
    return (folder / "config.yaml").is_file() and (folder / "summary.csv").exists()


def dynamics_files(folder: Path) -> list[Path]:
    """What a `dynamics` command wrote into the folder, with its record last. Empty if none did."""
    return [folder / name for name in _read_record(folder)[1] if (folder / name).is_file()]


@dataclass(frozen=True)
class DynamicsFolder:
    path: Path
    request: dict[str, Any]  # all that decides the results; the same request may redo its own folder
    files: Sequence[str]
    overwrite: bool
    inputs: Sequence[Path]

    def check(self) -> Destination:
        """Refuse if writing the files would lose something. Call it before any long work."""
        request, earlier = _read_record(self.path)
        if request and request != self.request and not self.overwrite:
            differing = ", ".join(key for key, value in self.request.items() if request.get(key) != value)
            raise InputError(
                f"{self.path} holds results that differ in their {differing or 'request'}. {ADVICE}"
            )
        if has_run_tables(self.path) or (self.path / RUN_STORE).is_dir():
            raise InputError(f"{self.path} holds the results of `run`; choose another folder with -o")
        destination = Destination(self.path, self.overwrite, self.inputs, earlier)
        destination.check([*self.files, RECORD])
        return destination

    @contextmanager
    def writing(self) -> Iterator[Path]:
        with locked(self.path), self.check().staging() as stage:
            yield stage
            record = {"version": VERSION, "request": self.request, "files": list(self.files)}
            write_text(stage / RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")


def _read_record(folder: Path) -> tuple[dict[str, Any], list[str]]:
    """The request, and the names of its files."""
    try:
        record = json.loads(read_text(folder / RECORD))
        return dict(record["request"]), [*filter(_OUR_FILES.fullmatch, record["files"]), RECORD]
    except (ValueError, KeyError, TypeError):
        return {}, []
