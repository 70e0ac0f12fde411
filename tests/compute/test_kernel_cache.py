"""Whatever happens to the cache, a start gives the answers of today's source."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

CALLEE = """
from maxent_eda.compute.kernel import subroutine
@subroutine
def offset():
    return {}
"""
CALLER = """
from maxent_eda import callee
from maxent_eda.compute.kernel import kernel
@kernel
def shifted(x):
    return x + callee.offset()
"""
OFFSET = 0x1122334455667
# Each decoration makes a new dispatcher, which knows only what is on disk, as a new start does.
START = """
import resource, sys
from maxent_eda.caller import kernel, shifted
def start(*arguments):
    fresh = kernel(shifted.py_func)
    return [fresh(x) for x in arguments], len(fresh.stats.cache_misses)
"""


@pytest.fixture
def package(tmp_path):
    for package in ("maxent_eda/core", "maxent_eda/compute"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (tmp_path / "maxent_eda/__init__.py").touch()
    (tmp_path / "maxent_eda/callee.py").write_text(CALLEE.format(OFFSET))
    (tmp_path / "maxent_eda/caller.py").write_text(CALLER)
    return tmp_path


def launch(package, code):
    environment = {"NUMBA_CACHE_DIR": str(package / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.Popen(
        [sys.executable, "-c", START + code],
        cwd=package,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output(process):
    text = process.communicate(timeout=180)[0]
    assert process.returncode == 0, text
    return text


def test_damaged_files_are_compiled_again_and_replaced(package):
    code = f"""
from pathlib import Path
right = [{OFFSET} + 1, {OFFSET} + 0.5]
assert start(1, 0.5) == (right, 2)
files = [path for path in Path("cache").rglob("*") if path.is_file()]
constant = ({OFFSET}).to_bytes(8, sys.byteorder)
assert any(constant in path.read_bytes() for path in files)
for damage in (
    lambda content: content.replace(constant, bytes(8)),  # It still loads, and adds the wrong number.
    lambda content: b"",
    lambda content: content[: len(content) // 2],
    lambda content: content[:-2000] + bytes(2000),
    lambda content, other=files[0].read_bytes(): other,
):
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    values, compiled = start(1, 0.5)
    assert values == right and compiled, (values, compiled)
    assert start(1, 0.5) == (right, 0)
"""
    output(launch(package, code))


def test_a_full_disk_costs_only_time(package):
    code = f"""
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
assert start(1) == start(1) == ([{OFFSET} + 1], 1)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
assert [start(1)[1], start(1)[1]] == [1, 0]
"""
    assert output(launch(package, code)).count("NUMBA_CACHE_DIR") == 1


@pytest.mark.parametrize("writable", [True, False])
def test_an_upgraded_callee_takes_effect(package, writable):
    if not writable:
        (package / "cache").touch()  # Unlike permissions, a file in the folder's place stops root too.
    output(launch(package, f"assert shifted(1) == {OFFSET} + 1"))
    (package / "maxent_eda/callee.py").write_text(CALLEE.format(7))
    output(launch(package, "assert shifted(1) == 8"))


def test_processes_that_write_at_once_never_mix_their_kernels(package):
    code = f"""
import numpy as np
from pathlib import Path
import time
arguments = [np.int8(1), np.int32(2), 3, np.float32(0.25), 0.5][::{{}}]
Path("ready{{}}").touch()
while len(list(Path().glob("ready*"))) < 2:
    time.sleep(0.01)
for _ in range(3):
    values, compiled = start(*arguments)
    assert values == [{OFFSET} + float(x) for x in arguments]
assert not compiled
"""
    for process in [launch(package, code.format(step, step)) for step in (1, -1)]:
        output(process)


def test_settings_that_change_the_machine_code_get_kernels_of_their_own(package):
    code = """
import numba
assert start(1)[1] == 1
for name, value in dict(BOUNDSCHECK=1, LOOP_VECTORIZE=0, SLP_VECTORIZE=1, DEBUGINFO_DEFAULT=1).items():
    usual = getattr(numba.config, name)
    setattr(numba.config, name, value)
    assert [start(1)[1], start(1)[1]] == [1, 0], name
    setattr(numba.config, name, usual)
numba.config.DISABLE_PERFORMANCE_WARNINGS = 1
assert start(1)[1] == 0
"""
    output(launch(package, code))


def test_users_can_debug_their_code_without_the_compiler(package, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    code = """
import numba, numpy as np
from maxent_eda.compute.simd import count_ones
assert kernel(lambda words: count_ones(max(words[0], words[1])))(np.array([1, 7], np.uint64)) == 3
assert numba.njit(start) is start
"""
    output(launch(package, code))
