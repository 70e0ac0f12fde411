"""The second hypothesis: fitness is a sum of few terms on any loci, and they cluster on a sparse graph.

Each step of the search fits the current terms, shortlists the terms one locus away by their correlation
with the residual, and weighs them all. A term's own evidence is that of Tipping and Faul's fast marginal
likelihood maximisation. Its prior comes from the other terms: it is likely if each pair of its loci is.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import expit, logit

from maxent_eda.algorithms.gibbs.limits import MAX_SPARSE_ORDER, MAX_SPARSE_TERMS
from maxent_eda.algorithms.gibbs.posterior import CONSTANT_VARIANCE, LEAST_NOISE, Posterior, Regression
from maxent_eda.algorithms.gibbs.tune import T
from maxent_eda.algorithms.gibbs.walsh import Design, inner_products, orders, pairs_within
from maxent_eda.core.arrays import Array, Floats, Ints


class Sparse:
    def __init__(self, n: int) -> None:
        self.n = n
        self.fixed = n + 1  # the constant and the single loci always stay
        self.terms = np.full((self.fixed, MAX_SPARSE_ORDER), n)
        self.terms[1:, 0] = np.arange(n)
        self.variances = np.append(CONSTANT_VARIANCE, np.full(n, 0.5 / n))
        self.noise = 0.5
        self.doubt = 0.0
        self.slab = np.full(
            MAX_SPARSE_ORDER + 2, 0.25 / n
        )  # by order: the variance of a term that is present
        self.filled = np.full(
            MAX_SPARSE_ORDER + 2, 0.5
        )  # by order: the share of the graph's cliques that are terms
        self.edges = np.full((n, n), 1 / max(n, 2))  # the probability that two loci interact
        self.log_prior = 0.0  # of the choice of terms

    def fit(self, genomes: Array, values: Floats) -> Posterior:
        posterior = self._posterior(genomes)
        for step in range(T("steps", 12)):
            noise = self.noise
            self._step(posterior, genomes, values)
            posterior = self._posterior(genomes)
            if step >= T("least", 3) and self.noise > T("gain", 0.95) * noise:
                break
        return posterior

    def _posterior(self, genomes: Array) -> Posterior:
        return Posterior(Regression(Design(self.terms, genomes), self.variances, by_terms=True), self.noise)

    def _step(self, posterior: Posterior, genomes: Array, values: Floats) -> None:
        weights = posterior.weights(values)
        residuals = values - posterior.design.predict(weights)
        inverse = lapack.dtrtri(posterior.factor, lower=1)[0]
        spread = self.noise * np.einsum("ij,ij->j", inverse, inverse)
        determined = np.maximum(1 - spread / self.variances, 1e-9)
        freedom = max(len(values) - determined.sum() - T("ons", 1.0) * self.doubt, 0.05 * len(values))

        offered = self._shortlist(posterior.design, genomes, residuals, self.noise / freedom)
        offered_estimates, offered_errors = _estimates(posterior, Design(offered, genomes), residuals)
        terms = np.vstack([self.terms, offered])
        # What the data alone say of each weight, given the other terms, and the variance of that.
        estimates = np.append(weights / determined, offered_estimates)
        errors = np.append(spread / determined, offered_errors)

        self.noise = max(residuals @ residuals / freedom, LEAST_NOISE)
        self._choose(terms, estimates, errors, room=min(MAX_SPARSE_TERMS, int(0.9 * len(values))))

    def _shortlist(self, design: Design, genomes: Array, residuals: Floats, error: float) -> Ints:
        """New terms, each a current one with a locus added or taken away."""
        n, terms = self.n, self.terms
        weighted = ((1 - 2.0 * genomes) * (residuals / np.sqrt(error))[:, None]).astype(np.float32)
        squares = (design.signs.astype(np.float32) @ weighted).astype(float) ** 2
        order = orders(terms, n)
        for rows in (order == size for size in np.unique(order)):
            squares[rows] /= squares[rows].mean() + 1e-300
        slab = self.slab[order + 1, None]
        log_edges = np.vstack([np.log(self.edges), np.zeros(n)])
        np.fill_diagonal(log_edges, 0)
        scores = (squares * slab / (slab + error) - np.log1p(slab / error)) / 2
        scores += np.log(self.filled[order + 1, None])
        for place in range(order.max()):
            scores += log_edges[terms[:, place]]
        scores[order == MAX_SPARSE_ORDER] = -np.inf

        wanted = T("short", 100) + int(len(terms) * T("shortshare", 0.4))
        # A term of order k can arise from k others, as a new one or as a current one.
        count = min(scores.size, 3 * wanted + 2 * int(order.sum()))
        best = np.argpartition(-scores.ravel(), count - 1)[:count]
        rows, loci = np.divmod(best[np.argsort(-scores.ravel()[best])], n)
        grown = np.column_stack([terms[rows], loci])
        grown[(grown == loci[:, None]) & (terms[rows] == loci[:, None]).any(axis=1)[:, None]] = n
        grown.sort(axis=1)
        listed = np.vstack([terms, grown[grown[:, -1] == n, :-1]])
        first = np.unique(listed.view(f"V{listed.strides[0]}"), return_index=True)[1]
        return listed[np.sort(first)[len(terms) :][:wanted]]

    def _choose(self, terms: Ints, estimates: Floats, errors: Floats, room: int) -> None:
        order = orders(terms, self.n)
        slab = np.maximum(np.maximum(self.slab[order], T("sf", 0) * errors), (estimates**2 - errors) / 4)
        shrink = slab / (slab + errors)
        log_factors = (shrink * estimates**2 / errors - np.log1p(slab / errors)) / 2
        support = self._support(terms, self.filled[order], log_factors)
        prior = np.maximum(self.filled[order] * support, 1e-30)
        present = expit(logit(prior) + log_factors)
        present[: self.fixed] = 1

        def by_order(amounts: Floats) -> Floats:
            return np.bincount(order, amounts, MAX_SPARSE_ORDER + 2)

        energy = present * ((shrink * estimates) ** 2 + shrink * errors)
        typical = energy[1:].sum() / present[1:].sum()
        self.slab = np.maximum((by_order(energy) + typical) / (by_order(present) + 1), LEAST_NOISE)
        cliques = support > 0.5
        filled = (by_order(present * cliques) + 1) / (by_order(support * cliques) + 2)
        self.filled = np.clip(filled, 0.02, T("fmax", 0.95))

        # The Gaussian prior that gives the same mean weight as "absent, or drawn from the slab".
        variances = errors * present * slab / (errors + (1 - present) * slab)
        variances[0] = CONSTANT_VARIANCE
        ranked = np.argsort(-present, kind="stable")[: max(room, self.fixed)]
        kept = np.sort(ranked[present[ranked] > T("keep", 0.05)])
        self.terms, self.variances = terms[kept], np.clip(variances[kept], 1e-12, CONSTANT_VARIANCE)
        self.doubt = float((present * (1 - present) * (shrink * estimates) ** 2 / errors)[kept].sum())
        chosen = kept[self.fixed :]
        self.log_prior = T("lp", 0.5) * float((present[chosen] * np.log(prior[chosen])).sum())

    def _support(self, terms: Ints, filled: Floats, log_factors: Floats) -> Floats:
        """Each term's probability that all its pairs interact, by belief propagation from the other terms."""
        n = self.n
        rows, pairs = pairs_within(terms, n)
        odds = logit(self._edge_prior()).ravel()
        gain = np.expm1(np.minimum(log_factors, 60))[rows] * filled[rows]
        messages = np.zeros(len(pairs))
        for _ in range(T("bp", 6)):
            beliefs = odds + np.bincount(pairs, messages, n * n)
            log_edges = -np.logaddexp(0, messages - beliefs[pairs])
            log_support = np.bincount(rows, log_edges, len(terms))
            messages += 0.7 * (np.log1p(np.exp(log_support[rows] - log_edges) * gain) - messages)
        edges = np.triu(expit(beliefs).reshape(n, n), 1)
        self.edges = np.maximum(edges + edges.T, 1e-9)
        return np.exp(log_support)

    def _edge_prior(self) -> Floats:
        """For each pair, the share of edges among the pairs with as many common neighbours, up to 3."""
        graph = (self.edges > 0.5).astype(np.float32)
        if T("soft", 0):
            graph = (self.edges * (self.edges > T("soft", 0))).astype(np.float32)
        common = np.minimum(graph @ graph + 0.5, 3).astype(np.int64)
        density = (graph.sum() + self.n) / (self.n**2 + 2 * self.n)
        shares = (np.bincount(common.ravel(), graph.ravel()) + 20 * density) / (
            np.bincount(common.ravel()) + 20
        )
        return np.asarray(np.clip(shares, min(0.5, T("floor", 0.5) / (self.n + 1)), 0.9)[common])


def _estimates(posterior: Posterior, offered: Design, residuals: Floats) -> tuple[Floats, Floats]:
    """The weight that each offered term would take beside the current ones, and its variance."""
    if not len(offered.terms):
        return np.empty(0), np.empty(0)
    overlaps = inner_products(offered.packed, posterior.design.packed, offered.size)
    explained = solve_triangular(posterior.factor, overlaps.T, lower=True, check_finite=False)
    novelty = np.maximum(offered.size - np.einsum("ij,ij->j", explained, explained), 1e-6)
    return offered.correlate(residuals) / novelty, posterior.noise / novelty
