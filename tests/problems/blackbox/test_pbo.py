import math

import ioh
import numpy as np
import pytest

from maxent_eda.core.errors import InputError
from maxent_eda.problems.blackbox.pbo import IOHSettings
from tests.support import all_genomes

INSTANCES = [1, 2, 51, 101]  # as defined; loci flipped; loci moved; only rescaled


def optimum(function, n, instance=1):
    return IOHSettings(id=function, n=n, instance=instance).prepare().optimum


def values(function, n, instance, rows):
    return ioh.get_problem(function, instance, n, ioh.ProblemClass.PBO)(rows.tolist())


@pytest.mark.parametrize("function", sorted(set(range(1, 25)) - {18}))
def test_the_optimum_is_the_largest_value_to_the_bit(function):
    for n in {21: [1, 4, 9], 23: [1, 4, 9], 24: range(1, 14)}.get(function, range(1, 9)):
        for instance in INSTANCES:
            assert optimum(function, n, instance) == max(values(function, n, instance, all_genomes(n)))


@pytest.mark.parametrize("function", [18, 25])
def test_an_optimum_that_needs_a_search_is_unknown(function):
    assert optimum(function, 16) is None


@pytest.mark.parametrize("instance", INSTANCES)
def test_long_strings_reach_the_bounds_of_their_definitions(instance):
    for side in range(4, 22):
        n = side**2
        for function, bound in {7: n, 14: n, 22: 2 * math.ceil(n // 2 / 2), 23: side}.items():
            # An instance rescales every function alike, and OneMax's optimum is its length.
            assert optimum(function, n, instance) == optimum(1, bound, instance)


@pytest.mark.parametrize("n", range(14, 70))
def test_no_counts_of_ones_beat_the_optimum_of_overlapping_traps(n):
    """The value depends only on the ones in each trap, and on how many of them the last trap reads."""
    traps, spare = divmod(n, 5)
    best = {0: 0.0}  # by the ones that the last trap reads
    for trap in range(traps):
        shared = min(max(5 * trap + 5 - 4 * traps, 0), 5)
        before, best = best, {}
        for read, value in before.items():
            for inside, outside in np.ndindex(shared + 1, 6 - shared):
                gain = 1 if inside + outside == 5 else (4 - inside - outside) / 5
                best[read + inside] = max(best.get(read + inside, 0), value + gain)

    def last(ones):
        return 0 if not spare else 1 if ones == spare else (spare - 1 - ones) / spare

    expected = max(value + last(read + own) for read, value in best.items() for own in range(spare + 1))
    assert optimum(24, n) == pytest.approx(expected, abs=1e-12)


def test_optima_that_ioh_declares_wrongly():
    assert optimum(22, 16, 2) == pytest.approx(-300.66, abs=0.005)
    assert [optimum(23, 4), optimum(23, 9), optimum(24, 13)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("function", "n", "cause"), [(18, 1, "at least 2"), (21, 8, "square"), (23, 8, "square")]
)
def test_a_length_without_values_is_refused(function, n, cause):
    with pytest.raises(InputError, match=cause):
        optimum(function, n)
