"""`help()` is enough to use each public name: its docstring has every argument, and its examples run."""

import doctest
import inspect
import re
import textwrap

import pytest

import maxent_eda as me
from maxent_eda import dynamics, publishing

PUBLIC = {
    f"{module.__name__}.{name}": (module, getattr(module, name))
    for module in (me, dynamics, publishing)
    for name in module.__all__
    if callable(getattr(module, name))
} | {module.__name__: (module, module) for module in (me, dynamics, publishing)}


def indented_example(docstring):
    """Return the first indented block that follows an empty line, without its indent."""
    block = re.search(r"\n\n( {4}.*(?:\n+ {4}.*)*)", docstring)
    return textwrap.dedent(block[1]) if block else ""


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    """An example is an interactive session, whose output is compared, or else an indented block."""
    monkeypatch.chdir(tmp_path)
    module, documented = PUBLIC[name]
    docstring = inspect.getdoc(documented)
    names = {"__name__": "example"} | {each: getattr(module, each) for each in module.__all__}
    session = doctest.DocTestParser().get_doctest(docstring, names, name, None, 0)
    if session.examples:
        assert doctest.DocTestRunner(verbose=False).run(session).failed == 0
    elif example := indented_example(docstring):
        exec(compile(example, name, "exec"), names)
    else:
        assert inspect.ismodule(documented) or issubclass(documented, Exception), "it has no example"


@pytest.mark.parametrize("documented", [me.maximize, me.minimize, me.Optimizer, me.Best])
def test_every_argument_of_a_search_is_explained(documented):
    explained = re.findall(r"^ +(\w+): ", inspect.getdoc(documented), re.MULTILINE)
    assert {name for name in inspect.signature(documented).parameters if name[0] != "_"} <= set(explained)
