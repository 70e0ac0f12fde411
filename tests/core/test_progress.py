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


def test_a_quick_job_leaves_no_bar_even_after_a_notice(monkeypatch, capsys):
    monkeypatch.setattr(module, "DELAY_SECONDS", 1000)
    with progress("trials", 10, False) as advance:
        advance(3)
        assert capsys.readouterr().err == ""
        tqdm.write("a notice", file=sys.stderr)
    assert capsys.readouterr().err.split("\r")[-2].isspace()
