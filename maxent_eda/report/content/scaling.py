"""The rounded table of how the ERT grows with the size."""

import math

from maxent_eda.report.content.phrases import omission
from maxent_eda.report.display import MISSING, RoundedTable, interval_text
from maxent_eda.report.study import Scaling, StudyResults

_HEADER = ["problem", "algorithm", "exponent", "95% interval", "sizes fitted", "unsolved", "optimum unknown"]


def scaling_table(results: StudyResults, max_rows: int | None = None) -> RoundedTable | None:
    """Return the table of the exponents with which the expected running times grow with the size n.

    It has the first `max_rows` fits, or all for None. Return None unless the size is swept and some trial was
    solved.
    """
    if not results.has_solved_sizes:
        return None
    fits = results.scalings
    rows = [_row(fit) for fit in fits[:max_rows]]
    caption = ["The ERT grows as n to the power of the exponent, by a line fitted to log ERT against log n."]
    if any(fit.unsolved for fit in fits):
        caption.append("A size that no trial solved is left out of the fit, which flatters the exponent.")
    if any(len(fit.erts) < 2 for fit in fits):
        caption.append("An exponent needs two solved sizes.")
    if any(math.isinf(fit.exponent.high) or math.isinf(fit.exponent.low) for fit in fits):
        caption.append("An end of its interval is infinite where a size has too few successes.")
    left_out = omission(len(rows), len(fits), "row", "scaling.csv")
    return RoundedTable(_HEADER, rows, 2, caption=caption, omission=left_out).without_empty_columns()


def _row(fit: Scaling) -> list[str]:
    """Return the cells of one fit in the table of exponents.

    They are the problem, the algorithm, the exponent, its interval, and the sizes that were solved, unsolved
    and of unknown success.
    """
    return [
        fit.point.names.without_size,
        fit.point.names.algorithms[fit.algorithm],
        _exponent_text(fit.exponent.mean),
        interval_text(fit.exponent, _exponent_text),
        *(
            ", ".join(map(str, sizes)) if sizes else MISSING
            for sizes in (fit.erts, fit.unsolved, fit.unknown)
        ),
    ]


def _exponent_text(exponent: float) -> str:
    return MISSING if math.isnan(exponent) else f"{exponent:z.2f}"
