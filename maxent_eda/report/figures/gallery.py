"""Which figures a run gets."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from maxent_eda.config.spelling import match, suggestion
from maxent_eda.core.errors import InputError, notices
from maxent_eda.report.content.phrases import terms_sentences
from maxent_eda.report.figures.curves import draw_curves, draw_point
from maxent_eda.report.figures.ecdf import draw_ecdf
from maxent_eda.report.figures.grid import Drawn, evenly_spaced, omitted_panels
from maxent_eda.report.figures.learned import learned_figure
from maxent_eda.report.figures.lettering import LETTERS_PER_INCH, wrapped
from maxent_eda.report.figures.panels import split_into_panels
from maxent_eda.report.figures.quantity import choose_quantity, marker_sentence
from maxent_eda.report.figures.ranks import draw_ranks
from maxent_eda.report.figures.recorded import draw_recorded, recorded_lines
from maxent_eda.report.figures.rows import draw_rows
from maxent_eda.report.figures.scaling import draw_scaling
from maxent_eda.report.figures.series import MAX_SERIES
from maxent_eda.report.figures.style import GREY, our_style, save_figure
from maxent_eda.report.figures.sweep import draw_sweep
from maxent_eda.report.labels import short_keys
from maxent_eda.report.learned import models
from maxent_eda.report.points import PointResults
from maxent_eda.report.study import StudyResults

_NOTE_HEIGHT = 0.15  # inches, of a line


class Saved(NamedTuple):
    """A figure that was saved, and what the page says about it."""

    stem: Path  # its path without `.png` or `.pdf`
    title: str
    caption: str


def draw_figures(results: StudyResults, folder: Path) -> list[Saved]:
    """Save each figure that applies to these results into the folder. List them, the main one first."""
    if any(len(point.algorithms) > MAX_SERIES for point in results.points):
        notices.warning("Plots show only the first %d algorithms; the tables have all.", MAX_SERIES)
    saved = []
    for name, draw in _drawings(results).items():
        if name == "curves" and len(results.points) == 1:  # The main figure has them.
            continue
        drawn = _with_note(draw(), results.points)
        save_figure(drawn.figure, folder / name, ("png",) if name == "learned" else ("png", "pdf"))
        saved.append(Saved(folder / name, drawn.title, drawn.caption))
    return saved


def figure_named(results: StudyResults, name: str) -> Figure:
    """Draw the figure whose files have this name. Raise InputError if these results have no such figure."""
    drawings = _drawings(results)
    known = match(str(name).removesuffix(".pdf").removesuffix(".png"), drawings)
    if known is None:
        raise InputError(f"these results have no figure {name!r}; {suggestion(str(name), drawings)}")
    return _with_note(drawings[known](), results.points).figure


def _drawings(results: StudyResults) -> dict[str, Callable[[], Drawn]]:
    """Return the function that draws each figure that applies to the results, by the name of its files."""
    points = results.points
    drawings: dict[str, Callable[[], Drawn]] = {
        "figure": partial(_draw_main, points),
        "curves": partial(draw_curves, points),
    }
    if results.has_solved_sizes:
        drawings["scaling"] = partial(draw_scaling, results)
    if results.ranking:
        drawings["ranks"] = partial(draw_ranks, results.ranking)
    if len([point for point in points if point.has("aocc")]) > 1:  # The ECDF of one would repeat its curves.
        drawings["ecdf"] = partial(draw_ecdf, points)
    for name in results.record:
        if recorded_lines(results, name):
            drawings[name] = partial(draw_recorded, results, name)
    if next(models(results), None):
        drawings["learned"] = partial(_draw_first_model, results)
    return drawings


def _with_note(drawn: Drawn, points: Sequence[PointResults]) -> Drawn:
    """Write the view's budget, target and swept values, and the figure's own note, above it. Return it."""
    figure = drawn.figure
    notes = [figure.get_suptitle()] if figure.get_suptitle() else []
    letters = round(1.1 * LETTERS_PER_INCH * figure.get_figwidth())
    swept = [short_keys(word) for word in points[0].view.only if "=" in word]
    terms = terms_sentences(points)[:1] + ([f"Only {', '.join(swept)}."] if swept else [])
    added = [wrapped(note, letters) for note in (" ".join(terms), drawn.note) if note]
    if added:
        lines = sum(note.count("\n") + 1 for note in added)
        with our_style():
            figure.suptitle("\n".join(added + notes), fontsize=7, color=GREY)
        figure.set_figheight(figure.get_figheight() + _NOTE_HEIGHT * lines)
    return drawn


def _draw_main(all_points: Sequence[PointResults]) -> Drawn:
    """Draw the main figure.

    A single point gets its curves. Several get their final results along a swept key or, if only the problem
    varies, in a panel for each problem. If no final result is known, there are only the curves.
    """
    points = [point for point in all_points if point.has("fitness")]
    if not points:
        return draw_curves(all_points)
    if len(all_points) == 1:
        return draw_point(points[0])
    all_panels = split_into_panels(points)
    panels = evenly_spaced(all_panels)
    caption = marker_sentence([choose_quantity(panel.points) for panel in panels])
    if any(panel.is_pooled for panel in panels):
        caption += (
            " Results are averaged over the keys that a panel does not name, and then have no interval."
        )
    caption += " Bars, where drawn, are 95% intervals."
    if any(panel.key for panel in panels):
        return Drawn(draw_sweep(panels), "Sweep", caption + omitted_panels(len(all_panels), "panels"))
    caption += f" The vertical line marks {points[0].baseline.label}."
    return Drawn(
        draw_rows(panels), "Results by problem", caption + omitted_panels(len(all_panels), "problems")
    )


def _draw_first_model(results: StudyResults) -> Drawn:
    """Draw what `gibbs` learned in the first trial that has a model."""
    point, label, trial, learned = next(models(results))
    title = ", ".join(filter(None, [label, point.names.point, f"trial {trial}"]))
    caption = "The interactions between loci that were learned. interactions.csv lists them."
    return Drawn(learned_figure(learned, title, results.view.width), "What was learned", caption)
