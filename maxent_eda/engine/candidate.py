"""A sequential algorithm's kernel changes one string, its candidate, and has it evaluated.

    @kernel
    def step(state, candidate):
        while evaluate(candidate):
            ...  # look at fitness(candidate), then flip or set_letter as often as needed

`evaluate` is false when the step must return: a Python objective is to be called, or the engine must check
for Ctrl-C. The step is then called again with the same string, so it keeps all that it knows in `state`.
A step that returns True has its search's `renew` called first.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from maxent_eda.compute.arrays import Array, Floats, Ints, Words, u64
from maxent_eda.compute.bits import copy_genome
from maxent_eda.compute.kernel import subroutine
from maxent_eda.compute.simd import lowest_bit
from maxent_eda.compute.space import Space
from maxent_eda.compute.streams import next_bits
from maxent_eda.engine.ledger import Ledger, count_evaluation, may_evaluate
from maxent_eda.engine.limit import draw_allowed, ones_in, repair
from maxent_eda.engine.rules import Rules, allows, is_limited, letter_width
from maxent_eda.problems.evaluation.formula import ABSENT, Formula, formula_value, toggle_locus
from maxent_eda.problems.evaluation.incremental import RunningSum, change_locus, current_value

_SUPPLIED, _TOLD, _REPLACED = range(3)  # the entries of `scalars`


class Candidate(NamedTuple):
    """A step may read the fields up to `rules`, and changes them only through this module."""

    genome: Words
    bits: Ints  # the letter of each locus
    kept: Words  # the string that was last passed to `keep`
    rules: Rules | None
    # The string's value, if it came from outside and is not yet told, otherwise NaN; the last value that the
    # step was told; and 1 after `replace`. They share an array, since each array slows a call from Python.
    scalars: Floats
    total: RunningSum
    formula: Formula  # At most one of these two is present.
    ledger: Ledger
    trial: int  # its row of the ledger

    @classmethod
    def zeros(
        cls, space: Space, repair_stream: Words, tracker: RunningSum | Formula, ledger: Ledger, trial: int
    ) -> Self:
        """Return the candidate of one trial, with letter 0 at every locus.

        `tracker` keeps the string's value up to date, or is `RunningSum.absent()` if values come from Python.
        `repair_stream`, of shape (1,), is the random state for bringing the string within the limit on the
        ones. `trial` is the row of `ledger` that counts its evaluations.
        """
        genome = np.zeros(space.words, np.uint64)
        return cls(
            genome=genome,
            bits=np.zeros(space.n, np.int64),
            kept=genome.copy(),
            rules=Rules.of(space, repair_stream),
            scalars=np.array([np.nan, 0, 0]),
            total=tracker if isinstance(tracker, RunningSum) else RunningSum.absent(),
            formula=tracker if isinstance(tracker, Formula) else Formula.of(ABSENT, 0),
            ledger=ledger,
            trial=trial,
        )

    @property
    def supplied(self) -> Floats:
        """A view of length 1, into which Python writes the string's value for the next `evaluate`."""
        return self.scalars[:_TOLD]

    def replace(self, genome: Words, letters: Array) -> None:
        """Overwrite the string from Python, between steps. Use it only if values come from Python too."""
        self.genome[:] = genome
        self.bits[:] = letters
        self.scalars[_REPLACED] = 1


@subroutine
def evaluate(candidate: Candidate) -> bool:
    """Evaluate and count the candidate's string, after repairing it if it is outside the limit of `ones`.

    Return True if `fitness(candidate)` now has its value. Return False, with nothing counted, if the step
    must return, because the trial has to pause or Python has yet to supply the value.
    """
    _repair(candidate, candidate.rules)
    if len(candidate.total.sums):
        if not may_evaluate(candidate.ledger, candidate.trial):
            return False
        value = current_value(candidate.total)
    elif candidate.formula.kind != ABSENT:
        if not may_evaluate(candidate.ledger, candidate.trial):
            return False
        value = formula_value(candidate.formula)
    else:
        value = candidate.scalars[_SUPPLIED]
        candidate.scalars[_SUPPLIED] = np.nan
        if np.isnan(value):
            return False
    if len(candidate.ledger.counts):  # An `Optimizer` has no ledger: its user does the counting.
        value = count_evaluation(candidate.ledger, candidate.trial, candidate.genome, value)
    candidate.scalars[_TOLD] = value
    return True


