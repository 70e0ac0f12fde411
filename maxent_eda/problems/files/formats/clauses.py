"""The clauses of the dimacs and wcnf formats: literals counted from 1, and a closing 0."""

from collections.abc import Iterable, Iterator

from maxent_eda.problems.base import Blocks
from maxent_eda.problems.evaluation.counts import clause
from maxent_eda.problems.files.lines import Lines, is_comment

Clause = tuple[str, list[int]]  # its weight as written, if the format has one, and its literals


def read_clauses(lines: Lines, n: int, count: int, weighted: bool) -> Iterator[Clause]:
    """Exactly the `count` that a header declares."""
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
    weight, spans_lines = "", False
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
                    weight, literals = "", []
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
    """`formula` has each clause's literals, and its value when it is broken."""
    scopes, tables = [], []
    for literals, broken in formula:
        scope, table = clause(literals, satisfied, broken)
        lines.reserve(len(table))
        scopes.append(scope)
        tables.append(table)
    return Blocks(n, scopes, tables)
