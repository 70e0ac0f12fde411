"""DIMACS CNF as MAX-SAT: the fitness is the number of satisfied clauses. Variable v is locus v - 1."""

from collections.abc import Iterator

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.problems.base import Blocks
from maxent_eda.problems.formats.lines import Lines, shown


def read_dimacs(lines: Lines) -> Blocks:
    n, count = _read_header(lines)
    scopes, tables, found = [], [], 0
    for clause in _clauses(lines, n):
        if found == count and clause:  # a spare 0 at the end is common, and satisfies nothing
            raise lines.error(f"there are more clauses than the {count:,} that the header declares")
        found = min(found + 1, count)
        if clause:
            scope, table = _block(clause, lines)
            scopes.append(scope)
            tables.append(table)
    if found < count:
        raise lines.error(f"the file ends here, after {found:,} of the {count:,} clauses that it declares")
    return Blocks(n, scopes, tables)


def _read_header(lines: Lines) -> tuple[int, int]:
    for fields in lines:
        if [field.lower() for field in fields[:2]] == ["p", "cnf"] and len(fields) == 4:
            return lines.sizes(fields[2:], "clauses")
        if fields[0].lower() == "p" or all(field.lstrip("-").isdigit() for field in fields):
            raise lines.error(f"expected the header 'p cnf variables clauses', found {shown(fields)}")
    raise lines.error("the file ends here, before the header 'p cnf variables clauses'")


def _clauses(lines: Lines, n: int) -> Iterator[list[int]]:
    clause: list[int] = []
    spans_lines = False
    for fields in lines:
        if fields[0] == "%":  # SATLIB's files end with the lines "%" and "0"
            if any(tail != ["0"] and not _is_comment(tail) for tail in lines):
                raise lines.error("there is more after the % that ends the formula")
        elif not _is_comment(fields):
            spans_lines |= bool(clause)
            for field in fields:
                if literal := lines.integer(field, "a literal", -n, n):
                    clause.append(literal)
                else:
                    yield clause
                    clause = []
    if clause:
        # The end of its line can stand for the 0, but only in a file where it always ends a clause.
        if spans_lines or not lines.is_line_ended:
            raise lines.error(
                "the last clause has no closing 0, so the file may be cut short; if not, add the 0"
            )
        yield clause


def _is_comment(fields: list[str]) -> bool:
    return fields[0][0] in "cC"


def _block(clause: list[int], lines: Lines) -> tuple[tuple[int, ...], Floats]:
    literals = dict.fromkeys(clause)
    if any(-literal in literals for literal in literals):
        return (abs(clause[0]) - 1,), np.ones(2)
    lines.reserve_table(len(literals), "clause")
    table = np.ones(2 ** len(literals))
    table[int("".join("1" if literal < 0 else "0" for literal in literals), 2)] = 0
    return tuple(abs(literal) - 1 for literal in literals), table
