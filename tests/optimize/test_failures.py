"""With `catch`, a call that fails costs one evaluation, and its string is never tried again."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import maxent_eda as me

SPACE = {"a": range(6), "b": range(6), "c": ["x", "y", "z"]}
SMALL_GA = {"type": "ga", "population": 10}


def fragile(p):
    if p["c"] == "x":
        raise ArithmeticError("diverged")
    if p["a"] == 5:
        return None if p["b"] % 2 else np.nan
    return p["a"] + p["b"]


def fails(p):
    return p["c"] == "x" or p["a"] == 5


def search(f=fragile, optimise=me.maximize, **keywords):
    calls = []

    def counted(p, rng):
        calls.append(p)
        value = f(p)
        return value if value is None or keywords.get("noisy") is not True else value + rng.normal(0, 0.3)

    best = optimise(counted, **{"space": SPACE, "evaluations": 60, "catch": ArithmeticError, **keywords})
    return best, calls


def most_calls_on_a_failing_string(calls):
    return max(Counter(tuple(p.values()) for p in calls if fails(p)).values())


@pytest.mark.parametrize("noisy", ["auto", True])
@pytest.mark.parametrize(
    "keywords",
    [{}, {"batch": 6}, {"algorithm": SMALL_GA}, {"algorithm": SMALL_GA, "batch": 10}, {"algorithm": "ea"}],
)
def test_failures_are_counted_and_never_repeated(keywords, noisy, caplog):
    initial = [{"a": 0, "b": 0, "c": "x"}, {"a": 5, "b": 0, "c": "y"}]
    best, calls = search(noisy=noisy, initial=initial, **keywords)
    assert best.evaluations == len(calls) == 60
    assert best.failures == sum(map(fails, calls)) and most_calls_on_a_failing_string(calls) == 1
    assert np.isnan(best.history["fitness"]).tolist() == list(map(fails, calls))
    assert calls[best.found_at - 1] == best.x and not fails(best.x)
    assert (best.error > 0) if noisy is True else (best.error == 0)
    (notice,) = [record.message for record in caplog.records if "failed" in record.message]
    assert "ArithmeticError: diverged" in notice and '"c": "x"' in notice


def test_a_chance_failure_is_not_noise_and_leaves_the_earlier_value():
    seen = set()

    def fails_on_repeats(p):
        if str(p) in seen:
            raise ArithmeticError
        seen.add(str(p))
        return p["a"] + p["b"]

    best, _ = search(fails_on_repeats, me.minimize)
    assert best.failures and best.fitness == 0 == best.x["a"] + best.x["b"]


def test_a_noisy_function_that_often_fails_by_chance_spends_its_budget():
    rng = np.random.default_rng(0)
    best, calls = search(lambda p: None if rng.random() < 0.3 else p["a"], noisy=True, algorithm="random")
    assert len(calls) == best.evaluations == 60 and best.x["a"] >= 4


def test_other_errors_still_end_the_search():
    for f in (lambda p: p["d"], lambda p: "text"):
        with pytest.raises(me.RunError, match=r"KeyError|not a real number"):
            search(f)
    with pytest.raises(me.InputError, match="catch must be an exception class"):
        search(catch=ValueError("an instance"))


@pytest.mark.parametrize("keywords", [{}, {"noisy": True}, {"batch": 5}, {"space": {"a": [1, 2, 3]}}])
def test_all_calls_failing_is_an_error_that_shows_the_first(keywords):
    count = 3 if "space" in keywords else 20
    with pytest.raises(me.RunError, match=f"all {count} calls failed.*ZeroDivisionError") as caught:
        search(lambda p: 1 / 0, evaluations=20, callback=pytest.fail, **keywords)
    assert caught.value.best is None


def test_a_vectorized_function_fails_in_some_rows_or_in_all():
    def f(strings):
        if len({p["c"] for p in strings}) == 1:
            raise ArithmeticError
        return [None if fails(p) else p["a"] for p in strings]

    keywords = {"vectorized": True, "batch": 2, "algorithm": "random", "noisy": False}
    history = me.maximize(f, space=SPACE, evaluations=40, catch=ArithmeticError, **keywords).history
    has_raised = np.repeat(history["c"][::2] == history["c"][1::2], 2)
    assert (np.isnan(history["fitness"]) == has_raised | (history["c"] == "x") | (history["a"] == 5)).all()


def test_workers_change_nothing_even_if_one_dies():
    keywords = {"space": SPACE, "evaluations": 8, "batch": 4, "algorithm": "random", "noisy": False}
    keywords |= {"initial": {"a": 0, "b": 0, "c": "x"}, "catch": (ArithmeticError, RuntimeError)}
    alone = me.maximize(fragile, **keywords)
    shared = me.maximize(
        lambda p: os._exit(1) if p == keywords["initial"] else fragile(p), workers=2, **keywords
    )
    np.testing.assert_equal(shared.history, alone.history)


def test_an_executor_that_is_shut_down_is_no_failure_of_a_string():
    with ThreadPoolExecutor(2) as executor:
        pass
    with pytest.raises(me.RunError, match="after shutdown") as caught:
        search(executor=executor, catch=RuntimeError)
    assert "calls failed" not in str(caught.value)


@pytest.mark.parametrize("keywords", [{}, {"batch": 5, "noisy": True}, {"algorithm": "ea"}])
def test_a_resumed_search_ends_as_an_uninterrupted_one(tmp_path, keywords):
    whole, whole_calls = search(log=tmp_path / "whole.csv", evaluations=40, **keywords)
    keywords = {**keywords, "log": tmp_path / "calls.csv", "evaluations": 40}
    first, _ = search(callback=lambda best: best.evaluations >= 20, **keywords)
    best, calls = search(**keywords)
    assert first.failures and calls[-20:] == whole_calls[20:]
    np.testing.assert_equal(best.history, whole.history)
    assert keywords["log"].read_text().count(",failed,") == best.failures == whole.failures


def test_logged_failures_are_tried_again_only_without_catch(tmp_path):
    keywords = {
        "space": {"a": [4, 5], "b": [0, 1], "c": ["y"]},
        "log": tmp_path / "calls.csv",
        "noisy": False,
    }
    assert search(**keywords)[0].failures == 2
    best, calls = search(lambda p: p["a"] + p["b"], seed=2, **keywords)
    assert (best.failures, best.fitness) == (2, 5) and not any(map(fails, calls))
    best, calls = search(lambda p: p["a"] + p["b"], **keywords | {"catch": None})
    assert (best.failures, best.fitness) == (0, 6)


def test_a_function_that_now_always_fails_does_not_pass_the_check_of_its_log(tmp_path):
    search(log=tmp_path / "calls.csv", evaluations=10)
    with pytest.raises(me.InputError, match="now fails on all"):
        search(lambda p: None, log=tmp_path / "calls.csv", evaluations=20)


@pytest.mark.parametrize("algorithm", ["gibbs", SMALL_GA, "ea"])
@pytest.mark.parametrize("log", [None, "calls.csv"])
def test_an_optimizer_is_told_failures_and_avoids_them(algorithm, log, tmp_path):
    optimizer = me.Optimizer(
        space=SPACE, algorithm=algorithm, direction="minimize", log=log and tmp_path / log
    )
    optimizer.tell({"a": 0, "b": 0, "c": "x"}, "failed")
    assert optimizer.best is None
    calls = [{"a": 0, "b": 0, "c": "x"}]
    while len(calls) < 40:
        strings = optimizer.ask(1 if algorithm == "ea" else 3)
        assert not any(fails(p) and p in calls for p in strings)
        optimizer.tell(strings, [None if fails(p) else p["a"] for p in strings])
        calls += strings
    assert (optimizer.best.evaluations, optimizer.best.failures) == (40, sum(map(fails, calls)))
    assert optimizer.pending == []
    with pytest.raises(me.InputError, match="None for a failure; found NaN"):
        optimizer.tell(calls[:2], [None, np.nan])


def test_a_failure_in_initial_is_free_and_is_not_tried():
    strings = [{"a": a} for a in range(3)]
    best, calls = search(
        lambda p: p["a"], space={"a": range(4)}, initial=(strings, [0, None, 9]), noisy=False
    )
    assert (calls, best.failures, best.fitness) == ([{"a": 3}], 0, 9)


@pytest.mark.parametrize("keywords", [{}, {"vectorized": True}, {"timeout": 60}])
def test_an_error_of_a_single_search_names_no_trial(keywords):
    with pytest.raises(me.RunError, match=r"^the objective raised ZeroDivisionError"):
        me.maximize(lambda x: 1 / 0, 4, 10, algorithm="random", **keywords)


def test_an_error_in_a_study_names_its_trial(tmp_path):
    problem = {"type": "python", "function": lambda x, trial: 1 / (1 - trial), "n": 4}
    config = {"problem": problem, "algorithms": ["random"], "trials": 2, "evaluations": 10}
    with pytest.raises(me.RunError, match=r"^random: trial 1: the objective raised ZeroDivisionError"):
        me.run(config, tmp_path, workers=1, quiet=True)


@pytest.mark.parametrize(("arguments", "text"), [((), "LookupError"), (("lost",), "LookupError: lost")])
def test_an_exception_has_a_colon_only_before_its_text(arguments, text):
    def crash(x):
        raise LookupError(*arguments)

    with pytest.raises(me.RunError, match=rf"raised {text} \(.*test_failures.py, line \d+\) on genome"):
        me.maximize(crash, 4, 10, algorithm="random")
