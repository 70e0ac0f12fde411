"""This module writes settings as plain data, and a study as YAML that loads back to the same points."""

import math
from pathlib import Path
from typing import Any

import yaml

from maxent_eda.config.paths import located, relative_to
from maxent_eda.config.schema import keys_of
from maxent_eda.config.spelling import is_text
from maxent_eda.config.study import Study
from maxent_eda.core.settings import HoldsPath, Settings


def config_text(study: Study, folder: Path) -> str:
    """Return the study's resolved config as YAML, with its paths relative to `folder`."""
    document = relative_to(study.document, folder)
    return yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=math.inf
    )


def plain_settings(settings: Settings, folder: Path) -> dict[str, Any]:
    """Return settings as JSON data under the keys of a config, with paths relative to `folder`."""
    data: dict[str, Any] = relative_to(plain_data(settings), folder)
    return data


def plain_data(value: Any, path: HoldsPath | None = None) -> Any:
    """Return settings, or any value in them, as dicts, lists and scalars under the keys of a config.

    Each file path becomes a `Located`, a kind of `str` that can later be made relative. If `value` is itself
    a path or a list of paths, pass the `HoldsPath` annotation of its field as `path`.
    """
    if isinstance(value, Settings):
        data = {}
        for name, (key, allowed) in zip(type(value).model_fields, keys_of(type(value)).items(), strict=True):
            item = getattr(value, name)
            if type(item) is int and float in allowed.types and int not in allowed.types:
                item = float(item)  # A default may be written as 2.
            if key == "ones" and item and item[0] == item[1]:
                item = item[0]  # A sweep over it then has numbers.
            data[key] = plain_data(item, (allowed.items or allowed).path)
        for key in value.last_keys:
            data[key] = data.pop(key)
        return data
    if isinstance(value, dict):
        return {name: plain_data(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item, path) for item in value]
    return located(value, path) if path and isinstance(value, str) else value


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Return the YAML node for a text, in quotes if we would read it as something else, such as 1e3."""
        is_plain = text.isprintable() and is_text(text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)
