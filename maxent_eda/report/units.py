"""What each reported quantity is called, in sentences, in captions and on axes."""

from typing import Literal

from maxent_eda.config.study import Metric

# A figure may show fitness as the gap to the optimum, or as the difference from the baseline.
Quantity = Metric | Literal["gap", "difference"]

# Its statistic over all trials, without and with an article.
SCORES: dict[Metric, str] = {"fitness": "mean best fitness", "evaluations": "ERT", "aocc": "mean AOCC"}
A_SCORE: dict[Metric, str] = {
    "fitness": "a mean best fitness",
    "evaluations": "an ERT",
    "aocc": "a mean AOCC",
}

# For the caption of a table.
DEFINITIONS: dict[Quantity, str] = {
    "gap": "The gap is the distance to the optimum.",
    "evaluations": "The ERT, or expected running time, is the evaluations spent per success.",
    "aocc": "The AOCC is the mean over the budget of the best value so far, scaled from 0 to 1.",
}
# For the caption of a figure.
MARKER_MEANINGS: dict[Quantity, str] = {
    "fitness": "the mean best fitness",
    "evaluations": (
        "the evaluations spent per success (ERT); the shaded strip, where drawn, is for no success"
    ),
    "aocc": "the area over the convergence curve (AOCC), of which 1 is best",
    "gap": "the mean gap to the optimum",
    "difference": "the mean paired difference in fitness from the baseline",
}
AXIS_TITLES: dict[Quantity, str] = {
    "fitness": "Mean best fitness",
    "evaluations": "Evaluations per success (ERT)",
    "aocc": "AOCC",
    "gap": "Mean gap to the optimum",
    "difference": "Fitness minus the baseline's",
}


def measure(metric: Metric, goal: str) -> str:
    """Return what a metric measures in one trial. `goal` is "optimum" or "target"."""
    return {"fitness": "final fitness", "evaluations": f"evaluations to the {goal}", "aocc": "AOCC"}[metric]


def with_direction(title: str, is_minimised: bool) -> str:
    """Return the title of an axis of fitness, with a second line if lower is better."""
    return f"{title}\n(lower is better)" if is_minimised else title
