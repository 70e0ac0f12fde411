"""This module fits and samples models on windows of adjacent bits, under a limit on the ones.

It takes the steps of limited.py, with the same random numbers. With no tree to follow, it is many times
as fast, and these are the models that `maxent`, `umda` and `pbil` have by default.

A locus's *state* is the number whose bits, from the lowest up, are the later loci of its window. Loci past
the end count as 0. Its *cell* is 2 · state + its own bit. A message has a row for each state, and a column
for each number of ones. Each row begins with a vector of zeros, so that it can be read shifted by one either
way.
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

    potentials: Floats  # [trial, locus, cell]
    weights: Floats  # [trial, number of ones], up to the highest allowed

    def sample(self, streams: Words, count: int) -> Words:
        """Return packed children of shape (trials, words, count), and advance each trial's stream."""
        n = self.potentials.shape[1]
        columns = count + -count % _VECTOR
        children = np.zeros((len(streams), word_count(n), columns), np.uint64)
        states, places = np.empty((2, columns), np.int64)
        scratch = _messages(self, n + 1), _messages(self, 1), np.empty(columns), states, places
        _sample(self, streams, count, scratch, children)
        return np.ascontiguousarray(children[:, :, :count])


def fit_chains(windows: Floats, limit: Limit, tolerance: float, max_sweeps: int) -> LimitedChains:
    """Return each trial's distribution of greatest entropy within the `limit` that has these marginals.

    `windows` is (trials, n − order + 1, 2^order), with the marginal of each run of `order` adjacent loci, the
    last of which is the most significant. A fit ends when a sweep finds every marginal met within
    `tolerance`, or after `max_sweeps`.
    """
    trials, window_count, cells = windows.shape
    targets = np.zeros((trials, limit.n, cells))
    targets[:, :window_count] = windows
    # The last loci begin no whole window. Each gets the marginal of the loci from itself to the end.
    for locus in range(window_count, limit.n):
        targets[:, locus, : cells // 2] = targets[:, locus - 1, ::2] + targets[:, locus - 1, 1::2]
    chains = LimitedChains(np.empty_like(targets), np.empty((trials, limit.high + 1)))
    scratch = _messages(chains, limit.n + 1), _messages(chains, 2), np.empty(cells)
    _fit(chains, targets, window_count, limit.low, tolerance, max_sweeps, scratch)
    return chains


def _messages(chains: LimitedChains, count: int) -> Floats:
    """Return zeros for `count` messages, and for a spare one into which a shifted vector may reach."""
    counts = chains.weights.shape[1]
    states = chains.potentials.shape[2] // 2
    return np.zeros((count + 1, states, _VECTOR + counts + -counts % _VECTOR))


@subroutine
def _row(messages: Floats, message: Any, state: Any) -> Any:
    """Return the flat position of a message's entry for this state and no ones."""
    return (message * messages.shape[1] + state) * messages.shape[2] + _VECTOR


@subroutine
def _row_before(inward: Floats, locus: Any, cell: Any) -> Any:
    """Return the flat position of the row of inward[locus] that agrees with the locus's `cell`.

    If the cell's bit is 1, the position is one earlier, so that the row's counts include that bit.
    """
    return _row(inward, locus, cell & inward.shape[1] - 1) - (cell & 1)


@subroutine
def _keep_in_range(messages: Floats, message: Any, whole: float) -> None:
    """Divide a message by its sum, `whole`, if that is far from 1. Only ratios within it matter."""
    if not 2.0**-20 < whole < 2.0**20:
        scale = ratio(1.0, whole)
        for at in range(_row(messages, message, 0), _row(messages, message + 1, 0), _VECTOR):
            store(messages, at, load(messages, at, _VECTOR) * scale)


@kernel
def _pass_inward(potentials: Floats, counts: int, inward: Floats) -> None:
    """Make inward[i] the weight of the first i loci, by state and by their number of ones under `counts`."""
    for state in range(inward.shape[1]):
        inward[0, state, _VECTOR] = 1.0
    for locus in range(len(potentials)):
        sums = repeat(0.0, _VECTOR)
        for state in range(inward.shape[1]):
            for ones in range(0, counts, _VECTOR):
                if_zero, if_one = _weights_by_bit(potentials, inward, locus, state, ones)
                weights = where(load(_LANES, 0, _VECTOR) < counts - ones, if_zero + if_one, 0.0)
                store(inward, _row(inward, locus + 1, state) + ones, weights)
                sums = sums + weights
        _keep_in_range(inward, locus + 1, total(sums))


@subroutine
def _weights_by_bit(potentials: Floats, inward: Floats, locus: Any, state: Any, ones: Any) -> tuple[Any, Any]:
    """Return the weights of the loci from 0 to `locus`, first with a 0 at that locus and then with a 1.

    The locus is in this `state`. Each result is a vector, for the numbers of ones from `ones` on.
    """
    cell = 2 * state
    if_zero = load(inward, _row_before(inward, locus, cell) + ones, _VECTOR)
    if_one = load(inward, _row_before(inward, locus, cell + 1) + ones, _VECTOR)
    return if_zero * potentials[locus, u64(cell)], if_one * potentials[locus, u64(cell + 1)]


@subroutine
def _match_window(own: Floats, wanted: Floats, masses: Floats, whole: float) -> float:
    """Scale a locus's potentials to give its cells the `wanted` marginals. Return the largest error before.

    `masses` has the cells' present marginals, times `whole`.
    """
    error = 0.0
    for cell in range(len(own)):
        error = max(error, abs(wanted[cell] - ratio(masses[cell], whole)))
        own[cell] *= ratio(wanted[cell] * whole, masses[cell]) if masses[cell] else 0.0
    return error


@subroutine
def _match_bit(own: Floats, wanted: Floats, masses: Floats, whole: float) -> float:
    """Do as `_match_window` does, but meet only the marginal of the locus's own bit.

    limited.py does no more at a locus that begins no whole window, and the two fits must stop alike.
    """
    error = 0.0
    for bit in range(2):
        found = target = 0.0
        for cell in range(bit, len(own), 2):
            found += ratio(masses[cell], whole)
            target += wanted[cell]
        error = max(error, abs(target - found))
        for cell in range(bit, len(own), 2):
            own[cell] *= ratio(target, found) if found else 0.0
    return error


@subroutine
def _sweep(potentials: Floats, targets: Floats, window_count: int, counts: int, scratch: Any) -> float:
    """Match each locus to its targets, from the last to the first, and return the largest error found.

    The first `window_count` loci begin a whole window. `scratch` is as for `_fit`, and its inward messages
    must be up to date. outward[i % 2] is the weight of all that follows the first i loci, by state and by
    their number of ones. The caller gives that for i = n.
    """
    inward, outward, masses = scratch
    states = inward.shape[1]
    error = 0.0
    for locus in range(len(potentials) - 1, -1, -1):
        own = potentials[locus]
        following = (locus + 1) & 1
        whole = 0.0
        for state in range(states):
            mass_of_zero = mass_of_one = repeat(0.0, _VECTOR)
            for ones in range(0, counts, _VECTOR):
                if_zero, if_one = _weights_by_bit(potentials, inward, locus, state, ones)
                after = load(outward, _row(outward, following, state) + ones, _VECTOR)
                mass_of_zero = mass_of_zero + if_zero * after
                mass_of_one = mass_of_one + if_one * after
            masses[2 * state] = total(mass_of_zero)
            masses[2 * state + 1] = total(mass_of_one)
            whole += masses[2 * state] + masses[2 * state + 1]
        if locus < window_count:
            error = max(error, _match_window(own, targets[locus], masses, whole))
        else:
            error = max(error, _match_bit(own, targets[locus], masses, whole))
        sums = repeat(0.0, _VECTOR)
        # The previous locus has this state if this locus's cell is `state` or `state + states`.
        for state in range(states):
            for ones in range(0, counts, _VECTOR):
                first = _weights_after(own, outward, following, state, ones)
                weights = first + _weights_after(own, outward, following, state + states, ones)
                store(outward, _row(outward, locus & 1, state) + ones, weights)
                sums = sums + weights
        _keep_in_range(outward, locus & 1, total(sums))
    return error


@subroutine
def _weights_after(own: Floats, outward: Floats, following: Any, cell: Any, ones: Any) -> Any:
    """Return the weights of a locus in this cell and of all later loci, whose message is outward[following].

    `own` has the locus's potentials. Lane i of the result is for `ones` + i ones in the earlier loci.
    """
    return load(outward, _row(outward, following, cell >> 1) + ones + (cell & 1), _VECTOR) * own[u64(cell)]


@kernel
def _fit(
    chains: LimitedChains,
    targets: Floats,
    window_count: int,
    low: int,
    tolerance: float,
    max_sweeps: int,
    scratch: tuple[Floats, Floats, Floats],
) -> None:
    """Fill the potentials and weights of `chains` by proportional fitting, from the unlimited models.

    `targets` has the marginals, in the shape of the potentials. The first `window_count` loci begin a whole
    window, and `low` is the fewest ones allowed. `scratch` has n + 1 inward messages, 2 outward ones, and a
    float for each cell.
    """
    inward, outward, _ = scratch
    _, n, cells = targets.shape
    counts = chains.weights.shape[1]
    for trial in range(len(targets)):
        potentials = chains.potentials[trial]
        weights = chains.weights[trial]
        wanted = targets[trial]
        mean = 0.0
        for locus in range(n):
            for cell in range(cells):
                given = wanted[locus, cell] + wanted[locus, u64(cell ^ 1)]
                potentials[locus, cell] = ratio(wanted[locus, cell], given)
                mean += wanted[locus, cell] * (cell & 1)
        for _ in range(max_sweeps):
            _pass_inward(potentials, counts, inward)
            tilt(inward[n, 0, _VECTOR:], low, mean, tolerance, weights)
            for state in range(cells >> 1):
                for ones in range(counts):
                    outward[n & 1, state, _VECTOR + ones] = 0.0 if state else weights[ones]
            if _sweep(potentials, wanted, window_count, counts, scratch) <= tolerance:
                break


@kernel
def _sample(
    chains: LimitedChains, streams: Words, count: int, scratch: tuple[Array, ...], children: Words
) -> None:
    """Draw `count` packed genomes for each trial into `children`, and advance `streams`.

    `children` is zeros, (trials, words, columns), with spare columns up to a whole vector. A child takes
    n + 1 outputs of its stream: for its number of ones, and then for each locus from the last. `scratch` has
    n + 1 messages, one message, and for each column a float and two integers.
    """
    inward, chances, coins, states, places = scratch
    n = chains.potentials.shape[1]
    counts = chains.weights.shape[1]
    for trial in range(len(streams)):
        start = streams[trial]
        streams[trial] = skip(start, count * (n + 1))
        potentials = chains.potentials[trial]
        _pass_inward(potentials, counts, inward)
        cumulative = chances[0, 0, :counts]
        for ones in range(counts):
            cumulative[ones] = chains.weights[trial, ones] * inward[n, 0, _VECTOR + ones]
        accumulate(cumulative)
        # A child's place in `chances` stands for its state and for the ones that it has left.
        for child in range(len(places)):
            states[child] = 0
            places[child] = _row(chances, 0, 0) + outcome(draw(start, child * (n + 1)), cumulative)
        for locus in range(n - 1, -1, -1):
            for state in range(inward.shape[1]):
                for ones in range(0, counts, _VECTOR):
                    if_zero, if_one = _weights_by_bit(potentials, inward, locus, state, ones)
                    store(chances, _row(chances, 0, state) + ones, if_zero / (if_zero + if_one))
            for child in range(len(places)):
                coins[child] = unit(draw(start, child * (n + 1) + n - locus))
            words = children[trial, locus >> 6]
            for child in range(0, len(places), _VECTOR):
                place = load(places, child, _VECTOR)
                is_one = gather(chances, 0, place) <= load(coins, child, _VECTOR)
                bit = where(is_one, repeat(np.int64(1), _VECTOR), 0)
                old_state = load(states, child, _VECTOR)
                new_state = (old_state * 2 + bit) & inward.shape[1] - 1
                store(states, child, new_state)
                store(places, child, place + (new_state - old_state) * chances.shape[2] - bit)
                word = load(words, child, _VECTOR)
                store(words, child, where(is_one, word | u64(1) << u64(locus & 63), word))
