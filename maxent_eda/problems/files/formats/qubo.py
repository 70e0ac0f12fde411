"""Quadratic functions of bits, as lines `i j q`. The two layouts differ in how often an entry counts."""

import numpy as np

from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.base import Blocks
from maxent_eda.problems.files.lines import MAX_BLOCKS, Lines, is_comment, shown


class _Entries:
    """Each pair of variables once. They count from `first`, and an entry off the diagonal counts `times`."""

    def __init__(self, lines: Lines, n: int, first: int, times: int) -> None:
        self.lines, self.n, self.first, self.times = lines, n, first, times
        self.line_of: dict[tuple[int, ...], int] = {}
        self.values: list[float] = []
        self.diagonal = 0

    def add(self, fields: list[str]) -> tuple[int, int]:
        lines, first = self.lines, self.first
        i, j = (lines.integer(field, "a variable", first, self.n - 1 + first) for field in fields[:2])
        scope = (i - first,) if i == j else (min(i, j) - first, max(i, j) - first)
        if scope in self.line_of:
            raise lines.error(
                f"the entry {i} {j} is also on line {self.line_of[scope]}; list each pair of variables once, "
                "in one triangle of the matrix"
            )
        self.line_of[scope] = lines.number
        self.values.append(lines.value(fields[2]))
        self.diagonal += i == j
        return i, j

    def blocks(self) -> Blocks:
        tables = [
            np.array([0, value] if len(scope) == 1 else [0, 0, 0, self.times * value], float)
            for scope, value in zip(self.line_of, self.values, strict=True)
        ]
        return Blocks(self.n, list(self.line_of), tables)


def read_qubo(lines: Lines) -> Blocks:
    """Biq Mac's: x'Qx from one triangle of a symmetric Q, with variables counted from 1."""
    header = lines.header("variables entries", other_sizes=(1, 3))
    if len(header) == 1:  # OR-Library's files begin with the number of their QUBOs.
        qubos = lines.integer(header[0], "the number of QUBOs", 1, MAX_BLOCKS)
        lines.doubt(
            lines.number, "this is OR-Library's layout, whose QUBOs are meant for direction: maximize"
        )
        header = lines.take("the header 'variables entries'", 2)
        if qubos > 1:
            raise lines.error(
                f"the file holds several QUBOs, as OR-Library's do, and this is the first of {qubos:,}; save "
                "each as a file of its own. OR-Library's are meant for direction: maximize"
            )
    n, count = lines.sizes(header, "entries")
    entries, header_line = _Entries(lines, n, first=1, times=2), lines.number
    triangles: dict[bool, int] = {}  # the first line in the upper one, and in the lower one
    for entry in range(count):
        i, j = entries.add(lines.take(f"entry {entry + 1:,} of {count:,} as 'i j q'", 3))
        if i != j:
            triangles.setdefault(i < j, lines.number)
        if len(triangles) == 2:
            raise lines.error(
                f"the entry {i} {j} and that on line {triangles[i > j]} lie on opposite sides of the "
                "diagonal, but a QUBO file lists one triangle of a symmetric matrix"
            )
    lines.finish(f"{count:,} entries")
    if count and not entries.diagonal:
        cause = "no entry is on the diagonal, which is rare in a QUBO; if it is a graph, write format: maxcut"
        lines.doubt(header_line, cause)
    return entries.blocks()


def read_qbsolv(lines: Lines) -> Blocks:
    """D-Wave's: the sum of q xi xj over the lines, with variables counted from 0."""
    topology, variables, *counts = lines.p_header("p qubo topology variables diagonal off-diagonal", (4,))
    if topology.lower() not in ("0", "unconstrained"):
        raise lines.error(f"the topology must be 0 or unconstrained, not {shown([topology])}")
    n = lines.integer(variables, "the number of variables", 1, MAX_LOCI)
    on = lines.integer(counts[0], "the number of entries on the diagonal", 0, n)
    off = lines.integer(counts[1], "the number of entries off the diagonal", 0, MAX_BLOCKS - on)
    entries = _Entries(lines, n, first=0, times=1)
    for fields in lines:
        if is_comment(fields):
            continue
        if len(fields) != 3:
            raise lines.error(f"expected an entry 'i j q', found {shown(fields)}")
        i, j = entries.add(fields)
        if entries.diagonal > on or len(entries.values) - entries.diagonal > off:
            where, count = ("on", on) if i == j else ("off", off)
            raise lines.error(f"there are more entries {where} the diagonal than the header's {count:,}")
    if (found := len(entries.values)) < on + off:
        raise lines.error(f"the file ends here, after {found:,} of the {on + off:,} entries that it declares")
    return entries.blocks()
