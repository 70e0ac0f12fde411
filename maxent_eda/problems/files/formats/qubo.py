"""The formats qubo and qbsolv hold quadratic functions of bits, as lines `i j q`.

They differ in their headers, and in whether an entry off the diagonal counts once or twice.
"""

from itertools import filterfalse

import numpy as np

from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.lines import MAX_BLOCKS, Lines, is_comment, shown

_Entries = dict[tuple[int, ...], tuple[int, float]]  # the line and the value, by the entry's one or two loci


def _add_entry(lines: Lines, entries: _Entries, fields: list[str], variables: range) -> tuple[int, int]:
    """Add the entry 'i j q' in `fields` to `entries`, and return i and j as they are written.

    Its key is the sorted tuple of its one or two distinct loci, from 0, and its value is (line number, q).
    `variables` has the numbers that the file may use, of which the first is locus 0. Any other, a repeated
    pair or a bad q raises an InputError that names the line which `lines` read last.
    """
    i, j = (lines.integer(field, "a variable", variables[0], variables[-1]) for field in fields[:2])
    scope = tuple(sorted({i - variables[0], j - variables[0]}))
    if scope in entries:
        raise lines.error(
            f"the entry {i} {j} is also on line {entries[scope][0]}; list each pair of variables once, "
            "in one triangle of the matrix"
        )
    entries[scope] = lines.number, lines.value(fields[2])
    return i, j


def _blocks(n: int, entries: _Entries, times: int) -> Blocks:
    """Return the quadratic function of n bits that is the sum of q xi xj, with a block for each entry.

    `entries` maps the loci (i,) or (i, j) to (line number, q). The q of a pair is multiplied by `times`.
    """
    tables = [
        np.array([0, value] if len(scope) == 1 else [0, 0, 0, times * value], float)
        for scope, (_, value) in entries.items()
    ]
    return Blocks(n, list(entries), tables)


def read_qubo(lines: Lines) -> Blocks:
    """Read a whole file in Biq Mac's layout and return x'Qx, or raise InputError.

    The file has one triangle of a symmetric Q, so an entry off the diagonal counts twice. Variables count
    from 1.
    """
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
    header_line = lines.number
    entries: _Entries = {}
    triangles: dict[bool, int] = {}  # the first line in the upper one, and in the lower one
    for fields in lines.records(count, "entries", "entry {} as 'i j q'", 3):
        i, j = _add_entry(lines, entries, fields, range(1, n + 1))
        if i != j:
            triangles.setdefault(i < j, lines.number)
        if len(triangles) == 2:
            raise lines.error(
                f"the entry {i} {j} and that on line {triangles[i > j]} lie on opposite sides of the "
                "diagonal, but a QUBO file lists one triangle of a symmetric matrix"
            )
    if entries and all(len(scope) == 2 for scope in entries):
        cause = "no entry is on the diagonal, which is rare in a QUBO; if it is a graph, write format: maxcut"
        lines.doubt(header_line, cause)
    return _blocks(n, entries, times=2)


def read_qbsolv(lines: Lines) -> Blocks:
    """Read a whole file in D-Wave's layout and return the sum of q xi xj, or raise InputError.

    Every entry counts once, and variables count from 0.
    """
    topology, variables, *counts = lines.p_header("p qubo topology variables diagonal off-diagonal", (4,))
    if topology.lower() not in ("0", "unconstrained"):
        raise lines.error(f"the topology must be 0 or unconstrained, not {shown([topology])}")
    n = lines.integer(variables, "the number of variables", 1, MAX_LOCI)
    on = lines.integer(counts[0], "the number of entries on the diagonal", 0, n)
    off = lines.integer(counts[1], "the number of entries off the diagonal", 0, MAX_BLOCKS - on)
    declared = {"on": on, "off": off}
    found = {"on": 0, "off": 0}
    entries: _Entries = {}
    for fields in filterfalse(is_comment, lines):
        if len(fields) != 3:
            raise lines.error(f"expected an entry 'i j q', found {shown(fields)}")
        i, j = _add_entry(lines, entries, fields, range(n))
        where = "on" if i == j else "off"
        found[where] += 1
        if found[where] > declared[where]:
            raise lines.error(
                f"there are more entries {where} the diagonal than the header's {declared[where]:,}"
            )
    if found != declared:
        raise lines.error(
            f"the file ends here, after {len(entries):,} of the {on + off:,} entries that it declares"
        )
    return _blocks(n, entries, times=1)
