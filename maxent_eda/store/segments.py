"""Segments: files of consecutive trials of one cell. docs/store.md describes the format."""

import hashlib
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.core.files import replacing
from maxent_eda.engine.trials import RAGGED, Trials

STORE = "store"
_NAME = re.compile(r"([0-9a-f]{24}(?:\.[0-9a-f]{16})?)-t(\d+)-(\d+)(-f3)?-[0-9a-f]{24}\.npz")


@dataclass(frozen=True)
class Segment:
    path: Path
    cell: str
    trials: range
    is_outdated: bool  # An earlier format stored it, without all the columns of today's.

    def read(self) -> bytes | None:
        """The content, or None if it is damaged."""
        content = self.path.read_bytes()
        return (
            content
            if self.path.name == _file_name(self.cell, self.trials, content, self.is_outdated)
            else None
        )

    def load(self) -> Trials | None:
        content = self.read()
        return None if content is None else decode(content, self.trials)


def find_segments(folder: Path) -> dict[str, list[Segment]]:
    """By cell, and within one by first trial. Their names are the only index."""
    found = [
        Segment(path, match[1], range(int(match[2]), int(match[3])), is_outdated=not match[4])
        for path in (folder / STORE).glob("*.npz")
        if (match := _NAME.fullmatch(path.name))
    ]
    return by_cell(found)


def by_cell(segments: Iterable[Segment]) -> dict[str, list[Segment]]:
    cells = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.trials.start):
        cells[segment.cell].append(segment)
    return dict(cells)


def write_segment(
    folder: Path, cell: str, trials: range, content: bytes, is_outdated: bool = False
) -> Segment:
    path = folder / STORE / _file_name(cell, trials, content, is_outdated)
    with replacing(path) as partial:
        partial.write_bytes(content)
    return Segment(path, cell, trials, is_outdated)


def encode(trials: Trials, inputs: dict[str, str]) -> bytes:
    """`inputs` gives the SHA-256 of each file that the user's code had read by then."""
    columns = trials.columns()
    del columns["trial"]
    # Opening an array costs more than reading a small one, so those with a row per trial are stored as one.
    arrays: dict[str, Any] = {name: columns.pop(name) for name in RAGGED}
    arrays["trials"] = np.empty(
        len(trials), [(name, data.dtype, data.shape[1:]) for name, data in columns.items()]
    )
    for name, data in columns.items():
        arrays["trials"][name] = data
    if inputs:
        arrays["inputs"] = np.frombuffer(json.dumps(inputs).encode(), np.uint8)
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def decode(content: bytes, trials: range) -> Trials:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        rows, columns = arrays["trials"], {name: arrays[name] for name in RAGGED}
    columns |= {name: rows[name].copy() for name in rows.dtype.names}
    return Trials.of(columns | {"trial": np.arange(trials.start, trials.stop)})


def decode_inputs(content: bytes) -> dict[str, str]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        inputs: dict[str, str] = json.loads(arrays["inputs"].tobytes()) if "inputs" in arrays else {}
    return inputs


def trimmed(content: bytes, trials: range, kept: range) -> bytes:
    """The content of a segment of `trials`, cut down to some of them."""
    if kept == trials:
        return content
    rows = slice(kept.start - trials.start, kept.stop - trials.start)
    return encode(decode(content, trials).take(rows), decode_inputs(content))


def with_inputs(content: bytes, trials: range, inputs: dict[str, str]) -> bytes:
    """Return the content of a segment of `trials`, with these inputs beside those that it has."""
    return encode(decode(content, trials), inputs | decode_inputs(content))


def gaps(stored: Iterable[range], wanted: range) -> Iterator[range]:
    """The parts of `wanted` that none of the ranges covers."""
    position = wanted.start
    for trials in [*sorted(stored, key=lambda trials: trials.start), range(wanted.stop, wanted.stop)]:
        if position < min(trials.start, wanted.stop):
            yield range(position, min(trials.start, wanted.stop))
        position = max(position, trials.stop)


def count_trials(segments: list[Segment], start: int = 0) -> int:
    """How many distinct trials, from number `start` on, one cell's segments hold."""
    span = range(start, max((segment.trials.stop for segment in segments), default=0))
    return len(span) - sum(map(len, gaps((segment.trials for segment in segments), span)))


def _file_name(cell: str, trials: range, content: bytes, is_outdated: bool) -> str:
    """The checksum covers the cell and the trials' numbers too, so no segment can pass for another."""
    place = f"{cell}-t{trials.start}-{trials.stop}" + ("" if is_outdated else "-f3")
    digest = hashlib.sha256(place.encode())
    digest.update(content)
    return f"{place}-{digest.hexdigest()[:24]}.npz"
