"""Tools for tables and figures of your own, in the style of ours. docs/python.md describes them."""

from maxent_eda.report.csvfile import write_csv
from maxent_eda.report.figures.style import GREY, PAGE_WIDTH, new_figure, save_figure, series_style
from maxent_eda.stats.intervals import Interval, mean_interval

__all__ = [
    "GREY",
    "PAGE_WIDTH",
    "Interval",
    "mean_interval",
    "new_figure",
    "save_figure",
    "series_style",
    "write_csv",
]
