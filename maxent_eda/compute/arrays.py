"""This module names the array types that other modules pass around."""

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


def grown(array: Array, length: int, axis: int = 0) -> Array:
    """Return a copy of the array that has `length` items along one axis, with zeros in the new places."""
    longer = np.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
    longer[tuple(map(slice, array.shape))] = array
    return longer
