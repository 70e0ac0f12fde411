"""A lock lets one process at a time write to a folder, or to a file."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLease, Timeout

from maxent_eda.core.errors import InputError, RunError, notices
from maxent_eda.core.files import checking_writes
from maxent_eda.core.names import LEASE, LOCK

LEASE_SECONDS = 30
_RENEWALS_PER_LEASE = 30  # A second run waits until it sees a renewal, so they are frequent.
_NO_FLOCK = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP}


@contextmanager
def locked(folder: Path, file: str = "") -> Iterator[None]:
    """Lock a folder, which is made if need be, or only the named `file` in it, for the block.

    Raise InputError if another run holds the lock. It also ends with its process, however that ends.
    """
    prefix = f".{file}" if file else ""
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            try:
                # filelock's own fallback knows only ENOSYS, and never frees the lock of a killed node.
                held.enter_context(FileLock(folder / (prefix + LOCK), timeout=0, fallback_to_soft=False))
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                held.enter_context(_leased(folder / file, folder / (prefix + LEASE)))
        except Timeout:
            raise InputError(f"{folder / file} is busy: another run is writing to it") from None
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None
        yield


@contextmanager
def _leased(guarded: Path, path: Path) -> Iterator[None]:
    """Lock the folder or file `guarded` for the block by renewing the lease file `path`, without flock.

    If this process stands still, another may take the lease, and writes under `guarded` then raise RunError.
    Raise filelock's `Timeout` if another run holds the lease and keeps renewing it.
    """
    lease = SoftFileLease(
        path, lease_duration=LEASE_SECONDS, heartbeat_interval=LEASE_SECONDS / _RENEWALS_PER_LEASE
    )
    _acquire(lease, path)
    ours = _state(path)[0]

    def check_still_ours() -> None:
        if _state(path)[0] != ours:
            raise RunError(f"{guarded} was taken over by another run while this one stood still")

    try:
        with checking_writes(guarded, check_still_ours):
            yield
    finally:
        lease.release()


def _acquire(lease: SoftFileLease, path: Path) -> None:
    """Take the `lease`, a lock that its holder must keep renewing, whose file is `path`.

    If another holds it, give a notice and wait up to LEASE_SECONDS for it to expire. Raise filelock's
    `Timeout` if it is renewed meanwhile.
    """
    try:
        lease.acquire(timeout=LEASE_SECONDS / _RENEWALS_PER_LEASE)
        return
    except Timeout:
        seen = _state(path)
    notices.info("Waiting up to %s s to see if another run still writes to %s.", LEASE_SECONDS, path.parent)
    try:
        lease.acquire(timeout=LEASE_SECONDS, cancel_check=lambda: _state(path) != seen)
    except Timeout:
        # filelock leaves a dead lease in place if it is empty, or if files cannot be swapped, as on NFS.
        if _state(path) == seen:
            path.unlink(missing_ok=True)
        lease.acquire(timeout=0)


def _state(path: Path) -> tuple[bytes, int]:
    """Return a lease file's content, which names its holder, and its modification time in nanoseconds.

    A missing file gives (b"", 0).
    """
    # Opening the file makes NFS ask its server, so the time is fresh.
    try:
        return path.read_bytes(), path.stat().st_mtime_ns
    except FileNotFoundError:
        return b"", 0
