"""Reading a user's file as text."""

import io
import json
from pathlib import Path

from maxent_eda.core.errors import InputError


def read_text(path: Path, max_bytes: int | None = None) -> str:
    return decode(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int | None = None) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(-1 if max_bytes is None else max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if max_bytes is not None and len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes / 2**20:g} MiB")
    return data


def decode(data: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32 as text, without a byte-order mark and with every line ending in \\n."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not Unicode text; save the file as UTF-8") from None
