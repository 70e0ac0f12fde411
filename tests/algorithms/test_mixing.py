"""P3 and GOMEA, replayed from the strings that they evaluate."""

from types import SimpleNamespace

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.algorithms import p3
from maxent_eda.compute import turns
from maxent_eda.compute.bits import pack, unpack
from maxent_eda.compute.kernel import kernel
from maxent_eda.compute.space import Space
from maxent_eda.config.loader import load_algorithm
from maxent_eda.engine.candidate import Candidate, assign
from maxent_eda.engine.ledger import Ledger
from maxent_eda.engine.search import Start
from maxent_eda.operators.doubling import Doubling
from maxent_eda.operators.mixing import Donors, Mixing, mix, start_mixing
from maxent_eda.problems.evaluation.incremental import RunningSum
from tests.support import assert_drawn_from, table_index


def rows_of(*texts):
    return np.ascontiguousarray(pack(np.array([list(map(int, text)) for text in texts])).T)


@kernel
def begin(mixing, candidate, genome, value):
    assign(candidate, genome)
    start_mixing(mixing, candidate, value)


@kernel
def go_on(mixing, candidate, clusters, donors, stream):
    return mix(mixing, candidate, clusters, donors, stream)


def mixed(start, clusters, donors, tries, f, seed=0):
    """The strings that were evaluated, and the one that was kept."""
    mixing, candidate = (
        Mixing.new(),
        Candidate.zeros(Space(4), np.ones(1, np.uint64), RunningSum.absent(), Ledger.absent(), 0),
    )
    donors, stream = (
        Donors(rows_of(*donors), np.arange(len(donors), dtype=np.int32), tries),
        np.array([seed], np.uint64),
    )
    begin(mixing, candidate, rows_of(start)[0], float(f(start)))
    tried = []
    while not go_on(mixing, candidate, rows_of(*clusters), donors, stream):
        tried.append("".join(map(str, candidate.bits)))
        candidate.supplied[0] = f(tried[-1])
    return tried, "".join(map(str, candidate.bits))


def test_mixing_evaluates_only_changes_and_keeps_all_but_losses():
    worth = {"0000": 1, "1100": 0, "0010": 1, "1010": 2}.get
    clusters = ["1100", "0001", "0010", "1000"]
    assert mixed("0000", clusters, ["1110"], 1, worth) == (["1100", "0010", "1010"], "1010")


@pytest.mark.parametrize(("tries", "law"), [(1, [0.4, 0.4, 0.2]), (5, [0, 2 / 3, 1 / 3])])
def test_donors_are_drawn_alike(tries, law):
    donors = ["0011", "0000", "0100", "0111", "1100"]
    ends = [mixed("0000", ["1100"], donors, tries, len, seed)[1] for seed in range(600)]
    assert_drawn_from([ends.count(end) for end in ("0000", "0100", "1100")], law)


def test_the_pyramid_holds_each_string_once_and_only_local_optima_at_its_base(monkeypatch):
    monkeypatch.setattr(p3, "_FIRST_STRINGS", 2)
    monkeypatch.setattr(p3, "_LEVELS_AT_ONCE", 1)
    n, table = 10, np.random.default_rng(0).random(2**10)
    search = load_algorithm("p3").start(Start(Space(n), 1, np.arange(1)))
    for _ in range(3000):
        genomes = search.ask()
        search.tell(genomes, table[table_index(unpack(genomes, n))])
    pyramid = search.waiting[0][0]
    bits, levels = unpack(pyramid.strings.T, n), pyramid.levels
    members = [
        bits[rows[:count]].astype(int) for rows, (count, _) in zip(levels.members, levels.counts, strict=True)
    ]
    everyone = table_index(np.vstack(members))
    assert len(set(everyone)) == len(everyone) > 40 and len(members[2])
    assert all(table[x] >= table[x ^ 1 << locus] for x in table_index(members[0]) for locus in range(n))
    for rows, together, masks, (_, count) in zip(
        members, levels.together, levels.clusters, levels.counts, strict=True
    ):
        assert (together == rows.T @ rows).all()
        assert (np.diff(unpack(masks[:count].T, n).sum(axis=1).astype(int)) >= 0).all()


