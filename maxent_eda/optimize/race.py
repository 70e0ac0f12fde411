"""A noisy search ends with a race among its leading strings, and then with calls on the winner alone."""

import math

import numpy as np

from maxent_eda.compute.arrays import Words
from maxent_eda.compute.bits import genome_bytes
from maxent_eda.optimize.repeats import Repeater
from maxent_eda.stats.noise import RUNS_TRIED

_ESTIMATE_SHARE = 0.2  # of the final calls
_CALLS_PER_CANDIDATE = 20  # in the race, on average
_MOST_CANDIDATES = 64
_VOTERS_SHARE = 0.1  # of the strings, for their consensus
_MOST_VOTED_LOCI = 2**24


def race(repeater: Repeater) -> None:
    """Spend the rest of the budget on choosing among the best strings, and then on the winner.

    The choice is by sequential halving: all candidates are called equally often, the worse are dropped,
    and so on (Karnin et al., Almost Optimal Exploration in Multi-Armed Bandits). About the last fifth of
    the calls measure the winner. If calls are made side by side and no whole round is left for choosing,
    one batch both compares and measures a few candidates. With very few calls, all go to the leading
    string. The values go into the history.
    """
    if not len(repeater.repeatable_calls()):
        return
    unit = repeater.rounds.unit
    left = repeater.left
    calls_on_winner = math.ceil(max(2, _ESTIMATE_SHARE * left))
    rounds = max(0, left - calls_on_winner) // unit
    if not rounds and left > calls_on_winner + 1:
        # A single round is left. Its first half chooses, and its second has a run on each candidate.
        candidates = _candidates(repeater, left)[:, :RUNS_TRIED]
        run = left // (2 * candidates.shape[1])
        choosing = np.arange(left - run * candidates.shape[1]) % candidates.shape[1]
        repeater.call(np.hstack([candidates[:, choosing], candidates.repeat(run, axis=1)]), left)
    elif rounds * unit > 1:
        candidates = _candidates(repeater, rounds * unit)
        for stages_left in range(min(rounds, (candidates.shape[1] - 1).bit_length()), 0, -1):
            repeater.call(candidates, rounds // stages_left * unit)
            rounds -= rounds // stages_left
            ranked = repeater.leaders()
            is_racing = np.isin(genome_bytes(ranked), genome_bytes(candidates))
            candidates = ranked[:, is_racing][:, : round(candidates.shape[1] ** (1 - 1 / stages_left))]
    # If a call on the winner fails, the next in rank takes its place.
    while repeater.left > 0 and len(repeater.repeatable_calls()):
        repeater.call(repeater.leaders()[:, :1], repeater.left)


def _candidates(repeater: Repeater, calls: int) -> Words:
    """Return the distinct packed strings, (words, strings), to compare in the last `calls` noisy calls.

    The best-ranked string comes first. Then come the algorithm's recommendation if it has one, the
    majority vote of the top strings at each locus, and the next in rank. The list is cut to one string
    for each `_CALLS_PER_CANDIDATE` calls, but at least 2 and at most `_MOST_CANDIDATES`. Nothing is
    evaluated.
    """
    count = min(max(2, calls // _CALLS_PER_CANDIDATE), _MOST_CANDIDATES)
    space = repeater.loop.space
    ranked = repeater.leaders()
    if repeater.rounds.failed is not None and repeater.rounds.unit > 1:
        return ranked[:, :count]  # An untried string that fails would do so in many calls side by side.
    voter_count = min(max(3, int(_VOTERS_SHARE * ranked.shape[1])), _MOST_VOTED_LOCI // space.n)
    letters = space.unpack(ranked[:, :voter_count])
    votes = np.array([(letters == letter).sum(axis=0) for letter in range(space.sizes.max())])
    pooled = [space.pack(votes.argmax(axis=0)[np.newaxis])]
    recommendation = repeater.rounds.portions.search.recommendation()
    if recommendation is not None:
        pooled.insert(0, recommendation)
    allowed = repeater.loop.repair.allowed(np.hstack(pooled)[np.newaxis])[0]
    listed = np.hstack([ranked[:, :1], allowed, ranked[:, 1:count]])
    return listed[:, np.sort(np.unique(listed, axis=1, return_index=True)[1])[:count]]
