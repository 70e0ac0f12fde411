"""What a report says, in one list. The terminal, the page and LaTeX only lay it out and escape it."""

from typing import NamedTuple

from maxent_eda.report.content.caveats import caveats
from maxent_eda.report.content.listings import summary_table
from maxent_eda.report.content.overview import overview_table
from maxent_eda.report.content.phrases import terms_sentences
from maxent_eda.report.content.scaling import scaling_table
from maxent_eda.report.content.study_verdict import study_verdict
from maxent_eda.report.content.tuning import tuning_account, tuning_doubts
from maxent_eda.report.display import RoundedTable
from maxent_eda.report.study import StudyResults


class Findings(NamedTuple):
    """The sentences and rounded tables that every medium has, as plain text."""

    terms: list[str]  # on the budget and the target, if the view sets either
    verdict: list[str]
    tuning: list[str]
    tuning_doubts: list[str]
    caveats: list[str]
    summary: RoundedTable
    overview: RoundedTable
    scaling: RoundedTable | None


def gather_findings(
    results: StudyResults, best_is: str, max_rows: int | None = None, max_overview_rows: int | None = None
) -> Findings:
    """Return the report's sentences, which cover every point, and its tables, which may be cut short.

    `best_is` is the caption's word for how the best of a row is shown, such as "bold". `max_rows` limits the
    summary and the table of scaling exponents, and `max_overview_rows` the overview, which has a row for each
    point. A limit of None keeps all rows.
    """
    return Findings(
        terms=terms_sentences(results.points),
        verdict=study_verdict(results),
        tuning=list(tuning_account(results.points)),
        tuning_doubts=tuning_doubts(results.points),
        caveats=caveats(results.points),
        summary=summary_table(results.points, max_rows),
        overview=overview_table(results, best_is, max_overview_rows),
        scaling=scaling_table(results, max_rows),
    )
