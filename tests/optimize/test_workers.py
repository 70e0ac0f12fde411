"""Calls in other processes and in the user's executor."""

import errno
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

import maxent_eda as me


def test_given_a_batch_neither_workers_nor_timing_change_the_result():
    weights = np.arange(20)
    f = lambda x, rng: weights @ x + rng.normal()  # noqa: E731
    with ThreadPoolExecutor(3) as threads:
        found = [
            me.maximize(f, 20, 60, algorithm="ga", batch=6, **how)
            for how in ({}, {"workers": 2}, {"executor": threads})
        ]
    for best in found[1:]:
        np.testing.assert_equal(
            (best.history, best.x, best.fitness), (found[0].history, found[0].x, found[0].fitness)
        )


@pytest.mark.parametrize("algorithm", ["gibbs", {"type": "ga", "population": 10}])
def test_no_worker_ever_idles(algorithm):
    together = threading.Barrier(4, timeout=20)

    def f(x):
        together.wait()
        return x.sum()

    with ThreadPoolExecutor(4) as threads:
        assert me.maximize(f, 20, 300, algorithm=algorithm, executor=threads).evaluations == 300


def test_a_crash_or_an_error_loses_no_other_call(tmp_path):
    def f(x):
        if x[0] == 0:
            os._exit(1)
        return 1 / (int(x[0]) - 1)

    initial, log = np.arange(6)[:, np.newaxis], tmp_path / "calls.csv"
    with pytest.raises(me.RunError, match=r"genome \[0\]") as caught:
        me.maximize(f, 1, alphabet=9, algorithm="ga", initial=initial, workers=2, noisy=False, log=log)
    assert caught.value.best.history["genome"].tolist() == ["[2]", "[3]", "[4]", "[5]"]
    assert len(log.read_text().splitlines()) == 5


def test_workers_do_not_repeat_the_noise_of_a_generator_that_the_function_holds():
    rng = np.random.default_rng(0)
    best = me.maximize(lambda x: rng.random(), 20, 40, algorithm="random", workers=2)
    assert len(set(best.history["fitness"])) >= 39  # Each worker's first draw shows that it is drawn from.


def test_what_cannot_be_sent_to_workers_is_refused_with_advice():
    lock = threading.Lock()
    with pytest.raises(me.InputError, match="ThreadPoolExecutor"):
        me.maximize(lambda x: lock.locked(), 20, workers=2)


@pytest.mark.filterwarnings("ignore:A worker was restarted")
def test_a_worker_that_is_replaced_for_its_memory_gets_the_function_too():
    kept = []

    def f(x):
        loky = sys.modules["loky.process_executor"]
        loky._MAX_MEMORY_LEAK_SIZE, loky._MEMORY_LEAK_CHECK_DELAY = 10**6, 0
        kept.append(np.ones(10**6))
        return os.getpid()

    best = me.maximize(f, 20, 2, algorithm="random", workers=2, batch=1, noisy=False)
    assert len(set(best.history["fitness"])) == 2


def test_no_call_waits_in_an_executor_past_the_timeout(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "monotonic", lambda: len(calls))  # Each call takes one second.

    def f(x):
        time.sleep(0.01)
        calls.append(x)
        return 1

    with ThreadPoolExecutor(1) as thread:
        assert me.maximize(f, 20, 40, algorithm="ga", executor=thread, timeout=2.5).evaluations == 3


def test_random_numbers_that_would_depend_on_the_workers_are_refused():
    with pytest.raises(me.InputError, match="how the workers split a batch"):
        me.maximize(
            lambda x, rng: rng.random(len(x)), 20, algorithm="ga", vectorized=True, batch=8, workers=2
        )


def test_when_the_disk_is_full_the_calls_under_way_finish_and_no_other_starts(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_disk(_best):
        monkeypatch.setattr(os, "fsync", fail)

    monkeypatch.setattr(time, "monotonic", count(0, 60).__next__)  # Calls are slow, so each one is synced.
    calls, log = [], tmp_path / "calls.csv"
    keywords = {"algorithm": "ga", "batch": 8, "log": log, "callback": fill_disk}
    with ThreadPoolExecutor(3) as threads, pytest.raises(me.RunError, match="No space left") as caught:
        me.maximize(lambda x: calls.append(x) or 1, 20, 40, executor=threads, **keywords)
    assert caught.value.best.evaluations == len(calls) == 8 + 3


def test_a_dask_executor_gets_a_call_for_each_thread():
    from distributed import Client

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with Client(n_workers=1, threads_per_worker=3, **local) as client:
        seen, pairs = [], {"type": "ga", "population": 2}
        me.maximize(sum, 20, 9, algorithm=pairs, executor=client.get_executor(), callback=seen.append)
    assert [best.evaluations for best in seen] == [3, 6, 9]
