"""Keeps the trials of an earlier format when a run goes into their folder.

The run computes its own trials. The old ones then move to an *archive* inside the store, which opens as a
results folder of its own. No step removes a trial, so the run may be killed at any point.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from maxent_eda.core.names import LOCKS, MANIFEST, STORE
from maxent_eda.core.owned import LIST, OUTPUTS, OwnedFiles
from maxent_eda.store.manifest import PATH_KEYS, Manifest, read_manifest, write_manifest
from maxent_eda.store.segments import OLD_VERSIONS, Segment, list_segments


def archive_path(folder: Path, version: int) -> Path:
    return folder / STORE / f"format-{version}"


def archive_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a copy of a manifest of the earlier store format N into the archive `folder`/store/format-N.

    The copy's relative paths are changed to work from there, and `manifest` itself is left as it is.
    """
    manifest = manifest.model_copy(deep=True)
    for settings in manifest.all_settings():
        for key in settings.keys() & PATH_KEYS:
            if key == "path" or settings[key].rpartition(":")[0].lower().endswith(".py"):
                settings[key] = str(PurePosixPath("../..", settings[key]))
    write_manifest(archive_path(folder, manifest.format_version), manifest)


def archive_segments(folder: Path) -> None:
    """Move the results folder's files of trials in each earlier format N to its archive, store/format-N.

    The files of a format stay where they are unless `archive_manifest` has written that archive's manifest.
    """
    for version in OLD_VERSIONS:
        archive = archive_path(folder, version)
        if read_manifest(archive):
            for segment in list_segments(folder, [version]):
                segment.path.replace(archive / STORE / segment.path.name)


def old_segments(folder: Path, version: int) -> list[Segment]:
    """Return the folder's segments of an earlier format, whether or not they are in its archive."""
    return list_segments(folder, [version]) + list_segments(archive_path(folder, version), [version])


def remove_old_formats(folder: Path, versions: Iterable[int] = OLD_VERSIONS) -> None:
    """Delete the folder's trials in these versions of the format, and all that we wrote in their archives.

    The archive of version N is the subfolder store/format-N. It is removed too, unless it holds other files.
    """
    for version in versions:
        archive = archive_path(folder, version)
        OwnedFiles(archive, unlisted=lambda _: {}).remove(OUTPUTS)
        for segment in old_segments(folder, version):
            segment.path.unlink()
        for name in (MANIFEST, LIST, *LOCKS):
            (archive / name).unlink(missing_ok=True)
        with suppress(OSError):  # The folders stay if they hold files of the user's.
            (archive / STORE).rmdir()
            archive.rmdir()
