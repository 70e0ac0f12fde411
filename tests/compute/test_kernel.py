import numpy as np

from maxent_eda.compute.kernel import bound, kernel


@kernel
def second(row):
    return row[1]


def test_a_bound_kernel_never_runs_the_code_of_other_types():
    """It relies on a private function of numba to tell them apart, and nothing checks them at the call."""
    row = np.arange(10, 16)
    for other in (row, row[::2], row.astype(float), row):
        assert bound(second, other)() == other[1]
