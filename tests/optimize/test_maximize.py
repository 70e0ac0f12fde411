"""`maximize` loses nothing, and is not fooled by noise."""

import pickle
import traceback
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.problems.blackbox import history


def text(x):
    return "0b" + "".join(map(str, x))


def noisy_ones(seed, deviation=3):
    rng = np.random.default_rng(seed)
    return lambda x: x.sum(axis=-1) + rng.normal(0, deviation, x.shape[:-1])


@pytest.mark.parametrize("algorithm", ["ga", "hill-climber", "gibbs"])
@pytest.mark.parametrize("vectorized", [False, True])
def test_the_history_has_every_call(algorithm, vectorized):
    calls = []

    def f(x):
        calls.extend(np.atleast_2d(x).copy())
        return x @ np.arange(70)

    best = me.minimize(f, 70, 333, algorithm=algorithm, vectorized=vectorized)
    best = pickle.loads(pickle.dumps(best))
    assert best.history["genome"].tolist() == [text(x) for x in calls]
    assert best.history["fitness"].tolist() == (np.array(calls) @ np.arange(70)).tolist()
    assert best.history["evaluation"].tolist() == list(range(1, 334))
    assert (best.fitness, best.error) == (best.history["fitness"].min(), 0)


def test_a_long_history_keeps_only_improvements(monkeypatch):
    whole = me.maximize(lambda x: x.sum(), 60, 3000, algorithm="ga").history
    monkeypatch.setattr(history, "MAX_HISTORY_BYTES", 24 * 100)
    short = me.maximize(lambda x: x.sum(), 60, 3000, algorithm="ga").history
    improves = np.diff(np.maximum.accumulate(whole["fitness"]), prepend=0) > 0
    kept = improves | (whole["evaluation"] <= 100)
    np.testing.assert_equal(short, {name: column[kept] for name, column in whole.items()})


@pytest.mark.parametrize("algorithm", ["ga", "hill-climber", "gibbs"])
@pytest.mark.parametrize(
    ("raised", "escapes"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError, me.RunError), (None, me.RunError)],
)
def test_whatever_escapes_carries_the_result(algorithm, raised, escapes):
    values = []

    def f(x):
        if len(values) == 149:
            if raised:
                raise raised
            return np.nan
        values.append(x.sum())
        return values[-1]

    with pytest.raises(escapes) as caught:
        me.maximize(f, 40, algorithm=algorithm)
    best = caught.value.best
    assert best.history["fitness"].tolist() == values
    assert (best.evaluations, best.fitness, best.x.sum()) == (149, max(values), max(values))
    assert text(best.x) in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("stored", [False, True])
def test_ctrl_c_while_calls_are_stored_neither_loses_nor_repeats_them(monkeypatch, stored):
    extend, calls = history.History.extend, []

    def interrupted(self, *arguments, after):
        if after == 0 or stored:
            extend(self, *arguments, after=after)
        if after:
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(history.History, "extend", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        me.maximize(lambda x: calls.append(text(x)) or 0, 9, algorithm="ga")
    assert caught.value.best.history["genome"].tolist() == calls and len(calls) == 101


def test_a_batch_with_a_nan_keeps_its_other_values():
    with pytest.raises(me.RunError) as caught:
        me.maximize(lambda x: np.where(np.arange(len(x)) == 7, np.nan, 1), 9, algorithm="ga", vectorized=True)
    assert caught.value.best.evaluations == 100


def test_a_failure_in_the_first_call_has_no_result():
    with pytest.raises(me.RunError) as caught:
        me.maximize(lambda x: 1 / 0, 4)
    assert caught.value.best is None


def test_nothing_feasible_is_an_error():
    with pytest.raises(me.RunError, match="was feasible") as caught:
        me.minimize(lambda x: np.inf, 64, 200)
    assert len(caught.value.best.history["genome"]) == 200


@pytest.mark.parametrize(
    "form",
    [lambda v: (v,), lambda v: [v], np.atleast_1d, np.ma.array, np.float32, np.uint8, Decimal, Fraction],
)
def test_a_value_may_come_in_any_plain_form(form):
    assert me.maximize(lambda x: form(int(x.sum())), 5, 50, algorithm="hill-climber").fitness == 5


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (2**53 + 1, "beyond 2"),
        (np.int64(-(2**60)), "beyond 2"),
        (np.uint64(2**63), "beyond 2"),
        (10**400, "beyond 2"),
        (np.ma.masked, "masked"),
        (np.ma.array(1.0, mask=True), "masked"),
        (np.complex128(1), "not a real number"),
    ],
)
def test_what_a_float_would_change_is_refused(value, cause):
    for returned in (value, (value,)):
        with pytest.raises(me.RunError, match=cause):
            me.maximize(lambda x, returned=returned: returned, 5, algorithm="ga")
    with pytest.raises(me.InputError, match=cause):
        me.Optimizer(2, "ga").tell([[0, 0], [0, 1]], [0.5, value])


