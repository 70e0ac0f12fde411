"""Beliefs about which pairs of loci interact."""

import numpy as np
from scipy.special import expit, logit

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.gibbs.walsh.terms import pairs_within

_SWEEPS = 6  # Evidence from terms that are farther away in the graph hardly counts.
_DAMPING = 0.7  # Terms that share several pairs form short loops, round which full updates would swing.
_MOST_NEIGHBOURS = 3  # Pairs with more neighbours in common are too few to tell apart.
_PRIOR_PAIRS = 20  # the weight of the overall density in each class of pairs, which may be nearly empty


class Graph:
    def __init__(self, n: int) -> None:
        self.n = n
        self.edges = np.full((n, n), 1 / max(n, 2))  # the probability that two loci interact

    def update(self, terms: Ints, filled: Floats, log_factors: Floats) -> Floats:
        """Update `edges` by belief propagation, and return each term's chance that all its pairs interact.

        `edges` is the (n, n) chance that two loci interact. `terms` has a sorted row of loci for each term,
        padded with n. If all its pairs interact, term i is present with the chance filled[i]. log_factors[i]
        is the log Bayes factor for its presence. Entry i of the result rests on the other terms' evidence,
        and leaves out that of term i.
        """
        rows, pairs = pairs_within(terms, self.n)
        odds = logit(self._prior())
        gain = np.expm1(np.minimum(log_factors, 60))[rows] * filled[rows]
        messages = np.zeros(len(pairs))
        for _ in range(_SWEEPS):
            beliefs = odds + np.bincount(pairs, messages, self.edges.size)
            log_edges = -np.logaddexp(0, messages - beliefs[pairs])
            log_support = np.bincount(rows, log_edges, len(terms))
            messages += _DAMPING * (np.log1p(np.exp(log_support[rows] - log_edges) * gain) - messages)
        edges = np.triu(expit(beliefs).reshape(self.edges.shape), 1)
        self.edges = np.maximum(edges + edges.T, 1e-9)
        return np.exp(log_support)

    def triangles(self) -> float:
        """Return the number of triples of loci whose three pairs are all likely to interact."""
        likely = (self.edges > 0.5).astype(np.float32)
        return float((likely @ likely * likely).sum() / 6)

    def _prior(self) -> Floats:
        """Return the prior chance that each pair interacts, as a flat array of n · n.

        The pair (a, b) is at a · n + b. Its chance is the smoothed share of likely edges among the pairs that
        have as many common neighbours, and is at most a half.
        """
        likely = (self.edges > 0.5).astype(np.float32)
        common = np.minimum(likely @ likely, _MOST_NEIGHBOURS).astype(np.int64).ravel()
        density = (likely.sum() + self.n) / (self.n**2 + 2 * self.n)
        edges = np.bincount(common, likely.ravel()) + _PRIOR_PAIRS * density
        shares = edges / (np.bincount(common) + _PRIOR_PAIRS)
        # Above a half, the graph could grow without any evidence.
        return np.asarray(np.clip(shares, 0.5 / (self.n + 1), 0.5)[common])
