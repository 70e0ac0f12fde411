"""Reading the trials of a results folder."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from maxent_eda.core.errors import InputError
from maxent_eda.engine.trials import Trials
from maxent_eda.store.blocks import Block, Cell, decode, find_blocks, read_block
from maxent_eda.store.manifest import read_manifest

CHUNK_TRIALS = 1024


class StoredRun:
    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        if manifest is None:
            raise InputError(
                f"{folder} holds no stored trials; `maxent-eda run CONFIG -o {folder}` makes them"
            )
        self.folder, self.manifest = folder, manifest
        self._blocks: dict[Cell, list[Block]] = defaultdict(list)
        for block in find_blocks(folder):
            self._blocks[block.cell].append(block)

    def chunks(self, point_index: int, label: str) -> Iterator[Trials]:
        """All trials in order. The chunks do not follow the files, so neither do the roundings of sums."""
        cell = point_index, list(self.manifest.points[point_index].algorithms).index(label)
        parts, position, total = [], 0, self.manifest.trials
        for block in self._blocks[cell]:
            if position == total or position not in block.trials:
                continue
            if (content := read_block(self.manifest, block)) is None:
                continue
            stored, end = decode(content), min(block.trials.stop, total)
            while position < end:
                stop = min(end, (position // CHUNK_TRIALS + 1) * CHUNK_TRIALS)
                parts.append(stored.take(slice(position - block.trials.start, stop - block.trials.start)))
                position = stop
                if position % CHUNK_TRIALS == 0 or position == total:
                    yield Trials.join(parts)
                    parts = []
        if position < total:
            raise InputError(
                f"{self.folder} is unfinished or damaged: it lacks trial {position} of {label}. "
                "Run the same config into it again to complete it."
            )
