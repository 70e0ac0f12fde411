"""Labels stay themselves whatever encoding the output streams start with."""

import os
import subprocess

import pytest

from tests.support import command

LABEL = "(μ+λ) GA é"
CONFIG = f"""name: Δ
trials: 2
evaluations: 10
problem: {{type: onemax, n: 8}}
algorithms: {{{LABEL}: {{type: ga}}}}
"""


def program(folder, encoding, *arguments):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    return subprocess.run(command(*arguments), cwd=folder, env=environment, capture_output=True)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_what_check_prints_loads_as_the_same_config(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text(CONFIG, encoding="utf-8")
    printed = program(tmp_path, encoding, "check", "a.yaml").stdout
    (tmp_path / "b.yaml").write_bytes(printed)
    assert LABEL in printed.decode() and program(tmp_path, encoding, "check", "b.yaml").stdout == printed


def test_a_run_prints_its_labels_and_its_folder(tmp_path):
    (tmp_path / "a.yaml").write_text(CONFIG, encoding="utf-8")
    done = program(tmp_path, "cp1252", "run", "a.yaml", "--workers", "1")
    assert done.returncode == 0 and LABEL in done.stdout.decode() and "Δ" in done.stderr.decode()
