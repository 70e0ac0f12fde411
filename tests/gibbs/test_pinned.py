"""The strings that `gibbs` evaluates over whole runs, which between them reach each of its stages.

If one of these fails, stored trials and new ones no longer match. Raise `GibbsSettings.revision`, and then
pin the new digests.

Linear algebra rounds differently on other CPUs, which changes some runs, above all those that probe. These
seeds give the same strings with OPENBLAS_CORETYPE set to Haswell, Sandybridge or Nehalem, and also when the
last bits of the fits and of `Partners.learn` are changed at random. Choose new ones in the same way.
"""

import hashlib
from typing import NamedTuple

import numpy as np
import pytest

from maxent_eda.compute.space import Space
from tests.gibbs.runs import search
from tests.support import table_index


def tables(n, width, shuffle=False, letters=2):
    """Return a sum of random tables on the windows of a ring, as a function of rows."""
    rng = np.random.default_rng(n)
    loci = rng.permutation(n) if shuffle else np.arange(n)
    scopes = loci[(np.arange(n)[:, None] + np.arange(width)) % n]
    cells = rng.random((n, letters**width))
    strides = letters ** np.arange(width)
    return lambda rows: sum(cells[np.arange(n), rows[:, scopes] @ strides].T) / n


def warped(f):
    """Return the eighth power of `f`, by products, which round alike on every CPU."""
    return lambda rows: np.square(np.square(np.square(f(rows))))


def with_noise(f):
    """Return `f` plus noise that is a hash of the string, so that it needs no generator."""
    keys = np.random.default_rng(1).integers(2**40, size=64)
    return lambda rows: f(rows) + 2e-6 * (rows @ keys[: rows.shape[1]] % 10_007)


def with_gaps(f):
    return lambda rows: np.where(rows[:, 0] == 1, -np.inf, f(rows))


def traps(rows):
    ones = rows.reshape(len(rows), -1, 4).sum(axis=2)
    return sum((np.where(ones == 4, 4, 3 - ones) * np.sqrt(2 + np.arange(ones.shape[1]))).T)


def plateaus(rows):
    return rows.cumprod(axis=1).sum(axis=1) // 3


def random_table(n):
    values = np.random.default_rng(n).random(2**n)
    return lambda rows: values[table_index(rows)]


class Run(NamedTuple):
    f: object
    space: Space
    budget: int
    digest: str
    seed: int = 0
    batch: int | None = None
    noisy: bool = False
    without: str | None = None


RUNS = {
    "windows": Run(tables(24, 3), Space(24), 400, "8587f4ddc55a", without="process"),
    "probing": Run(tables(24, 3, shuffle=True), Space(24), 600, "2f820349dca1", seed=15),
    "probing in batches": Run(tables(20, 3, shuffle=True), Space(20), 600, "b94b260fc9b5", seed=8, batch=4),
    "deception": Run(traps, Space(24), 600, "30d023f343e6", seed=24),
    "regression with noise": Run(with_noise(tables(20, 2)), Space(20), 300, "3da611ebd93d", noisy=True),
    "link": Run(warped(tables(20, 2)), Space(20), 400, "4c8cc0d288e7", without="process"),
    "sparse": Run(tables(16, 2, shuffle=True), Space(16), 320, "b09df7b103d4", batch=40, without="process"),
    "annealing": Run(tables(100, 4, shuffle=True), Space(100), 700, "116f039a05e5", seed=39),
    "tabu search and GA": Run(tables(80, 4, shuffle=True), Space(80), 300, "5e4bfac3826e", without="process"),
    "P3 on plateaus": Run(plateaus, Space(30), 1500, "e98fc94afd8a", seed=10, without="regression"),
    "a space that is used up": Run(random_table(7), Space(7), 120, "c512827edb2f", without="regression"),
    "process on bits": Run(tables(30, 2, shuffle=True), Space(30), 50, "305a36ea0eb8"),
    "process, then probing": Run(traps, Space(12), 150, "34a413c1d254"),
    "ordered": Run(
        lambda rows: -np.square(rows - 3.3).cumsum(axis=1).sum(axis=1),
        Space(4, 12, ordered=(0, 1, 2)),
        40,
        "9bea5b97af06",
    ),
    "letters": Run(tables(6, 2, True, 5), Space(6, 5), 96, "9bde52ebedbb", batch=12),
    "infeasible letters": Run(with_gaps(tables(6, 1, letters=4)), Space(6, 4), 64, "3e4baef1f585", batch=8),
    "windows of letters": Run(tables(16, 2, letters=3), Space(16, 3), 200, "a4ec41195ce8", batch=10),
    "ones": Run(tables(20, 2, shuffle=True), Space(20, 2, (3, 6)), 60, "988d529acf2f"),
    "letters without a model": Run(
        tables(10, 3, True, 3), Space(10, 3), 800, "33880175673a", without="process"
    ),
}


def evaluated(run):
    """Return the algorithm after the run, and a digest of the strings that it evaluated, in their order."""
    gibbs, visited = search(
        run.f, run.space, run.budget, run.batch, run.seed, noisy=run.noisy, without=run.without
    )
    return gibbs, hashlib.sha256(visited.astype(np.uint8).tobytes()).hexdigest()[:12]


@pytest.mark.parametrize("name", RUNS)
def test_a_whole_run_evaluates_the_same_strings(name):
    assert evaluated(RUNS[name])[1] == RUNS[name].digest
