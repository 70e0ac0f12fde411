"""The look that all figures share. Importing this does not import matplotlib."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from maxent_eda.config.reporting import PAGE_WIDTH as PAGE_WIDTH
from maxent_eda.core.files import replacing
from maxent_eda.report.figures.lettering import installed_fonts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.transforms import Transform

NARROW = 5.0  # inches. A narrower figure is for one column of a paper, and stacks its panels.
GREY = "#555555"

# Okabe and Ito's colours without the yellow. The three lengths are coprime, so combinations do not repeat.
COLOURS = ("#000000", "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7")
_DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5))
MARKERS = tuple("os^DvPX<>*p")

_SETTINGS = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.handlelength": 3.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.35,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "maxent-eda",  # The default makes random ids.
}
NO_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
}


def our_style() -> AbstractContextManager[None]:
    """Return a context in which matplotlib has our settings, and none from a matplotlibrc."""
    import matplotlib

    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings: Any = {**defaults, **_SETTINGS, "font.family": installed_fonts()}
    return matplotlib.rc_context(settings)


@contextmanager
def new_figure(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (PAGE_WIDTH, 3.0),
    layout: Literal["constrained"] | None = "constrained",
    **subplots: Any,
) -> Iterator[tuple["Figure", list["Axes"]]]:
    """Open a matplotlib figure in our style for a `with` block, which gets it and its axes, row by row.

        from pathlib import Path

        with new_figure(size=(3.4, 2.2)) as (figure, [axes]):
            axes.plot([1, 2, 3], [2, 4, 5], **series_style(0))
            save_figure(figure, Path("growth"))

    Draw inside the block, where the style holds and no matplotlibrc applies.

    Args:
        rows: The number of rows of panels.
        columns: The number of columns of panels.
        size: The width and the height in inches.
        layout: "constrained" fits the panels around their labels, and None leaves them where they are.
        **subplots: Further keywords for `Figure.subplots`, such as `sharey=True`.
    """
    from maxent_eda.report.figures.styled_figure import StyledFigure

    with our_style():
        figure = StyledFigure(figsize=size, layout=layout)
        yield figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def save_figure(figure: "Figure", stem: Path, formats: Sequence[str] = ("png", "pdf")) -> list[Path]:
    """Write the figure in each format, and return the paths. The same figure gives the same bytes.

        from pathlib import Path

        with new_figure() as (figure, [axes]):
            save_figure(figure, Path("empty"))  # writes empty.png and empty.pdf

    The panels are laid out once, and the figure's layout engine is then removed. So they do not move to make
    room for anything that is added afterwards.

    Args:
        figure: A figure of `new_figure`.
        stem: The files' path without a suffix. An earlier file is replaced once the new one is complete.
        formats: Any of "png", "pdf" and "svg".
    """
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in formats]
    if engine := figure.get_layout_engine():
        with our_style():
            engine.execute(figure)
            figure.set_layout_engine(None)  # With an engine, `savefig` would draw everything twice.
    for path, suffix in zip(paths, formats, strict=True):
        with replacing(path) as temporary:
            figure.savefig(temporary, format=suffix, metadata=NO_METADATA[suffix])
    return paths


def series_style(index: int, markers: bool = True) -> dict[str, Any]:
    """Return keywords for matplotlib's `plot` that tell a series from others, in colour and in greyscale.

        with new_figure() as (figure, [axes]):
            axes.plot([1, 2, 3], [2, 4, 5], **series_style(1))

    Args:
        index: The number of the series, from 0. It decides the colour, the dashes and the marker.
        markers: False gives a line without markers.
    """
    dashes = _DASHES[index % len(_DASHES)]
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": (0, dashes) if dashes else "-",
        "marker": MARKERS[index % len(MARKERS)] if markers else "none",
    }


def shifted(axes: "Axes", transform: "Transform", right: float, up: float) -> "Transform":
    """Return the transform, followed by a step to the right and upwards that is measured in points."""
    from matplotlib.transforms import ScaledTranslation

    return transform + ScaledTranslation(right / 72, up / 72, axes.figure.dpi_scale_trans)


def rule_lightly(axes: "Axes") -> None:
    axes.grid(axis="y", color="#e5e5e5", linewidth=0.5)
    axes.set_axisbelow(True)
