"""Which file an entry of the mapping `optimum` is for."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from maxent_eda.core.errors import InputError
from maxent_eda.tabular.text import UNPACKERS


def entries_for(paths: Sequence[Path], keys: Iterable[str]) -> dict[Path, str]:
    """The key of each file that has one. Others are allowed, so one mapping serves a sweep over `path`."""
    written = {PurePath(key).as_posix(): key for key in keys}
    owners: dict[str, Path] = {}
    for path in paths:
        key = next((written[name] for name in _names(path) if name in written), None)
        if key is not None and (owner := owners.setdefault(key, path)) != path:
            raise InputError(f"`optimum` has {key!r}, which could be {owner} or {path}; write more of it")
    return {path: key for key, path in owners.items()}


def _names(path: Path) -> Iterator[str]:
    """The most exact first: a/G1.txt.gz, G1.txt.gz, a/G1.txt, G1.txt, a/G1, G1."""
    plain = path.with_suffix("") if path.suffix.lower() in UNPACKERS else path
    for form in (path, plain, plain.with_suffix("")):
        yield from (PurePath(*form.parts[start:]).as_posix() for start in range(len(form.parts)))
