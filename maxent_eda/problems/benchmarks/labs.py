"""In low-autocorrelation binary sequences, the fitness is the merit factor: n² over twice the energy."""

from typing import Literal

import numpy as np
from pydantic import Field

from maxent_eda.problems.base import Problem
from maxent_eda.problems.common_settings import GeneratedSettings
from maxent_eda.problems.evaluation.formula import MERIT_FACTOR
from maxent_eda.problems.evaluation.formula_problems import Formulas

MAX_LABS_LOCI = 4096  # An evaluation costs n², and a kernel must return soon to see Ctrl-C.

# For n from 1, proven by exhaustive search: Packebusch and Mertens, "Low autocorrelation binary sequences".
LEAST_ENERGIES = (
    *(0, 1, 1, 2, 2, 7, 3, 8, 12, 13),
    *(5, 10, 6, 19, 15, 24, 32, 25, 29, 26),
    *(26, 39, 47, 36, 36, 45, 37, 50, 62, 59),
    *(67, 64, 64, 65, 73, 82, 86, 87, 99, 108),
    *(108, 101, 109, 122, 118, 131, 135, 140, 136, 153),
    *(153, 166, 170, 175, 171, 192, 188, 197, 205, 218),
    *(226, 235, 207, 208, 240, 257),
)


class LabsSettings(GeneratedSettings):
    type: Literal["labs"] = "labs"
    n: int = Field(ge=2, le=MAX_LABS_LOCI)

    def build(self) -> Problem:
        is_known = self.n <= len(LEAST_ENERGIES) and not self.space().is_limited
        energy = LEAST_ENERGIES[self.n - 1] if is_known else np.nan
        return Formulas.single(MERIT_FACTOR, self.space(), self.n**2 / (2 * energy))
