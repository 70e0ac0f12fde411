"""Tasks with other alphabets or a limit on the ones, and the rivals of `gibbs` on them."""

import csv
from collections.abc import Callable
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import expit

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def measured_table(path: Path) -> Floats:
    """A CSV of `sequences` and `fitness` as an array with an axis per locus, and −∞ where none is given."""
    with path.open(newline="") as file:
        rows = [(row["sequences"], float(row["fitness"])) for row in csv.DictReader(file) if row["fitness"]]
    letters = np.array([list(sequence) for sequence, _ in rows])
    alphabet, genomes = np.unique(letters, return_inverse=True)
    table = np.full([len(alphabet)] * letters.shape[1], -np.inf)
    table[tuple(genomes.reshape(letters.shape).T)] = [fitness for _, fitness in rows]
    return table


def protein_like(seed: int, n: int = 4, letters: int = 20) -> Floats:
    """An energy of sites, pairs and triples, seen through a threshold, with noise and some values missing.

    Letters that have similar hidden properties have similar effects. From 1% to 30% of the strings work.
    """
    rng = np.random.default_rng([seed, n, letters])
    properties = rng.normal(size=(letters, 3))
    likeness = np.exp(-((properties[:, None] - properties) ** 2).sum(axis=2) / 4)
    mixing = np.linalg.cholesky(0.75 * likeness + 0.25 * np.eye(letters))
    importance = rng.lognormal(0, 0.4, n)
    epistasis = rng.uniform(0.3, 1.0)
    energy = np.zeros([letters] * n)
    for order in (1, 2, 3):
        scopes = list(combinations(range(n), order))
        for scope in scopes:
            term = rng.normal(size=[letters] * order)
            for _ in scope:
                term = np.tensordot(term, mixing, (0, 1))
            term *= importance[list(scope)].prod() * epistasis ** (order - 1) / np.sqrt(len(scopes))
            energy += term.reshape([letters if locus in scope else 1 for locus in range(n)])
    threshold = np.quantile(energy, 1 - 0.01 * 30 ** rng.random())
    height = rng.uniform(3, 8) * (energy - threshold) / (energy.max() - threshold)
    table = np.logaddexp(0, 2 * height) if seed % 2 else expit(height - 2)
    table /= table.max()
    table += rng.normal(size=table.shape) * (0.003 + rng.uniform(0.01, 0.06) * table)
    return np.where(rng.random(table.shape) < rng.uniform(0, 0.15), -np.inf, table)


def rough_process(table: Floats, rounds: int, batch: int, seed: int) -> float:
    """The best value that a Gaussian process finds by taking the highest upper bounds of 2 deviations.

    Its kernel is ρ to the power of the Hamming distance, with ρ and the noise by the evidence on a grid.
    It ranks every string of the space by its mean, and finds the deviations of the best 4,000.
    """
    rng = np.random.default_rng(seed)
    places = rng.choice(table.size, batch, replace=False)
    for _ in range(rounds - 1):
        known = places[np.isfinite(table.flat[places])]
        genomes = np.column_stack(np.unravel_index(known, table.shape))
        values = table.flat[known]
        values = (values - values.mean()) / values.std()
        distances = (genomes[:, None] != genomes).sum(axis=2)
        fits = []
        for rho in (0.2, 0.35, 0.5, 0.7):
            for noise in (0.01, 0.1):
                factor = cho_factor(
                    (rho ** np.arange(table.ndim + 1))[distances] + noise * np.eye(len(known)), True
                )
                loads = cho_solve(factor, values)
                scale = values @ loads / len(known)
                misfit = len(known) * np.log(scale) / 2 + np.log(factor[0].diagonal()).sum()
                fits.append((misfit, rho, scale, factor[0], loads))
        _, rho, scale, lower, loads = min(fits, key=lambda fit: fit[0])
        mean = np.zeros(table.shape)
        mean.flat[known] = loads
        for axis in range(table.ndim):
            mean = (1 - rho) * mean + rho * mean.sum(axis=axis, keepdims=True)
        mean.flat[places] = -np.inf
        listed = np.argsort(-mean.ravel())[:4000]
        apart = sum(
            own[:, None] != theirs
            for own, theirs in zip(np.unravel_index(listed, table.shape), genomes.T, strict=True)
        )
        explained = solve_triangular(lower, (rho ** np.arange(table.ndim + 1))[apart].T, lower=True)
        bounds = mean.flat[listed] + 2 * np.sqrt(scale * (1 - (explained**2).sum(axis=0)))
        places = np.append(places, listed[np.argsort(-bounds)[:batch]])
    return float(table.flat[places].max())


@cache
def feature_task(name: str) -> tuple[Callable[[Ints], float], int]:
    """The accuracy of a classifier on the chosen features of a scikit-learn data set, and their number.

    The name is the data set and the classifier: `lda`, or `neighbour` for the nearest one. Even rows train
    and odd rows test. A data set with under 30 features gets their products in pairs too.
    """
    from sklearn import datasets

    data, classifier = name.split("-")
    x, y = getattr(datasets, f"load_{data}")(return_X_y=True)
    if data == "diabetes":
        y = np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y)
    if x.shape[1] < 30:
        x = np.column_stack([x, *(a * b for a, b in combinations(((x - x.mean(0)) / x.std(0)).T, 2))])
    if data != "digits":
        x = (x - x.mean(axis=0)) / x.std(axis=0)
    train = x[::2]
    test = x[1::2]
    labels = y[::2]
    truth = y[1::2]
    centres = np.array([train[labels == label].mean(axis=0) for label in np.unique(y)])
    within = np.cov((train - centres[labels]).T) + 1e-3 * np.eye(x.shape[1])

    @cache
    def accuracy(chosen: tuple[int, ...]) -> float:
        if classifier == "lda":
            own = centres[:, chosen]
            weights = np.linalg.solve(within[np.ix_(chosen, chosen)], own.T)
            guesses = (test[:, chosen] @ weights - (own * weights.T).sum(axis=1) / 2).argmax(axis=1)
        else:
            own = train[:, chosen].astype(np.float32)
            asked = test[:, chosen].astype(np.float32)
            scores = asked @ own.T
            scores -= (own**2).sum(axis=1) / 2
            guesses = labels[scores.argmax(axis=1)]
        return float((guesses == truth).mean())

    return lambda genome: accuracy(tuple(np.flatnonzero(genome))), x.shape[1]


def swapping_ea(f: Callable[[Ints], float], n: int, ones: int, evaluations: int, seed: int) -> float:
    """A (1+1) EA that swaps a one with a zero, accepts ties, and pays for no string twice."""
    rng = np.random.default_rng(seed)
    parent = (rng.permutation(n) < ones).astype(np.int64)
    best = f(parent)
    seen = {parent.tobytes()}
    repeats = 0
    while len(seen) < evaluations:
        child = parent.copy()
        for _ in range(1 + repeats // 50):  # more swaps once single ones are used up
            child[[rng.choice(np.flatnonzero(child)), rng.choice(np.flatnonzero(child == 0))]] = 0, 1
        repeats = repeats + 1 if child.tobytes() in seen else 0
        if not repeats:
            seen.add(child.tobytes())
            if (value := f(child)) >= best:
                parent = child
                best = value
    return best
