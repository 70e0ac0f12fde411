"""Alphabets, `ones`, batches and the other ways to steer one search."""

import inspect
import io
import pickle
import re
import sys
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.genome_text import for_user, from_text, from_user, key_text
from maxent_eda.compute.space import Space
from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.core import progress
from tests.support import all_genomes


def ones(x):
    return x.sum(axis=-1)


def recording(function, calls):
    return lambda x: calls.append(x) or function(x)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([2, 3, 12, 256, (2, 11, 5), "AB", "ACGT", "aA-", "0123", "[]=", "αβγ"]), st.data())
def test_a_genome_comes_back_from_its_text_and_from_no_part_of_it(alphabet, data):
    space = Space(3, alphabet)
    row = [data.draw(st.integers(0, int(size) - 1)) for size in space.sizes]
    text = key_text(space.pack(np.array([row])).tobytes(), space)
    assert from_text(text, space).tolist() == row
    assert from_user(for_user(np.array([row]), space), space).tolist() == [row]
    assert re.match(r"0b|\[|[^\W\d]+$", text)  # so a spreadsheet sees no number, date or formula
    for length in range(len(text)) if alphabet != "[]=" else ():
        with pytest.raises(me.InputError):
            from_text(text[:length], space)


@pytest.mark.parametrize(("vectorized", "algorithm"), [(False, "ga"), (True, "ga"), (False, "hill-climber")])
def test_a_text_alphabet_is_text_everywhere(vectorized, algorithm):
    calls = []

    def f(x):
        calls.extend(x if vectorized else [x])
        return [word.count("G") for word in x] if vectorized else x.count("G")

    best = me.maximize(f, 6, 600, alphabet="ACGT", algorithm=algorithm, vectorized=vectorized)
    assert best.x == "GGGGGG" and best.history["genome"].tolist() == calls
    assert {type(word) for word in calls} == {str}
    with pytest.raises(me.RunError, match=r"genome [ACGT]{6}\b"):
        me.maximize(lambda x: 1 / 0, 6, alphabet="ACGT", algorithm="ga", vectorized=vectorized)


def test_each_locus_keeps_to_its_letters_and_the_search_ends_when_all_are_seen():
    calls = []
    best = me.maximize(recording(ones, calls), 3, alphabet=[2, 3, 5], algorithm="random")
    assert best.x.tolist() == [1, 2, 4] and "[1 2 4]" in best.history["genome"]
    distinct = [len({tuple(x) for x in calls[:end]}) for end in (-4, -3, None)]
    assert distinct == [29, 30, 30]  # The last three calls look for noise.
    rng = np.random.default_rng(0)
    assert (
        me.maximize(lambda x: x.sum() + rng.normal() * x.all(), 3, 300, algorithm="random").evaluations == 300
    )


@pytest.mark.parametrize("batch", [None, 20])
def test_no_call_leaves_the_limit_even_in_the_race(batch):
    calls, rng = [], np.random.default_rng(0)
    f = recording(lambda x: x[:20].sum() + rng.normal(), calls)
    best = me.maximize(f, 40, 400, ones=5, algorithm="random", batch=batch)
    assert set(ones(np.array(calls))) == {5} and best.error > 0
    assert set(ones(me.Optimizer(40, "random", ones=[2, 3]).ask(50))) <= {2, 3}
    assert len(set(me.maximize(ones, 40, ones=[39, 40], algorithm="random").history["genome"])) == 41


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"alphabet": [2, 3]}, "alphabet: needs one number for each of the 5"),
        ({"alphabet": "AA"}, "twice"),
        ({"alphabet": 4, "ones": 2}, "only to strings of 0s and 1s"),
        ({"ones": [3, 1]}, "lower first"),
        ({"ones": 1, "initial": [[1, 1, 0, 0, 0]]}, r"initial: 0b11000 has 2 ones"),
        ({"initial": ([[1, 1, 0, 0, 0]], [1, 2])}, "initial: fitness must be 1 numbers"),
        ({"batch": 0}, "batch must be"),
        ({"timeout": -1}, "timeout must be"),
        ({"scale": np.inf}, "scale must be"),
        ({"optimum": "5"}, "optimum must be"),
        ({"noisy": "yes"}, "noisy must be"),
        ({"callback": 4}, "callback must be"),
        ({"log": 4}, "log must be"),
        ({"executor": 4}, "executor must be"),
        ({"batch": 2, "algorithm": "hill-climber"}, "needs each value.*These can: gibbs"),
    ],
)
def test_bad_arguments_are_named(keywords, cause):
    with pytest.raises(me.InputError, match=cause):
        me.maximize(ones, 5, **{"algorithm": "ga", **keywords})


