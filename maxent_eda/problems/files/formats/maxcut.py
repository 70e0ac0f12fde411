"""A weighted graph in the G-set layout is `n m`, and then m lines `i j weight`. Vertices count from 1."""

import numpy as np

from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.lines import Lines


def read_maxcut(lines: Lines) -> Blocks:
    """Read a whole graph and return the weight of a cut, with a block for each edge, or raise InputError."""
    n, count = lines.sizes(lines.header("vertices edges", other_sizes=(3,)), "edges")
    blocks = []
    edge_lines: dict[tuple[int, int, float], int] = {}
    for *ends, field in lines.records(count, "edges", "edge {} as 'i j weight'", 3):
        i, j = (lines.integer(end, "a vertex", 1, n) for end in ends)
        weight = lines.value(field)
        if i == j:  # nothing else tells a QUBO file from a graph
            raise lines.error(
                f"{i} {j} is on the diagonal, so this looks like a QUBO (write format: qubo); "
                "if it is a graph, delete its loops and lower the header's number of edges"
            )
        first = edge_lines.setdefault((min(i, j), max(i, j), weight), lines.number)
        if weight and first != lines.number:
            raise lines.error(
                f"the edge {i} {j} repeats line {first}, and could count once or twice; "
                "list each edge once, in one direction, with its whole weight"
            )
        blocks.append(((i - 1, j - 1), np.array([0, weight, weight, 0], float)))
    return Blocks.of(n, blocks)
