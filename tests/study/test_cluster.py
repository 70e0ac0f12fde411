"""A real Dask scheduler and worker processes, all on loopback."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from functools import partial
from types import SimpleNamespace

import pytest

import maxent_eda as me
from maxent_eda.store.cells import versions
from maxent_eda.store.segments import find_segments
from maxent_eda.study import dispatch
from maxent_eda.usercode.loading import UserCode
from maxent_eda.workers import payloads, remote
from maxent_eda.workers.cluster import Cluster
from tests.support import command, csv_bytes, wait_until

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
    address = json.loads(contact.read_text())["address"]
    yield address, lambda: start("worker", "--no-nanny", "--nthreads", "1"), processes[0]
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(tmp_path, dask, monkeypatch):
    address, add_worker, _ = dask
    (tmp_path / "goal.py").write_text(OBJECTIVE)
    problems = [
        {"type": "nk", "n": 30, "k": 2},
        {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 9, "vectorized": True},
    ]
    config = {"trials": 40, "evaluations": 300, "problem": problems[0], "sweep": {"problem": problems}}
    config["algorithms"] = {"ga": "ga", "eda": "maxent"}
    me.run(config, tmp_path / "local", workers=1, quiet=True)

    monkeypatch.setattr(dispatch, "MAX_TASK_TRIALS", 4)
    doomed, _ = add_worker(), add_worker()

    def sabotage():
        wait_until(lambda: find_segments(tmp_path / "dask"))
        (tmp_path / "goal.py").unlink()  # Workers must not need the file.
        wait_until(lambda: len(find_segments(tmp_path / "dask")) > 2)
        doomed.kill()

    attempt, deliveries = Cluster._attempt, []

    def counted(self, call, sent, **placement):
        assert OBJECTIVE.encode() not in call
        if any(sent.values()):
            deliveries.append(placement)
        return attempt(self, call, sent, **placement)

    monkeypatch.setattr(Cluster, "_attempt", counted)
    threading.Thread(target=sabotage, daemon=True).start()
    me.run(config, tmp_path / "dask", scheduler=address, quiet=True)
    assert doomed.poll() is not None
    assert csv_bytes(tmp_path / "dask") == csv_bytes(tmp_path / "local")
    # Two workers, and for 40 tasks three problems: the objective is sent again once it is known to be noisy.
    assert 3 <= len(deliveries) <= 8

    with monkeypatch.context() as patch:
        patch.setattr("maxent_eda.core.version.VERSION", "99.0")
        with pytest.raises(me.RunError, match=r"a worker has maxent-eda .* but this run has 99\.0"):
            me.run("figure1", scheduler=address, quiet=True, trials=2)


def test_a_worker_keeps_the_payloads_that_it_used_last(monkeypatch):
    monkeypatch.setattr(payloads, "_kept", {})
    monkeypatch.setattr(payloads, "MAX_KEPT_BYTES", 15_000)
    monkeypatch.setattr("distributed.get_worker", lambda: SimpleNamespace(address="here"))
    packer, codes = (
        payloads.Packer((UserCode,)),
        {name: UserCode("goal.py", name, bytes(10_000)) for name in "abc"},
    )

    def call(name, sends):
        call, its = packer.pack(getattr, codes[name], "name")
        assert len(call) < 1000
        return payloads.unpack_and_call(call, {key: pickle.dumps(its[key]) if sends else None for key in its})

    lacking = payloads.LacksPayloads("here")
    assert [call("a", False), call("a", True), call("b", True), call("a", False)] == [lacking, *"aba"]
    assert [call("c", True), call("a", False), call("b", False)] == [*"ca", lacking]


def test_unlike_workers_are_refused_and_absent_ones_awaited(dask, monkeypatch, caplog):
    address, add_worker, _ = dask
    worker = add_worker()

    ours = dict(remote.versions(pickle.dumps(partial(versions, ["numpy"]))))

    def refusal(libraries, wanted):
        with monkeypatch.context() as patch:
            patch.setattr(remote, "versions", lambda _: ours | wanted)
            with Cluster(address, partial(versions, libraries), ()) as workers:
                error = workers.submit(None, range(1)).exception(timeout=180)
        assert isinstance(error, me.RunError)
        return str(error)

    assert "but this run has 0.1" in refusal(["numpy"], {"numpy": "0.1"})
    assert "a worker has the revisions" in refusal([], {"the revisions": "others"})
    assert "a worker lacks what the run needs" in refusal(["not-installed"], {})
    assert "a task failed on the cluster with TypeError" in refusal([], {})
    assert "a worker has Python 3." in refusal([], {"Python": "3.99"})

    with Cluster(address, dict, ()) as workers:
        workers.count()
        worker.kill()
        wait_until(lambda: workers.count() and "All workers have left" in caplog.text)


@pytest.mark.parametrize(
    ("fate", "cause"), [(signal.SIGKILL, "lost the connection"), (signal.SIGSTOP, "gave no answer")]
)
def test_a_dead_scheduler_stops_the_run_and_its_trials_are_kept(tmp_path, dask, fate, cause):
    address, add_worker, scheduler = dask
    add_worker()
    (tmp_path / "goal.py").write_text(OBJECTIVE)
    (tmp_path / "c.yaml").write_text(
        "trials: 100000\nevaluations: 50\nalgorithms: [ga]\n"
        "problem: {type: python, function: 'goal.py:f', n: 9, vectorized: true}"
    )
    arguments = command("run", "c.yaml", "-o", "out", "--quiet", "--scheduler", address)
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "4s"}
    with subprocess.Popen(arguments, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: any(tmp_path.glob("out/store/[0-9a-f]*.npz")) or run.poll() is not None)
            stored = list(tmp_path.glob("out/store/[0-9a-f]*.npz"))
            scheduler.send_signal(fate)
            errors = run.communicate(timeout=180)[1]
        finally:
            run.kill()
    assert run.returncode == 1
    assert cause in errors
    assert "Traceback" not in errors
    assert stored
    assert all(path.exists() for path in stored)
