"""DIMACS CNF is read as MAX-SAT: the fitness is the number of satisfied clauses."""

from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.files.clauses import clause_blocks, read_clauses
from maxent_eda.problems.files.lines import Lines


def read_dimacs(lines: Lines) -> Blocks:
    """Read a formula, and return one block for each clause that is not empty. Variable v is locus v - 1."""
    n, count = lines.sizes(lines.p_header("p cnf variables clauses", (2,)), "clauses")
    formula = ((literals, 0.0) for _, literals in read_clauses(lines, n, count, weighted=False) if literals)
    return clause_blocks(lines, n, formula, satisfied=1.0)
