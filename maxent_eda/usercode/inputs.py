"""The *inputs* of a user's code are the local modules that it imports, and what it reads and lists.

An input is named `cwd:path` if it was opened relative to the working folder, and otherwise by its path from
the code's own folder. So a study can move, and a copy of it is judged by the files beside the copy.
"""

import os
import site
import sysconfig
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from maxent_eda.core.files import file_sha256
from maxent_eda.core.wording import first_few
from maxent_eda.usercode.listings import is_listing, listing_digest

FROM_WORKING_FOLDER = "cwd:"
OUR_FOLDER = str(Path(__file__).parents[1]) + os.sep

_MOST_NAMES_SHOWN = 8
_NOT_LOCAL = (
    OUR_FOLDER,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *(folder + os.sep for folder in (*site.getsitepackages(), site.getusersitepackages())),
    *("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/"),
    "<",  # frozen modules
)


@dataclass
class Inputs:
    """What one code has read."""

    digests: dict[str, str] = field(default_factory=dict)  # SHA-256 by name, as first read
    changed: set[str] = field(default_factory=set)  # those that were read after a change during this run
    written: set[str] = field(default_factory=set)  # files that the code itself wrote, which are no inputs
    unseen: set[str] = field(default_factory=set)  # what else it used, such as "a subprocess"
    draws: bool = False  # It was seen to draw from a random generator that it keeps, or a global one.

    def add(self, read: "Inputs", digests_now: Callable[[list[str]], Mapping[str, str | None]]) -> list[str]:
        """Merge in the files that further calls have `read`, and return the names of those that have changed.

        A file has changed if `read` has another digest for it, or marks it as changed and it differs now.
        `digests_now` returns the present digests of the files with the given names. The first digest of each
        is kept, and files that the code itself writes are dropped. `unseen` and `draws` are merged too.
        """
        self.written |= read.written
        self.unseen |= read.unseen
        self.draws |= read.draws
        both = read.digests | self.digests
        self.digests = {name: digest for name, digest in both.items() if name not in self.written}
        now = digests_now(list(read.changed & self.digests.keys()))
        return sorted({*changed_names(self.digests, read.digests), *changed_names(self.digests, now)})


def is_local(path: str) -> bool:
    """Return whether a path is the user's, and no part of Python, an installed package or the system."""
    return bool(path) and not path.startswith(_NOT_LOCAL)


def file_digest(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if it cannot be read.

    If `path` is the name of a listing, which is a recorded glob pattern, return its `listing_digest`.
    """
    if is_listing(path.name):
        return listing_digest(str(path))
    with suppress(OSError):
        return file_sha256(path)
    return None


def digests_now(code: Path, names: Iterable[str]) -> dict[str, str | None]:
    """Return, by name, the present digest of each file that a code reads, or None for one that is unreadable.

    `code` is the path of the code's own file. Each name is a path from that file's folder, or from the
    working folder if it starts with "cwd:". It may also name a recorded glob pattern, as for `file_digest`.
    """

    def path(name: str) -> Path:
        start = Path() if name.startswith(FROM_WORKING_FOLDER) else code.parent
        return start / name.removeprefix(FROM_WORKING_FOLDER)

    return {name: file_digest(path(name)) for name in names}


def changed_names(recorded: Mapping[str, str | None], now: Mapping[str, str | None]) -> list[str]:
    """Return the names that both have, with different digests."""
    return [name for name, digest in now.items() if recorded.get(name, digest) != digest]


def in_words(names: Iterable[str]) -> str:
    """Return the first few of these names of inputs, for a message."""
    plain = list(dict.fromkeys(name.removeprefix(FROM_WORKING_FOLDER) for name in names))
    return first_few(plain, _MOST_NAMES_SHOWN, ", ")
