"""`help` is enough to use `run` and `load`."""

import inspect
import re
import textwrap

import pytest

import maxent_eda as me


@pytest.mark.parametrize("name", ["run", "load"])
def test_the_example_runs_and_every_argument_is_explained(name, tmp_path, monkeypatch, capsys, tables_only):
    monkeypatch.chdir(tmp_path)
    function = getattr(me, name)
    head, arguments = inspect.getdoc(function).split("\nArgs:")
    exec(textwrap.dedent(head.partition("\n")[2]), {})
    assert "'ga'" in capsys.readouterr().out
    explained = re.findall(r"^    \**(\w+):", arguments.partition("Returns:")[0], re.MULTILINE)
    assert explained == list(inspect.signature(function).parameters)
