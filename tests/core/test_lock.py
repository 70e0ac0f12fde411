"""One writer to a folder, on file systems that have no flock."""

import errno
import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from maxent_eda.core import lock
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.core.files import write_text
from tests.support import ROOT

HOLDER = """
import errno, fcntl, socket, sys
from pathlib import Path
def flock(*_):
    raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = flock
if sys.argv[2:]:
    socket.gethostname = lambda: sys.argv[2]
from maxent_eda.core import lock
lock.LEASE_SECONDS = 1
with lock.locked(Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def no_flock(request, monkeypatch):
    def flock(*_):
        code = getattr(request, "param", errno.ENOLCK)
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1)


@contextmanager
def holder(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, *arguments], cwd=ROOT, **pipes) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def assert_writable(folder):
    with lock.locked(folder):
        write_text(folder / "table.csv", "mine")
    assert (folder / "table.csv").read_text() == "mine"


@pytest.mark.parametrize("no_flock", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], indirect=True)
def test_one_writer_follows_another(tmp_path):
    (tmp_path / ".lock").touch()  # as in a folder copied from a machine with flock
    with lock.locked(tmp_path), pytest.raises(InputError, match="busy"), lock.locked(tmp_path):
        pass
    assert_writable(tmp_path)


@pytest.mark.parametrize("host", [[], ["other-node"]], ids=["here", "elsewhere"])
def test_a_live_writer_is_respected_and_a_killed_one_replaced(tmp_path, host):
    with holder(tmp_path, *host), pytest.raises(InputError, match="busy"), lock.locked(tmp_path):
        pass
    assert_writable(tmp_path)


def test_a_writer_killed_before_it_wrote_its_name_is_replaced(tmp_path):
    (tmp_path / lock.LEASE).touch()
    assert_writable(tmp_path)


def test_a_writer_that_was_replaced_while_it_stalled_writes_no_more(tmp_path):
    with lock.locked(tmp_path):
        write_text(tmp_path / "table.csv", "before")
        (tmp_path / lock.LEASE).unlink()
        with holder(tmp_path), pytest.raises(RunError, match="taken over"):
            write_text(tmp_path / "table.csv", "after")
    assert (tmp_path / "table.csv").read_text() == "before"
    assert (tmp_path / lock.LEASE).exists()
