"""This module reads a user's file as text, and unpacks it if it is compressed."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path

from maxent_eda.core.errors import InputError

_UNPACKERS: dict[str, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


class Files:
    """Reads files that may be compressed, within one limit on their total size, and keeps their hashes."""

    def __init__(self, max_bytes: int, why_too_large: Callable[[Path], str]) -> None:
        """`why_too_large` gives the message for the file with which the unpacked total passes `max_bytes`."""
        self.hashes: dict[Path, str] = {}  # the SHA-256 of each file as it is stored
        self._max_bytes = max_bytes
        self._room = max_bytes
        self._why_too_large = why_too_large

    def text(self, path: Path) -> str:
        """Return the file's text, unpacked if need be. Raise InputError if that fails or passes the limit."""
        if path.exists() and path.stat().st_size > self._room:
            raise InputError(self._why_too_large(path))
        data = read_bytes(path, self._max_bytes)
        self.hashes[path] = hashlib.sha256(data).hexdigest()
        data = _unpacked(data, path, self._room)
        self._room -= len(data)
        if self._room < 0:
            raise InputError(self._why_too_large(path))
        return decode(data, path)


def unpacked_name(path: Path) -> Path:
    """Return the path without any ending of a compressed file, such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def read_text(path: Path, max_bytes: int | None = None) -> str:
    return decode(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int | None = None) -> bytes:
    """Return a file's content. Raise InputError if it cannot be read, or is longer than `max_bytes`."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(-1 if max_bytes is None else max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if max_bytes is not None and len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes / 2**20:g} MiB")
    return data


def _unpacked(data: bytes, path: Path, max_bytes: int) -> bytes:
    """Return `data`, the content of `path`, unpacked if the name ends in .gz, .bz2 or .xz.

    Any other name gives `data` as it is. Unpacking stops once the result is longer than `max_bytes`, without
    an error, so the caller must check the length. Damage raises InputError.
    """
    ending = path.suffix.lower()
    if ending not in _UNPACKERS:
        return data
    packed = io.BytesIO(data)
    plain = io.BytesIO()
    try:
        with _UNPACKERS[ending](packed) as file:
            while plain.tell() <= max_bytes and (chunk := file.read1(2**20)):
                plain.write(chunk)
        # bz2 and lzma take a later stream that is damaged for the end of the file.
        if plain.tell() <= max_bytes and packed.read(1):
            raise OSError("data follows its end")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        line = plain.getvalue().count(b"\n") + 1
        cause = "is cut short" if isinstance(error, EOFError) else f"is damaged, or is not {ending} ({error})"
        raise InputError(f"{path}:{line}: cannot be unpacked from here on: the file {cause}") from None
    return plain.getvalue()


def decode(data: bytes, path: Path) -> str:
    """Return UTF-8, UTF-16 or UTF-32 as text, without a byte-order mark and with \\n for each line's end.

    Other bytes raise an InputError that names `path` and the line.
    """
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not Unicode text; save the file as UTF-8") from None
