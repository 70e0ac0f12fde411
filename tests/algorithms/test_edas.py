"""UMDA, PBIL and the cGA against their exact laws, and the generation of ECGA and hBOA."""

from itertools import permutations

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.algorithms.cga import CGASettings
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.space import Space
from maxent_eda.compute.turns import never_stop
from maxent_eda.config.loader import load_algorithm, load_study
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.search import Start
from maxent_eda.operators.niching import replace_nearest
from maxent_eda.operators.parents import draw_winners
from maxent_eda.operators.selection import Tournament
from maxent_eda.problems.benchmarks.classics import TrapSettings
from maxent_eda.study.tasks import batch_width
from tests.support import all_genomes, assert_drawn_from, table_index

WITH_POPULATIONS = ["umda", "pbil", "ecga", "hboa"]


def assert_independent(rows, frequencies):
    every = all_genomes(len(frequencies))
    chances = np.where(every, frequencies, 1 - frequencies).prod(axis=1)
    assert_drawn_from(np.bincount(table_index(rows), minlength=len(every)), chances)


@pytest.mark.parametrize(
    ("settings", "rate", "margin"),
    [
        ({"type": "umda"}, 1, 1 / 70),
        ({"type": "umda", "margin": 0}, 1, 0),
        ({"type": "pbil"}, 0.1, 1 / 70),
        ({"type": "pbil", "rate": 0.6, "margin": "14/n"}, 0.6, 0.2),
    ],
)
def test_frequencies_move_toward_the_selected_mean(settings, rate, margin):
    optimizer = me.Optimizer(70, {**settings, "population": 30_000, "selection": {"keep": 0.5}})
    rng, frequencies, loci = np.random.default_rng(1), np.full(70, 0.5), [0, 1, 63, 64, 69]
    for _ in range(3):
        rows = rng.integers(0, 2, (4, 70))
        rows[:, 0], rows[:, 69] = 0, 1
        optimizer.tell(rows, [1, 5, 1, -np.inf])
        mean = np.array([0.25, 0.5, 0.25, 0]) @ rows
        frequencies = np.clip(frequencies + rate * (mean - frequencies), margin, 1 - margin)
        optimizer.ask()  # Asking again must not move them again.
        assert_independent(optimizer.ask()[:, loci], frequencies[loci])


def test_the_cga_moves_toward_the_winner_and_samples_its_frequencies():
    search = CGASettings(population=8, margin=0.1).start(Start(Space(70), 1, np.array([0])))
    rng, frequencies, loci = np.random.default_rng(1), np.full(70, 0.5), [0, 1, 63, 64, 69]

    def told(value):
        genomes = search.ask()
        search.tell(genomes, np.array([[value]]))
        return unpack(genomes[0], 70)[0].astype(int)

    for first, second in rng.choice([-np.inf, 0, 1], (40, 2)):
        difference = told(first) - told(second)
        frequencies = np.clip(frequencies + (difference if first >= second else -difference) / 8, 0.1, 0.9)
        assert search.waiting[0][0].frequencies == pytest.approx(frequencies)
    state, candidate = search.waiting[0]
    search.waiting[0] = state._replace(step=0.0), candidate
    assert_independent(np.array([told(0.0) for _ in range(3000)])[:, loci], frequencies[loci])


@pytest.mark.parametrize("name", ["umda", "pbil", "cga"])
def test_margins_meet_at_one_half(name):
    optimizer, seen = me.Optimizer(1, name), []
    while len(seen) < 2000:
        rows = optimizer.ask()
        optimizer.tell(rows, rows[:, 0])
        seen.extend(rows)
    assert_independent(np.array(seen), np.array([0.5]))
    with pytest.raises(me.InputError, match=r"margin: must be at most 0\.5"):
        me.Optimizer(9, {"type": name, "margin": 0.6})


def test_winners_are_drawn_by_tournaments():
    pool = Tournament(size=2).select(pack(all_genomes(2)[None]), np.array([[1, -np.inf, 7, 1]]))
    winners = draw_winners(pool, 20_001, np.array([1], np.uint64))
    assert winners.weights.sum() == 20_001
    counts = np.bincount(table_index(unpack(winners.genomes[0], 2)), winners.weights[0])
    assert_drawn_from(counts, np.array([4, 1, 7, 4]) / 16)


