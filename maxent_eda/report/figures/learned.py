"""The picture of what `gibbs` learned."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_eda.compute.arrays import Ints
from maxent_eda.models.learned import Learned
from maxent_eda.report.figures.lettering import LETTERS_PER_INCH, wrapped
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.style import GREY, NARROW, PAGE_WIDTH, new_figure, save_figure, series_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

_PIXELS = 256  # With more loci than this, a pixel shows the strongest of several pairs.


def draw_learned(learned: Learned, stem: Path, title: str = "") -> Path:
    """Draw what `gibbs` learned as a PNG file, and return the file's path.

        from pathlib import Path
        import maxent_eda as me

        best = me.maximize(lambda x: float((x[:-1] == x[1:]).sum()), n=12, evaluations=200)
        me.draw_learned(best.learned, Path("learned"))  # writes learned.png

    The panels show which loci interact, the same with partners side by side, and how well the model
    predicted strings that it had not seen.

    Args:
        learned: The model, as `best.learned` gives it.
        stem: The file's path without `.png`.
        title: Text that goes in front of the picture's heading.
    """
    return save_figure(learned_figure(learned, title, PAGE_WIDTH), Path(stem), formats=("png",))[0]


def learned_figure(learned: Learned, title: str, width: float) -> "Figure":
    """Return the figure that `draw_learned` saves, `width` inches wide."""
    scale = AxisScale.of([0, learned.effects, [strength for *_, strength in learned.interactions]])
    shape = (1, 3, (width, 0.44 * width)) if width >= NARROW else (3, 1, (width, 2.1 * width))
    with new_figure(*shape) as (figure, axes):
        _draw_pairs(axes[0], learned, np.arange(learned.n), scale)
        axes[0].set(title=f"{len(learned.interactions):,} interacting pairs", xlabel="locus", ylabel="locus")
        image = _draw_pairs(axes[1], learned, _neighbourly_order(learned), scale)
        axes[1].set(title="partners side by side", xticks=[], yticks=[])
        unit = "transformed, in deviations" if learned.transformed else "fitness"
        figure.colorbar(image, ax=axes[1], label=scale.title(f"strength ({unit})"), shrink=0.8)
        _draw_predictions(axes[2], learned)
        fitted = f"{learned.terms:,} terms fitted after {learned.evaluations:,} evaluations"
        if learned.unprobed:
            fitted += f"; {len(learned.unprobed):,} loci were not yet probed"
        figure.suptitle(
            wrapped(f"{title}: {fitted}" if title else fitted, round(width * LETTERS_PER_INCH)), fontsize=8
        )
    return figure


def _neighbourly_order(learned: Learned) -> Ints:
    """Return each locus's place in an order that brings loci that interact close together."""
    # The graph is listed depth first, along the pairs that have most partners in common.
    partners: list[set[int]] = [set() for _ in range(learned.n)]
    for first, second, _ in learned.interactions:
        partners[first].add(second)
        partners[second].add(first)
    places: dict[int, int] = {}
    pending = list(range(learned.n))[::-1]
    while pending:
        locus = pending.pop()
        if locus not in places:
            places[locus] = len(places)
            own = partners[locus]
            pending += sorted(own - places.keys(), key=lambda other: (len(own & partners[other]), -other))
    return np.array([places[locus] for locus in range(learned.n)])


def _draw_pairs(axes: "Axes", learned: Learned, places: Ints, scale: AxisScale) -> "AxesImage":
    """Draw the strengths of pairs of loci as a matrix, with own effects on the diagonal. Return the image.

    `places` is a permutation of the loci: locus i has row and column `places[i]`. `scale` turns strengths
    into the numbers that the colours show. With many loci, a pixel shows the strongest of several pairs.
    """
    side = min(learned.n, _PIXELS)
    pixel = places * side // learned.n
    cells = np.zeros((side, side))
    for first, second, strength in learned.interactions:
        cells[pixel[first], pixel[second]] = max(cells[pixel[first], pixel[second]], strength)
    np.maximum.at(cells, (pixel, pixel), learned.effects)
    cells = scale.place(np.maximum(cells, cells.T))
    axes.locator_params(integer=True)
    return axes.imshow(
        np.ma.masked_equal(cells, 0),
        cmap="viridis_r",
        vmin=0,
        vmax=cells.max() or 1,
        interpolation="nearest",
        extent=(-0.5, learned.n - 0.5, learned.n - 0.5, -0.5),
    )


def _draw_predictions(axes: "Axes", learned: Learned) -> None:
    """Draw the actual against the predicted values of the strings that the model had not seen."""
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
    axes.plot(learned.unseen_predicted, learned.unseen_actual, ".", color=series_style(1)["color"])
    score = "" if learned.unseen_r2 is None else f"\nR² = {learned.unseen_r2:.3f}"
    axes.set(
        title=f"{len(learned.unseen_actual)} unseen strings{score}",
        xlabel="predicted (standardised,\nhigher is better)",
        ylabel="actual",
    )
    axes.set_box_aspect(1)
