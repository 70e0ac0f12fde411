"""The findings and figures as report.html, a page that needs no other file, no network and no script."""

import base64
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.colors import to_hex

from maxent_eda.core.owned import CONFIG, PROVENANCE
from maxent_eda.core.wording import listed
from maxent_eda.report.content.caveats import caveats
from maxent_eda.report.content.listings import comparison_table, first_points, summary_table
from maxent_eda.report.content.overview import wins_table
from maxent_eda.report.content.phrases import point_noun
from maxent_eda.report.content.point_verdict import point_verdict
from maxent_eda.report.content.tuning import choices_table, tried_table, tuning_doubts
from maxent_eda.report.figures.details import detail_plots
from maxent_eda.report.figures.gallery import Saved
from maxent_eda.report.figures.grid import evenly_spaced
from maxent_eda.report.figures.series import series_of
from maxent_eda.report.findings import gather_findings
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults
from maxent_eda.report.units import measure
from maxent_eda.tabular.text import read_text

MAX_PLOTTED_POINTS = 12
_MAX_ROWS = 600
_MAX_DETAILED_POINTS = 60
_MAX_QUOTED_LETTERS = 100_000
_NAMED_DASHES = {"--": (3.7, 1.6), "-.": (6.4, 1.6, 1, 1.6), ":": (1, 1.65)}  # as matplotlib draws them
_CODE = re.compile(r"`(--\w[\w ]*|report\.\w+|\w+: \w+)`")  # Backticks in a user's label stay as they are.


def report_html(results: StudyResults, figures: Sequence[Saved], run_folder: Path) -> str:
    """Return the text of report.html, with the pictures embedded in it.

    The PNG files of `figures` must exist already. The page also quotes config.yaml and run.json, which it
    reads from `run_folder`.
    """
    points = results.points
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["split_at_code"] = _CODE.split
    template = environment.from_string(
        files("maxent_eda.report").joinpath("page.html.jinja").read_text("utf-8")
    )
    return template.render(
        name=results.name,
        trials=points[0].design.trials,
        measure=measure(results.metric, results.view.goal),
        only=listed(results.view.only) if results.view.only else None,
        noun=point_noun(points),
        point_count=len(points),
        findings=gather_findings(results, "bold", _MAX_ROWS, len(first_points(points, _MAX_ROWS))),
        wins=wins_table(points),
        choices=choices_table(points, _MAX_ROWS),
        figures=[(figure, _picture(figure, len(points))) for figure in figures],
        width=results.view.width,
        renamed={
            label: style.name
            for label, style in results.view.styles.items()
            if style.name and label in results.view.algorithms
        },
        details=_details(points),
        quoted={name: _quoted(run_folder / name) for name in (CONFIG, PROVENANCE)},
    )


def _details(points: Sequence[PointResults]) -> list[dict[str, Any]]:
    """Return a dict of sentences, tables and plots for each point that has its own section on the page.

    Of more than _MAX_DETAILED_POINTS points, that many are chosen, evenly spaced. At most MAX_PLOTTED_POINTS
    of those have plots, and the others have None.
    """
    detailed = evenly_spaced(points, _MAX_DETAILED_POINTS)
    plotted = evenly_spaced(detailed, MAX_PLOTTED_POINTS)
    # Without a sweep, the main figure shows the curves.
    plots = dict(zip(plotted, detail_plots(plotted, with_curves=len(points) > 1), strict=True))
    return [
        {
            "name": point.names.point,
            "verdict": list(point_verdict(point)),
            "notes": caveats([point]) + tuning_doubts([point]),
            "summary": summary_table([point], with_keys=False),
            "comparisons": comparison_table(point),
            "tried": tried_table(point),
            "plots": plots.get(point),
            "legend": _legend(point),
        }
        for point in detailed
    ]


def _legend(point: PointResults) -> list[dict[str, str]]:
    """Return the label, colour and SVG dash pattern of each series in the point's plots."""
    # The page sets the labels itself, since a browser has fonts for more letters than matplotlib.
    legend = []
    for label, series in series_of([point]).items():
        linestyle = series.as_line["linestyle"]
        dashes = _NAMED_DASHES.get(linestyle, ()) if isinstance(linestyle, str) else linestyle[1]
        legend.append(
            {
                "label": point.names.algorithms[label],
                "colour": to_hex(series.style["color"]),
                "dashes": " ".join(f"{2 * length:g}" for length in dashes) or "none",
            }
        )
    return legend


def _picture(figure: Saved, points: int) -> str | None:
    """Return the figure's PNG as a data URL, or None for the curves of many points, which are too large."""
    if figure.stem.name == "curves" and points > MAX_PLOTTED_POINTS:
        return None
    return "data:image/png;base64," + base64.b64encode(figure.stem.with_suffix(".png").read_bytes()).decode()


def _quoted(path: Path) -> str:
    """Return the file's text, cut short if it is long, or a sentence that says that it is missing."""
    text = read_text(path) if path.exists() else f"{path.name} is missing from the results folder."
    if len(text) > _MAX_QUOTED_LETTERS:
        return f"{text[:_MAX_QUOTED_LETTERS]}\n… The rest is in {path.name}."
    return text
