"""Which figures a run gets, and what the page says about each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_eda.config.study import ALL_PAIRS
from maxent_eda.core.errors import notices
from maxent_eda.report.figures.curves import draw_curves
from maxent_eda.report.figures.ecdf import draw_ecdf
from maxent_eda.report.figures.entropy import draw_entropy, with_entropy
from maxent_eda.report.figures.grid import evenly_spaced, omission
from maxent_eda.report.figures.panels import split_into_panels
from maxent_eda.report.figures.quantity import Quantity, reference
from maxent_eda.report.figures.ranks import draw_ranks
from maxent_eda.report.figures.rows import draw_rows
from maxent_eda.report.figures.scaling import draw_scaling, scaling_panels
from maxent_eda.report.figures.series import MAX_SERIES, series_names
from maxent_eda.report.figures.sweep import draw_sweep
from maxent_eda.report.labels import point_names
from maxent_eda.report.points import PointResults
from maxent_eda.report.results import Results

_MEANINGS = {
    Quantity.ERT: "the evaluations spent per success (ERT); the shaded strip, where drawn, is for no success",
    Quantity.AOCC: "the area over the convergence curve (AOCC), of which 1 is best",
    Quantity.GAP: "the mean gap to the optimum",
    Quantity.DIFFERENCE: "the mean paired difference in fitness from the baseline",
    Quantity.FITNESS: "the mean best fitness",
}


@dataclass(frozen=True)
class Drawn:
    """A figure that was written as `stem.png` and `stem.pdf`."""

    stem: str
    title: str
    caption: str


def draw_figures(results: Results, folder: Path) -> list[Drawn]:
    """Draw each figure that says something about these results, the main one first."""
    if any(len(point.algorithms) > MAX_SERIES for point in results.points):
        notices.warning("Plots show only the first %d algorithms; the tables have all.", MAX_SERIES)
    drawn = []
    for stem, draw in _FIGURES.items():
        if words := draw(results, folder / stem):
            drawn.append(Drawn(stem, *words))

    return drawn


def _main(results: Results, stem: Path) -> tuple[str, str]:
    if len(results.points) == 1:
        draw_curves(results.points[0], stem)
        return "Curves", _curves_caption(results.points[0])
    all_panels = split_into_panels(results.points)
    panels = evenly_spaced(all_panels)
    caption = f"Each marker is {_meaning([Quantity.at(panel.points) for panel in panels])}."
    if any(panel.is_pooled for panel in panels):
        caption += (
            " Results are averaged over the keys that a panel does not name, and then have no interval."
        )
    caption += " Bars, where drawn, are 95% intervals."
    if any(panel.key for panel in panels):
        draw_sweep(panels, stem)
        return "Sweep", caption + omission(len(all_panels), "panels")
    draw_rows(panels, stem)
    caption += f" The vertical line marks {reference(results.points[0])}."
    return "Results by problem", caption + omission(len(all_panels), "problems")


def _curves_caption(point: PointResults) -> str:
    caption = f"(a) The mean curves. (b) Each marker is {_meaning([Quantity.at([point])])}."
    caption += " Bands and bars are 95% intervals."
    if len(point.algorithms) == 1:
        return caption
    caption += f" The vertical line marks {reference(point)}."
    if point.baseline != ALL_PAIRS:
        caption += ' "Better" and "worse" are findings of the paired test against it.'
    return caption


def _meaning(quantities: Sequence[Quantity]) -> str:
    return ", or ".join(_MEANINGS[quantity] for quantity in dict.fromkeys(quantities))


def _scaling(results: Results, stem: Path) -> tuple[str, str] | None:
    if not any(scaling.sizes for scaling in results.scalings):
        return None
    panels = scaling_panels(results.points, results.scalings)
    draw_scaling(results.points, panels, stem)
    caption = "The ERT against the size, with 95% intervals. Each line is a fitted power of n."
    if any(scaling.unsolved for scaling in results.scalings):
        caption += (
            " A marker in the shaded strip is a size that no trial solved."
            " An exponent with * leaves such sizes out, which flatters it."
        )
    return "Scaling", caption + omission(len(panels), "panels")


def _ranks(results: Results, stem: Path) -> tuple[str, str] | None:
    if results.ranking is None:
        return None
    draw_ranks(results.ranking, series_names(results.points), stem)
    return "Mean ranks", (
        "A thick bar joins algorithms that the ranks do not tell apart: those within Nemenyi's critical "
        "difference (CD), or all if Friedman's test finds nothing at the 5% level."
    )


def _ecdf(results: Results, stem: Path) -> tuple[str, str] | None:
    """It needs two points, since that of one would repeat its curves."""
    points = [point for point in results.points if point.has("aocc")]
    if len(points) < 2:
        return None
    draw_ecdf(points, series_names(results.points), stem)
    caption = f"The ECDF over {len(points):,} points, whose targets are all values between the AOCC's bounds."
    if len(points) < len(results.points):
        caption += f" Points without bounds are left out: {len(results.points) - len(points):,}."
    if len({point.settings.evaluations for point in points}) > 1:
        caption += " Beyond its budget, a point counts with what it had reached."
    return "Targets reached", caption


def _entropy(results: Results, stem: Path) -> tuple[str, str] | None:
    if "entropy" not in results.record:
        return None
    titles = point_names([point.settings for point in results.points])
    points = {
        title: point for title, point in zip(titles, results.points, strict=True) if with_entropy(point)
    }
    if not points:
        return None
    draw_entropy(points, series_names(results.points), stem)
    return "Diversity", (
        "The entropy per locus of each batch of strings, averaged over the trials that are still running: "
        "1 for random strings, 0 for identical ones. An algorithm that tries one string at a time has none."
        + omission(len(points), "points")
    )


# By file stem. Each draws its figure and returns a title and a caption, or None if it has nothing to show.
_FIGURES: dict[str, Callable[[Results, Path], tuple[str, str] | None]] = {
    "figure": _main,
    "scaling": _scaling,
    "ranks": _ranks,
    "ecdf": _ecdf,
    "entropy": _entropy,
}
