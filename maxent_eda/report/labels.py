"""Users' labels and swept values, as text for a reader."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any


def value_text(value: Any) -> str:
    """A swept value as it could be typed in a config: text is quoted only if it would pass for JSON."""
    if isinstance(value, str):
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value, ensure_ascii=False)


def value_label(value: Any) -> str:
    """The same for a reader: settings are shortened to `truncation(keep=0.2)`."""
    if not (isinstance(value, dict) and isinstance(value.get("type"), str)):
        return value_text(value)
    settings = {key: item for key, item in value.items() if key != "type"}
    return f"{value['type']}({swept_text(settings)})" if settings else str(value["type"])


def swept_text(swept: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value_label(value)}" for key, value in swept.items())


def is_problem_key(key: str) -> bool:
    return key.partition(".")[0].lower() == "problem"


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def marked(label: str, is_told_blocks: bool) -> str:
    return f"{label} (told the blocks)" if is_told_blocks else label


def told_apart(texts: Iterable[str]) -> list[str]:
    """Different things' names, where any that would look like an earlier one is numbered: `ga (2)`."""
    looks, shown = Counter[str](), []
    for text in texts:
        name = text
        while (look := " ".join(unicodedata.normalize("NFC", name).split())) in looks:
            looks[look] += 1
            name += f" ({looks[look]})"
        looks[look] = 1
        shown.append(name)
    return shown


def code_point(letter: str) -> str:
    return f"[U+{ord(letter):04X}]"
