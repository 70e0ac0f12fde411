"""NK landscapes seen through an increasing function, as problems for a study."""

import numpy as np

VIEWS = {
    "exp(8f)": lambda f: np.exp(8 * f),
    "exp(100f)": lambda f: np.exp(100 * f),
    "sigmoid": lambda f: 1 / (1 + np.exp(-40 * (f - 0.6))),
    "ripples": lambda f: f + np.sin(60 * f) / 62,
}
# Every true optimum gets this value, at which the runner stops the trial. So no algorithm is ever told it.
_SOLVED = 1e100


def viewed(landscapes, name):
    view = VIEWS[name]

    def function(rows, trial):
        landscape = landscapes[trial % len(landscapes)]
        fitness = landscape(rows)
        return np.where(fitness >= landscape.target, _SOLVED, view(fitness))

    settings = {"n": landscapes[0].n, "vectorized": True, "optimum": _SOLVED, "noisy": False}
    return {"type": "python", "function": function, **settings}
