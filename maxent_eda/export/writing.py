"""Writing the files of an export: all of them, or none."""

import hashlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from maxent_eda.core.errors import notices
from maxent_eda.core.files import path_from
from maxent_eda.report.unlisted import owned_files
from maxent_eda.store.reader import StoredRun

TextFile = tuple[str, Iterable[str]]  # a relative path, and the file's text in pieces


def exporting(
    kind: str,
    run: StoredRun,
    out: Path,
    overwrite: bool,
    unlisted: Iterable[TextFile] = (),
    is_whole: bool = True,
) -> AbstractContextManager[Path]:
    """Give a `with` block an empty folder to write in, whose files then move into `out`.

    `kind` names the format, such as "ioh", and `run` is the run that is exported. Without `overwrite`, an
    existing file that differs raises InputError, and nothing is written. With it, a user's file in the way is
    renamed, and if the export `is_whole`, the rest of an earlier one of this kind and run is deleted.
    `unlisted` has the files as an earlier release wrote them. An existing file that equals one counts as an
    earlier export.
    """
    owned = owned_files(out)
    group = f"{kind} of {path_from(out.resolve(), run.folder.resolve())}"
    for name, pieces in unlisted:
        if (out / name).exists():
            owned.adopt(group, name, hashlib.sha256("".join(pieces).encode()).hexdigest())
    return owned.writing(group, overwrite=overwrite, supersede=overwrite and is_whole, kept_name=_backup_name)


def write_files(files: Iterable[TextFile], folder: Path) -> list[str]:
    """Write the files into the folder, and return their relative paths."""
    names = []
    for name, pieces in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
        names.append(name)
    return names


def warn_of_noise(run: StoredRun) -> None:
    """Warn of what the exported values mean, if any of the run's problems is noisy."""
    points = run.manifest.points
    if any(
        chunk.estimated.any()
        for index, point in enumerate(points)
        if point.problem["type"] == "python"
        for label in point.algorithms
        for chunk in run.chunks(index, label)
    ):
        notices.warning(
            "The objective is noisy, so the exported values are single draws, the best so far, which flatter "
            "every algorithm. The means of fresh calls are in trials.csv, and are IOHprofiler's best y."
        )
    if any(point.problem.get("noise") for point in points):
        notices.warning(
            "The problem has noise, so the exported values are the true ones of the recommended string, and "
            "can fall. A reader that takes the best so far will overstate them."
        )


def _backup_name(path: Path) -> str:
    """Return a name with another suffix, since readers take every .json in the folder for more runs."""
    return f"your-{path.name}.bak"
