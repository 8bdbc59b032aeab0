"""Array types, and the one way that numerical kernels are compiled."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile to machine code on first use, and keep the result on disk. The light install runs it as Python."""
    if find_spec("numba") is None:
        return function
    import numba

    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
