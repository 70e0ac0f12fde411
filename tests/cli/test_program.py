"""The program as a user starts it."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT, command, csv_bytes, wait_until

SMALL = ["figure1", "--set", "trials=20", "--set", "evaluations=300"]


def program(*arguments, cwd=None, **environment):
    return subprocess.run(
        command(*arguments), cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home")
    done = program("run", *SMALL, cwd=path)
    assert done.returncode == 0, done.stderr
    assert "order-2-mutation" in done.stdout
    assert "60/60" in done.stderr
    return path


def test_help_imports_nothing_heavy():
    imported = program("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "click" in imported
    assert not [name for name in ("numpy", "numba", "scipy", "matplotlib") if name in imported]


def test_a_second_start_compiles_nothing(home, tmp_path):
    done = program("run", *SMALL, "-o", tmp_path)
    assert "60/60" in done.stderr
    assert "Compiling" not in done.stderr


def test_other_vector_widths_give_the_same_bytes(home, tmp_path):
    plain_cpu = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }
    done = program("run", *SMALL, "-o", tmp_path / "out", **plain_cpu)
    assert "Compiling" in done.stderr
    assert csv_bytes(tmp_path / "out") == csv_bytes(home / "results/figure1")


def test_editing_a_callee_renews_the_callers_cache(tmp_path):
    shutil.copytree(ROOT / "maxent_eda", tmp_path / "maxent_eda")
    ask = (
        "from maxent_eda.compute.kernel_cache import cache_key; print(cache_key('maxent_eda.algorithms.ga'))"
    )
    before = subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path)
    with (tmp_path / "maxent_eda/operators/ranking.py").open("a") as file:
        file.write("# edited\n")
    assert subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path) != before


def test_report_remakes_the_tables(home, tmp_path):
    folder = shutil.copytree(home / "results/figure1", tmp_path / "copy")
    (folder / "summary.csv").unlink()
    assert program("report", folder).returncode == 0
    assert csv_bytes(folder) == csv_bytes(home / "results/figure1")


def test_check_prints_a_config_that_checks_again(tmp_path):
    assert "figure1" in program("configs").stdout.split()
    (tmp_path / "mine.yaml").write_text(program("configs", "figure1").stdout)
    resolved = program("check", "mine.yaml", cwd=tmp_path).stdout
    assert "evaluations 15,000,000" in resolved
    (tmp_path / "again.yaml").write_text(resolved)
    assert program("check", "again.yaml", cwd=tmp_path).stdout == resolved


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "nonesuch"],
        ["run", *SMALL, "--reuse", "results"],
        ["clean", "."],
        ["run", "figure1", "--workers", "0"],
        ["run", "figure1", "-o", "results/figure1/summary.csv/below"],
        ["report", "."],
        ["configs", "nonesuch"],
    ],
)
def test_mistakes_exit_with_2_and_no_traceback(home, arguments):
    done = program(*arguments, cwd=home)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Error: " in done.stderr
    assert "Traceback" not in done.stderr


def test_an_early_end_of_file_is_no_interruption():
    code = "from maxent_eda.cli import main; main.configs.callback = lambda **_: input(); main.main()"
    done = subprocess.run([sys.executable, "-c", code, "configs"], input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: a file or stream ended too early")


def test_a_run_survives_ctrl_c_and_kill(tmp_path):
    # Each start may pass only the trials below the number in `gate`, so the signals land mid-run.
    (tmp_path / "goal.py").write_text(
        "import os, time\n"
        "def f(x, trial):\n"
        "    while trial >= int(os.environ['GATE']): time.sleep(0.05)\n"
        "    return x.sum() + trial\n"
    )
    (tmp_path / "c.yaml").write_text(
        "trials: 16\nevaluations: 50\nproblem: {type: python, function: 'goal.py:f', n: 9}\nalgorithms: [ga]"
    )
    assert program("run", "c.yaml", "-o", "whole", "--workers", 1, cwd=tmp_path, GATE="99").returncode == 0
    for gate, stop, status in ((4, signal.SIGINT, 130), (12, signal.SIGKILL, -9)):
        before = set(tmp_path.glob("broken/store/[0-9a-f]*.npz"))
        arguments = command("run", "c.yaml", "-o", "broken", "--workers", 2, "--quiet")
        process = subprocess.Popen(
            arguments, cwd=tmp_path, env=os.environ | {"GATE": str(gate)}, stderr=subprocess.PIPE
        )
        wait_until(lambda before=before: set(tmp_path.glob("broken/store/[0-9a-f]*.npz")) - before)
        process.send_signal(stop)
        # The pipe closes only once the workers, which share it, have gone too.
        assert b"Traceback" not in process.communicate(timeout=180)[1]
        assert process.returncode == status
    done = program("run", "c.yaml", "-o", "broken", "--workers", 1, cwd=tmp_path, GATE="99")
    assert "already holds" in done.stderr
    assert csv_bytes(tmp_path / "broken") == csv_bytes(tmp_path / "whole")
