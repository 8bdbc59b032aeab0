"""What every part of the benchmark shares: a way to measure, and a row to report."""

import gc
import os
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Measurement:
    """Our figure beside another. The ratio is the other's over ours, and `at_least` or `at_most` is its target."""

    name: str
    ours_s: float
    other: str
    other_s: float
    agree: bool
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.other_s / self.ours_s

    @property
    def on_target(self) -> bool:
        return (self.at_least or 0.0) <= self.ratio <= (self.at_most or float("inf"))


def cpu_s() -> float:
    """The CPU time of this process and of its finished children. Unlike wall time, it leaves out other programs."""
    children = os.times()
    return time.process_time() + children.children_user + children.children_system


def best_of(work: Callable[[], _Result], repeats: int = 3) -> tuple[float, _Result]:
    """The least CPU time of several runs, and the last result."""
    times_s = []
    gc.collect()
    for _ in range(repeats):
        begin_s = cpu_s()
        result = work()
        times_s.append(cpu_s() - begin_s)
    return min(times_s), result


def peak_mb(work: Callable[[], object]) -> float:
    """The most memory that the work had allocated at one time, arrays included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
