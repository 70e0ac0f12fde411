"""The key `optimum` declares optima for files. These functions match them to the files and check them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

import numpy as np

from maxent_eda.core.errors import InputError
from maxent_eda.problems.base import Problem
from maxent_eda.problems.fitness_values import signed
from maxent_eda.tabular.text import unpacked_name


def entries_for(paths: Sequence[Path], keys: Iterable[str]) -> dict[Path, str]:
    """Return, for each of the `paths`, the one of `keys` that names it best. A file with none is left out.

    `keys` are the file names in the config's mapping `optimum`. A key may omit a file's folders and ending,
    and one that two files would take raises InputError. Keys that name no file are ignored, so that one
    mapping can serve a sweep over `path`.
    """
    written = {PurePath(key).as_posix(): key for key in keys}
    owners: dict[str, Path] = {}
    for path in paths:
        key = next((written[name] for name in _names(path) if name in written), None)
        if key is not None and owners.setdefault(key, path) != path:
            raise InputError(
                f"`optimum` has {key!r}, which could be {owners[key]} or {path}; write more of it"
            )
    return {path: key for key, path in owners.items()}


def check_optima(problem: Problem, declared: Sequence[float | None]) -> None:
    """Raise InputError if the optimum declared for one of the problem's files contradicts its exact optimum.

    `declared` has a value or None for each file, in the order of `problem.file_hashes` and in the problem's
    own direction. Six digits are enough if the optimum is not whole. Where the exact optimum is out of reach,
    the problem must hold the declared one, which then passes.
    """
    for number, (name, given) in enumerate(zip(problem.file_hashes, declared, strict=True)):
        if given is not None:
            exact = signed(float(problem.open(0, np.array([number])).optimum[0]), problem.minimize)
            if not math.isclose(given, exact, rel_tol=0 if exact.is_integer() else 5e-6):
                raise InputError(
                    f"the optimum of {name} is given as {given:.15g}, but it is exactly {exact:.15g}"
                )


def _names(path: Path) -> Iterator[str]:
    """Yield a file's names, the most exact first: a/G1.txt.gz, G1.txt.gz, a/G1.txt, G1.txt, a/G1, G1."""
    plain = unpacked_name(path)
    for form in (path, plain, plain.with_suffix("")):
        yield from (PurePath(*form.parts[start:]).as_posix() for start in range(len(form.parts)))
