"""The lattice's clock, and the planner's own."""

import math
import time
from typing import Self

from numba.core import event

TICK_S = 0.1
"""Waits end, and goals are met, on multiples of this: the moments that the monitor samples."""
EPSILON_S = 1e-9


def tick_after(time_s: float) -> float:
    """The first tick that is not before `time_s`."""
    return math.ceil((time_s - EPSILON_S) * 10) / 10 if math.isfinite(time_s) else time_s


class OutOfBudget(Exception):
    """The planner ran out of time or memory. The message says which."""


class SearchBudget:
    """Wall time, less the time that numba spends compiling: the first call must answer as later ones do."""

    def __init__(self, timeout_s: float, max_expansions: float = math.inf) -> None:
        self._timeout_s, self._expansions_left = timeout_s, max_expansions
        self._end_s = time.monotonic() + timeout_s
        self._compiling = event.TimingListener()

    def __enter__(self) -> Self:
        event.register("numba:compiler_lock", self._compiling)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self._compiling)

    def left_s(self) -> float:
        compiling_s: float = self._compiling.duration if self._compiling.done else 0.0
        return max(self._end_s + compiling_s - time.monotonic(), 0.0)

    def check(self) -> None:
        if not self.left_s():
            raise OutOfBudget(f"no answer within {self._timeout_s:g} s")

    def spend(self, expansions: int) -> None:
        self._expansions_left -= expansions
        if self._expansions_left < 0:
            raise OutOfBudget("no answer within the expansions allowed")