def test_the_refusal_of_a_batch_names_the_algorithms_that_can_give_one():
    able, refusal = set(), ""
    for name in set(SEARCHES) - {"python"}:
        try:
            assert me.Optimizer(8, name).ask(7).shape == (7, 8)
            able.add(name)
        except me.InputError as error:
            refusal = str(error)
    assert set(re.search("These can: (.*), and ea", refusal)[1].split(", ")) == able


def test_minimize_explains_its_arguments_as_maximize_does():
    minimizing, maximizing = (
        inspect.getdoc(each).partition("Args:")[2] for each in (me.minimize, me.maximize)
    )
    assert minimizing == maximizing.replace("-inf", "inf")


def test_minimize_has_the_signature_of_maximize():
    assert inspect.signature(me.minimize) == inspect.signature(me.maximize)


@pytest.mark.parametrize("algorithm", ["gibbs", "ga"])
@pytest.mark.parametrize("deviation", [0, 1])
def test_rounds_are_whole_with_and_without_noise(algorithm, deviation):
    rounds, rng = [], np.random.default_rng(0)
    f = recording(lambda x: ones(x) + deviation * rng.normal(size=len(x)), rounds)
    best = me.maximize(f, 16, 480, batch=96, vectorized=True, algorithm=algorithm)
    assert list(map(len, rounds)) == [96] * 5 and (best.error > 0) == bool(deviation)


@pytest.mark.parametrize("batch", [12, 60])
def test_a_noisy_result_in_rounds_is_unbiased(batch):
    rng, misses = np.random.default_rng(0), []
    for seed in range(400):
        f = lambda x: ones(x) + rng.normal(0, 3, len(x))  # noqa: E731
        best = me.maximize(f, 32, 180, seed, batch=batch, vectorized=True, algorithm="random")
        misses.append(best.fitness - best.x.sum())
    assert abs(np.mean(misses)) < 2.5 * np.std(misses) / 20


def test_a_small_batch_leaves_a_population_as_it_is():
    whole, pieces = (me.maximize(ones, 40, 500, algorithm="ga", noisy=False, batch=b) for b in (None, 4))
    np.testing.assert_equal(whole.history, pieces.history)


@pytest.mark.parametrize("algorithm", ["ga", "hill-climber", "gibbs"])
def test_known_values_are_used_and_never_paid_for(algorithm):
    genomes = np.unique(np.random.default_rng(0).integers(0, 2, (60, 7)), axis=0)
    calls, values = [], ones(genomes) - 100.0 * (np.arange(len(genomes)) == 3)
    best = me.minimize(recording(ones, calls), 7, 40, algorithm=algorithm, initial=(genomes, values))
    assert len(calls) == best.evaluations == len(best.history["genome"]) == 40
    assert not {tuple(x) for x in calls} & {tuple(x) for x in genomes}
    assert (best.x.tolist(), best.fitness, best.found_at) == (genomes[3].tolist(), values[3], 0)


def test_a_search_goes_on_from_its_initial_strings():
    start = np.arange(200) > 3
    for initial in (start, (start, 196), ([start], [196])):
        best = me.maximize(ones, 200, 20, algorithm="hill-climber", initial=initial)
        assert best.history["fitness"].min() == 195  # Every call is on that string or a neighbour.
    best = me.maximize(
        len, 3, 8, alphabet="ACGT", algorithm="ga", initial=("CAT", "TAG"), batch=4, noisy=False
    )
    assert best.history["genome"][:2].tolist() == ["CAT", "TAG"] and best.evaluations == 8


@pytest.mark.parametrize("algorithm", ["gibbs", "ga", "random"])
@pytest.mark.parametrize("noisy", [False, "auto"])
def test_an_initial_string_comes_once_in_its_batch(algorithm, noisy):
    initial = all_genomes(4)[:10].tolist()
    for seed in range(5):
        rounds = []
        keywords = {"algorithm": algorithm, "noisy": noisy, "initial": initial, "batch": 14}
        me.maximize(recording(ones, rounds), 4, 14, seed, vectorized=True, **keywords)
        assert len(rounds[0]) == 14 and [rounds[0].tolist().count(x) for x in initial] == [1] * 10


