import doctest

import pytest

from maxent_eda import dynamics


@pytest.mark.parametrize("name", dynamics.__all__)
def test_each_public_name_has_an_example_that_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(dynamics, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
