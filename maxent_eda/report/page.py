"""report.html: one page that needs no other file, no network and no script."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.core.text import read_text
from maxent_eda.report.display import comparison_grid, leading_points, summary_grid
from maxent_eda.report.figures import charts
from maxent_eda.report.figures.curves import drawn_part
from maxent_eda.report.figures.style import series_dashes, series_style
from maxent_eda.report.points import PointResults
from maxent_eda.report.results import Results
from maxent_eda.report.verdict import caveats, point_verdict, verdict

MAX_REPORT_ROWS = 600
MAX_DETAILED_POINTS = 12
MAX_QUOTED_LETTERS = 100_000


def report_html(tables: Results, folder: Path, learned_picture: Path | None) -> str:
    import jinja2

    points = tables.points
    listed = leading_points(points, MAX_REPORT_ROWS)
    detailed = np.unique(np.linspace(0, len(points) - 1, MAX_DETAILED_POINTS).round().astype(int))
    template = jinja2.Template(
        files("maxent_eda.report").joinpath("page.html.jinja").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page: str = template.render(
        name=tables.name,
        trials=points[0].design.trials,
        point_count=len(points),
        listed_count=len(listed),
        verdict=verdict(points),
        caveats=caveats(points),
        figure=_embedded(folder / "figure.png"),
        learned=_embedded(learned_picture) if learned_picture else None,
        summary=summary_grid(listed),
        comparisons=comparison_grid(listed),
        details=[_detail(points[index], is_sweep=len(points) > 1) for index in detailed],
        quoted={name: _quoted(folder / name) for name in ("config.yaml", "run.json")},
        width=charts.WIDTH,
        height=charts.HEIGHT,
    )
    return page


def _detail(point: PointResults, is_sweep: bool) -> dict[str, Any]:
    sentences, point = point_verdict(point), drawn_part(point)
    plots = [charts.curves_chart(point)] if is_sweep else []  # Without a sweep the figure shows the curves.
    plots.append(charts.distribution_chart(point))
    if point.knows_optima:
        plots.append(charts.solved_chart(point))
    series = [
        {
            "label": outcome.label,
            "colour": series_style(index)["color"],
            "dashes": _dashes(series_dashes(index)),
        }
        for index, outcome in enumerate(point.outcomes)
    ]
    return {"name": point.name, "verdict": sentences, "charts": plots, "series": series}


def _dashes(lengths: Sequence[float]) -> str:
    return " ".join(f"{2 * length:g}" for length in lengths) or "none"


def _embedded(picture: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(picture.read_bytes()).decode()


def _quoted(path: Path) -> str:
    if not path.exists():
        return f"{path.name} is missing from the results folder."
    text = read_text(path)
    if len(text) > MAX_QUOTED_LETTERS:
        return f"{text[:MAX_QUOTED_LETTERS]}\n… The rest is in {path.name}."
    return text
