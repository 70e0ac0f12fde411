"""This module finds a config, among the user's files or those that ship with the package."""

from pathlib import Path

from maxent_eda.config.spelling import match, suggestion
from maxent_eda.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package, and a checkout beside it.
_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def bundled_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def bundled_path(name: str) -> Path:
    if found := match(name.removesuffix(".yaml"), bundled_names()):
        return _FOLDER / f"{found}.yaml"
    raise InputError(f"{name}: is not a bundled config; {suggestion(name, bundled_names())}")


def find_config(source: str | Path) -> Path:
    """Return the path of the file `source`, or else of the bundled config so named, or raise InputError."""
    name = str(source)
    try:
        path = Path(source).expanduser()
        if path.exists() and not path.is_dir():
            return path
    except (OSError, RuntimeError) as error:
        raise InputError(f"{name}: cannot be read: {error}") from None
    if match(name, bundled_names()):
        return bundled_path(name)
    if path.is_dir():
        raise InputError(f"{name}: is a folder; give a config file, such as {path / 'config.yaml'}")
    raise InputError(
        f"{name}: is neither a file nor a bundled config; {suggestion(path.stem, bundled_names())}"
    )
