"""The look that all figures share. Importing this does not import matplotlib.

with new_figure(1, 2) as (figure, axes):
    axes[0].plot(x, y, label=plain(label), **series_style(0))
    save_figure(figure, folder / "figure")
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from maxent_eda.core.files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAGE_WIDTH = 7.0  # inches: both columns of a paper
GREY = "#555555"

# Okabe and Ito's colours without the yellow. The three lengths are coprime, so combinations do not repeat.
_COLOURS = ("#000000", "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7")
_DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5))
_MARKERS = "os^DvPX<>*p"

# DejaVu Sans ships with matplotlib. The others draw Chinese, Japanese and Korean where they are installed.
_FONTS = (
    "DejaVu Sans",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Sans CJK JP",  # last, because it is not TrueType, and some PDF readers remark on that
)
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
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_NO_DATES: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


@contextmanager
def new_figure(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (PAGE_WIDTH, 3.0),
    layout: Literal["constrained"] | None = "constrained",
    **subplots: Any,
) -> Iterator[tuple["Figure", list["Axes"]]]:
    """A figure and its axes, row by row. Draw and save inside the block, where no matplotlibrc applies."""
    import matplotlib
    from matplotlib.figure import Figure

    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings: Any = {**defaults, **_SETTINGS, "font.family": _installed_fonts()}
    with matplotlib.rc_context(settings):
        figure = Figure(figsize=size, layout=layout)
        yield figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def save_figure(figure: "Figure", stem: Path, formats: Sequence[str] = ("png", "pdf")) -> list[Path]:
    """Write `stem.png` and `stem.pdf`, atomically, and with the same bytes for the same figure."""
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in formats]
    for path, suffix in zip(paths, formats, strict=True):
        with replacing(path) as temporary:
            figure.savefig(temporary, format=suffix, metadata=_NO_DATES[suffix])
        figure.set_layout_engine("none")  # The next format keeps this layout.
    return paths


def series_style(index: int) -> dict[str, Any]:
    """Keywords for `plot` that tell series apart in colour and in greyscale."""
    dashes = series_dashes(index)
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": (0, dashes) if dashes else "-",
        "marker": _MARKERS[index % len(_MARKERS)],
    }


def series_dashes(index: int) -> tuple[float, ...]:
    return _DASHES[index % len(_DASHES)]


def plain(text: str) -> str:
    """A user's text as matplotlib will show it literally. What no font can draw becomes its code point."""
    shown = "".join(letter if _can_draw(letter) else code_point(letter) for letter in text)
    shown = shown.replace("$", r"\$")
    # A legend drops labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + shown if shown.startswith("_") else shown


def told_apart(texts: Iterable[str]) -> list[str]:
    """Different things' names, where any that would look like an earlier one is numbered: `ga (2)`."""
    looks, shown = Counter[str](), []
    for text in texts:
        name = text
        while (look := " ".join(unicodedata.normalize("NFC", name).split())) in looks:
            looks[look] += 1
            name += f" ({looks[look]})"
        looks[look] = 1
        shown.append(name)
    return shown


def code_point(letter: str) -> str:
    return f"[U+{ord(letter):04X}]"


@cache
def _installed_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return [family for family in _FONTS if family in installed]


@cache
def _can_draw(letter: str) -> bool:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    if letter.isascii() or not letter.isprintable():
        return letter.isprintable() or letter == "\n"
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in _installed_fonts())
    return any(font.get_char_index(ord(letter)) for font in fonts)