def test_a_child_replaces_the_nearest_of_a_window_if_it_is_better():
    distances, values = [5, 1, 3, 3, 68], np.array([0, 0, -np.inf, 1, 0])
    members = pack(np.arange(70)[::-1] < np.array(distances)[:, None])
    child, stream, replaced = np.zeros((2, 1), np.uint64), np.array([1], np.uint64), []
    for _ in range(2000):
        genomes, fitness = members.copy(), values.copy()
        replace_nearest(genomes, fitness, child, np.ones(1), window=2, stream=stream, poll=never_stop)
        assert (genomes == np.where(fitness != values, child, members)).all()
        replaced.append(np.append(fitness != values, True).argmax())
    nearest = [min(window, key=distances.__getitem__) for window in permutations(range(5), 2)]
    expected = [member if values[member] < 1 else 5 for member in nearest]
    assert_drawn_from(np.bincount(replaced, minlength=6), np.bincount(expected) / 20)


@pytest.mark.parametrize("name", WITH_POPULATIONS)
def test_the_first_population_is_the_gas(name):
    ours, theirs = (me.Optimizer(70, {"type": kind, "population": 30}).ask() for kind in (name, "ga"))
    assert (ours == theirs).all()


@pytest.mark.parametrize("name", [*WITH_POPULATIONS, "cga"])
def test_top_level_settings_do_not_reach_them(name):
    shared = {"population": 7, "selection": "proportional", "mutation": 0.3}
    (point,) = load_study({"problem": {"type": "onemax", "n": 9}, "algorithms": [name], **shared}).points
    assert point.algorithms[name] == load_algorithm(name)
    assert (batch_width(point, point.algorithms[name]) == 1) == (name in ("ecga", "hboa"))


@pytest.mark.parametrize("name", WITH_POPULATIONS)
@pytest.mark.parametrize("population", [{}, {"population": 40}])
def test_an_optimizer_may_be_told_fewer_more_or_other_strings(name, population):
    optimizer, rng = me.Optimizer(12, {"type": name, **population}), np.random.default_rng(1)
    best = 0
    for turn in range(150):
        if turn < 6 and turn % 2 == 0:
            rows = rng.integers(0, 2, ([1, 3, 200][turn // 2], 12))
        else:
            rows = optimizer.ask()[:25]
            best = max(best, rows.sum(axis=1).max())
        optimizer.tell(rows, rows.sum(axis=1))
    assert best == 12


@pytest.mark.parametrize("name", ["ecga", "hboa"])
def test_a_converged_run_goes_on_if_its_size_is_fixed_and_else_makes_way(name):
    fixed, doubling = me.Optimizer(30, {"type": name, "population": 10}), me.Optimizer(30, name)
    for optimizer in (fixed, doubling):
        optimizer.tell(np.ones((10, 30)), np.zeros(10))
    assert len(doubling.ask()) == 20
    for _ in range(35):
        rows = fixed.ask()
        assert rows.all()
        fixed.tell(rows, np.zeros(10))


@pytest.mark.parametrize("name", ["ecga", "hboa"])
def test_they_solve_traps_and_can_be_cancelled_while_they_learn(name):
    setup = Setup(TrapSettings(n=40, size=4).prepare(), load_algorithm(name).start, 1, 100_000, True)
    assert Loop(setup, np.array([0])).run().best_genome[0, 0] == 2**40 - 1

    def cancel():
        raise KeyboardInterrupt

    search = setup.starter(Start(Space(40), 1, np.array([0]), poll=cancel))
    search.tell(search.ask(), np.arange(10.0)[None])
    with pytest.raises(KeyboardInterrupt):
        search.ask()


@pytest.mark.parametrize("name", ["ecga", "hboa"])
def test_a_run_that_keeps_its_variety_makes_way_after_n_generations(name):
    search = load_algorithm(name).start(Start(Space(2), 1, np.arange(1)))
    sizes = []
    for _ in range(4):
        sizes.append(search.ask().shape[2])
        search.tell(pack(np.resize(all_genomes(2), (1, sizes[-1], 2))), np.zeros((1, sizes[-1])))
    assert sizes == [10, 10, 10, 20]


def test_too_few_children_replace_the_oldest_members_of_ecga():
    search = load_algorithm({"type": "ecga", "population": 40}).start(Start(Space(8), 1, np.arange(1)))

    def share_of_ones_after(count, bit):
        search.tell(pack(np.full((1, count, 8), bit)), np.full((1, count), float(bit)))
        return unpack(search.ask(), 8).mean()

    assert share_of_ones_after(40, 0) == 0
    assert share_of_ones_after(10, 1) > 0.9
    assert share_of_ones_after(30, 0) > 0.9
    assert share_of_ones_after(10, 0) == 0
