"""These functions put counts, lists and long texts into words, for messages and reports."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """Return the count with its noun, as `1 trial` or `2,000 trials`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """Return the items as `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def first_few(texts: Sequence[str], most: int = 5, separator: str = "; ") -> str:
    """Return up to `most` texts, and how many more there are: `a; b; and 3 more`, or `a, b and 3 more`."""
    shown = separator.join(texts[:most])
    if len(texts) <= most:
        return shown
    pause = " " if separator == ", " else separator
    return f"{shown}{pause}and {len(texts) - most:,} more"


def shorten(text: str, length: int = 60) -> str:
    """Return the text, or its first `length` characters and "..." if it is longer."""
    return text if len(text) <= length else text[:length] + "..."


def error_text(error: BaseException) -> str:
    """Return an exception as `Type: message`, or only its type if it has no message."""
    name = type(error).__name__
    return f"{name}: {error}" if str(error).strip() else name
