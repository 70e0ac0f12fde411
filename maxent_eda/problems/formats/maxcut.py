"""Weighted graphs in the G-set layout: `n m`, then m lines `i j weight`, with vertices counted from 1."""

import numpy as np

from maxent_eda.core.errors import notices
from maxent_eda.problems.base import Blocks
from maxent_eda.problems.formats.lines import Lines


def read_maxcut(lines: Lines) -> Blocks:
    n, count = lines.sizes(lines.header("vertices edges"), "edges")
    scopes, tables = [], []
    for edge in range(count):
        *ends, field = lines.take(f"edge {edge + 1:,} of {count:,} as 'i j weight'", 3)
        i, j = (lines.integer(end, "a vertex", 1, n) - 1 for end in ends)
        weight = lines.value(field)
        if i != j:  # no cut separates a vertex from itself
            scopes.append((i, j))
            tables.append(np.array([0, weight, weight, 0], float))
    lines.finish(f"{count:,} edges")
    if repeats := len(scopes) - len({frozenset(scope) for scope in scopes}):
        notices.warning("%s: %d edges repeat earlier ones; their weights add up.", lines.name, repeats)
    return Blocks(n, scopes, tables)
