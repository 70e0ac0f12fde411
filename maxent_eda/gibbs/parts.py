"""The names of the parts that an ablation can leave out. Most are the names of strategies."""

from typing import Literal

Part = Literal[
    "windows", "probing", "regression", "link", "sparse", "process", "tabu", "annealing", "p3", "ga"
]
