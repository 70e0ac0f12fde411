"""The table's Python objective, of one string or of rows of them."""

import numpy as np

WEIGHTS = np.random.default_rng(1).integers(-1000, 1000, 64)


def linear(x):
    return x.dot(WEIGHTS)
