"""Writing a set of files into a user's folder without harming what is there."""

import filecmp
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import PARTIAL_PREFIX

TextFile = tuple[str, Iterable[str]]  # a relative path, and the file's text in pieces

_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def publish(files: Iterable[TextFile], out: Path, overwrite: bool) -> list[Path]:
    """Write all the files or, if one would replace a different file unasked, none."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {out} as a folder: {error.strerror}") from None
    with tempfile.TemporaryDirectory(dir=out, prefix=PARTIAL_PREFIX) as stage:
        staged = {}
        for number, (name, pieces) in enumerate(files):
            target, source = out / name, Path(stage, str(number))
            with source.open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
            _check_free(target, source, overwrite)
            staged[target] = source
        for target, source in staged.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    return list(staged)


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


def _check_free(target: Path, source: Path, overwrite: bool) -> None:
    if target.is_dir() or target.parent.is_file():
        raise InputError(f"cannot write {target}: a file or folder is in the way. Choose another folder.")
    if target.exists() and not overwrite and not filecmp.cmp(target, source, shallow=False):
        raise InputError(f"{target} exists and differs. Choose another folder, or pass --overwrite.")
