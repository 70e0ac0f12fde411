"""Writing the files of an export: all of them, or none."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.reader import StoredRun

TextFile = tuple[str, Iterable[str]]  # a relative path, and the file's text in pieces


def write_export(
    kind: str,
    run: StoredRun,
    files: Iterable[TextFile],
    out: Path,
    overwrite: bool,
    unlisted: Iterable[TextFile] = (),
) -> list[Path]:
    """Write the `files`, each a relative path and its text in pieces, into `out`, and return their paths.

    `kind` names the format, such as "ioh", and `run` is the run that is exported. Without `overwrite`, an
    existing file that differs raises InputError, and nothing is written. With it, an earlier export of this
    kind and run is replaced, and a user's file in the way is renamed. `unlisted` has the files as an earlier
    release wrote them. They are not written, but an existing file that equals one counts as an earlier
    export.
    """
    owned = owned_files(out)
    group = f"{kind} of {os.path.relpath(run.folder.resolve(), out.resolve())}"
    for name, pieces in unlisted:
        if (out / name).exists():
            owned.adopt(group, name, hashlib.sha256("".join(pieces).encode()).hexdigest())
    written = []
    with owned.writing(group, overwrite=overwrite, supersede=overwrite, kept_name=_backup_name) as stage:
        for name, pieces in files:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            with (stage / name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
            written.append(out / name)
    return written


def _backup_name(path: Path) -> str:
    """Return a name with another suffix, since readers take every .json in the folder for more runs."""
    return f"your-{path.name}.bak"
