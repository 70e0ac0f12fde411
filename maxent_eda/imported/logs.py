"""What the readers of all formats give: logs of runs, whose values are as the files have them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.core.errors import InputError
from maxent_eda.tabular.text import Files

MAX_BYTES = 512 * 2**20  # of all the files that one `path` reads, once they are unpacked


class Run(NamedTuple):
    """One run's rows, at least one, in the order of their evaluations."""

    name: str  # for messages
    number: int  # its instance in IOHprofiler's format, and its trial in a CSV file
    at: Ints  # the evaluation of each row, counted from 1
    values: Floats
    is_best_so_far: bool  # Otherwise each value is that of its own evaluation.
    numeral: str  # some value of its file as it is written there, with any zeros at its end
    evaluations: int = 0  # the number that it spent, or 0 if only its rows tell
    converged_at: int = 0
    string: bytes = b""  # the letters of its best string, if they are known


@dataclass(eq=False)
class Log:
    """The runs of one algorithm on one problem in one file."""

    paths: tuple[Path, ...]  # that file, and any other that it names
    algorithm: str | None
    labels: dict[str, Hashable]  # what the file says of the problem and of any swept values
    read: Callable[[], list[Run]]

    @cached_property
    def runs(self) -> list[Run]:
        """The runs, which are read only if a point needs them."""
        return self.read()


class LogFiles(Files):
    """Reads the files of one `path`."""

    def __init__(self) -> None:
        super().__init__(MAX_BYTES, _why_too_large)

    def text(self, path: Path) -> str:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
        return super().text(path)


def _why_too_large(path: Path) -> str:
    return (
        f"with {path} the files pass the limit of {MAX_BYTES // 2**20} MiB; log only improvements, "
        "without their strings"
    )