@subroutine
def fitness(candidate: Candidate) -> Any:
    """Return the value of the string that was evaluated last, as the algorithm may know it."""
    return candidate.scalars[_TOLD]


@subroutine
def _repair(candidate: Candidate, rules: Rules | None) -> None:
    """Change the candidate's string to one within the limit of `ones`, if it is outside.

    The limit is the range that the number of 1 bits must lie in. `rules` is `candidate.rules`, and None means
    no limit. As few random loci as possible are flipped, first those that agree with `candidate.kept`.
    """
    if rules is None:
        return
    if is_limited(rules) and not allows(rules, ones_in(candidate.genome)):
        copy_genome(candidate.genome, rules.draft)
        repair(rules.draft, candidate.kept, rules.limit, rules.stream)
        assign(candidate, rules.draft)


@subroutine
def was_replaced(candidate: Candidate) -> bool:
    """Return whether a user has told a better string in place of the candidate since this was last asked."""
    answer = candidate.scalars[_REPLACED]
    candidate.scalars[_REPLACED] = 0
    return bool(answer)


@subroutine
def keep(candidate: Candidate, genome: Words) -> None:
    """Copy the packed `genome` to `candidate.kept`.

    Later repairs avoid, if they can, the loci where the candidate differs from it.
    """
    copy_genome(genome, candidate.kept)


@subroutine
def set_letter(candidate: Candidate, locus: Any, letter: Any) -> None:
    """Set one locus of the candidate to `letter`, and update its packed genome and running value.

    `locus` and `letter` are integers from 0. The running value is the fitness that a compiled problem keeps
    up to date. No evaluation is counted.
    """
    old = candidate.bits[u64(locus)]
    new = candidate.bits[u64(locus)] = np.int64(letter)
    bit = u64(locus) * u64(letter_width(candidate.rules))
    candidate.genome[bit >> u64(6)] ^= u64(old ^ new) << (bit & u64(63))
    if len(candidate.total.sums):
        change_locus(candidate.total, locus, new - old)
    elif candidate.formula.kind != ABSENT:
        toggle_locus(candidate.formula, locus, old ^ new)


@subroutine
def flip(candidate: Candidate, locus: Any) -> None:
    """Flip one locus of a binary candidate."""
    set_letter(candidate, locus, 1 - candidate.bits[u64(locus)])


@subroutine
def set_word(candidate: Candidate, word: Any, bits: Any) -> None:
    """Set the candidate's 64-bit word number `word` to `bits`, with `set_letter` for each changed locus.

    `word` is an index into `candidate.genome`, and `bits` is a uint64 of packed letters. Bits past the last
    locus are ignored. No evaluation is counted.
    """
    differing = candidate.genome[word] ^ bits
    width = letter_width(candidate.rules)
    mask = (u64(1) << u64(width)) - u64(1)
    while differing:
        place = lowest_bit(differing) & -width
        locus = 64 * word + place >> lowest_bit(u64(width))
        if locus >= len(candidate.bits):
            break
        set_letter(candidate, locus, bits >> u64(place) & mask)
        differing &= ~(mask << u64(place)) if width > 1 else differing - u64(1)


@subroutine
def assign(candidate: Candidate, genome: Words) -> None:
    """Change the candidate's string to the packed `genome`, with `set_letter` for each changed locus."""
    for word in range(len(genome)):
        set_word(candidate, word, genome[word])


@subroutine
def randomise(candidate: Candidate, stream: Words) -> None:
    """Change the candidate to a uniformly random allowed string, drawn from the one state in `stream`."""
    _randomise(candidate, candidate.rules, stream)


@subroutine
def _randomise(candidate: Candidate, rules: Rules | None, stream: Words) -> None:
    """Change the candidate to a uniformly random allowed string, drawn from the one state in `stream`.

    `rules` is `candidate.rules`, which is None for plain binary strings. It is passed apart because numba
    drops branches only on arguments. `stream` advances, and nothing is evaluated.
    """
    if rules is None:
        for word in range(len(candidate.genome)):
            set_word(candidate, word, next_bits(stream))
    else:
        draw_allowed(rules.draft, rules.sizes, rules.width, rules.limit, stream)
        assign(candidate, rules.draft)
