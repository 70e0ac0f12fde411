"""In weighted MAX-SAT, the fitness is the weight of the broken clauses. Variable v is locus v - 1."""

import math
import re
from collections.abc import Iterator
from itertools import filterfalse

from maxent_eda.core.settings import MAX_LOCI
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.clauses import Clause, clause_blocks, read_clauses
from maxent_eda.problems.files.lines import MAX_BLOCKS, Lines, is_comment, is_number, shown
from maxent_eda.problems.rounding_error import LARGEST_EXACT_INTEGER
from maxent_eda.tabular.numerals import whole_number

_HEADER = "p wcnf variables clauses top"
_WHOLE = re.compile(r"[0-9]{1,100}")


def read_wcnf(lines: Lines) -> Blocks:
    """Read a whole wcnf file, with or without a header, and return its cost, or raise InputError.

    The cost is the weight of the broken clauses. A hard clause weighs 1 more than all soft ones together.
    """
    first, count = _skip_preamble(lines)
    n = 0
    top = math.inf  # the least weight of a hard clause
    if first.lower() == "p":
        header = lines.p_header(_HEADER, (2, 3))
        n, count = lines.sizes(header[:2], "clauses")
        top = _weight(lines, header[2]) if len(header) == 3 else math.inf
        clauses = read_clauses(lines, n, count, weighted=True)
    else:
        clauses = _clauses_without_header(lines, count)
    formula = []
    soft = 0.0
    for field, literals in clauses:
        weight = _weight(lines, field)
        if weight < top:
            soft += weight
        if soft >= LARGEST_EXACT_INTEGER:
            raise lines.error("with this clause the soft weights reach 2^53, so costs would be rounded")
        formula.append((literals, float(weight) if weight < top else math.inf))
    if n == 0:  # There was no header.
        n = max((abs(literal) for literals, _ in formula for literal in literals), default=0)
    if n == 0:
        raise lines.error("the file ends here, and no clause has a literal")
    hard = 1 + math.fsum(weight for _, weight in formula if weight < math.inf)
    return clause_blocks(
        lines, n, ((literals, min(weight, hard)) for literals, weight in formula), satisfied=0.0
    )


def _skip_preamble(lines: Lines) -> tuple[str, int | None]:
    """Skip comments and titles, so that the header or the first clause is the next line to be read.

    It returns that line's first field, and the number of clauses in a comment `c ncls: N`, or None without
    one. It raises InputError if the file ends first, or if N is no valid count.
    """
    count = None
    for fields in lines:
        if fields[:2] == ["c", "ncls:"] and len(fields) == 3:
            count = lines.integer(fields[2].rstrip(","), "ncls", 0, MAX_BLOCKS)
        if not is_comment(fields) and not _is_title(fields):
            lines.put_back(fields)
            return fields[0], count
    raise lines.error(f"the file ends here, before the header '{_HEADER}' or any clause")


def _is_title(fields: list[str]) -> bool:
    """Return whether a line may be skipped as a title: it neither starts nor ends as a header or clause does.

    A damaged header or clause must not pass, since the file would be another problem without it.
    """
    fields = " ".join(fields).replace(",", " ").split() or fields  # A stray space hides that commas separate.
    starts_as_data = fields[0].lower() in ("p", "h") or is_number(fields[0])
    ends_as_data = fields[-1] == "0" or (len(fields) > 2 and all(map(is_number, fields[-2:])))
    return not starts_as_data and not ends_as_data


def _clauses_without_header(lines: Lines, count: int | None) -> Iterator[Clause]:
    """Yield the weight as text and the literals of each clause left in a wcnf file that has no header.

    Each line is a comment or one clause, as 'weight literals 0'. It raises InputError for any other line, for
    too many clauses, or if `count` is given and is not the number of clauses.
    """
    found = 0
    for fields in filterfalse(is_comment, lines):
        # There may be no count to check, so only a rule of one clause on each line makes a lost 0 show.
        if len(fields) < 2 or (fields[-1] != "0" and whole_number(fields[-1]) != 0):
            raise lines.error(f"expected one clause, as 'weight literals 0', found {shown(fields)}")
        found += 1
        if found > MAX_BLOCKS:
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
    """Return a clause's weight, or infinity for the `h` of a hard clause. A whole one stays an exact int.

    It raises InputError if the field is no number, or is negative.
    """
    if field in ("h", "H"):
        return math.inf
    if _WHOLE.fullmatch(field):  # `top` is often near 2^63, where floats could not be compared with it
        return int(field)
    weight = lines.value(field)
    if weight < 0:
        raise lines.error(f"a clause starts with its weight, which cannot be negative: {shown([field])}")
    return weight
