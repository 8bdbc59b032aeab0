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


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing, so that reference counting, which would take most of its time, can be off."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))
