"""Beliefs about which pairs of loci interact."""

import numpy as np
from scipy.special import expit, logit

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.gibbs.walsh import pairs_within

_SWEEPS, _DAMPING = 6, 0.7
_MOST_NEIGHBOURS = 3  # pairs with more in common are not told apart
_PRIOR_PAIRS = 20  # the weight of the overall density in each class of pairs


class Graph:
    def __init__(self, n: int) -> None:
        self.n = n
        self.edges = np.full((n, n), 1 / max(n, 2))  # the probability that two loci interact

    def update(self, terms: Ints, filled: Floats, log_factors: Floats) -> Floats:
        """Each term's probability that all its pairs interact, by belief propagation from the other terms.

        A term whose pairs all do is present with probability `filled`. `log_factors` is its own evidence.
        """
        n = self.n
        rows, pairs = pairs_within(terms, n)
        odds = logit(self._prior())
        gain = np.expm1(np.minimum(log_factors, 60))[rows] * filled[rows]
        messages = np.zeros(len(pairs))
        for _ in range(_SWEEPS):
            beliefs = odds + np.bincount(pairs, messages, n * n)
            log_edges = -np.logaddexp(0, messages - beliefs[pairs])
            log_support = np.bincount(rows, log_edges, len(terms))
            messages += _DAMPING * (np.log1p(np.exp(log_support[rows] - log_edges) * gain) - messages)
        edges = np.triu(expit(beliefs).reshape(n, n), 1)
        self.edges = np.maximum(edges + edges.T, 1e-9)
        return np.exp(log_support)

    def triangles(self) -> float:
        likely = (self.edges > 0.5).astype(np.float32)
        return float((likely @ likely * likely).sum() / 6)

    def _prior(self) -> Floats:
        """For each pair, the share of edges among the pairs with as many common neighbours."""
        likely = (self.edges > 0.5).astype(np.float32)
        common = np.minimum(likely @ likely, _MOST_NEIGHBOURS).astype(np.int64).ravel()
        density = (likely.sum() + self.n) / (self.n**2 + 2 * self.n)
        edges = np.bincount(common, likely.ravel()) + _PRIOR_PAIRS * density
        shares = edges / (np.bincount(common) + _PRIOR_PAIRS)
        # Above a half, the graph could grow without any evidence.
        return np.asarray(np.clip(shares, 0.5 / (self.n + 1), 0.5)[common])
