"""A real Dask scheduler and worker processes, all on loopback."""

import json
import subprocess
import sys
import threading

import pytest

import maxent_eda as me
from maxent_eda.runner import cluster, schedule
from tests.support import csv_bytes, wait_until

LOOPBACK = [
    "--host",
    "127.0.0.1",
    "--protocol",
    "tcp",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
]
OBJECTIVE = "import time\ndef f(x, rng):\n time.sleep(0.01)\n return x.sum(axis=1) + rng.random(len(x))"


@pytest.fixture
def dask(tmp_path):
    processes, contact = [], tmp_path / "scheduler.json"

    def start(role, *arguments):
        program = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            *LOOPBACK,
            "--scheduler-file",
            contact,
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen([*program, *arguments], cwd=tmp_path, **quiet))
        return processes[-1]

    start("scheduler", "--port", "0")
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    yield json.loads(contact.read_text())["address"], lambda: start("worker", "--no-nanny", "--nthreads", "1")
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(tmp_path, dask, monkeypatch):
    address, add_worker = dask
    (tmp_path / "goal.py").write_text(OBJECTIVE)
    problems = [
        {"type": "nk", "n": 30, "k": 2},
        {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 9, "vectorized": True},
    ]
    config = {"trials": 40, "evaluations": 300, "problem": problems[0], "sweep": {"problem": problems}}
    config["algorithms"] = {"ga": "ga", "eda": "maxent"}
    me.run(config, tmp_path / "local", workers=1, quiet=True)

    monkeypatch.setattr(schedule, "MAX_TASK_TRIALS", 4)
    doomed, _ = add_worker(), add_worker()

    def sabotage():
        wait_until(lambda: any((tmp_path / "dask/store").glob("p0-*")))
        (tmp_path / "goal.py").unlink()  # Workers must not need the file.
        wait_until(lambda: any((tmp_path / "dask/store").glob("p1-*")))
        doomed.kill()

    threading.Thread(target=sabotage, daemon=True).start()
    me.run(config, tmp_path / "dask", scheduler=address, quiet=True)
    assert doomed.poll() is not None
    assert csv_bytes(tmp_path / "dask") == csv_bytes(tmp_path / "local")

    monkeypatch.setattr(cluster, "VERSION", "99.0")
    with pytest.raises(me.RunError, match=r"a worker has maxent-eda .* but this run has 99\.0"):
        me.run("figure1", scheduler=address, quiet=True, trials=2)
