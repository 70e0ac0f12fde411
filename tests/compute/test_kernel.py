import gc

import numba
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


def test_a_users_code_compiles_as_it_would_without_us(caplog):
    """sympy.lambdify and jitclass make functions like this one, whose `__module__` is None."""
    collecting = []

    def probe():
        pass

    @numba.extending.overload(probe)
    def while_compiling():
        collecting.append(gc.isenabled())
        return lambda: None

    scope = {"probe": probe}
    exec("def count(x):\n    probe()\n    return x[0] + x[1]", scope)
    caplog.set_level("INFO", "maxent_eda")
    assert numba.njit(scope["count"])(np.arange(3, 5)) == 7
    assert collecting and all(collecting)
    assert not caplog.text
