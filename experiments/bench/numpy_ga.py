"""Figure 1's GA in careful NumPy, a population per call."""

import numpy as np


def run(tables, seed):
    """The best fitness found on each landscape. `tables` has the shape (trials, 64, 16)."""
    rng = np.random.default_rng(seed)
    return np.array([_trial(landscape.ravel(), rng) for landscape in tables])


def evaluator(flat):
    """The fitness of rows of bits; a matrix product finds every block's index."""
    loci = np.arange(64)
    weights = np.zeros((64, 64), np.float32)
    for j in range(4):
        weights[(loci + j) % 64, loci] = 8 >> j
    return lambda genomes: flat[(genomes.astype(np.float32) @ weights).astype(np.intp) + 16 * loci].sum(1)


def _trial(flat, rng):
    evaluate = evaluator(flat)
    loci = np.arange(64)
    genomes = rng.random((100, 64)) < 0.5
    best = 0.0
    for _ in range(50):
        fitness = evaluate(genomes)
        best = max(best, fitness.max())
        parents = genomes[np.argsort(-fitness)[:20]]
        a, b = rng.integers(0, 20, (2, 100))
        genomes = np.where(loci < rng.integers(1, 64, (100, 1)), parents[a], parents[b])
        genomes ^= rng.random((100, 64)) < 0.01
    return best
