"""OneMax and concatenated traps."""

from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from maxent_eda.core.settings import Loci
from maxent_eda.problems.additive import MAX_BLOCK_LOCI, FixedInstances
from maxent_eda.problems.base import Blocks, Problem
from maxent_eda.problems.built_in import GeneratedSettings


class OneMaxSettings(GeneratedSettings):
    type: Literal["onemax"] = "onemax"
    n: Loci

    def build(self) -> Problem:
        return _traps(self.n, 1)


class TrapSettings(GeneratedSettings):
    type: Literal["trap"] = "trap"
    n: Loci
    size: int = Field(ge=1, le=MAX_BLOCK_LOCI)

    @field_validator("size")
    @classmethod
    def _divides_n(cls, size: int, info: ValidationInfo) -> int:
        if info.data.get("n", size) % size:
            raise ValueError(f"must divide n, which is {info.data['n']}")
        return size

    def build(self) -> Problem:
        return _traps(self.n, self.size)


def _traps(n: int, size: int) -> Problem:
    """A trap of one locus is that locus's value, so OneMax is the case of size 1."""
    ones = np.bitwise_count(np.arange(2**size)).astype(float)
    table = np.where(ones == size, size, size - 1 - ones)
    scopes = [tuple(range(start, start + size)) for start in range(0, n, size)]
    return FixedInstances.of([Blocks(n, scopes, [table] * len(scopes))], {})
