"""This module fits and samples products and chains of pairs of bits, under a limit on the ones.

It takes the steps of limited.py, with the same random numbers. With no tree to follow, it is many times
as fast, and these are the models that `maxent`, `umda` and `pbil` have by default.

A locus's *state* is the bit of the next locus in a chain, and otherwise 0. A message has a row for each
state, and a column for each number of ones. Each row begins with a vector of zeros, so that it can be read
shifted by one either way.
"""

from typing import Any, NamedTuple

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Words, u64
from maxent_eda.compute.bits import word_count
from maxent_eda.compute.kernel import kernel, subroutine
from maxent_eda.compute.lanes import gather, load, repeat, store, total, where
from maxent_eda.compute.space import Limit
from maxent_eda.compute.streams import draw, outcome, skip, unit
from maxent_eda.graphical.limited import accumulate, tilt
from maxent_eda.graphical.proportional import ratio

_VECTOR = 8
_LANES = np.arange(_VECTOR)


class LimitedChains(NamedTuple):
    """These are distributions over the strings with an allowed number of ones, one for each trial."""

    potentials: Floats  # [trial, locus, bit, state]
    weights: Floats  # [trial, number of ones], up to the highest allowed
    link: int  # the state that a 1 gives the locus before it: 1 in a chain, and 0 in a product

    def sample(self, streams: Words, count: int) -> Words:
        """Return packed children of shape (trials, words, count), and advance each trial's stream."""
        n = self.potentials.shape[1]
        columns = count + -count % _VECTOR
        children = np.zeros((len(streams), word_count(n), columns), np.uint64)
        scratch = _messages(self, n + 1), _messages(self, 1), np.empty(columns), np.empty(columns, np.int64)
        _sample(self, streams, count, scratch, children)
        return np.ascontiguousarray(children[:, :, :count])


def fit_chains(
    singles: Floats, pairs: Floats, limit: Limit, tolerance: float, max_sweeps: int
) -> LimitedChains:
    """Return each trial's distribution of greatest entropy within the `limit` that has these marginals.

    `singles` is (trials, n, 2). `pairs` is (trials, n − 1, 2, 2) for a chain, and empty for a product. A fit
    ends when a sweep finds every marginal met within `tolerance`, or after `max_sweeps`.
    """
    trials, n, _ = singles.shape
    targets = np.zeros((trials, n, 2, 2))
    targets[..., 0] = singles
    targets[:, : pairs.shape[1]] = pairs
    chains = LimitedChains(np.empty_like(targets), np.empty((trials, limit.high + 1)), int(pairs.size > 0))
    means = singles[..., 1].sum(axis=1)
    _fit(
        chains,
        targets,
        means,
        limit.low,
        tolerance,
        max_sweeps,
        _messages(chains, n + 1),
        _messages(chains, 2),
    )
    return chains


def _messages(chains: LimitedChains, count: int) -> Floats:
    """Return zeros for `count` messages, and for a spare one into which a shifted vector may reach."""
    counts = chains.weights.shape[1]
    return np.zeros((count + 1, 2, _VECTOR + counts + -counts % _VECTOR))


@subroutine
def _row(messages: Floats, message: Any, state: Any) -> Any:
    """Return the flat position of a message's entry for this state and no ones."""
    return (2 * message + state) * messages.shape[2] + _VECTOR


@subroutine
def _keep_in_range(messages: Floats, message: Any, whole: float) -> None:
    """Divide a message by its sum, `whole`, if that is far from 1. Only ratios within it matter."""
    if not 2.0**-20 < whole < 2.0**20:
        scale = ratio(1.0, whole)
        for at in range(_row(messages, message, 0), _row(messages, message + 1, 0), _VECTOR):
            store(messages, at, load(messages, at, _VECTOR) * scale)