@pytest.mark.parametrize(
    ("values", "cause"), [(np.ma.array([1, 0], mask=[0, 1]), "masked"), (np.array([1, 2**60]), "beyond 2")]
)
def test_the_same_holds_for_arrays(values, cause):
    with pytest.raises(me.RunError, match=cause):
        me.maximize(
            lambda x: values, 5, algorithm={"type": "ga", "population": 2}, vectorized=True, noisy=False
        )


@pytest.mark.parametrize(("algorithm", "budget", "seeds"), [("ga", 400, 150), ("hill-climber", 40, 300)])
def test_a_noisy_result_is_unbiased_and_knows_its_error(algorithm, budget, seeds):
    found = [
        me.maximize(noisy_ones(s), 32, budget, s, algorithm=algorithm, vectorized=True) for s in range(seeds)
    ]
    misses = np.array([best.fitness - best.x.sum() for best in found])
    assert abs(misses.mean()) < 2.5 * misses.std() / np.sqrt(seeds)
    assert np.mean([best.error**2 for best in found]) == pytest.approx(misses.var(), rel=0.3)
    assert {len(best.history["fitness"]) for best in found} == {budget}


def test_noisy_onemax_is_nearly_solved():
    assert np.mean([me.maximize(noisy_ones(seed), 32, 1000, seed).x.sum() for seed in range(6)]) >= 30.5


@pytest.mark.parametrize("budget", range(1, 12))
@pytest.mark.parametrize("noisy", [True, "auto"])
def test_tiny_noisy_budgets_are_exact(budget, noisy):
    assert me.maximize(noisy_ones(0), 8, budget, noisy=noisy).evaluations == budget


def test_no_draw_stops_the_search():
    rng = np.random.default_rng(0)
    for seed in range(20):
        assert me.maximize(noisy_ones(seed, 30), 8, 100, seed, algorithm="ga", optimum=8).evaluations == 100
        passes = me.maximize(lambda x: rng.random() < x.sum() / 30, 8, 100, seed, algorithm="ga", optimum=1)
        assert passes.evaluations == 100
        for f in (
            lambda x: x.sum() + rng.integers(-1, 2),
            lambda x: x.sum() + rng.normal(0, 3) if x[0] else -np.inf,
            lambda x: x.sum() + rng.normal(0, 3) if x[0] else x.sum() - 20,
        ):
            assert me.maximize(f, 8, 400, seed, algorithm="ga", optimum=8).evaluations == 400


def test_noise_on_good_strings_alone_is_found():
    noise = noisy_ones(0)
    best = me.maximize(
        lambda x: noise(x) if x.sum() > 24 else x.sum() - 50, 32, 600, algorithm="hill-climber"
    )
    assert abs(best.fitness - best.x.sum()) < 3 * best.error < 3


def test_rounding_is_not_noise_and_checks_can_be_turned_off():
    rng, weights = np.random.default_rng(0), np.random.default_rng(1).random(40)
    assert me.maximize(lambda x: rng.permutation(weights * x).sum(), 40, 1000, algorithm="ga").error == 0
    plain = me.maximize(noisy_ones(0), 64, 100, algorithm="ga", noisy=False)
    assert len(set(plain.history["genome"])) == 100 and plain.error == 0


@pytest.mark.parametrize("algorithm", ["gibbs", "ga"])
def test_looking_at_what_was_learned_changes_nothing(algorithm):
    watched, alone = me.Optimizer(16, algorithm), me.Optimizer(16, algorithm)
    for _ in range(40):
        genomes = alone.ask()
        assert (watched.ask() == genomes).all()
        for x in genomes:
            for optimizer in (watched, alone):
                optimizer.tell(x, x[1:] @ x[:-1])
            learned = watched.learned
    assert (learned is not None) == (algorithm == "gibbs")
