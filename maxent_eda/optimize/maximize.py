"""`maximize` and `minimize` optimise one function in one call.

To add a keyword, give it to both functions here, check it in `arguments.py`, and use it in `job.py`.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

from maxent_eda.optimize.arguments import DEFAULT_ALGORITHM, Algorithm, MaximizeArguments, UsersSpace
from maxent_eda.optimize.best import Best
from maxent_eda.optimize.failures import Exceptions
from maxent_eda.optimize.job import run_job


def maximize(
    f: Callable[..., Any],
    n: int | None = None,
    evaluations: int | str = 5000,
    seed: int = 1,
    *,
    algorithm: Algorithm = DEFAULT_ALGORITHM,
    space: UsersSpace | None = None,
    alphabet: int | Sequence[int] | str | None = None,
    ones: int | Sequence[int] | None = None,
    feasible: Callable[[Any], object] | None = None,
    catch: Exceptions | None = None,
    vectorized: bool = False,
    optimum: float | None = None,
    scale: float | None = None,
    noisy: bool | Literal["auto"] = "auto",
    log: str | Path | None = None,
    initial: Any = None,
    batch: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    callback: Callable[[Best], object] | None = None,
) -> Best:
    """Search for the parameters, or the string, at which `f` is highest.

    >>> import maxent_eda as me
    >>> best = me.maximize(lambda x: x[:3].sum() - x[3:].sum(), n=6, evaluations=100)
    >>> best.x.tolist(), best.fitness
    ([1, 1, 1, 0, 0, 0], 3.0)
    >>> space = {"solvent": ["DMF", "water"], "celsius": [60, 90, 120]}
    >>> me.maximize(lambda p: p["celsius"] + len(p["solvent"]), space=space, evaluations=20).x
    {'solvent': 'water', 'celsius': 120}

    Args:
        f: The function. It gets a dict with a `space`, a `str` if `alphabet` is text, and otherwise an int64
            array of n letters. It returns a number, or -inf for an infeasible string. A parameter named
            `rng` gets a seeded generator.
        n: The length of the strings.
        evaluations: The budget of calls. Without noise, the search also ends once it has seen every string.
        seed: The seed of the search. The same seed gives the same strings.
        algorithm: A type's name, or its settings, such as {"type": "maxent", "order": 4}.
        space: The values of each parameter, by name, in place of `n`, `alphabet` and `ones`. A value is a
            number, text, a boolean or None.
        alphabet: The number of letters (2), a number for each locus, or the letters as text, such as "ACGT".
        ones: The number of ones that a binary string must have, or [least, most].
        feasible: A cheap function of one string. Where it is false `f` is not called, and no budget is spent.
        catch: An exception class, or a tuple of them. A call that raises one, or returns None or NaN, has
            failed: it costs an evaluation, and the search goes on.
        vectorized: Whether `f` takes many strings, as (rows, n) or a list, and gives a value each.
        optimum: A value at which to stop, unless `f` is noisy.
        scale: The size of the largest numbers that `f` adds up, which sets the tolerance for rounding.
        noisy: Whether one string can have different values. "auto" repeats a few calls to find out.
        log: A CSV file that records each call. The same search with the same log goes on from there.
        initial: Strings to evaluate first, or (strings, values) if their values are known.
        batch: How many strings to ask for at once. By default the algorithm chooses.
        workers: The number of processes that make calls, or the most calls at a time in `executor`.
        executor: A `concurrent.futures.Executor` that makes the calls.
        timeout: The seconds after which no more calls start.
        callback: A function that gets the `Best` so far after each call or batch, and returns true to stop.

    Returns:
        A `Best`, with the string `x`, its `fitness`, and the `history` of calls. Under noise, `fitness` is
        an estimate that is corrected for the luck of the choice.

    Raises:
        InputError: An argument or the log is not valid.
        RunError: A call failed beyond `catch`, or no string was feasible or gave a value. Whatever ends the
            search, Ctrl-C too, carries the result so far as `.best`.
    """
    return run_job(MaximizeArguments(locals(), minimize=False))


def minimize(
    f: Callable[..., Any],
    n: int | None = None,
    evaluations: int | str = 5000,
    seed: int = 1,
    *,
    algorithm: Algorithm = DEFAULT_ALGORITHM,
    space: UsersSpace | None = None,
    alphabet: int | Sequence[int] | str | None = None,
    ones: int | Sequence[int] | None = None,
    feasible: Callable[[Any], object] | None = None,
    catch: Exceptions | None = None,
    vectorized: bool = False,
    optimum: float | None = None,
    scale: float | None = None,
    noisy: bool | Literal["auto"] = "auto",
    log: str | Path | None = None,
    initial: Any = None,
    batch: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    callback: Callable[[Best], object] | None = None,
) -> Best:
    """Search for the parameters, or the string, at which `f` is lowest. It is `maximize` of -f.

    >>> import maxent_eda as me
    >>> def mismatches(word):
    ...     return sum(a != b for a, b in zip(word, "GATC"))
    >>> me.minimize(mismatches, n=4, alphabet="ACGT", optimum=0).x
    'GATC'

    Args:
        f: The function. It gets a dict with a `space`, a `str` if `alphabet` is text, and otherwise an int64
            array of n letters. It returns a number, or inf for an infeasible string. A parameter named
            `rng` gets a seeded generator.
        n: The length of the strings.
        evaluations: The budget of calls. Without noise, the search also ends once it has seen every string.
        seed: The seed of the search. The same seed gives the same strings.
        algorithm: A type's name, or its settings, such as {"type": "maxent", "order": 4}.
        space: The values of each parameter, by name, in place of `n`, `alphabet` and `ones`. A value is a
            number, text, a boolean or None.
        alphabet: The number of letters (2), a number for each locus, or the letters as text, such as "ACGT".
        ones: The number of ones that a binary string must have, or [least, most].
        feasible: A cheap function of one string. Where it is false `f` is not called, and no budget is spent.
        catch: An exception class, or a tuple of them. A call that raises one, or returns None or NaN, has
            failed: it costs an evaluation, and the search goes on.
        vectorized: Whether `f` takes many strings, as (rows, n) or a list, and gives a value each.
        optimum: A value at which to stop, unless `f` is noisy.
        scale: The size of the largest numbers that `f` adds up, which sets the tolerance for rounding.
        noisy: Whether one string can have different values. "auto" repeats a few calls to find out.
        log: A CSV file that records each call. The same search with the same log goes on from there.
        initial: Strings to evaluate first, or (strings, values) if their values are known.
        batch: How many strings to ask for at once. By default the algorithm chooses.
        workers: The number of processes that make calls, or the most calls at a time in `executor`.
        executor: A `concurrent.futures.Executor` that makes the calls.
        timeout: The seconds after which no more calls start.
        callback: A function that gets the `Best` so far after each call or batch, and returns true to stop.

    Returns:
        A `Best`, with the string `x`, its `fitness`, and the `history` of calls. Under noise, `fitness` is
        an estimate that is corrected for the luck of the choice.

    Raises:
        InputError: An argument or the log is not valid.
        RunError: A call failed beyond `catch`, or no string was feasible or gave a value. Whatever ends the
            search, Ctrl-C too, carries the result so far as `.best`.
    """
    return run_job(MaximizeArguments(locals(), minimize=True))
