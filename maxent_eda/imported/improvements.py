"""Turns the rows of imported runs into their improvements, and refuses rows that do not show those."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError
from maxent_eda.imported.logs import Run
from maxent_eda.tabular.numerals import plain_number

_LEAST_DIGITS = 6  # C and C++ print so many by default, without the zeros at their end.
_SAMPLE = 1000  # values, whose digits show the precision
_ROUND_FRACTION = 64  # Values that are all multiples of 1/64 have not been rounded to decimals.


def with_improvements(runs: Sequence[Run], minimize: bool, has_noise: bool) -> list[Run]:
    """Return the runs of one algorithm at one point, with maximised values and only the rows that improve.

    Each has its `evaluations`, which are 0 if nothing says where it ended. `has_noise` says that the problem
    has `noise`. The values must then be the true ones of the recommended string, so every change is kept.
    """
    runs = [_checked(run._replace(values=-run.values) if minimize else run) for run in runs]
    if has_noise:
        _check_true_values(runs)
    else:
        _check_not_sampled(runs)
    reduced = [_reduced(run, has_noise, minimize) for run in runs]
    # A log of nothing but improvements has no row for the end of a run.
    marks_ends = any(len(kept.at) < len(run.at) for kept, run in zip(reduced, runs, strict=True))
    return [
        _from_first_evaluation(kept, run.evaluations or (int(run.at[-1]) if marks_ends else 0))
        for kept, run in zip(reduced, runs, strict=True)
    ]


def rounding_errors(values: Floats, runs: Iterable[Run]) -> Floats:
    """Return how far each of the `values` may have moved when it was written, judging by all the `runs`.

    A file has a fixed number of decimals, or of significant digits. Either is the most that any value shows.
    """
    runs = list(runs)
    seen = np.unique(np.concatenate([run.values for run in runs]))
    seen = seen[np.isfinite(seen)]
    numerals = [Decimal(repr(value)).normalize() for value in seen[:: 1 + len(seen) // _SAMPLE].tolist()]
    numerals += map(Decimal, filter(None, map(plain_number, {run.numeral for run in runs})))
    decimals = max([0, *(-int(numeral.as_tuple().exponent) for numeral in numerals)])
    digits = max([_LEAST_DIGITS, *(len(numeral.as_tuple().digits) for numeral in numerals)])
    with np.errstate(all="ignore"):
        steps = np.maximum(10.0**-decimals, 10 ** (np.floor(np.log10(np.abs(values))) + 1 - digits))
        is_round = (np.modf(seen)[0] * _ROUND_FRACTION % 1 == 0).all()
    is_exact = ~np.isfinite(values) | (is_round & (steps <= 1))
    return np.where(is_exact, 0.0, steps / 2)


def _checked(run: Run) -> Run:
    """Return the run without a last row that repeats the one before it. Its evaluations must rise."""
    if len(run.at) > 1 and run.at[-1] == run.at[-2] and run.values[-1] == run.values[-2]:
        run = run._replace(
            at=run.at[:-1], values=run.values[:-1], evaluations=run.evaluations or int(run.at[-1])
        )
    is_again = run.at[1:] <= run.at[:-1]
    if is_again.any():
        raise InputError(
            f"{run.name} comes to evaluation {run.at[1:][is_again][0]:,} twice. If these are several runs, "
            "what tells them apart must be `trial`, `algorithm`, `problem` or a key that the study sweeps"
        )
    return run


def _reduced(run: Run, has_noise: bool, minimize: bool) -> Run:
    """Return the run with only its first row and those at which its best value changes."""
    best = run.values if has_noise else np.maximum.accumulate(run.values)
    if run.is_best_so_far and (falls := run.values < best).any():
        raise InputError(
            f"the best fitness of {run.name} gets worse at evaluation {run.at[falls][0]:,}, and this problem "
            f"is {'minimised' if minimize else 'maximised'}. Check the sign, and log the best so far"
        )
    is_kept = np.ones(len(best), bool)
    is_kept[1:] = best[1:] != best[:-1]
    return run._replace(at=run.at[is_kept], values=best[is_kept])


def _from_first_evaluation(run: Run, evaluations: int) -> Run:
    """Return the run with these `evaluations`. Before its first row it counts as having found nothing."""
    if run.at[0] == 1:
        return run._replace(evaluations=evaluations)
    return run._replace(
        at=np.append(1, run.at), values=np.append(-np.inf, run.values), evaluations=evaluations
    )


def _check_not_sampled(runs: Sequence[Run]) -> None:
    """Raise InputError if the runs have the values of only some evaluations, which may miss improvements.

    A log of improvements starts at evaluation 1. It may have other rows too, but then not only such rows,
    and not at the same evaluations in all runs.
    """
    runs = [run for run in runs if not run.is_best_so_far]
    doubtful = [run for run in runs if run.at[0] > 1]
    with_gaps = [run for run in runs if len(run.at) > 2 and run.at[-2] >= len(run.at)]
    falling = [run for run in with_gaps if (run.values[1:-1] < run.values[:-2]).any()]
    if falling:
        longest = max(runs, key=lambda run: len(run.at))
        on_schedule = all(np.array_equal(run.at[:-1], longest.at[: len(run.at) - 1]) for run in runs)
        varies = any(not np.array_equal(run.values, longest.values[: len(run.at)]) for run in runs)
        if (on_schedule and varies) or all(run.values.argmax() == 0 for run in runs):
            doubtful += falling
    if doubtful:
        raise InputError(
            f"{doubtful[0].name} has the values of only some evaluations, so its best so far is unknown. Log "
            "every improvement, or else the best so far as `best_fitness` (in IOHprofiler, `raw_y_best`)"
        )


def _check_true_values(runs: Sequence[Run]) -> None:
    """Raise InputError unless the values are true ones, or the runs have strings that will show it.

    The best of the noisy values would never fall, and would not be whole.
    """
    if all(run.string for run in runs):
        return
    falls = any((run.values[1:] < run.values[:-1]).any() for run in runs)
    are_whole = all((run.values == np.floor(run.values)).all() for run in runs)
    if not (all(run.is_best_so_far for run in runs) and (falls or are_whole)):
        raise InputError(
            f"the problem has `noise`, and the values of {runs[0].name} may include it, which would flatter "
            "them. Log as `best_fitness` the true value of the string with the best noisy value"
        )
