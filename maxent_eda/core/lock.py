"""One writer to a folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from maxent_eda.core.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so it ends with its process however that ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder} is busy: another run is writing to it") from None
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    with lock:
        yield
