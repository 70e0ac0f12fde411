"""Names for the array types that cross module boundaries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]

# In a kernel, uint64 mixed with int64 gives a float, and a signed index costs a test for
# wrap-around. Hence the many casts, and this short name for them.
u64: Any = np.uint64
