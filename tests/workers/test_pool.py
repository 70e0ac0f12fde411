"""A pool puts each kind of work where it belongs, and stops it when it closes."""

import os
import subprocess
import sys
import threading

import pytest

import maxent_eda as me
from maxent_eda.workers.pool import Pool, stop_if_cancelled
from tests.support import ROOT, wait_until


@pytest.mark.parametrize(
    ("calls", "runs_python", "is_long", "place"),
    [
        (1, True, True, "this thread"),
        (1, False, True, "another thread"),
        (9, False, False, "another thread"),
        (9, False, True, "another process"),
        (9, True, False, "another process"),
    ],
)
def test_the_expected_work_decides_where_a_call_runs(calls, runs_python, is_long, place):
    with Pool(2, prepare=int) as pool:
        pool.expect(calls, runs_python, is_long)
        assert pool.count() == min(calls, 2)
        if pool.call(os.getpid) != os.getpid():
            found = "another process"
        elif pool.call(threading.get_ident) != threading.get_ident():
            found = "another thread"
        else:
            found = "this thread"
    assert found == place


def test_a_call_in_a_thread_learns_that_its_pool_has_closed():
    with Pool(2, prepare=int) as pool:
        pool.expect(2, runs_python=False, is_long=False)
        future = pool.submit(wait_until, stop_if_cancelled, 20)
        wait_until(future.running)
    assert isinstance(future.exception(), me.RunError)


def test_a_worker_ends_when_its_parent_is_killed():
    script = """
import os, time
from maxent_eda.workers.pool import new_processes
executor = new_processes(1, int)
print(executor.submit(os.getpid).result(), flush=True)
executor.submit(time.sleep, 60).result()
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        parent.communicate(timeout=20)  # The worker shares this pipe, which closes only when both have ended.
