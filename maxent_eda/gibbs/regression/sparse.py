"""The second hypothesis: fitness is a sum of few terms on any loci, and they cluster on a sparse graph.

Each step of the search fits the current terms, shortlists the terms one locus away by their correlation
with the residual, and weighs them all. A term's own evidence is that of Tipping and Faul's fast marginal
likelihood maximisation. Its prior comes from the other terms: it is likely if each pair of its loci is.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import expit, logit

from maxent_eda.compute.arrays import Array, Floats, Ints
from maxent_eda.gibbs.limits import MAX_SPARSE_ORDER, MAX_SPARSE_TERMS
from maxent_eda.gibbs.regression.graph import Graph
from maxent_eda.gibbs.regression.posterior import CONSTANT_VARIANCE, LEAST_NOISE, Posterior, Regression
from maxent_eda.gibbs.walsh.terms import Design, inner_products, orders

_STEPS = range(5, 13)  # in one fit; it goes on past the fifth only while the noise falls
_LEAST_PRESENCE = 0.05  # A term that is less likely to be present is dropped.
_LARGEST_SHARE = 0.65  # the most terms for each value; with more, the residuals say little of missing ones
# Under a slab narrower than this share of that of loci or pairs, false terms would meet no evidence.
_NARROWEST_SLAB = 0.12
# The share of cliques that are terms starts at this, with the weight of so many cliques. In a sum of tables,
# nearly all are.
_PRIOR_FILLED = 0.85
_PRIOR_CLIQUES = 30
_CHOICE_COUNTED = 0.4  # of `choice_freedom`; more finds terms later, and less admits false ones


class SparseHypothesis:
    def __init__(self, n: int) -> None:
        """Start with the constant and the n single loci as the only terms."""
        self.n = n
        self.fixed = n + 1  # The constant and the single loci always stay.
        self.terms = np.full((self.fixed, MAX_SPARSE_ORDER), n)
        self.terms[1:, 0] = np.arange(n)
        self.variances = np.append(CONSTANT_VARIANCE, np.full(n, 0.5 / n))
        self.noise = 0.5
        self.choice_freedom = 0.0  # the degrees of freedom spent on choosing terms
        self.penalty = 0.0  # the log prior cost of the chosen terms, to take from their evidence
        self.work = 0.0
        # For each order, these hold the variance of a present term, and the share of cliques that are terms.
        self.slab = np.full(MAX_SPARSE_ORDER + 2, 0.25 / n)
        self.filled = np.full(MAX_SPARSE_ORDER + 2, 0.5)
        self.graph = Graph(n)

    def fit(self, genomes: Array, values: Floats, work_left: float) -> Posterior:
        """Improve the terms of the last fit on these rows, and return their posterior.

        `genomes` is (strings, n) bits, and `values` are their standardised fitness. It takes from one to
        twelve steps. It stops once the noise hardly falls, or it has taken more than `work_left` arithmetic
        operations. The new terms are kept for the next fit.
        """
        posterior = self._posterior(genomes)
        work_limit = self.work + work_left
        for step in range(1, _STEPS.stop):
            noise = self.noise
            count = len(self.terms)
            self._step(posterior, genomes, values)
            self.work += 4 * posterior.work + count * self.n * (len(values) + 3000) + 5000 * self.n**2
            posterior = self._posterior(genomes)
            least = _STEPS.start if count > 1.5 * self.fixed else 1
            if self.work > work_limit or (step >= least and self.noise > 0.95 * noise):
                break
        return posterior

    def _posterior(self, genomes: Array) -> Posterior:
        return Posterior(Regression(Design(self.terms, genomes), self.variances, by_terms=True), self.noise)

    def _step(self, posterior: Posterior, genomes: Array, values: Floats) -> None:
        """Take one step of the search for Walsh terms, which replaces `terms`, their `variances` and `noise`.

        `posterior` must be that of the current terms on `genomes`, (strings, n) bits, whose standardised
        fitness is `values`. The noise is estimated from its residuals. The current terms then compete with
        promising ones that differ from them in one locus, and the likeliest are kept. The priors on terms are
        updated too. `posterior` is not changed, so the caller must make a new one.
        """
        weights = posterior.weights(values)
        residuals = values - posterior.design.predict(weights)
        inverse = lapack.dtrtri(posterior.factor, lower=1)[0]
        spread = self.noise * np.einsum("ij,ij->j", inverse, inverse)
        determined = np.maximum(1 - spread / self.variances, 1e-9)
        freedom = max(
            len(values) - determined.sum() - _CHOICE_COUNTED * self.choice_freedom, 0.05 * len(values)
        )

        offered = self._shortlist(posterior.design, genomes, residuals, self.noise / freedom)
        offered_estimates, offered_errors = _estimates(posterior, Design(offered, genomes), residuals)
        # These are what the data alone say of each weight, given the other terms, and the variance of that.
        estimates = np.append(weights / determined, offered_estimates)
        errors = np.append(spread / determined, offered_errors)

        self.noise = max(float(residuals @ residuals / freedom), LEAST_NOISE)
        most_terms = min(MAX_SPARSE_TERMS, int(_LARGEST_SHARE * len(values)))
        self._choose(np.vstack([self.terms, offered]), estimates, errors, most_terms)

    def _shortlist(self, design: Design, genomes: Array, residuals: Floats, error: float) -> Ints:
        """Return a limited number of new terms that may explain the residuals, as rows of loci, best first.

        Each is a current term with one locus added or taken away, and is padded with n. `design` has the
        current terms on `genomes`, (strings, n) bits, and `residuals` has what they leave unexplained of each
        value. `error` is the variance of a weight's estimate, one number for all terms.
        """
        n = self.n
        terms = self.terms
        scores = self._scores(design, genomes, residuals, error).ravel()
        wanted = 100 + int(len(terms) * 0.4)
        # A term of order k can arise from k others, as a new one or as a current one.
        count = min(len(scores), 3 * wanted + 2 * int(orders(terms, n).sum()))
        best = np.argpartition(-scores, count - 1)[:count]
        rows, loci = np.divmod(best[np.argsort(-scores[best])], n)
        grown = np.column_stack([terms[rows], loci])
        grown[(grown == loci[:, None]) & (terms[rows] == loci[:, None]).any(axis=1)[:, None]] = n
        grown.sort(axis=1)
        listed = np.vstack([terms, grown[grown[:, -1] == n, :-1]])
        first = np.unique(listed.view(f"V{listed.strides[0]}"), return_index=True)[1]
        return listed[np.sort(first)[len(terms) :][:wanted]]

    def _scores(self, design: Design, genomes: Array, residuals: Floats, error: float) -> Floats:
        """Return rough log odds that the product of each term with each locus is a term, as (terms, n).

        That product is the term with the locus added, or taken away if it has it. A term with
        `MAX_SPARSE_ORDER` loci gets a row of −∞. `design` has the current terms on `genomes`, (strings, n)
        bits, and `residuals` has what they leave unexplained of each value. `error` is the variance of a
        weight's estimate, one number for all terms.
        """
        weighted = ((1 - 2.0 * genomes) * (residuals / np.sqrt(error))[:, None]).astype(np.float32)
        squares = (design.signs.astype(np.float32) @ weighted).astype(float) ** 2
        order = orders(self.terms, self.n)
        for rows in (order == size for size in np.unique(order)):
            squares[rows] /= squares[rows].mean() + 1e-300
        log_edges = np.vstack([np.log(self.graph.edges), np.zeros(self.n)])
        np.fill_diagonal(log_edges, 0)
        scores = _log_factors(squares, self.slab[order + 1, None] / error)
        scores += np.log(self.filled[order + 1, None])
        for place in range(order.max()):
            scores += log_edges[self.terms[:, place]]
        scores[order == MAX_SPARSE_ORDER] = -np.inf
        return scores

    def _choose(self, terms: Ints, estimates: Floats, errors: Floats, most_terms: int) -> None:
        """Set `self.terms` and their variances to the likeliest of `terms`, and update the priors on terms.

        `terms` has a row of loci for each, padded with n. The first n + 1 must be the constant and the single
        loci, and always stay. Others are kept if they are likely enough, up to `most_terms` in all.
        `estimates` has each term's weight by the data alone, and `errors` has the variance of each estimate.
        It also sets `penalty` and `choice_freedom`, the costs of this choice in evidence and in degrees of
        freedom.
        """
        order = orders(terms, self.n)
        slab = np.maximum(self.slab[order], (estimates**2 - errors) / 4)  # This gives it a heavy tail.
        shrink = slab / (slab + errors)
        log_factors = _log_factors(estimates**2 / errors, slab / errors)
        support = self.graph.update(terms, self.filled[order], log_factors)
        prior = np.maximum(self.filled[order] * support, 1e-30)
        present = expit(logit(prior) + log_factors)
        present[: self.fixed] = 1
        self._learn_orders(order, present, support, (shrink * estimates) ** 2 + shrink * errors)

        # This is the Gaussian prior that gives the same mean weight.
        variances = errors * present * slab / (errors + (1 - present) * slab)
        variances[0] = CONSTANT_VARIANCE
        ranked = np.argsort(-present, kind="stable")[: max(most_terms, self.fixed)]
        kept = np.sort(ranked[present[ranked] > _LEAST_PRESENCE])
        self.terms = terms[kept]
        self.variances = np.clip(variances[kept], 1e-12, CONSTANT_VARIANCE)
        self.choice_freedom = float(
            (present * (1 - present) * (shrink * estimates) ** 2 / errors)[kept].sum()
        )
        # Terms on the same pairs of loci share the cost of choosing those pairs, so only half is counted.
        self.penalty = -float((present * np.log(prior))[kept[self.fixed :]].sum()) / 2

    def _learn_orders(self, order: Ints, present: Floats, support: Floats, squares: Floats) -> None:
        """Update `slab` and `filled`, the priors that are kept for each number of loci in a term.

        `slab` is the variance of a present term's weight, and `filled` is the chance that loci whose pairs
        all interact form a term. The arguments give for each term its number of loci, its chance of being
        present, the chance that all its pairs interact, and its expected squared weight if it is present.
        """

        def by_order(amounts: Floats) -> Floats:
            return np.asarray(np.bincount(order, amounts, len(self.slab)), float)

        typical = np.average(squares[1:], weights=present[1:])
        slab = (by_order(present * squares) + typical) / (by_order(present) + 1)
        self.slab = np.maximum(slab, max(_NARROWEST_SLAB * slab[1:3].max(), LEAST_NOISE))
        cliques = support > 0.5
        found = by_order(np.where(cliques, present, 0)) + _PRIOR_CLIQUES * _PRIOR_FILLED
        # Cliques that missed the shortlist are not terms. Ignoring them would let the graph fill up.
        listed = (np.sum(cliques & (order == 3)) + _PRIOR_CLIQUES) / (self.graph.triangles() + _PRIOR_CLIQUES)
        found[3:] *= np.clip(1.5 * listed, 0.4, 1)
        self.filled = np.clip(found / (by_order(np.where(cliques, support, 0)) + _PRIOR_CLIQUES), 0.02, 0.9)


def _log_factors(squares: Floats, ratios: Floats) -> Floats:
    """Return log Bayes factors, from squared z-scores and ratios of the slab's variance to the error's."""
    return np.asarray((squares * ratios / (1 + ratios) - np.log1p(ratios)) / 2)


def _estimates(posterior: Posterior, offered: Design, residuals: Floats) -> tuple[Floats, Floats]:
    """Return the weight that each offered term would take beside the posterior's terms, and its variance.

    They are two arrays with an entry for each term of `offered`, which is a design on the posterior's
    genomes. Each term is judged alone. `posterior` must have `by_terms` set. `residuals` has each genome's
    value less the posterior's prediction.
    """
    if not len(offered.terms):
        return np.empty(0), np.empty(0)
    overlaps = inner_products(offered.packed, posterior.design.packed, offered.size)
    explained = solve_triangular(posterior.factor, overlaps.T, lower=True, check_finite=False)
    novelty = np.maximum(offered.size - np.einsum("ij,ij->j", explained, explained), 1e-6)
    return offered.correlate(residuals) / novelty, posterior.noise / novelty
