"""Writing a file so that a crash leaves either the old one or the new one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"

_checks: dict[Callable[[], None], Path] = {}


@contextmanager
def checking_writes(folder: Path, check: Callable[[], None]) -> Iterator[None]:
    """Call `check` before any file under `folder` is replaced. It can raise to keep the old file."""
    _checks[check] = folder
    try:
        yield
    finally:
        del _checks[check]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path, with the same suffix, that takes the place of `path` if the block succeeds."""
    partial = path.with_name(PARTIAL_PREFIX + path.name)
    try:
        yield partial
        for check, folder in _checks.copy().items():
            if path.is_relative_to(folder):
                check()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
