"""Proposes the maxima of posterior draws, where tables on adjacent loci explain the values best."""

import numpy as np

from maxent_eda.compute.arrays import Array, Floats
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.limits import MAX_TREE_CELLS, MAX_WINDOW_CELLS, MAX_WINDOW_SAMPLE
from maxent_eda.graphical.maximum import maximise
from maxent_eda.graphical.tree import plan
from maxent_eda.models.process import Process
from maxent_eda.models.window_process import Windows

_NOISES = (1e-6, 1e-3, 3e-2)  # from none to much; the evidence changes little in between
_LEAD = 10.0  # nats over the rival, so that the luckiest width and noise does not pass for structure
_WIDEST = 5  # A wider table has more cells than a sample can fill.
_GROWTH = 1.08  # of the sample between posteriors, whose cost is cubic
# Draws start at this share of the posterior's spread, since full draws explore more than a budget can use.
# While most peaks repeat, they widen.
_FIRST_SPREAD = 0.5
_WIDENING = 1.2
_MOST_SPREAD = 2.0
_NOVELTY_MEMORY = 50  # peaks
_LEAST_NOVELTY = 0.05  # Below this the posterior has no doubt left.


class WindowPeaks:
    def __init__(self, archive: Archive) -> None:
        """List the widths and noises that the archive's space allows. None is used until `contest`."""
        self.archive = archive
        space = archive.moves.space
        # A tree's maximum knows no limit on the ones, and on a short ring every locus is near every other.
        widest = 0 if space.is_limited else min(_WIDEST, space.n // 4)
        listed = [Windows(space.sizes, width, noise) for width in range(1, 1 + widest) for noise in _NOISES]
        self.candidates = [windows for windows in listed if windows.table_sizes.sum() <= MAX_WINDOW_CELLS]
        self.windows: Windows | None = None
        self.process: Process | None = None
        self.fitted_size = 0
        self.novelty = 1.0  # the recent share of peaks that were new
        self.spread = _FIRST_SPREAD
        self.latest: Array | None = None

    @property
    def is_fruitful(self) -> bool:
        return self.windows is not None and self.novelty > _LEAST_NOVELTY

    def contest(self, rival: Process) -> None:
        """Use the windows with most evidence on the rival's sample if they clearly beat it, else none."""
        self.process = None
        evidence = [Process(windows, rival.genomes, rival.values).log_evidence for windows in self.candidates]
        has_winner = max(evidence, default=-np.inf) > rival.log_evidence + _LEAD
        self.windows = self.candidates[np.argmax(evidence)] if has_winner else None

    def ask(self, count: int, genomes: Array, values: Floats) -> Array:
        """Return, as rows, the new ones among the maxima of `count` posterior draws. There may be none.

        `genomes`, (strings, n) letters, and their standardised `values` are the whole sample. The posterior
        is refitted to them if there is none, or they have grown enough. Each maximum is taken with a few
        adjacent loci fixed. Call it only after `contest` has chosen windows. It updates `novelty`, the recent
        share of new maxima, and widens later draws if most were known.
        """
        assert self.windows is not None
        rng = self.archive.moves.rng
        if self.process is None or len(values) > _GROWTH * self.fitted_size:
            self.process = None  # This frees its memory first.
            self.process = Process(self.windows, genomes[-MAX_WINDOW_SAMPLE:], values[-MAX_WINDOW_SAMPLE:])
            self.fitted_size = len(values)
        tables = self.windows.draw_tables(self.process, count, self.spread, rng)
        held = genomes[values.argmax()] if self.latest is None else self.latest
        peaks = ring_maxima(self.windows, tables, held, int(rng.integers(len(held))))
        self.latest = peaks[0]
        new = self.archive.are_new(peaks)
        self.novelty += min(count / _NOVELTY_MEMORY, 0.5) * (new.mean() - self.novelty)
        if new.mean() < 0.5:
            self.spread = min(_WIDENING * self.spread, _MOST_SPREAD)
        return np.asarray(peaks[new])


def ring_maxima(windows: Windows, tables: Floats, held: Array, cut: int) -> Array:
    """Return, as (sums, n) letters, the string that maximises each sum of tables while a few loci are fixed.

    `tables` is (sums, cells), and a row has the flattened tables of all `windows` end to end. `held` is one
    whole string of n letters, shared by all rows. The `windows.width` − 1 adjacent loci that start at locus
    `cut`, going round the ring, keep its letters, and its other letters are ignored. Fixing them opens the
    ring into a chain, whose junction tree is no larger than the tables.
    """
    n = len(held)
    is_held = (np.arange(n) - cut) % n < windows.width - 1
    whole = np.hsplit(tables, np.cumsum(windows.table_sizes)[:-1])
    parts = []
    for scope, table in zip(windows.scopes, whole, strict=True):
        index = [held[locus] if is_held[locus] else slice(None) for locus in scope]
        parts.append(table.reshape(-1, *windows.sizes[scope])[(slice(None), *index)].reshape(len(tables), -1))
    scopes = [scope[~is_held[scope]].tolist() for scope in windows.scopes]
    tree = plan(n, scopes, MAX_TREE_CELLS, windows.sizes)
    assert tree is not None
    return np.where(is_held, held, maximise(tree, np.hstack(parts))[1])