@subroutine
def _ways(inward: Floats, locus: Any, link: Any, ones: Any) -> tuple[Any, Any]:
    """Return the weights of the earlier loci if this one is 0, and if it is 1, for a vector of counts.

    The counts run from `ones` on, and include this locus's own bit.
    """
    if_zero = load(inward, _row(inward, locus, 0) + ones, _VECTOR)
    return if_zero, load(inward, _row(inward, locus, link) + ones - 1, _VECTOR)


@kernel
def _pass_inward(potentials: Floats, link: int, counts: int, inward: Floats) -> None:
    """Make inward[i] the weight of the first i loci, by state and by their number of ones under `counts`."""
    inward[0, 0, _VECTOR] = inward[0, 1, _VECTOR] = 1.0
    for locus in range(len(potentials)):
        own = potentials[locus]
        sums = repeat(0.0, _VECTOR)
        for ones in range(0, counts, _VECTOR):
            if_zero, if_one = _ways(inward, locus, link, ones)
            is_allowed = load(_LANES, 0, _VECTOR) < counts - ones
            for state in range(2):
                weights = where(is_allowed, if_zero * own[0, state] + if_one * own[1, state], 0.0)
                store(inward, _row(inward, locus + 1, state) + ones, weights)
                sums = sums + weights
        _keep_in_range(inward, locus + 1, total(sums))


@subroutine
def _match(own: Floats, wanted: Floats, masses: tuple[float, float, float, float]) -> float:
    """Scale a locus's potentials to give the `wanted` marginals, and return the largest error before that.

    Both are [bit, state]. `masses` has, in that order, the weight that the other loci give each cell.
    """
    whole = error = 0.0
    for cell in range(4):
        whole += masses[cell] * own[cell >> 1, cell & 1]
    for cell in range(4):
        bit, state = cell >> 1, cell & 1
        found = ratio(masses[cell] * own[bit, state], whole)
        error = max(error, abs(wanted[bit, state] - found))
        own[bit, state] *= ratio(wanted[bit, state], found) if found else 0.0
    return error


@subroutine
def _sweep(
    potentials: Floats, targets: Floats, link: int, counts: int, inward: Floats, outward: Floats
) -> float:
    """Match each locus to its targets, from the last to the first, and return the largest error found.

    `inward` must be up to date. outward[i % 2] is the weight of all that follows the first i loci, by state
    and by their number of ones. The caller gives that for i = n.
    """
    error = 0.0
    for locus in range(len(potentials) - 1, -1, -1):
        own = potentials[locus]
        following = (locus + 1) & 1
        after = _row(outward, following, 0), _row(outward, following, 1)
        mass_00 = mass_01 = mass_10 = mass_11 = repeat(0.0, _VECTOR)  # by bit and state
        for ones in range(0, counts, _VECTOR):
            if_zero, if_one = _ways(inward, locus, link, ones)
            in_state_0 = load(outward, after[0] + ones, _VECTOR)
            in_state_1 = load(outward, after[1] + ones, _VECTOR)
            mass_00 = mass_00 + if_zero * in_state_0
            mass_01 = mass_01 + if_zero * in_state_1
            mass_10 = mass_10 + if_one * in_state_0
            mass_11 = mass_11 + if_one * in_state_1
        masses = total(mass_00), total(mass_01), total(mass_10), total(mass_11)
        error = max(error, _match(own, targets[locus], masses))
        sums = repeat(0.0, _VECTOR)
        for ones in range(0, counts, _VECTOR):
            if_zero = _weighted(outward, after, ones, own[0])
            if_one = _weighted(outward, after, ones + 1, own[1])
            store(outward, _row(outward, locus & 1, 0) + ones, if_zero + if_one * (1 - link))
            store(outward, _row(outward, locus & 1, 1) + ones, if_one * link)
            sums = sums + if_zero + if_one
        _keep_in_range(outward, locus & 1, total(sums))
    return error


