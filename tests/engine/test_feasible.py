"""The walks find allowed strings by asking about one at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.compute.space import Space
from maxent_eda.core.errors import RunError
from maxent_eda.engine.coverage import Coverage
from maxent_eda.engine.feasible import allowed_near, first_allowed, nearby
from maxent_eda.engine.repair import _nearest
from tests.support import all_genomes, table_index

SIZES = st.lists(st.integers(1, 4), min_size=1, max_size=4).map(tuple)


def letters(*values):
    return np.array(values, np.uint8)


@given(SIZES, st.integers(0, 1000))
def test_nearby_strings_are_those_within_two_loci(sizes, seed):
    rng = np.random.default_rng(seed)
    row = rng.integers(0, sizes).astype(np.uint8)
    found = {tuple(each) for each in nearby(Space(len(sizes), sizes), row, 1000, rng)}
    assert found == {tuple(each) for each in all_genomes(len(sizes), sizes) if 1 <= (each != row).sum() <= 2}


def test_a_walk_keeps_a_fixed_sum_and_gets_as_near_as_any_string():
    space = Space(30, feasible=lambda x: x.sum() == 5)
    known = letters(*[1] * 5, *[0] * 25)
    target = letters(*[0] * 23, *[1] * 7)
    near = allowed_near(space, target, known, np.random.default_rng(0))
    assert near.sum() == 5 and (near != target).sum() == 2 and known[:5].all()


@given(st.integers(1, 150), st.integers(1, 20), st.integers(0, 1000))
def test_the_nearest_string_is_the_first_with_the_fewest_differences(n, count, seed):
    target, *others = np.random.default_rng(seed).integers(0, 3, (1 + count, n), np.uint8)
    rows = np.array(others)
    assert _nearest(rows, target) == (rows != target).sum(axis=1).argmin()


def test_an_ordered_locus_stops_at_the_edge():
    space = Space(2, (9, 3), ordered=(0,), feasible=lambda x: x[0] <= 5)
    assert allowed_near(space, letters(8, 2), letters(0, 0), np.random.default_rng(0)).tolist() == [5, 2]


@pytest.mark.parametrize(
    "space",
    [
        Space(200, feasible=lambda x: x.sum() == 3),
        Space(200, feasible=lambda x: x.sum() >= 199),
        Space(50, 4, feasible=lambda x: (x == 2).all()),
        Space(60, ones=(30, 30), feasible=lambda x: x[:6].all()),
        Space(3, (20, 20, 20), feasible=lambda x: x.tolist() == [3, 14, 15]),
    ],
)
def test_a_first_string_is_found_from_nothing(space):
    assert space.allows(first_allowed(space, np.random.default_rng(0)))


def test_no_first_string_is_an_error_that_asks_for_one():
    with pytest.raises(RunError, match="Give a feasible one in `initial`"):
        first_allowed(Space(40, feasible=lambda x: False), np.random.default_rng(0))


@given(SIZES, st.integers(0, 1000))
def test_coverage_hands_out_exactly_the_feasible_strings_of_a_small_space(sizes, seed):
    is_feasible = np.random.default_rng(seed).random(np.prod(sizes)) < 0.3
    space = Space(len(sizes), sizes, feasible=lambda x: is_feasible[table_index(x, sizes)])
    coverage = Coverage(space)
    while key := coverage.unused():
        assert not coverage.is_complete
        coverage.used.add(key)
    wanted = space.pack(all_genomes(len(sizes), sizes)[is_feasible].astype(np.uint8))
    assert coverage.used == {genome.tobytes() for genome in wanted.T}
    assert coverage.is_complete == is_feasible.any()
