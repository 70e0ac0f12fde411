"""The description of a stored run: all that analysis needs beside the trials."""

from typing import Any

from pydantic import BaseModel

FORMAT_VERSION = 1
# Raise this with any change that gives some trial other numbers; old and new trials then never mix.
STREAM_VERSION = 1


class StoredPoint(BaseModel):
    swept: dict[str, Any]
    seed: int
    evaluations: int
    stop_at_optimum: bool
    problem: dict[str, Any]  # its settings, paths relative to the results folder
    algorithms: dict[str, dict[str, Any]]  # settings by label; the first is the baseline
    minimize: bool
    instances: int | None  # trial t met instance t mod this; None if each had its own
    told_blocks: list[str]  # the labels of algorithms that were given the blocks' loci
    file_hashes: dict[str, str]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    stream_version: int = STREAM_VERSION
    name: str
    trials: int
    points: list[StoredPoint]
