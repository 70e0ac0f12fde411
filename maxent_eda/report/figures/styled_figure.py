"""A matplotlib figure that keeps our style after it is handed to a user."""

from typing import Any

from matplotlib.figure import Figure

from maxent_eda.report.figures.style import our_style


class StyledFigure(Figure):
    """matplotlib chooses ticks and embeds fonts only as it saves, by the settings that then hold."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with our_style():
            super().savefig(*arguments, **keywords)
