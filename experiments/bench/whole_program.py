"""The command from start to exit: start-up, compilation, workers, memory and Ctrl-C. It needs Linux."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LONG_RUN = ["--set", "trials=100000"]
LONG_TRIAL = ["--set", "trials=1", "--set", "evaluations=1e8"]


def start(folder, *options, **environment):
    command = [sys.executable, "-m", "maxent_eda", "run", "figure1", "--quiet", "-o", folder, *options]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def timed(*options, copies=1, **environment):
    """Seconds until all copies have ended, and the most megabytes that one process held."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        processes = [start(Path(folder, str(copy)), *options, **environment) for copy in range(copies)]
        endings = [os.wait4(process.pid, 0) for process in processes]
        seconds = time.perf_counter() - started
    if any(status for _, status, _ in endings):
        raise RuntimeError(f"the run with {options} failed")
    return seconds, max(usage.ru_maxrss for _, _, usage in endings) / 1024


def seconds_to_interrupt(*options):
    with tempfile.TemporaryDirectory() as folder:
        process = start(folder, *options)
        time.sleep(5)
        process.send_signal(signal.SIGINT)
        started = time.perf_counter()
        if process.wait() != 130:
            raise RuntimeError(f"the run with {options} was not interrupted")
        return time.perf_counter() - started


def start_up():
    timed()
    with tempfile.TemporaryDirectory() as empty_cache:
        cold = timed(NUMBA_CACHE_DIR=empty_cache)[0]
    warm = timed()[0]
    return {"figure1, warm (s)": warm, "compilation (s)": cold - warm}


def long_runs():
    one, memory = timed(*LONG_RUN, "--workers", "1")
    two = timed(*LONG_RUN, "--workers", "2")[0]
    tenth = ["--set", "trials=10000", "--workers", "1"]
    alone, side_by_side = timed(*tenth)[0], timed(*tenth, copies=2)[0]
    return {
        "10,000 trials, 1 worker (s)": alone,
        "100,000 trials, 1 worker (s)": one,
        "100,000 trials, 1 worker (MB)": memory,
        "2 workers against 1": one / two,
        "2 separate runs against 1": 2 * alone / side_by_side,
        "one trial of 10^8 evaluations (MB)": timed(*LONG_TRIAL, "--set", "algorithms={ga: ga}")[1],
        "one trial of 10^6 evaluations (MB)": timed(
            *LONG_TRIAL, "--set", "algorithms={ga: ga}", "--set", "evaluations=1e6"
        )[1],
        "Ctrl-C in 100,000 trials (s)": seconds_to_interrupt(*LONG_RUN),
        "Ctrl-C in 10^8 evaluations (s)": seconds_to_interrupt(*LONG_TRIAL),
    }
