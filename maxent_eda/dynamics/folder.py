"""The folder that a dynamics command writes, guarded so that it never replaces other work unasked."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import write_text
from maxent_eda.core.lock import locked
from maxent_eda.core.text import read_text
from maxent_eda.core.version import VERSION
from maxent_eda.store.folder import CONFIG
from maxent_eda.store.manifest import MANIFEST

RECORD = "dynamics.json"

_OUR_FILES = re.compile(
    r"\w[\w.=+-]*/(populations|expected)\.csv"
    r"|(fit|calibration|weights|losses)\.csv|verdict\.txt|figure\.(png|pdf)"
)


class Folder:
    """Refuses on creation, before any work is done, if writing `files` would lose something.

    `request` is all that decides the results, as JSON data. The same request may redo its own folder.
    """

    def __init__(
        self,
        path: Path,
        request: dict[str, Any],
        files: Sequence[str],
        overwrite: bool,
        inputs: Sequence[Path],
    ) -> None:
        self.path, self._request, self._files, self._overwrite = path, request, list(files), overwrite
        self._inputs = inputs
        self._check()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        with locked(self.path):
            for name in self._check():
                (self.path / name).unlink(missing_ok=True)
            record = {"version": VERSION, "request": self._request, "files": self._files}
            write_text(self.path / RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
            for name in self._files:
                (self.path / name).parent.mkdir(exist_ok=True)
            yield self.path

    def _check(self) -> list[str]:
        """The files of an earlier command, which may go."""
        request, earlier = self._record()
        if request and request != self._request and not self._overwrite:
            differing = [key for key, value in self._request.items() if request.get(key) != value]
            raise self._refusal(f"holds results that differ in their {', '.join(differing) or 'request'}")
        has_tables = (self.path / CONFIG).exists() and (self.path / "summary.csv").exists()
        if has_tables or (self.path / MANIFEST).exists():
            raise InputError(f"{self.path} holds the results of `run`; choose another folder with -o")
        for name in [*self._files, *earlier, RECORD]:
            target = self.path / name
            if target.exists() and any(target.samefile(given) for given in self._inputs):
                raise InputError(f"{target} is this command's input; choose another folder with -o")
            if target.is_dir() or any(place.exists() and not place.is_dir() for place in target.parents):
                raise InputError(f"cannot write {target}: a file or folder is in the way")
            is_ours = name in earlier or (name == RECORD and request)
            if target.exists() and not is_ours and not self._overwrite:
                raise self._refusal(f"already has a {name} that this command did not write")
        return earlier

    def _record(self) -> tuple[dict[str, Any], list[str]]:
        try:
            record = json.loads(read_text(self.path / RECORD))
            return dict(record["request"]), [name for name in record["files"] if _OUR_FILES.fullmatch(name)]
        except (ValueError, KeyError, TypeError):
            return {}, []

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path} {cause}; choose another folder with -o, or add --overwrite")
