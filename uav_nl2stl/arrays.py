"""Array types, and the one way that numerical kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile to machine code on first use, and keep the result on disk."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
