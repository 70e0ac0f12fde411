"""Weighted MAX-SAT: the fitness is the weight of the broken clauses. Variable v is locus v - 1."""

import math
import re
from collections.abc import Iterator

from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.base import Blocks
from maxent_eda.problems.files.formats.clauses import Clause, clause_blocks, read_clauses
from maxent_eda.problems.files.lines import MAX_BLOCKS, Lines, is_comment, is_number, shown
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER
from maxent_eda.tabular.numerals import whole_number

_HEADER = "p wcnf variables clauses top"
_WHOLE = re.compile(r"[0-9]{1,100}")


def read_wcnf(lines: Lines) -> Blocks:
    first, count = _skip_preamble(lines)
    if first.lower() == "p":
        header = lines.p_header(_HEADER, (2, 3))
        n, count = lines.sizes(header[:2], "clauses")
        top = _weight(lines, header[2]) if header[2:] else math.inf
        clauses = read_clauses(lines, n, count, weighted=True)
    else:
        n, top, clauses = 0, math.inf, _clauses_without_header(lines, count)
    formula, weights, soft = [], [], 0.0
    for field, literals in clauses:
        if (weight := _weight(lines, field)) >= top:
            weight = math.inf
        elif (soft := soft + weight) >= LARGEST_EXACT_INTEGER:
            raise lines.error("with this clause the soft weights reach 2^53, so costs would be rounded")
        formula.append(literals)
        weights.append(weight)
    n = n or max((abs(literal) for literals in formula for literal in literals), default=0)
    if not n:
        raise lines.error("the file ends here, and no clause has a literal")
    hard = 1 + math.fsum(filter(math.isfinite, weights))
    costs = (min(float(weight), hard) for weight in weights)
    return clause_blocks(lines, n, zip(formula, costs, strict=True), satisfied=0.0)


def _skip_preamble(lines: Lines) -> tuple[str, int | None]:
    """The first field of the header or first clause, and the count in a MaxSAT Evaluation's comments."""
    count = None
    for fields in lines:
        if fields[:2] == ["c", "ncls:"] and len(fields) == 3:
            count = lines.integer(fields[2].rstrip(","), "ncls", 0, MAX_BLOCKS)
        if not is_comment(fields) and not _is_title(fields):
            lines.put_back(fields)
            return fields[0], count
    raise lines.error(f"the file ends here, before the header '{_HEADER}' or any clause")


def _is_title(fields: list[str]) -> bool:
    """Not a damaged header or clause: the file could be read without it, and be another problem."""
    fields = " ".join(fields).replace(",", " ").split() or fields  # A stray space hides that commas separate.
    starts_as_data = fields[0].lower() in ("p", "h") or is_number(fields[0])
    ends_as_data = fields[-1] == "0" or (len(fields) > 2 and all(map(is_number, fields[-2:])))
    return not starts_as_data and not ends_as_data


def _clauses_without_header(lines: Lines, count: int | None) -> Iterator[Clause]:
    """The layout of 2022. With no count to check, only one clause on each line makes a lost 0 show."""
    found = 0
    for fields in lines:
        if is_comment(fields):
            continue
        if len(fields) < 2 or (fields[-1] != "0" and whole_number(fields[-1]) != 0):
            raise lines.error(f"expected one clause, as 'weight literals 0', found {shown(fields)}")
        if (found := found + 1) > MAX_BLOCKS:
            raise lines.error(f"there are more clauses than the limit of {MAX_BLOCKS:,}")
        literals = [lines.integer(field, "a literal", -MAX_LOCI, MAX_LOCI) for field in fields[1:-1]]
        if 0 in literals:
            raise lines.error(f"expected one clause on the line, but a 0 ends it early: {shown(fields)}")
        yield fields[0], literals
    if count not in (None, found):
        raise lines.error(
            f"the file ends here, after {found:,} clauses, but its comment `ncls` declares {count:,}; "
            "if you changed the formula, delete that comment"
        )


def _weight(lines: Lines, field: str) -> float:
    if field in ("h", "H"):
        return math.inf
    if _WHOLE.fullmatch(field):  # `top` is often near 2^63, where floats could not be compared with it
        return int(field)
    if (weight := lines.value(field)) < 0:
        raise lines.error(f"a clause starts with its weight, which cannot be negative: {shown([field])}")
    return weight
