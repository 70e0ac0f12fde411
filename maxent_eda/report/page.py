"""report.html: one page that needs no other file, no network and no script."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from maxent_eda.report.content.caveats import caveats
from maxent_eda.report.content.overall import verdict
from maxent_eda.report.content.overview import overview_table, wins_table
from maxent_eda.report.content.phrases import MEASURES, Names, listed
from maxent_eda.report.content.scaling import scaling_table
from maxent_eda.report.content.summary import comparison_table, leading_points, summary_table
from maxent_eda.report.content.tuning import choices_table, tried_table, tuning_account, tuning_doubts
from maxent_eda.report.content.verdict import point_verdict
from maxent_eda.report.figures.details import detail_plots
from maxent_eda.report.figures.gallery import Drawn
from maxent_eda.report.figures.grid import evenly_spaced
from maxent_eda.report.figures.series import drawn_part
from maxent_eda.report.figures.style import series_dashes, series_style
from maxent_eda.report.points import PointResults
from maxent_eda.report.results import Results
from maxent_eda.tabular.text import read_text

MAX_REPORT_ROWS = 600
MAX_DETAILED_POINTS = 60
MAX_PLOTTED_POINTS = 12
MAX_QUOTED_LETTERS = 100_000


def report_html(
    results: Results, folder: Path, figures: Sequence[Drawn], learned_picture: Path | None, run_folder: Path
) -> str:
    import jinja2

    points, names = results.points, Names(results.points)
    shown = leading_points(points, MAX_REPORT_ROWS)
    template = jinja2.Template(
        files("maxent_eda.report").joinpath("page.html.jinja").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page: str = template.render(
        name=results.name,
        trials=points[0].design.trials,
        measure=MEASURES[results.metric],
        only=listed(results.view.only) if results.view.only else None,
        unit=names.unit,
        point_count=len(points),
        listed_count=len(shown),
        verdict=verdict(results, names),
        caveats=[*caveats(points, names), *tuning_doubts(points, names)],
        overview=overview_table(results, names, "bold", len(shown)),
        wins=wins_table(results, names),
        figures=[(figure, _embedded(folder / f"{figure.stem}.png")) for figure in figures],
        scaling=scaling_table(results, names, MAX_REPORT_ROWS),
        tuning=tuning_account(points, names),
        choices=choices_table(shown, names),
        learned=_embedded(learned_picture) if learned_picture else None,
        summary=summary_table(shown, names),
        details=_details(points, names),
        quoted={name: _quoted(run_folder / name) for name in ("config.yaml", "run.json")},
    )
    return page


def _details(points: Sequence[PointResults], names: Names) -> list[dict[str, Any]]:
    detailed = evenly_spaced(points, MAX_DETAILED_POINTS)
    plotted = evenly_spaced(detailed, MAX_PLOTTED_POINTS)
    # Without a sweep, the main figure shows the curves.
    all_plots = detail_plots([drawn_part(point) for point in plotted], with_curves=len(points) > 1)
    plots = dict(zip((point.index for point in plotted), all_plots, strict=True))
    return [
        {
            "name": names.point(point),
            "verdict": point_verdict(point),
            "notes": [*caveats([point], names), *tuning_doubts([point], names)],
            "summary": summary_table([point], names, with_keys=False),
            "comparisons": comparison_table(point, names),
            "tried": tried_table(point, names),
            "plots": plots.get(point.index),
            "legend": _legend(point, names),
        }
        for point in detailed
    ]


def _legend(point: PointResults, names: Names) -> list[dict[str, str]]:
    """The page sets the labels itself, since a browser has fonts for more letters than matplotlib."""
    return [
        {
            "label": names.algorithm(point, algorithm.label),
            "colour": series_style(index)["color"],
            "dashes": " ".join(f"{2 * length:g}" for length in series_dashes(index)) or "none",
        }
        for index, algorithm in enumerate(drawn_part(point).algorithms)
    ]


def _embedded(picture: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(picture.read_bytes()).decode()


def _quoted(path: Path) -> str:
    if not path.exists():
        return f"{path.name} is missing from the results folder."
    text = read_text(path)
    if len(text) > MAX_QUOTED_LETTERS:
        return f"{text[:MAX_QUOTED_LETTERS]}\n… The rest is in {path.name}."
    return text
