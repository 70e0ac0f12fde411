import pytest

from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=()):
        path = tmp_path / "study.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_study(path, overrides)

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The lines of the message, each starting with its line number."""

    def refusal(text, overrides=()):
        with pytest.raises(InputError) as caught:
            load(text, overrides)
        return str(caught.value).replace(f"{tmp_path / 'study.yaml'}:", "").split("\n")

    return refusal
