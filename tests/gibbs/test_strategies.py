"""Each strategy does something that the others cannot, and a new one needs only a place in the list."""

from textwrap import dedent
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.space import Space
from maxent_eda.gibbs import search as search_module
from maxent_eda.gibbs import strategies as strategies_module
from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.shares import Record, shares
from maxent_eda.gibbs.strategies import STRATEGIES
from tests.gibbs.runs import search
from tests.gibbs.test_pinned import tables, warped


def matches(n):
    target = np.random.default_rng(n).integers(0, 2, n)
    return lambda rows: (rows == target).sum(axis=1)


def rugged_count(rows):
    """A count of the ones in which every other step goes down."""
    ones = rows.sum(axis=1)
    return ones + 2 * (ones % 2 == 0)


def letter_traps(rows):
    """Traps on scattered triples of loci. Only three zeros are best, and otherwise each 2 helps."""
    triples = rows.reshape(len(rows), 3, -1)
    return np.where(triples.any(axis=1), (triples == 2).sum(axis=1), 4).sum(axis=1)


class Case(NamedTuple):
    f: object
    space: Space
    budget: int
    goal: float  # the mean best value that only runs with the strategy reach
    seeds: int = 3
    left_out: tuple = ()  # other strategies, which would only cost time here


CASES = {
    "Climbing": Case(matches(1200), Space(1200), 1000, 1050, seeds=1),
    "GA": Case(rugged_count, Space(64), 600, 62, seeds=6),
    "P3": Case(letter_traps, Space(45, 3), 8000, 58, seeds=1, left_out=("LetterWindows", "ProcessSearch")),
    "LetterWindows": Case(tables(24, 2, letters=4), Space(24, 4), 250, 0.828, seeds=1),
    "ProcessSearch": Case(matches(60), Space(60), 50, 59),
    "WindowLearning": Case(tables(64, 4), Space(64), 510, 0.781),
    "Probing": Case(tables(32, 4, shuffle=True), Space(32), 600, 0.777),
    "RegressionModeller": Case(warped(tables(32, 4)), Space(32), 900, 0.1),
}


@pytest.mark.parametrize("name", CASES)
def test_a_goal_is_reached_only_with_the_strategy(name, monkeypatch):
    case = CASES[name]

    def mean_best(*left_out):
        kept = [kind for kind in STRATEGIES if kind.__name__ not in left_out]
        monkeypatch.setattr(search_module, "STRATEGIES", kept)
        runs = [search(case.f, case.space, case.budget, seed=seed)[0] for seed in range(case.seeds)]
        return np.mean([gibbs.archive.best_fitness for gibbs in runs])

    assert mean_best(*case.left_out) >= case.goal > mean_best(name, *case.left_out)


def test_the_strategy_in_the_docstring_gets_turns_and_helps(monkeypatch):
    names = {}
    exec(dedent(strategies_module.__doc__.partition(":\n\n")[2]), names)

    def jump(rows):
        return np.where(rows.any(axis=1), rows.sum(axis=1), 100)

    assert search(jump, 64, 250, without="process")[0].archive.best_fitness == 64
    monkeypatch.setattr(search_module, "STRATEGIES", [*STRATEGIES, names["Opposite"]])
    assert search(jump, 64, 250, without="process")[0].archive.best_fitness == 100


FRACTIONS = st.floats(0, 1)
DIAGNOSES = st.builds(
    Diagnosis,
    n=st.integers(1, 100),
    neighbours=st.integers(1, 100),
    budget=st.integers(1, 10_000),
    evaluations=st.integers(0, 10_000),
    round_size=st.integers(1, 100),
    opened_at=st.none() | st.integers(0, 100),
    sparse_at=st.none() | st.integers(0, 100),
    window_merit=FRACTIONS,
    regression_merit=FRACTIONS,
    process_merit=FRACTIONS,
    **{name: st.booleans() for name, kind in Diagnosis.__annotations__.items() if kind is bool},
)


@given(DIAGNOSES, st.dictionaries(st.sampled_from([kind.name for kind in STRATEGIES]), st.just(Record(1, 9))))
def test_shares_are_positive_go_only_to_those_present_and_never_pass_the_whole(diagnosis, records):
    fractions = shares(diagnosis._replace(can_anneal=False), records)
    assert fractions.keys() <= records.keys()
    assert all(share > 0 for share in fractions.values())
    assert sum(fractions.values()) <= 1 + 1e-12
    if "ga" in records and not diagnosis.is_flat:
        assert sum(fractions.values()) == pytest.approx(1)