@pytest.mark.parametrize(
    ("algorithm", "median"),
    [("p3", 12_094), ({"type": "ltga", "population": 150}, 40_503)],
    ids=["p3", "ltga"],
)
def test_traps_take_as_long_as_in_goldmans_program(algorithm, median):
    problem = {"type": "trap", "n": 100, "size": 5}
    config = {
        "problem": problem,
        "algorithms": {"it": algorithm},
        "evaluations": 10**6,
        "stop_at_optimum": True,
    }
    found = me.run(config, workers=1, quiet=True).summary["median_evaluations_to_optimum"]
    assert found == pytest.approx(median, rel=0.15)


def test_a_converged_gomea_ends_its_trial_but_restarts_in_maximize(tmp_path):
    (tmp_path / "goal.py").write_text("def f(x): return x.sum()")
    small = {"type": "gomea", "population": 4}
    problems = [{"type": "onemax", "n": 30}, {"type": "python", "function": f"{tmp_path}/goal.py:f", "n": 30}]
    config = {"trials": 3, "algorithms": {"it": small}, "sweep": {"problem": problems}}
    compiled, called = me.run(config, workers=1, quiet=True).trials["evaluations"].reshape(2, -1)
    assert compiled.tolist() == called.tolist() and compiled.max() < 1000
    assert me.maximize(lambda x: x.sum(), 30, 3000, algorithm=small).evaluations == 3000


def test_gomea_can_be_cancelled_while_it_counts_pairs(monkeypatch):
    def strings(poll):
        search = load_algorithm({"type": "gomea", "population": 21}).start(
            Start(Space(12), 1, np.arange(1), poll=poll)
        )
        for value in range(60):
            yield (genomes := search.ask()).item()
            search.tell(genomes, np.sin([[value]]))

    whole, polls = list(strings(turns.never_stop)), []
    monkeypatch.setattr(turns, "_WORK_PER_TURN", 2 * 12**2)
    assert list(strings(lambda: polls.append(1))) == whole
    assert len(polls) == 4  # Its one tree is of 10 pairs, taken 3 at a time.


def test_ltga_is_another_name():
    assert load_algorithm("LTGA") == load_algorithm("gomea")


def schedule(generations, values=lambda size, age: 0, converged=lambda size, age: False, population=None):
    def new_run(size):
        return SimpleNamespace(size=size, age=0)

    scheme = Doubling(new_run, population)
    sizes = []
    for _ in range(generations):
        run = scheme.next_run()
        run.age += 1
        run.fitness = np.resize(values(run.size, run.age), run.size)
        run.has_converged = converged(run.size, run.age)
        sizes.append(run.size)
    return sizes


def test_each_run_gets_four_generations_to_the_next_ones_one():
    assert schedule(26) == [10, 10, 10, 10, 20] * 4 + [40, 10, 10, 10, 10, 20]


def test_runs_that_converge_or_are_overtaken_are_dropped():
    assert schedule(10, values=lambda size, age: size > 10) == [10] * 4 + [20] * 4 + [40, 20]
    assert schedule(7, converged=lambda size, age: age == 2) == [10, 10, 20, 20, 40, 40, 80]


def test_an_equal_mean_does_not_overtake_however_it_is_summed():
    for whole in np.random.default_rng(0).integers(-1000, 1000, (50, 10)):
        assert schedule(26, values=lambda size, age, whole=whole: np.roll(whole, size // 10)) == schedule(26)
    assert schedule(6, values=lambda size, age: 1.7e308 - 1e308 / size) == [10] * 4 + [20] * 2


def test_a_fixed_population_goes_on_until_it_converges_and_is_then_replaced():
    scheme = Doubling(lambda size: SimpleNamespace(size=size, has_converged=False), 7)
    assert not scheme.has_converged
    first = scheme.next_run()
    assert all(scheme.next_run() is first for _ in range(9))
    first.has_converged = True
    assert scheme.has_converged
    second = scheme.next_run()
    assert second is not first and second.size == first.size == 7
