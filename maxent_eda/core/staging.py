"""Writing a set of files into a user's folder without harming what is there."""

import filecmp
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import PARTIAL_PREFIX

TextFile = tuple[str, Iterable[str]]  # a relative path, and the file's text in pieces

ADVICE = "Choose another folder with -o, or add --overwrite."

_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


@dataclass(frozen=True)
class Destination:
    folder: Path
    overwrite: bool
    inputs: Sequence[Path] = ()  # never replaced, even with `overwrite`
    earlier: Sequence[str] = ()  # the files of our own earlier output, which the new ones supersede

    def check(self, names: Iterable[str], stage: Path | None = None) -> None:
        """Refuse if writing these files would lose anything. A file equal to its copy in `stage` may go."""
        for name in [*names, *self.earlier]:
            target = self.folder / name
            if target.is_dir() or any(place.is_file() for place in target.parents):
                raise InputError(
                    f"cannot write {target}: a file or folder is in the way. Choose another folder."
                )
            if not target.exists():
                continue
            if any(target.samefile(given) for given in self.inputs):
                raise InputError(f"{target} is this command's input; choose another folder with -o")
            if self.overwrite or name in self.earlier:
                continue
            if stage is None:
                raise InputError(f"{target} exists, and this command did not write it. {ADVICE}")
            if not filecmp.cmp(target, stage / name, shallow=False):
                raise InputError(f"{target} exists and differs. {ADVICE}")

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder to write in. Unless there is an error, all its files then move into place."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {self.folder} as a folder: {error.strerror}") from None
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=PARTIAL_PREFIX) as temporary:
            stage = Path(temporary)
            yield stage
            names = sorted(path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
            self.check(names, stage)
            for name in self.earlier:
                (self.folder / name).unlink(missing_ok=True)
            for name in names:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(stage / name, self.folder / name)


def publish(files: Iterable[TextFile], out: Path, overwrite: bool) -> list[Path]:
    """Write all the text files or, if one would replace a different file unasked, none."""
    written = []
    with Destination(out, overwrite).staging() as stage:
        for name, pieces in files:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            with (stage / name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
            written.append(out / name)
    return written


def safe_names(texts: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A short file name that recalls each text: valid on every system, and distinct in any letter case."""
    used, repeats = {name.casefold() for name in taken}, Counter[str]()
    names = []
    for text in texts:
        stem = re.sub(r"[^\w.=+-]+", "_", text).lstrip("._=+-")[:56].rstrip("._") or "unnamed"
        name = stem = _WINDOWS_DEVICE.sub(r"\1_", stem)
        while name.casefold() in used:
            repeats[stem] += 1
            name = f"{stem}-{repeats[stem] + 1}"
        used.add(name.casefold())
        names.append(name)
    return names
