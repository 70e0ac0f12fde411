"""A *segment* is a file of consecutive trials of one cell. docs/store.md describes the format.

Format 2 has no `-f3` in its names, and lacks `entropy`, `converged_at` and `random_mean`. Format 1 has
`p<point>-a<algorithm>-t<first>-<end>-<checksum>.npz`, with an array for `trial` and for each field of
format 2 but `estimated`. Its checksum covers the point's settings in the manifest (format1.py).
"""

import hashlib
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.core.files import replacing
from maxent_eda.core.names import STORE
from maxent_eda.engine.trials import RAGGED, Trials

FORMAT_VERSION = 3
OLD_VERSIONS = (1, 2)

_CELL = r"([0-9a-f]{24}(?:\.[0-9a-f]{16})?)"
_NAMES = {  # of segments, by the version of the format
    1: re.compile(r"(p\d+-a\d+)-t(\d+)-(\d+)-[0-9a-f]{32}\.npz"),
    2: re.compile(_CELL + r"-t(\d+)-(\d+)-[0-9a-f]{24}\.npz"),
    3: re.compile(_CELL + r"-t(\d+)-(\d+)-f3-[0-9a-f]{24}\.npz"),
}


@dataclass(frozen=True)
class Segment:
    path: Path
    cell: str
    trials: range

    def read(self) -> bytes | None:
        """Return the file's content, or None if it is damaged."""
        content = self.path.read_bytes()
        place, _, checksum = self.path.stem.rpartition("-")
        return content if checksum == _checksum(place, content) else None

    def load(self) -> Trials | None:
        """Return the trials, or None if the file is damaged."""
        content = self.read()
        return None if content is None else _decode(content, self.trials)

    def copy(self, kept: range, more_inputs: Mapping[str, str]) -> bytes | None:
        """Return the bytes of a file like this one with only the `kept` trials, or None if it is damaged.

        `kept` has trial numbers, and must lie within `self.trials`. The bytes record this file's digests of
        what the user's code read, and any of `more_inputs` (digests by name) that those lack. Nothing is
        written.
        """
        content = self.read()
        if content is None or (kept == self.trials and not more_inputs):
            return content
        rows = slice(kept.start - self.trials.start, kept.stop - self.trials.start)
        return encode(_decode(content, self.trials).take(rows), {**more_inputs, **decode_inputs(content)})


def list_segments(folder: Path, versions: Iterable[int] = (FORMAT_VERSION,)) -> list[Segment]:
    """Return a `Segment` for each file of trials in the results folder's store, in no particular order.

    Only files of these `versions` of the format count. They are known by their names, and are not read.
    """
    paths = list((folder / STORE).glob("*.npz"))
    return [
        Segment(path, match[1], range(int(match[2]), int(match[3])))
        for version in versions
        for path in paths
        if (match := _NAMES[version].fullmatch(path.name))
    ]


def has_segments(folder: Path) -> bool:
    """Return whether the results folder's store has a file of trials, in any version of the format."""
    return bool(list_segments(folder, _NAMES))


def find_segments(folder: Path, version: int = FORMAT_VERSION) -> dict[str, list[Segment]]:
    """Return the folder's segments by the name of their cell."""
    return by_cell(list_segments(folder, [version]))


def by_cell(segments: Iterable[Segment]) -> dict[str, list[Segment]]:
    """Group segments by the name of their cell, each group in the order of their first trials."""
    cells = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.trials.start):
        cells[segment.cell].append(segment)
    return dict(cells)


def write_segment(
    folder: Path, cell: str, trials: range, content: bytes, version: int = FORMAT_VERSION
) -> Segment:
    """Write `content`, from `encode`, as a file of trials in the results folder's store, and return it.

    `cell` is the name in the store of the cell that they belong to, and `trials` has their numbers. `version`
    is 2 or 3, and decides only the form of the file's name. The folder's store must exist.
    """
    place = f"{cell}-t{trials.start}-{trials.stop}" + ("-f3" if version == 3 else "")
    path = folder / STORE / f"{place}-{_checksum(place, content)}.npz"
    with replacing(path) as partial:
        partial.write_bytes(content)
    return Segment(path, cell, trials)


def encode(trials: Trials, inputs: dict[str, str]) -> bytes:
    """Return the .npz content of a segment of these trials, without their numbers, which its name holds.

    `inputs` has the SHA-256, by name, of each file that the user's code had read by then.
    """
    columns = trials.columns()
    del columns["trial"]
    # Opening an array costs more than reading a small one, so those with a row per trial are stored as one.
    arrays: dict[str, Any] = {name: columns.pop(name) for name in RAGGED}
    fields = [(name, data.dtype, data.shape[1:]) for name, data in columns.items()]
    arrays["trials"] = np.empty(len(trials), fields)
    for name, data in columns.items():
        arrays["trials"][name] = data
    if inputs:
        arrays["inputs"] = np.frombuffer(json.dumps(inputs).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _decode(content: bytes, numbers: range) -> Trials:
    """Return the trials that `encode` put in `content`, and give them these numbers."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        rows = arrays["trials"]
        columns = {name: arrays[name] for name in RAGGED}
    columns |= {name: rows[name].copy() for name in rows.dtype.names}
    return Trials.of(columns | {"trial": np.arange(numbers.start, numbers.stop)})


def decode_inputs(content: bytes) -> dict[str, str]:
    """Return the inputs that `encode` put in `content`."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(json.loads(arrays["inputs"].tobytes())) if "inputs" in arrays else {}


def gaps(segments: Iterable[Segment], wanted: range) -> Iterator[range]:
    """Yield, in order, the runs of `wanted` trial numbers that none of the segments holds."""
    stored = sorted((segment.trials for segment in segments), key=lambda trials: trials.start)
    position = wanted.start
    for trials in [*stored, range(wanted.stop, wanted.stop)]:
        gap = range(position, min(trials.start, wanted.stop))
        if gap:
            yield gap
        position = max(position, trials.stop)


def count_trials(segments: list[Segment], start: int = 0) -> int:
    """Return how many distinct trials, from number `start` on, one cell's segments hold."""
    span = range(start, max((segment.trials.stop for segment in segments), default=0))
    return len(span) - sum(map(len, gaps(segments, span)))


def _checksum(place: str, content: bytes) -> str:
    """Hash a segment's content and the rest of its name, so that no segment can pass for another."""
    digest = hashlib.sha256(place.encode())
    digest.update(content)
    return digest.hexdigest()[:24]
