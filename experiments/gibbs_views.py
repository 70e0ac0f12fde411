"""NK landscapes seen through noise, or through an increasing function, as problems for a study."""

import numpy as np

VIEWS = {
    "noise": lambda f, rng: f + rng.normal(0, 0.01, len(f)),
    "exp(8f)": lambda f, rng: np.exp(8 * f),
    "exp(100f)": lambda f, rng: np.exp(100 * f),
    "sigmoid": lambda f, rng: 1 / (1 + np.exp(-40 * (f - 0.6))),
    "ripples": lambda f, rng: f + np.sin(60 * f) / 62,
}
# Every true optimum gets this value, at which the runner stops the trial. So no algorithm is ever told it.
_SOLVED = 1e100


def viewed(landscapes, name):
    view = VIEWS[name]

    def function(rows, trial, rng):
        landscape = landscapes[trial % len(landscapes)]
        fitness = landscape(rows)
        return np.where(fitness >= landscape.target, _SOLVED, view(fitness, rng))

    settings = {"n": landscapes[0].n, "vectorized": True, "optimum": _SOLVED, "noisy": False}
    return {"type": "python", "function": function, **settings}
