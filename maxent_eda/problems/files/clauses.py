"""In the dimacs and wcnf formats, a clause is its literals, counted from 1, and a closing 0."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from maxent_eda.problems.blocks import Block, Blocks, Table, by_count
from maxent_eda.problems.files.lines import Lines, is_comment

Clause = tuple[str, list[int]]  # its weight as written, if the format has one, and its literals


def read_clauses(lines: Lines, n: int, count: int, weighted: bool) -> Iterator[Clause]:
    """Yield the weight as text ("" unless `weighted`) and the literals of each clause on n variables.

    `lines` must be past the header. A literal is v or -v, for a variable v from 1 to n. It raises InputError
    for a bad clause, or unless the rest of the file has exactly `count` clauses.
    """
    found = 0
    for weight, literals in _clauses(lines, n, weighted):
        if found < count:
            found += 1
            yield weight, literals
        elif literals or weight not in ("", "0"):  # a spare 0 at the end is common
            raise lines.error(f"there are more clauses than the {count:,} that the header declares")
    if found < count:
        raise lines.error(f"the file ends here, after {found:,} of the {count:,} clauses that it declares")


def _clauses(lines: Lines, n: int, weighted: bool) -> Iterator[Clause]:
    """Yield the weight as text ("" unless `weighted`) and the literals of each clause left in the file.

    A 0 ends a clause, which may span or share lines. It raises InputError for a literal beyond ±n, and for a
    last clause that may be cut short.
    """
    weight = ""
    spans_lines = False
    literals: list[int] = []
    for fields in lines:
        if fields[0] == "%":  # SATLIB's files end with the lines "%" and "0"
            if any(tail != ["0"] and not is_comment(tail) for tail in lines):
                raise lines.error("there is more after the % that ends the formula")
        elif not is_comment(fields):
            spans_lines |= bool(weight or literals)
            for field in fields:
                if weighted and not weight:
                    weight = field
                elif literal := lines.integer(field, "a literal", -n, n):
                    literals.append(literal)
                else:
                    yield weight, literals
                    weight = ""
                    literals = []
    if literals or weight not in ("", "0"):
        # The end of its line can stand for the 0, but only in a file where it always ends a clause.
        if spans_lines or not lines.is_line_ended or not literals:
            raise lines.error(
                "the last clause has no closing 0, so the file may be cut short; if not, add the 0"
            )
        yield weight, literals


def clause_blocks(
    lines: Lines, n: int, formula: Iterable[tuple[list[int], float]], satisfied: float
) -> Blocks:
    """Return a formula on n variables as a sum with one block for each clause.

    `formula` has a pair for each clause: its literals (v or -v, for a variable v from 1 to n), and its value
    when it is broken. Otherwise it is worth `satisfied`. Nothing is read from `lines`, but the tables count
    against its size limit, past which it raises InputError.
    """
    blocks = []
    for literals, broken in formula:
        scope, table = clause(literals, satisfied, broken)
        lines.reserve(len(table))
        blocks.append((scope, table))
    return Blocks.of(n, blocks)


def clause(literals: Iterable[int], satisfied: float, broken: float) -> Block:
    """Return the scope and table of a clause that is worth `satisfied` if a literal holds, and else `broken`.

    Literal v holds if locus v - 1 is 1, and -v if it is 0. The scope is the loci that the table reads. An
    empty clause, or one with both v and -v, gets a constant table on one locus.
    """
    distinct = dict.fromkeys(literals)
    scope = tuple(abs(literal) - 1 for literal in distinct)
    if not distinct:
        return (0,), np.full(2, broken, float)
    if any(-literal in distinct for literal in distinct):
        return scope[:1], np.full(2, satisfied, float)
    return scope, _clause_table(tuple(literal < 0 for literal in distinct), satisfied, broken)


@lru_cache(maxsize=1024)
def _clause_table(negated: tuple[bool, ...], satisfied: float, broken: float) -> Table:
    return by_count(np.array([broken] + [satisfied] * len(negated), float), negated)
