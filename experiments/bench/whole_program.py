"""The command from start to exit: start-up, compilation, workers, memory and Ctrl-C. It needs Linux."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from statistics import median

LONG_RUN = ["--set", "trials=100000"]
LONG_TRIAL = ["--set", "trials=1", "--set", "evaluations=1e8"]


def start(*arguments, **environment):
    command = [sys.executable, "-m", "maxent_eda", *arguments]
    # Let Python cache its bytecode. Otherwise a warm start would include compiling every imported module.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def figure1(folder):
    return "run", "figure1", "--quiet", "-o", folder


def timed_command(*arguments, **environment):
    """Seconds until it has ended, and the most megabytes that one process held."""
    started = time.perf_counter()
    _, status, usage = os.wait4(start(*arguments, **environment).pid, 0)
    if status:
        raise RuntimeError(f"the command {arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def timed(*options, **environment):
    with tempfile.TemporaryDirectory() as folder:
        return timed_command(*figure1(folder), *options, **environment)


def seconds_to_interrupt(*options):
    with tempfile.TemporaryDirectory() as folder:
        process = start(*figure1(folder), *options)
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        started = time.perf_counter()
        if process.wait() != 130:
            raise RuntimeError(f"the run with {options} was not interrupted")
        return time.perf_counter() - started


def start_up(numpy_seconds):
    """`numpy_seconds` measures one evaluation of NumPy's GA."""
    timed()
    with tempfile.TemporaryDirectory() as empty_cache:
        cold = timed(NUMBA_CACHE_DIR=empty_cache)[0]
    rounds = [(timed()[0], 5e6 * median(numpy_seconds() for _ in range(15))) for _ in range(3)]
    warm = median(ours for ours, _ in rounds)
    return {
        "figure1, warm (s)": warm,
        "figure1, warm, against NumPy's GA alone": median(ours / theirs for ours, theirs in rounds),
        "figure1, compilation (s)": cold - warm,
    }


def workers(_):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as views:
        one, memory = timed_command(*figure1(folder), *LONG_RUN, "--workers", "1")
        plain = timed_command("report", folder, "-o", f"{views}/plain")[0]
        judged, judged_memory = timed_command("report", folder, "--budget", "1000", "-o", f"{views}/judged")
    return {
        "100,000 trials, 1 worker (s)": one,
        "100,000 trials, 1 worker (MB)": memory,
        "100,000 trials, 2 workers against 1": one / timed(*LONG_RUN, "--workers", "2")[0],
        "100,000 trials, report (s)": plain,
        "100,000 trials, report --budget (s)": judged,
        "100,000 trials, report --budget (MB)": judged_memory,
    }


def long_trial(_):
    only_ga = *LONG_TRIAL, "--set", "algorithms={ga: ga}"
    return {
        "one trial of 10^6 evaluations (MB)": timed(*only_ga, "--set", "evaluations=1e6")[1],
        "one trial of 10^8 evaluations (MB)": timed(*only_ga)[1],
    }


def interruption(_):
    return {
        "Ctrl-C in 100,000 trials (s)": seconds_to_interrupt(*LONG_RUN),
        "Ctrl-C in 10^8 evaluations (s)": seconds_to_interrupt(*LONG_TRIAL),
    }


GROUPS = {"start-up": start_up, "workers": workers, "memory": long_trial, "Ctrl-C": interruption}
