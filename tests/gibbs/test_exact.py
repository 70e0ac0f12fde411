"""Learning the fitness exactly, and saying so only when that is true."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.gibbs import archive
from maxent_eda.gibbs.archive import Archive
from maxent_eda.gibbs.exact.untried import Untried
from maxent_eda.gibbs.moves import Moves
from maxent_eda.gibbs.probing.partners import Partners
from maxent_eda.gibbs.probing.polynomial import Polynomial
from maxent_eda.gibbs.probing.prober import Prober
from maxent_eda.gibbs.rounding import Rounding, distinct, step_of
from maxent_eda.gibbs.walsh.terms import Design
from maxent_eda.gibbs.windows.locality import Locality, MissingValues
from maxent_eda.models.learned import Learned
from tests.gibbs.runs import GibbsOnRows, landscape, search
from tests.support import all_genomes, table_index

pytestmark = pytest.mark.filterwarnings("error")


def tables_on(scopes, rng, whole=False):
    tables = [rng.integers(0, 2, 2 ** len(s)) if whole else rng.random(2 ** len(s)) for s in scopes]
    return lambda rows: sum(t[table_index(rows[:, s])] for s, t in zip(scopes, tables, strict=True)) * 1.0


def probed(f, n, budget=10**5, count=1, seed=0):
    rng = np.random.default_rng(seed)
    prober = Prober(rng.integers(0, 2, n, np.uint8), budget, rng, Rounding())
    while len(rows := prober.ask(count)):
        prober.charge(len(rows), True)
        prober.tell(rows, f(rows.astype(np.int64)))
    return prober


@settings(max_examples=20)
@given(st.sampled_from([5, 64, 70]), st.integers(0, 99))
def test_the_polynomial_keeps_every_error_up_to_date(n, seed):
    rng, polynomial, values, terms = np.random.default_rng(seed), Polynomial(n, Rounding()), {}, {}
    loci = [0, 1, 2, n - 2, n - 1]

    def error(flips):
        return values[flips] - sum(c for term, c in terms.items() if term & flips == term)

    sets = [sum(1 << locus for locus in loci if rng.random() < 0.5) for _ in range(30)]
    for flips in dict.fromkeys(sets):
        values[flips] = float(rng.integers(3))
        polynomial.note({flips: values[flips]})
        if rng.random() < 0.5:
            terms[flips] = error(flips)
            polynomial.correct(flips)
    assert [polynomial.errs_on(flips) for flips in values] == [error(flips) != 0 for flips in values]
    for above, within in zip(sets, reversed(sets), strict=True):
        inside = [flips for flips in values if flips & within == flips]
        clear = [flips for flips in inside if flips & above == above and not error(flips)]
        smallest = min(filter(error, inside), key=int.bit_count, default=None)
        assert polynomial.smallest_with_error(within) == smallest
        assert polynomial.largest_without_error(above, within) == max(clear, key=int.bit_count, default=None)


@settings(max_examples=25)
@given(st.integers(0, 999), st.booleans(), st.sampled_from([1, 5]))
def test_probing_ends_with_the_function_itself(seed, whole, count):
    rng = np.random.default_rng(seed)
    f = tables_on([rng.permutation(10)[: rng.integers(1, 4)].tolist() for _ in range(8)], rng, whole)
    prober, every = probed(f, 10, count=count, seed=seed), all_genomes(10)
    if whole:  # Terms may have cancelled. It must recover once it is shown the errors.
        prober.tell(every.astype(np.uint8), f(every))
        assert not len(prober.ask(1))
    assert prober.is_complete
    terms, weights = prober.polynomial.walsh(prober.base)
    assert Design(terms, every).predict(weights) == pytest.approx(f(every), abs=1e-12)


@pytest.mark.parametrize(("count", "most"), [(1, 2.0), (4, 2.0), (16, 2.1)])
def test_probing_costs_about_two_evaluations_a_term(count, most):
    prober = probed(landscape(64, 3, shuffle=True)[0], 64, count=count)
    assert len(prober.polynomial.terms) == 513
    assert prober.spent < most * 513


def asks_to_learn(f, n, budget):
    """Return the sizes of the batches that probing chose, up to its finished model."""
    gibbs = GibbsOnRows(Space(n), budget, np.random.default_rng(0))
    sizes = []
    while not gibbs.strategies["probing"].checker:
        rows = gibbs.ask()
        gibbs.tell(rows, f(rows))
        if gibbs.proposed["probing"]:
            sizes.append(len(rows))
    return sizes


def test_loci_are_probed_side_by_side_only_where_that_is_safe_and_can_be_afforded():
    f = landscape(48, 2, shuffle=True)[0]
    assert np.mean(asks_to_learn(f, 48, 5000)) > 3
    assert np.mean(asks_to_learn(f, 48, 600)) < 1.6
    ring = np.random.default_rng(0).permutation(48)
    assert (
        np.mean(asks_to_learn(lambda rows: (rows[:, ring] ^ rows[:, np.roll(ring, 1)]).sum(1), 48, 5000))
        < 1.6
    )


def test_the_loci_that_earlier_strings_flip_most_often_join_first():
    prober = Prober(np.zeros(5, np.uint8), 100, np.random.default_rng(0), Rounding())
    prober.build_on(np.array([[0, 0, 0, 1, 0], [0, 1, 0, 1, 0], [0, 1, 0, 1, 1]], np.uint8), np.zeros(3))
    assert prober.to_join[::-1][:3] == [3, 1, 4]


def test_probing_learns_that_partners_lie_near_each_other():
    def cost(loci):
        return probed(tables_on(loci.reshape(-1, 3).tolist(), np.random.default_rng(0)), 120).spent

    assert cost(np.arange(120)) < 0.8 * cost(np.random.default_rng(1).permutation(120))


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(0, 3))
def test_the_classes_of_candidates_agree_with_their_definitions(seed, size):
    rng = np.random.default_rng(seed)
    partners = Partners(16)
    terms = [set(rng.permutation(16)[: rng.integers(2, 4)].tolist()) for _ in range(8)]
    for term in terms:
        partners.add(sum(1 << locus for locus in term))

    def partners_of(loci):
        return {other for locus in loci for term in terms if locus in term for other in term - {locus}}

    loci = rng.permutation(16)
    part = set(loci[:size].tolist())
    near = partners_of(part) | (part if size > 1 else set())
    classes = partners.classes(sum(1 << locus for locus in part), loci[size:])
    for locus, row in zip(loci[size:].tolist(), classes.tolist(), strict=True):
        own = partners_of({locus})
        relations = [True, True, own & partners_of(near), own & near, own >= near, locus in near]
        relation = np.flatnonzero(list(map(bool, relations)))[-1] if near else 0
        distance = min([4, *(abs(locus - other) for other in part)])
        assert row == [relation + (6 if size > 1 else 0), 25 + len(own), 50 + distance]


def test_probing_gives_up_early():
    dense = probed(lambda rows: np.exp(rows @ np.arange(1, 51) / 900), 50)
    assert (dense.has_failed, dense.is_sparse, dense.spent) == (True, False, 16)
    rich = probed(landscape(100, 5, shuffle=True)[0], 100, budget=1000)
    assert (rich.has_failed, rich.is_sparse) == (True, True)
    assert rich.spent < 150


@pytest.mark.parametrize(
    ("k", "shuffle", "width"), [(0, False, 1), (2, False, 3), (5, False, 6), (2, True, None)]
)
def test_a_few_values_tell_the_width_of_windows(k, shuffle, width):
    f = landscape(40, k, shuffle)[0]
    seen = Archive(Moves(Space(40), np.random.default_rng(0)))
    locality = Locality(seen, 8, Rounding())
    for _ in range(32):
        try:
            locality.width()
        except MissingValues as missing:
            rows = missing.args[0]
            seen.add(rows, f(rows.astype(np.int64)))
    assert locality.width() == width
    assert seen.count <= 32


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("optimise", [me.maximize, me.minimize])
def test_it_says_that_it_knows_the_function(optimise, shuffle):
    f, every = landscape(16, 2, shuffle)[0], all_genomes(16)
    best, values = optimise(f, 16, 400, vectorized=True), f(every)
    learned = best.learned
    assert learned.exact
    assert learned.optimum == best.fitness == (values.max() if optimise is me.maximize else values.min())
    assert learned.predict(every) == pytest.approx(values, abs=1e-12)
    assert learned.predict(best.x) == pytest.approx(best.fitness, abs=1e-12)
    assert Learned.from_json(learned.to_json()) == learned
    with pytest.raises(InputError, match="16 values"):
        learned.predict([0, 1])


def test_a_model_too_wide_to_maximise_names_no_optimum():
    weights = np.random.default_rng(0).normal(size=(24, 24))
    learned = me.maximize(lambda x: x @ weights @ x, 24, 900).learned
    assert (learned.exact, learned.optimum, len(learned.interactions)) == (True, None, 276)


@pytest.mark.parametrize(
    "hard",
    [
        lambda f, rows: np.exp(f),
        lambda f, rows: np.round(f, 5),
        lambda f, rows: f + 1e11,
        lambda f, rows: f - 1e13 * (rows[:, 0] & rows[:, 9]),
        lambda f, rows: f + (rows.sum(axis=1) == 12),
    ],
    ids=["warped", "rounded", "offset", "penalty", "dense"],
)
@pytest.mark.parametrize("shuffle", [False, True])
def test_it_claims_nothing_where_it_is_not_exact(hard, shuffle):
    f = landscape(24, 2, shuffle)[0]
    learned = search(lambda rows: hard(f(rows), rows), 24, 600)[0].learned()
    assert (learned.exact, learned.optimum, learned.walsh) == (False, None, [])
    with pytest.raises(InputError, match="only an exact model"):
        learned.predict(np.zeros(24))


@pytest.mark.parametrize("shuffle", [False, True])
def test_one_wrong_prediction_takes_the_claim_back(shuffle):
    f = landscape(24, 2, shuffle)[0]
    gibbs, _ = search(f, 24, 500)
    assert gibbs.learned().exact
    gibbs.tell(rows := np.arange(24)[None] % 2, f(rows) + 1e-6)
    assert not gibbs.learned().exact


def test_values_that_the_search_was_never_told_take_the_claim_back():
    f, optimizer = landscape(24, 2, shuffle=True)[0], me.Optimizer(24)
    for _ in range(150):
        optimizer.tell(rows := optimizer.ask(4), f(rows))
    assert optimizer.best.learned.exact
    optimizer.tell(np.arange(24) % 2, 99)
    assert (optimizer.learned.exact, optimizer.best.learned.optimum) == (False, None)

    calls = itertools.count(1)
    assert me.minimize(f, 24, 600, vectorized=True).learned.exact
    # The last call repeats a string, to look for noise. The one before it is new.
    assert not me.minimize(lambda x: f(x[None])[0] + (next(calls) == 599), 24, 600).learned.exact


def test_a_penalty_on_one_string_does_not_pass_for_a_table():
    """Probing finds it on the first seven loci that join, which one uniform string in 128 would refute."""
    weights = np.arange(1, 31)
    for seed in range(14, 21):
        best = me.minimize(lambda x: x @ weights or 1000, 30, 500, seed)
        assert not best.learned.exact


def test_placed_strings_soon_meet_every_cell():
    rng, scopes = np.random.default_rng(0), [(0, 3), (5,), (1, 2, 3, 4, 5, 6), (0, 6, 7)]
    untried, met = Untried(scopes, 9), []
    while untried.count:
        met.append(untried.placed_in(rng.integers(0, 2, (4, 9)), rng))
        untried.note(met[-1])
        cells = [np.unique(np.vstack(met)[:, scope], axis=0) for scope in scopes]
        assert untried.count == 4 + 2 + 64 + 8 - sum(map(len, cells))
    assert 4 * len(met) <= 72


@pytest.mark.parametrize(
    ("rounded", "step"),
    [
        (lambda v: round(v, 2), 0.01),
        (lambda v: round(v, 9), 1e-9),
        (lambda v: round(100 * v), 1),
        (lambda v: round(100 * v, -1), 10),
        (lambda v: round(30 * v) / 30 + np.pi, 1 / 30),
        (lambda v: float(f"{v:.3g}"), 0.01),
        (np.float32, 2**-22),
        (np.float16, 2**-9),
        (lambda v: 4 * round(10 * v), 1),
        (lambda v: v, 0),
        (lambda v: 1e300 * v, 0),
        (lambda v: 7, 0),
    ],
)
def test_values_show_what_they_were_rounded_to(rounded, step):
    values = np.random.default_rng(0).uniform(-3, 3, 60).tolist()
    assert step_of(np.array([rounded(value) for value in values], float)) == pytest.approx(step, 1e-5, 0)


@pytest.mark.parametrize(("largest", "step"), [(101, 1), (1e6, 0.1)])
def test_the_largest_value_sets_the_step_of_its_digits_unless_it_is_far_off(largest, step):
    assert step_of(np.array([95.1, 97.4, 98.2, 99.7, largest])) == pytest.approx(step)


def test_values_are_distinct_unless_only_their_last_bits_differ():
    values = np.array([0.3, 1.7e308, 0.1 + 0.2, -1.7e308, 0.3 + 1e-12, 1e-300, 0])
    assert distinct(values).tolist() == [-1.7e308, 0, 1e-300, 0.3, 0.3 + 1e-12, 1.7e308]


@pytest.mark.parametrize(
    ("values", "step", "cancels"),
    [
        ([0.1, 0.2, -0.3], 0, True),
        ([0.1, 0.2, -0.31], 0, False),
        ([0.1, 0.2, -0.31], 0.01, True),
        ([1.7e308, 1.7e308, -1.7e308, -1.7e308], 0, True),
        ([np.inf, -np.inf], 0, False),
        ([np.inf, 1], 0, False),
    ],
)
def test_a_sum_may_be_zero_if_rounding_explains_it(values, step, cancels):
    assert Rounding(step).may_cancel(np.array(values)) == cancels


ROUNDINGS = {
    "decimal": lambda v: round(v, 1),
    "whole": round,
    "floor": lambda v: v // 1,
    "tens": lambda v: round(50 * v, -1),
    "quarters": lambda v: round(4 * v) / 4,
    "digits": lambda v: float(f"{v:.2g}"),
    "single": lambda v: np.float32(v + 1e5),
    "half": lambda v: float(np.float16(v)),
}


@pytest.mark.parametrize(
    ("rounding", "n", "budget"),
    [(rounding, 20, 300) for rounding in ROUNDINGS]
    # With five loci, the other two roundings leave it with no model to judge.
    + [(rounding, 5, 40) for rounding in ROUNDINGS if rounding not in ("whole", "floor")],
)
def test_rounding_is_not_reported_as_interactions(rounding, n, budget):
    weights = np.random.default_rng(0).normal(size=n)
    learned = me.maximize(lambda x: ROUNDINGS[rounding](float(weights @ x)), n, budget).learned
    assert learned.interactions == []


@pytest.mark.parametrize("rounding", ["decimal", "whole", "digits"])
def test_interactions_above_the_rounding_are_reported(rounding):
    weights = np.random.default_rng(0).normal(size=12)

    def f(x):
        return ROUNDINGS[rounding](float(weights @ x + 8 * x[1] * x[7] - 8 * x[4] * x[10]))

    assert {(a, b) for a, b, _ in me.maximize(f, 12, 600).learned.interactions} == {(1, 7), (4, 10)}


def test_an_exact_model_of_whole_numbers_has_its_smallest_interactions():
    learned = me.maximize(lambda x: x.sum() + x[2] * x[9], 14, 300).learned
    assert (learned.exact, learned.interactions) == (True, [(2, 9, 0.25)])


@pytest.mark.parametrize("n", [14, 50])
@pytest.mark.parametrize("centre", ["zeros", "ones", "peak", "opposite"])
@pytest.mark.parametrize(("distances", "bonus"), [((0, 1), 100), ((0,), -100), ((3,), 0.001)])
def test_a_threshold_near_an_extreme_string_prevents_the_claim(n, centre, distances, bonus):
    weights = np.random.default_rng(n).normal(size=n)
    string = {"zeros": 0, "ones": 1, "peak": weights > 0, "opposite": weights < 0}[centre]
    best = me.maximize(lambda x: weights @ x + bonus * ((x != string).sum() in distances), n, 6 * n + 150)
    assert not best.learned.exact


@pytest.mark.parametrize("n", [14, 50])
def test_those_budgets_are_enough_for_a_true_claim(n):
    weights = np.random.default_rng(n).normal(size=n)
    assert me.maximize(lambda x: weights @ x, n, 6 * n + 150).learned.exact


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("told_at", [0, 40, 450])
@pytest.mark.parametrize("is_repeat", [False, True])
def test_a_claim_agrees_with_every_value_told(shuffle, told_at, is_repeat):
    f, odd = landscape(24, 2, shuffle)[0], np.arange(24)[None] % 2
    gibbs = GibbsOnRows(Space(24), 600, np.random.default_rng(0))
    for until, errors in ((told_at, [0, 1e-6] if is_repeat else [1e-6]), (600, [])):
        while gibbs.evaluations < until:
            rows = gibbs.ask()
            gibbs.tell(rows, f(rows))
        for error in errors:
            gibbs.tell(odd, f(odd) + error)
    assert not gibbs.learned().exact


def test_a_space_is_used_up_by_old_recent_and_waiting_strings_each_counted_once(monkeypatch):
    monkeypatch.setattr(archive, "MAX_SEEN", 8)
    seen = Archive(Moves(Space(4), np.random.default_rng(0)))
    every = all_genomes(4).astype(np.uint8)
    seen.add(every[:9], np.zeros(9))
    seen.add(every[7:14], np.zeros(7))
    seen.wait_for(every[14:15])
    assert not seen.is_exhausted
    assert seen.any_new(1).tolist() == every[15:].tolist()
    seen.wait_for(every[15:])
    assert seen.is_exhausted


def test_no_claim_is_made_that_it_cannot_check(monkeypatch):
    f = landscape(16, 2)[0]
    assert search(f, 16, 400)[0].learned().exact
    monkeypatch.setattr(archive, "MAX_HISTORY_LOCI", 16 * 300)
    assert not search(f, 16, 400)[0].learned().exact


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("rounded", [np.float32, lambda f: f.round(10), lambda f: f.round(5)])
def test_rounded_values_are_solved_but_not_called_exact(rounded, shuffle):
    f, optimum, _ = landscape(32, 3, shuffle)
    best = me.maximize(lambda rows: rounded(f(rows)), 32, 1000, vectorized=True)
    assert f(best.x[None])[0] == pytest.approx(optimum, rel=1e-12)
    assert not best.learned.exact


def test_probing_gets_over_a_string_that_is_never_told():
    f, optimizer = landscape(24, 2, shuffle=True)[0], me.Optimizer(24)
    for step in range(900):
        rows = optimizer.ask(1)
        if step != 80:
            optimizer.tell(rows, f(rows))
    assert optimizer.learned.exact


def test_unfinished_probing_names_the_loci_that_it_has_not_reached():
    f, _, pairs = landscape(24, 2, shuffle=True)
    learned = search(f, 24, 1000, until=90)[0].learned()
    probed_pairs = {pair for pair in pairs if not set(pair) & set(learned.unprobed)}
    assert 0 < len(learned.unprobed) < 24
    assert probed_pairs <= {(a, b) for a, b, _ in learned.interactions} < pairs
    assert f"{24 - len(learned.unprobed)} probed loci" in repr(learned)


def test_after_a_blind_opening_the_searches_keep_most_evaluations():
    gibbs = search(lambda rows: rows.cumprod(axis=1).sum(axis=1) // 3, 60, 1500)[0]
    assert gibbs.diagnosis().is_blind
    assert 0 < gibbs.proposed["windows"] + gibbs.proposed["probing"] < 0.22 * 1500


def test_loci_that_never_matter_are_not_taken_for_a_plateau():
    f = landscape(16, 2, shuffle=True)[0]
    assert search(lambda rows: f(rows[:, ::4]), 64, 900)[0].learned().exact


def test_a_chain_of_equal_couplings_is_found_despite_its_ties():
    for seed in range(5):
        best = me.maximize(lambda x: (x[1:] != x[:-1]).sum(), 64, 500, seed, optimum=63)
        assert (best.fitness, best.learned.structure) == (63, "windows")


def test_a_few_large_rounds_go_to_regression():
    f, _, pairs = landscape(24, 1, shuffle=True)
    learned = me.maximize(f, 24, 960, batch=96, vectorized=True).learned
    assert {(a, b) for a, b, _ in learned.interactions} == pairs


def test_asking_again_before_telling_gives_other_strings():
    f, optimizer = landscape(24, 2)[0], me.Optimizer(24)
    for _ in range(10):
        optimizer.tell(rows := optimizer.ask(), f(rows))
    asked = np.vstack([optimizer.ask() for _ in range(8)])
    assert len(np.unique(asked, axis=0)) == len(asked)


def test_checks_find_a_trap_that_uniform_strings_never_show():
    best = me.maximize(lambda x: 100 if x.all() else 30 - x.sum(), 30, 1000)
    assert best.fitness == 100
    assert not best.learned.exact


def test_it_can_be_pickled_in_the_middle_of_a_bisection():
    f = landscape(24, 2, shuffle=True)[0]
    gibbs = search(f, 24, 1000, until=90)[0]
    twin = pickle.loads(pickle.dumps(gibbs))
    for _ in range(50):
        rows = gibbs.ask()
        assert rows.tolist() == twin.ask().tolist()
        for each in (gibbs, twin):
            each.tell(rows, f(rows))
