"""One failed task does not cost the trials that other workers have finished."""

import threading
from concurrent.futures import Future

import pytest

import maxent_eda as me
from maxent_eda.store.segments import find_segments
from maxent_eda.workers.pool import Pool

CONFIG = {"trials": 8, "evaluations": 50, "problem": {"type": "onemax", "n": 9}, "algorithms": ["ga"]}


def stored_trials(folder):
    return sorted(
        trial for cell in find_segments(folder).values() for segment in cell for trial in segment.trials
    )


@pytest.mark.parametrize("fails", ["running", "submitting"])
def test_finished_and_nearly_finished_tasks_are_stored(tmp_path, monkeypatch, fails):
    finished = []

    def submit(_pool, function, job, trials):
        future = Future()
        if len(finished) == 3:
            if fails == "submitting":
                raise MemoryError
            future.set_exception(MemoryError())
            return future
        outcome = function(job, trials)
        finished.append(outcome.done)
        if len(finished) == 3:
            threading.Timer(0.2, future.set_result, [outcome]).start()
        else:
            future.set_result(outcome)
        return future

    monkeypatch.setattr(Pool, "submit", submit)
    with pytest.raises(MemoryError):
        me.run(CONFIG, tmp_path, workers=4, quiet=True)
    assert stored_trials(tmp_path) == [trial for trials in finished for trial in trials] != []


def test_a_worker_process_that_dies_is_named_and_earlier_trials_are_kept(tmp_path):
    (tmp_path / "goal.py").write_text(
        "import os, pathlib, time\n"
        "def f(x, trial):\n"
        "    if trial == 7:\n"
        "        while not any(pathlib.Path(__file__).parent.glob('out/store/[!.]*npz')): time.sleep(0.02)\n"
        "        os._exit(1)\n"
        "    return x.sum()\n"
    )
    problem = {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 9}
    with pytest.raises(me.RunError, match="a worker process died"):
        me.run(CONFIG | {"problem": problem}, tmp_path / "out", workers=2, quiet=True)
    assert set() < set(stored_trials(tmp_path / "out")) <= set(range(7))
