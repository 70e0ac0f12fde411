"""A folder lists the files that we wrote there, and we replace or delete no others.

The list has the SHA-256 of each file, so one that the user has edited or replaced is theirs from then on.
In a folder without a list we can only presume which files are ours. Those are never deleted unless we write
the same content again, but are kept in a subfolder.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from pydantic import TypeAdapter

from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import PARTIAL_PREFIX, file_sha256, write_text
from maxent_eda.core.names import STORE

LIST = ".maxent-eda-files"
STAGE_PREFIX = PARTIAL_PREFIX + "files-"
ADVICE = "Choose another folder with -o, or add --overwrite."

# Files that replace one another form a group. Each export is a group too.
OUTPUTS = "outputs"  # the tables, figures and report.html of a results folder
CONFIG = "config.yaml"
PROVENANCE = "run.json"
REPORT = "report"  # what `report -o` writes
DYNAMICS = "dynamics"
_PRESUMED = "presumed"  # Files that were found without a list are in this group, as well as their own.

_WAITING = ".maxent-eda-earlier"  # Presumed files wait in this subfolder until the new ones are all written.
_KEPT = "earlier-files"

# An entry is a group, a file's name relative to the folder, and the SHA-256 of its content.
_ENTRIES = TypeAdapter(list[tuple[str, str, str]])


class OwnedFiles:
    """These are the files in a folder that we wrote, and that have not changed since."""

    def __init__(self, folder: Path, unlisted: Callable[[Path], Mapping[str, Iterable[str]]]) -> None:
        """Read the folder's list of our files. If it has none, `unlisted(folder)` names them, by group."""
        self.folder = folder
        try:
            self._entries = set(_ENTRIES.validate_json((folder / LIST).read_bytes()))
        except (OSError, ValueError):
            self._entries = {
                (each, name, digest)
                for group, names in unlisted(folder).items()
                for name in names
                if (digest := self._digest(name))
                for each in (group, _PRESUMED)
            }

    def names(self, group: str) -> set[str]:
        """Return the names of the group's files, relative to the folder."""
        return {name for of, name, digest in self._entries if of == group and digest == self._digest(name)}

    def adopt(self, group: str, name: str, digest: str) -> None:
        """Count a file as ours if its content has this SHA-256."""
        self._entries.add((group, name, digest))

    def save(self) -> None:
        """Write the list of our files to the folder."""
        write_text(self.folder / LIST, _ENTRIES.dump_json(sorted(self._entries), indent=1).decode() + "\n")

    def remove(self, group: str, keep: Iterable[str] = ()) -> None:
        """Delete our unedited files that are listed under `group`, and any subfolder that this empties.

        `keep` has the names, relative to the folder, of files to spare. A file that is only presumed to be
        ours, because the folder had no list of our files, is moved into a subfolder instead.
        """
        for name in self.names(group).difference(keep):
            path = self.folder / name
            self._discard(name)
            if path.parent != self.folder:
                with suppress(OSError):
                    path.parent.rmdir()

    def check(self, names: Iterable[str], replaceable: set[str], overwrite: bool) -> None:
        """Raise InputError unless files of these `names`, relative to the folder, can be written.

        A file that exists may be replaced only if it is in `replaceable`, or with `overwrite`. Nothing can be
        written in the place of a folder, or below a link or file.
        """
        for name in names:
            path = self.folder / name
            subfolders = [self.folder / parent for parent in Path(name).parents[:-1]]
            if path.is_dir() or any(each.is_symlink() or each.is_file() for each in subfolders):
                raise InputError(
                    f"cannot write {path}: a file, folder or link is in the way. "
                    "Move it, or choose another folder."
                )
            if os.path.lexists(path) and name not in replaceable and not overwrite:
                raise InputError(f"{path} exists and differs. {ADVICE}")

    @contextmanager
    def writing(
        self,
        group: str,
        *,
        overwrite: bool,
        supersede: bool = True,
        is_last: bool = True,
        kept_name: Callable[[Path], str] = lambda path: f"your-{path.name}",
    ) -> Iterator[Path]:
        """Yield an empty folder to write in. Unless there is an error, its files then move into place.

        They are listed as ours under the label `group`. With `supersede`, they replace the group's earlier
        files, and the rest of those are deleted. Any other file that is in the way, and differs, raises
        InputError before any moves. With `overwrite`, it is instead replaced if it is ours, or else renamed
        to `kept_name(path)`. `is_last` says that the command writes nothing after these. Old files that were
        set aside as only presumed to be ours are then deleted if written again unchanged, or else kept for
        good.
        """
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {self.folder} as a folder: {error.strerror}") from None
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=STAGE_PREFIX) as temporary:
            stage = Path(temporary)
            yield stage
            files = (path for path in stage.rglob("*") if path.is_file())
            new = {path.relative_to(stage).as_posix(): file_sha256(path) for path in sorted(files)}
            present = {name: self._digest(name) for name in new}
            equal = {name for name in new if present[name] == new[name]}
            ours = {name for _, name, digest in self._entries if present.get(name) == digest}
            superseded = self.names(group) if supersede else set()
            self.check(new, equal | superseded, overwrite)

            # Until all have moved, the list has both contents, so an interruption leaves no file unlisted.
            entries = {(group, name, digest) for name, digest in new.items()}
            self._entries |= entries
            self.save()
            for name in new:
                path = self.folder / name
                if (_PRESUMED, name, present[name]) in self._entries:
                    self._discard(name)
                elif os.path.lexists(path) and name not in ours and name not in equal:
                    set_aside(path, kept_name(path))
                path.parent.mkdir(parents=True, exist_ok=True)
                (stage / name).replace(path)
            if supersede:
                self.remove(group, keep=new)
            self._entries = entries | {
                (of, name, digest)
                for of, name, digest in self._entries
                if name not in new and os.path.lexists(self.folder / name)
            }
            self.save()
        if is_last:
            self._keep_earlier_files()

    def _discard(self, name: str) -> None:
        """Delete our file with this `name`, which is relative to the folder.

        If it is only presumed to be ours, because the folder had no list of our files, it is moved to a
        hidden subfolder instead, where `_keep_earlier_files` finds it.
        """
        path = self.folder / name
        if (_PRESUMED, name, self._digest(name)) in self._entries:
            (self.folder / _WAITING).mkdir(exist_ok=True)
            path.rename(_unused(self.folder / _WAITING / name))
        else:
            path.unlink()

    def _keep_earlier_files(self) -> None:
        """Deal with the files that `_discard` set aside because they were only presumed to be ours.

        Those that we have written again with the same content are deleted. The rest move to a lasting
        subfolder, which a warning names.
        """
        waiting = self.folder / _WAITING
        for path in list(waiting.glob("*")):
            if self._digest(f"{_WAITING}/{path.name}") == self._digest(path.name):
                path.unlink()
        with suppress(OSError):
            waiting.rmdir()
        if waiting.exists():
            store = self.folder / STORE
            kept = waiting.rename(_unused((store if store.is_dir() else self.folder) / _KEPT))
            notices.warning("Earlier files are kept in %s, in case you had edited any.", kept)

    def _digest(self, name: str) -> str | None:
        """Return the file's SHA-256, or None unless it is a plain file inside the folder, behind no link.

        `name` is its path from the folder. A file that cannot be read gives None too.
        """
        folder = self.folder.resolve()
        path = folder / name
        try:
            is_inside = path.is_file() and path.resolve() == path and path.is_relative_to(folder)
            return file_sha256(path) if is_inside else None
        except OSError:
            return None


def _unused(wanted: Path) -> Path:
    """Return this path, with a number added if it is taken."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(path for path in chain([wanted], numbered) if not os.path.lexists(path))


def set_aside(path: Path, name: str) -> None:
    """Rename a user's file to `name`, with a number added if that is taken, and tell them."""
    kept = path.rename(_unused(path.with_name(name)))
    notices.warning("%s is in the way and may hold work of yours, so it is kept as %s.", path, kept.name)
