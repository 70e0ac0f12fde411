import sys

from tqdm import tqdm

from maxent_eda.core import progress as module
from maxent_eda.core.progress import progress


def test_a_slow_job_shows_its_count_unless_quiet(monkeypatch, capsys):
    monkeypatch.setattr(module, "DELAY_SECONDS", 0)
    for quiet in (False, True):
        with progress("trials", 10, quiet, done=4) as advance:
            advance(3)
        assert ("7/10" in capsys.readouterr().err) != quiet


def test_a_quick_job_shows_nothing_and_a_notice_leaves_no_unfinished_line(monkeypatch, capsys):
    monkeypatch.setattr(module, "DELAY_SECONDS", 1000)
    with progress("trials", 10, False) as advance:
        advance(3)
    assert capsys.readouterr().err == ""
    with progress("trials", 10, False):
        tqdm.write("a notice", file=sys.stderr)
    assert capsys.readouterr().err.endswith("\n")
