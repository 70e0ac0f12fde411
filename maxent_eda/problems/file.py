"""Problems read from files: one instance per file."""

import hashlib
import os
from pathlib import Path
from typing import Literal

import numpy as np

from maxent_eda.core.errors import InputError
from maxent_eda.core.files import matching_files
from maxent_eda.core.settings import PathPattern
from maxent_eda.core.text import decode, read_bytes
from maxent_eda.problems.additive import FixedInstances
from maxent_eda.problems.base import Blocks, Problem
from maxent_eda.problems.built_in import BuiltInSettings
from maxent_eda.problems.formats.dimacs import read_dimacs
from maxent_eda.problems.formats.gomea import read_gomea
from maxent_eda.problems.formats.lines import MAX_TABLE_VALUES, Lines
from maxent_eda.problems.formats.ltga import read_ltga
from maxent_eda.problems.formats.maxcut import read_maxcut

MAX_FILE_BYTES = 512 * 2**20  # of all the files of a problem
READERS = {"gomea": read_gomea, "ltga": read_ltga, "maxcut": read_maxcut, "dimacs": read_dimacs}


class FileSettings(BuiltInSettings):
    type: Literal["file"] = "file"
    path: PathPattern
    format: Literal["gomea", "ltga", "maxcut", "dimacs"]

    def build(self) -> Problem:
        paths = _problem_files(self.path)
        folder = os.path.commonpath([path.parent for path in paths])
        instances, hashes, table_values = [], {}, 0
        for path in paths:
            data = read_bytes(path, MAX_FILE_BYTES)
            hashes[path.relative_to(folder).as_posix()] = hashlib.sha256(data).hexdigest()
            instances.append(read_blocks(decode(data, path), self.format, str(path)))
            table_values += sum(map(len, instances[-1].tables))
            if table_values > MAX_TABLE_VALUES:
                raise InputError(f"with {path} the tables pass the limit of {MAX_TABLE_VALUES:,} values")
        return FixedInstances.of(instances, hashes)


def read_blocks(text: str, format: str, name: str) -> Blocks:
    blocks = READERS[format](Lines(text, name))
    # A graph without edges is flat, but a landscape needs a block.
    return blocks if blocks.scopes else Blocks(blocks.n, [(0,)], [np.zeros(2)])


def _problem_files(pattern: str) -> list[Path]:
    paths = matching_files(pattern)
    if sum(path.stat().st_size for path in paths if path.exists()) > MAX_FILE_BYTES:
        raise InputError(f"the files {pattern} are larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return paths
