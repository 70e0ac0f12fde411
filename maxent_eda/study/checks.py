"""Finds the mistakes in a user's classes, operators and optima before the first trial of a study."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from maxent_eda.algorithms.base import AlgorithmSettings
from maxent_eda.algorithms.python import PythonAlgorithmSettings, UserSearch, offered_keywords
from maxent_eda.config.limits import FIRST_TUNING_TRIAL
from maxent_eda.config.spelling import suggestion
from maxent_eda.config.study import Point, Study, attribute_names
from maxent_eda.core.errors import InputError, RunError
from maxent_eda.engine.search import Start
from maxent_eda.operators.users import ARGUMENTS
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.blackbox.optimum import optimum_keywords
from maxent_eda.study.tasks import Job
from maxent_eda.usercode.imports import imports
from maxent_eda.usercode.loading import UserCode, parameters, signature_of

Call = Callable[..., Any]  # calls its first argument on the others, perhaps in a worker


def check_users_algorithms(study: Study, run: str, call: Call) -> None:
    """Import the study's classes and operators, and raise InputError if they do not fit their settings.

    So does a name in `record` that no class has. `run` is the unique name of the run.
    """
    names = attribute_names(study.record)
    unseen = set(names)
    for label, settings, start in _cases(study):
        try:
            unseen -= call(_check, run, settings.prepare().codes, settings, start, frozenset(unseen))
        except InputError as error:
            raise InputError(f"{label}: {error}") from error
    if unseen:
        raise InputError(
            f"record: no class has the attribute {', '.join(name for name in names if name in unseen)}; "
            "set it in `__init__`, if only to None"
        )


def check_users_optima(study: Study, run: str) -> None:
    """Import each function that gives a problem's `optimum`, and raise InputError if it cannot be called.

    The functions are not called, since finding an optimum may take long. `run` is the unique name of the run.
    """
    for problem in (point.problem for point in study.points):
        if isinstance(problem, ObjectiveProblem) and "optimum" in problem.codes:
            code = problem.codes["optimum"]
            try:
                with imports.running(run, {"optimum": code}):
                    keywords = optimum_keywords(code.load(), problem.lengths[0], 0, problem.options)
                    _check_call(code, (), keywords)
            except InputError as error:
                raise InputError(f"optimum: {error}") from error


def has_new_defaults(job: Job, options: Mapping[str, Any]) -> bool:
    """Return whether the job's class gets `trial` or `evaluations`, where release 0.2.0 left its defaults."""
    code = job.codes["algorithm"]
    with imports.running(job.run, {"algorithm": code}):
        keywords = offered_keywords(code, Start(job.setup.problem.space(), 0, np.zeros(1, np.int64)))
    return any(name in keywords and name not in options for name in ("trial", "evaluations"))


def given_names(job: Job, settings: AlgorithmSettings) -> list[str]:
    """Return "evaluations" if the job's class gets its budget, and "trial" if its objective gets that."""
    options = {
        "algorithm": getattr(settings, "options", {}),
        "problem": getattr(job.setup.problem, "options", {}),
    }
    with imports.running(job.run, job.codes):
        return [
            name
            for role, name in (("algorithm", "evaluations"), ("problem", "trial"))
            if role in job.codes and name in parameters(job.codes[role].load()) and name not in options[role]
        ]


def _cases(study: Study) -> Iterator[tuple[str, AlgorithmSettings, Start]]:
    """Yield the label, settings and a start of each algorithm with a user's code, once for each alphabet."""
    seen = set()
    for point in study.points:
        for label, settings in _all_settings(point):
            case = (repr(vars(settings)), point.problem.alphabet)
            if case not in seen and (settings.operators or isinstance(settings, PythonAlgorithmSettings)):
                seen.add(case)
                space = replace(point.problem.space(), feasible=None)
                # No reported trial has this number, so a class that writes a file for each spoils none.
                yield label, settings, Start(space, 0, np.array([FIRST_TUNING_TRIAL]), point.evaluations)


def _all_settings(point: Point) -> Iterator[tuple[str, AlgorithmSettings]]:
    yield from point.algorithms.items()
    for label, grid in point.grids.items():
        yield from ((label, each.settings) for each in grid.configurations)


def _check(
    run: str, codes: dict[str, UserCode], settings: AlgorithmSettings, start: Start, names: frozenset[str]
) -> frozenset[str]:
    """Raise InputError if the code cannot take its arguments. Return the `names` that a class may have."""
    with imports.running(run, codes):
        for kind in settings.operators:
            _check_call(codes[kind], ARGUMENTS[kind], {})
        if not isinstance(settings, PythonAlgorithmSettings):
            return frozenset()
        code = codes["algorithm"]
        takes_any = _check_call(code, ("n", "rng"), offered_keywords(code, start) | settings.options)
        return _try_out(code, settings.options, start, names) if takes_any or names else frozenset()


def _check_call(code: UserCode, arguments: tuple[str, ...], keywords: Mapping[str, Any]) -> bool:
    """Raise InputError if the code's signature refuses this call. Return whether it takes any keyword."""
    signature = signature_of(code.load())
    if signature is None:
        return True
    takes_any = any(each.kind is inspect.Parameter.VAR_KEYWORD for each in signature.parameters.values())
    known = list(signature.parameters)[len(arguments) :]
    for name in () if takes_any else keywords:
        if name not in signature.parameters:
            fix = suggestion(name, known) if known else "it takes none"
            raise InputError(f"{code.name} has no option {name!r}; {fix}")
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        call = ", ".join([*arguments, *(f"{name}=..." for name in keywords)])
        raise InputError(f"{code.name} cannot be called as {code.name}({call}): {error}") from None
    return takes_any


def _try_out(code: UserCode, options: dict[str, Any], start: Start, names: frozenset[str]) -> frozenset[str]:
    """Build the class, and return those of the `names` that it has, at the latest after one `tell`.

    An option that it passes on in vain, as to a base class, raises InputError. Any other failure may be due
    to the made-up trial and values, so it is left to the real trials, and all the names are returned.
    """
    try:
        search = UserSearch(code, options, start)
        if not all(hasattr(search.algorithm, name) for name in names):
            genomes = search.ask()
            search.tell(genomes, np.arange(1.0, 1 + genomes.shape[2])[np.newaxis])
        return frozenset(name for name in names if hasattr(search.algorithm, name))
    except Exception as error:
        if isinstance(error, RunError) and "__init__() got an unexpected keyword" in str(error):
            raise InputError(f"{code.name} refuses its options: {error.__cause__}") from None
        return names