def test_initial_strings_are_evaluated_even_if_no_other_can_fill_their_batch():
    best = me.maximize(ones, 2, algorithm="random", initial=all_genomes(2), batch=8, noisy=False)
    assert (best.evaluations, best.fitness) == (4, 2)


@pytest.mark.parametrize(("batch", "calls"), [(None, 30), (8, 32)])
def test_a_callback_sees_the_best_and_can_stop(batch, calls):
    seen = []
    best = me.minimize(
        ones,
        40,
        algorithm="ga",
        batch=batch,
        callback=lambda best: seen.append(best) or best.evaluations >= 30,
    )
    assert [each.evaluations for each in seen] == list(range(batch or 1, calls + 1, batch or 1))
    assert best.evaluations == calls
    assert all(each.fitness == each.x.sum() == each.history["fitness"].min() for each in seen)


def test_no_call_starts_after_the_timeout(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "monotonic", lambda: len(calls))
    assert me.maximize(recording(ones, calls), 40, algorithm="ga", timeout=6.5).evaluations == 7


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    me.maximize(ones, 40, 150, algorithm="ga")
    assert ("150/150" in stream.getvalue()) == is_terminal


def test_an_optimizer_minimises_and_keeps_count_of_what_is_outstanding():
    optimizer = me.Optimizer(30, "ga", direction="minimize")
    assert optimizer.best is None
    waiting, told = list(optimizer.ask(8)), []
    for _ in range(1200):
        told.append(waiting.pop(0))
        optimizer.tell(told[-1], told[-1].sum())
        waiting += list(optimizer.ask(1))
    optimizer = pickle.loads(pickle.dumps(optimizer))
    assert sorted(optimizer.pending.tolist()) == sorted(x.tolist() for x in waiting)
    assert optimizer.best.history["fitness"].tolist() == ones(np.array(told)).tolist()
    assert optimizer.best.fitness == optimizer.best.x.sum() == 0
    with pytest.raises(me.InputError, match="needs each value"):
        me.Optimizer(30, "annealing").ask(2)


def test_a_string_that_was_asked_for_several_times_needs_a_value_for_each():
    optimizer = me.Optimizer(1, "random")
    waiting = optimizer.ask(7).tolist()
    while waiting:
        optimizer.tell(waiting.pop(), 0)
        assert sorted(optimizer.pending.tolist()) == sorted(waiting)


def test_initial_may_be_the_columns_of_a_table():
    mixed = np.array([[True, 0, 1.0], [False, 1, 1.0]], object)  # as pandas gives columns of several types
    best = me.maximize(ones, 3, 1, algorithm="ga", initial=(mixed, [[5], [6]]))
    assert (best.x.tolist(), best.fitness) == ([0, 1, 1], 6)
    best = me.maximize(len, 3, 1, algorithm="ga", alphabet="AN", initial=([["NAN"], ["AAN"]], [[9], [6]]))
    assert (best.x, best.fitness) == ("NAN", 9)


@pytest.mark.parametrize("algorithm", ["ga", "hill-climber"])
def test_telling_the_asked_array_equals_telling_its_lists(algorithm):
    """Also when it was changed in place, is told late, or is told twice."""
    by_array, by_lists = (me.Optimizer(9, algorithm) for _ in range(2))
    for chance in np.random.default_rng(1).integers(0, 6, 60):
        genomes = by_array.ask()
        assert (genomes == by_lists.ask()).all()
        if chance == 0:
            genomes[0, 0] ^= 1
        if chance == 1:
            assert (by_array.ask() == by_lists.ask()).all()
        for _ in range(1 + (chance == 2)):
            by_array.tell(genomes, genomes @ np.arange(9))
            by_lists.tell(genomes.tolist(), genomes @ np.arange(9))
        if chance == 3:
            assert sorted(by_array.pending.tolist()) == sorted(by_lists.pending.tolist())
    assert by_array.best.history["genome"].tolist() == by_lists.best.history["genome"].tolist()
