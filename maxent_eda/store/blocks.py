"""Blocks of finished trials on disk. docs/store.md describes the format."""

import hashlib
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_eda.core.files import replacing
from maxent_eda.engine.trials import Trials
from maxent_eda.store.manifest import Manifest, results_depend_on

STORE = "store"
_NAME = re.compile(r"p(\d+)-a(\d+)-t(\d+)-(\d+)-[0-9a-f]{32}\.npz")

Cell = tuple[int, int]  # the numbers of a sweep point and of an algorithm


@dataclass(frozen=True)
class Block:
    path: Path
    cell: Cell
    trials: range


def find_blocks(folder: Path) -> list[Block]:
    """Every file that is named like a block, by first trial and then longest first."""
    blocks = []
    for path in (folder / STORE).glob("*.npz"):
        if match := _NAME.fullmatch(path.name):
            point, algorithm, start, stop = map(int, match.groups())
            blocks.append(Block(path, (point, algorithm), range(start, stop)))
    return sorted(blocks, key=lambda block: (block.trials.start, -block.trials.stop))


def encode(trials: Trials) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **trials.columns())
    return buffer.getvalue()


def decode(content: bytes) -> Trials:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return Trials(**{"estimated": np.zeros(len(arrays["trial"]), bool), **arrays})


def write_block(folder: Path, manifest: Manifest, cell: Cell, trials: range, content: bytes) -> None:
    with replacing(folder / STORE / _file_name(manifest, cell, trials, content)) as partial:
        partial.write_bytes(content)


def read_block(manifest: Manifest, block: Block) -> bytes | None:
    """The block's content, or None if it is damaged or belongs to another run."""
    point, algorithm = block.cell
    if point >= len(manifest.points) or algorithm >= len(manifest.points[point].algorithms):
        return None
    content = block.path.read_bytes()
    return content if block.path.name == _file_name(manifest, block.cell, block.trials, content) else None


def _file_name(manifest: Manifest, cell: Cell, trials: range, content: bytes) -> str:
    """The checksum covers the settings and the block's place too, so no block can pass for another."""
    place = f"p{cell[0]}-a{cell[1]}-t{trials.start}-{trials.stop}"
    identity = [place, manifest.stream_version, results_depend_on(manifest.points[cell[0]])]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode())
    digest.update(content)
    return f"{place}-{digest.hexdigest()[:32]}.npz"
