"""The table and the picture of what `gibbs` learned."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from maxent_eda.models.learned import Learned
from maxent_eda.report.csvfile import write_csv
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, plain, save_figure, series_style
from maxent_eda.report.points import is_number, swept_text, value_text
from maxent_eda.store.reader import StoredRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS = 256  # past so many loci, a cell shows the strongest pair of several


def write_learned(run: StoredRun) -> list[Path]:
    """Write interactions.csv for all trials that have a model, and learned.png for the first of them."""
    first = next(_models(run), None)
    if first is None:
        return []
    swept, label, trial, learned = first
    columns = ["trial", "locus_a", "locus_b", "strength", "unit", "unseen_r2"]
    keys = [f"sweep.{key}" if key in (*columns, "algorithm", "evaluations") else key for key in swept]
    table = run.folder / "interactions.csv"
    write_csv(table, [*keys, "algorithm", *columns], _rows(run))
    title = ", ".join(filter(None, [label, swept_text(swept), f"trial {trial}"]))
    return [table, draw_learned(learned, run.folder / "learned", title)]


def _models(run: StoredRun) -> Iterator[tuple[dict[str, Any], str, int, Learned]]:
    for index, point in enumerate(run.manifest.points):
        for label in (label for label, settings in point.algorithms.items() if settings["type"] == "gibbs"):
            for chunk in run.chunks(index, label):
                for row in np.flatnonzero(chunk.learned_length).tolist():
                    yield point.swept, label, int(chunk.trial[row]), Learned.from_json(chunk.learned(row))


def _rows(run: StoredRun) -> Iterator[list[Any]]:
    """A locus paired with itself stands for its effect alone."""
    for swept, label, trial, learned in _models(run):
        values = [value if is_number(value) else value_text(value) for value in swept.values()]
        alone = [(locus, locus, effect) for locus, effect in enumerate(learned.effects)]
        unit = "transformed" if learned.transformed else "fitness"
        for pair in sorted(alone + learned.interactions):
            yield [*values, label, trial, *pair, unit, learned.unseen_r2]


def draw_learned(learned: Learned, stem: Path, title: str = "") -> Path:
    """Write `stem.png`: the interactions, the same with neighbours side by side, and the predictions."""
    ruler = AxisScale.of([0, learned.effects, [strength for *_, strength in learned.interactions]])
    with new_figure(1, 3, size=(1.3 * PAGE_WIDTH, 3.5)) as (figure, axes):
        _draw_pairs(axes[0], learned, np.arange(learned.n), ruler)
        axes[0].set(title=f"{len(learned.interactions):,} interacting pairs", xlabel="locus", ylabel="locus")
        image = _draw_pairs(axes[1], learned, _neighbourly_order(learned), ruler)
        axes[1].set(title="loci reordered to bring partners together", xticks=[], yticks=[])
        unit = "deviations of transformed fitness" if learned.transformed else "fitness"
        figure.colorbar(image, ax=axes[1], label=ruler.title(f"strength ({unit})"), shrink=0.8)
        _draw_predictions(axes[2], learned)
        fitted = f"{learned.terms:,} terms fitted after {learned.evaluations:,} evaluations"
        figure.suptitle(f"{plain(title)}: {fitted}" if title else fitted)
        return save_figure(figure, Path(stem), formats=("png",))[0]


def _neighbourly_order(learned: Learned) -> Any:
    """Each locus's place when the graph is listed depth first, along the pairs with most common partners."""
    partners: list[set[int]] = [set() for _ in range(learned.n)]
    for first, second, _ in learned.interactions:
        partners[first].add(second)
        partners[second].add(first)
    places: dict[int, int] = {}
    pending = list(range(learned.n))[::-1]
    while pending:
        if (locus := pending.pop()) not in places:
            places[locus] = len(places)
            own = partners[locus]
            pending += sorted(own - places.keys(), key=lambda other: (len(own & partners[other]), -other))
    return np.array([places[locus] for locus in range(learned.n)])


def _draw_pairs(axes: "Axes", learned: Learned, places: Any, ruler: AxisScale) -> Any:
    n, side = learned.n, min(learned.n, _PIXELS)
    cells, pixel = np.zeros((side, side)), places * side // n
    for first, second, strength in learned.interactions:
        a, b = pixel[first], pixel[second]
        cells[a, b] = cells[b, a] = max(cells[a, b], strength)
    np.maximum.at(cells, (pixel, pixel), learned.effects)
    cells = ruler.place(cells)
    axes.locator_params(integer=True)
    return axes.imshow(
        np.ma.masked_equal(cells, 0),
        cmap="viridis_r",
        vmin=0,
        vmax=cells.max() or 1,
        interpolation="nearest",
        extent=(-0.5, n - 0.5, n - 0.5, -0.5),
    )


def _draw_predictions(axes: "Axes", learned: Learned) -> None:
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
    axes.plot(learned.unseen_predicted, learned.unseen_actual, ".", color=series_style(1)["color"])
    score = "" if learned.unseen_r2 is None else f": R² = {learned.unseen_r2:.3f}"
    axes.set(
        title=f"{len(learned.unseen_actual)} unseen strings{score}",
        xlabel="predicted (standardised, higher is better)",
        ylabel="actual",
    )
    axes.set_box_aspect(1)