@subroutine
def _weighted(outward: Floats, rows: tuple[int, int], ones: Any, by_state: Floats) -> Any:
    """Return the sum of the two rows' vectors from `ones` on, each times its state's entry in `by_state`."""
    first = load(outward, rows[0] + ones, _VECTOR) * by_state[0]
    return first + load(outward, rows[1] + ones, _VECTOR) * by_state[1]


@kernel
def _fit(
    chains: LimitedChains,
    targets: Floats,
    means: Floats,
    low: int,
    tolerance: float,
    max_sweeps: int,
    inward: Floats,
    outward: Floats,
) -> None:
    """Fill the potentials and weights of `chains` by proportional fitting, from the unlimited models.

    `targets` has the marginals, in the shape of the potentials, and `means` each trial's mean number of ones.
    `low` is the fewest ones allowed. `inward` and `outward` are scratch, of n + 1 and of 2 messages.
    """
    n = targets.shape[1]
    counts = chains.weights.shape[1]
    for trial in range(len(targets)):
        potentials = chains.potentials[trial]
        weights = chains.weights[trial]
        wanted = targets[trial]
        for locus in range(n):
            for state in range(2):
                given = wanted[locus, 0, state] + wanted[locus, 1, state]
                for bit in range(2):
                    potentials[locus, bit, state] = ratio(wanted[locus, bit, state], given)
        for _ in range(max_sweeps):
            _pass_inward(potentials, chains.link, counts, inward)
            tilt(inward[n, 0, _VECTOR:], low, means[trial], tolerance, weights)
            for ones in range(counts):
                outward[n & 1, 0, _VECTOR + ones] = weights[ones]
                outward[n & 1, 1, _VECTOR + ones] = 0.0
            if _sweep(potentials, wanted, chains.link, counts, inward, outward) <= tolerance:
                break


@kernel
def _sample(
    chains: LimitedChains, streams: Words, count: int, scratch: tuple[Array, ...], children: Words
) -> None:
    """Draw `count` packed genomes for each trial into `children`, and advance `streams`.

    `children` is zeros, (trials, words, columns), with spare columns up to a whole vector. A child takes
    n + 1 outputs of its stream: for its number of ones, and then for each locus from the last. `scratch` has
    n + 1 messages, one message, and a float and an integer for each column.
    """
    inward, chances, coins, places = scratch
    n = chains.potentials.shape[1]
    counts = chains.weights.shape[1]
    for trial in range(len(streams)):
        start = streams[trial]
        streams[trial] = skip(start, count * (n + 1))
        _pass_inward(chains.potentials[trial], chains.link, counts, inward)
        cumulative = chances[0, 0, :counts]
        for ones in range(counts):
            cumulative[ones] = chains.weights[trial, ones] * inward[n, 0, _VECTOR + ones]
        accumulate(cumulative)
        # A child's place in `chances` stands for its state and for the ones that it has left.
        for child in range(len(places)):
            places[child] = _row(chances, 0, 0) + outcome(draw(start, child * (n + 1)), cumulative)
        apart = chances.shape[2]
        for locus in range(n - 1, -1, -1):
            own = chains.potentials[trial, locus]
            for ones in range(0, counts, _VECTOR):
                if_zero, if_one = _ways(inward, locus, chains.link, ones)
                for state in range(1 + chains.link):
                    zero = if_zero * own[0, state]
                    store(chances, _row(chances, 0, state) + ones, zero / (zero + if_one * own[1, state]))
            for child in range(len(places)):
                coins[child] = unit(draw(start, child * (n + 1) + n - locus))
            words = children[trial, locus >> 6]
            for child in range(0, len(places), _VECTOR):
                place = load(places, child, _VECTOR)
                is_one = gather(chances, 0, place) <= load(coins, child, _VECTOR)
                bits = load(words, child, _VECTOR)
                store(words, child, where(is_one, bits | u64(1) << u64(locus & 63), bits))
                stateless = where(place < apart, place, place - apart)
                store(places, child, where(is_one, stateless + (chains.link * apart - 1), stateless))
